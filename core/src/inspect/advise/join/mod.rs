//! Whether a member with given settings and an empty disk will join, and the flags with which it would.

mod attempt;
mod cautions;
mod company;
mod flags;
mod group;
mod host_names;
mod hosts;
mod joiner;
mod listeners;
mod logged;
mod obstacle;
mod readings;
pub(crate) mod release_flags;
mod startup;
mod target;
mod values;

use std::collections::BTreeMap;

pub use flags::{FlagFormat, joiner_flags, render_flags};
pub use group::MemberVerdict;
use serde::{Deserialize, Serialize};

use self::company::Fellow;
use self::joiner::Joiner;
use self::obstacle::{Obstacle, Step};
use self::release_flags::Reception;
use self::startup::Startup;
use self::target::{Place, Target};
use crate::inspect::advise::assumptions::{self, Assumption, AssumptionCode as Code};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::{Answer, Finding};
use crate::inspect::advise::obstacles::explain_doubt;
use crate::inspect::advise::reasons::Cause;
use crate::inspect::assess::doubts::ListDoubt;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::assess::{Assessment, assess};
use crate::inspect::read::evidence::{Evidence, MemberList, Origin};
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::settings::env_file::Loader;
use crate::inspect::read::stated_version::{StatedVersion, plain};
use crate::inspect::words::{Names, line, list, printable};
use crate::value::limits::Limit;
use crate::value::release::{Behaviour, Release};
use crate::{Addresses, MemberId, Result, Rules, Version};

/// Matching compares every URL with every other.
const PEER_URLS: Limit = Limit::new("peer URLs on either side of a join", 256);

/// What the caller knows about a join beyond the evidence and the settings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct JoinOptions {
    /// The joiner's release, such as `3.5.21` or `3.6`. By default its image's, or else the cluster's.
    pub etcd_version: Option<String>,
    /// What the names in an earlier verdict's `unresolved_hosts` resolve to; null for one that does not.
    pub addresses: Addresses,
    /// Members that count as down whatever the evidence says.
    pub down: Vec<String>,
    /// What loads the files of variables, where the settings do not show that.
    pub loader: Option<Loader>,
}

/// Whether a member will join, and what to change if not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct JoinVerdict {
    /// What it comes to.
    pub answer: Answer,
    /// Whether the member becomes a working part of the cluster.
    pub will_join: Option<bool>,
    /// The words to look for in etcd's log if it does not. Some failures have none.
    pub etcd_error: Option<String>,
    /// The ID under which it joins.
    pub member_id: Option<MemberId>,
    /// First what stops it or what is not known, then anything else to heed.
    pub findings: Vec<Finding>,
    /// The flags about membership that work once the findings' advice is followed, keyed without
    /// dashes in front. Empty if the members, or which of them is meant, are not known.
    pub flags: BTreeMap<String, String>,
    /// The assumptions in words.
    pub assumptions: Vec<String>,
    /// Names to resolve and pass back in [`JoinOptions::addresses`].
    pub unresolved_hosts: Vec<String>,
    /// Why the answer is blocked or unknown. It is empty if the answer is fine.
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// What the answer takes for granted.
    #[serde(default)]
    pub assumed: Vec<Assumption>,
    /// Where the settings start several members, the verdict on each. The answer is then the worst of theirs.
    #[serde(default)]
    pub members: Vec<MemberVerdict>,
}

