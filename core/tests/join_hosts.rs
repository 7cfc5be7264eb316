//! Joins in clusters of several hosts: loopback URLs, shared names, Compose files and StatefulSets.
#![cfg(feature = "inspect")]

use raft_roster::MemberId;
use raft_roster::inspect::FindingCode::{self, *};
use raft_roster::inspect::{
    AdviceOptions, Answer, CauseCode, Evidence, Goal, JoinOptions, JoinSettings, JoinVerdict, PlanOptions, Question,
    check, check_join, plan, read_settings, read_text, status,
};

const COMPOSE: &str = include_str!("../../tests/fixtures/settings/compose.yaml");
const STATEFUL_SET: &str = include_str!("../../tests/fixtures/settings/statefulset.yaml");
const ONE_NAME: &str = include_str!("../../tests/fixtures/settings/one-name.env");
const ON_LOOPBACK: &str = "9a89dd158c8e974, started, cp1, https://127.0.0.1:2380, https://192.0.2.10:2379, false";

fn evidence(list: &str) -> Evidence {
    if list.is_empty() { Evidence::default() } else { read_text("list", list.as_bytes()).unwrap() }
}

fn join_files(list: &str, files: &[(&str, &str)]) -> JoinVerdict {
    let mut settings = JoinSettings::default();
    files.iter().for_each(|(name, text)| settings.merge(read_settings(name, text.as_bytes()).unwrap()));
    check_join(&evidence(list), &settings, &JoinOptions::default()).unwrap()
}

fn join(list: &str, text: &str) -> JoinVerdict {
    join_files(list, &[("file", text)])
}

/// What stops each member, or leaves it in doubt.
fn stops(verdict: &JoinVerdict) -> Vec<Option<FindingCode>> {
    verdict.members.iter().map(|it| (it.will_join != Some(true)).then(|| it.findings[0].code)).collect()
}

#[test]
fn no_newcomer_on_another_host_reaches_a_loopback_url() {
    let mut options = PlanOptions::default();
    options.advice.assume_up = true;
    for (list, url, answer) in [
        (ON_LOOPBACK.into(), "https://192.0.2.11:2380", Answer::Blocked),
        (ON_LOOPBACK.replace("127.0.0.1", "localhost"), "https://cp2.example.test:2380", Answer::Blocked),
        (ON_LOOPBACK.replace("127.0.0.1", "[::]"), "https://192.0.2.11:2380", Answer::Blocked),
        (ON_LOOPBACK.replace("127.0.0.1", "192.0.2.10"), "https://0.0.0.0:2380", Answer::Blocked),
        (ON_LOOPBACK.into(), "https://127.0.0.1:2382", Answer::Fine),
        (ON_LOOPBACK.into(), "https://192.0.2.10:2382", Answer::Fine),
    ] {
        let question = Question::Add { peer_urls: vec![url.into()], is_learner: true };
        let verdict = check(&evidence(&list), &question, &options.advice).unwrap();
        let plan = plan(&evidence(&list), &Goal::Add { newcomer: format!("cp2={url}") }, &options).unwrap();
        assert_eq!((verdict.answer, plan.answer), (answer, answer), "{list} and {url}");
        for causes in [verdict.causes, plan.causes] {
            assert!(causes.iter().all(|cause| cause.code == CauseCode::LoopbackPeerUrl), "{causes:?}");
        }
    }
}

#[test]
fn a_joiner_is_told_to_update_the_loopback_url_first() {
    let added = format!("{ON_LOOPBACK}\na1b2c3d4e5f60718, unstarted, , https://192.0.2.11:2380, , true");
    let flags = "etcd --name cp2 --initial-cluster-state existing --initial-advertise-peer-urls https://192.0.2.11:2380 \
        --initial-cluster cp1=https://127.0.0.1:2380,cp2=https://192.0.2.11:2380";
    let verdict = join(&added, flags);
    assert_eq!((verdict.will_join, verdict.findings[0].code), (Some(false), LoopbackPeerUrl));
    assert!(verdict.findings[0].advice.contains("etcdctl member update 9a89dd158c8e974") && verdict.flags.is_empty());
    let reports = |list| status(&evidence(list), &AdviceOptions::default()).unwrap().findings;
    assert_eq!(reports(&added)[0].code, LoopbackPeerUrl);
    assert!(reports(ON_LOOPBACK).iter().all(|finding| finding.code != LoopbackPeerUrl));

    let [added, flags] = [&added, flags].map(|text| text.replace("127.0.0.1", "192.0.2.10"));
    for (listening, joins) in [("0.0.0.0", Some(true)), ("192.0.2.11", Some(true)), ("127.0.0.1", None)] {
        let verdict = join(&added, &format!("{flags} --peer-auto-tls --listen-peer-urls https://{listening}:2380"));
        assert_eq!(verdict.will_join, joins, "{listening}");
    }
}

