//! The endpoints that a domain's SRV records give.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpStream, UdpSocket};
use std::time::Duration;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Name, Packet, PacketFlag, Question, RCODE, TYPE};

const RESOLV_CONF: &str = "/etc/resolv.conf";

/// Asks name servers in turn.
pub(crate) struct Resolver {
    servers: Vec<SocketAddr>,
    /// What may follow a name that has no dot at its end.
    search: Vec<String>,
    timeout: Duration,
}

impl Resolver {
    pub(crate) fn of_this_machine(timeout: Duration) -> io::Result<Self> {
        let text = std::fs::read(RESOLV_CONF).map_err(|error| io::Error::other(format!("{RESOLV_CONF}: {error}")))?;
        let (config, _unknown_lines) = resolv_conf::Config::parse_with_errors(&text);
        let servers = config.get_nameservers_or_local().into_iter().map(|ip| SocketAddr::new(ip.into(), 53)).collect();
        Ok(Self { servers, search: config.get_last_search_or_domain().cloned().collect(), timeout })
    }

    /// Those of `_etcd-client-ssl._tcp`, and without `tls_only` those of `_etcd-client._tcp`, as etcdctl finds them.
    pub(crate) fn endpoints(&self, domain: &str, service: Option<&str>, tls_only: bool) -> io::Result<Vec<String>> {
        let suffix = service.map(|service| format!("-{service}")).unwrap_or_default();
        let kinds = [("https", "-ssl"), ("http", "")].into_iter().take(if tls_only { 1 } else { 2 });
        let (mut endpoints, mut failures) = (Vec::new(), Vec::new());
        for (scheme, mark) in kinds {
            let name = format!("_etcd-client{mark}{suffix}._tcp.{domain}");
            match self.search(&name) {
                Ok(targets) if targets.is_empty() => failures.push(format!("{name} has no SRV record")),
                Ok(targets) => endpoints.extend(targets.iter().map(|target| format!("{scheme}://{target}"))),
                Err(error) => failures.push(format!("{name} cannot be looked up: {error}")),
            }
        }
        if endpoints.is_empty() { Err(io::Error::other(failures.join(", and "))) } else { Ok(endpoints) }
    }

    fn search(&self, name: &str) -> io::Result<Vec<String>> {
        let longer = self.search.iter().filter(|_| !name.ends_with('.')).map(|domain| format!("{name}.{domain}"));
        let mut found = std::iter::once(name.to_owned()).chain(longer).map(|name| self.targets(&name));
        found.find(|targets| !targets.as_ref().is_ok_and(Vec::is_empty)).unwrap_or(Ok(Vec::new()))
    }

    fn targets(&self, name: &str) -> io::Result<Vec<String>> {
        let mut query = Packet::new_query(RandomState::new().hash_one(name) as u16);
        query.set_flags(PacketFlag::RECURSION_DESIRED);
        let name = Name::new(name).map_err(io::Error::other)?;
        query.questions.push(Question::new(name, TYPE::SRV.into(), CLASS::IN.into(), false));
        let mut last = Err(io::Error::other("there is no name server"));
        for &server in &self.servers {
            last = self.ask(server, &query);
            if last.is_ok() {
                break;
            }
        }
        last
    }

    fn ask(&self, server: SocketAddr, query: &Packet) -> io::Result<Vec<String>> {
        let bytes = query.build_bytes_vec().map_err(io::Error::other)?;
        let mut reply = self.over_udp(server, &bytes)?;
        if simple_dns::header_buffer::has_flags(&reply, PacketFlag::TRUNCATION).map_err(io::Error::other)? {
            reply = self.over_tcp(server, &bytes)?;
        }
        let reply = Packet::parse(&reply).map_err(io::Error::other)?;
        if reply.id() != query.id() || !matches!(reply.rcode(), RCODE::NoError | RCODE::NameError) {
            return Err(io::Error::other(format!("{server} did not answer the question ({:?})", reply.rcode())));
        }
        let target = |data: &RData| match data {
            RData::SRV(srv) => Some(format!("{}:{}", srv.target, srv.port)),
            _ => None,
        };
        // A target of "." says that there is no such service.
        Ok(reply.answers.iter().filter_map(|record| target(&record.rdata)).filter(|it| !it.starts_with(':')).collect())
    }

