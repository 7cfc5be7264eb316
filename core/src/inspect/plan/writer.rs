//! A move in words: what it is, the command for it, and what to wait for.

use std::collections::{BTreeMap, BTreeSet};

use super::goal::PlanOptions;
use super::marks::Task;
use super::state::{Awaited, Move, State};
use super::step::{Action, Condition, StartData, Step};
use super::target::Target;
use crate::guard::progress::LARGEST_GAP;
use crate::inspect::advise::join::{FlagFormat, joiner_flags, render_flags};
use crate::inspect::advise::shell;
use crate::inspect::read::address::host;
use crate::inspect::words::{Names, line, mebibytes, printable, survives};
use crate::{Change, MemberId, Result, Version};

const ADVERTISE: &str = "initial-advertise-peer-urls";
const FORCE: &str = "force-new-cluster";

/// Which kind of restart a step is.
pub(super) fn task_of(restart: &Step) -> Task {
    match &restart.flags {
        flags if flags.contains_key(FORCE) => Task::Unforce,
        flags if flags.contains_key(ADVERTISE) => Task::Move,
        _ => Task::Restart,
    }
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
        let is_real = |id: &MemberId| !is_etcd || self.start.seen.of(*id).is_some() || action == Action::DisarmAlarm;
        let member = id.map(|id| self.name(id, &[after, before, self.start]));
        let has_namesake =
            |id| before.cluster.names().any(|(other, name)| other != id && Some(name) == member.as_deref());
        let who = member.as_deref().map(printable).unwrap_or_default();
        let who = id.filter(|&id| is_real(&id) && has_namesake(id)).map_or(who.clone(), |id| format!("{who} ({id})"));
        let via = match step {
            Move::HandOver(_) => before.seen.leader,
            Move::Propose(_) => before.asker(id),
            Move::Defragment { id, .. } => Some(*id),
            Move::Disarm(_) => before.asker(None),
            _ => None,
        };
        let endpoints = self.endpoints(before, action, via, id);
        let etcdctl = self.etcdctl(&endpoints);
        let operand = || id.map_or_else(String::new, |id| self.operand(before, id, is_real(&id), &etcdctl));

        let mut flags = BTreeMap::new();
        let mut version = None;
        let mut command = format!("{etcdctl} endpoint status --cluster -w table");
        let mut data = None;
        let outage = step.outage();
        let during = outage.and(id).map(|id| before.situation().votes_in(before.cluster.configuration(), &[id]));
        let meanwhile = |state: &str| match during.and_then(|votes| votes.failure_tolerance) {
            _ if outage == Some(true) => " The cluster has no quorum until it is back.".into(),
            Some(spare) => format!(" While it is {state}, the cluster {}.", survives(spare)),
            None => String::new(),
        };
        let new_urls = self.target.moving.iter().find(|it| Some(it.id) == id).map(|it| it.peer_urls.join(","));
        let (description, awaits) = match step {
            Move::Propose(Change::Add { member: added }) => {
                let urls = format!("--peer-urls={}", added.peer_urls.join(","));
                let words = ["member", "add", member.as_deref().unwrap_or_default(), "--learner", &urls];
                command = format!("{etcdctl} {}", shell::join(words));
                (format!("Add {who} as a learner."), Condition::ListedAsLearner)
            }
            Move::Propose(Change::Promote { .. }) => {
                command = format!("{etcdctl} member promote {}", operand());
                (format!("Promote {who}."), Condition::ListedAsVoter)
            }
            Move::Propose(Change::Remove { .. }) => {
                command = format!("{etcdctl} member remove {}", operand());
                (format!("Remove {who}. Never start it on its old data again."), Condition::NotListed)
            }
            Move::Propose(Change::UpdatePeerUrls { peer_urls, .. }) => {
                let urls = peer_urls.join(",");
                let flag = shell::quote(&format!("--peer-urls={urls}"));
                command = format!("{etcdctl} member update {} {flag}", operand());
                (format!("Update the peer URLs of {who} to {}.", printable(&urls)), Condition::ListedWithUrls)
            }
            Move::Propose(Change::EnableDowngrade { target }) => {
                let to = line(target);
                command = format!("{etcdctl} downgrade validate {to} && {etcdctl} downgrade enable {to}");
                version = Some(target.clone());
                (format!("Validate and enable the downgrade to {to}."), Condition::DowngradeEnabled)
            }
            Move::Propose(Change::CancelDowngrade {}) => {
                command = format!("{etcdctl} downgrade cancel");
                ("Cancel the downgrade. A request that times out may still take effect.".into(), Condition::NoDowngrade)
            }
            Move::Propose(Change::EnterJoint { changes }) => {
                let leavers: Vec<MemberId> = changes.iter().skip(1).filter_map(Change::member_id).collect();
                (
                    format!("Promote {who} and remove {} in one joint change.", before.cluster.labels(&leavers)),
                    Condition::Joint,
                )
            }
            Move::Propose(_) => ("Leave the joint configuration.".into(), Condition::NotJoint),
            Move::HandOver(_) => {
                command = format!("{etcdctl} move-leader {}", operand());
                (format!("Move leadership to {who}."), Condition::Leading)
            }
            Move::Join(id, name) if is_etcd => {
                flags = joiner_flags(&before.cluster, *id, name)?;
                command = format!("etcd {}", render_flags(&flags, FlagFormat::Args)?);
                data = Some(StartData::Empty);
                version = before.newcomer_release();
                let release = before.newcomer_version.as_ref().map(line).or(version.as_ref().map(Version::to_string));
                let binary = release.map(|release| format!(" on etcd {release}")).unwrap_or_default();
                let description = format!(
                    "On its own machine, start {who}{binary} with an empty data directory. Use these flags, and \
                    your usual ones for listening, clients, data and TLS."
                );
                (description, Condition::Started)
            }
            // A service names a member when it adds it, so one that is listed may have run, and must keep what it has.
            Move::Join(id, _) => {
                data = Some(if self.start.cluster.member(*id).is_none() { StartData::Empty } else { StartData::Keep });
                version = before.newcomer_release().filter(|_| data == Some(StartData::Empty));
                (format!("Start {who}."), Condition::InTouch)
            }
            Move::Start(_) => {
                data = Some(StartData::Keep);
                flags.extend(new_urls.filter(|_| is_etcd).map(|urls| (ADVERTISE.into(), urls)));
                (
                    format!("Start {who} on its own data. If that data is gone, replace the member instead."),
                    Condition::InTouch,
                )
            }
            Move::Revive(_) => {
                data = Some(StartData::Keep);
                let doubt = if before.lacks_quorum() { "" } else { "Nothing proves that the quorum is lost. " };
                let description = format!(
                    "{doubt}Start {who} on its own data, or reconnect it if it still runs. That loses nothing. If its data is \
                     gone, name it with --lost."
                );
                (description, Condition::QuorumRestored)
            }
            Move::Restart { task, .. } => {
                data = Some(StartData::Keep);
                let how = match (task, new_urls) {
                    (Task::Move, Some(urls)) => {
                        let how = format!(", listening for peers at {} from now on", printable(&urls));
                        flags.insert(ADVERTISE.into(), urls);
                        how
                    }
                    (Task::Unforce, _) => {
                        flags.insert(FORCE.into(), "false".into());
                        ", without --force-new-cluster in any of its settings".into()
                    }
                    _ => String::new(),
                };
                let order = match before.sees_stops {
                    true => format!("Stop {who}, and leave it stopped until the plan says to start it on its own data"),
                    false => format!("Restart {who} on its own data"),
                };
                (format!("{order}{how}.{}", meanwhile("down")), Condition::Restarted)
            }
            Move::Force(_) => {
                data = Some(StartData::Keep);
                flags.insert(FORCE.into(), "true".into());
                command = format!("etcd --{FORCE}");
                let description = format!(
                    "Stop {who}, copy its data directory aside, and start it with its usual flags and \
                    --force-new-cluster. This removes every other member. Never start those on their old data \
                    again."
                );
                (description, Condition::SoleMember)
            }
            Move::Defragment { id, .. } => {
                command = format!("{etcdctl} --command-timeout=10m defrag");
                let gauges = before.gauges(*id);
                let sizes = gauges.size.zip(gauges.in_use).map(|(size, in_use)| {
                    format!(", whose database of {} has {} in use", mebibytes(size), mebibytes(in_use))
                });
                (
                    format!("Defragment {who}{}.{}", sizes.unwrap_or_default(), meanwhile("busy")),
                    Condition::Defragmented,
                )
            }
            Move::Disarm(_) => {
                command = format!("{etcdctl} alarm disarm");
                (format!("Disarm the NOSPACE alarm of {who}."), Condition::AlarmDisarmed)
            }
            Move::Stop(id) => {
                let own = self.start.cluster.member(*id).map(|member| member.client_urls.as_slice());
                if let Some(urls) = own.filter(|urls| !urls.is_empty()) {
                    command = format!("{} endpoint status", self.etcdctl(urls));
                }
                (format!("Stop {who} for good, and set its data aside."), Condition::Stopped)
            }
            Move::Swap { version: binary, or_later, ends_rollback, .. } => {
                let later = if *or_later { format!(" or a later {}", line(binary)) } else { String::new() };
                let mut description = format!("Stop {who}, install {binary}{later}, and start it on its own data.");
                if is_etcd && before.cluster.version().is_some_and(|current| binary.line() < current.line()) {
                    flags.insert("next-cluster-version-compatible".into(), "true".into());
                    description += " Start it with --next-cluster-version-compatible.";
                }
                description += &meanwhile("down");
                if *ends_rollback {
                    description += " The cluster version then rises, and going back takes a downgrade or a backup.";
                }
                (version, data) = (Some(binary.clone()), Some(StartData::Keep));
                (description, Condition::NewBinary)
            }
            Move::Wait(awaited) => {
                if let Awaited::ClusterVersion(awaited) = awaited {
                    version = Some(awaited.clone());
                    command = self.version_command(before);
                }
                describe_wait(awaited, &who)
            }
        };

        let change = if let Move::Propose(change) = step { Some(change.clone()) } else { None };
        let votes = after.votes();
        let listed = id.and_then(|id| [after, before, self.start].iter().find_map(|state| state.cluster.member(id)));
        Ok(Step {
            action,
            member,
            member_id: id.filter(is_real),
            wait_for: describe_condition(awaits, &who, version.as_ref(), before),
            version,
            description,
            command: is_etcd.then_some(command),
            change: change.filter(|_| action == Action::AddLearner || id.iter().all(is_real)),
            via: via.filter(is_real),
            endpoints,
            flags,
            votes,
            failure_tolerance: votes.failure_tolerance,
            outage: outage == Some(true),
            ends_rollback: matches!(step, Move::Swap { ends_rollback: true, .. }),
            awaits: Some(awaits),
            data,
            during,
            host: listed.and_then(|member| member.peer_urls.first()).map(|url| host(url).into()),
        })
    }

    /// Its own name, or the one that the goal gives it, or its ID.
    fn name(&self, id: MemberId, states: &[&State]) -> String {
        let Some(member) = states.iter().find_map(|state| state.cluster.member(id)) else { return id.to_string() };
        let goal = &self.target.members;
        match goal.wanted.iter().find(|wanted| wanted.shares_url(member)) {
            _ if member.is_started() => member.name.clone(),
            Some(wanted) if !goal.outgoing.contains(&id) => wanted.name.clone(),
            _ => id.to_string(),
        }
    }

    /// Leadership moves only through the leader. Other requests avoid the member that they are about, if they can.
    fn endpoints(&self, state: &State, action: Action, via: Option<MemberId>, about: Option<MemberId>) -> Vec<String> {
        let urls = |id: MemberId| state.cluster.member(id).into_iter().flat_map(|member| member.client_urls.clone());
        let is_bound = matches!(action, Action::MoveLeader | Action::Defragment);
        let others = state.live_voters().filter(|&id| !is_bound && Some(id) != about);
        let mut seen = BTreeSet::new();
        let known: Vec<String> =
            via.into_iter().chain(others).flat_map(urls).filter(|url| seen.insert(url.clone())).collect();
        if known.is_empty() { about.into_iter().flat_map(urls).collect() } else { known }
    }

    fn etcdctl(&self, endpoints: &[String]) -> String {
        let endpoints = (!endpoints.is_empty()).then(|| format!("--endpoints={}", endpoints.join(",")));
        let unset: Vec<&str> = self.options.etcdctl_unset.iter().flat_map(|variable| ["-u", variable]).collect();
        let program = (!unset.is_empty()).then_some("env").into_iter().chain(unset).chain(["etcdctl"]);
        shell::join(program.chain(endpoints.iter().chain(&self.options.etcdctl_args).map(String::as_str)))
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
            Change::UpdatePeerUrls { id, .. } => (Action::Update, Some(*id)),
            Change::EnableDowngrade { .. } => (Action::EnableDowngrade, None),
            Change::CancelDowngrade {} => (Action::CancelDowngrade, None),
            Change::EnterJoint { changes } => (Action::EnterJoint, changes.first().and_then(Change::member_id)),
            _ => (Action::LeaveJoint, None),
        },
        Move::HandOver(id) => (Action::MoveLeader, Some(id)),
        Move::Join(id, _) | Move::Start(id) | Move::Revive(id) => (Action::Start, Some(id)),
        Move::Restart { id, .. } => (Action::Restart, Some(id)),
        Move::Force(id) => (Action::ForceNewCluster, Some(id)),
        Move::Defragment { id, .. } => (Action::Defragment, Some(id)),
        Move::Disarm(id) => (Action::DisarmAlarm, Some(id)),
        Move::Stop(id) => (Action::Stop, Some(id)),
        Move::Swap { id, .. } => (Action::SwapBinary, Some(id)),
        Move::Wait(Awaited::CatchUp(id)) => (Action::Wait, Some(id)),
        Move::Wait(_) => (Action::Wait, None),
    }
}

