//! The rules: what a cluster needs, given how long each member has been as it is.

use super::memory::{Memory, Record};
use super::seats::Seats;
use super::sight::{Health, Sight};
use super::{RepairKind as Kind, RepairPolicy};
use crate::inspect::advise::codes::CauseCode as Code;
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::reasons::Cause;
use crate::inspect::assess::directory::spell_id;
use crate::inspect::plan::{Goal, plan_cluster};
use crate::inspect::read::declared::DeclaredMember;
use crate::inspect::words::{Names, agree, count, printable};
use crate::value::sort::sort_by_key;
use crate::{Change, Member, MemberId, Result};

pub(super) struct Need {
    pub(super) kind: Kind,
    /// What its failures are remembered by.
    pub(super) subject: String,
    pub(super) summary: String,
    pub(super) goal: Goal,
    /// The member that it is about, unless that has yet to be added.
    pub(super) id: Option<MemberId>,
}

#[derive(Default)]
pub(super) struct Needs {
    /// The most pressing first.
    pub(super) due: Vec<Need>,
    /// Why the rest is left alone.
    pub(super) causes: Vec<Cause>,
}

struct Survey<'a> {
    sight: &'a Sight,
    policy: &'a RepairPolicy,
    memory: &'a Memory,
    seats: Seats<'a>,
    needs: Needs,
}

pub(super) fn find(sight: &Sight, policy: &RepairPolicy, memory: &Memory) -> Result<Needs> {
    let cluster = &sight.cluster;
    let seats = Seats { declared: &policy.declared, cluster };
    // The file is out of date, or is another cluster's, whose machines a join would empty.
    let strangers: Vec<MemberId> = cluster.voters().filter(|it| seats.of(it).is_none()).map(|it| it.id).collect();
    let undeclared = (!strangers.is_empty()).then(|| {
        let (who, is) = (cluster.labels(&strangers), agree(&strangers, "is a voter", "are voters"));
        Cause::new(
            Code::NotDeclared,
            &strangers,
            format!("{who} {is} that the declared cluster lacks, so nothing is repaired."),
        )
    });
    if let Some(cause) = undeclared.or(sight.hindrance.clone()) {
        return Ok(Needs { due: Vec::new(), causes: vec![cause] });
    }

    let mut survey = Survey { sight, policy, memory, seats, needs: Needs::default() };
    for (member, record) in cluster.members().iter().filter_map(|member| Some((member, memory.of(member.id)?))) {
        match record.health {
            Health::Unsure => survey.leave_unsure(member),
            Health::Sound if member.is_learner => survey.see_to_sound_learner(member, record),
            Health::Sound => {}
            Health::Dead if record.steady_ms < policy.settle_ms() => {
                survey.leave(Code::RepairWaits, member, "is dead, and may yet come back by itself");
            }
            Health::Dead if member.is_learner => survey.see_to_dead_learner(member),
            Health::Dead => survey.see_to_dead_voter(member)?,
        }
    }
    survey.see_to_vacancy();
    sort_by_key(&mut survey.needs.due, |need| need.kind);
    Ok(survey.needs)
}

impl<'a> Survey<'a> {
    fn leave_unsure(&mut self, member: &Member) {
        let why = "is not known to be either healthy or dead, so it is left alone";
        self.leave(Code::NotProvenDead, member, why);
    }

    fn see_to_sound_learner(&mut self, learner: &Member, record: Record) {
        match self.seat_to_vote_from(learner) {
            None => self.leave(
                Code::NotDeclared,
                learner,
                "stays a learner, since the declared cluster has no place for it as a voter",
            ),
            Some(_) if record.steady_ms < self.policy.settle_ms() => {
                self.leave(Code::RepairWaits, learner, "is a learner, and will be promoted if it stays healthy");
            }
            Some(seat) => {
                let summary = format!("Promote {}, which has caught up and is stable.", self.label(learner));
                let goal = Goal::Add { newcomer: pairs(&seat.name, &learner.peer_urls) };
                self.need(Kind::Promote, learner, summary, goal);
            }
        }
    }

    fn see_to_dead_learner(&mut self, learner: &Member) {
        let failures = |seat: &DeclaredMember| self.memory.failures(Kind::Join, &seat.name);
        let seat = self.seat_to_vote_from(learner);
        let has_rival = seat.zip(self.seats.best(failures)).is_some_and(|(own, other)| failures(other) < failures(own));
        match seat {
            _ if has_rival || self.has_stayed_dead(learner) => {
                let who = seat.map_or_else(|| self.label(learner), |seat| printable(&seat.name));
                let summary = format!("Remove the learner {who}, which is not running and holds a learner slot.");
                self.need(Kind::RemoveLearner, learner, summary, Goal::Remove { member: spell_id(learner.id) });
            }
            Some(seat) => self.need_join(seat, &learner.peer_urls, Some(learner.id)),
            None => self.leave(
                Code::RepairWaits,
                learner,
                "is a learner that is not running, and will be removed if that lasts",
            ),
        }
    }

