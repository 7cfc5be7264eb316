//! Version numbers, read as etcd reads them.

use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};
use core::str::FromStr;

use crate::prelude::*;
use crate::{Error, Result};

/// A semantic version: of a binary, a cluster or a member's storage.
///
/// It parses from `major.minor.patch` with an optional `-pre` and `+build`. As in etcd, leading
/// zeros pass and a `v` prefix does not, and comparisons ignore the build.
#[derive(Clone)]
pub struct Version(semver::Version);

impl Version {
    /// The release `major.minor.patch`.
    pub const fn new(major: u64, minor: u64, patch: u64) -> Self {
        Self(semver::Version::new(major, minor, patch))
    }

    /// Reads the target of a downgrade request: `3.5`, or `3.5.9` with the patch dropped.
    pub fn parse_downgrade_target(text: &str) -> Result<Self> {
        let version = text.parse::<Self>().or_else(|_| format!("{text}.0").parse());
        match version {
            Ok(version) => Ok(version.line()),
            Err(_) => Err(Error::WrongDowngradeFormat { text: text.into() }),
        }
    }

    /// The first number.
    pub fn major(&self) -> u64 {
        self.0.major
    }

    /// The second number.
    pub fn minor(&self) -> u64 {
        self.0.minor
    }

    /// The third number.
    pub fn patch(&self) -> u64 {
        self.0.patch
    }

    /// `major.minor.0`: the cluster version that a binary of this version speaks.
    pub fn line(&self) -> Self {
        Self::new(self.major(), self.minor(), 0)
    }

    /// Whether it is written exactly as a cluster version is.
    pub(crate) fn is_line(&self) -> bool {
        self.0 == self.line().0
    }

    pub(crate) fn is_written_as(&self, other: &Self) -> bool {
        self.0 == other.0
    }

    pub(crate) fn line_above(&self) -> Self {
        Self::new(self.major(), self.minor().saturating_add(1), 0)
    }

    pub(crate) fn line_below(&self) -> Option<Self> {
        Some(Self::new(self.major(), self.minor().checked_sub(1)?, 0))
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp_precedence(&other.0)
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl Hash for Version {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.major(), self.minor(), self.patch(), &self.0.pre).hash(state);
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map(Self).ok_or_else(|| Error::InvalidVersion { text: text.into() })
    }
}

fn parse(text: &str) -> Option<semver::Version> {
    let (text, build) = text.split_once('+').unwrap_or((text, ""));
    let (text, pre) = text.split_once('-').unwrap_or((text, ""));
    // etcd's numbers are signed.
    let mut numbers = text.splitn(3, '.').map(|n| n.parse::<i64>().ok()?.try_into().ok());
    Some(semver::Version {
        major: numbers.next()??,
        minor: numbers.next()??,
        patch: numbers.next()??,
        pre: pre.parse().ok()?,
        build: build.parse().ok()?,
    })
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Debug for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

super::serde_as_text!(Version, "A version such as 3.5.21");
