//! Entries that are odd, hostile or from the future.

mod common;

use common::demo::*;
use raft_roster::ErrorCode::*;
use raft_roster::*;

fn conf_change(change_type: u8, id: u8, context: &str) -> Vec<u8> {
    assert!(context.len() < 128);
    [&[0x10, change_type, 0x18, id, 0x22, context.len() as u8], context.as_bytes()].concat()
}

/// The outcome's rejection, or else the error that halts.
fn answer(replica: &mut Replica, kind: EntryKind, data: Vec<u8>) -> Result<Option<ErrorCode>, ErrorCode> {
    let before = (replica.machine.cluster().clone(), replica.machine.applied_index());
    let result = replica.append(kind, data).map(|outcome| outcome.rejection.map(|error| error.code()));
    if result != Ok(None) {
        let index = before.1 + u64::from(result.is_ok());
        assert_eq!((replica.reopened().cluster(), replica.reopened().applied_index()), (&before.0, index));
    }
    result.map_err(|error| error.code())
}

#[test]
fn contexts_are_read_as_go_reads_them() {
    for context in [
        r#"{"id":4,"peerURLs":["http://d:1"]}"#,
        r#" {"ID":4,"PEERURLſ":["http://d:1"],"other":{"id":[5]}} "#,
        r#"{"id":9,"id":4,"id":null,"peerURLs":["x"],"peerURLs":null,"peer\u0055RLs":["http://d:1"],"name":null}"#,
    ] {
        let mut replica = Replica::founded(etcd("3.7.1"), Dialect::Etcd);
        assert_eq!(answer(&mut replica, EntryKind::ConfChange, conf_change(0, 4, context)), Ok(None));
        assert_eq!(replica.machine.cluster().members()[3], Member::new(4, ["http://d:1"]));
    }
}

#[test]
fn contexts_are_written_as_go_writes_them() {
    let founder = Member::new(1, ["http://a:1?x&y"]).named("<\u{2028}\"\\/\u{8}\n\u{1}\u{7f}é>");
    let entry =
        Cluster::from_members(etcd("3.5.21"), [founder]).unwrap().bootstrap_entries(Dialect::Etcd).unwrap().remove(0);
    let context = "{\"id\":1,\"peerURLs\":[\"http://a:1?x\\u0026y\"],\"name\":\"\\u003c\\u2028\\\"\\\\/\\b\\n\\u0001\u{7f}é\\u003e\"}";
    assert_eq!(entry.data, [b"\x08\0".as_slice(), &conf_change(0, 1, context)].concat());
}

