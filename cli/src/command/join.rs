//! `roster join`

use std::net::IpAddr;
use std::path::PathBuf;

use clap::{ArgMatches, Args, ValueEnum};
use raft_roster::MemberId;
use raft_roster::inspect::{
    FindingCode, JoinOptions, JoinSettings, JoinVerdict, Loader, MemberVerdict, Note, check_join,
};

use super::files::{is_standard_input, merged_settings};
use super::options::{Down, Format, Json};
use super::page::{BOLD, Page, styled};
use super::parts::{answer_in_json, exit_code};
use super::resolver::look_up;
use super::sources::Sources;
use super::{Result, bad_input};

/// Ask whether a member with these settings will join.
///
/// The member is taken to start on an empty disk. If it will not join, this says why, and prints flags that work.
#[derive(Args)]
pub(super) struct Join {
    /// etcd's flags, after `--`.
    #[arg(value_name = "ETCD_FLAGS")]
    flags: Vec<String>,
    /// An environment file, systemd unit, script, etcd's YAML, Compose file or manifest. Repeatable.
    #[arg(long, value_name = "PATH")]
    config: Vec<PathBuf>,
    /// The program that loads the environment file, if no --config shows that.
    #[arg(long, value_enum, ignore_case = true)]
    loaded_by: Option<LoaderName>,
    /// The release of etcd that the member runs.
    #[arg(long, value_name = "V")]
    etcd_version: Option<String>,
    /// What a host name resolves to on the member's machine. Leave the IP out if it does not resolve. Repeatable. Implies --no-resolver.
    #[arg(long, value_name = "NAME=IP", value_parser = address)]
    resolve: Vec<(String, Option<IpAddr>)>,
    /// Do not look host names up on this machine.
    #[arg(long)]
    no_resolver: bool,
    #[command(flatten)]
    down: Down,
    #[command(flatten)]
    format: Format,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, ValueEnum)]
enum LoaderName {
    Shell,
    Systemd,
    Docker,
    Compose,
}

fn address(text: &str) -> Result<(String, Option<IpAddr>), String> {
    let (name, address) = text.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or("expected NAME=IP")?;
    let address = (!address.is_empty()).then(|| address.trim_matches(['[', ']']).parse());
    Ok((name.into(), address.transpose().map_err(|_| "expected an IP address after the =")?))
}

impl Join {
    pub(super) fn run(&self, matches: &ArgMatches) -> Result<u8> {
        let settings = self.settings()?;
        let evidence = self.sources.gather_any(matches)?.evidence;
        if self.flags.is_empty() && self.config.is_empty() && evidence.settings.is_none() {
            return bad_input(
                "Give the member's settings: etcd's flags after --, --config PATH, or --from with a log of the member \
                 that has the line \"starting an etcd server\".",
            );
        }
        let mut options = JoinOptions::default();
        options.etcd_version.clone_from(&self.etcd_version);
        options.loader = self.loaded_by.map(|name| match name {
            LoaderName::Shell => Loader::Shell,
            LoaderName::Systemd => Loader::Systemd,
            LoaderName::Docker => Loader::Docker,
            LoaderName::Compose => Loader::Compose,
        });
        options.down.clone_from(&self.down.members);
        options.addresses.extend(self.resolve.iter().cloned());

        let mut verdict = check_join(&evidence, &settings, &options)?;
        while self.resolve.is_empty() && !self.no_resolver {
            let names = verdict.unresolved_hosts.iter().filter(|name| !options.addresses.contains_key(*name));
            let more = look_up(names, self.sources.cluster.command_timeout);
            if more.is_empty() {
                break;
            }
            // Go prefers IPv4.
            let best = |(name, all): (String, Vec<IpAddr>)| (name, all.into_iter().min_by_key(IpAddr::is_ipv6));
            options.addresses.extend(more.into_iter().map(best));
            verdict = check_join(&evidence, &settings, &options)?;
        }

        if self.json.is_wanted {
            answer_in_json(&verdict, verdict.answer)
        } else {
            self.show(&verdict, &evidence.notes)
        }
    }

    fn settings(&self) -> Result<JoinSettings> {
        if [&self.config, &self.sources.paths].iter().all(|paths| paths.iter().any(|path| is_standard_input(path))) {
            return bad_input("Standard input cannot be both --config and --from.");
        }
        let mut settings = merged_settings(&self.config)?.unwrap_or_default();
        settings.merge(JoinSettings::from_args(&self.flags));
        Ok(settings)
    }

    fn show(&self, verdict: &JoinVerdict, notes: &[Note]) -> Result<u8> {
        let mut page = Page::output();
        let summary = match verdict.will_join {
            _ if verdict.members.is_empty() => outcome(verdict.will_join, verdict.member_id),
            Some(true) => "Every member will join, and their settings agree.".into(),
            Some(false) => "Not every member will join.".into(),
            None => "Too little is known to say whether every member will join.".into(),
        };
        let is_apart = verdict.findings.iter().any(|finding| finding.code == FindingCode::SeparateClusters);
        let is_started = is_apart && verdict.will_join == Some(true);
        page.answer(
            verdict.answer,
            if is_started { "Every member will start, but they will form separate clusters." } else { &summary },
        );
        for MemberVerdict { name, will_join, member_id, .. } in &verdict.members {
            page.hang(format!("  {name}: "), outcome(*will_join, *member_id));
        }
        verdict.etcd_error.iter().for_each(|error| page.hang("etcd logs: ", error));
        page.findings(&verdict.findings);
        page.list(
            "For an answer, add these options",
            verdict.unresolved_hosts.iter().map(|name| format!("--resolve {name}=IP")),
        );
        if !verdict.flags.is_empty() {
            let title =
                if verdict.will_join == Some(true) { "Settings" } else { "Settings to use after the steps above" };
            page.gap();
            page.say(styled(title, BOLD));
            page.flags(&verdict.flags, self.format.get(), "  ")?;
        }
        for member in verdict.members.iter().filter(|it| it.will_join == Some(false) && !it.flags.is_empty()) {
            page.gap();
            page.say(styled(format!("Settings for {} to use after the steps above", member.name), BOLD));
            page.flags(&member.flags, self.format.get(), "  ")?;
        }
        page.small_print(&verdict.assumptions, notes);
        page.finish(exit_code(verdict.answer))
    }
}

fn outcome(will_join: Option<bool>, id: Option<MemberId>) -> String {
    let who = id.map(|id| format!(", as member {id}")).unwrap_or_default();
    match will_join {
        Some(true) => format!("It will join{who}."),
        Some(false) => "It will not join.".into(),
        None => "Too little is known to say whether it will join.".into(),
    }
}
