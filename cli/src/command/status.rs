//! `roster status`

use clap::{ArgMatches, Args, ValueEnum};
use raft_roster::inspect::{
    DeclaredCluster, EndpointReport, Evidence, Expectations, MemberStatus, Severity, StatusReport, expect, status,
};

use super::metrics::Metrics;
use super::options::{DeclaredFile, Health, Json, count};
use super::page::{BOLD, CYAN, Cell, DIM, GREEN, Page, RED, styled};
use super::parts::{answer_in_json, exit_code, known, minor, name_of, unknown, unmet};
use super::sources::Sources;
use super::{Result, nagios};

/// Show the members, the quorum, and what is wrong.
///
/// A member M is a name, an ID in hex or decimal, a URL or a host.
#[derive(Args)]
pub(super) struct Status {
    #[command(flatten)]
    health: Health,
    #[command(flatten)]
    declared: DeclaredFile,
    /// Show every finding in full.
    #[arg(long)]
    verbose: bool,
    /// Exit with 1 if a finding is at least this severe. Findings that matter only for an upgrade do not count.
    #[arg(long, value_enum, value_name = "SEVERITY", ignore_case = true)]
    fail_on: Option<FailOn>,
    /// Exit with 1 unless the cluster can survive this many more failures.
    #[arg(long, value_name = "N", value_parser = count)]
    min_tolerance: Option<u32>,
    /// Exit with 1 unless the cluster has exactly this many voters.
    #[arg(long, value_name = "N", value_parser = count)]
    expect_voters: Option<u32>,
    /// Print the status in another format.
    #[arg(long, value_enum, ignore_case = true, conflicts_with = "is_wanted")]
    format: Option<StatusFormat>,
    #[command(flatten)]
    json: Json,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, ValueEnum)]
enum FailOn {
    Blocking,
    Warning,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum StatusFormat {
    /// One line, with Nagios's exit codes.
    Nagios,
    /// Metrics, as for node_exporter's textfile collector.
    Prometheus,
    /// A YAML file that declares the present voters and version, for `plan -f` and `apply -f`.
    Spec,
}

/// The cluster as it is, with the zones and the unused spares of the file, which etcd does not know.
fn redeclared(report: &StatusReport, file: Option<&DeclaredCluster>) -> Result<DeclaredCluster> {
    let mut now = report.declared()?;
    if let Some(file) = file {
        now.members.iter_mut().for_each(|it| it.zone = file.zone_of(&it.name, &it.peer_urls).map(String::from));
        let is_used = |name: &String, urls: &[String]| {
            now.members.iter().any(|it| it.name == *name || it.peer_urls.iter().any(|url| urls.contains(url)))
        };
        now.spares = file.spares.iter().filter(|spare| !is_used(&spare.name, &spare.peer_urls)).cloned().collect();
    }
    Ok(now)
}

impl Status {
    pub(super) fn run(mut self, matches: &ArgMatches) -> Result<u8> {
        self.sources.cluster.reads_metrics = true;
        let (evidence, report, declared) = match self.look(matches) {
            Err(failure) if self.format == Some(StatusFormat::Nagios) => return nagios::fail(failure),
            looked => looked?,
        };
        match self.format {
            Some(StatusFormat::Nagios) => nagios::answer(&report),
            Some(StatusFormat::Prometheus) => {
                Metrics::of(&report, &evidence.certificates).print().map(|()| exit_code(report.answer))
            }
            Some(StatusFormat::Spec) => {
                let mut page = Page::output();
                redeclared(&report, declared.as_ref())?.to_yaml().lines().for_each(|line| page.line(line));
                page.finish(exit_code(report.answer))
            }
            None if self.json.is_wanted => answer_in_json(&report, report.answer),
            None => self.show(&report, &evidence),
        }
    }

    fn look(&self, matches: &ArgMatches) -> Result<(Evidence, StatusReport, Option<DeclaredCluster>)> {
        let mut advice = self.health.advice();
        advice.declared = self.declared.read()?;
        let evidence = self.sources.gather(matches)?.evidence;
        let mut expectations = Expectations::default();
        (expectations.min_tolerance, expectations.voters) = (self.min_tolerance, self.expect_voters);
        expectations.fail_on = self.fail_on.map(|fail_on| match fail_on {
            FailOn::Blocking => Severity::Blocking,
            FailOn::Warning => Severity::Warning,
        });
        let report = expect(&status(&evidence, &advice)?, &expectations);
        Ok((evidence, report, advice.declared))
    }

    fn show(&self, report: &StatusReport, evidence: &Evidence) -> Result<u8> {
        let mut page = Page::output();
        show_cluster(&mut page, report, evidence);
        page.answer(report.answer, &report.summary);
        unmet(report).for_each(|sentence| page.answer(report.answer, sentence));
        let (brief, full): (Vec<_>, Vec<_>) = report.findings.iter().partition(|it| it.background && !self.verbose);
        page.findings(full);
        let mut codes: Vec<String> = brief.iter().map(|finding| name_of(finding.code)).collect();
        codes.dedup();
        if !codes.is_empty() {
            page.gap();
            page.say(styled(
                format!("Some findings matter only before an upgrade: {}. --verbose shows them.", codes.join(", ")),
                DIM,
            ));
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
    // A database is worth a column once it takes a hundredth of its quota.
    let fullness = |member: &MemberStatus| Some(member.db_size?.saturating_mul(100) / member.db_quota?.max(1));
    let columns: [Column; 10] = [
        ("NAME", &name),
        ("ID", &|member| member.id.to_string().into()),
        ("ROLE", &role),
        ("ENDPOINT", &|member| known(report.members_source.is_none().then(|| member.endpoints.join(" ")))),
        ("HEALTH", &health),
        ("ETCD", &|member| known(member.binary_version.as_ref())),
        ("INDEX", &|member| known(member.raft_index)),
        ("QUOTA USED", &|member| known(fullness(member).filter(|&it| it > 0).map(|it| format!("{it}%")))),
        ("PEER URLS", &|member| known(member.peer_urls.as_ref().map(|urls| urls.join(" ")))),
        ("ERRORS", &|member| member.errors.join("; ").into()),
    ];
    // That health is unknown is news. That the rest is, is not.
    let says_something = |cell: Cell| cell != unknown() && !cell.0.is_empty();
    let is_shown = |(title, cell): &Column| *title == "HEALTH" || members.iter().any(|&m| says_something(cell(m)));
    let (titles, cells): (Vec<_>, Vec<_>) = columns.into_iter().filter(is_shown).unzip();
    page.table(&titles, members.iter().map(|member| cells.iter().map(|cell| cell(member)).collect()));
}
