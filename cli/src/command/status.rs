//! `roster status`

use clap::{ArgMatches, Args};
use raft_roster::inspect::{EndpointReport, Evidence, MemberStatus, StatusReport, status};

use super::Result;
use super::options::{Health, Json};
use super::page::{BOLD, CYAN, Cell, DIM, GREEN, Page, RED, styled};
use super::parts::{answer_in_json, exit_code, known, minor, name_of, unknown};
use super::sources::Sources;

/// Show the members, the quorum, and what is wrong.
///
/// A member M is a name, an ID in hex or decimal, a URL or a host.
#[derive(Args)]
pub(super) struct Status {
    #[command(flatten)]
    health: Health,
    /// Show every finding in full.
    #[arg(long)]
    verbose: bool,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    sources: Sources,
}

impl Status {
    pub(super) fn run(&self, matches: &ArgMatches) -> Result<u8> {
        let evidence = self.sources.gather(matches)?.evidence;
        let report = status(&evidence, &self.health.advice())?;
        if self.json.is_wanted {
            return answer_in_json(&report, report.answer);
        }
        let mut page = Page::output();
        show_cluster(&mut page, &report, &evidence);
        page.answer(report.answer, &report.summary);
        let (brief, full): (Vec<_>, Vec<_>) = report.findings.iter().partition(|it| it.background && !self.verbose);
        page.findings(full);
        let mut codes: Vec<String> = brief.iter().map(|finding| name_of(finding.code)).collect();
        codes.dedup();
        if !codes.is_empty() {
            page.gap();
            page.say(styled(format!("Before an upgrade, see also {}. --verbose shows them.", codes.join(", ")), DIM));
        }
        page.small_print(&report.assumptions, &report.notes);
        page.finish(exit_code(report.answer))
    }
}

fn show_cluster(page: &mut Page, report: &StatusReport, evidence: &Evidence) {
    let facts = [
        Some(report.cluster_id.map_or("Cluster ID unknown".into(), |id| format!("Cluster {id}"))),
        report.cluster_version.as_ref().map(|version| format!("version {}", minor(version))),
        report.downgrade_target.as_ref().map(|target| format!("downgrading to {}", minor(target))),
    ];
    page.say(styled(facts.into_iter().flatten().collect::<Vec<_>>().join(", "), BOLD));
    for disk in &evidence.disks {
        disk.member_id.iter().for_each(|id| page.say(format!("{} is the data of member {id}.", disk.source)));
    }
    page.gap();
    if !report.members.is_empty() {
        show_members(page, report);
    }
    if !report.other_endpoints.is_empty() {
        let row = |other: &EndpointReport| {
            let result = if other.errors.is_empty() { "answered".into() } else { other.errors.join("; ") };
            vec![other.endpoint.as_deref().unwrap_or_default().into(), result.into()]
        };
        page.gap();
        page.table(&["OTHER ENDPOINT", "RESULT"], report.other_endpoints.iter().map(row));
    }
    let removed: Vec<String> = report.removed_ids.iter().flatten().map(ToString::to_string).collect();
    page.gap();
    page.hang(styled("Removed: ", DIM), styled(removed.join(", "), DIM));
}

fn show_members(page: &mut Page, report: &StatusReport) {
    let mut members: Vec<&MemberStatus> = report.members.iter().collect();
    members
        .sort_by_key(|member| (member.name.as_deref().is_none_or(str::is_empty), member.name.as_deref().unwrap_or("")));
    let name = |member: &MemberStatus| match member.name.as_deref() {
        Some("") => styled("(no name)", DIM),
        name => known(name),
    };
    let role = |member: &MemberStatus| match member.is_learner {
        _ if report.leader == Some(member.id) => styled("leader", BOLD),
        Some(true) => styled("learner", CYAN),
        Some(false) => "voter".into(),
        None => unknown(),
    };
    let health = |member: &MemberStatus| match member.up {
        Some(true) => styled("up", GREEN),
        Some(false) => styled("down", RED),
        None => unknown(),
    };
    type Column<'a> = (&'a str, &'a dyn Fn(&MemberStatus) -> Cell);
    let columns: [Column; 9] = [
        ("NAME", &name),
        ("ID", &|member| member.id.to_string().into()),
        ("ROLE", &role),
        ("ENDPOINT", &|member| known(report.members_source.is_none().then(|| member.endpoints.join(" ")))),
        ("HEALTH", &health),
        ("ETCD", &|member| known(member.binary_version.as_ref())),
        ("INDEX", &|member| known(member.raft_index)),
        ("PEER URLS", &|member| known(member.peer_urls.as_ref().map(|urls| urls.join(" ")))),
        ("ERRORS", &|member| member.errors.join("; ").into()),
    ];
    // That health is unknown is news. That the rest is, is not.
    let says_something = |cell: Cell| cell != unknown() && !cell.0.is_empty();
    let is_shown = |(title, cell): &Column| *title == "HEALTH" || members.iter().any(|&m| says_something(cell(m)));
    let (titles, cells): (Vec<_>, Vec<_>) = columns.into_iter().filter(is_shown).unzip();
    page.table(&titles, members.iter().map(|member| cells.iter().map(|cell| cell(member)).collect()));
}