/// Follows a member with these settings and an empty data directory through etcd's start-up.
///
/// Settings that etcd would refuse give a verdict, not an error. Empty settings stand for those of a log in the evidence.
///
/// ```
/// use raft_roster::inspect::{JoinOptions, JoinSettings, check_join, read_text};
///
/// let list = "f66726ee3788d811, started, a, http://10.0.0.1:2380, http://10.0.0.1:2379, false
///             4ad6cde25ee330d5, unstarted, , http://10.0.0.2:2380, , true";
/// let settings = JoinSettings::from_args(["--name=b", "--initial-advertise-peer-urls=http://10.0.0.2:2380"]);
/// let verdict = check_join(&read_text("list", list.as_bytes())?, &settings, &JoinOptions::default())?;
/// assert_eq!(verdict.will_join, Some(false));
/// assert_eq!(verdict.flags["initial-cluster"], "a=http://10.0.0.1:2380,b=http://10.0.0.2:2380");
/// # Ok::<(), raft_roster::Error>(())
/// ```
pub fn check_join(evidence: &Evidence, settings: &JoinSettings, options: &JoinOptions) -> Result<JoinVerdict> {
    let advice_options = AdviceOptions { down: options.down.clone(), ..AdviceOptions::default() };
    let assessment = assess(evidence, &advice_options)?;
    logged::judge(&assessment, settings, options, |settings, options| {
        readings::judge(settings, options.loader, |settings| match settings.members.is_empty() {
            true => check_one(&assessment, settings, options, &Surroundings::default()),
            false => group::judge(&assessment, settings, options),
        })
    })
}

/// What a source with several members shows about one of them.
#[derive(Default)]
struct Surroundings<'a> {
    own: Option<&'a Fellow>,
    company: &'a [Fellow],
    is_isolated: bool,
    host_names: &'a [String],
    /// The member that it has run as, if it is to start on that member's data.
    keeps_data: Option<MemberId>,
}

fn check_one(
    assessment: &Assessment,
    settings: &JoinSettings,
    options: &JoinOptions,
    around: &Surroundings,
) -> Result<JoinVerdict> {
    let (args, environment) = settings.expanded()?;
    let mut assumptions = assumptions::about_health(assessment);
    assumptions.extend(options.addresses.iter().map(|(name, address)| {
        let result = address.as_ref().map_or("does not resolve".into(), |address| format!("resolves to {address}"));
        Assumption::new(Code::SameResolver, printable(&format!("For the joiner, {name} {result}.")))
    }));
    let releases = releases(assessment, settings, options, &mut assumptions)?;
    let startup = Startup::new(settings, &args, environment);
    PEER_URLS.check(assessment.members.all.iter().flat_map(|member| member.peer_urls.iter().flatten()).count())?;
    PEER_URLS.check(startup.initial_cluster().unwrap_or_default().split(',').count())?;

    let join = Join { assessment, settings, startup, addresses: &options.addresses, around };
    let mut verdicts =
        releases.into_iter().map(|rules| join.under(rules, assumptions.clone())).collect::<Result<Vec<_>>>()?;
    let mut verdict =
        verdicts.pop().unwrap_or_else(|| JoinVerdict::new(Err(depends_on_release(None)), assumptions.clone()));
    if verdicts.iter().any(|other| other.will_join != verdict.will_join) {
        let refused = [&verdict].into_iter().chain(&verdicts).find(|verdict| verdict.will_join == Some(false));
        let refusal = refused.and_then(|verdict| verdict.findings.first().cloned());
        // The oldest release's flags are the ones that every release knows.
        let flags = verdicts.swap_remove(0).flags;
        verdict = JoinVerdict { flags, ..JoinVerdict::new(Err(depends_on_release(refusal)), assumptions) };
    }
    Ok(verdict)
}

/// `refusal` is what stops one of the releases.
fn depends_on_release(refusal: Option<Finding>) -> Box<Obstacle> {
    let example =
        refusal.map(|finding| format!(" This is what stops one release: {}", finding.message)).unwrap_or_default();
    let message = format!("The answer depends on the joiner's release.{example}");
    Obstacle::new(FindingCode::ReleaseUnknown, message, "Give the joiner's release with --etcd-version.")
}

fn image_release(settings: &JoinSettings) -> Option<StatedVersion> {
    StatedVersion::read(settings.image_tag.as_deref()?).ok().filter(|tag| tag.version.major() == 3)
}

