//! Whether a v2 store holds what etcd 3.6 refuses to start on: users' keys under `/1`, or users and roles under `/2`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Store {
    root: Node<Namespaces>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Node<Children> {
    children: Option<Children>,
}

#[derive(Deserialize)]
struct Namespaces {
    #[serde(rename = "1")]
    keys: Option<Folder>,
    #[serde(rename = "2")]
    auth: Option<Node<AuthFolders>>,
}

/// These two stay when they are emptied, and etcd 3.6 allows that.
#[derive(Deserialize)]
struct AuthFolders {
    users: Option<Folder>,
    roles: Option<Folder>,
}

/// All names are equal, so a folder of millions of keys takes the room of one.
type Folder = Node<BTreeMap<AnyName, IgnoredAny>>;

#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(from = "IgnoredAny")]
struct AnyName;

impl From<IgnoredAny> for AnyName {
    fn from(_: IgnoredAny) -> Self {
        Self
    }
}

pub(super) fn has_v2_keys(json: &[u8]) -> serde_json::Result<bool> {
    let Some(Namespaces { keys, auth }) = serde_json::from_slice::<Store>(json)?.root.children else {
        return Ok(false);
    };
    let auth = auth.and_then(|auth| auth.children).into_iter().flat_map(|auth| [auth.users, auth.roles]);
    Ok(auth.chain([keys]).flatten().filter_map(|folder| folder.children).any(|children| !children.is_empty()))
}
