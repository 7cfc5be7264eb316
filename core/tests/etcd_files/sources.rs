//! Reading real backends, snapshots and whole data directories, sound and damaged.

use crate::common::{json, scenarios};
use crate::recorded::{Contents, DataDir, data_dirs, data_dirs_of, ids, members};
use raft_roster::inspect::{Evidence, Files, MemberList, Origin, is_etcd_file, read_files, read_history};
use raft_roster::{Error, MemberId, StorageError};
use serde_json::{Value, json};

fn lone(bytes: &[u8]) -> raft_roster::Result<Evidence> {
    read_files("the-file", &mut vec![(String::new(), bytes)])
}

fn read(files: &Contents) -> Evidence {
    read_files("dir", &mut files.clone()).unwrap()
}

fn list(evidence: &Evidence, origin: Origin) -> &MemberList {
    evidence.lists.iter().find(|list| list.origin == origin).unwrap_or_else(|| panic!("{origin:?}: {evidence:?}"))
}

fn notes(evidence: &Evidence) -> String {
    evidence.notes.iter().map(|note| note.message.as_str()).collect()
}

/// The members, removed IDs and version in a list.
fn view(list: &MemberList) -> Value {
    let members = list.members.iter().map(|m| json!([m.id, m.name, m.peer_urls, m.client_urls, m.is_learner]));
    json!([members.collect::<Value>(), list.removed_ids, list.cluster_version])
}

/// The same in a recording.
fn recorded_view(state: &Value) -> Value {
    let members = members(&state["members"]).into_iter();
    let members = members.map(|m| json!([m.id, m.name, m.peer_urls, m.client_urls, m.is_learner]));
    json!([members.collect::<Value>(), ids(&state["removedIDs"]), state["clusterVersion"]])
}

fn file<'a>(files: &'a mut Contents, ending: &str) -> &'a mut Vec<u8> {
    &mut files.iter_mut().rfind(|(path, _)| path.ends_with(ending)).unwrap().1
}

fn db(dir: &DataDir) -> Vec<u8> {
    std::fs::read(dir.path.join("member/snap/db")).unwrap()
}

fn number(bytes: &[u8], at: usize) -> usize {
    u64::from_le_bytes(bytes[at..at + 8].try_into().unwrap()) as usize
}

const PAGE: usize = 4096;

/// Where a backend's newer meta page starts.
fn newer_meta(db: &[u8]) -> usize {
    if number(db, 64) > number(db, PAGE + 64) { 0 } else { PAGE }
}

fn assert_backend(bytes: &[u8], stored: &Value, place: &str) {
    assert!(is_etcd_file(&bytes[..64]));
    let evidence = lone(bytes).unwrap();
    let ([list], [disk]) = (&evidence.lists[..], &evidence.disks[..]) else { panic!("{place}: {evidence:?}") };
    assert_eq!((list.origin, list.cluster_id), (Origin::Backend, None), "{place}");
    let lacks_hash = evidence.notes.iter().map(|note| note.message.contains("has no hash"));
    assert_eq!(Vec::from_iter(lacks_hash), Vec::from_iter(bytes.len().is_multiple_of(PAGE).then_some(true)), "{place}");
    assert_eq!(view(list), recorded_view(stored), "{place}");
    assert_eq!(list.downgrade_enabled, Some(stored["downgradeInfo"]["enabled"] == true), "{place}");
    if list.downgrade_enabled == Some(true) {
        assert_eq!(json!(list.downgrade_target), stored["downgradeInfo"]["target-version"], "{place}");
    }
    assert_eq!(json!(disk.consistent_index), stored["consistentIndex"], "{place}");
    assert_eq!(json!(disk.storage_version), stored["storageVersion"], "{place}");
    let configuration = disk.configuration.clone().map(|raft| (raft.voters, raft.learners));
    let expected = stored["confState"].as_object().map(|raft| (ids(&raft["voters"]), ids(&raft["learners"])));
    assert_eq!(configuration, expected, "{place}");
}

#[test]
fn snapshots_and_backends_hold_what_etcds_reader_finds() {
    let snapshots: Vec<_> = scenarios().into_iter().filter(|path| path.join("snapshot.db").exists()).collect();
    assert!(snapshots.len() >= 20);
    for path in snapshots {
        let stored = &json(path.join("stored.json"))["snapshot.db"]["backend"];
        assert_backend(&std::fs::read(path.join("snapshot.db")).unwrap(), stored, &path.display().to_string());
    }
    for (dir, stored) in data_dirs().iter().filter_map(|dir| Some((dir, dir.stored()?))) {
        assert_backend(&db(dir), &stored["backend"], &dir.to_string());
    }
}