/// The rules that the joiner may follow, oldest first.
fn releases(
    assessment: &Assessment,
    settings: &JoinSettings,
    options: &JoinOptions,
    assumptions: &mut Vec<Assumption>,
) -> Result<Vec<Rules>> {
    let stated = options.etcd_version.as_deref().map(StatedVersion::read).transpose()?.or(image_release(settings));
    let seen = assessment.members.releases().min();
    let latest_of = |wanted: &Version| {
        let latest = Release::latest_of_each_line().find(|latest| latest.line() == wanted.line());
        latest.unwrap_or_else(|| wanted.line())
    };
    let mut assume = |message: String| assumptions.push(Assumption::new(Code::Release, message));
    let versions = match (stated, seen, &assessment.versions.cluster) {
        (Some(stated), ..) if stated.has_patch => vec![plain(&stated.version)],
        (Some(stated), ..) => {
            assume(format!("The joiner runs a recent release of {}.", line(&stated.version)));
            vec![latest_of(&stated.version)]
        }
        (None, Some(seen), _) => {
            assume(format!("The joiner runs etcd {seen}, which is the oldest release among the members."));
            vec![plain(seen)]
        }
        (None, None, Some(version)) if Release::of(version).is_some() => {
            assume(format!("The joiner runs a recent release of {}, the cluster version.", line(version)));
            vec![latest_of(version)]
        }
        _ => {
            assume("The joiner runs the latest patch of some etcd from 3.4 on.".into());
            Release::latest_of_each_line().collect()
        }
    };
    versions.into_iter().map(Rules::etcd).collect()
}

impl JoinVerdict {
    fn new(outcome: Step<MemberId>, assumptions: Vec<Assumption>) -> Self {
        let (answer, will_join) = match &outcome {
            Ok(_) => (Answer::Fine, Some(true)),
            Err(obstacle) if obstacle.is_certain() => (Answer::Blocked, Some(false)),
            Err(_) => (Answer::Unknown, None),
        };
        let (member_id, findings, etcd_error, unresolved_hosts) = match outcome {
            Ok(id) => (Some(id), Vec::new(), None, Vec::new()),
            Err(obstacle) => (None, vec![obstacle.finding], obstacle.etcd_error, obstacle.hosts),
        };
        Self {
            answer,
            will_join,
            etcd_error,
            member_id,
            causes: findings.iter().map(Cause::of).collect(),
            findings,
            flags: BTreeMap::new(),
            assumptions: assumptions::sentences(&assumptions),
            assumed: assumptions,
            unresolved_hosts,
            members: Vec::new(),
        }
    }

    fn assume(&mut self, assumption: Assumption) {
        if !self.assumed.contains(&assumption) {
            self.assumptions.push(assumption.message.clone());
            self.assumed.push(assumption);
        }
    }
}

struct Join<'a> {
    assessment: &'a Assessment<'a>,
    settings: &'a JoinSettings,
    startup: Startup<'a>,
    addresses: &'a Addresses,
    around: &'a Surroundings<'a>,
}

