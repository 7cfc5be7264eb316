//! Versions as people write them.

use crate::{Error, Result, Version};

/// A release as someone stated it, or a whole line if no patch was given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct StatedVersion {
    pub(crate) version: Version,
    pub(crate) has_patch: bool,
}

impl StatedVersion {
    /// Reads `3.6`, `v3.5.12`, the image tag `3.5.14-0`, or Kubernetes' `3.5.12/etcd3`.
    pub(crate) fn read(text: &str) -> Result<Self> {
        let bare = text.trim();
        let bare = bare.strip_suffix("/etcd3").unwrap_or(bare);
        let bare = bare.strip_prefix(['v', 'V']).unwrap_or(bare);
        // An image's revision would read as a pre-release, and sort below the release that it holds.
        let is_revision = |suffix: &str| !suffix.is_empty() && suffix.bytes().all(|byte| byte.is_ascii_digit());
        let bare = bare.split_once('-').filter(|(_, suffix)| is_revision(suffix)).map_or(bare, |(release, _)| release);
        let exact = bare.parse().map(|version| Self { version, has_patch: true });
        let line = || format!("{bare}.0").parse().map(|version| Self { version, has_patch: false });
        exact.or_else(|_| line()).map_err(|_| Error::InvalidVersion { text: text.into() })
    }

    pub(crate) fn exact(&self) -> Option<&Version> {
        self.has_patch.then_some(&self.version)
    }
}

/// The release without a vendor's suffix, such as `-k3s1`, which would sort it below itself.
pub(crate) fn plain(version: &Version) -> Version {
    Version::new(version.major(), version.minor(), version.patch())
}
