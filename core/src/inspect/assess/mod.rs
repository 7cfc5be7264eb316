//! The second stage: from what the sources said to what is proven of one cluster.
//!
//! Nothing here is put into words. The absence of bad news proves nothing, and neither does the absence of good news.

pub(crate) mod alarms;
pub(crate) mod attribution;
pub(crate) mod candidates;
pub(crate) mod directory;
pub(crate) mod divergence;
pub(crate) mod doubts;
pub(crate) mod failures;
pub(crate) mod flaws;
mod health;
pub(crate) mod leadership;
mod loss;
pub(crate) mod members;
pub(crate) mod options;
pub(crate) mod other_clusters;
pub(crate) mod proof;
pub(crate) mod situation;
pub(crate) mod sources;
pub(crate) mod stores;
pub(crate) mod versions;
pub(crate) mod votes;

use self::alarms::Alarms;
use self::attribution::Heard;
use self::directory::Directory;
use self::divergence::Divergence;
use self::doubts::ListDoubt;
use self::flaws::Flaws;
use self::leadership::Leadership;
use self::members::Members;
use self::options::AdviceOptions;
use self::other_clusters::OtherCluster;
use self::proof::{Basis, Proof};
use self::sources::Sources;
use self::stores::Damage;
use self::versions::Versions;
use self::votes::Votes;
use crate::inspect::read::evidence::Evidence;
use crate::inspect::read::stated_version::StatedVersion;
use crate::value::limits::{self, Limit};
use crate::{Error, MemberId, Observations, Result, Rules};

const LISTS: Limit = Limit::new("member lists in the evidence", 256);
const LISTED: Limit = Limit::new("members in all lists together", 4096);
const URLS: Limit = Limit::new("URLs in all lists together", 16_384);
const REPORTS: Limit = Limit::new("endpoint reports in the evidence", 256);

/// One cluster as the evidence and the options show it. Status, verdicts, joins and plans read only this.
pub(crate) struct Assessment<'a> {
    pub(crate) options: &'a AdviceOptions,
    pub(crate) sources: Sources<'a>,
    pub(crate) other_clusters: Vec<OtherCluster<'a>>,
    pub(crate) heard: Vec<Heard<'a>>,
    pub(crate) members: Members<'a>,
    /// Why the believed list may not be the cluster's.
    pub(crate) doubts: Vec<ListDoubt>,
    pub(crate) damage: Vec<Damage<'a>>,
    pub(crate) leadership: Leadership,
    /// Whether too few votes would prove the quorum lost, rather than out of our sight.
    pub(crate) can_prove_loss: bool,
    pub(crate) alarms: Alarms,
    pub(crate) divergence: Option<Divergence>,
    pub(crate) flaws: Flaws,
    pub(crate) versions: Versions,
    /// The member that the options say would take a request.
    pub(crate) via: Option<MemberId>,
    /// The members whose data the options say is gone.
    pub(crate) lost: Vec<MemberId>,
    /// Those of them that are seen to follow the leader all the same.
    pub(crate) lost_yet_in_touch: Vec<MemberId>,
}

/// Weighs the evidence. It fails if that is too large, or if a member in the options does not fit exactly one.
pub(crate) fn assess<'a>(evidence: &'a Evidence, options: &'a AdviceOptions) -> Result<Assessment<'a>> {
    check_size(evidence)?;
    let stated = options.etcd_version.as_deref().map(StatedVersion::read).transpose()?;
    stated.iter().try_for_each(|stated| Rules::etcd(stated.version.clone()).map(drop))?;

    let sources = Sources::new(evidence);
    let list = sources.believed(leadership::newest_claim(sources, options), stated.as_ref().map(|s| &s.version));
    let heard = attribution::attribute(sources, list, options);
    let mut members = Members::new(sources, list, &heard, stated.as_ref())?;
    let mut leadership = leadership::judge(&heard, &members);
    health::judge(&mut members, &heard, &leadership, &attribution::displaced(sources, list), options);
    let has_proof = loss::settle(&mut members, &mut leadership, sources);

    let lost = match members.resolve_lost(options) {
        // With no list, a member that did not answer cannot be told from one that does not exist.
        Err(Error::NoSuchMember { .. }) if members.list.is_none() => Vec::new(),
        lost => lost?,
    };
    let lost_yet_in_touch = members.select(|member| lost.contains(&member.id) && member.has_shown_touch());
    let mut told_down = options.down.iter().map(|text| members.resolve(text)).collect::<Result<Vec<_>>>()?;
    told_down.extend(&lost);
    for member in members.all.iter_mut().filter(|member| told_down.contains(&member.id)) {
        member.set_in_touch(Proof::no(Basis::AsTold));
    }

    let alarms = Alarms::new(sources, &heard, &leadership);
    let divergence = divergence::find(&heard, &members);
    let flaws = Flaws::new(&members, &heard, &alarms, divergence.as_ref());
    let seen = members.observations(leadership.leader());
    members.all.iter_mut().for_each(|member| member.reliable = flaws.reliability(member, &seen));

    let versions = Versions::new(sources, &members, &heard, leadership.leader(), stated);
    let via = options.via.as_deref().map(|text| members.resolve(text)).transpose()?;
    Ok(Assessment {
        other_clusters: other_clusters::find(sources, &members),
        doubts: doubts::find(sources, &members, &heard, &leadership, &versions),
        damage: stores::find_damage(sources, &members),
        can_prove_loss: has_proof || !told_down.is_empty(),
        options,
        sources,
        heard,
        members,
        leadership,
        alarms,
        divergence,
        flaws,
        versions,
        via,
        lost,
        lost_yet_in_touch,
    })
}

impl Assessment<'_> {
    pub(crate) fn observations(&self) -> Observations {
        self.members.observations(self.leadership.leader())
    }

    /// The votes, unless the members or a role are unknown.
    pub(crate) fn votes(&self) -> Option<Votes> {
        let member = |id| self.members.get(id);
        let configuration = self.members.configuration()?;
        Some(Votes::count(&configuration, |id| member(id)?.up, |id| member(id)?.reliable.holds))
    }
}

fn check_size(evidence: &Evidence) -> Result<()> {
    LISTS.check(evidence.lists.len().max(evidence.disks.len()))?;
    REPORTS.check(evidence.endpoints.len())?;
    evidence.lists.iter().try_for_each(|list| limits::MEMBERS.check(list.members.len()))?;
    let members = evidence.lists.iter().flat_map(|list| &list.members);
    LISTED.check(members.clone().count())?;
    URLS.check(members.map(|member| member.peer_urls.len() + member.client_urls.len()).sum())
}
