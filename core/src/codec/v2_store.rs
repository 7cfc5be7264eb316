//! The cluster in etcd's v2 store: a tree of nodes as JSON, which `.snap` files carry.

use alloc::collections::BTreeMap;
use core::fmt;

use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, IgnoredAny, MapAccess, Visitor};

use super::go_json::{Json, MemberJson, Object, keys};
use crate::prelude::*;
use crate::value::limits::Limit;
use crate::{Cluster, Error, Member, MemberId, Result, Rules};

const NODES: Limit = Limit::new("membership nodes in a v2 store", 128 << 10);

const MEMBERS: &str = "members";
const REMOVED: &str = "removed_members";
const VERSION: &str = "version";
const RAFT_ATTRIBUTES: &str = "raftAttributes";
const ATTRIBUTES: &str = "attributes";

/// Only `/0` is named, so users' data beside it is skipped without being built.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Store<T> {
    root: Root<T>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Root<T> {
    children: Namespaces<T>,
}

#[derive(Deserialize)]
struct Namespaces<T> {
    #[serde(rename = "0")]
    cluster: Option<T>,
}

/// The tree under `/0`, as a `Node` or as a `Size`.
fn read_tree<T: DeserializeOwned + Default>(json: &[u8]) -> Result<T> {
    let store: Store<T> = serde_json::from_slice(json).map_err(|why| Error::malformed("v2 store", why))?;
    Ok(store.root.children.cluster.unwrap_or_default())
}

/// How many nodes lie below one. They are counted before they are built, as a node can take fifty times its text.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Size {
    #[serde(deserialize_with = "count")]
    children: usize,
}

fn count<'de, D: Deserializer<'de>>(children: D) -> Result<usize, D::Error> {
    struct Sum;
    impl<'de> Visitor<'de> for Sum {
        type Value = usize;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("a map")
        }

        fn visit_unit<E>(self) -> Result<usize, E> {
            Ok(0)
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<usize, A::Error> {
            core::iter::from_fn(|| map.next_entry::<IgnoredAny, Size>().transpose())
                .try_fold(0, |sum, entry| Ok(sum + 1 + entry?.1.children))
        }
    }
    children.deserialize_any(Sum)
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Node {
    value: String,
    /// `None` in a leaf.
    children: Option<BTreeMap<String, Node>>,
}

impl Node {
    fn leaf(value: &[u8]) -> Self {
        Self { value: String::from_utf8_lossy(value).into(), children: None }
    }

    fn folder(children: impl IntoIterator<Item = (impl ToString, Self)>) -> Self {
        let children = children.into_iter().map(|(name, node)| (name.to_string(), node));
        Self { value: String::new(), children: Some(children.collect()) }
    }

    fn child(&self, name: &str) -> Option<&Self> {
        self.children.as_ref()?.get(name)
    }

    fn children(&self) -> impl Iterator<Item = (&String, &Self)> {
        self.children.iter().flatten()
    }
}

/// A node with all that etcd writes for it.
struct WrittenNode<'a> {
    path: String,
    node: &'a Node,
}

impl Json for WrittenNode<'_> {
    fn write(&self, out: &mut Vec<u8>) {
        const NEVER: &str = "0001-01-01T00:00:00Z";
        let Self { path, node } = self;
        let parent = path.trim_end_matches('/');
        let below =
            node.children().map(|(name, node)| (name.as_str(), Self { path: format!("{parent}/{name}"), node }));
        let children = node.children.is_some().then(|| BTreeMap::from_iter(below));
        let object = Object::new().field("Path", path).field("CreatedIndex", &0).field("ModifiedIndex", &0);
        out.extend(
            object.field("ExpireTime", &NEVER).field("Value", &node.value).field("Children", &children).finish(),
        );
    }
}

impl Cluster {
    /// Reads the members, removed IDs and version from the JSON of etcd's v2 store.
    ///
    /// That store holds neither the cluster's ID nor the state of a downgrade.
    pub fn from_v2_store(rules: Rules, json: &[u8]) -> Result<Self> {
        NODES.check(read_tree::<Size>(json)?.children)?;
        let tree: Node = read_tree(json)?;
        let under = |name| tree.child(name).into_iter().flat_map(Node::children);

        let members =
            under(MEMBERS).map(|(key, node)| read_member(key, node).map_err(|why| damaged(&[MEMBERS, key], why)));
        let mut cluster = Self::from_members(rules, members.collect::<Result<Vec<_>>>()?)?;
        let removed = under(REMOVED).map(|(key, _)| key.parse().map_err(|why| damaged(&[REMOVED, key], why)));
        cluster.removed = removed.collect::<Result<_>>()?;
        let version = tree.child(VERSION).map(|node| node.value.parse().map_err(|why| damaged(&[VERSION], why)));
        cluster.version = version.transpose()?;
        Ok(cluster)
    }

    /// The members, removed IDs and version as the JSON of a v2 store without users' data.
    pub fn to_v2_store(&self) -> Vec<u8> {
        let members = self.members.iter().map(|member| (member.id, member_node(member)));
        let removed = self.removed.iter().map(|id| (id, Node::leaf(b"")));
        let parts = [
            (!self.members.is_empty()).then(|| (MEMBERS, Node::folder(members))),
            (!self.removed.is_empty()).then(|| (REMOVED, Node::folder(removed))),
            self.version().map(|version| (VERSION, Node::leaf(version.to_string().as_bytes()))),
        ];
        let user_data = Node { children: Some(BTreeMap::new()), ..Node::default() };
        let root = Node::folder([("0", Node::folder(parts.into_iter().flatten())), ("1", user_data)]);
        let store = Object::new().field("Root", &WrittenNode { path: "/".into(), node: &root });
        store.field("CurrentIndex", &0).field("CurrentVersion", &2).finish()
    }
}

fn read_member(key: &str, node: &Node) -> Result<Member> {
    let id: MemberId = key.parse()?;
    if let Some((name, _)) = node.children().find(|(name, _)| ![RAFT_ATTRIBUTES, ATTRIBUTES].contains(&name.as_str())) {
        return Err(Error::malformed("member", format!("it has the unknown part {name:?}")));
    }
    let part =
        |name, keys| node.child(name).map(|part| MemberJson::parse(name, part.value.as_bytes(), keys, id)).transpose();
    let raft = part(RAFT_ATTRIBUTES, keys::RAFT_ATTRIBUTES)?
        .ok_or_else(|| Error::malformed("member", "it has no raftAttributes"))?
        .member;
    let mut member = Member { is_learner: raft.is_learner, ..Member::new(id, raft.peer_urls) };
    if let Some(MemberJson { member: published, .. }) = part(ATTRIBUTES, keys::ATTRIBUTES)? {
        (member.name, member.client_urls) = (published.name, published.client_urls);
    }
    Ok(member)
}

fn member_node(member: &Member) -> Node {
    let raft = (RAFT_ATTRIBUTES, Object::new().raft_attributes(member));
    let has_published = member.is_started() || !member.client_urls.is_empty();
    let published = has_published.then(|| (ATTRIBUTES, Object::new().attributes(&member.name, &member.client_urls)));
    Node::folder([raft].into_iter().chain(published).map(|(name, object)| (name, Node::leaf(&object.finish()))))
}

fn damaged(path: &[&str], why: Error) -> Error {
    Error::malformed(&format!("v2 store node {:?}", format!("/0/{}", path.join("/"))), why)
}
