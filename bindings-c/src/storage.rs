//! The host's storage.

use std::cell::RefCell;
use std::ffi::{c_int, c_void};
use std::fmt;

use raft_roster::{Record, Result, Storage, StorageError, Write};

use crate::convert::{Export, Import, invalid, require_unused};
use crate::error::roster_error;
use crate::ffi::{Arena, List, Mut, Owned, Ref, attempt, roster_bytes, roster_str};

/// One stored value. Wherever etcd's backend has the same record, all three parts equal etcd's.
#[repr(C)]
pub struct roster_record {
    bucket: roster_str,
    key: roster_str,
    value: roster_bytes,
}

/// Stores or deletes one record. A batch holds at most one write for each record.
#[repr(C)]
pub struct roster_write {
    bucket: roster_str,
    key: roster_str,
    value: roster_bytes,
    /// Delete the record if it exists, instead of storing `value`.
    is_delete: bool,
}

/// Takes what a callback has to say. It lasts until the callback returns.
#[derive(Default)]
pub struct roster_reply {
    records: RefCell<Vec<Record>>,
    pub(crate) files: RefCell<Vec<(String, u64)>>,
    failure: RefCell<Option<String>>,
}

/// Where a replica keeps its records. Test yours with `roster_check_storage`.
///
/// A callback runs on the caller's thread, and returns 0, or else a status of your choosing. It
/// must not throw or `longjmp`. The struct is copied, and `user_data` must outlive the machine.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct roster_storage {
    pub(crate) user_data: *mut c_void,
    /// Passes every stored record, in any order, to `roster_reply_records`.
    pub(crate) load: Option<unsafe extern "C" fn(user_data: *mut c_void, reply: Mut<roster_reply>) -> c_int>,
    /// Stores a batch durably, and either all of it or none. After a failure it may be either.
    pub(crate) write: Option<
        unsafe extern "C" fn(user_data: *mut c_void, batch: List<roster_write>, reply: Mut<roster_reply>) -> c_int,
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

impl roster_reply {
    /// Fails the callback, whatever it returns.
    pub fn fail(&self, message: String) {
        self.failure.replace(Some(message));
    }

    /// Whether the callback, which returned `status`, succeeded.
    pub fn check(&self, status: c_int) -> Result<(), StorageError> {
        match self.failure.take() {
            None if status == 0 => Ok(()),
            message => Err(CallbackError { status, message }.into()),
        }
    }
}

impl Storage for roster_storage {
    fn load(&mut self) -> Result<Vec<Record>, StorageError> {
        let reply = roster_reply::default();
        reply.check(self.call_load(&reply)?)?;
        Ok(reply.records.into_inner())
    }

    fn write(&mut self, batch: &[Write]) -> Result<(), StorageError> {
        let (arena, reply) = (Arena::default(), roster_reply::default());
        reply.check(self.call_write(batch.export(&arena), &reply)?)
    }
}

impl Import for roster_storage {
    type Core = Self;

    fn import(&self, what: &str) -> Result<Self> {
        require_unused(&self.reserved, what)?;
        self.load.and(self.write).map(|_| *self).ok_or_else(|| invalid(format!("a callback of {what} is NULL")))
    }
}

impl Export for Record {
    type C = roster_record;

    fn export(&self, arena: &Arena) -> roster_record {
        roster_record { bucket: arena.text(&self.bucket), key: arena.text(&self.key), value: arena.bytes(&self.value) }
    }
}

impl Import for roster_record {
    type Core = Record;

    fn import(&self, _: &str) -> Result<Record> {
        let (bucket, key) = (self.bucket.import("a record's bucket")?, self.key.import("a record's key")?);
        Ok(Record { bucket, key, value: self.value.get("a record's value")?.into() })
    }
}

impl Export for Write {
    type C = roster_write;

    fn export(&self, arena: &Arena) -> roster_write {
        roster_write {
            bucket: arena.text(self.bucket()),
            key: arena.text(self.key()),
            value: arena.bytes(self.value().unwrap_or_default()),
            is_delete: self.value().is_none(),
        }
    }
}

/// Adds copies of these records to what `load` gives. Call it as often as you like.
/// An invalid record fails the load, whatever the callback returns.
#[unsafe(no_mangle)]
pub extern "C" fn roster_reply_records(reply: Mut<roster_reply>, records: List<roster_record>) {
    let Ok(reply) = reply.get("reply") else { return };
    match records.import("records") {
        Ok(records) => reply.records.borrow_mut().extend(records),
        Err(error) => reply.fail(error.to_string()),
    }
}

/// Fails the callback, with a copy of this message as the cause.
#[unsafe(no_mangle)]
pub extern "C" fn roster_reply_fail(reply: Mut<roster_reply>, message: roster_str) {
    let Ok(reply) = reply.get("reply") else { return };
    reply.fail(message.import("the failure's message").unwrap_or_else(|error| error.to_string()));
}

/// Tests that an empty store keeps what it is given, and leaves it empty again. It cannot test
/// what happens in a crash.
#[unsafe(no_mangle)]
pub extern "C" fn roster_check_storage(storage: Ref<roster_storage>) -> Owned<roster_error> {
    attempt(|| raft_roster::check_storage(&mut storage.import("storage")?))
}
