//! Prints the membership history in an etcd data directory, and the cluster that it leads to.
//!
//! `cargo run --example replay [DATA_DIR]`. Without a directory it reads the WAL beside this file,
//! which etcd 3.6.18 wrote.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use raft_roster::inspect::{Doubt, Event, EventStatus, Files, History, read_history};
use raft_roster::{Change, Error, StorageError};

const USAGE: &str = "usage: replay [DATA_DIR]";

fn main() -> ExitCode {
    let path = match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/replay"),
        [flag] if flag == "--help" || flag == "-h" => {
            println!("{USAGE}\nPrints the membership history in an etcd data directory, by default a bundled one.");
            return ExitCode::SUCCESS;
        }
        [path] if !path.as_encoded_bytes().starts_with(b"-") => PathBuf::from(path),
        _ => return fail(USAGE),
    };
    match read_history(&path.display().to_string(), &mut OnDisk(path), None) {
        Ok(history) => print(&history, &mut io::stdout()).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS),
        // The cause is our own error, from `OnDisk`.
        Err(Error::Storage { cause }) => fail(&format!("replay: cannot read {cause}")),
        Err(error) => fail(&format!("replay: {error}")),
    }
}

fn fail(message: &str) -> ExitCode {
    eprintln!("{message}");
    ExitCode::from(2)
}

/// The library does no I/O: the host lists the files and reads the bytes that it asks for.
struct OnDisk(PathBuf);

impl OnDisk {
    fn path(&self, relative: &str) -> PathBuf {
        if relative.is_empty() { self.0.clone() } else { self.0.join(relative) }
    }

    fn walk(&self, relative: &str, depth: u8, found: &mut Vec<(String, u64)>) -> io::Result<()> {
        let path = self.path(relative);
        let metadata = fs::metadata(&path)?;
        if metadata.is_file() {
            found.push((relative.into(), metadata.len()));
        } else if depth > 0 && metadata.is_dir() && !relative.ends_with("lost+found") {
            for child in fs::read_dir(path)? {
                let child = format!("{relative}/{}", child?.file_name().to_string_lossy());
                self.walk(child.trim_start_matches('/'), depth - 1, found)?;
            }
        }
        Ok(())
    }
}

impl Files for OnDisk {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        let mut found = Vec::new();
        self.walk("", 3, &mut found).map_err(|error| format!("{:?}: {error}", self.0))?;
        Ok(found)
    }

    fn read_at(&mut self, relative: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let path = self.path(relative);
        let read = File::open(&path).and_then(|mut file| {
            file.seek(SeekFrom::Start(offset))?;
            file.read_exact(buffer)
        });
        Ok(read.map_err(|error| format!("{path:?}: {error}"))?)
    }
}

fn print(history: &History, out: &mut impl Write) -> io::Result<()> {
    let History { member_id, commit_index, last_index, .. } = history;
    writeln!(out, "The log of member {member_id} ends at entry {last_index}, and is committed up to {commit_index}.")?;
    writeln!(out, "\nindex term")?;
    for Event { index, term, change, status, error, doubt, .. } in &history.events {
        let status = match status {
            EventStatus::Applied => "applied",
            EventStatus::Rejected => "rejected",
            EventStatus::Uncommitted => "uncommitted",
            EventStatus::Overwritten => "overwritten",
            _ => "not judged",
        };
        writeln!(out, "{index:5} {term:4}  {status:11}  {}", change.as_ref().map_or("unreadable".into(), describe))?;
        let doubt = doubt.map(|doubt| match doubt {
            Doubt::LearnerLimit => "this depends on --max-learners, which the log does not record",
            _ => "this depends on etcd's patch level, which the log does not record",
        });
        for remark in error.iter().map(ToString::to_string).chain(doubt.map(String::from)) {
            writeln!(out, "{:27}{remark}", "")?;
        }
    }
    if let Some(cluster) = &history.cluster {
        writeln!(out, "\n{cluster}")?;
    }
    history.notes.iter().try_for_each(|note| writeln!(out, "\n{note}"))
}

/// Names and URLs are quoted, so that they cannot steer the terminal.
fn describe(change: &Change) -> String {
    match change {
        Change::Add { member } if member.is_learner => format!("add learner {} at {:?}", member.id, member.peer_urls),
        Change::Add { member } => format!("add voter {} at {:?}", member.id, member.peer_urls),
        Change::Promote { id } => format!("promote {id}"),
        Change::Remove { id } => format!("remove {id}"),
        Change::UpdatePeerUrls { id, peer_urls } => format!("move {id} to {peer_urls:?}"),
        Change::UpdateAttributes { id, name, .. } => format!("{id} starts as {name:?}"),
        Change::SetVersion { version } => format!("set the cluster version to {version}"),
        Change::EnableDowngrade { target } => format!("enable a downgrade to {target}"),
        Change::CancelDowngrade {} => "end the downgrade".into(),
        other => format!("{other:?}"),
    }
}
