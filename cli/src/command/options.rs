//! The options that commands share, but for those that reach a cluster.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum};
use raft_roster::inspect::{AdviceOptions, DeclaredCluster, FlagFormat};

use super::files::declared;

#[derive(Args)]
pub(super) struct Json {
    /// Print JSON. What is unknown is null.
    #[arg(long = "json")]
    pub(super) is_wanted: bool,
}

#[derive(Args)]
pub(super) struct Format {
    /// How to write a member's settings: as arguments, an environment file or etcd's YAML.
    #[arg(long, value_enum, default_value = "args", ignore_case = true)]
    format: FormatName,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Args,
    Env,
    Yaml,
}

impl Format {
    pub(super) fn get(&self) -> FlagFormat {
        match self.format {
            FormatName::Args => FlagFormat::Args,
            FormatName::Env => FlagFormat::Env,
            FormatName::Yaml => FlagFormat::Yaml,
        }
    }
}

#[derive(Args)]
pub(super) struct Down {
    /// Count this member as down. Repeatable.
    #[arg(id = "down", long, value_name = "M")]
    pub(super) members: Vec<String>,
    /// Say that this member's data is gone for good, so that it is replaced instead of started. Repeatable.
    #[arg(long, value_name = "M")]
    lost: Vec<String>,
}

impl Down {
    pub(super) fn advice(&self) -> AdviceOptions {
        let mut advice = AdviceOptions::default();
        advice.down.clone_from(&self.members);
        advice.lost.clone_from(&self.lost);
        advice
    }
}

#[derive(Args)]
pub(super) struct DeclaredFile {
    /// A YAML file that declares the cluster's members and version. `status --format spec` writes one.
    #[arg(long, short = 'f', value_name = "FILE")]
    file: Option<PathBuf>,
}

impl DeclaredFile {
    pub(super) fn read(&self) -> super::Result<Option<DeclaredCluster>> {
        self.file.as_deref().map(declared).transpose()
    }
}

/// What to suppose of the members.
#[derive(Args)]
pub(super) struct Health {
    #[command(flatten)]
    down: Down,
    /// Count members whose health is unknown as up.
    #[arg(long)]
    assume_up: bool,
    /// Suppose that every member runs this release, whatever they report.
    #[arg(long, value_name = "V")]
    etcd_version: Option<String>,
}

impl Health {
    pub(super) fn advice(&self) -> AdviceOptions {
        let mut advice = self.down.advice();
        advice.assume_up = self.assume_up;
        advice.etcd_version.clone_from(&self.etcd_version);
        advice
    }
}

#[derive(Args)]
pub(super) struct MaxLearners {
    /// The --max-learners with which etcd runs, if it is not 1.
    #[arg(long = "max-learners", value_name = "N", value_parser = count)]
    pub(super) limit: Option<u32>,
}

/// What to suppose of the server that takes a request.
#[derive(Args)]
pub(super) struct Server {
    /// The member to which the request is sent. By default it may be any voter.
    #[arg(long, value_name = "M")]
    via: Option<String>,
    #[command(flatten)]
    max_learners: MaxLearners,
    /// Suppose that etcd runs with --strict-reconfig-check=false.
    #[arg(long)]
    no_strict_reconfig_check: bool,
}

impl Server {
    pub(super) fn add_to(&self, mut advice: AdviceOptions) -> AdviceOptions {
        advice.via.clone_from(&self.via);
        advice.max_learners = self.max_learners.limit;
        advice.no_strict_reconfig_check = self.no_strict_reconfig_check;
        advice
    }
}

pub(super) fn count(text: &str) -> Result<u32, String> {
    text.parse().map_err(|_| format!("it must be from 0 to {}", u32::MAX))
}

/// Reads a duration as Go writes it, or a bare number of seconds.
pub(super) fn duration(text: &str) -> Result<Duration, String> {
    let is_number = |c: char| c.is_ascii_digit() || c == '.';
    let units = text.split(is_number).skip(1).filter(|unit| !unit.is_empty());
    let amounts = text.split(|c| !is_number(c)).filter(|amount| !amount.is_empty());
    let seconds = |(amount, unit): (&str, &str)| {
        let scale =
            [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)].into_iter().find(|known| known.0 == unit)?;
        Some(amount.parse::<f64>().ok()? * scale.1)
    };
    let total = match (text.starts_with(is_number), text.ends_with(is_number)) {
        (true, true) if text.chars().all(is_number) => text.parse().ok(),
        (true, false) => amounts.zip(units).map(seconds).sum(),
        _ => None,
    };
    let duration = total.and_then(|total| Duration::try_from_secs_f64(total).ok()).filter(|it| !it.is_zero());
    duration.ok_or_else(|| "it is not a duration such as 500ms, 30s or 1m30s".into())
}

#[test]
fn durations_are_read_as_go_reads_them() {
    for (text, ms) in [("500ms", 500), ("2", 2_000), ("1.5s", 1_500), ("1m30s", 90_000), ("1h0m0s", 3_600_000)] {
        assert_eq!(duration(text), Ok(Duration::from_millis(ms)), "{text}");
    }
    for text in ["", "0", "0s", "s", "-1s", "1m30", "1d", "1 s", "1..2s", "1e3", "inf"] {
        assert!(duration(text).is_err(), "{text}");
    }
}
