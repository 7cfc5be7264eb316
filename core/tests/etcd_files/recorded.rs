//! The recorded data directories, and what etcd said about them.

use std::fmt;
use std::path::{Path, PathBuf};

use raft_roster::inspect::{History, Replay};
use raft_roster::{Member, MemberId, Result, Rules, Version};
use serde_json::Value;

use crate::common::{children, json, scenarios};

/// Names and contents.
pub type Contents = Vec<(String, Vec<u8>)>;

pub struct DataDir {
    pub path: PathBuf,
    pub release: Version,
    pub scenario: String,
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap().to_str().unwrap().into()
}

pub fn data_dirs() -> Vec<DataDir> {
    let of = |scenario: PathBuf| {
        let paths = children(&scenario).into_iter().filter(|path| name(path).starts_with("data-dir."));
        paths.map(move |path| DataDir {
            path,
            release: name(scenario.parent().unwrap()).parse().unwrap(),
            scenario: name(&scenario),
        })
    };
    scenarios().into_iter().flat_map(of).collect()
}

/// The data directories of one scenario, in every release that has it.
pub fn data_dirs_of(scenario: &str) -> Vec<DataDir> {
    let dirs: Vec<_> = data_dirs().into_iter().filter(|dir| dir.scenario == scenario).collect();
    assert!(!dirs.is_empty());
    dirs
}

impl DataDir {
    pub fn expected(&self) -> Value {
        json(self.path.with_file_name("expected.json"))
    }

    /// What etcd's own readers found, where that was recorded.
    pub fn stored(&self) -> Option<Value> {
        let path = Some(self.path.with_file_name("stored.json")).filter(|path| path.exists())?;
        json(path).get(format!("{}.tar.gz", name(&self.path))).cloned()
    }

    /// The files in `member/wal` or `member/snap` that end in the folder's name.
    pub fn files(&self, kind: &str) -> Contents {
        let paths = children(&self.path.join("member").join(kind)).into_iter();
        let paths = paths.filter(|path| path.extension().is_some_and(|extension| extension == kind));
        paths.map(|path| (name(&path), std::fs::read(path).unwrap())).collect()
    }

    /// All files, with their paths from the data directory.
    pub fn tree(&self) -> Contents {
        let under = |folder: &'static str| {
            let paths = children(&self.path.join(folder)).into_iter();
            paths.map(move |path| (format!("{folder}/{}", name(&path)), std::fs::read(path).unwrap()))
        };
        ["member/snap", "member/wal"].into_iter().flat_map(under).collect()
    }

    pub fn replay(&self, piece: usize) -> History {
        replay(None, &self.files("snap"), &self.files("wal"), piece).unwrap()
    }

    /// The JSON inside a `.snap` file.
    pub fn v2_store(&self, file: &str) -> Vec<u8> {
        let bytes = std::fs::read(self.path.join("member/snap").join(file)).unwrap();
        let find = |text: &[u8]| bytes.windows(text.len()).position(|window| window == text).unwrap();
        let end = br#""CurrentVersion":2}"#;
        bytes[find(br#"{"Root""#)..find(end) + end.len()].to_vec()
    }
}

impl fmt::Display for DataDir {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}/{}", self.release, self.scenario, name(&self.path))
    }
}

pub fn replay(
    rules: Option<Rules>,
    snaps: &[(String, Vec<u8>)],
    wal: &[(String, Vec<u8>)],
    piece: usize,
) -> Result<History> {
    let mut replay = Replay::new(rules)?;
    for (name, bytes) in snaps {
        replay.add_snap(name, bytes)?;
    }
    for (name, bytes) in wal {
        replay.begin_file(name)?;
        bytes.chunks(piece).try_for_each(|piece| replay.feed(piece))?;
    }
    replay.finish()
}

fn texts(list: &Value) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap().into()).collect()
}

/// Recorded IDs, in ascending order.
pub fn ids(list: &Value) -> Vec<MemberId> {
    let mut ids: Vec<MemberId> = texts(list).iter().map(|id| id.parse().unwrap()).collect();
    ids.sort();
    ids
}

/// Recorded members, in ascending order of ID.
pub fn members(list: &Value) -> Vec<Member> {
    let member = |listed: &Value| {
        let id: MemberId = listed["id"].as_str().unwrap().parse().unwrap();
        let mut member = Member::new(id, texts(&listed["peerURLs"])).named(listed["name"].as_str().unwrap());
        (member.client_urls, member.is_learner) = (texts(&listed["clientURLs"]), listed["isLearner"] == true);
        member
    };
    let mut members: Vec<Member> = list.as_array().unwrap().iter().map(member).collect();
    members.sort_by_key(|member| member.id);
    members
}
