//! What the `guard` row promises besides speed.

use raft_roster::{Cluster, Member, MemberId, Result, Rules};

#[test]
fn readiness_allocates_nothing() -> Result<()> {
    let members = (1..=5).map(|id| Member::new(id, [format!("http://10.0.0.{id}:2380")]).named("started"));
    let cluster = Cluster::from_members(Rules::etcd("3.7.5".parse()?)?, members)?;
    let counted = allocation_counter::measure(|| assert!(cluster.is_ready_to_remove_voter(MemberId(1))));
    assert_eq!(counted.count_total, 0);
    Ok(())
}
