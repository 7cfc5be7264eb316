//! A small service on real raft-rs nodes, taken through the life of a cluster.
//!
//! To build your own, copy `node.rs` (the host's loop) and `disk.rs` (its storage, on redb), and
//! put your transport in the place of `network.rs`. `docs/raft.md` explains each step.

mod disk;
mod network;
mod node;

use raft_roster::{Change, Cluster, Error, MemberId, Rules, Storage, Version};

use network::{Network, member};

type Result<T> = std::result::Result<T, raft_roster::StorageError>;

type Chapter = fn(&mut Network) -> Result<()>;

const OLD: Version = Version::new(1, 0, 0);
const NEW: Version = Version::new(1, 1, 0);

fn main() -> Result<()> {
    let chapters: [(&str, Chapter); 8] = [
        ("Found a cluster of three", found),
        ("Add a learner, and promote it once it has caught up", grow),
        ("Try a removal that would lose the quorum", refuse_unsafe_removal),
        ("Replace the leader through joint consensus", replace_leader),
        ("Roll the version up", upgrade),
        ("Roll it back down", downgrade),
        ("Bring in a newcomer after the log is compacted", join_by_snapshot),
        ("Restart every node from disk", restart),
    ];
    let mut network = Network::new("demo")?;
    for (number, (title, chapter)) in (1..).zip(chapters) {
        println!("\n{number}. {title}");
        chapter(&mut network)?;
    }
    println!("\n{}", cluster(&mut network));
    Ok(())
}

fn found(network: &mut Network) -> Result<()> {
    raft_roster::check_storage(&mut network.disk(0)?)?;
    println!("   the redb store keeps the storage contract");

    network.found(&Cluster::from_members(Rules::service(OLD), [1, 2, 3].map(member))?)?;
    network.settle()?;
    assert_eq!(voters(network), [1, 2, 3]);
    assert_eq!(cluster(network).version(), Some(&OLD));
    println!("   node {} leads voters [1, 2, 3], at cluster version {OLD}", network.leader().raft.raft.id);

    (1..=100).try_for_each(|amount| network.leader().add(amount))?;
    network.settle()?;
    assert!(network.nodes.values().all(|node| node.total == 5050));
    println!("   100 writes of the service's own add up to 5050 on every node");
    Ok(())
}

fn grow(network: &mut Network) -> Result<()> {
    let index = network.change(Change::Add { member: member(4).learner() })?;
    println!("   node 4 is a learner from index {index}");

    network.start(4, OLD)?;
    network.run_until("node 4 answers", |network| network.in_flight.iter().any(|packet| packet.message.from == 4))?;
    network.step()?;
    let promote = Change::Promote { id: MemberId(4) };
    let refusal = refusal(network.change(promote.clone()));
    assert!(matches!(refusal, Error::LearnerNotReady { .. }));
    println!("   promoting it at once is refused: {refusal}");

    network.settle()?;
    let index = network.change(promote)?;
    assert_eq!((voters(network), network.node(4).total), (vec![1, 2, 3, 4], 5050));
    println!("   it has caught up, and votes from index {index}");
    Ok(())
}

fn refuse_unsafe_removal(network: &mut Network) -> Result<()> {
    let leader = network.leader_id();
    let followers: Vec<u64> = network.ids().into_iter().filter(|&id| Some(id) != leader).collect();
    let (first, second) = (followers[0], followers[1]);
    network.stop(first);
    network.settle()?;
    let index = network.change(Change::Remove { id: MemberId(second) })?;
    network.stop(second);
    println!("   node {first} is down; node {second} may still go, at index {index}, as 2 of 3 voters stay up");

    let refusal = refusal(network.change(Change::Remove { id: MemberId(followers[2]) }));
    assert_eq!(refusal, Error::Unhealthy { connected: 1, needed: 2 });
    assert_eq!(voters(network).len(), 3);
    println!("   removing node {} too is refused: {refusal}", followers[2]);

    network.start(first, OLD)?;
    network.settle()
}

