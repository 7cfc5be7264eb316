//! What the caller wants, and the same with its members pinned.

use serde::{Deserialize, Serialize};

use super::marks::Marks;
use super::target::{declare, read_wanted};
use crate::inspect::advise::shell;
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::read::declared::{DeclaredCluster, DeclaredMember};
use crate::inspect::read::settings::JoinSettings;
use crate::{Error, Result, Rules, Version};

/// The state to reach. Repeating a goal that is met does nothing.
///
/// An existing member is given by name, hex or decimal ID, URL or host. New ones are written as in
/// `--initial-cluster`: `NAME=URL` pairs joined by commas, with a name repeated for each of its URLs.
///
/// Some work leaves no trace in the member list. Its goal has `marks`, which are empty to begin with, and in which each
/// plan's `goal` records how far the work has come.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Goal {
    /// The newcomer is a voter.
    Add {
        /// `NAME=URL`.
        newcomer: String,
    },
    /// The member is gone.
    Remove {
        /// The member. An ID that is not listed counts as gone.
        member: String,
    },
    /// The member is gone, and the newcomer, which may have its name and URL, is a voter.
    Replace {
        /// The member. An ID that is not listed counts as gone.
        member: String,
        /// `NAME=URL`.
        newcomer: String,
    },
    /// These are the voters, and there is no other member.
    Members {
        /// `NAME=URL,NAME=URL`.
        members: String,
    },
    /// Every member runs this version, and the cluster version has followed.
    Version {
        /// Such as `3.5.21`, `v3.5.12`, `3.5.14-0` or `3.5.12/etcd3`. `3.6` is met by any patch.
        version: String,
    },
    /// The declared members are the voters, there is no other member, and all are up on the declared version.
    Declared {
        /// The declared cluster.
        cluster: DeclaredCluster,
        /// How far the work has come.
        #[serde(default)]
        marks: String,
    },
    /// The member has been restarted on these peer URLs, and is listed with them.
    Update {
        /// The member.
        member: String,
        /// All of its peer URLs.
        peer_urls: Vec<String>,
        /// How far the work has come.
        #[serde(default)]
        marks: String,
    },
    /// Each of these members has been restarted, and has caught up.
    Restart {
        /// The members. If there are none, all are meant.
        #[serde(default)]
        members: Vec<String>,
        /// How far the work has come.
        #[serde(default)]
        marks: String,
    },
    /// Each of these voters has been defragmented, and no NOSPACE alarm is raised.
    Defrag {
        /// The members. If there are none, all are meant.
        #[serde(default)]
        members: Vec<String>,
        /// How far the work has come.
        #[serde(default)]
        marks: String,
    },
    /// The member leads.
    Leader {
        /// The member.
        member: String,
    },
    /// The member is in touch with the leader. It is started on its own data if need be, and never stopped.
    Start {
        /// The member.
        member: String,
    },
    /// The cluster has a quorum again, if need be by forcing a new cluster on one survivor, and has grown back.
    Recover {
        /// What to grow back to. By default it is the voters that are listed now.
        #[serde(default)]
        cluster: Option<DeclaredCluster>,
        /// How far the work has come.
        #[serde(default)]
        marks: String,
    },
}

/// How to plan, and how to write the commands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlanOptions {
    /// What to suppose beyond the evidence. Only `lost` plays a part in a plan for a `Cluster`.
    pub advice: AdviceOptions,
    /// The oldest release of a line from which to upgrade. Each replaces its line's default; `3.5.0` lifts one.
    pub upgrade_floors: Vec<String>,
    /// The oldest release of a line to which to downgrade, likewise.
    pub downgrade_floors: Vec<String>,
    /// Arguments for every `etcdctl` command, such as `--cacert=ca.pem`. They are quoted here.
    pub etcdctl_args: Vec<String>,
    /// Variables to unset for every `etcdctl` command. etcdctl refuses a flag whose variable is set, such as
    /// `ETCDCTL_ENDPOINTS`.
    pub etcdctl_unset: Vec<String>,
    /// Arguments for the command that resumes, such as `--endpoints` and its value. They are quoted here.
    pub resume_args: Vec<String>,
    /// Whether to go between 3.4 and 3.5 with authentication on, which etcd does not support.
    pub allow_unsupported_auth: bool,
    /// The members' settings. A version is not planned for while its release refuses one of their flags.
    pub settings: Option<JoinSettings>,
}