    fn over_udp(&self, server: SocketAddr, query: &[u8]) -> io::Result<Vec<u8>> {
        let any: IpAddr = if server.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let socket = UdpSocket::bind((any, 0))?;
        socket.set_read_timeout(Some(self.timeout))?;
        socket.connect(server)?;
        socket.send(query)?;
        let mut reply = vec![0; u16::MAX.into()];
        let length = socket.recv(&mut reply).map_err(|_| io::Error::other(format!("{server} does not answer")))?;
        reply.truncate(length);
        Ok(reply)
    }

    fn over_tcp(&self, server: SocketAddr, query: &[u8]) -> io::Result<Vec<u8>> {
        let mut stream = TcpStream::connect_timeout(&server, self.timeout)?;
        stream.set_read_timeout(Some(self.timeout))?;
        stream.write_all(&[&(query.len() as u16).to_be_bytes(), query].concat())?;
        let mut length = [0; 2];
        stream.read_exact(&mut length)?;
        let mut reply = vec![0; u16::from_be_bytes(length).into()];
        stream.read_exact(&mut reply).map(|()| reply)
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::thread;

    use simple_dns::ResourceRecord;
    use simple_dns::rdata::SRV;

    use super::*;

    const ZONE: [(&str, &str); 4] = [
        ("_etcd-client-ssl._tcp.example.test", "a.example.test"),
        ("_etcd-client-ssl._tcp.example.test", "b.example.test"),
        ("_etcd-client._tcp.example.test", "c.example.test"),
        ("_etcd-client-events._tcp.example.test", "d.example.test"),
    ];

    fn answer(query: &[u8], is_cut: bool) -> Vec<u8> {
        let mut reply = Packet::parse(query).unwrap().into_reply();
        let name = reply.questions[0].qname.clone();
        for (_, target) in ZONE.iter().filter(|(owner, _)| *owner == name.to_string() && !is_cut) {
            let srv = SRV { priority: 0, weight: 0, port: 2379, target: Name::new(target).unwrap() };
            reply.answers.push(ResourceRecord::new(name.clone(), CLASS::IN, 60, RData::SRV(srv)));
        }
        if is_cut {
            reply.set_flags(PacketFlag::TRUNCATION);
        }
        reply.build_bytes_vec_compressed().unwrap()
    }

    /// A name server on loopback. With `cuts`, its answers do not fit a datagram.
    fn resolver(cuts: bool) -> Resolver {
        let bind = || {
            let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
            Some((UdpSocket::bind(tcp.local_addr().unwrap()).ok()?, tcp))
        };
        let (udp, tcp) = std::iter::repeat_with(bind).flatten().next().unwrap();
        let servers = vec![udp.local_addr().unwrap()];
        thread::spawn(move || {
            let mut query = [0; 512];
            while let Ok((length, from)) = udp.recv_from(&mut query) {
                udp.send_to(&answer(&query[..length], cuts), from).unwrap();
            }
        });
        thread::spawn(move || {
            for mut stream in tcp.incoming().flatten() {
                let mut query = [0; 512];
                let length = stream.read(&mut query).unwrap();
                let reply = answer(&query[2..length], false);
                stream.write_all(&[&(reply.len() as u16).to_be_bytes()[..], &reply].concat()).unwrap();
            }
        });
        Resolver { servers, search: vec!["test".into()], timeout: Duration::from_secs(60) }
    }

    #[test]
    fn records_become_endpoints() {
        let all = ["https://a.example.test:2379", "https://b.example.test:2379", "http://c.example.test:2379"];
        for resolver in [resolver(false), resolver(true)] {
            assert_eq!(resolver.endpoints("example.test", None, false).unwrap(), all);
            assert_eq!(resolver.endpoints("example", None, true).unwrap(), all[..2]);
            assert_eq!(
                resolver.endpoints("example.test.", Some("events"), false).unwrap(),
                ["http://d.example.test:2379"]
            );
        }
    }

    #[test]
    fn a_domain_without_records_is_named() {
        let error = resolver(false).endpoints("other.test", None, true).unwrap_err();
        assert_eq!(error.to_string(), "_etcd-client-ssl._tcp.other.test has no SRV record");
    }
}
