//! From a cluster as it is to the declaration that it meets.

use super::status::StatusReport;
use crate::inspect::assess::members::MemberStatus;
use crate::inspect::assess::proof::unanimous;
use crate::inspect::read::declared::{DeclaredCluster, DeclaredMember};
use crate::inspect::read::stated_version::plain;
use crate::inspect::words::line;
use crate::value::sort::sort_by;
use crate::{Error, Result};

impl StatusReport {
    /// The voters as a declared cluster, with a version if those that gave a release agree on it or on its line.
    ///
    /// It fails if no source lists the members, or if a voter has no name or shares one.
    pub fn declared(&self) -> Result<DeclaredCluster> {
        let invalid = |why: String| Error::InvalidArgument {
            reason: format!("the cluster cannot be written as a file, since {why}"),
        };
        if self.members_source.is_none() {
            return Err(invalid("no source lists its members".into()));
        }
        let declare = |voter: &MemberStatus| match voter.name.as_deref() {
            None | Some("") => Err(invalid(format!("the voter {} has no name yet", voter.id))),
            Some(name) => Ok(DeclaredMember::new(name, voter.peer_urls.iter().flatten())),
        };
        let mut members: Vec<_> = self.members.iter().filter(|it| it.may_vote()).map(declare).collect::<Result<_>>()?;
        sort_by(&mut members, |a, b| a.name.cmp(&b.name));

        let releases = || self.members.iter().filter_map(|member| member.binary_version.as_ref());
        let shared_line = || unanimous(releases().map(line));
        let version = unanimous(releases().map(|release| plain(release).to_string())).or_else(shared_line);
        let declared = DeclaredCluster { version, members, ..DeclaredCluster::default() };
        declared.check().map(|()| declared).map_err(invalid)
    }
}
