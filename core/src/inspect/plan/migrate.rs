//! What the migrate tool in Kubernetes' etcd image does to one data directory.

use serde::{Deserialize, Serialize};

use crate::inspect::advise::codes::CauseCode;
use crate::inspect::advise::finding::Answer;
use crate::inspect::advise::reasons::Cause;
use crate::inspect::read::stated_version::StatedVersion;
use crate::inspect::words::line;
use crate::value::limits::Limit;
use crate::{Error, Result, Version};

const BUNDLED: Limit = Limit::new("bundled versions", 256);

/// The tool's settings, and what it finds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Migration {
    /// The content of `version.txt`, such as `3.5.12/etcd3`, if there is one.
    pub version_file: Option<String>,
    /// Whether the data directory holds anything besides that file.
    #[serde(default)]
    pub has_data: bool,
    /// `TARGET_VERSION`, such as `3.5.14` or the image tag `3.5.14-0`.
    pub target_version: String,
    /// `TARGET_STORAGE`: `etcd2` or `etcd3`.
    pub target_storage: String,
    /// The releases in the image, oldest first.
    pub bundled_versions: Vec<String>,
}

/// What the tool does, or why it gives up.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MigrationPlan {
    /// Fine or blocked.
    pub answer: Answer,
    /// The steps; none if it is blocked.
    pub steps: Vec<MigrationStep>,
    /// The tool's refusal, or why it would crash or never end.
    pub refusal: Option<String>,
    /// The refusal as a cause. It is empty if the answer is fine.
    #[serde(default)]
    pub causes: Vec<Cause>,
}

/// One thing that the tool does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct MigrationStep {
    /// What it does.
    pub action: MigrationAction,
    /// The release that it does it with.
    pub version: Version,
    /// The step in a sentence.
    pub description: String,
}

/// What a step of a migration does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MigrationAction {
    /// Starts a bundled etcd on the data.
    Start,
    /// Puts the key `etcd_version` until that succeeds.
    Probe,
    /// Stops that etcd.
    Stop,
    /// Saves a snapshot.
    Snapshot,
    /// Moves the data directory to `<dir>.bak`.
    Backup,
    /// Restores the snapshot, which derives every ID afresh.
    Restore,
    /// Writes `version.txt`.
    WriteVersionFile,
}

/// Gives the steps or the refusal of Kubernetes' migrate tool. It heeds no patch floor, as the tool does not.
///
/// It fails if a version or a storage is malformed.
pub fn plan_migration(migration: &Migration) -> Result<MigrationPlan> {
    BUNDLED.check(migration.bundled_versions.len())?;
    let bundled = migration.bundled_versions.iter().map(|text| release(text)).collect::<Result<Vec<_>>>()?;
    let target =
        Pair { version: release(&migration.target_version)?, storage: storage(migration.target_storage.trim())? };
    let current = migration.version_file.as_deref().map(Pair::read).transpose()?;
    let steps = match current {
        Some(current) => converge(current, &target, &bundled),
        None if migration.has_data => {
            Err("existing data directory is missing version.txt file, unable to migrate".into())
        }
        None => converge(target.clone(), &target, &bundled),
    };
    Ok(match steps {
        Ok(steps) => MigrationPlan { answer: Answer::Fine, steps, refusal: None, causes: Vec::new() },
        Err(refusal) => {
            let causes = vec![Cause::new(CauseCode::MigrationRefused, &[], &refusal)];
            MigrationPlan { answer: Answer::Blocked, steps: Vec::new(), refusal: Some(refusal), causes }
        }
    })
}

#[derive(Clone)]
struct Pair {
    version: Version,
    storage: &'static str,
}

impl Pair {
    fn read(text: &str) -> Result<Self> {
        let malformed = || Error::malformed("version.txt", format!("{text:?} is not of the form 3.5.12/etcd3"));
        let (version, kind) = text.trim().split_once('/').ok_or_else(malformed)?;
        Ok(Self {
            version: version.parse().map_err(|_| malformed())?,
            storage: storage(kind).map_err(|_| malformed())?,
        })
    }
}

fn release(text: &str) -> Result<Version> {
    StatedVersion::read(text)?.exact().cloned().ok_or_else(|| Error::InvalidVersion { text: text.into() })
}

fn storage(text: &str) -> Result<&'static str> {
    let known = ["etcd2", "etcd3"].into_iter().find(|known| *known == text);
    known.ok_or_else(|| Error::InvalidArgument { reason: format!("the storage {text:?} is neither etcd2 nor etcd3") })
}

fn converge(mut current: Pair, target: &Pair, bundled: &[Version]) -> Result<Vec<MigrationStep>, String> {
    use MigrationAction::*;
    let mut steps = Vec::new();
    let mut push = |actions: &[MigrationAction], version: &Version| {
        steps.extend(actions.iter().map(|&action| step(action, version, target.storage)));
    };
    let need = |version: &Version| match bundled.contains(version) {
        true => Ok(()),
        false => Err(format!("the image has no etcd-{version} to run")),
    };
    let to = &target.version;
    // The target's own line and the one below need no step: etcd upgrades those itself.
    while to.line() != current.version.line() && to.line() != current.version.line_above() {
        let from = current.version.clone();
        if (current.storage, target.storage) == ("etcd2", "etcd3") {
            return Err("upgrading from etcd2 storage to etcd3 storage is not supported".into());
        } else if (from.major(), to.major()) == (3, 2) {
            return Err("downgrading from etcd 3.x to 2.x is not supported".into());
        } else if from.major() == to.major() && from < *to {
            let next = bundled.windows(2).rfind(|pair| pair[0].line() == from.line()).map(|pair| &pair[1]);
            let Some(next) = next.filter(|next| next.line() > from.line()) else {
                return Err(format!("the image has no later minor version listed right after {}", line(&from)));
            };
            push(&[Start, Probe, Stop], next);
            current = Pair { version: next.clone(), storage: if next.major() == 2 { "etcd2" } else { "etcd3" } };
        } else if (from.major(), to.major()) != (3, 3) {
            return Err(format!("no case leads from {from} to {to}, so the tool would loop for ever"));
        } else if from.line_below() == Some(to.line()) {
            need(&from).and(need(to))?;
            push(&[Start, Probe, Snapshot, Stop, Backup], &from);
            push(&[Restore], to);
            current = target.clone();
        } else {
            return Err(format!(
                "rollback from {from} to {to} not supported, only rollbacks to the previous minor version are supported"
            ));
        }
    }
    push(&[WriteVersionFile], to);
    Ok(steps)
}

fn step(action: MigrationAction, version: &Version, storage: &str) -> MigrationStep {
    let description = match action {
        MigrationAction::Start => format!("Start etcd-{version} on the data directory."),
        MigrationAction::Probe => format!("Put etcd_version={version}, every 500 ms for up to 2 minutes."),
        MigrationAction::Stop => format!("Stop etcd-{version}."),
        MigrationAction::Snapshot => format!("Save a snapshot with etcdctl-{version}."),
        MigrationAction::Backup => "Move the data directory to <dir>.bak.".into(),
        MigrationAction::Restore => format!("Restore the snapshot with etcdctl-{version}, which derives new IDs."),
        MigrationAction::WriteVersionFile => format!("Write {version}/{storage} to version.txt."),
    };
    MigrationStep { action, version: version.clone(), description }
}