/// etcd 3.6 wrote `crowded.db` after 200 removals and the add of a learner with 50 long peer URLs.
/// `crowded.json` has the IDs from its answers.
#[test]
fn buckets_may_branch_and_pages_may_overflow() {
    let expected: Value = serde_json::from_str(include_str!("crowded.json")).unwrap();
    let list = &lone(include_bytes!("crowded.db")).unwrap().lists[0];
    assert_eq!(list.removed_ids, Some(ids(&expected["removedIDs"])));
    assert_eq!(list.members.iter().map(|member| member.id).collect::<Vec<_>>(), ids(&expected["members"]));
    assert_eq!(list.members.iter().map(|member| member.peer_urls.len()).sum::<usize>(), 51);
}

#[test]
fn a_lone_snap_file_is_known_by_its_content() {
    for (dir, stored) in data_dirs().iter().filter_map(|dir| Some((dir, dir.stored()?))) {
        for (name, bytes) in dir.files("snap") {
            let stored = stored["snapFiles"].as_array().unwrap().iter().find(|snap| snap["file"] == name).unwrap();
            assert!(is_etcd_file(&bytes[..64]));
            let evidence = lone(&bytes).unwrap();
            assert_eq!(view(list(&evidence, Origin::Log)), recorded_view(stored), "{dir} {name}");
            assert_eq!(evidence.disks[0].configuration.as_ref().unwrap().voters, ids(&stored["confState"]["voters"]));
        }
    }
}

#[test]
fn the_stores_of_a_sound_member_agree_with_each_other_and_with_its_answer() {
    let is_faulty = |dir: &&DataDir| {
        dir.release.to_string() == "3.5.16" || ["zombie", "stale"].iter().any(|fault| dir.scenario.starts_with(fault))
    };
    for dir in data_dirs().iter().filter(|dir| !is_faulty(dir)) {
        let (evidence, expected) = (read(&dir.tree()), dir.expected());
        let (backend, log) = (list(&evidence, Origin::Backend), list(&evidence, Origin::Log));
        assert_eq!(view(backend), view(log), "{dir}");
        assert_eq!(json!(backend.cluster_id), expected["clusterID"], "{dir}");
        if json!(log.reported_by) == expected["askedID"] {
            assert_eq!(view(log), recorded_view(&expected), "{dir}");
        }
        if let Some(stored) = dir.stored() {
            let (disk, wal) = (&evidence.disks[0], &stored["wal"]);
            let found = json!([disk.member_id, disk.commit_index, disk.last_index]);
            assert_eq!(found, json!([wal["nodeID"], wal["commit"], wal["lastIndex"]]), "{dir}");
            assert_eq!(view(backend), recorded_view(&stored["backend"]), "{dir}");
        }
    }
}

#[test]
fn zombies_and_stale_learners_show_as_disagreements() {
    for dir in data_dirs_of("zombie").into_iter().chain(data_dirs_of("zombie-upgraded")) {
        let evidence = read(&dir.tree());
        let counts = [Origin::Backend, Origin::Log].map(|origin| list(&evidence, origin).members.len());
        assert_eq!(counts, [6, 3], "{dir}");
    }
    for dir in data_dirs_of("stale-learner").into_iter().chain(data_dirs_of("stale-learner-patched")) {
        let evidence = read(&dir.tree());
        let learners = |origin| list(&evidence, origin).members.iter().filter(|m| m.is_learner == Some(true)).count();
        assert_eq!([Origin::Backend, Origin::Log].map(learners), [2, 0], "{dir}");
    }
}

#[test]
fn where_the_backend_differs_from_the_log_it_has_the_members_answer() {
    for dir in ["zombie-repaired", "zombie-upgraded", "stale-learner-upgraded"].into_iter().flat_map(data_dirs_of) {
        let evidence = read(&dir.tree());
        assert_eq!(view(list(&evidence, Origin::Backend))[0], recorded_view(&dir.expected())[0], "{dir}");
    }
}

#[test]
fn a_backend_that_lags_its_log_is_brought_forward() {
    let mut lagging = 0;
    for dir in data_dirs().iter().filter(|dir| dir.release.to_string() != "3.5.16") {
        // Without its newer meta page a backend is one transaction behind, as after a crash.
        let mut files = dir.tree();
        let backend = file(&mut files, "/db");
        let meta = newer_meta(backend);
        backend[meta + 64] ^= 1;
        let behind = lone(backend).unwrap();
        assert!(notes(&behind).contains("meta page"));
        let sound = read(&dir.tree());
        let now = view(list(&sound, Origin::Backend));
        // The repairs of later releases are in no log.
        if behind.lists.first().map(view).as_ref() != Some(&now) && now == view(list(&sound, Origin::Log)) {
            lagging += 1;
            assert_eq!(view(list(&read(&files), Origin::Backend)), now, "{dir}");
        }
    }
    assert!(lagging >= 4, "{lagging}");
}

