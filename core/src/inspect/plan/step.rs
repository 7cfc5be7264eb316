//! A move in words: what it is, the command for it, and what to wait for.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::goal::{PlanOptions, Target};
use super::shell;
use super::state::{Awaited, Move, State};
use crate::inspect::advice::words::{Names, line, printable};
use crate::inspect::{FlagFormat, Votes, joiner_flags, render_flags};
use crate::{Change, MemberId, Result, Version};

const CAUGHT_UP: &str =
    "Its index is at least 90% of the leader's and within 100,000 of it, with at most 5,000 entries left to apply.";

/// What a step does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// Adds the member as a learner.
    AddLearner,
    /// The operator starts the member: with `flags` and an empty disk, or else on its own data.
    Start,
    /// Nothing is to be done until `wait_for` holds.
    Wait,
    /// Gives the learner a vote.
    Promote,
    /// Makes the member the leader.
    MoveLeader,
    /// Removes the member.
    Remove,
    /// The operator stops the process of a member that was removed.
    Stop,
    /// The operator stops the member, installs `version`, and starts it again.
    SwapBinary,
    /// Enables a downgrade to `version`.
    EnableDowngrade,
    /// Cancels the downgrade.
    CancelDowngrade,
    /// Promotes the member and removes another in one joint change. Service rules only.
    EnterJoint,
    /// Leaves the joint configuration. Service rules only.
    LeaveJoint,
}

/// One step of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// The member's name, or its ID if it has none. For `move-leader` it is the new leader.
    pub member: Option<String>,
    /// The member's ID, unless etcd has yet to choose it.
    pub member_id: Option<MemberId>,
    /// The binary to install, the target of a downgrade, or the cluster version to wait for.
    pub version: Option<Version>,
    /// The step in a sentence or two.
    pub description: String,
    /// For a POSIX shell, under etcd's rules. Where the work is a supervisor's, it shows whether it is done.
    pub command: Option<String>,
    /// What shows that the step is done.
    pub wait_for: String,
    /// The request to send, unless it names an ID that etcd has yet to choose. etcd ignores the ID in an add.
    pub change: Option<Change>,
    /// The member to send the request to. For `move-leader` it is the present leader.
    pub via: Option<MemberId>,
    /// The client URLs to send it to, the best first, as far as they are known.
    pub endpoints: Vec<String>,
    /// The flags about membership that a joiner starts with, or that a swapped binary needs besides its own.
    pub flags: BTreeMap<String, String>,
    /// The votes afterwards.
    pub votes: Votes,
    /// How many more voters may fail afterwards.
    pub failure_tolerance: Option<u32>,
    /// Whether the cluster has no quorum while the step is under way.
    pub outage: bool,
    /// Whether the old binary can no longer simply be put back afterwards.
    pub ends_rollback: bool,
}

/// Puts moves into words, remembering which members exist only in the plan.
pub(super) struct Writer<'a> {
    pub(super) options: &'a PlanOptions,
    pub(super) target: &'a Target,
    /// The cluster as it really is.
    pub(super) start: &'a State,
}

