//! Reading real etcd clusters, and saying what they show.
//!
//! Readers turn etcd's output and files into [`Evidence`]. Advice turns evidence into findings,
//! verdicts and plans. The host does the I/O.

mod evidence;

pub use evidence::{Disk, EndpointReport, Evidence, ListedMember, MemberList, Note, Origin};
