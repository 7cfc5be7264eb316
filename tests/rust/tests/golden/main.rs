//! Holds entries, records and snapshots to the files in `tests/golden`, which pin what a release wrote.

mod driver;
mod line;
mod story;
mod tools;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use raft_roster::{Change, Entry, Machine, MemoryStorage, Record, Result, Settings};

use line::{Line, State};

/// The format that this release writes.
const NEWEST: &str = "v1";

fn golden() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../golden")
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).unwrap().map(|child| child.unwrap().path())
}

fn lines(file: &Path) -> Vec<Line> {
    fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn what_any_release_stored_opens_whole() -> Result<()> {
    let is_format = |path: &PathBuf| path.file_name().unwrap().to_string_lossy().starts_with('v');
    let formats = children(&golden()).filter(is_format);
    let files: Vec<PathBuf> = formats.flat_map(|format| children(&format.join("replicas"))).collect();
    assert!(files.len() >= story::REPLICAS.len());
    for file in files {
        let lines = lines(&file);
        let Line::Process { settings, raft_rs_context } = &lines[0] else { panic!("{file:?} has no settings") };
        assert_eq!(raft_rs_context.0, Entry::RAFT_RS_CONTEXT);
        let mut storage = MemoryStorage::new();
        let mut replayed = Machine::open(settings.clone(), &mut storage)?;
        for line in &lines[1..] {
            match line {
                Line::Process { .. } => panic!("{file:?} has settings twice"),
                Line::Entry { kind, term, index, data, .. } => {
                    let entry = Entry { kind: *kind, term: *term, index: *index, data: data.0.clone() };
                    let outcome = replayed.apply(&entry, &mut storage)?;
                    assert_eq!(Line::entry(entry, outcome), *line, "{file:?}");
                }
                Line::Moment { state, storage_version, records, snapshot } => {
                    assert_eq!(State::of(&replayed), *state, "the log of {file:?}");

                    // Told neither ID nor limit, so they must come from what was stored.
                    let bare = Settings::new(settings.rules.clone().with_max_learners(1), settings.dialect);
                    let records = records.iter().cloned();
                    let records = records.map(|(bucket, key, value)| Record { bucket, key, value: value.0 });
                    let opened = Machine::open(bare.clone(), &mut records.collect::<MemoryStorage>())?;
                    assert_eq!(State::of(&opened), *state, "the records of {file:?}");
                    assert_eq!(opened.cluster().local_id(), settings.local_id, "{file:?}");
                    assert_eq!(opened.storage_version(), *storage_version, "{file:?}");

                    let mut restored = Machine::open(bare, &mut MemoryStorage::new())?;
                    let _ = restored.restore(&snapshot.0, &mut MemoryStorage::new())?;
                    assert_eq!(State::of(&restored), *state, "the snapshot of {file:?}");

                    // Some records show only in how later entries are judged.
                    assert_eq!(
                        [opened.snapshot()?, restored.snapshot()?],
                        [replayed.snapshot()?, replayed.snapshot()?]
                    );
                }
            }
        }
    }
    Ok(())
}

#[test]
fn this_release_writes_the_same_bytes() -> Result<()> {
    let written = Path::new(env!("CARGO_TARGET_TMPDIR")).join("../golden/replicas");
    fs::create_dir_all(&written).unwrap();
    let mut altered = Vec::new();
    for (name, binary, dialect) in story::REPLICAS {
        let lines = story::tell(binary.parse()?, dialect)?;
        let text: String = lines.iter().map(|line| serde_json::to_string(line).unwrap() + "\n").collect();
        let file = format!("{name}.jsonl");
        fs::write(written.join(&file), text).unwrap();
        let pinned = golden().join(NEWEST).join("replicas").join(&file);
        altered.extend((!pinned.exists() || self::lines(&pinned) != lines).then_some(file));
    }
    assert!(altered.is_empty(), "{altered:?} in {written:?} are not as pinned; read tests/golden/README.md");
    Ok(())
}

#[test]
fn every_change_and_record_is_pinned() {
    let (mut changes, mut places) = (BTreeSet::new(), BTreeSet::new());
    for line in children(&golden().join(NEWEST).join("replicas")).flat_map(|file| lines(&file)) {
        match line {
            Line::Entry { change: Some(change), rejection: None, .. } => {
                changes.insert(serde_json::to_value(change).unwrap()["kind"].to_string());
            }
            Line::Moment { records, .. } => {
                places.extend(records.into_iter().flat_map(|(bucket, key, _)| [bucket, key]))
            }
            _ => {}
        }
    }
    let schema = schemars::schema_for!(Change).to_value();
    let kinds = schema["oneOf"].as_array().unwrap().iter().map(|kind| kind["properties"]["kind"]["const"].to_string());
    assert_eq!(changes, kinds.collect());

    let manual = include_str!("../../../../docs/storage.md");
    let table = manual.lines().skip_while(|row| !row.starts_with("| Bucket | Key |")).take_while(|row| !row.is_empty());
    let cells = table.flat_map(|row| row.split('|').take(3));
    let documented: Vec<&str> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    let missing: Vec<_> = documented.iter().filter(|&&name| !places.contains(name)).collect();
    assert!(documented.contains(&"members_removed") && missing.is_empty(), "no golden file has {missing:?}");
}