#[test]
fn where_etcd_panics_we_refuse() {
    let mut replica = Replica::founded(etcd("3.7.1"), Dialect::Etcd);
    let _ = replica.make(remove(3));
    for (data, expected) in [
        (conf_change(0, 4, "{"), Err(Malformed)),
        (conf_change(0, 4, r#"{"id":"4"}"#), Err(Malformed)),
        (conf_change(2, 2, ""), Err(Malformed)),
        (conf_change(7, 4, ""), Err(Malformed)),
        (vec![0xff], Err(Malformed)),
        (vec![0; 2 << 20], Err(LimitExceeded)),
        // etcd rejects these before it would have panicked.
        (conf_change(7, 3, ""), Ok(Some(IdRemoved))),
        (conf_change(0, 3, "{"), Ok(Some(IdRemoved))),
        (conf_change(2, 4, "{"), Ok(Some(IdNotFound))),
        (conf_change(0, 2, r#"{"id":5}"#), Ok(Some(IdExists))),
        (conf_change(0, 4, r#"{"id":5,"peerURLs":["http://d:1"]}"#), Ok(Some(InvalidChange))),
        (conf_change(2, 2, r#"{"id":2,"peerURLs":["http://no-port"]}"#), Ok(Some(InvalidUrl))),
    ] {
        assert_eq!(answer(&mut replica, EntryKind::ConfChange, data), expected);
    }
    assert_eq!(answer(&mut replica, EntryKind::ConfChangeV2, vec![]), Err(Unsupported));
    assert_eq!(answer(&mut replica, EntryKind::Normal, vec![0xff]), Err(Malformed));
    assert_eq!(answer(&mut replica, EntryKind::Normal, vec![0x22, 0]), Err(Malformed), "a put with no ID");
}

#[test]
fn raft_takes_the_role_from_the_type_and_the_record_from_the_context() {
    let learner = |id| format!(r#"{{"id":{id},"peerURLs":["http://l{id}:1"],"isLearner":true}}"#);
    for (release, second) in [("3.5.33", Some(TooManyLearners)), ("3.6.14", None)] {
        let mut replica = Replica::founded(etcd(release), Dialect::Etcd);
        assert_eq!(answer(&mut replica, EntryKind::ConfChange, conf_change(0, 4, &learner(4))), Ok(None));
        assert_eq!(replica.machine.cluster().role_conflicts(), ids([4]));
        assert_eq!(answer(&mut replica, EntryKind::ConfChange, conf_change(0, 5, &learner(5))), Ok(second));
    }
}

#[test]
fn each_release_reads_the_requests_that_it_knows() {
    let publish = Change::UpdateAttributes { id: MemberId(2), name: "new".into(), client_urls: vec![] };
    let written_by = |release| Replica::founded(etcd(release), Dialect::Etcd).propose(publish.clone()).data;
    let v2_data = b"\x08\x01\x12\x03PUT\x1a\x04/1/k".to_vec();
    let read = |release, data: &Vec<u8>| {
        Replica::founded(etcd(release), Dialect::Etcd).append(EntryKind::Normal, data.clone())
    };
    let (applied, ignored, fatal) = (Ok(Status::Applied), Ok(Status::Ignored), Err(Unsupported));
    for (release, expected) in [
        ("3.4.45", [applied, fatal, ignored]),
        ("3.5.33", [applied, applied, ignored]),
        ("3.6.14", [applied, applied, fatal]),
        ("3.7.1", [fatal, applied, fatal]),
    ] {
        let entries = [written_by("3.5.33"), written_by("3.6.14"), v2_data.clone()];
        let found =
            entries.map(|data| read(release, &data).map(|outcome| outcome.status).map_err(|error| error.code()));
        assert_eq!(found, expected, "{release}");
    }
}

#[test]
fn a_version_beyond_the_binary_halts_etcd_and_warns_a_service() {
    let raise = |rules| {
        let observations =
            Observations::new((1..=3).map(|id| Observation::up(id).with_binary_version(version("3.7.1"))));
        let change = Change::SetVersion { version: version("3.7.0") };
        Replica::founded(rules, Dialect::Etcd).machine.propose(change, &observations, RequestId(1)).unwrap()
    };
    let mut old = Replica::founded(etcd("3.6.14"), Dialect::Etcd);
    assert_eq!(answer(&mut old, EntryKind::Normal, raise(etcd("3.7.1")).data), Err(BinaryTooOld));
    assert!(Replica::founded(service("3.6.14"), Dialect::Etcd).commit(&raise(service("3.7.1"))).binary_too_old);
    assert!(!Replica::founded(service("3.7.0"), Dialect::Etcd).commit(&raise(service("3.7.1"))).binary_too_old);
}

#[test]
fn a_service_rejects_the_malformed_and_halts_only_at_the_newer() {
    let mut replica = Replica::founded(service("1.0.0"), Dialect::RaftRs);
    let mut mistyped = replica.propose(remove(3)).data;
    assert_eq!(mistyped[2..4], [0x10, 1]);
    mistyped[3] = 0;
    for (kind, data, expected) in [
        (EntryKind::Normal, b"not ours".to_vec(), Ok(Some(Malformed))),
        (EntryKind::Normal, b"\0RR\x01".to_vec(), Ok(Some(Malformed))),
        (EntryKind::ConfChange, conf_change(1, 3, ""), Ok(Some(Malformed))),
        (EntryKind::ConfChange, mistyped, Ok(Some(Malformed))),
        (EntryKind::ConfChangeV2, vec![], Ok(Some(NotJoint))),
        (EntryKind::Normal, b"\0RR\x02".to_vec(), Err(NewerFormat)),
        (EntryKind::ConfChange, conf_change(1, 3, "\0RR\x02"), Err(NewerFormat)),
    ] {
        assert_eq!(answer(&mut replica, kind, data), expected);
    }
}

#[test]
fn rafts_own_entry_leaves_a_joint_configuration() {
    let mut replica = Replica::founded(service("1.0.0"), Dialect::RaftRs);
    let _ = replica.make(joint([remove(3)]));
    let outcome = replica.append(EntryKind::ConfChangeV2, vec![]).unwrap();
    assert_eq!((outcome.raft_change.unwrap().transition, outcome.removed_peers), (Transition::LeaveJoint, ids([3])));
}

#[test]
fn the_dialects_number_a_learner_differently() {
    let change = Replica::founded(service("1.0.0"), Dialect::Etcd).make(add(member(4).learner())).raft_change.unwrap();
    assert_eq!(change.encode(Dialect::Etcd), b"\x12\x04\x08\x03\x10\x04");
    assert_eq!(change.encode(Dialect::RaftRs), b"\x12\x04\x08\x02\x10\x04");
}

#[test]
fn no_damaged_byte_breaks_a_replica() {
    for rules in [etcd("3.5.21"), etcd("3.7.1"), service("1.0.0")] {
        let founded = || Replica::founded(rules.clone(), Dialect::Etcd);
        let publish = Change::UpdateAttributes { id: MemberId(2), name: "x".into(), client_urls: vec![url(2)] };
        for change in [add(member(4).learner()), update(2, &url(5)), remove(3), publish] {
            let Proposal { kind, data, .. } = founded().propose(change);
            for (at, mask) in (0..data.len()).flat_map(|at| [(at, 1), (at, 0x80)]) {
                let mut damaged = data.clone();
                damaged[at] ^= mask;
                let mut replica = founded();
                let _ = replica.append(kind, damaged);
                assert_eq!(replica.reopened().cluster(), replica.machine.cluster());
            }
        }
    }
}

#[test]
fn a_service_replica_with_the_wrong_dialect_does_not_diverge() {
    let [mut right, mut wrong] = [Dialect::RaftRs, Dialect::Etcd].map(|d| Replica::founded(service("1.0.0"), d));
    for change in [add(member(4).learner()), update(4, "moved")] {
        let proposal = right.propose(change);
        assert_eq!([right.commit(&proposal).status, wrong.commit(&proposal).status], [Status::Applied; 2]);
    }
    assert_eq!(right.storage, wrong.storage);
}

#[test]
fn protobuf_is_taken_and_refused_as_prost_does() {
    #[derive(prost::Message)]
    struct ConfChange {
        #[prost(uint64, tag = "1")]
        id: u64,
        #[prost(int32, tag = "2")]
        change_type: i32,
        #[prost(uint64, tag = "3")]
        node_id: u64,
        #[prost(bytes, tag = "4")]
        context: Vec<u8>,
    }

    // Keys of each wire type, known and not, and the starts of numbers up to and past 64 bits.
    let pieces: [&[u8]; 16] = [
        b"\0",
        b"\x01",
        b"\x08",
        b"\x08\x07",
        b"\x0b",
        b"\x0c",
        b"\x22",
        b"\x2a\x01",
        b"\x29\0\0\0\0\0\0\0",
        b"\x2b",
        b"\x2c",
        b"\x2d\0\0\0",
        b"\x2e",
        b"\x02",
        &[0x80; 4],
        &[0xff; 9],
    ];
    let replica = Replica::founded(etcd("3.5.21"), Dialect::Etcd);
    let mut taken = 0;
    for choice in 0..1 << 16 {
        let tail = [0, 4, 8, 12].map(|shift| pieces[choice >> shift & 0xf]).concat();
        let data = [conf_change(1, 3, ""), tail].concat();
        let theirs = <ConfChange as prost::Message>::decode(&*data).ok().map(|change| change.id);
        let ours = replica.machine.prepare(&Entry { kind: EntryKind::ConfChange, term: 1, index: 99, data }).ok();
        assert_eq!(ours.map(|it| it.outcome().request_id.map_or(0, u64::from)), theirs, "{choice:x}");
        taken += usize::from(theirs.is_some());
    }
    assert!(taken > 100);
}

#[test]
fn a_context_nests_as_deep_as_go_allows() {
    let mut replica = Replica::founded(etcd("3.7.1"), Dialect::Etcd);
    for (depth, expected) in [(10_001, Err(Malformed)), (10_000, Ok(None))] {
        let [open, close] = ["[", "]"].map(|bracket| bracket.repeat(depth - 1));
        let context = format!(r#"{{"id":4,"peerURLs":["http://d:1"],"other":{open}{close}}}"#);
        let mut data = vec![0x18, 4, 0x22];
        prost::encode_length_delimiter(context.len(), &mut data).unwrap();
        data.extend(context.bytes());
        assert_eq!(answer(&mut replica, EntryKind::ConfChange, data), expected);
    }
}