impl DeclaredCluster {
    /// The goal of converging on this cluster.
    pub fn goal(&self) -> Goal {
        Goal::Declared { cluster: self.clone(), marks: String::new() }
    }

    /// The cluster of these `NAME=URL` pairs, which are joined by commas as in `--initial-cluster`.
    #[doc(hidden)]
    pub fn from_pairs(pairs: &str) -> Result<Self> {
        // A service takes any address. A plan checks them by the cluster's own rules.
        read_wanted(&Rules::service(Version::new(1, 0, 0)), pairs).map(declare)
    }

    /// The members as in `--initial-cluster`.
    pub(super) fn pairs(&self) -> String {
        let pairs = |it: &DeclaredMember| Vec::from_iter(it.peer_urls.iter().map(|url| format!("{}={url}", it.name)));
        Vec::from_iter(self.members.iter().flat_map(pairs)).join(",")
    }

    /// The words that give it to a command: its pairs after `lead` if they say all, and otherwise its file.
    fn words(&self, lead: Option<&str>) -> Vec<String> {
        match self.source.as_str() {
            "" if self.version.is_none() => lead.map(String::from).into_iter().chain([self.pairs()]).collect(),
            "" => vec!["--file=-".into()],
            source => vec![format!("--file={source}")],
        }
    }
}

impl Goal {
    /// The same goal, to be resumed from the marks in a plan's `resume` command. It fails if the goal takes none.
    #[doc(hidden)]
    pub fn with_marks(&self, marks: &str) -> Result<Self> {
        let text = Marks::read(marks)?.to_string();
        let mut goal = match self {
            Self::Members { members } => DeclaredCluster::from_pairs(members)?.goal(),
            goal => goal.clone(),
        };
        let no_marks = || Error::InvalidArgument { reason: "this goal does not use --marks".into() };
        *goal.marks_mut().ok_or_else(no_marks)? = text;
        Ok(goal)
    }

    pub(super) fn marks(&self) -> &str {
        match self {
            Self::Declared { marks, .. }
            | Self::Update { marks, .. }
            | Self::Restart { marks, .. }
            | Self::Defrag { marks, .. }
            | Self::Recover { marks, .. } => marks,
            _ => "",
        }
    }

    pub(super) fn marks_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Declared { marks, .. }
            | Self::Update { marks, .. }
            | Self::Restart { marks, .. }
            | Self::Defrag { marks, .. }
            | Self::Recover { marks, .. } => Some(marks),
            _ => None,
        }
    }

    /// The existing members that it names, as they were given.
    pub(super) fn named(&self) -> &[String] {
        match self {
            Self::Remove { member }
            | Self::Replace { member, .. }
            | Self::Update { member, .. }
            | Self::Leader { member }
            | Self::Start { member } => std::slice::from_ref(member),
            Self::Restart { members, .. } | Self::Defrag { members, .. } => members,
            _ => &[],
        }
    }

    pub(super) fn command(&self, options: &PlanOptions) -> String {
        let (name, rest): (&[&str], Vec<String>) = match self {
            Self::Add { newcomer } => (&["apply", "add"], vec![newcomer.clone()]),
            Self::Remove { .. } => (&["apply", "remove"], Vec::new()),
            Self::Replace { newcomer, .. } => (&["apply", "replace"], vec![newcomer.clone()]),
            Self::Members { members } => (&["apply", "members"], vec![members.clone()]),
            Self::Version { version } => (&["apply", "version"], vec![version.clone()]),
            Self::Declared { cluster, .. } => (&["apply"], cluster.words(Some("members"))),
            Self::Update { peer_urls, .. } => (&["apply", "update"], peer_urls.clone()),
            Self::Restart { .. } => (&["apply", "restart"], Vec::new()),
            Self::Defrag { .. } => (&["apply", "defrag"], Vec::new()),
            Self::Leader { .. } => (&["apply", "leader"], Vec::new()),
            Self::Start { .. } => (&["apply", "start"], Vec::new()),
            Self::Recover { cluster, .. } => (&["recover"], cluster.iter().flat_map(|it| it.words(None)).collect()),
        };
        let marks = (!self.marks().is_empty()).then(|| format!("--marks={}", self.marks()));
        let allowed = options.allow_unsupported_auth.then(|| "--allow-unsupported-auth".to_owned());
        let args = self.named().iter().chain(&rest).chain(&marks).chain(&allowed).chain(&options.resume_args);
        shell::join(["roster"].iter().chain(name).copied().chain(args.map(String::as_str)))
    }
}
