//! The goals that `plan` and `apply` take, and the options for planning.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use raft_roster::inspect::{AdviceOptions, Goal, PlanOptions};

use super::cluster::Cluster;
use super::files::{is_standard_input, merged_settings};
use super::options::DeclaredFile;
use super::parts::split_at_commas;
use super::{Result, bad_input};

/// A goal in words or in a file.
#[derive(Args)]
pub(super) struct Wanted {
    #[command(subcommand)]
    words: Option<Words>,
    #[command(flatten)]
    file: DeclaredFile,
    #[command(flatten)]
    marks: Marks,
}

#[derive(Args)]
pub(super) struct Marks {
    /// The progress of an interrupted run. The command that roster prints for resuming sets this for you.
    #[arg(long, value_name = "MARKS")]
    marks: Option<String>,
}

impl Marks {
    pub(super) fn add_to(&self, goal: Goal) -> Result<Goal> {
        Ok(self.marks.as_deref().map(|marks| goal.with_marks(marks)).transpose()?.unwrap_or(goal))
    }
}

#[derive(Subcommand)]
enum Words {
    /// Add a voter, with this name and peer URL.
    Add {
        #[arg(value_name = "NAME=URL")]
        newcomer: String,
    },
    /// Remove a member, live or dead.
    Remove {
        #[arg(value_name = "M")]
        member: String,
    },
    /// Replace a member. Its name and URL may be used again.
    Replace {
        #[arg(value_name = "M")]
        member: String,
        #[arg(value_name = "NAME=URL")]
        newcomer: String,
    },
    /// Make these the only members, all of them voters. A member that keeps its name and host keeps its data.
    Members {
        #[arg(value_name = "NAME=URL,", required = true)]
        pairs: Vec<String>,
    },
    /// Upgrade or downgrade to a version such as 3.6 or 3.5.21.
    Version {
        #[arg(value_name = "V")]
        target: String,
        /// The oldest patch release of its minor version to upgrade from, in place of the built-in one. Repeatable.
        #[arg(long, value_name = "V")]
        upgrade_floor: Vec<String>,
        /// The oldest patch release of its minor version to downgrade to, in place of the built-in one. Repeatable.
        #[arg(long, value_name = "V")]
        downgrade_floor: Vec<String>,
        /// Move between 3.4 and 3.5 although authentication is on, which etcd does not support.
        #[arg(long)]
        allow_unsupported_auth: bool,
        /// Check that the new release accepts the flags in this file, which can be any that `join` reads. Repeatable.
        #[arg(long, value_name = "PATH")]
        config: Vec<PathBuf>,
    },
    /// Change a member's peer URLs, by restarting it on the new ones and then updating the member list.
    Update {
        #[arg(value_name = "M")]
        member: String,
        #[arg(value_name = "URL", required = true)]
        peer_urls: Vec<String>,
    },
    /// Restart these members, or all members, one at a time and the leader last.
    Restart {
        #[arg(value_name = "M")]
        members: Vec<String>,
    },
    /// Defragment these members, or all members, one at a time. Then disarm a NOSPACE alarm if there is room.
    Defrag {
        #[arg(value_name = "M")]
        members: Vec<String>,
    },
    /// Move leadership to a voter.
    Leader {
        #[arg(value_name = "M")]
        member: String,
    },
    /// Start a member on its own data, unless it is up.
    Start {
        #[arg(value_name = "M")]
        member: String,
    },
}

impl Words {
    fn goal(&self) -> Goal {
        let marks = String::new();
        match self {
            Self::Add { newcomer } => Goal::Add { newcomer: newcomer.clone() },
            Self::Remove { member } => Goal::Remove { member: member.clone() },
            Self::Replace { member, newcomer } => Goal::Replace { member: member.clone(), newcomer: newcomer.clone() },
            Self::Members { pairs } => Goal::Members { members: pairs.join(",") },
            Self::Version { target, .. } => Goal::Version { version: target.clone() },
            Self::Update { member, peer_urls } => {
                Goal::Update { member: member.clone(), peer_urls: split_at_commas(peer_urls), marks }
            }
            Self::Restart { members } => Goal::Restart { members: members.clone(), marks },
            Self::Defrag { members } => Goal::Defrag { members: members.clone(), marks },
            Self::Leader { member } => Goal::Leader { member: member.clone() },
            Self::Start { member } => Goal::Start { member: member.clone() },
        }
    }
}

impl Wanted {
    /// It reads the file, which may be standard input, so it is called once.
    pub(super) fn goal(&self) -> Result<Goal> {
        self.marks.add_to(match (&self.words, self.file.read()?) {
            (Some(words), None) => words.goal(),
            (None, Some(declared)) => declared.goal(),
            (Some(_), Some(_)) => return bad_input("Give either a goal or -f FILE, and not both."),
            (None, None) => {
                return bad_input("Give a goal such as `add NAME=URL`, or -f FILE. --help lists the goals.");
            }
        })
    }

    /// The commands in a plan repeat this one's options. The one that resumes starts with `resume_args`.
    pub(super) fn options(
        &self,
        cluster: &Cluster,
        advice: AdviceOptions,
        mut resume_args: Vec<String>,
    ) -> Result<PlanOptions> {
        let mut options = PlanOptions::default();
        if let Some(Words::Version { upgrade_floor, downgrade_floor, allow_unsupported_auth, config, .. }) = &self.words
        {
            options.settings = merged_settings(config)?;
            let paths = config.iter().filter(|path| !is_standard_input(path));
            resume_args.extend(repeated("config", paths.map(|path| path.display())));
            options.allow_unsupported_auth = *allow_unsupported_auth;
            options.upgrade_floors.clone_from(upgrade_floor);
            options.downgrade_floors.clone_from(downgrade_floor);
        }
        Ok(with_access(options, cluster, advice, resume_args))
    }
}

/// The advice for a goal. A lost member may be given by its declared name even after it has been removed.
pub(super) fn advice_for(goal: &Goal, mut advice: AdviceOptions) -> AdviceOptions {
    if let Goal::Declared { cluster, .. } | Goal::Recover { cluster: Some(cluster), .. } = goal {
        advice.declared = Some(cluster.clone());
    }
    advice
}

/// Adds the advice, and what a printed command needs to reach the cluster as this one does.
pub(super) fn with_access(
    mut options: PlanOptions,
    cluster: &Cluster,
    advice: AdviceOptions,
    resume_args: Vec<String>,
) -> PlanOptions {
    options.etcdctl_args = cluster.flags();
    options.etcdctl_unset = cluster.clashing_variables();
    options.resume_args = [
        resume_args,
        cluster.flags(),
        switch("no-discovery", cluster.options.no_discovery),
        repeated("max-learners", advice.max_learners),
        switch("no-strict-reconfig-check", advice.no_strict_reconfig_check),
        repeated("upgrade-floor", &options.upgrade_floors),
        repeated("downgrade-floor", &options.downgrade_floors),
        repeated("down", &advice.down),
        repeated("lost", &advice.lost),
        repeated("via", &advice.via),
    ]
    .concat();
    options.advice = advice;
    options
}

pub(super) fn switch(flag: &str, is_on: bool) -> Vec<String> {
    Vec::from_iter(is_on.then(|| format!("--{flag}")))
}

pub(super) fn repeated(flag: &str, values: impl IntoIterator<Item: std::fmt::Display>) -> Vec<String> {
    values.into_iter().map(|value| format!("--{flag}={value}")).collect()
}
