//! `roster check`

use clap::{ArgMatches, Args, Subcommand};
use raft_roster::inspect::{Answer, Evidence, Question, Verdict, Votes, check};

use super::Result;
use super::gate::Gate;
use super::options::{Health, Json, Server};
use super::page::{Cell, GREEN, Page, RED, YELLOW, styled};
use super::parts::{answer_in_json, exit_code, known, split_at_commas};
use super::sources::Sources;

/// Ask whether etcd will accept a change, and whether it is safe.
///
/// Nothing is changed. A member M is a name, an ID in hex or decimal, a URL or a host.
#[derive(Args)]
pub(super) struct Check {
    #[command(subcommand)]
    question: Asked,
    #[command(flatten)]
    health: Health,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Subcommand)]
enum Asked {
    /// Add a member with these peer URLs.
    Add {
        #[arg(value_name = "URL", required = true)]
        urls: Vec<String>,
        /// Add it as a learner, which has no vote.
        #[arg(long)]
        learner: bool,
    },
    /// Remove a member.
    Remove {
        #[arg(value_name = "M")]
        member: String,
    },
    /// Give a learner a vote.
    Promote {
        #[arg(value_name = "M")]
        member: String,
    },
    /// Replace a member's peer URLs.
    Update {
        #[arg(value_name = "M")]
        member: String,
        #[arg(value_name = "URL", required = true)]
        urls: Vec<String>,
    },
    /// Stop these members, or all those on these hosts or in these zones, at the same time.
    Stop(Gate),
    /// Enable a downgrade to a version such as 3.5.
    Downgrade {
        #[arg(value_name = "V")]
        target: String,
    },
}

impl Check {
    fn ask(&self, matches: &ArgMatches) -> Result<(Verdict, Evidence)> {
        let advice = self.server.add_to(self.health.advice());
        let question = match &self.question {
            Asked::Stop(gate) => return gate.ask(&self.sources, matches, advice),
            Asked::Add { urls, learner } => Question::Add { peer_urls: split_at_commas(urls), is_learner: *learner },
            Asked::Remove { member } => Question::Remove { member: member.clone() },
            Asked::Promote { member } => Question::Promote { member: member.clone() },
            Asked::Update { member, urls } => {
                Question::Update { member: member.clone(), peer_urls: split_at_commas(urls) }
            }
            Asked::Downgrade { target } => Question::Downgrade { version: target.clone() },
        };
        let evidence = self.sources.gather(matches)?.evidence;
        Ok((check(&evidence, &question, &advice)?, evidence))
    }

    pub(super) fn run(&self, matches: &ArgMatches) -> Result<u8> {
        let (verdict, evidence) = self.ask(matches)?;
        if self.json.is_wanted {
            return answer_in_json(&verdict, verdict.answer);
        }
        let mut page = Page::output();
        page.answer(verdict.answer, &verdict.summary);
        page.gap();
        if !matches!(self.question, Asked::Stop(_)) {
            page.hang("etcd accepts  ", yes_or_no(verdict.etcd_accepts));
        }
        verdict.etcd_error.iter().for_each(|error| page.hang("etcd says     ", error));
        page.hang("safe          ", yes_or_no(verdict.safe));
        page.gap();
        let moments = [("before", verdict.before), ("after", verdict.after)];
        let rows: Vec<_> = moments.into_iter().filter_map(|(moment, votes)| Some(row(moment, votes?))).collect();
        if !rows.is_empty() {
            page.table(&["", "VOTERS", "NEEDED", "UP", "MAY FAIL"], rows);
        }
        page.list("Why", &verdict.reasons);
        page.list(if verdict.answer == Answer::Fine { "Advice" } else { "Instead" }, &verdict.instead);
        page.small_print(&verdict.assumptions, &evidence.notes);
        page.finish(exit_code(verdict.answer))
    }
}

fn yes_or_no(answer: Option<bool>) -> Cell {
    match answer {
        Some(true) => styled("yes", GREEN),
        Some(false) => styled("no", RED),
        None => styled("unknown", YELLOW),
    }
}

fn row(moment: &str, votes: Votes) -> Vec<Cell> {
    let up =
        if votes.unknown > 0 { format!("{} to {}", votes.up, votes.up + votes.unknown) } else { votes.up.to_string() };
    let spare = if votes.has_quorum == Some(false) { styled("no quorum", RED) } else { known(votes.failure_tolerance) };
    vec![moment.into(), votes.voters.to_string().into(), votes.quorum.to_string().into(), up.into(), spare]
}
