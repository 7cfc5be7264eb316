//! The host's files, and the readers of etcd's disk.

use std::ffi::{c_int, c_void};

use raft_roster::inspect::{self, Files};
use raft_roster::{Result, StorageError};

use crate::cluster::roster_cluster;
use crate::convert::{Import, invalid, require_unused, roster_json};
use crate::error::roster_error;
use crate::ffi::{Mut, Out, Owned, Ref, answer, roster_bytes, roster_str};
use crate::rules::roster_rules;
use crate::storage::roster_reply;

/// Read-only access to one file, or to all files under a directory, for the length of one call.
///
/// The callbacks run and fail as those of a `roster_storage` do. Long reads come as calls of at most
/// 256 KiB, from which you can show progress, or which you can fail to cancel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roster_files {
    pub(crate) user_data: *mut c_void,
    /// Passes each file to `roster_reply_file`.
    pub(crate) list: Option<unsafe extern "C" fn(user_data: *mut c_void, reply: Mut<roster_reply>) -> c_int>,
    /// Fills all of `buffer` from a listed file, or fails. The range lies within the listed length.
    pub(crate) read_at: Option<
        unsafe extern "C" fn(
            user_data: *mut c_void,
            path: roster_str,
            offset: u64,
            buffer: *mut u8,
            len: usize,
            reply: Mut<roster_reply>,
        ) -> c_int,
    >,
    reserved: Ref<c_void>,
}

impl Files for roster_files {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        let reply = roster_reply::default();
        reply.check(self.call_list(&reply)?)?;
        Ok(reply.files.into_inner())
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let reply = roster_reply::default();
        reply.check(self.call_read_at(path, offset, buffer, &reply)?)
    }
}

impl Import for roster_files {
    type Core = Self;

    fn import(&self, what: &str) -> Result<Self> {
        require_unused(&self.reserved, what)?;
        self.list.and(self.read_at).map(|_| *self).ok_or_else(|| invalid(format!("a callback of {what} is NULL")))
    }
}

/// Adds a file and its length in bytes to what `list` gives. An invalid path fails the listing.
///
/// Paths are relative to the directory, with `/` between their parts. Those more than three parts
/// deep may be left out. A lone file may have any path, even an empty one.
#[unsafe(no_mangle)]
pub extern "C" fn roster_reply_file(reply: Mut<roster_reply>, path: roster_str, length: u64) {
    let Ok(reply) = reply.get("reply") else { return };
    match path.import("a file's path") {
        Ok(path) => reply.files.borrow_mut().push((path, length)),
        Err(error) => reply.fail(error.to_string()),
    }
}

/// Whether a file that starts with these bytes is for `roster_inspect_read_files`. The first 64 are enough.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_is_etcd_file(leading: roster_bytes, out: Out<bool>) -> Owned<roster_error> {
    answer(out, || Ok(inspect::is_etcd_file(leading.get("leading")?)))
}

/// Gives the `Evidence` in a snapshot, a `db`, a `.snap` file or a WAL file; or in a data directory,
/// its `member`, or the `wal` or `snap` in that. `source` names it in the result and in errors.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_read_files(
    source: roster_str,
    files: Ref<roster_files>,
    out: Out<Owned<roster_json>>,
) -> Owned<roster_error> {
    answer(out, || roster_json::of(&inspect::read_files(source.get("source")?, &mut files.import("files")?)?))
}

/// Replays the WAL among these files. `rules`, which may be NULL, and the results are those of
/// `roster_replay_new` and `roster_replay_finish`.
#[unsafe(no_mangle)]
pub extern "C" fn roster_inspect_read_history(
    source: roster_str,
    files: Ref<roster_files>,
    rules: Ref<roster_rules>,
    history: Out<Owned<roster_json>>,
    cluster: Out<Owned<roster_cluster>>,
) -> Owned<roster_error> {
    roster_cluster::answer_beside(history, cluster, || {
        let rules = rules.optional().map(|rules| rules.import("rules")).transpose()?;
        let mut history = inspect::read_history(source.get("source")?, &mut files.import("files")?, rules.as_ref())?;
        Ok((history.cluster.take(), history))
    })
}