fn replace_leader(network: &mut Network) -> Result<()> {
    network.change(Change::Add { member: member(5).learner() })?;
    network.start(5, OLD)?;
    network.settle()?;

    let old = network.leader().raft.raft.id;
    let changes = vec![Change::Promote { id: MemberId(5) }, Change::Remove { id: MemberId(old) }];
    network.leader().propose(Change::EnterJoint { changes })?;
    network.run_until("it is joint", |network| network.nodes[&old].machine.cluster().configuration().is_joint())?;
    let joint = cluster(network).configuration();
    println!("   decisions need a majority of both {:?} and {:?}", joint.voters_outgoing, joint.voters);

    network.run_until("another node leads", |network| network.leader_id().is_some_and(|id| id != old))?;
    network.settle()?;
    assert!(network.node(old).removed && cluster(network).is_removed(MemberId(old)));
    network.stop(old);
    assert_eq!(voters(network), network.ids());
    println!(
        "   node {old} left the joint configuration, handed over to node {}, and retired",
        network.leader().raft.raft.id
    );
    Ok(())
}

fn upgrade(network: &mut Network) -> Result<()> {
    for id in network.ids() {
        assert!(!cluster(network).is_feature_enabled(&NEW));
        swap_binary(network, id, NEW)?;
    }
    assert!(cluster(network).is_feature_enabled(&NEW));
    println!("   the features of {NEW} came on with the last node");
    Ok(())
}

fn downgrade(network: &mut Network) -> Result<()> {
    let id = network.ids()[0];
    let refusal = refusal(network.start(id, OLD));
    assert!(matches!(refusal, Error::BinaryTooOld { .. }));
    println!("   node {id} does not start: {refusal}");
    network.start(id, NEW)?;
    network.settle()?;

    network.change(Change::EnableDowngrade { target: OLD })?;
    assert_eq!(cluster(network).version(), Some(&OLD));
    println!("   with a downgrade enabled, the cluster version goes first");
    for id in network.ids() {
        assert_eq!(cluster(network).downgrade_target(), Some(&OLD));
        swap_binary(network, id, OLD)?;
    }
    assert_eq!(cluster(network).downgrade_target(), None);
    println!("   the downgrade ended by itself");
    Ok(())
}

fn join_by_snapshot(network: &mut Network) -> Result<()> {
    for node in network.nodes.values_mut() {
        node.take_snapshot()?;
        node.raft.mut_store().compact()?;
    }
    let added = network.change(Change::Add { member: member(6).learner() })?;
    network.start(6, OLD)?;
    network.settle()?;

    let newcomer = &network.nodes[&6];
    let first = newcomer.raft.raft.raft_log.first_index();
    assert!(first > added);
    assert_eq!(newcomer.total, 5050);
    assert_eq!(newcomer.machine.snapshot()?, network.leader().machine.snapshot()?);
    let retired: Vec<MemberId> = network.node(6).machine.cluster().removed_ids().collect();
    println!("   node 6 has no entry before {first}, yet knows the total and the retired IDs {retired:?}");
    Ok(())
}

fn restart(network: &mut Network) -> Result<()> {
    let mut before = Vec::new();
    for (id, mut node) in std::mem::take(&mut network.nodes) {
        before.push((id, node.machine.cluster().clone(), node.raft.mut_store().load()?));
    }
    network.in_flight.clear();
    for (id, cluster, _) in &before {
        network.start(*id, OLD)?;
        assert_eq!(network.node(*id).machine.cluster(), cluster);
    }

    network.settle()?;
    network.leader().add(1)?;
    network.settle()?;
    for (id, _, records) in before {
        assert_eq!(network.node(id).raft.mut_store().load()?, records);
        assert_eq!(network.node(id).total, 5051);
    }
    println!("   nodes {:?} have the records that they had, and take writes again", network.ids());
    Ok(())
}

fn swap_binary(network: &mut Network, id: u64, version: Version) -> Result<()> {
    network.start(id, version.clone())?;
    network.settle()?;
    let cluster_version = cluster(network).version().ok_or("the cluster has no version")?;
    println!("   node {id} runs {version}; the cluster version is {cluster_version}");
    Ok(())
}

fn cluster(network: &mut Network) -> &Cluster {
    network.leader().machine.cluster()
}

fn voters(network: &mut Network) -> Vec<u64> {
    cluster(network).voters().map(|member| member.id.0).collect()
}

fn refusal<T>(answer: Result<T>) -> Error {
    *answer.err().expect("it is refused").downcast().expect("raft-roster refused it")
}
