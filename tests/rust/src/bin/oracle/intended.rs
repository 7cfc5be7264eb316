//! The differences from etcd that we mean to have. `docs/differences.md` explains each by this name.

use raft_roster::{Error, Version};
use serde_json::{Value, json};

macro_rules! intended {
    ($($name:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug)]
        pub enum Intended { $($name),* }

        #[test]
        fn each_is_documented() {
            let page = include_str!("../../../../../docs/differences.md");
            $(assert!(page.contains(concat!("| `", stringify!($name), "` |")), stringify!($name));)*
        }
    };
}

intended! {
    Crash,
    OwnBadUrl,
    ZeroId,
    Limit,
    OddTag,
    WireType,
    Spelling,
    EmptyUrlList,
    MisfiledMember,
    Replay,
    NamesInV2Store,
    RolesFromRecords,
}

/// A record of etcd's in [our spelling](Intended::Spelling).
pub fn respelled(place: &str, text: &str) -> String {
    let json: Value = serde_json::from_str(text).unwrap_or_default();
    match place {
        "meta/confState" => ["voters", "learners"].iter().fold(text.into(), |text: String, list| {
            let mut ids: Vec<u64> = serde_json::from_value(json[list].clone()).unwrap_or_default();
            ids.sort_unstable();
            text.replace(&json[list].to_string(), &json!(ids).to_string())
        }),
        "cluster/downgrade" => {
            let target = json["target-version"].as_str().unwrap_or_default();
            target.parse::<Version>().map_or(text.into(), |version| text.replace(target, &version.to_string()))
        }
        _ => text.split(r"\\").map(|part| part.replace(r"\ufffd", "\u{fffd}")).collect::<Vec<_>>().join(r"\\"),
    }
}

pub const BINARY_TOO_OLD: &str = "server version is lower than";
pub const BINARY_NOT_TARGET: &str = "server version is not allowed to join";
pub const OTHER_MEMBER: &str = "got different member ID";
const BAD_URL: &[&str] =
    &["no valid URLs given", "URL scheme must", "URL must not", "URL address does not", "parse \""];
const BAD_VERSION: &[&str] =
    &["dotted-tri format", "strconv.ParseInt", "failed to validate", "unexpected version format"];
const BAD_KEY: &str = "failed to parse member id from key";
const UNDECODABLE: &[&str] = &["unmarshal", "unknown ConfChange type", "couldn't read members", BAD_KEY];
const NO_REQUEST: &[&str] = &["could not find a header", "legacy v2 request"];

/// Whether etcd [crashed](Intended::Crash), and of the fault that our error names.
pub fn crashed_of(ours: &Error, theirs: &Value) -> bool {
    let says = |words: &[&str]| crashed_with(words, theirs);
    match ours {
        Error::BinaryTooOld { .. } => says(&[BINARY_TOO_OLD]),
        Error::BinaryNotDowngradeTarget { .. } => says(&[BINARY_NOT_TARGET]),
        Error::IdNotFound { .. } => says(&["failed to update; member unknown"]),
        Error::NoVoters { .. } => says(&["removed all voters"]),
        Error::InvalidChange { .. } => says(&[OTHER_MEMBER]),
        // Of two faults in one change, etcd meets this one first.
        Error::InvalidId { .. } => says(&[BAD_KEY, OTHER_MEMBER]),
        Error::InvalidUrl { .. } => says(BAD_URL) || says(&[OTHER_MEMBER]),
        Error::LimitExceeded { .. } => says(&[OTHER_MEMBER]),
        Error::InvalidVersion { .. } => says(BAD_VERSION),
        Error::Unsupported { .. } => says(NO_REQUEST) || says(&["disallowed v2 WAL", "unknown entry type"]),
        Error::Malformed { .. } => [UNDECODABLE, BAD_VERSION, NO_REQUEST, &["nil pointer"]].into_iter().any(says),
        _ => false,
    }
}

pub fn crashed_with(words: &[&str], theirs: &Value) -> bool {
    theirs["crash"].as_str().is_some_and(|crash| words.iter().any(|words| crash.contains(words)))
}