#[test]
fn a_backend_that_is_ahead_of_its_index_takes_no_change_twice() {
    // As in etcd 3.4, which moves the index only for writes of keys. Validated again on the later
    // state, the rejected second learner would get in.
    let dirs = data_dirs().into_iter().filter(|dir| ["3.4.23", "3.5.37"].contains(&dir.release.to_string().as_str()));
    for dir in dirs.filter(|dir| dir.replay(usize::MAX).is_complete) {
        let mut files = dir.tree();
        let (backend, key) = (file(&mut files, "/db"), b"consistent_index");
        for at in 0..backend.len() {
            if backend[..at].ends_with(key) {
                backend[at..at + 8].fill(0);
            }
        }
        let evidence = read(&files);
        assert_eq!((evidence.disks[0].consistent_index, evidence.lists), (Some(0), read(&dir.tree()).lists), "{dir}");
    }
}

#[test]
fn a_log_that_lags_its_backend_is_no_disagreement() {
    for dir in data_dirs_of("rejected-changes") {
        let mut files = dir.tree();
        file(&mut files, ".wal").truncate(1000);
        let evidence = read(&files);
        assert_eq!(evidence.lists.iter().map(|list| list.origin).collect::<Vec<_>>(), [Origin::Backend]);
        assert!(notes(&evidence).contains("which the log does not hold"), "{evidence:?}");
    }
}

#[test]
fn a_directory_is_read_at_any_level_and_leftovers_are_skipped() {
    for dir in data_dirs_of("lifecycle-snap") {
        let whole = read(&dir.tree());
        let under = |folder: &str| -> Contents {
            dir.tree()
                .into_iter()
                .filter_map(|(path, bytes)| Some((path.strip_prefix(folder)?.into(), bytes)))
                .collect()
        };
        assert_eq!(read(&under("member/")), whole);
        assert_eq!(read(&under("member/wal/")).lists, [list(&whole, Origin::Log).clone()]);
        assert_eq!(view(&read(&under("member/snap/")).lists[0]), view(list(&whole, Origin::Backend)));

        let mut files = dir.tree();
        let leftovers = ["member/wal/0.tmp", "member/snap/db.tmp.1", "member/snap/1.snap.broken", "member.bak/snap/db"];
        files.extend(leftovers.map(|path| (path.into(), b"junk".to_vec())));
        assert_eq!(read(&files), whole);
        files.push(("version.txt".into(), b"3.5.12/etcd3\n".into()));
        assert_eq!(json!(read(&files).disks[0].binary_version), "3.5.12");
        *file(&mut files, "version.txt") = b"3.5.12".into();
        assert!(notes(&read(&files)).contains("version.txt"));
    }
}

#[test]
fn a_history_starts_from_the_oldest_base_that_serves() {
    for dir in data_dirs_of("purged-log") {
        let without =
            |ending: &str| -> Contents { dir.tree().into_iter().filter(|f| !f.0.ends_with(ending)).collect() };
        let history = read_history("dir", &mut dir.tree(), None).unwrap();
        assert_eq!(history.base_index, Some(0x4e), "{dir}");
        assert_eq!(history.cluster.as_ref().unwrap().members(), members(&dir.expected()["members"]));

        let mut files = dir.tree();
        file(&mut files, "4e.snap")[100] ^= 1;
        let from_newer = read_history("dir", &mut files, None).unwrap();
        assert_eq!((from_newer.base_index, &from_newer.cluster), (Some(0x68), &history.cluster));
        assert!(from_newer.notes.concat().contains("4e.snap\": it fails its checksum"));

        let from_backend = read_history("dir", &mut without(".snap"), None).unwrap();
        assert_eq!(from_backend.notes.concat().contains("can be out of date"), dir.release.minor() < 6);
        assert_eq!(from_backend.cluster.unwrap().members(), members(&dir.expected()["members"]));
        assert_eq!(read(&without(".snap")).lists.len(), 1);

        let mut files = without("/db");
        files.retain(|(path, _)| !path.contains("0000000000000008-"));
        let error = read_history("dir", &mut files, None).unwrap_err().to_string();
        assert!(error.contains("dir/member/wal/0000000000000007-") && error.contains("missing"), "{error}");
        assert!(read_history("dir", &mut without(".wal"), None).unwrap_err().to_string().contains("no WAL"));
    }
}