#[test]
fn one_name_for_three_machines_is_one_member() {
    for text in [ONE_NAME.into(), ONE_NAME.replace("\"new\"", "existing")] {
        let verdict = join("", &text);
        assert_eq!((verdict.will_join, verdict.findings[0].code), (Some(false), SharedName));
        assert!(verdict.findings[0].message.contains("one member with 3 peer URLs"));
    }
    assert!(join("", ONE_NAME).etcd_error.unwrap().contains("but missing from --initial-advertise-peer-urls"));

    let list = "f66726ee3788d811, started, a, http://10.0.0.1:2380, http://10.0.0.1:2379, false
        f66726ee3788d812, started, b, http://10.0.0.2:2380, http://10.0.0.2:2379, false
        4ad6cde25ee330d5, unstarted, , http://10.0.0.3:2380, , true";
    let flags = "etcd --name c --initial-cluster-state existing \
        --initial-cluster a=http://10.0.0.1:2380,a=http://10.0.0.2:2380,c=http://10.0.0.3:2380";
    assert_eq!(join(list, flags).findings[0].code, SharedName);

    let both = "http://10.0.0.1:2380,http://10.1.0.1:2380";
    let two_addresses = format!("etcd --name a --listen-peer-urls {both} --initial-advertise-peer-urls {both}");
    assert_eq!(join("", &two_addresses).findings[0].code, MembersUnknown);
}

#[test]
fn each_service_of_a_compose_file_is_judged() {
    let verdict = join("", COMPOSE);
    assert_eq!((verdict.will_join, stops(&verdict), verdict.findings.len()), (Some(true), vec![None; 3], 0));
    let id = MemberId::derive(&["http://etcd2.example.test:2380".to_string()], "etcd-cluster", None);
    assert_eq!((verdict.members[1].name.as_str(), verdict.members[1].member_id), ("etcd2", Some(id)));

    let first = |from: &str, to: &str| COMPOSE.replacen(from, to, 1);
    for (text, stop) in [
        (first("TOKEN=etcd-cluster", "TOKEN=other"), ClusterIdMismatch),
        (first(",etcd3=http://etcd3.example.test:2380", ",etcd3=http://etcd3:2380,x=http://x:2380"), ClusterIdMismatch),
        (first("NAME=etcd1", "NAME=\"etcd1\""), NameNotListed),
        (first("NAME=etcd1", "NAME=${NAME}"), SettingsUnknown),
        (first("STATE=new", "STATE=existing"), MembersUnknown),
        (first("3.5.2", "3.7.1"), IncompatibleVersion),
        (first("    ports:", "    command: etcd --max-learners 2\n    ports:"), InvalidSetting),
    ] {
        let verdict = join("", &text);
        assert_eq!(stops(&verdict), [Some(stop), None, None], "{text}");
        assert!(verdict.answer != Answer::Fine && verdict.causes[0].message.starts_with("etcd1: "), "{verdict:?}");
    }

    let on_loopback = (1..=3).fold(COMPOSE.to_owned(), |text, n| {
        text.replace(&format!("etcd{n}.example.test:2380"), &format!("127.0.0.1:{n}2380"))
    });
    assert_eq!(stops(&join("", &on_loopback)), [Some(LoopbackPeerUrl); 3]);
    assert_eq!(stops(&join("", &on_loopback.replace("    ports:", "    network_mode: host\n    ports:"))), [None; 3]);
    let twins = first("NAME=etcd1", "NAME=etcd2").replacen(
        "URLS=http://etcd1.example.test:2380",
        "URLS=http://etcd2.example.test:2380",
        1,
    );
    assert_eq!(stops(&join("", &twins)), [Some(SharedName), Some(SharedName), None]);
    let apart = COMPOSE.lines().filter(|line| !line.contains("CLUSTER=")).collect::<Vec<_>>().join("\n");
    assert_eq!(join("", &apart).findings[0].code, SeparateClusters);
}

