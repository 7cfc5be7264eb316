//! What verdicts and plans call a node that has yet to publish its name.

use crate::{Cluster, MemberId};

/// The cluster, for verdicts and plans that call each unstarted member by the name of its node, and not by its ID.
///
/// Those members still count as unstarted.
#[doc(hidden)]
pub fn with_node_names(cluster: Cluster, names: impl IntoIterator<Item = (MemberId, String)>) -> Cluster {
    Cluster { expected_names: names.into_iter().collect(), ..cluster }
}
