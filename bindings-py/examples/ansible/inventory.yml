# An inventory for maintain.yml. A host whose member has another name gives that as etcd_name.
etcd:
  hosts:
    m1: { ansible_host: m1.example.com }
    m2: { ansible_host: m2.example.com }
    m3: { ansible_host: m3.example.com }
  vars:
    # The module runs on the controller, which needs raft-roster and these files.
    etcd_access:
      endpoints: [https://m1.example.com:2379, https://m2.example.com:2379, https://m3.example.com:2379]
      cacert: ca.pem
      cert: client.pem
      key: client-key.pem
    etcd_stop: sudo systemctl stop etcd
    etcd_maintenance: sudo apt-get --yes upgrade
    etcd_start: sudo systemctl start etcd
