//! `roster apply`

use clap::{ArgMatches, Args};
use raft_roster::MemberId;
use raft_roster::inspect::{ApplierOptions, Goal};

use super::cluster::{Cluster, ask};
use super::conduct::Conduct;
use super::goal::{Wanted, advice_for, switch};
use super::options::{Down, Server};
use super::page::{Page, YELLOW, styled};
use super::sources::Sources;
use super::{Result, bad_input};
use crate::client::Client;

/// Carry out the steps to a goal on a live cluster.
///
/// roster sends the requests to etcd itself. When a member must be started, stopped or given another binary, it runs
/// --hook, or else tells you and waits. You can interrupt it at any point, and resume with the command that it prints.
#[derive(Args)]
pub(super) struct Apply {
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    conduct: Conduct,
    /// Go on even if a restart must interrupt the quorum.
    #[arg(long)]
    allow_downtime: bool,
    /// Stop at the first step that you must do yourself, such as starting a member. Print it, and exit with 4.
    #[arg(long, conflicts_with = "hook")]
    once: bool,
    /// Stop before upgrading the last member, after which the old binary cannot simply be put back.
    #[arg(long)]
    no_irreversible: bool,
    #[command(flatten)]
    down: Down,
    #[command(flatten)]
    server: Server,
    #[command(flatten)]
    sources: Sources,
}

impl Apply {
    pub(super) fn run(&self, matches: &ArgMatches) -> Result<u8> {
        let cluster = self.sources.cluster.settle(matches);
        if !cluster.is_named() {
            return bad_input("Give --endpoints URL or --preset NAME. There is no default endpoint.");
        }
        let (goal, client) = (self.wanted.goal()?, cluster.client()?);
        let options = self.options(&goal, &cluster, &client, &mut self.conduct.page())?;
        self.conduct.carry_out(&client, goal, options)
    }

    /// The command that resumes names members by ID, which takes a look of its own.
    fn options(&self, goal: &Goal, cluster: &Cluster, client: &Client, page: &mut Page) -> Result<ApplierOptions> {
        let mut options = ApplierOptions::default();
        options.stored = self.sources.read_files()?;
        let live = ask(client)?;
        let mut evidence = options.stored.clone();
        evidence.merge(live.clone());
        let advice = advice_for(goal, self.server.add_to(self.down.advice())).pinned(&evidence)?;

        let listed: Vec<MemberId> = live.lists.iter().flat_map(|list| &list.members).map(|member| member.id).collect();
        for member in advice.down.iter().chain(&advice.via).filter(|_| !listed.is_empty()) {
            if !member.trim_start_matches("0x").parse().is_ok_and(|id| listed.contains(&id)) {
                page.say(styled(format!("{member} is not a member, so the option that names it is ignored."), YELLOW));
            }
        }

        let resume_args = [
            self.sources.resume_args(),
            switch("allow-downtime", self.allow_downtime),
            switch("once", self.once),
            switch("no-irreversible", self.no_irreversible),
        ]
        .concat();
        options.plan = self.wanted.options(cluster, advice, resume_args)?;
        options.allow_downtime = self.allow_downtime;
        (options.until_yours, options.no_irreversible) = (self.once, self.no_irreversible);
        Ok(options)
    }
}
