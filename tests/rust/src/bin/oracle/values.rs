//! The operations that need no replica.

use std::collections::BTreeMap;

use raft_roster::{Addresses, Cluster, Error, Machine, Member, MemberId, Record, Settings, Version};
use serde_json::{Value, json};

use crate::etcd::{Etcd, Verdict, differ, error_name, members, same, state};
use crate::intended::{Intended, crashed_of};
use crate::text::{Dice, has_odd_tag};

/// Both refuse, or both give the same. With several faults, etcd's error depends on the order of a Go map.
fn agree(etcd: &mut Etcd, operation: &str, ours: Result<Value, Error>, theirs: &Value) -> Verdict {
    match ours {
        Ok(ours) => same(operation, &ours, theirs).and(etcd.count(operation, "ok")),
        Err(_) if theirs["error"].is_string() => etcd.count(operation, "refused"),
        Err(Error::LimitExceeded { limit: 64, .. }) if theirs["peer_urls"].get(64).is_some() => {
            etcd.excuse(Intended::Limit)
        }
        Err(error) => differ(operation, error, theirs),
    }
}

pub fn urls(etcd: &mut Etcd, dice: &mut Dice) -> Verdict {
    let urls = match dice.below(100) {
        0 => dice.several(63, 66, Dice::plain_url),
        1..10 => dice.several(0, 3, Dice::url),
        _ => vec![dice.url()],
    };
    let seconds = dice.any() as i32;
    let theirs = etcd.ask(json!({"op": "urls", "urls": urls, "seconds": seconds}))?;
    let ours = Cluster::new(etcd.rules.clone()).new_member(&urls, seconds.into());
    agree(etcd, "urls", ours.map(|member| json!({"id": member.id, "peer_urls": member.peer_urls})), &theirs)
}

pub fn found(etcd: &mut Etcd, dice: &mut Dice) -> Verdict {
    let pairs = dice.several(0, 5, |dice| {
        let name = if dice.one_in(4) { dice.word() } else { dice.of("a|b|c|d|e| a|A|").into() };
        let url = if dice.one_in(4) { dice.url() } else { dice.plain_url() };
        format!("{name}{}{url}{}", dice.rarely(20, "=||==| = "), dice.rarely(20, "|,| "))
    });
    let (text, token) = (pairs.join(","), dice.word());
    let theirs = etcd.ask(json!({"op": "found", "text": text, "other": token}))?;
    let ours = Cluster::from_initial_cluster(etcd.rules.clone(), &text, &token);
    let ours = ours.map(|ours| json!({"id": ours.id(), "members": members(&ours), "text": ours.initial_cluster()}));
    agree(etcd, "found", ours, &theirs)
}

pub fn assign(etcd: &mut Etcd, dice: &mut Dice) -> Verdict {
    let listed = dice.several(1, 3, |dice| dice.several(1, 2, Dice::literal_url));
    let mut running = listed.clone();
    for urls in &mut running {
        dice.shuffle(urls);
        while dice.one_in(2) {
            let respellings = [
                ("10.0.0.1:", "[::ffff:10.0.0.1]:"),
                ("[::1]", "[0::0:1]"),
                ("fe80::1", "FE80:0::1"),
                ("%25a", ""),
                ("localhost", "127.0.0.1"),
                (":2380", ":02380"),
                ("/a", "/%61"),
                ("http", "HTTP"),
                ("u@", ""),
                ("?a", ""),
            ];
            let (from, to) = dice.pick(&respellings);
            urls[0] = if dice.one_in(9) { dice.literal_url() } else { urls[0].replace(from, to) };
        }
    }
    running.extend(dice.one_in(20).then(|| vec![dice.literal_url()]));
    let running: Vec<Member> = running.into_iter().map(|urls| Member::new(dice.any(), urls)).collect();
    let running = Cluster::from_members(etcd.rules.clone(), running)?;
    let pairs = listed.iter().enumerate().flat_map(|(n, urls)| urls.iter().map(move |url| format!("m{n}={url}")));
    let text = pairs.collect::<Vec<_>>().join(",");

    let theirs = etcd.ask(json!({"op": "assign", "text": text, "members": members(&running)}))?;
    let ours = Cluster::from_initial_cluster(etcd.rules.clone(), &text, "").and_then(|mut joiner| {
        joiner.assign_ids(&running, &Addresses::new())?;
        Ok(json!({"members": members(&joiner)}))
    });
    match ours {
        Err(error) if Some(error.code().name()) != error_name(&theirs) => differ("assign", error, &theirs),
        ours => agree(etcd, "assign", ours, &theirs),
    }
}

