//! The differences from etcd that we mean to have. `docs/differences.md` explains each by this name.

use raft_roster::Version;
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

/// Whether etcd's state is ours, but for some members' attributes and the readiness that follows from them.
pub fn lost_only_names(ours: &Value, theirs: &Value) -> bool {
    let mut members = ours["state"]["members"].clone();
    for (at, member) in members.as_array_mut().into_iter().flatten().enumerate() {
        if theirs["state"]["members"][at]["name"] == "" && theirs["state"]["members"][at]["client_urls"] == json!([]) {
            (member["name"], member["client_urls"]) = (json!(""), json!([]));
        }
    }
    let is_same = |key: &str| ours["state"][key] == theirs["state"][key];
    members != ours["state"]["members"]
        && members == theirs["state"]["members"]
        && ["removed", "version", "downgrade"].into_iter().all(is_same)
}

pub fn without_peer_urls(answer: &Value) -> Value {
    let mut state = answer["state"].clone();
    state["members"].as_array_mut().into_iter().flatten().for_each(|member| member["peer_urls"] = Value::Null);
    state
}
