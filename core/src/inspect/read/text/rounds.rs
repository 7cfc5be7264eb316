//! The output of a loop that asks again and again. It is a history, and its last round stands.
//!
//! Two answers to one question are not yet a loop. Both are kept, to be weighed against each other.

use std::collections::BTreeMap;

use crate::MemberId;
use crate::inspect::read::address::address;
use crate::inspect::read::evidence::{EndpointReport, MemberList};
use crate::inspect::words::{list, printable};
use crate::value::sort::sort_by_key;

const LOOP: u64 = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Question {
    Status,
    Health,
    Hash,
}

/// A question, and the endpoint that it was put to.
type Asked = (Question, String);

fn asked(report: &EndpointReport) -> Option<Asked> {
    let question = match () {
        () if report.hash.is_some() => Question::Hash,
        () if report.healthy.is_some() => Question::Health,
        () => Question::Status,
    };
    let place = report.endpoint.as_deref().map(|url| address(url).into());
    Some((question, place.or(report.member_id.map(|id| id.to_string()))?))
}

struct Kept {
    /// Its place among all the reports.
    place: u64,
    /// The table, JSON value or run of lines that it came in.
    output: u64,
    report: EndpointReport,
}

#[derive(Default)]
pub(super) struct Rounds {
    /// Every report, for as long as they are not known to be a loop's.
    all: Vec<EndpointReport>,
    /// The answers of the present round of each question. A member that it lacks may be down, with its error unsaved.
    answers: BTreeMap<Question, Round>,
    /// A failure stands until its endpoint answers, since standard error may come before its round or after.
    failures: BTreeMap<Asked, Kept>,
    /// What says neither who answered nor where.
    others: Vec<Kept>,
    /// How often each question was put, and who answered it last.
    times: BTreeMap<Asked, (u64, Option<MemberId>)>,
    most_times: u64,
    reports: u64,
    output: u64,
    lists: Vec<SeenList>,
    lists_seen: u64,
    has_dropped_list: bool,
}

type Round = BTreeMap<(String, Option<MemberId>), Kept>;

struct SeenList {
    list: MemberList,
    /// When it was seen last, counted in lists and in rounds.
    place: u64,
    round: u64,
}

impl Rounds {
    pub(super) fn len(&self) -> usize {
        self.all.len().max(self.times.len() + self.others.len()) + self.lists.len()
    }

    pub(super) fn end_output(&mut self) {
        self.output += 1;
    }

    fn is_loop(&self) -> bool {
        self.most_times >= LOOP
    }

    pub(super) fn report(&mut self, report: EndpointReport) {
        self.reports += 1;
        if !self.is_loop() {
            self.all.push(report.clone());
        }
        let kept = Kept { place: self.reports, output: self.output, report };
        let (report, member) = (&kept.report, kept.report.member_id);
        let Some((question, place)) = asked(report) else {
            if !self.others.iter().rev().take(16).any(|other| other.report == *report) {
                self.others.push(kept);
            }
            return;
        };

        // One address that several members answer at, such as localhost, was asked on several machines.
        let (times, answerer) = self.times.entry((question, place.clone())).or_default();
        *times = if member.zip(*answerer).is_some_and(|(now, before)| now != before) { 1 } else { *times + 1 };
        self.most_times = self.most_times.max(*times);
        let answerer = std::mem::replace(answerer, member.or(*answerer));

        let round = self.answers.entry(question).or_default();
        if !report.is_status() && report.hash.is_none() && report.healthy != Some(true) {
            round.remove(&(place.clone(), answerer));
            self.failures.insert((question, place), kept);
            return;
        }
        self.failures.remove(&(question, place.clone()));
        if let Some(earlier) = round.get(&(place.clone(), member)).map(|earlier| earlier.output) {
            round.retain(|_, other| other.output == kept.output && earlier != kept.output);
        }
        round.insert((place, member), kept);
    }

    /// Lists that differ may be the views of different members, so one goes only when it is surely out of date.
    pub(super) fn list(&mut self, list: MemberList) {
        self.lists_seen += 1;
        let (place, round, size) = (self.lists_seen, self.most_times, list.members.len());
        match self.lists.iter_mut().find(|seen| seen.list == list) {
            Some(seen) => (seen.place, seen.round) = (place, round),
            None => self.lists.push(SeenList { list, place, round }),
        }
        let count = self.lists.len();
        // By then every member could have been asked twice.
        self.lists.retain(|seen| place - seen.place <= 2 * seen.list.members.len().max(size) as u64);
        self.has_dropped_list |= self.lists.len() < count;
    }

    /// Whether the other members were asked again and this one has no second answer, as when its error went unsaved.
    fn is_left_behind(&self, report: &EndpointReport) -> bool {
        let Some(asked) = asked(report).filter(|_| report.is_status() || report.healthy == Some(true)) else {
            return false;
        };
        let is_own = |(place, member): &(String, Option<MemberId>)| match member {
            Some(_) => *member == report.member_id,
            None => *place == asked.1,
        };
        let round = self.answers.get(&asked.0);
        !self.failures.contains_key(&asked) && round.is_some_and(|round| round.len() > 1 && !round.keys().any(is_own))
    }

    /// The lists and reports that stand, and a note if any do not.
    pub(super) fn finish(mut self) -> (Vec<MemberList>, Vec<EndpointReport>, Option<String>) {
        let is_loop = self.is_loop();
        if let Some(last) = self.lists.iter().max_by_key(|seen| seen.place).map(|seen| (seen.round, seen.list.clone()))
        {
            let count = self.lists.len();
            let is_older = |seen: &SeenList| {
                seen.round < last.0 && (seen.list.origin, seen.list.reported_by) == (last.1.origin, last.1.reported_by)
            };
            self.lists.retain(|seen| !(is_loop && is_older(seen)));
            self.has_dropped_list |= self.lists.len() < count;
        }
        let lists = std::mem::take(&mut self.lists).into_iter().map(|seen| seen.list).collect();
        let changed = if self.has_dropped_list { " The member list was different earlier." } else { "" };
        let note = (is_loop || self.has_dropped_list).then(|| {
            format!("The text has several rounds of the same commands, and only the last round counts.{changed}")
        });
        if !is_loop {
            let (left, standing): (Vec<_>, Vec<_>) =
                std::mem::take(&mut self.all).into_iter().partition(|report| self.is_left_behind(report));
            let places = list(left.iter().map(|report| printable(report.place())));
            let left = (!left.is_empty()).then(|| {
                format!("The text has two rounds of the same command. The second has no answer from {places}, so the earlier answer does not count.")
            });
            return (lists, standing, left.into_iter().chain(note).reduce(|a, b| format!("{a} {b}")));
        }
        let answers = self.answers.into_values().flat_map(BTreeMap::into_values);
        let mut kept: Vec<Kept> = answers.chain(self.failures.into_values()).chain(self.others).collect();
        sort_by_key(&mut kept, |kept| kept.place);
        (lists, kept.into_iter().map(|kept| kept.report).collect(), note)
    }
}