#[test]
fn compose_has_many_ways_to_say_the_same() {
    let text = r#"
x-common: &common
  image: quay.example.test/etcd:${TAG:-v3.5.21}
  env_file: [./shared.env]
services:
  a:
    <<: *common
    command: >
      /usr/local/bin/etcd --name a
      --initial-advertise-peer-urls "http://a:$PORT"
  b:
    <<: *common
    entrypoint: [sh, -c, 'exec etcd --initial-advertise-peer-urls http://$$ETCD_NAME:2380']
    environment: { ETCD_NAME: b }
  c:
    extends: b
    environment: [ETCD_NAME=c]
  client: { <<: *common, command: etcdctl member list }
  proxy: { <<: *common, command: etcd grpc-proxy start }
  browser: { image: example/etcd-browser:1, environment: [ETCD_HOST=a] }
"#;
    let shared = "ETCD_LISTEN_PEER_URLS='http://0.0.0.0:2380' # any
        ETCD_INITIAL_CLUSTER=a=http://a:2380,b=http://b:2380,c=http://c:2380";
    let files = [("compose.yaml", text), ("deploy/shared.env", shared), (".env", "PORT=2380")];
    let verdict = join_files("", &files);
    assert_eq!(stops(&verdict), [None; 3], "{verdict:#?}");
    assert!(verdict.assumptions.iter().any(|assumption| assumption.starts_with("TAG is not set")));
    assert_eq!(join_files("", &[files[2], files[1], files[0]]), verdict);
    assert_eq!(stops(&join_files("", &files[..2])), [Some(SettingsUnknown), None, None]);
    assert_eq!(stops(&join_files("", &files[..1])), [Some(SettingsUnknown); 3]);
}

#[test]
fn each_pod_of_a_stateful_set_is_judged() {
    let verdict = join("", STATEFUL_SET);
    let id = MemberId::derive(&["http://etcd-2.etcd.store.svc:2380".to_string()], "demo", None);
    assert_eq!((stops(&verdict), verdict.members[2].member_id), (vec![None; 3], Some(id)));

    let with = |from, to| join("", &STATEFUL_SET.replace(from, to));
    assert_eq!(stops(&with("replicas: 3", "replicas: 4")), [None, None, None, Some(NameNotListed)]);
    assert_eq!(with("replicas: 3", "replicas: 1").findings[0].code, MembersUnknown);
    assert_eq!(stops(&with("  namespace: store\n", "")), [Some(SettingsUnknown); 3]);
    assert_eq!(stops(&with("--name=$(POD)", "--name=$(HOSTNAME)")), [Some(NameNotListed); 3]);
    assert_eq!(stops(&with("--name=$(POD)", "--name=etcd-0"))[1..], [Some(HostsUnresolved); 2]);
    let in_shell = "[sh, -c, 'exec etcd --name ${HOSTNAME} --listen-peer-urls http://0.0.0.0:2380 \
        --initial-advertise-peer-urls http://$(hostname):2380 \
        --initial-cluster etcd-0=http://etcd-0:2380,etcd-1=http://etcd-1:2380,etcd-2=http://etcd-2:2380']";
    assert_eq!(stops(&with("[/usr/local/bin/etcd]", in_shell)), [Some(HostsUnresolved); 3]);
    let in_service = in_shell.replace(":2380", ".etcd:2380").replace("0.0.0.0.etcd", "0.0.0.0");
    assert_eq!(stops(&join("", &STATEFUL_SET.replace("[/usr/local/bin/etcd]", &in_service))), [None; 3]);
    let huge = read_settings("file", STATEFUL_SET.replace("replicas: 3", "replicas: 65").as_bytes());
    assert!(huge.unwrap_err().to_string().contains("more than 64 members"));
}

#[test]
fn members_that_run_keep_their_data_while_another_joins() {
    let url = |n| format!("http://etcd-{n}.etcd.store.svc:2380");
    let started = |n| format!("f66726ee3788d81{n}, started, etcd-{n}, {}, http://etcd-{n}:2379, false\n", url(n));
    let list = format!("{}{}4ad6cde25ee330d5, unstarted, , {}, , true", started(0), started(1), url(2));
    assert_eq!(stops(&join(&list, STATEFUL_SET)), [None, None, Some(ClusterIdMismatch)]);
    let existing = STATEFUL_SET.replace("state=new", "state=existing");
    assert_eq!(join(&list, &existing).members[2].member_id, Some(MemberId(0x4ad6cde25ee330d5)));
    assert_eq!(stops(&join(&[0, 1, 2].map(started).concat(), &existing)), [Some(DataLost); 3]);
}

/// The verdict on a second member with these further flags, and the code of its first finding.
fn second_member(flags: &str) -> (Option<bool>, Option<FindingCode>) {
    let list = "9a89dd158c8e974, started, a, http://192.0.2.1:2380, http://192.0.2.1:2379, false
        a1b2c3d4e5f60718, unstarted, , http://192.0.2.2:2380, , true";
    let own = "etcd --name b --initial-cluster-state existing --initial-advertise-peer-urls http://192.0.2.2:2380 \
        --initial-cluster a=http://192.0.2.1:2380,b=http://192.0.2.2:2380 --advertise-client-urls http://192.0.2.2:2379";
    let verdict = join(list, &format!("{own} {flags}"));
    (verdict.will_join, verdict.findings.first().map(|finding| finding.code))
}