    fn see_to_dead_voter(&mut self, voter: &Member) -> Result<()> {
        let (who, member) = (self.label(voter), spell_id(voter.id));
        // A voter without a name may have lost only that, and a first start would empty its disk.
        if voter.is_started() {
            let summary = format!("Start {who} on its own data, since it is dead.");
            self.need(Kind::Restart, voter, summary, Goal::Start { member: member.clone() });
        }
        if !self.is_given_up(voter) {
            self.leave(Code::RepairWaits, voter, "is dead, and will be replaced if that lasts");
        } else if self.memory.removals_this_hour() >= self.policy.max_replacements() as usize {
            let limit = count(self.policy.max_replacements(), "replacement");
            self.leave(
                Code::ReplacementLimit,
                voter,
                &format!("has stayed dead, but the limit of {limit} an hour has been reached"),
            );
        } else if self.can_replace(voter)? {
            let summary = format!("Remove {who} in order to replace it, since it has stayed dead.");
            self.need(Kind::RemoveVoter, voter, summary, Goal::Remove { member });
        }
        Ok(())
    }

    fn see_to_vacancy(&mut self) {
        let has_candidate = self.sight.cluster.learners().any(|learner| self.seat_to_vote_from(learner).is_some());
        let best = self.seats.best(|seat| self.memory.failures(Kind::Join, &seat.name));
        match best.filter(|_| self.seats.lacks_voter() && !has_candidate) {
            Some(seat) if self.memory.unchanged_ms() >= self.policy.settle_ms() => {
                self.need_join(seat, &seat.peer_urls, None)
            }
            Some(_) => {
                let message = "A voter is missing. One will be added once the member list has stopped changing.";
                self.needs.causes.push(Cause::new(Code::RepairWaits, &[], message));
            }
            None => {}
        }
    }

    fn seat_to_vote_from(&self, learner: &Member) -> Option<&'a DeclaredMember> {
        self.seats.of(learner).filter(|seat| self.seats.lacks_voter() && self.seats.keeps_spread(seat))
    }

    fn has_stayed_dead(&self, member: &Member) -> bool {
        let is_overdue =
            |record: Record| record.health == Health::Dead && record.dead_ms >= self.policy.dead_after_ms();
        self.memory.of(member.id).is_some_and(is_overdue)
    }

    /// A restart loses nothing, so one is always tried first.
    fn is_given_up(&self, voter: &Member) -> bool {
        self.has_stayed_dead(voter)
            && (!voter.is_started() || self.memory.failures(Kind::Restart, &spell_id(voter.id)) > 0)
    }

    /// A removal ends the member's chance to come back, which is worth it only if a newcomer could then join.
    ///
    /// etcd adds nobody while a voter is down, so the others that are given up count as removed already.
    fn can_replace(&mut self, voter: &Member) -> Result<bool> {
        let Sight { cluster, seen, options, .. } = self.sight;
        let Some(seat) = self.seats.of(voter) else { return Ok(false) };
        let mut later = cluster.clone();
        for other in cluster.voters().filter(|other| other.id != voter.id && self.is_given_up(other)) {
            later.apply(&Change::Remove { id: other.id })?;
        }
        let goal = Goal::Replace { member: spell_id(voter.id), newcomer: pairs(&seat.name, &seat.peer_urls) };
        let plan = plan_cluster(&later, seen, &goal, options)?;
        let blame = |cause: Cause| {
            let message = format!(
                "{} is not removed, since it could not be replaced. {}",
                cluster.label(voter.id),
                cause.message
            );
            Cause { message, ..cause }
        };
        self.needs.causes.extend(plan.causes.into_iter().map(blame));
        Ok(plan.answer == Answer::Fine)
    }

    fn need_join(&mut self, seat: &DeclaredMember, peer_urls: &[String], id: Option<MemberId>) {
        let summary = format!("Add {} to the cluster, since a voter is missing.", printable(&seat.name));
        let goal = Goal::Add { newcomer: pairs(&seat.name, peer_urls) };
        self.needs.due.push(Need { kind: Kind::Join, subject: seat.name.clone(), summary, goal, id });
    }

    fn need(&mut self, kind: Kind, member: &Member, summary: String, goal: Goal) {
        self.needs.due.push(Need { kind, subject: spell_id(member.id), summary, goal, id: Some(member.id) });
    }

    fn leave(&mut self, code: Code, member: &Member, predicate: &str) {
        self.needs.causes.push(Cause::new(code, &[member.id], format!("{} {predicate}.", self.label(member))));
    }

    fn label(&self, member: &Member) -> String {
        self.sight.cluster.label(member.id)
    }
}

fn pairs(name: &str, peer_urls: &[String]) -> String {
    Vec::from_iter(peer_urls.iter().map(|url| format!("{name}={url}"))).join(",")
}