#[test]
fn a_received_backend_counts_if_db_is_older() {
    for dir in data_dirs_of("joined-by-snapshot").iter().filter(|dir| dir.path.ends_with("data-dir.m4")) {
        let mut files = dir.tree();
        let index = dir.files("snap")[0].0[17..33].to_owned();
        let received = std::mem::replace(file(&mut files, "/db"), db(&data_dirs_of("bootstrap")[0]));
        assert!(notes(&read(&files)).contains("the log does not have the entries that follow it"));
        files.push((format!("member/snap/{index}.snap.db"), received));
        assert_eq!(read(&files), read(&dir.tree()));
    }
}

#[test]
fn wrong_and_cut_files_are_refused_by_name() {
    let snapshot = std::fs::read(crate::common::fixtures().join("3.6.14/lifecycle-snap/snapshot.db")).unwrap();
    let refusal = |bytes: &[u8]| {
        let error = lone(bytes).unwrap_err().to_string();
        assert!(error.contains("\"the-file\""), "{error}");
        error
    };
    for wrong in [&b""[..], b"8e9e05c52164694d, started, default", &[0; 8192], &[0xff; 100]] {
        assert!(!is_etcd_file(wrong) && refusal(wrong).contains("it is not a data directory"));
    }
    for length in (100..snapshot.len()).step_by(509).chain([PAGE, 3 * PAGE, snapshot.len() - 1]) {
        assert!(refusal(&snapshot[..length]).contains("cut short"));
    }
    for at in (20..snapshot.len()).step_by(211) {
        let mut damaged = snapshot.clone();
        damaged[at] ^= 0x10;
        refusal(&damaged);
    }
    let snap = &data_dirs_of("lifecycle-snap")[0].files("snap")[0].1;
    for at in (64..snap.len()).step_by(97) {
        assert!(refusal(&snap[..at]).contains("cut short"));
        assert!(refusal(&[&snap[..at], &[!snap[at]], &snap[at + 1..]].concat()).contains("checksum"));
    }
    let mut two = vec![("a.db".to_owned(), &snapshot), ("b.db".into(), &snapshot)];
    assert!(read_files("backups", &mut two).unwrap_err().to_string().contains("several backends"));
}

#[test]
fn damaged_pages_are_refused() {
    let sound = db(&data_dirs_of("lifecycle-snap")[0]);
    let root = number(&sound, newer_meta(&sound) + 32);
    let refusal = |edits: &[(usize, &[u8])]| {
        let mut damaged = sound.clone();
        edits.iter().for_each(|&(at, bytes)| damaged[root * PAGE + at..][..bytes.len()].copy_from_slice(bytes));
        lone(&damaged).unwrap_err().to_string()
    };
    let branch_to = |child: u64| refusal(&[(8, &[1, 0, 1, 0]), (24, &child.to_le_bytes())]);
    assert!(branch_to(root as u64).contains("cycle"));
    assert!(branch_to(u64::MAX).contains("refers to page"));
    assert!(refusal(&[(12, &[0xff; 4])]).contains("past the last page"));
    assert!(refusal(&[(28, &[0xff; 4])]).contains("past the end of its page"));
    assert!(refusal(&[(0, &[0; 16])]).contains("its own number"));
    assert!(refusal(&[(10, &[0, 0])]).contains("lacks etcd's bucket"));

    // A bare backend has no checksums, so damage to it cannot always be seen. It must never crash.
    let outcomes = (0..1500).map(|at| {
        let mut damaged = sound.clone();
        damaged[root * PAGE + at] ^= 0xff;
        lone(&damaged).is_err()
    });
    assert_ne!(outcomes.filter(|&refused| refused).count(), 0);
}

/// A backend followed by zeros, up to a length that would not fit in memory.
struct Padded {
    db: Vec<u8>,
    bytes_read: usize,
}

const EIGHT_GIB: u64 = 8 << 30;

impl Files for Padded {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        Ok(vec![("db".into(), EIGHT_GIB)])
    }

    fn read_at(&mut self, _: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        self.bytes_read += buffer.len();
        buffer.copy_from_slice(self.db.get(offset as usize..offset as usize + buffer.len()).ok_or("an unused page")?);
        Ok(())
    }
}

#[test]
fn only_the_needed_pages_of_a_large_backend_are_read() {
    let dir = &data_dirs_of("purged-log")[0];
    let mut files = Padded { db: db(dir), bytes_read: 0 };
    let evidence = read_files("db", &mut files).unwrap();
    let found: Vec<MemberId> = evidence.lists[0].members.iter().map(|member| member.id).collect();
    assert_eq!(found, members(&dir.expected()["members"]).iter().map(|member| member.id).collect::<Vec<_>>());
    assert!(files.bytes_read < 4 * PAGE, "{}", files.bytes_read);

    files.db.truncate(2 * PAGE);
    assert!(matches!(read_files("db", &mut files), Err(Error::Storage { .. })));
}