impl Join<'_> {
    fn under(&self, rules: Rules, mut assumptions: Vec<Assumption>) -> Result<JoinVerdict> {
        let Self { assessment, startup, addresses, .. } = self;
        let target = Target::new(assessment, rules.clone(), addresses)?;
        assumptions.extend(self.assumptions(&rules));
        let reception = Reception::new(startup, rules.binary_version());
        let parsed = reception.check(startup).and_then(|()| self.check_complete());
        let joiner = parsed.and_then(|()| Joiner::new(startup, rules.clone(), addresses));
        if let (Some(id), Ok(_)) = (self.around.keeps_data, &joiner) {
            let message =
                format!("{} keeps its data, and so ignores its --initial-cluster.", assessment.members.label(id));
            return Ok(JoinVerdict::new(Ok(id), vec![Assumption::new(Code::DataIsKept, message).about(&[id])]));
        }
        let old_data = cautions::about_old_data(assessment, &rules);
        let outcome = joiner.as_ref().map_err(Clone::clone).and_then(|joiner| {
            let met = self.meet(joiner, target.as_ref(), &mut assumptions);
            // What the cluster itself refuses comes first.
            match met.as_ref().is_err_and(|obstacle| obstacle.is_certain()) {
                true => met,
                false => {
                    let Surroundings { is_isolated, host_names, .. } = *self.around;
                    hosts::check_reach(startup, joiner, target.as_ref(), is_isolated, addresses)?;
                    listeners::check_owner(startup, joiner)?;
                    // Settings are often quoted without their certificates. A joiner that logged the members had some.
                    if target.as_ref().is_none_or(|target| target.origin != Origin::JoinFailure) {
                        listeners::check_certificates(startup, &rules)?;
                    }
                    let id = met?;
                    if target.is_some() {
                        listeners::on_loopback(startup, joiner, is_isolated).map_or(Ok(()), Err)?;
                    }
                    assumptions.extend(host_names::check(joiner, host_names, addresses)?);
                    // A data directory that was read is still there, and may be the joiner's. A log may be older.
                    let on_disk = old_data.iter().find(|finding| !finding.members.is_empty());
                    on_disk.map_or(Ok(()), |finding| Err(Obstacle::of(finding.clone())))?;
                    Ok(id)
                }
            }
        });
        let mut verdict = JoinVerdict::new(outcome, assumptions);

        if let Some(target) = &target {
            self.correct(&mut verdict, target, joiner.as_ref().ok());
        }
        verdict
            .findings
            .extend(joiner.iter().flat_map(|joiner| cautions::about_urls(startup, joiner, target.as_ref(), addresses)));
        let may_join = joiner.as_ref().ok().filter(|_| verdict.will_join != Some(false));
        let undialled = may_join.and_then(|joiner| {
            let on_loopback = listeners::on_loopback(startup, joiner, self.around.is_isolated);
            on_loopback.map(|obstacle| obstacle.finding).or_else(|| listeners::about_peer_port(startup, joiner))
        });
        verdict.findings.extend(undialled.filter(|finding| !verdict.findings.contains(finding)));
        verdict.findings.extend(reception.ignored);
        let old_data = Vec::from_iter(old_data.into_iter().filter(|finding| !verdict.findings.contains(finding)));
        verdict.findings.extend(cautions::about_settings(startup).chain(old_data));
        Ok(verdict)
    }

    /// Adds the flags that work, and what must change in the cluster before they do.
    fn correct(&self, verdict: &mut JoinVerdict, target: &Target, joiner: Option<&Joiner>) {
        let joined = verdict.member_id.and_then(|id| target.cluster.member(id)).map(Place::Member);
        let place = joined.or_else(|| target.place(&self.startup));
        // While a name is unresolved, an unmatched URL does not show that the member is a stranger.
        let place = place.filter(|place| verdict.will_join.is_some() || matches!(place, Place::Member(_)));
        let (Some(place), Ok(name)) = (place, self.startup.name()) else { return };

        let said = verdict.findings.first().map(|finding| match finding.code {
            FindingCode::MemberRemoved => FindingCode::NotAMember,
            code => code,
        });
        let is_refused = verdict.will_join == Some(false);
        let adds = |finding: &Finding| said != Some(finding.code) && (is_refused || !finding.is_blocking());
        let more: Vec<Finding> = cautions::about_place(target, &place, name).into_iter().filter(adds).collect();
        verdict.causes.extend(more.iter().filter(|finding| finding.is_blocking()).map(Cause::of));
        verdict.findings.extend(more);

        // The cluster's own URLs are at fault, and flags that repeat them would not work.
        if matches!(said, Some(FindingCode::LoopbackPeerUrl)) {
            return;
        }
        let Some(mut flags) = target.corrected_flags(&place, name) else { return };
        let allowed = joiner.map_or(1, |joiner| joiner.listed.rules().max_learners() as usize);
        let learners = target.cluster.learners().count().max(allowed);
        if learners > 1 && target.cluster.rules().has(Behaviour::LearnerLimitFlag) {
            flags.insert("max-learners".into(), learners.to_string());
        }
        // A founder that starts before the others has nobody to ask, so its own flags stay.
        if let Some(founder) = joiner.filter(|joiner| joiner.is_new && verdict.will_join == Some(true)) {
            flags.insert("initial-cluster".into(), founder.listed.initial_cluster());
            flags.insert("initial-cluster-state".into(), "new".into());
            flags.extend(self.startup.token().map(|token| ("initial-cluster-token".into(), token.into())));
        }
        verdict.flags = flags;
    }

    /// What the settings refer to and do not hold.
    fn unread(&self) -> Option<String> {
        let unread: Vec<&String> = self.settings.unread_files.iter().chain(&self.startup.unknown_args).collect();
        (!unread.is_empty() && !self.startup.is_from_file()).then(|| printable(&list(unread)))
    }

    /// Defaults stand in only for what is known to be unset.
    fn check_complete(&self) -> Step {
        let is_complete =
            ["name", "initial-cluster", "initial-cluster-state"].iter().all(|flag| self.startup.is_set(flag));
        let may_add = !self.settings.unread_files.is_empty() || !self.startup.is_set("initial-cluster");
        match self.unread().filter(|_| !is_complete && may_add) {
            Some(unread) => Err(Obstacle::new(
                FindingCode::SettingsUnknown,
                format!("More settings come from {unread}, which was not given."),
                "Give the missing settings too, with another --config.",
            )),
            None => Ok(()),
        }
    }

    fn assumptions(&self, rules: &Rules) -> Vec<Assumption> {
        let Assessment { members, versions, .. } = self.assessment;
        let mut assumed = assumptions::those_that_apply([
            (
                true,
                Code::EmptyDataDirectory,
                "The joiner's data directory is empty, and the files that its settings name are in order.",
            ),
            (
                true,
                Code::PeersConnected,
                "The joiner reaches every member that is not known to be down, and they accept each other's certificates.",
            ),
            (
                members.list.is_some_and(MemberList::is_stored),
                Code::ListIsCurrent,
                "The members found on disk are still the cluster's.",
            ),
            (
                members.list.is_some() && !members.knows_roles(),
                Code::LearnerLimit,
                "The cluster has no more learners than the joiner allows. No source gives every member's role.",
            ),
        ]);
        let unread = self.unread().map(|unread| format!("Nothing in {unread} changes these settings."));
        assumed.extend(unread.map(|message| Assumption::new(Code::SettingsComplete, message)));
        assumed.extend(versions.downgrade_enabled.is_none().then(Assumption::no_downgrade));
        let is_too_old = |version: &&Version| rules.binary_version().line() < version.line();
        assumed.extend(versions.before_downgrade.as_ref().filter(is_too_old).map(Assumption::newcomer_release));
        assumed
    }

    fn meet(&self, joiner: &Joiner, target: Option<&Target>, assumptions: &mut Vec<Assumption>) -> Step<MemberId> {
        let mut doubts = self.assessment.doubts.iter();
        if let Some(doubt) = doubts.find(|doubt| matches!(doubt, ListDoubt::Superseded(_))) {
            let message = explain_doubt(self.assessment, doubt).why().join(" ");
            return Err(Obstacle::new(FindingCode::MembersUnknown, message, "Get the member list again."));
        }
        if !joiner.is_new && joiner.others().next().is_none() {
            return Err(attempt::no_peer(
                "--initial-cluster lists no other member to ask.",
                "List every member of the cluster.",
            ));
        }
        // A logged ID that these flags derive proves where the stray cluster came from.
        let logged =
            self.assessment.sources.evidence.mismatches.iter().map(|log| [log.local_cluster_id, log.remote_cluster_id]);
        let other = logged.flat_map(|[a, b]| [(a, b), (b, a)]).find(|pair| Some(pair.0) == joiner.listed.id());
        match (target, other.filter(|_| joiner.is_new && self.assessment.sources.cluster_id.is_none())) {
            (_, Some((_, running))) => Err(attempt::other_cluster(joiner, Some(running))),
            (Some(target), None) => attempt::attempt(joiner, target, assumptions),
            (None, None) => {
                if let Some(own) = self.around.own.filter(|_| joiner.is_new) {
                    let message = "No cluster runs yet, and the members in these settings all start.";
                    assumptions.push(Assumption::new(Code::MembersUp, message));
                    return company::found(own, self.around.company);
                }
                let message =
                    "etcd accepts these settings, but no source lists the members of the cluster that it is to join.";
                Err(Obstacle::new(
                    FindingCode::MembersUnknown,
                    message,
                    "Add the output of `etcdctl member list -w json`.",
                ))
            }
        }
    }
}
