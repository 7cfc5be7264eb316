# Takes the members of an etcd cluster down for maintenance in turn, each only once the quorum can spare it.
# With --check it asks the same questions, and stops nothing. inventory.yml shows the variables.
- name: Maintain each member of etcd in turn
  hosts: etcd
  serial: 1
  any_errors_fatal: true
  gather_facts: false
  module_defaults:
    etcd_member: "{{ etcd_access }}"
  tasks:
    - name: Wait until the cluster can spare this member
      etcd_member:
        name: "{{ etcd_name | default(inventory_hostname) }}"
        state: stoppable
      delegate_to: localhost
      register: gate
      until: gate is succeeded
      retries: "{{ etcd_retries | default(60) }}"
      delay: 2

    - name: Stop etcd
      ansible.builtin.command: "{{ etcd_stop }}"

    - name: Work on the host while etcd is down
      block:
        - name: Do the maintenance
          ansible.builtin.command: "{{ etcd_maintenance }}"
      always:
        - name: Start etcd
          ansible.builtin.command: "{{ etcd_start }}"

    # A cluster of five could spare the next member at once, and the last has no next one to notice that it is gone.
    - name: Wait until this member has caught up
      etcd_member:
        name: "{{ etcd_name | default(inventory_hostname) }}"
        state: reliable
      delegate_to: localhost
      register: back
      until: back is succeeded
      retries: "{{ etcd_retries | default(60) }}"
      delay: 2