impl Writer<'_> {
    pub(super) fn write(&self, step: &Move, before: &State, after: &State) -> Result<Step> {
        let (action, id) = classify(step);
        let is_etcd = before.cluster.rules().is_etcd();
        let is_real = |id: &MemberId| !is_etcd || self.start.seen.of(*id).is_some();
        let member = id.map(|id| self.name(id, &[after, before, self.start]));
        let who = member.as_deref().map(printable).unwrap_or_default();
        let via = match step {
            Move::HandOver(_) => before.seen.leader,
            Move::Propose(_) => before.asker(id),
            _ => None,
        };
        let endpoints = self.endpoints(before, action, via, id);
        let etcdctl = self.etcdctl(&endpoints);
        let operand = || id.map_or_else(String::new, |id| self.operand(before, id, is_real(&id), &etcdctl));

        let mut flags = BTreeMap::new();
        let mut version = None;
        let mut command = format!("{etcdctl} endpoint status --cluster -w table");
        let (description, wait_for) = match step {
            Move::Propose(Change::Add { member: added }) => {
                let urls = format!("--peer-urls={}", added.peer_urls.join(","));
                let words = ["member", "add", member.as_deref().unwrap_or_default(), "--learner", &urls];
                command = format!("{etcdctl} {}", shell::join(words));
                (format!("Add {who} as a learner."), "It is listed as a learner.".into())
            }
            Move::Propose(Change::Promote { .. }) => {
                command = format!("{etcdctl} member promote {}", operand());
                (format!("Promote {who}."), "It is listed as a voter.".into())
            }
            Move::Propose(Change::Remove { .. }) => {
                command = format!("{etcdctl} member remove {}", operand());
                (format!("Remove {who}. Its data must never start again."), "It is not listed.".into())
            }
            Move::Propose(Change::EnableDowngrade { target }) => {
                let to = line(target);
                command = format!("{etcdctl} downgrade validate {to} && {etcdctl} downgrade enable {to}");
                version = Some(target.clone());
                (format!("Validate and enable the downgrade to {to}."), "The downgrade is enabled.".into())
            }
            Move::Propose(Change::CancelDowngrade {}) => {
                command = format!("{etcdctl} downgrade cancel");
                (
                    "Cancel the downgrade.".into(),
                    "No downgrade is enabled. A time-out may still have taken effect.".into(),
                )
            }
            Move::Propose(Change::EnterJoint { changes }) => {
                let leavers: Vec<MemberId> = changes.iter().skip(1).filter_map(Change::member_id).collect();
                let description = format!("Promote {who} and remove {} jointly.", before.cluster.labels(&leavers));
                (description, "The configuration is joint.".into())
            }
            Move::Propose(_) => ("Leave the joint configuration.".into(), "The configuration is not joint.".into()),
            Move::HandOver(_) => {
                command = format!("{etcdctl} move-leader {}", operand());
                (format!("Move leadership to {who}."), format!("{who} leads."))
            }
            Move::Join(id, name) if is_etcd => {
                flags = joiner_flags(&before.cluster, *id, name)?;
                command = format!("etcd {}", render_flags(&flags, FlagFormat::Args)?);
                let description = format!(
                    "On its own machine, start {who} with an empty data directory. Add your usual flags for \
                    listening, clients, data and TLS to these."
                );
                (description, "It is listed as started. For 5 seconds more etcd may refuse other changes.".into())
            }
            Move::Join(..) => (format!("Start {who}."), "It is up.".into()),
            Move::Restart(_) => {
                let description = format!("Start {who} on its own data. If it is lost for good, replace it first.");
                (description, "It answers, and follows the leader.".into())
            }
            Move::Stop(id) => {
                let own = self.start.cluster.member(*id).map(|member| member.client_urls.as_slice());
                if let Some(urls) = own.filter(|urls| !urls.is_empty()) {
                    command = format!("{} endpoint status", self.etcdctl(urls));
                }
                (format!("Stop {who} for good, and set its data aside."), "It no longer answers.".into())
            }
            Move::Swap { version: binary, or_later, outage, ends_rollback, .. } => {
                let later = if *or_later { format!(" or a later {}", line(binary)) } else { String::new() };
                let mut description = format!("Stop {who}, install {binary}{later}, and start it on its own data.");
                if is_etcd && before.cluster.version().is_some_and(|current| binary.line() < current.line()) {
                    flags.insert("next-cluster-version-compatible".into(), "true".into());
                    description += " It needs --next-cluster-version-compatible.";
                }
                let marks = [
                    (*outage, " The cluster has no quorum until it is back."),
                    (*ends_rollback, " The cluster version then rises, and going back takes a downgrade or a backup."),
                ];
                description.extend(marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)));
                version = Some(binary.clone());
                (description, "It reports the new version, follows the leader, and has caught up.".into())
            }
            Move::Wait(awaited) => {
                if let Awaited::ClusterVersion(awaited) = awaited {
                    version = Some(awaited.clone());
                    command = self.version_command(before);
                }
                describe_wait(awaited, &who, before)
            }
        };

        let change = if let Move::Propose(change) = step { Some(change.clone()) } else { None };
        let votes = after.votes();
        Ok(Step {
            action,
            member,
            member_id: id.filter(is_real),
            version,
            description,
            command: is_etcd.then_some(command),
            wait_for,
            change: change.filter(|_| action == Action::AddLearner || id.iter().all(is_real)),
            via: via.filter(is_real),
            endpoints,
            flags,
            votes,
            failure_tolerance: votes.failure_tolerance,
            outage: matches!(step, Move::Swap { outage: true, .. }),
            ends_rollback: matches!(step, Move::Swap { ends_rollback: true, .. }),
        })
    }

    /// Its own name, or the one that the goal gives it, or its ID.
    fn name(&self, id: MemberId, states: &[&State]) -> String {
        let Some(member) = states.iter().find_map(|state| state.cluster.member(id)) else { return id.to_string() };
        match self.target {
            _ if member.is_started() => member.name.clone(),
            Target::Members(goal) if !goal.outgoing.contains(&id) => {
                goal.wanted.iter().find(|wanted| wanted.shares_url(member)).map_or(id.to_string(), |w| w.name.clone())
            }
            _ => id.to_string(),
        }
    }

    /// Leadership moves only through the leader. Other requests avoid the member that they are about, if they can.
    fn endpoints(&self, state: &State, action: Action, via: Option<MemberId>, about: Option<MemberId>) -> Vec<String> {
        let urls = |id: MemberId| state.cluster.member(id).into_iter().flat_map(|member| member.client_urls.clone());
        let is_bound = action == Action::MoveLeader;
        let others = state.live_voters().filter(|&id| !is_bound && Some(id) != about);
        let mut seen = BTreeSet::new();
        let known: Vec<String> =
            via.into_iter().chain(others).flat_map(urls).filter(|url| seen.insert(url.clone())).collect();
        if known.is_empty() { about.into_iter().flat_map(urls).collect() } else { known }
    }

    fn etcdctl(&self, endpoints: &[String]) -> String {
        let endpoints = (!endpoints.is_empty()).then(|| format!("--endpoints={}", endpoints.join(",")));
        shell::join(["etcdctl".to_owned()].iter().chain(&endpoints).chain(&self.options.etcdctl_args))
    }

    /// etcdctl does not show the cluster version. curl knows its TLS options, as separate words.
    fn version_command(&self, state: &State) -> String {
        let mut words = vec!["curl", "-sS", "-w", "\\n"];
        let mut args = self.options.etcdctl_args.iter().map(String::as_str);
        while let Some(arg) = args.next() {
            match arg.split_once('=').map_or((arg, None), |(flag, value)| (flag, Some(value))) {
                (flag @ ("--cacert" | "--cert" | "--key"), value) => {
                    words.extend(value.or_else(|| args.next()).into_iter().flat_map(|value| [flag, value]));
                }
                ("--insecure-skip-tls-verify", None | Some("true")) => words.push("--insecure"),
                _ => {}
            }
        }
        let known = state.cluster.members().iter().filter_map(|member| member.client_urls.first());
        let mut urls: Vec<String> = known.map(|url| format!("{}/version", url.trim_end_matches('/'))).collect();
        if urls.is_empty() {
            // Where etcdctl would look.
            urls.push("http://127.0.0.1:2379/version".into());
        }
        shell::join(words.into_iter().chain(urls.iter().flat_map(|url| ["--url", url])))
    }

    /// The member's ID, or shell that looks it up by its peer URL once etcd has chosen it.
    fn operand(&self, state: &State, id: MemberId, is_real: bool, etcdctl: &str) -> String {
        match state.cluster.member(id).and_then(|member| member.peer_urls.first()).filter(|_| !is_real) {
            Some(url) => {
                let field = shell::quote(&format!(", {url},"));
                format!("\"$({etcdctl} member list -w simple | grep -F {field} | cut -d, -f1)\"")
            }
            None => id.to_string(),
        }
    }
}