fn describe_wait(awaited: &Awaited, who: &str) -> (String, Condition) {
    let (what, condition) = match awaited {
        Awaited::CatchUp(_) => (format!("{who} to catch up"), Condition::CaughtUp),
        Awaited::OldConnections => {
            ("the members to stay connected for 5 seconds".into(), Condition::ConnectionsSettled)
        }
        Awaited::PendingChange => ("the pending change to be applied".into(), Condition::ChangeApplied),
        Awaited::ClusterVersion(version) => (format!("cluster version {}", line(version)), Condition::ClusterVersion),
        Awaited::DowngradeEnd => ("the downgrade to end by itself".into(), Condition::NoDowngrade),
    };
    (format!("Wait for {what}."), condition)
}

fn describe_condition(condition: Condition, who: &str, version: Option<&Version>, state: &State) -> String {
    let version = version.map(Version::to_string).unwrap_or_default();
    match condition {
        Condition::ListedAsLearner => format!("{who} is listed as a learner."),
        Condition::ListedAsVoter => format!("{who} is listed as a voter."),
        Condition::NotListed => format!("{who} is not listed."),
        Condition::Started => {
            format!("{who} is listed as started. etcd may refuse other changes for another 5 seconds.")
        }
        Condition::InTouch => format!("{who} answers, and follows the leader."),
        Condition::CaughtUp => format!(
            "{who} has 90% of the leader's log, is within {LARGEST_GAP} entries of it, and has at most \
            {LARGEST_GAP} entries left to apply."
        ),
        Condition::Leading => format!("{who} leads."),
        Condition::Stopped => format!("{who} no longer answers."),
        Condition::NewBinary => format!("{who} reports the new version, follows the leader, and has caught up."),
        Condition::ClusterVersion if !state.cluster.rules().is_etcd() => {
            format!("Every member reports cluster version {version}.")
        }
        Condition::ClusterVersion => {
            let storage = if state.cluster.downgrade_target().is_some() { " and storage" } else { "" };
            format!("Every member reports cluster{storage} version {version} at /version.")
        }
        Condition::DowngradeEnabled => "The downgrade is enabled.".into(),
        Condition::NoDowngrade => "No downgrade is enabled.".into(),
        Condition::ConnectionsSettled => "Every voter that is up has been connected for 5 seconds.".into(),
        Condition::ChangeApplied => "The change has been applied.".into(),
        Condition::Joint => "The configuration is joint.".into(),
        Condition::NotJoint => "The configuration is not joint.".into(),
        Condition::Restarted if state.sees_stops => format!("{who} has been seen down, and has caught up again."),
        Condition::Restarted => {
            format!("{who} has a new process_start_time_seconds at /metrics, follows the leader, and has caught up.")
        }
        Condition::ListedWithUrls => format!("{who} is listed with those peer URLs."),
        Condition::Defragmented => {
            format!("The /metrics of {who} show one more defragmentation, or its database has shrunk.")
        }
        Condition::AlarmDisarmed => "The members no longer report that alarm.".into(),
        Condition::QuorumRestored => "The cluster has a leader. A started member may not answer before that.".into(),
        Condition::SoleMember => format!("{who} leads, and lists no other member."),
    }
}
