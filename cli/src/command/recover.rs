//! `roster recover`

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args};
use raft_roster::Error;
use raft_roster::inspect::{
    AdviceOptions, ApplierOptions, DeclaredCluster, Evidence, Goal, PlanOptions, Recovery, Remnant, Sighting, plan,
    plan_restore, status,
};

use super::cluster::ask;
use super::conduct::Conduct;
use super::files::is_standard_input;
use super::goal::{Marks, advice_for, repeated, with_access};
use super::options::DeclaredFile;
use super::page::{BOLD, CYAN, Cell, DIM, GREEN, Page, RED, YELLOW, styled};
use super::parts::{answer_in_json, exit_code, known, name_of};
use super::plan::{INDENT, show};
use super::sources::{Gathered, Sources};
use super::{Result, bad_input};

/// Plan the recovery from a lost quorum, and with --hook carry it out.
///
/// Members that still have their data are started first. If they are too few for a quorum, the one with the most
/// complete log is started with --force-new-cluster, and the others are added again. A member M is a name, an ID in hex
/// or decimal, a URL or a host.
#[derive(Args)]
pub(super) struct Recover {
    /// The voters that the cluster should end up with. By default they are those in -f, or else the present ones.
    #[arg(value_name = "NAME=URL,", conflicts_with = "file")]
    pairs: Vec<String>,
    #[command(flatten)]
    file: DeclaredFile,
    /// Say that this member's data is gone for good. Make sure that it is not merely unreachable. Repeatable.
    #[arg(long, value_name = "M")]
    lost: Vec<String>,
    /// Recover from this snapshot instead, by printing the restore command for each member.
    #[arg(long, value_name = "FILE", conflicts_with_all = ["hook", "marks"])]
    snapshot: Option<PathBuf>,
    #[command(flatten)]
    marks: Marks,
    #[command(flatten)]
    conduct: Conduct,
    #[command(flatten)]
    sources: Sources,
}

impl Recover {
    pub(super) fn run(mut self, matches: &ArgMatches) -> Result<u8> {
        let cluster = match self.pairs.is_empty() {
            true => self.file.read()?,
            false => Some(DeclaredCluster::from_pairs(&self.pairs.join(","))?),
        };
        let goal = self.marks.add_to(Goal::Recover { cluster, marks: String::new() })?;
        let mut advice = advice_for(&goal, AdviceOptions::default());
        advice.lost.clone_from(&self.lost);
        self.sources.paths.extend(self.snapshot.clone());
        self.sources.cluster.reads_start_times = true;
        match (&self.snapshot, self.conduct.hook()?) {
            (Some(snapshot), _) => self.restore(matches, snapshot, &advice),
            (None, Some(_)) => self.carry_out(matches, goal, &advice),
            (None, None) if self.conduct.yes => {
                bad_input("--yes needs --hook. Without a hook, recover only prints the plan.")
            }
            (None, None) => self.plan(matches, &goal, &advice),
        }
    }

    fn plan(&self, matches: &ArgMatches, goal: &Goal, advice: &AdviceOptions) -> Result<u8> {
        let Gathered { evidence, cluster, endpoints } = self.sources.gather(matches)?;
        let resume_args =
            [repeated("endpoints", endpoints.map(|urls| urls.join(","))), self.sources.resume_args()].concat();
        let plan = plan(
            &evidence,
            goal,
            &with_access(PlanOptions::default(), &cluster, pinned(advice, &evidence)?, resume_args),
        )?;
        if self.conduct.json.is_wanted {
            return answer_in_json(&plan, plan.answer);
        }
        let title = "To see the remaining steps at any point, run this. Add --hook PROGRAM to carry them out";
        show(&plan, self.conduct.format.get(), title, &evidence.notes)
    }

    fn carry_out(&self, matches: &ArgMatches, goal: Goal, advice: &AdviceOptions) -> Result<u8> {
        let cluster = self.sources.cluster.settle(matches);
        if !cluster.is_named() {
            return bad_input(
                "Give the members' client URLs with --endpoints or --preset, even if none of them answers.",
            );
        }
        let (client, mut options) = (cluster.client()?, ApplierOptions::default());
        options.stored = self.sources.read_files()?;
        let mut evidence = options.stored.clone();
        evidence.merge(ask(&client)?);
        options.plan = with_access(options.plan, &cluster, pinned(advice, &evidence)?, self.sources.resume_args());
        // The cluster is down already, and a lone member is down again while it is restarted.
        options.allow_downtime = true;
        self.conduct.carry_out(&client, goal, options)
    }