fn classify(step: &Move) -> (Action, Option<MemberId>) {
    match *step {
        Move::Propose(ref change) => match change {
            Change::Add { .. } => (Action::AddLearner, change.member_id()),
            Change::Promote { id } => (Action::Promote, Some(*id)),
            Change::Remove { id } => (Action::Remove, Some(*id)),
            Change::EnableDowngrade { .. } => (Action::EnableDowngrade, None),
            Change::CancelDowngrade {} => (Action::CancelDowngrade, None),
            Change::EnterJoint { changes } => (Action::EnterJoint, changes.first().and_then(Change::member_id)),
            _ => (Action::LeaveJoint, None),
        },
        Move::HandOver(id) => (Action::MoveLeader, Some(id)),
        Move::Join(id, _) | Move::Restart(id) => (Action::Start, Some(id)),
        Move::Stop(id) => (Action::Stop, Some(id)),
        Move::Swap { id, .. } => (Action::SwapBinary, Some(id)),
        Move::Wait(Awaited::CatchUp(id)) => (Action::Wait, Some(id)),
        Move::Wait(_) => (Action::Wait, None),
    }
}

fn describe_wait(awaited: &Awaited, who: &str, state: &State) -> (String, String) {
    let (what, sign) = match awaited {
        Awaited::CatchUp(_) => (format!("{who} to catch up"), CAUGHT_UP.into()),
        Awaited::OldConnections => {
            ("the connections to settle".into(), "Every voter that is up has been connected for 5 seconds.".into())
        }
        Awaited::PendingChange => ("the pending change".into(), "It has been applied.".into()),
        Awaited::ClusterVersion(version) => {
            let storage = state.cluster.rules().is_etcd() && state.cluster.downgrade_target().is_some();
            let what = if storage { "cluster and storage version" } else { "cluster version" };
            let place = if state.cluster.rules().is_etcd() { " at /version" } else { "" };
            (format!("cluster version {}", line(version)), format!("Every member reports {what} {version}{place}."))
        }
        Awaited::DowngradeEnd => ("the downgrade to end by itself".into(), "No downgrade is enabled.".into()),
    };
    (format!("Wait for {what}."), sign)
}
