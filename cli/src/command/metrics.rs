//! A status in Prometheus's text format. What is unknown has no sample.

use std::collections::BTreeMap;
use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use raft_roster::inspect::{Answer, Certificate, MemberStatus, StatusReport};

use super::page::harmless;
use super::parts::name_of;
use super::{Failure, Result};

pub(super) type Labels = Vec<(&'static str, String)>;

#[derive(Default)]
pub(super) struct Metrics(pub(super) String);

impl Metrics {
    pub(super) fn of(report: &StatusReport, certificates: &[Certificate]) -> Self {
        let mut metrics = Self::default();
        metrics.add_cluster(report);
        metrics.add_members(report);
        let mut findings: BTreeMap<Labels, u32> = BTreeMap::new();
        for finding in &report.findings {
            let (code, severity) = (name_of(finding.code), name_of(finding.severity));
            let labels = vec![("code", code), ("severity", severity), ("background", finding.background.to_string())];
            *findings.entry(labels).or_default() += 1;
        }
        metrics.add("findings", "How many findings there are with this code.", findings);
        let expiry =
            |it: &Certificate| (vec![("kind", name_of(it.kind)), ("source", it.source.clone())], it.expires_in_s);
        metrics.add(
            "certificate_expires_in_seconds",
            "The time until a certificate expires.",
            certificates.iter().map(expiry),
        );
        metrics
    }

    fn add_cluster(&mut self, report: &StatusReport) {
        let is_answer = |answer| (vec![("answer", name_of(answer))], u8::from(report.answer == answer));
        self.add(
            "status",
            "1 for the answer that `roster status` gives, and 0 for the others.",
            [Answer::Fine, Answer::Blocked, Answer::Unknown].map(is_answer),
        );
        let version = report.cluster_version.as_ref().map(ToString::to_string).unwrap_or_default();
        let info = report.cluster_id.map(|id| (vec![("cluster_id", id.to_string()), ("version", version)], 1));
        self.add("cluster_info", "The cluster's ID and version.", info);
        let votes = report.votes;
        for (name, help, value) in [
            ("has_quorum", "1 if a quorum of voters is up.", votes.and_then(|it| it.has_quorum).map(u32::from)),
            ("quorum", "How many votes a commit needs.", report.quorum),
            ("voters", "How many members vote.", votes.map(|it| it.voters)),
            ("voters_up", "How many voters are known to be up.", votes.map(|it| it.up)),
            ("failure_tolerance", "How many more voters may fail.", report.failure_tolerance),
        ] {
            self.add(name, help, value.map(|value| (Vec::new(), value)));
        }
    }

    fn add_members(&mut self, report: &StatusReport) {
        let leader = report.members.iter().find(|member| Some(member.id) == report.leader);
        let flag = |holds: Option<bool>| holds.map(u64::from);
        type Gauge<'a> = (&'a str, &'a str, &'a dyn Fn(&MemberStatus) -> Option<u64>);
        let gauges: [Gauge; 10] = [
            ("up", "1 if the member follows the leader, or runs while there is none.", &|it| flag(it.up)),
            ("reachable", "1 if the member answers roster.", &|it| flag(it.reachable.holds)),
            ("reliable", "1 if the member is up, has caught up, and has good data.", &|it| flag(it.reliable.holds)),
            ("heard_by_leader", "1 if the leader hears from the member.", &|it| flag(it.heard_by_leader)),
            ("is_leader", "1 if the member is the leader.", &|it| flag(report.leader.map(|leader| leader == it.id))),
            ("is_learner", "1 if the member is a learner.", &|it| flag(it.is_learner)),
            ("lag_entries", "How far the member's commit index is behind the leader's.", &|it| {
                Some(leader?.raft_index?.saturating_sub(it.raft_index?))
            }),
            ("db_size_bytes", "The size of the member's database file.", &|it| it.db_size),
            ("db_size_in_use_bytes", "The part of the member's database that is in use.", &|it| it.db_size_in_use),
            ("db_quota_bytes", "The database size at which the member raises NOSPACE.", &|it| it.db_quota),
        ];
        for (name, help, value) in gauges {
            let labels =
                |it: &MemberStatus| vec![("id", it.id.to_string()), ("name", it.name.clone().unwrap_or_default())];
            let samples = report.members.iter().filter_map(|member| Some((labels(member), value(member)?)));
            self.add(&format!("member_{name}"), help, samples);
        }
    }

    /// As Prometheus has it, a name that ends in `_total` is a counter's.
    pub(super) fn add(&mut self, name: &str, help: &str, samples: impl IntoIterator<Item = (Labels, impl Display)>) {
        let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
        for (at, (labels, value)) in samples.into_iter().enumerate() {
            if at == 0 {
                let _ = write!(self.0, "# HELP roster_{name} {help}\n# TYPE roster_{name} {kind}\n");
            }
            let quote = |text: &str| harmless(text).replace('\\', "\\\\").replace('"', "\\\"");
            let pairs: Vec<String> =
                labels.iter().map(|(label, text)| format!("{label}=\"{}\"", quote(text))).collect();
            let labels = if pairs.is_empty() { String::new() } else { format!("{{{}}}", pairs.join(",")) };
            let _ = writeln!(self.0, "roster_{name}{labels} {value}");
        }
    }

    pub(super) fn print(&self) -> Result<()> {
        io::stdout().write_all(self.0.as_bytes()).map_err(Failure::Output)
    }
}
