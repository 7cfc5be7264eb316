//! What to know besides the first thing that stops etcd.

use super::joiner::{Joiner, advertised};
use super::obstacle::Obstacle;
use super::startup::Startup;
use super::target::{Place, Target};
use crate::cluster::join::urls_equal;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::words::{Names, list};
use crate::value::release::Behaviour;
use crate::{Addresses, Cluster, ClusterId, Rules};

fn caution(code: FindingCode, message: String, advice: &str) -> Finding {
    Obstacle::new(code, message, advice).finding
}

pub(super) fn about_settings(startup: &Startup) -> impl Iterator<Item = Finding> {
    let ignored = startup.ignored().map(|flag| {
        let message = format!("--{flag} is given outside the configuration file, where etcd ignores it.");
        caution(FindingCode::SettingIgnored, message, "Put every setting in the file.")
    });
    let forced = startup.is_on("force-new-cluster").then(|| {
        let message =
            "--force-new-cluster does nothing on an empty disk. At the next start, though, it splits this member off from the cluster.";
        caution(FindingCode::ForceNewCluster, message.into(), "Remove it.")
    });
    ignored.into_iter().chain(forced)
}

/// URLs that pass only because etcd does not compare them, or because of how they resolve.
pub(super) fn about_urls(
    startup: &Startup,
    joiner: &Joiner,
    target: Option<&Target>,
    addresses: &Addresses,
) -> Vec<Finding> {
    let rules = joiner.listed.rules();
    let advertised = advertised(startup, rules).unwrap_or_else(|_| joiner.own.peer_urls.clone());
    let mut pairs = vec![(&advertised, &joiner.own.peer_urls)];
    let listed = joiner.listed.members().iter().map(|listed| &listed.peer_urls);
    pairs.extend(listed.filter_map(|urls| Some((urls, &target?.owner(urls)?.peer_urls))));

    let judge = |(a, b): (&Vec<String>, &Vec<String>)| {
        let is_literal =
            rules.has(Behaviour::NormalisesHosts) && urls_equal(rules, a, b, &Addresses::new()) == Ok(true);
        if is_literal || (a.len() == b.len() && a.iter().all(|url| b.contains(url))) {
            return None;
        }
        let (a_text, b_text) = (list(a), list(b));
        Some(match urls_equal(rules, a, b, addresses) {
            Ok(true) => caution(
                FindingCode::PeerUrlSpelling,
                format!(
                    "{a_text} and {b_text} are spelled differently, and match only because they resolve to the same address."
                ),
                "Spell a URL the same everywhere: IDs and the checks for duplicates use its exact text.",
            ),
            _ => caution(
                FindingCode::SettingIgnored,
                format!(
                    "The member advertises {a_text}, but its peers will dial {b_text}. etcd does not check this when a member joins."
                ),
                "Advertise the URLs that the member was added with, and listen on them.",
            ),
        })
    };
    pairs.into_iter().filter_map(judge).collect()
}

/// What must change in the cluster before even the corrected flags work.
pub(super) fn about_place(target: &Target, place: &Place, name: &str) -> Vec<Finding> {
    let (own, before) = match place {
        Place::Member(member) => (Some(member.id), target.has_run(member).then(|| target.lost_data(member).finding)),
        Place::Outside(urls) => {
            let message = format!("{name} is not a member: it was never added with {}, or it was removed.", list(urls));
            (None, Some(caution(FindingCode::NotAMember, message, &target.how_to_add(urls))))
        }
    };
    let namesake = target.cluster.members().iter().find(|member| member.name == name && Some(member.id) != own);
    let namesake = namesake.filter(|_| !name.is_empty()).map(|member| {
        let message = format!("Member {} is named {name} already.", member.id);
        let advice = "If this member replaces it, remove it first; otherwise choose another name.";
        Obstacle::new(FindingCode::DuplicateName, message, advice).about([member.id]).finding
    });
    before.into_iter().chain(namesake).collect()
}

/// Signs of a data directory that would override the flags: etcd reads them only on an empty disk.
pub(super) fn about_old_data(assessment: &Assessment, rules: &Rules) -> Vec<Finding> {
    const ADVICE: &str = "Set that data directory aside before you start the member. While it is there, etcd ignores the --initial-cluster flags.";
    let evidence = assessment.sources.evidence;
    let on_defaults = Cluster::from_initial_cluster(rules.clone(), "default=http://localhost:2380", "etcd-cluster");
    let on_defaults: Option<ClusterId> = on_defaults.ok().and_then(|cluster| cluster.id());
    let logged = evidence.mismatches.first().map(|mismatch| {
        let (local, remote) = (mismatch.local_cluster_id, mismatch.remote_cluster_id);
        let mut message = format!(
            "The member that wrote the log is in cluster {local}, but one of its peers is in cluster {remote}. One of the two runs on the wrong data."
        );
        if let Some(id) = on_defaults.filter(|id| [local, remote].contains(id)) {
            message += &format!(" Cluster {id} is what etcd creates when it is started with no settings.");
        }
        caution(FindingCode::OldData, message, ADVICE)
    });

    let is_running = assessment.members.list.is_some_and(|list| !list.is_stored());
    let departed = evidence.disks.iter().filter_map(|disk| Some((disk, disk.member_id?)));
    let departed = departed.filter(|&(_, id)| is_running && assessment.members.get(id).is_none()).map(|(disk, id)| {
        let is_retired = assessment.members.removed_ids.iter().flatten().any(|&removed| removed == id);
        let standing = if is_retired { "whose ID is retired for good" } else { "which is not a member" };
        let message = format!("{} holds the data of {}, {standing}.", disk.source, assessment.members.label(id));
        Obstacle::new(FindingCode::OldData, message, ADVICE).about([id]).finding
    });
    logged.into_iter().chain(departed).collect()
}