pub fn versions(etcd: &mut Etcd, dice: &mut Dice) -> Verdict {
    let near = dice.one_in(3);
    let [text, other] = [(); 2].map(|()| if near { dice.near_version(6) } else { dice.any_version() });
    let theirs = etcd.ask(json!({"op": "versions", "text": text, "other": other}))?;
    let (from, to) = (text.parse::<Version>().ok(), other.parse::<Version>().ok());
    let both = from.as_ref().zip(to.as_ref());
    let ours = json!({
        "text": from,
        "target": Version::parse_downgrade_target(&text).ok(),
        "order": both.map(|(from, to)| from.cmp(to) as i8),
        "valid_change": both.map(|(from, to)| etcd.rules.is_valid_version_change(from, to)),
    });
    // An odd tag may be refused, or sort elsewhere. What is accepted must still read the same.
    if ours != theirs && (has_odd_tag(&text) || has_odd_tag(&other)) {
        for key in ["text", "target"].into_iter().filter(|&key| !has_odd_tag(&text) || !ours[key].is_null()) {
            same("versions", &ours[key], &theirs[key])?;
        }
        return etcd.excuse(Intended::OddTag);
    }
    same("versions", &ours, &theirs).and(etcd.count("versions", "ok"))
}

/// Recovers from records that etcd did not write itself.
pub fn load(etcd: &mut Etcd, dice: &mut Dice) -> Verdict {
    let mut records = BTreeMap::new();
    let mut put = |place: String, value: Vec<u8>| records.insert(place, String::from_utf8_lossy(&value).into_owned());
    let key = |dice: &mut Dice, id: u64| format!("{}{id:x}", dice.rarely(30, "|0|0x|+"));
    for _ in 0..dice.below(3) {
        let member = Member::new(dice.any() >> 8, dice.several(0, 2, Dice::plain_url)).named(dice.word());
        let fields = [
            ("id", member.id.0.to_string()),
            ("peerURLs", json!(member.peer_urls).to_string()),
            ("name", json!(member.name).to_string()),
            ("isLearner", dice.one_in(3).to_string()),
        ];
        put(format!("members/{}", key(dice, member.id.0)), dice.object(&fields));
    }
    for id in dice.several(0, 2, Dice::any) {
        put(format!("members_removed/{}", key(dice, id).to_uppercase()), dice.word().into());
    }
    let minor = etcd.minor();
    if dice.one_in(2) {
        let version = if dice.one_in(5) { dice.version() } else { dice.near_version(minor) };
        put("cluster/clusterVersion".into(), version.into());
    }
    if dice.one_in(2) {
        let target = json!(dice.near_version(minor)).to_string();
        let fields = [("target-version", target), ("enabled", dice.one_in(2).to_string())];
        put("cluster/downgrade".into(), dice.object(&fields));
    }

    let theirs = etcd.ask(json!({"op": "load", "records": records}))?;
    let keys: Vec<String> = records.keys().filter_map(|place| Some(place.strip_prefix("members/")?.into())).collect();
    let records = records.into_iter().filter_map(|(place, value)| {
        let (bucket, key) = place.split_once('/')?;
        Some(Record { bucket: bucket.into(), key: key.into(), value: value.into() })
    });
    let settings = Settings::new(etcd.rules.clone(), raft_roster::Dialect::Etcd);
    let machine = match Machine::from_records(settings, &records.collect::<Vec<_>>()) {
        Ok(machine) => machine,
        Err(error) if crashed_of(&error, &theirs) => return etcd.excuse(Intended::Crash),
        Err(Error::Malformed { reason, .. }) if reason.contains("describes member") && is_misfiled(&theirs, &keys) => {
            return etcd.excuse(Intended::MisfiledMember);
        }
        Err(error) => return differ("load", error, &theirs),
    };
    if theirs["crash"].is_string() {
        return differ("load", machine.cluster(), &theirs);
    }
    same("load", &state(machine.cluster()), &theirs["state"])?;
    let mut has_empty_list = false;
    for record in machine.cluster().records().into_iter().filter(|record| record.bucket == "members") {
        let theirs = theirs["members"][record.key.parse::<MemberId>()?.to_string()].as_str().unwrap_or_default();
        let with_null = theirs.replace(r#""peerURLs":[]"#, r#""peerURLs":null"#);
        has_empty_list |= with_null != theirs;
        same("a stored member", &String::from_utf8(record.value)?.into(), &with_null.into())?;
    }
    if has_empty_list { etcd.excuse(Intended::EmptyUrlList) } else { etcd.count("load", "ok") }
}

/// Whether etcd has loaded a member from a key that is not its ID, unless another record stopped it first.
fn is_misfiled(theirs: &Value, keys: &[String]) -> bool {
    theirs["members"].as_object().is_none_or(|loaded| keys.iter().any(|key| !loaded.contains_key(key)))
}