    fn restore(&self, matches: &ArgMatches, snapshot: &Path, advice: &AdviceOptions) -> Result<u8> {
        if is_standard_input(snapshot) || snapshot.is_dir() {
            return bad_input("--snapshot takes the file that `etcdctl snapshot save` wrote.");
        }
        let evidence = self.sources.gather(matches)?.evidence;
        let path = snapshot.display().to_string();
        if !evidence.disks.iter().any(|disk| disk.source == path) {
            return bad_input(format!("'{path}' is not a snapshot of etcd."));
        }
        let restore = plan_restore(&evidence, &path, advice)?;
        if self.conduct.json.is_wanted {
            return answer_in_json(&restore, restore.answer);
        }
        let mut page = Page::output();
        page.answer(restore.answer, &restore.summary);
        page.gap();
        (1..).zip(&restore.steps).for_each(|(number, sentence)| page.hang(format!("{number:2}. "), sentence));
        for (name, command) in &restore.commands {
            page.gap();
            page.say(styled(format!("On {name}:"), BOLD));
            page.line(styled(format!("{INDENT}{command}"), CYAN));
        }
        page.list("Restoring loses", &restore.may_lose);
        page.small_print(&[], &evidence.notes);
        page.finish(exit_code(restore.answer))
    }
}

/// The advice with its members held by ID.
///
/// Forcing a new cluster drops the lost members and their URLs. So the words that began a recovery cannot resume it
/// unless they declare the members: by default it would grow back to the survivor alone.
fn pinned(advice: &AdviceOptions, evidence: &Evidence) -> Result<AdviceOptions> {
    let is_gone = |member: &&String| {
        let mut one = AdviceOptions::default();
        one.lost.push(member.to_string());
        one.pinned(evidence).map_or_else(|it| matches!(it, Error::NoSuchMember { .. }), |it| it.lost.is_empty())
    };
    let Some(gone) = advice.lost.iter().find(is_gone).filter(|_| advice.declared.is_none()) else {
        return Ok(advice.pinned(evidence)?);
    };
    let pairs = status(evidence, &AdviceOptions::default())?.members.into_iter().flat_map(|member| {
        let name = member.name.filter(|name| !name.is_empty()).unwrap_or("NAME".into());
        member.peer_urls.into_iter().flatten().map(move |url| format!("{name}={url}"))
    });
    bad_input(format!(
        "--lost names {gone:?}, which the cluster does not list. If an interrupted recovery has removed it, its peer \
        URL is gone too. To resume, run the command that the recovery last printed, or add every voter to grow back to \
        as NAME=URL. The cluster now lists: {}",
        Vec::from_iter(pairs).join(" ")
    ))
}

impl Page {
    /// What each member has left, side by side.
    pub(super) fn remnants(&mut self, recovery: &Recovery) {
        let row = |it: &Remnant| -> Vec<Cell> {
            let seen = match it.seen {
                Sighting::Live => styled("live", GREEN),
                Sighting::DataDirectory => styled("data directory", GREEN),
                Sighting::Lost => styled("said to be lost", RED),
                Sighting::NeverStarted => styled("never started", DIM),
                _ => styled("not seen", YELLOW),
            };
            let mut faults: Vec<String> = it.alarms.iter().map(|alarm| name_of(alarm).to_uppercase()).collect();
            faults.extend(recovery.unfit.contains(&it.id).then(|| "may be damaged".into()));
            let role = if it.is_learner { "learner" } else { "voter" };
            let (term, commit, last) = (known(it.term), known(it.commit_index), known(it.last_index));
            vec![
                it.name.as_str().into(),
                it.id.to_string().into(),
                role.into(),
                seen,
                term,
                commit,
                last,
                faults.join(", ").into(),
            ]
        };
        self.gap();
        let titles = ["NAME", "ID", "ROLE", "SEEN", "TERM", "COMMITTED", "LAST INDEX", "ALARMS"];
        self.table(&titles, recovery.members.iter().map(row));
    }
}
