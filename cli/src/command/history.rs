//! `roster history`

use std::collections::BTreeMap;
use std::path::PathBuf;

use anstyle::Style;
use clap::Args;
use raft_roster::inspect::{Answer, Doubt, EventStatus, History};
use raft_roster::{Change, Member, MemberId, Rules, Version};

use super::files::FileOptions;
use super::options::{Json, MaxLearners};
use super::page::{BOLD, DIM, GREEN, PLAIN, Page, RED, YELLOW, styled};
use super::parts::{answer_in_json, minor, name_of};
use super::{Result, bad_input, exit};

/// List every membership and version change in a WAL.
///
/// Rejected changes are listed too.
#[derive(Args)]
pub(super) struct HistoryCommand {
    /// A data directory, its wal folder, or one WAL file.
    #[arg(value_name = "PATH")]
    path: Option<PathBuf>,
    /// Another way to give PATH. Give - for standard input.
    #[arg(long, value_name = "PATH")]
    from: Vec<PathBuf>,
    /// The release that wrote the log.
    #[arg(long, value_name = "V", value_parser = release)]
    etcd_version: Option<Version>,
    #[command(flatten)]
    files: FileOptions,
    #[command(flatten)]
    max_learners: MaxLearners,
    #[command(flatten)]
    json: Json,
}

fn release(text: &str) -> Result<Version, &'static str> {
    let number = text.strip_prefix('v').unwrap_or(text).split(['-', '+', '/']).next().unwrap_or_default();
    number.parse().map_err(|_| "expected a release with its patch number, such as 3.5.21")
}

impl HistoryCommand {
    pub(super) fn run(&self) -> Result<u8> {
        let [path] = self.path.iter().chain(&self.from).collect::<Vec<_>>()[..] else {
            return bad_input("Give one member's data directory, wal folder or WAL file.");
        };
        let rules = match (self.etcd_version.clone().map(Rules::etcd).transpose()?, self.max_learners.limit) {
            (Some(rules), Some(limit)) => Some(rules.with_max_learners(limit)),
            (None, Some(_)) => return bad_input("--max-learners needs --etcd-version."),
            (rules, None) => rules,
        };
        let history = self.files.open([path])?.remove(0).history(rules.as_ref())?;
        if self.json.is_wanted {
            return answer_in_json(&history, Answer::Fine);
        }
        let (mut page, names) = (Page::output(), Names::of(&history));
        page.say(styled(
            format!("The log of {} in cluster {}", names.label(history.member_id), history.cluster_id),
            BOLD,
        ));
        page.gap();
        show_events(&mut page, &history, &names);
        show_end(&mut page, &history, &names);
        page.finish(exit::FINE)
    }
}

struct Names<'a>(BTreeMap<MemberId, &'a str>);

impl<'a> Names<'a> {
    fn of(history: &'a History) -> Self {
        let members = history.cluster.iter().flat_map(|cluster| cluster.members());
        let mut names: BTreeMap<_, _> = members.map(|member| (member.id, member.name.as_str())).collect();
        for change in history.events.iter().filter_map(|event| event.change.as_ref()) {
            if let Change::UpdateAttributes { id, name, .. } | Change::Add { member: Member { id, name, .. } } = change
                && !name.is_empty()
            {
                names.entry(*id).or_insert(name);
            }
        }
        Self(names)
    }

    fn label(&self, id: MemberId) -> String {
        self.0.get(&id).filter(|name| !name.is_empty()).map_or(id.to_string(), |name| format!("{name} ({id})"))
    }
}

fn show_events(page: &mut Page, history: &History, names: &Names) {
    let cells = history
        .events
        .iter()
        .map(|event| [event.index.to_string(), event.term.to_string(), name_of(event.status).replace('_', " ")]);
    let rows: Vec<[String; 3]> = [["INDEX", "TERM", "RESULT"].map(String::from)].into_iter().chain(cells).collect();
    let [a, b, c] = [0, 1, 2].map(|at| rows.iter().map(|row| row[at].len()).max().unwrap_or(0));
    let lead = |[index, term, result]: &[String; 3], style: Style| {
        styled(format!("{index:>a$}  {term:>b$}  {result:c$}  "), style)
    };

    page.hang(lead(&rows[0], BOLD), styled("CHANGE", BOLD));
    for (event, row) in history.events.iter().zip(&rows[1..]) {
        let style = match event.status {
            EventStatus::Applied => GREEN,
            EventStatus::Rejected => RED,
            _ => YELLOW,
        };
        let change = event.change.as_ref().map_or("an entry that cannot be read".into(), |it| describe(it, names));
        page.hang(lead(row, style), change);
        let doubt = event.doubt.map(|doubt| match doubt {
            Doubt::LearnerLimit => {
                "Whether etcd applied this depends on its learner limit. Give --etcd-version and --max-learners.".into()
            }
            _ => "Whether etcd applied this depends on its release. Give --etcd-version.".into(),
        });
        for remark in event.error.as_ref().map(ToString::to_string).into_iter().chain(doubt) {
            page.hang(lead(&Default::default(), PLAIN), styled(remark, style));
        }
    }
}

fn show_end(page: &mut Page, history: &History, names: &Names) {
    let History { last_index, commit_index, .. } = history;
    let extent = if history.is_complete { "complete" } else { "partial" };
    page.gap();
    page.say(format!(
        "The history is {extent}. The log ends at entry {last_index}, and is committed up to entry {commit_index}."
    ));
    if let Some(cluster) = &history.cluster {
        let label = |member: &Member| names.label(member.id);
        page.hang("Voters at that entry: ", cluster.voters().map(label).collect::<Vec<_>>().join(", "));
        page.hang("Learners at that entry: ", cluster.learners().map(label).collect::<Vec<_>>().join(", "));
    }
    page.section("Notes", &history.notes, DIM);
}

fn describe(change: &Change, names: &Names) -> String {
    match change {
        Change::Add { member } => {
            let role = if member.is_learner { "learner" } else { "voter" };
            format!("add {role} {} at {}", names.label(member.id), member.peer_urls.join(" "))
        }
        Change::Promote { id } => format!("promote {}", names.label(*id)),
        Change::Demote { id } => format!("demote {}", names.label(*id)),
        Change::Remove { id } => format!("remove {}", names.label(*id)),
        Change::UpdatePeerUrls { id, peer_urls } => format!("move {} to {}", names.label(*id), peer_urls.join(" ")),
        Change::UpdateAttributes { id, name, client_urls } => {
            let urls = if client_urls.is_empty() { "no client URL".into() } else { client_urls.join(" ") };
            format!("start {name} ({id}), serving {urls}")
        }
        Change::SetVersion { version } => format!("set the cluster version to {}", minor(version)),
        Change::EnableDowngrade { target } => format!("enable a downgrade to {}", minor(target)),
        Change::CancelDowngrade {} => "end the downgrade".into(),
        other => format!("{other:?}"),
    }
}
