//! A damaged log is refused, or read as the sound log up to a tail that it reports. Nothing else.

use prost::Message;
use raft_roster::inspect::{History, Replay};
use raft_roster::{Cluster, Result, Rules};

use crate::recorded::{data_dirs_of, replay};
use crate::records::{ENTRY, HARD_STATE, RawEntry, Writer, add_voter, records};

fn sound_log() -> Vec<u8> {
    data_dirs_of("rejected-changes")[0].files("wal").remove(0).1
}

fn read(bytes: &[u8]) -> Result<History> {
    replay(None, &[], &[("the-log".into(), bytes.into())], 700)
}

#[test]
fn a_cut_at_any_offset_leaves_the_whole_records_before_it() {
    let log = sound_log();
    let (records, whole) = (records(&log), read(&log).unwrap());
    for cut in 0..records.last().unwrap().1 {
        let before: Vec<_> = records.iter().filter(|&&(_, end)| end <= cut).collect();
        if before.len() < 2 {
            assert!(read(&log[..cut]).unwrap_err().to_string().contains("ends before it names"));
            continue;
        }
        let last = |kind| {
            let record = before.iter().rfind(|(record, _)| record.kind == kind);
            record.map_or(0, |(record, _)| RawEntry::decode(&record.data[..]).unwrap().index)
        };
        let (history, end) = (read(&log[..cut]).unwrap(), before.last().unwrap().1);
        assert_eq!((history.last_index, history.commit_index), (last(ENTRY), last(HARD_STATE)), "{cut}");
        assert_eq!(history.torn_tail.map(|tail| tail.offset as usize), (end < cut).then_some(end), "{cut}");
        let expected = whole.events.iter().filter(|event| event.index <= history.last_index);
        assert!(history.events.iter().map(|event| &event.change).eq(expected.map(|event| &event.change)), "{cut}");
    }
}

#[test]
fn a_sector_that_was_never_written_is_a_torn_tail() {
    let log = sound_log();
    let ends: Vec<usize> = records(&log).iter().map(|&(_, end)| end).collect();
    for sector in (512..*ends.last().unwrap()).step_by(512) {
        let mut torn = log.clone();
        torn[sector..sector + 512].fill(0);
        let end = *ends.iter().rfind(|&&end| end <= sector).unwrap();
        let history = read(&torn).unwrap();
        assert_eq!(history.torn_tail.unwrap().offset as usize, end);
        assert_eq!(history.events, read(&log[..end]).unwrap().events);
    }
}

#[test]
fn no_flipped_bit_goes_unnoticed_and_changes_the_result() {
    let log = sound_log();
    let (end, whole) = (records(&log).last().unwrap().1, read(&log).unwrap());
    let mut refused = 0;
    for at in 0..end {
        for bit in [0, 1 + at % 7] {
            let mut damaged = log.clone();
            damaged[at] ^= 1 << bit;
            match read(&damaged) {
                Err(error) => {
                    assert!(error.to_string().contains("\"the-log\""), "{error}");
                    refused += 1;
                }
                Ok(History { torn_tail: Some(tail), events, .. }) => {
                    assert!(tail.offset as usize <= at);
                    assert_eq!(events, read(&log[..tail.offset as usize]).unwrap().events, "{at}");
                }
                // Padding has no checksum, and no meaning.
                Ok(history) => assert_eq!(history, whole, "bit {bit} of byte {at}"),
            }
        }
    }
    assert!(refused > end * 3 / 2);
}

#[test]
fn a_huge_length_is_refused_at_once_and_for_good() {
    let mut replay = Replay::new(None).unwrap();
    replay.begin_file("log").and_then(|()| replay.feed(&Writer::new().bytes)).unwrap();
    let error = replay.feed(&(1_u64 << 40).to_le_bytes()).unwrap_err();
    assert!(error.to_string().contains("claims 1099511627776 bytes"));
    assert_eq!(replay.feed(&[0; 8]), Err(error.clone()));
    assert_eq!(replay.finish(), Err(error));
}

#[test]
fn a_large_write_may_span_many_pieces() {
    let put = [&[0x08, 1, 0x22, 0x80, 0x80, 0x40][..], &vec![0; 1 << 20]].concat();
    let history = Writer::committed(&[add_voter(1), (0, put), add_voter(2)]).replay(None).unwrap();
    assert_eq!(history.events.iter().map(|event| event.index).collect::<Vec<_>>(), [1, 3]);
}

#[test]
fn files_must_form_one_unbroken_log() {
    let dirs = data_dirs_of("purged-log");
    let (wal, foreign) = (dirs[1].files("wal"), dirs[2].files("wal"));
    let refusal = |files: &[(String, Vec<u8>)]| replay(None, &[], files, 512).unwrap_err().to_string();
    let file = |at: usize| wal[at].clone();
    assert!(refusal(&[file(0), file(2)]).contains("a file is missing"));
    assert!(refusal(&[file(1), file(0)]).contains("out of order"));
    assert!(refusal(&[file(0), ("renamed".into(), file(2).1)]).contains("does not continue"));
    assert!(refusal(&[file(0), foreign[1].clone()]).contains("does not continue"));
    let ends: Vec<usize> = records(&wal[0].1).iter().map(|&(_, end)| end).collect();
    assert!(refusal(&[(file(0).0, wal[0].1[..ends[5]].into()), file(1)]).contains("does not continue"));
    assert!(refusal(&[(file(0).0, wal[0].1[..ends[5] + 9].into()), file(1)]).contains("is not the last file"));
}

#[test]
fn v2_stores_that_etcd_would_not_load_are_refused() {
    let read = |tree: &str| {
        let store = format!(r#"{{"Root":{{"Children":{{{tree}}}}}}}"#);
        Cluster::from_v2_store(Rules::etcd("3.5.0".parse().unwrap()).unwrap(), store.as_bytes())
    };
    let member = |key: &str, parts: &str| {
        let tree = format!(r#""0":{{"Children":{{"members":{{"Children":{{"{key}":{{"Children":{{{parts}}}}}}}}}}}}}"#);
        read(&tree).unwrap_err().to_string()
    };
    assert!(member("a", "").contains(r#""/0/members/a": malformed member: it has no raftAttributes"#));
    assert!(member("a", r#""other":{}"#).contains("unknown part"));
    assert!(member("a", r#""raftAttributes":{"Value":"{"}"#).contains("malformed raftAttributes"));
    assert!(member("z", "").contains("is not an ID"));

    let deep = |name| format!(r#""{name}":{}{{}}{}"#, r#"{"Children":{"k":"#.repeat(50_000), "}}".repeat(50_000));
    assert!(read(&deep("1")).unwrap().members().is_empty(), "users' keys may nest as deep as they like");
    assert!(read(&deep("0")).unwrap_err().to_string().contains("recursion limit"));
}