#[test]
fn listen_urls_must_be_free_and_should_be_where_the_peers_dial() {
    let (fine, taken, astray) =
        ((Some(true), None), (Some(false), Some(AddressInUse)), (Some(true), Some(PeerUnreachable)));
    for (peer, client, expected) in [
        ("http://192.0.2.2:2380", "192.0.2.2:2379", fine),
        ("http://10.0.0.2:2380", "127.0.0.1:2380", fine),
        ("http://192.0.2.2:2380", "192.0.2.2:2380", taken),
        ("http://192.0.2.2:2380", "0.0.0.0:2380", taken),
        ("http://192.0.2.1:2380", "192.0.2.2:2379", taken),
        ("http://0.0.0.0:2381", "192.0.2.2:2379", astray),
        ("https://192.0.2.2:2380 --peer-auto-tls", "192.0.2.2:2379", astray),
        ("https://192.0.2.2:2380", "192.0.2.2:2379", (Some(false), Some(InvalidSetting))),
    ] {
        let flags = format!("--listen-peer-urls {peer} --listen-client-urls http://{client}");
        assert_eq!(second_member(&flags), expected, "{flags}");
    }
    assert_eq!(second_member("--listen-client-urls http://192.0.2.2:2379"), (None, Some(PeerUnreachable)));
    assert_eq!(second_member(""), fine);
}

#[test]
fn the_election_timeout_must_suit_the_heartbeat() {
    for (flags, joins) in [
        ("--heartbeat-interval 200", true),
        ("--heartbeat-interval 201", false),
        ("--heartbeat-interval 0", false),
        ("--election-timeout 499", false),
        ("--election-timeout 50000", true),
        ("--election-timeout 50001", false),
    ] {
        assert_eq!(second_member(flags), (Some(joins), (!joins).then_some(InvalidSetting)), "{flags}");
    }
}

#[test]
fn only_a_shell_fills_in_a_reference_in_braces() {
    let read = |command: &str, value: &str| {
        let manifest = format!(
            "kind: Pod\nspec:\n  containers:\n  - name: etcd\n    command: {command}\n    env:\n    - name: POD\n      \
            valueFrom: {{fieldRef: {{fieldPath: metadata.name}}}}\n    - name: ETCD_DATA_DIR\n      value: '{value}'"
        );
        read_settings("pod", manifest.as_bytes()).map(drop).map_err(|error| error.to_string())
    };
    assert!(read("[etcd, '--name=${POD}']", "/data").unwrap_err().contains("write $(POD)"));
    assert!(read("[etcd, '--name=a']", "/${POD}").unwrap_err().contains("write $(POD)"));
    assert_eq!(read("[etcd, '--name=$(POD)']", "/$(POD)"), Ok(()));
    assert_eq!(read("[sh, -c, 'etcd --name=${POD}']", "/data"), Ok(()));
}

#[test]
fn members_that_all_listen_on_loopback_never_meet() {
    let on_loopback = |count| COMPOSE.replacen("PEER_URLS=http://0.0.0.0", "PEER_URLS=http://127.0.0.1", count);
    assert_eq!(stops(&join("", &on_loopback(1))), [None; 3]);
    assert_eq!(join("", &on_loopback(1)).findings[0].code, PeerUnreachable);
    assert_eq!(stops(&join("", &on_loopback(2))), [Some(PeerUnreachable), Some(PeerUnreachable), None]);
    assert_eq!(stops(&join("", &on_loopback(3))), [Some(LoopbackPeerUrl); 3]);
}

#[test]
fn a_peer_host_is_a_name_that_the_source_gives_or_else_is_in_doubt() {
    let assumes_dns = |verdict: &JoinVerdict| verdict.assumptions.iter().any(|it| it.contains("DNS"));
    let local = COMPOSE.replace(".example.test", "");
    let renamed = local.replace("//etcd1:", "//node1:");
    let aliased = renamed.replacen("    ports:", "    networks: { default: { aliases: [node1] } }\n    ports:", 1);
    assert!(assumes_dns(&join("", COMPOSE)));
    for text in [&local, &aliased, STATEFUL_SET] {
        assert!(join("", text).will_join == Some(true) && !assumes_dns(&join("", text)), "{text}");
    }
    assert_eq!(stops(&join("", &renamed)), [Some(HostsUnresolved), None, None]);
    for (from, to) in [("serviceName: etcd", "serviceName: peers"), ("etcd.$(NAMESPACE).svc", "etcd.other.svc")] {
        let verdict = join("", &STATEFUL_SET.replace(from, to));
        assert_eq!((verdict.will_join, stops(&verdict)), (None, vec![Some(HostsUnresolved); 3]), "{to}");
    }
}
