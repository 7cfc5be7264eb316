//! Replaying etcd's write-ahead log.

use raft_roster::inspect::Replay;
use raft_roster::{Error, Result};

use crate::cluster::roster_cluster;
use crate::convert::{Guarded, Import, roster_json};
use crate::error::roster_error;
use crate::ffi::{Mut, Out, Owned, Ref, answer, attempt, roster_bytes, roster_str};
use crate::rules::roster_rules;

/// Replays etcd's write-ahead log, fed file by file in pieces of any size. It keeps only the
/// membership entries. A log that no longer starts at entry 1 needs a base, or its events are not judged.
pub struct roster_replay {
    unfinished: Guarded<Option<Replay>>,
}

impl Mut<roster_replay> {
    fn step(&self, body: impl FnOnce(&mut Replay) -> Result<()>) -> Owned<roster_error> {
        attempt(|| self.get("replay")?.unfinished.write(|replay| body(replay.as_mut().ok_or(Error::Closed {})?)))
    }
}

/// Starts a replay under the rules of the etcd that wrote the log. If they are unknown (NULL), it
/// follows the cluster version in the log, and marks each event that depends on more than that.
#[unsafe(no_mangle)]
pub extern "C" fn roster_replay_new(rules: Ref<roster_rules>, out: Out<Owned<roster_replay>>) -> Owned<roster_error> {
    answer(out, || {
        let replay = Replay::new(rules.optional().map(|rules| rules.import("rules")).transpose()?)?;
        Ok(Owned::handle(roster_replay { unfinished: Guarded::new(Some(replay)) }))
    })
}

/// Gives a whole `.snap` file as a base. Bases may come in any number and order.
#[unsafe(no_mangle)]
pub extern "C" fn roster_replay_add_snap(
    replay: Mut<roster_replay>,
    name: roster_str,
    bytes: roster_bytes,
) -> Owned<roster_error> {
    replay.step(|replay| replay.add_snap(name.get("name")?, bytes.get("bytes")?))
}

/// Gives the cluster as it was once entry `index` had been applied, as a base.
#[unsafe(no_mangle)]
pub extern "C" fn roster_replay_add_base(
    replay: Mut<roster_replay>,
    cluster: Ref<roster_cluster>,
    index: u64,
) -> Owned<roster_error> {
    replay.step(|replay| cluster.read(|cluster| Ok(cluster.clone())).map(|base| replay.add_base(base, index)))
}

/// Starts the next file. Files come in order of name, and none may be missing between them.
#[unsafe(no_mangle)]
pub extern "C" fn roster_replay_begin_file(replay: Mut<roster_replay>, name: roster_str) -> Owned<roster_error> {
    replay.step(|replay| replay.begin_file(name.get("name")?))
}

/// Reads the next bytes of the current file.
#[unsafe(no_mangle)]
pub extern "C" fn roster_replay_feed(replay: Mut<roster_replay>, bytes: roster_bytes) -> Owned<roster_error> {
    replay.step(|replay| replay.feed(bytes.get("bytes")?))
}

/// Ends the log, and gives its `History` and the cluster at its commit index, which is NULL if the
/// log has a gap that no base closes. The replay can then only be freed.
#[unsafe(no_mangle)]
pub extern "C" fn roster_replay_finish(
    replay: Mut<roster_replay>,
    history: Out<Owned<roster_json>>,
    cluster: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    roster_cluster::answer_beside(history, cluster, || {
        let replay = replay.get("replay")?.unfinished.write(|replay| replay.take().ok_or(Error::Closed {}))?;
        let mut history = replay.finish()?;
        Ok((history.cluster.take(), history))
    })
}
