//! What an operator asks.

use serde::{Deserialize, Serialize};

use super::drain::{Drain, Located};
use crate::inspect::assess::directory::Directory;
use crate::inspect::read::stated_version::StatedVersion;
use crate::{Change, Error, Member, MemberId, Result, Version};

/// Something that an operator might do. A member is given by name, hex or decimal ID, URL or host.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Question {
    /// Add a member.
    Add {
        /// Its peer URLs.
        peer_urls: Vec<String>,
        /// Whether it is added as a learner.
        #[serde(default)]
        is_learner: bool,
    },
    /// Remove a member.
    Remove {
        /// The member.
        member: String,
    },
    /// Give a learner a vote.
    Promote {
        /// The learner.
        member: String,
    },
    /// Replace a member's peer URLs.
    Update {
        /// The member.
        member: String,
        /// Its new peer URLs.
        peer_urls: Vec<String>,
    },
    /// Stop these members at the same time.
    Stop {
        /// The members.
        members: Vec<String>,
    },
    /// Enable a downgrade.
    Downgrade {
        /// Its target, such as `3.5`.
        version: String,
    },
    /// Propose any change, such as a joint one.
    Propose {
        /// The change.
        change: Change,
    },
    /// Stop members, hosts and zones at the same time.
    Drain {
        /// What is to be stopped, and what must be left.
        drain: Drain,
    },
}

impl Question {
    /// The members that it names, as they were given.
    pub(super) fn targets(&self) -> Vec<&str> {
        match self {
            Self::Remove { member } | Self::Promote { member } | Self::Update { member, .. } => vec![member],
            Self::Stop { members } | Self::Drain { drain: Drain { members, .. } } => {
                members.iter().map(String::as_str).collect()
            }
            Self::Add { .. } | Self::Downgrade { .. } | Self::Propose { .. } => Vec::new(),
        }
    }

    pub(super) fn drain(&self) -> Option<&Drain> {
        if let Self::Drain { drain } = self { Some(drain) } else { None }
    }

    /// The question with its members resolved. Those of a drain have been located already.
    pub(super) fn subject(&self, directory: &impl Directory, located: &Located) -> Result<Subject> {
        Ok(Subject::Change(match self {
            Self::Drain { .. } => return Ok(Subject::Stop(located.ids.clone())),
            Self::Add { peer_urls, is_learner } => Change::Add {
                member: Member { is_learner: *is_learner, ..Member::new(directory.unused_id(), peer_urls) },
            },
            Self::Remove { member } => Change::Remove { id: directory.resolve(member)? },
            Self::Promote { member } => Change::Promote { id: directory.resolve(member)? },
            Self::Update { member, peer_urls } => {
                Change::UpdatePeerUrls { id: directory.resolve(member)?, peer_urls: peer_urls.clone() }
            }
            Self::Stop { members } if members.is_empty() => {
                return Err(Error::InvalidArgument { reason: "no member to stop was given".into() });
            }
            Self::Stop { members } => {
                return members
                    .iter()
                    .map(|member| directory.resolve(member))
                    .collect::<Result<_>>()
                    .map(Subject::Stop);
            }
            Self::Downgrade { version } => {
                let lenient = StatedVersion::read(version).map(|spelled| spelled.version.line());
                Change::EnableDowngrade { target: lenient.or_else(|_| Version::parse_downgrade_target(version))? }
            }
            Self::Propose { change } => change.clone(),
        }))
    }
}

/// A question with its members resolved.
pub(crate) enum Subject {
    Change(Change),
    Stop(Vec<MemberId>),
}
