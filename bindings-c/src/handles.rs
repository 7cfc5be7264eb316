//! The objects that have state. The generated operations reach one through `read`, `write` or `take`.

use std::sync::{Arc, RwLock, TryLockError};

use raft_roster::{Cluster, Error, Machine, Result};

use crate::convert::Import;
use crate::error::answer;
use crate::host::roster_storage;
use crate::layout::{roster_error, roster_settings};
use crate::pointer::{Out, Owned, Ref, invalid};

/// A cluster's members, removed IDs and version. It needs neither Raft nor storage.
pub enum roster_cluster {
    Own(Box<Guarded<Cluster>>),
    View(Arc<Guarded<Machine>>),
}

/// One replica of the membership: a cluster, its place in the Raft log, and its storage.
pub struct roster_machine {
    state: Arc<Guarded<Machine>>,
    view: roster_cluster,
    storage: Option<roster_storage>,
}

impl roster_cluster {
    pub fn owned(cluster: Cluster) -> Owned<Self> {
        Owned::handle(Self::Own(Box::new(Guarded::new(cluster))))
    }

    pub fn read<T>(&self, body: impl FnOnce(&Cluster) -> Result<T>) -> Result<T> {
        match self {
            Self::Own(cluster) => cluster.read(body),
            Self::View(machine) => machine.read(|machine| body(machine.cluster())),
        }
    }

    pub fn write<T>(&self, body: impl FnOnce(&mut Cluster) -> Result<T>) -> Result<T> {
        match self {
            Self::Own(cluster) => cluster.write(body),
            Self::View(_) => Err(invalid("a machine's cluster is read-only; change a copy of it")),
        }
    }
}

impl roster_machine {
    pub fn owned(machine: Machine) -> Owned<Self> {
        Self::keeping(machine, None)
    }

    fn keeping(machine: Machine, storage: Option<roster_storage>) -> Owned<Self> {
        let state = Arc::new(Guarded::new(machine));
        Owned::handle(Self { view: roster_cluster::View(state.clone()), state, storage })
    }

    pub fn read<T>(&self, body: impl FnOnce(&Machine) -> Result<T>) -> Result<T> {
        self.state.read(body)
    }

    pub fn write<T>(&self, body: impl FnOnce(&mut Machine) -> Result<T>) -> Result<T> {
        self.state.write(body)
    }

    /// The storage that it was opened with.
    pub fn storage(&self) -> Result<roster_storage> {
        self.storage.ok_or_else(|| invalid("a machine made from records has no storage; prepare and commit instead"))
    }
}

/// The state of any other handle, which a call may use up.
pub struct Closable<T>(Guarded<Option<T>>);

impl<T> Closable<T> {
    pub fn new(value: T) -> Self {
        Self(Guarded::new(Some(value)))
    }

    pub fn read<R>(&self, body: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        self.0.read(|value| body(value.as_ref().ok_or(Error::Closed {})?))
    }

    pub fn write<R>(&self, body: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        self.0.write(|value| body(value.as_mut().ok_or(Error::Closed {})?))
    }

    pub fn take<R>(&self, body: impl FnOnce(T) -> Result<R>) -> Result<R> {
        body(self.0.write(|value| value.take().ok_or(Error::Closed {}))?)
    }
}

/// Lets the struct `$c`, which holds a [`Closable`], be used as the handles above are.
macro_rules! handle {
    ($c:ident, $core:ty) => {
        impl $c {
            fn owned(value: $core) -> Owned<Self> {
                Owned::handle(Self(Closable::new(value)))
            }
        }

        impl std::ops::Deref for $c {
            type Target = Closable<$core>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }
    };
}
pub(crate) use handle;

/// Opens the replica in `storage`, or an empty one if there is none, and keeps that storage. It writes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_open(
    settings: Ref<roster_settings>,
    storage: Ref<roster_storage>,
    out: Out<Owned<roster_machine>>,
) -> Owned<roster_error> {
    answer(out, || {
        let (settings, mut storage) =
            (settings.get("settings")?.import("settings")?, storage.get("storage")?.import("storage")?);
        Ok(roster_machine::keeping(Machine::open(settings, &mut storage)?, Some(storage)))
    })
}

/// A live view of the membership, which lasts as long as the machine. It is NULL if the machine is.
#[unsafe(no_mangle)]
pub extern "C" fn roster_machine_cluster(machine: Ref<roster_machine>) -> Ref<roster_cluster> {
    machine.optional().map_or(Ref::NULL, |machine| Ref::to(&machine.view))
}

/// The state of a handle. It never waits, so a callback that calls back in cannot deadlock.
pub struct Guarded<T>(RwLock<T>);

impl<T> Guarded<T> {
    /// Guards a value.
    pub fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    /// Reads it, unless it is being changed.
    pub fn read<R>(&self, body: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        body(&*self.0.try_read().map_err(refusal)?)
    }

    /// Changes it, unless it is in use.
    pub fn write<R>(&self, body: impl FnOnce(&mut T) -> Result<R>) -> Result<R> {
        body(&mut *self.0.try_write().map_err(refusal)?)
    }
}

fn refusal<T>(error: TryLockError<T>) -> Error {
    match error {
        TryLockError::WouldBlock => Error::Reentered {},
        TryLockError::Poisoned(_) => Error::Internal { reason: "an earlier call on this object panicked".into() },
    }
}

#[cfg(test)]
mod tests {
    use raft_roster::ErrorCode;

    use super::*;
    use crate::error::attempt;

    type Body = fn() -> u64;

    /// Built as every exported function is. A panic that reached its frame would abort the process.
    extern "C" fn exported(handle: Ref<Guarded<Body>>) -> Owned<roster_error> {
        attempt(|| handle.get("handle")?.write(|body| Ok(body())).map(drop))
    }

    fn internal_error_of(handle: &Guarded<Body>) -> String {
        let error = exported(Ref::to(handle)).leak();
        assert_eq!(error.get("error").unwrap().code, u32::from(ErrorCode::Internal.number()));
        error.get("error").unwrap().message.import("message").unwrap()
    }

    #[test]
    fn a_panic_becomes_an_error_and_retires_its_handle() {
        let panics: [(Body, &str); 3] = [
            (|| panic!("plain text"), "plain text"),
            (|| Vec::new().remove(0), "removal index"),
            (|| std::panic::panic_any(1), "panic"),
        ];
        for (body, reason) in panics {
            let handle = Guarded::new(body);
            assert!(internal_error_of(&handle).contains(reason));
            assert!(internal_error_of(&handle).contains("an earlier call on this object panicked"));
        }
    }
}
