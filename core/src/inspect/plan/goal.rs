//! What the caller wants, and the same with its members pinned.

use serde::{Deserialize, Serialize};

use crate::inspect::advise::shell;
use crate::inspect::assess::directory::{Directory, is_id, read_ids, spell_id};
use crate::inspect::assess::options::AdviceOptions;
use crate::inspect::read::address::is_same_socket;
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::stated_version::StatedVersion;
use crate::value::limits::Limit;
use crate::{Cluster, Error, Member, MemberId, Result, Rules};

const WANTED: Limit = Limit::new("members in a goal", 64);

/// The state to reach. Repeating a goal that is met does nothing.
///
/// An existing member is given by name, hex or decimal ID, URL or host. New ones are written as in
/// `--initial-cluster`: `NAME=URL` pairs joined by commas, with a name repeated for each of its URLs.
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
}

/// How to plan, and how to write the commands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct PlanOptions {
    /// What to suppose beyond the evidence. It plays no part in a plan for a `Cluster`.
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

/// A member that is to be a voter.
#[derive(Clone, Debug)]
pub(super) struct Wanted {
    pub(super) name: String,
    pub(super) peer_urls: Vec<String>,
}

impl Wanted {
    pub(super) fn shares_url(&self, member: &Member) -> bool {
        self.peer_urls.iter().any(|url| member.peer_urls.contains(url))
    }

    /// Whether it would listen where the member does, under whichever scheme.
    pub(super) fn shares_socket(&self, member: &Member) -> bool {
        self.peer_urls.iter().any(|url| member.peer_urls.iter().any(|theirs| is_same_socket(url, theirs)))
    }
}

/// Any goal about members: who must vote and who must go. The rest stay as they are.
#[derive(Clone, Debug, Default)]
pub(super) struct Membership {
    pub(super) wanted: Vec<Wanted>,
    pub(super) outgoing: Vec<MemberId>,
}

#[derive(Clone, Debug)]
pub(super) enum Target {
    Members(Membership),
    Version(StatedVersion),
}

impl Goal {
    /// What it means for this cluster, and the goal that will mean the same once members have changed.
    pub(super) fn pin(&self, cluster: &Cluster, directory: &impl Directory) -> Result<(Target, Self)> {
        let mut pinned = self.clone();
        let mut membership = Membership::default();
        match self {
            Self::Version { version } => return Ok((Target::Version(StatedVersion::read(version)?), pinned)),
            Self::Remove { .. } => {}
            Self::Add { newcomer: text } | Self::Replace { newcomer: text, .. } | Self::Members { members: text } => {
                membership.wanted = read_wanted(cluster.rules(), text)?;
            }
        }
        let is_wanted = |member: &Member| membership.wanted.iter().any(|wanted| wanted.shares_url(member));
        let votes =
            |wanted: &Wanted| cluster.voters().any(|voter| voter.name == wanted.name && wanted.shares_url(voter));
        let is_gone = |text: &str| matches!(outgoing(directory, text), Err(Error::NoSuchMember { .. }));
        membership.outgoing = match &mut pinned {
            // The newcomer's vote shows that the name was right, and that the goal is being repeated.
            Self::Replace { member, .. }
                if membership.wanted.iter().all(votes) && is_gone(member) && directory.near_miss(member).is_none() =>
            {
                Vec::new()
            }
            Self::Remove { member } | Self::Replace { member, .. } => {
                let id = outgoing(directory, member).map_err(|error| self.with_resume_hint(error))?;
                *member = spell_id(id);
                vec![id]
            }
            Self::Members { .. } => cluster.members().iter().filter(|m| !is_wanted(m)).map(|m| m.id).collect(),
            _ => Vec::new(),
        };
        Ok((Target::Members(membership), pinned))
    }

    /// A name is lost with its member, so the first step of a replacement leaves the same words meaningless.
    fn with_resume_hint(&self, error: Error) -> Error {
        match (self, error) {
            (Self::Replace { .. }, Error::NoSuchMember { text, hint }) if !is_id(&text) => {
                let resume = "if it has been removed already, resume with its ID, or with the goal `add`";
                Error::NoSuchMember { text, hint: format!("{hint}; {resume}") }
            }
            (_, error) => error,
        }
    }

    /// The outgoing member, as it was given.
    pub(super) fn member(&self) -> Option<&str> {
        match self {
            Self::Remove { member } | Self::Replace { member, .. } => Some(member),
            _ => None,
        }
    }

    pub(super) fn command(&self, options: &PlanOptions) -> String {
        let words: &[&str] = match self {
            Self::Add { newcomer } => &["add", newcomer],
            Self::Remove { member } => &["remove", member],
            Self::Replace { member, newcomer } => &["replace", member, newcomer],
            Self::Members { members } => &["members", members],
            Self::Version { version } => &["version", version],
        };
        let allowed = options.allow_unsupported_auth.then_some("--allow-unsupported-auth");
        let args = allowed.into_iter().chain(options.resume_args.iter().map(String::as_str));
        shell::join(["roster", "apply"].into_iter().chain(words.iter().copied()).chain(args))
    }
}

/// A member that is gone can be known only by its ID.
fn outgoing(directory: &impl Directory, text: &str) -> Result<MemberId> {
    let may_be_gone = is_id(text) && directory.near_miss(text).is_none();
    match (directory.resolve(text), read_ids(text).first()) {
        (Err(Error::IdRemoved { id }), _) => Ok(id),
        (Err(Error::NoSuchMember { text, hint }), _) if may_be_gone && directory.knows_retired() => {
            Err(Error::NoSuchMember { text, hint: format!("nor is it among the removed IDs; {hint}") })
        }
        (Err(Error::NoSuchMember { .. }), Some(&id)) if may_be_gone => Ok(id),
        (resolved, _) => resolved,
    }
}

fn read_wanted(rules: &Rules, text: &str) -> Result<Vec<Wanted>> {
    let invalid = |reason: String| Err(Error::InvalidArgument { reason });
    let mut wanted: Vec<Wanted> = Vec::new();
    for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
        let Some((name, url)) = pair.split_once('=').filter(|(name, _)| !name.is_empty()) else {
            return invalid(format!("expected NAME=URL, and found {pair:?}"));
        };
        if name.starts_with('-') || name.contains(char::is_control) {
            return invalid(format!("{name:?} cannot be a member's name"));
        }
        let mut urls = rules.parse_peer_urls([url])?;
        if wanted.iter().any(|other| urls.iter().any(|url| other.peer_urls.contains(url))) {
            return invalid(format!("the URL {url:?} is given twice"));
        }
        match wanted.iter_mut().find(|other| other.name == name) {
            Some(same) => {
                urls.append(&mut same.peer_urls);
                same.peer_urls = rules.parse_peer_urls(urls)?;
            }
            None => wanted.push(Wanted { name: name.into(), peer_urls: urls }),
        }
        WANTED.check(wanted.len())?;
    }
    if wanted.is_empty() { invalid("expected NAME=URL, and found nothing".into()) } else { Ok(wanted) }
}
