//! The goals that `plan` and `apply` take, and the options for planning.

use std::path::PathBuf;

use clap::Subcommand;
use raft_roster::inspect::{AdviceOptions, Goal, PlanOptions};

use super::Result;
use super::cluster::Cluster;
use super::files::{is_standard_input, merged_settings};

#[derive(Subcommand)]
pub(super) enum Wanted {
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
    /// Have exactly these voters.
    Members {
        #[arg(value_name = "NAME=URL,", required = true)]
        pairs: Vec<String>,
    },
    /// Upgrade or downgrade to a version such as 3.6 or 3.5.21.
    Version {
        #[arg(value_name = "V")]
        target: String,
        /// The oldest release of its line from which to upgrade; 3.5.0 lifts that of 3.5. Repeatable.
        #[arg(long, value_name = "V")]
        upgrade_floor: Vec<String>,
        /// Likewise, the oldest to downgrade to. Repeatable.
        #[arg(long, value_name = "V")]
        downgrade_floor: Vec<String>,
        /// Go between 3.4 and 3.5 with authentication on.
        #[arg(long)]
        allow_unsupported_auth: bool,
        /// A member's settings, as for `join`, to check against the release's flags. Repeatable.
        #[arg(long, value_name = "PATH")]
        config: Vec<PathBuf>,
    },
}

impl Wanted {
    pub(super) fn goal(&self) -> Goal {
        match self {
            Self::Add { newcomer } => Goal::Add { newcomer: newcomer.clone() },
            Self::Remove { member } => Goal::Remove { member: member.clone() },
            Self::Replace { member, newcomer } => Goal::Replace { member: member.clone(), newcomer: newcomer.clone() },
            Self::Members { pairs } => Goal::Members { members: pairs.join(",") },
            Self::Version { target, .. } => Goal::Version { version: target.clone() },
        }
    }

    /// The commands in a plan repeat this one's options. The one that resumes starts with `resume_args`.
    pub(super) fn options(
        &self,
        cluster: &Cluster,
        advice: AdviceOptions,
        mut resume_args: Vec<String>,
    ) -> Result<PlanOptions> {
        let mut options = PlanOptions::default();
        if let Self::Version { upgrade_floor, downgrade_floor, allow_unsupported_auth, config, .. } = self {
            options.settings = merged_settings(config)?;
            let paths = config.iter().filter(|path| !is_standard_input(path));
            resume_args.extend(repeated("config", paths.map(|path| path.display())));
            options.allow_unsupported_auth = *allow_unsupported_auth;
            options.upgrade_floors.clone_from(upgrade_floor);
            options.downgrade_floors.clone_from(downgrade_floor);
        }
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
        Ok(options)
    }
}

pub(super) fn switch(flag: &str, is_on: bool) -> Vec<String> {
    Vec::from_iter(is_on.then(|| format!("--{flag}")))
}

pub(super) fn repeated(flag: &str, values: impl IntoIterator<Item: std::fmt::Display>) -> Vec<String> {
    values.into_iter().map(|value| format!("--{flag}={value}")).collect()
}
