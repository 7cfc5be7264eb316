//! Log entries as bytes, valid and not, written without the core's codecs.

use raft_roster::{Cluster, EntryKind, MemberId};
use serde_json::json;

use crate::text::Dice;

fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
    bytes
}

fn number(field: u64, value: u64) -> Vec<u8> {
    [varint(field << 3), varint(value)].concat()
}

fn nested(field: u64, value: impl AsRef<[u8]>) -> Vec<u8> {
    [&varint(field << 3 | 2), &varint(value.as_ref().len() as u64), value.as_ref()].concat()
}

/// Mostly a member, and sometimes a removed or unknown ID.
pub fn some_id(dice: &mut Dice, cluster: &Cluster) -> MemberId {
    let removed: Vec<MemberId> = cluster.removed_ids().collect();
    match (dice.below(10), cluster.learners().next()) {
        (0, _) => MemberId(dice.pick(&[0, 1, u64::MAX])),
        (1, _) if !removed.is_empty() => dice.pick(&removed),
        (2..5, Some(learner)) => learner.id,
        _ => dice.pick(cluster.members()).id,
    }
}

pub fn new_id(dice: &mut Dice, cluster: &Cluster) -> MemberId {
    // Few enough that etcd's metrics, which keep every ID that they see, stay small.
    let fresh = (1 + dice.below(64) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> dice.pick(&[0, 0, 5, 40]);
    if dice.one_in(6) { some_id(dice, cluster) } else { MemberId(fresh) }
}

pub fn peer_urls(dice: &mut Dice) -> Vec<String> {
    match dice.below(200) {
        0 => (0..65).map(|port| format!("http://h:{port}")).collect(),
        1..20 => dice.several(0, 2, Dice::url),
        _ => dice.several(1, 2, Dice::plain_url),
    }
}

/// Whether the entry has a list of over 64 strings, going by the commas between them.
pub fn has_too_many_urls(data: &[u8]) -> bool {
    data.windows(3).filter(|at| at == b"\",\"").count() >= 64
}

/// Whether [`garble`] ended the entry with its first field as bytes.
pub fn has_wrong_wire_type(data: &[u8]) -> bool {
    data.ends_with(&nested(1, ""))
}

pub fn conf_change(dice: &mut Dice, cluster: &Cluster) -> (EntryKind, Vec<u8>) {
    const ADD: u64 = 0;
    const REMOVE: u64 = 1;
    const UPDATE: u64 = 2;
    const ADD_LEARNER: u64 = 3;
    let meant = dice.pick(&[ADD, ADD, ADD_LEARNER, REMOVE, UPDATE]);
    let promotes = meant == ADD && dice.one_in(2);
    let adds = !promotes && matches!(meant, ADD | ADD_LEARNER);
    let id = if adds { new_id(dice, cluster) } else { some_id(dice, cluster) };

    let context_id = if dice.one_in(30) { some_id(dice, cluster) } else { id };
    let mut fields = vec![("id", context_id.0.to_string()), ("peerURLs", json!(peer_urls(dice)).to_string())];
    fields.extend(((meant == ADD_LEARNER) != dice.one_in(20)).then(|| ("isLearner", "true".into())));
    fields.extend(dice.one_in(3).then(|| ("name", json!(dice.word()).to_string())));
    fields.extend(dice.one_in(9).then(|| ("clientURLs", json!(dice.several(0, 2, Dice::word)).to_string())));
    fields.extend((promotes != dice.one_in(30)).then(|| ("isPromote", "true".into())));

    let stated = if dice.one_in(15) { dice.pick(&[0, 1, 2, 3, 4, 1 << 32, u64::MAX]) } else { meant };
    let mut message = vec![number(1, dice.any()), number(2, stated), number(3, id.0)];
    message.extend((meant != REMOVE || dice.one_in(9)).then(|| nested(4, dice.object(&fields))));
    let kind = if dice.one_in(200) { EntryKind::ConfChangeV2 } else { EntryKind::ConfChange };
    (kind, garble(dice, message))
}

/// Sometimes reorders, drops, doubles or cuts fields, or adds one that is unknown or of the wrong type.
fn garble(dice: &mut Dice, mut fields: Vec<Vec<u8>>) -> Vec<u8> {
    match dice.below(100) {
        0 => dice.shuffle(&mut fields),
        1 => drop(fields.remove(dice.below(fields.len()))),
        2 => fields.push(dice.pick(&fields)),
        3 => drop(fields.last_mut().map(Vec::pop)),
        4 => fields.push(nested(77, dice.word())),
        5 => fields.push(nested(1, "")),
        _ => {}
    }
    fields.concat()
}

/// A normal entry: attributes, a version or a downgrade in either form, or nothing of ours.
pub fn request(dice: &mut Dice, cluster: &Cluster, minor: u64) -> Vec<u8> {
    let version = if dice.one_in(20) { dice.version() } else { dice.near_version(minor) };
    let (id, name, client_urls) = (some_id(dice, cluster), dice.word(), dice.several(0, 2, Dice::word));
    let v2 = |dice: &mut Dice, path: String, value: Vec<u8>| {
        // A client's own keys are under /1, where they can still look like ours.
        let path = if dice.one_in(8) { format!("/1{}{}", dice.typo(&path), dice.of("|x|/a|/")) } else { path };
        let request = [number(1, 7), nested(2, dice.rarely(20, "PUT|QGET")), nested(3, path), nested(4, value)];
        if dice.one_in(5) { nested(2, request.concat()) } else { request.concat() }
    };
    let body = match dice.below(14) {
        0 => return Vec::new(),
        1 => nested(3, nested(1, "a key to read")),
        2 => return v2(dice, "/0/version".into(), version.into()),
        3 | 4 => {
            let fields = [("name", json!(name).to_string()), ("clientURLs", json!(client_urls).to_string())];
            let path = format!("/0/members/{id}/attributes");
            let attributes = dice.object(&fields);
            return v2(dice, path, attributes);
        }
        5..8 => nested(1300, nested(1, version)),
        8 | 9 => nested(1302, [number(1, dice.pick(&[0, 1, 1, 2])), nested(2, version)].concat()),
        _ => {
            let urls: Vec<u8> = client_urls.iter().flat_map(|url| nested(2, dice.bytes(url))).collect();
            let attributes = nested(2, [nested(1, dice.bytes(&name)), urls].concat());
            nested(1301, [number(1, id.0), if dice.one_in(40) { Vec::new() } else { attributes }].concat())
        }
    };
    let header = match dice.below(30) {
        0 => Vec::new(),
        1 => number(1, 7),
        _ => nested(100, number(1, 7)),
    };
    let mut data = [header, body].concat();
    data.truncate(data.len() - usize::from(dice.one_in(60)));
    data
}
