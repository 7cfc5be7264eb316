//! `roster check stop`, as a gate for a tool that drains or reboots machines.

use std::thread;
use std::time::{Duration, Instant};

use clap::{ArgMatches, Args};
use raft_roster::inspect::{AdviceOptions, Answer, Drain, Evidence, Question, Verdict, check};

use super::cluster::ask;
use super::options::{DeclaredFile, duration};
use super::page::{Page, YELLOW, styled};
use super::resolver::look_up;
use super::sources::Sources;
use super::{Result, bad_input};
use crate::client::{milliseconds, user_at_host};

const PAUSE: Duration = Duration::from_secs(1);

#[derive(Args)]
pub(super) struct Gate {
    #[arg(value_name = "M", required_unless_present_any = ["host", "zone"])]
    stopped: Vec<String>,
    /// Stop every member on this host. A short name matches its FQDN. Repeatable.
    #[arg(long, value_name = "H")]
    host: Vec<String>,
    /// Stop every member in this zone of the declared cluster. Repeatable.
    #[arg(long, value_name = "Z", requires = "file")]
    zone: Vec<String>,
    #[command(flatten)]
    declared: DeclaredFile,
    /// How many failures the cluster must still survive afterwards.
    #[arg(long, value_name = "N", default_value = "0")]
    keep: u32,
    /// Answer yes for a host that runs no member, provided that its addresses are known to differ from every member's.
    #[arg(long, requires = "host")]
    allow_non_member: bool,
    /// Give a host's address instead of looking it up. Repeat it for other hosts, or for more addresses of one.
    #[arg(long, value_name = "NAME=IP")]
    resolve: Vec<String>,
    /// Do not look host names up on this machine.
    #[arg(long)]
    no_resolver: bool,
    /// Ask again until the answer is yes, for at most this long.
    #[arg(long, value_name = "TIME", value_parser = duration)]
    wait: Option<Duration>,
    /// If the answer is yes, hold the lock for this long, so that no other drain or `apply` stops a member meanwhile.
    #[arg(long, value_name = "TIME", value_parser = duration)]
    reserve: Option<Duration>,
    /// The name under which --reserve holds the lock.
    #[arg(long, value_name = "NAME", requires = "reserve")]
    holder: Option<String>,
}

impl Gate {
    /// The verdict, and the evidence for it.
    pub(super) fn ask(
        &self,
        sources: &Sources,
        matches: &ArgMatches,
        mut advice: AdviceOptions,
    ) -> Result<(Verdict, Evidence)> {
        advice.declared = self.declared.read()?;
        let judge = |evidence: &Evidence| -> Result<(Verdict, Drain)> {
            let drain = self.drain(evidence, sources.cluster.command_timeout);
            Ok((check(evidence, &Question::Drain { drain: drain.clone() }, &advice)?, drain))
        };
        if self.wait.is_none() && self.reserve.is_none() {
            let evidence = sources.gather(matches)?.evidence;
            return Ok((judge(&evidence)?.0, evidence));
        }

        let cluster = sources.cluster.settle(matches);
        if !cluster.is_named() || !sources.paths.is_empty() {
            return bad_input("--wait and --reserve need a live cluster: give --endpoints or --preset, and no --from.");
        }
        let (client, began, mut told) = (cluster.client()?, Instant::now(), Vec::new());
        // Without the process in its name, a drain that is tried again renews its own reservation.
        let holder = self.holder.clone().unwrap_or_else(|| format!("a drain ({})", user_at_host()));
        loop {
            let evidence = ask(&client)?;
            let (mut verdict, drain) = judge(&evidence)?;
            if let (Answer::Fine, Some(time)) = (verdict.answer, self.reserve) {
                verdict = client.reserve(drain, advice.clone(), &holder, milliseconds(time))?;
            }
            let left = self.wait.unwrap_or_default().saturating_sub(began.elapsed());
            if verdict.answer == Answer::Fine || left.is_zero() {
                return Ok((verdict, evidence));
            }
            if told != verdict.reasons {
                Page::errors().hang(styled("Waiting: ", YELLOW), verdict.reasons.join(" "));
                told = verdict.reasons;
            }
            thread::sleep(PAUSE.min(left));
        }
    }

    fn drain(&self, evidence: &Evidence, limit: Duration) -> Drain {
        let mut drain = Drain::default();
        (drain.members, drain.hosts, drain.zones) = (self.stopped.clone(), self.host.clone(), self.zone.clone());
        (drain.keep, drain.allow_non_member, drain.addresses) =
            (self.keep, self.allow_non_member, self.resolve.clone());
        if self.resolve.is_empty() && !self.no_resolver {
            for (name, addresses) in look_up(drain.names_to_resolve(evidence).iter(), limit) {
                drain.addresses.extend(addresses.iter().map(|address| format!("{name}={address}")));
            }
        }
        drain
    }
}
