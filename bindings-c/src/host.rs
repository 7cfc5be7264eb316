//! The host's storage and files, which are its callbacks.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::fmt;

use raft_roster::inspect::Files;
use raft_roster::{Record, Result, Storage, StorageError, Write};

use crate::convert::{Export, Import, import};
use crate::layout::{roster_record, roster_write};
use crate::pointer::{Arena, List, Mut, Ref, invalid, null, roster_str};
use crate::values::require_unused;

/// Takes what a callback has to say. It lasts until the callback returns.
#[derive(Default)]
pub struct roster_reply<'a> {
    records: RefCell<Option<&'a mut dyn FnMut(Record)>>,
    files: RefCell<Vec<(String, u64)>>,
    failure: RefCell<Option<String>>,
}

/// Where a replica keeps its records. Test yours with `roster_check_storage`.
///
/// A callback runs on the caller's thread, and returns 0, or else a status of your choosing. It
/// must not throw or `longjmp`. The struct is copied, and `user_data` must outlive the machine.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roster_storage {
    user_data: *mut c_void,
    /// Passes every stored record, in any order, to `roster_reply_records`.
    load: Option<unsafe extern "C" fn(user_data: *mut c_void, reply: Mut<roster_reply>) -> c_int>,
    /// Stores a batch durably, and either all of it or none. After a failure it may be either.
    write: Option<
        unsafe extern "C" fn(user_data: *mut c_void, batch: List<roster_write>, reply: Mut<roster_reply>) -> c_int,
    >,
    reserved: Ref<c_void>,
}

/// Read-only access to one file, or to all files under a directory, for the length of one call.
///
/// The callbacks run and fail as those of a `roster_storage` do. Long reads come as calls of at most
/// 256 KiB, from which you can show progress, or which you can fail to cancel.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roster_files {
    user_data: *mut c_void,
    /// Passes each file to `roster_reply_file`.
    list: Option<unsafe extern "C" fn(user_data: *mut c_void, reply: Mut<roster_reply>) -> c_int>,
    /// Fills all of `buffer` from a listed file, or fails. The range lies within the listed length.
    read_at: Option<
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

/// How a callback failed.
#[derive(Debug)]
pub struct CallbackError {
    /// What it returned.
    pub status: c_int,
    message: Option<String>,
}

impl fmt::Display for CallbackError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.message {
            Some(message) => f.write_str(message),
            None => write!(f, "the callback returned {}", self.status),
        }
    }
}

impl std::error::Error for CallbackError {}

impl roster_reply<'_> {
    /// Fails the callback, whatever it returns.
    fn fail(&self, message: String) {
        self.failure.replace(Some(message));
    }

    /// Runs a callback with this reply, and says whether it succeeded.
    fn call(&self, callback: impl FnOnce(Mut<Self>) -> c_int) -> Result<(), StorageError> {
        match (callback(Mut::to(self)), self.failure.take()) {
            (0, None) => Ok(()),
            (status, message) => Err(CallbackError { status, message }.into()),
        }
    }
}

impl Storage for roster_storage {
    fn load(&mut self) -> Result<Vec<Record>, StorageError> {
        let mut records = Vec::new();
        self.scan(&mut |record| records.push(record))?;
        Ok(records)
    }

    fn scan(&mut self, each: &mut dyn FnMut(Record)) -> Result<(), StorageError> {
        let load = self.load.ok_or_else(|| null("storage.load"))?;
        let reply = roster_reply { records: RefCell::new(Some(each)), ..roster_reply::default() };
        // SAFETY: the host vouches for its callback and user data.
        reply.call(|reply| unsafe { load(self.user_data, reply) })
    }

    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        let (write, arena) = (self.write.ok_or_else(|| null("storage.write"))?, Arena::default());
        // SAFETY: the host vouches for its callback and user data.
        roster_reply::default().call(|reply| unsafe { write(self.user_data, batch.export(&arena), reply) })
    }
}

impl Files for roster_files {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        let (list, reply) = (self.list.ok_or_else(|| null("files.list"))?, roster_reply::default());
        // SAFETY: the host vouches for its callback and user data.
        reply.call(|reply| unsafe { list(self.user_data, reply) })?;
        Ok(reply.files.into_inner())
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let (read_at, arena) = (self.read_at.ok_or_else(|| null("files.read_at"))?, Arena::default());
        let (path, start, len) = (arena.text(path), buffer.as_mut_ptr(), buffer.len());
        // SAFETY: the host vouches for its callback and user data.
        roster_reply::default().call(|reply| unsafe { read_at(self.user_data, path, offset, start, len, reply) })
    }
}

import! {
    |c: roster_storage, what| -> roster_storage {
        require_unused(&c.reserved, what)?;
        c.load.and(c.write).map(|_| *c).ok_or_else(|| invalid(format!("a callback of {what} is NULL")))
    }
    |c: roster_files, what| -> roster_files {
        require_unused(&c.reserved, what)?;
        c.list.and(c.read_at).map(|_| *c).ok_or_else(|| invalid(format!("a callback of {what} is NULL")))
    }
}

/// Adds copies of these records to what `load` gives. Call it as often as you like.
/// An invalid record fails the load, whatever the callback returns.
#[unsafe(no_mangle)]
pub extern "C" fn roster_reply_records(reply: Mut<roster_reply>, records: List<roster_record>) {
    let Ok(reply) = reply.get("reply") else { return };
    let Some(each) = &mut *reply.records.borrow_mut() else { return };
    let pass =
        |records: &[roster_record]| records.iter().try_for_each(|record| record.import("records").map(&mut *each));
    if let Err(error) = records.get("records").and_then(pass) {
        reply.fail(error.to_string());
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

/// Fails the callback, with a copy of this message as the cause.
#[unsafe(no_mangle)]
pub extern "C" fn roster_reply_fail(reply: Mut<roster_reply>, message: roster_str) {
    let Ok(reply) = reply.get("reply") else { return };
    reply.fail(message.import("the failure's message").unwrap_or_else(|error| error.to_string()));
}
