//! State that lives on this side of the boundary.

use std::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use raft_roster::{Error, Machine, Result};

type State = Option<Box<dyn Any + Send>>;

/// The state of a handle of any type. Other threads wait their turn, and a callback that calls back in is refused.
#[pyclass(frozen, module = "raft_roster._native")]
pub struct Handle {
    /// Empty once a call has consumed it.
    state: Mutex<State>,
    holder: Mutex<Option<ThreadId>>,
}

impl Handle {
    pub fn new(state: impl Any + Send) -> Self {
        Self { state: Mutex::new(Some(Box::new(state))), holder: Mutex::new(None) }
    }

    pub fn lock(&self, py: Python) -> Result<Locked<'_>> {
        let this_thread = Some(thread::current().id());
        if *self.holder() == this_thread {
            return Err(Error::Reentered {});
        }
        // The holder may be inside a callback, and need the interpreter to finish it.
        let state = self.state.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
        *self.holder() = this_thread;
        Ok(Locked { handle: self, state })
    }

    /// The state as it is now, for an argument.
    pub fn copy<T: Any + Clone>(&self, py: Python) -> Result<T> {
        self.lock(py)?.get().cloned()
    }

    fn holder(&self) -> MutexGuard<'_, Option<ThreadId>> {
        self.holder.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Locked<'a> {
    handle: &'a Handle,
    state: MutexGuard<'a, State>,
}

impl Locked<'_> {
    /// A machine also answers for its cluster, which is how a view of that stays current.
    pub fn get<T: Any>(&self) -> Result<&T> {
        let state = self.state.as_deref().ok_or(Error::Closed {})?;
        let cluster = || (state.downcast_ref::<Machine>()?.cluster() as &dyn Any).downcast_ref();
        state.downcast_ref().or_else(cluster).ok_or_else(wrong_type)
    }

    pub fn get_mut<T: Any>(&mut self) -> Result<&mut T> {
        self.state.as_deref_mut().ok_or(Error::Closed {})?.downcast_mut().ok_or_else(wrong_type)
    }

    pub fn take<T: Any>(&mut self) -> Result<T> {
        self.get_mut::<T>()?;
        self.state.take().and_then(|state| state.downcast().ok()).map(|state| *state).ok_or_else(wrong_type)
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        *self.handle.holder() = None;
    }
}

fn wrong_type() -> Error {
    Error::InvalidArgument { reason: "the method was called on an object of another class".into() }
}
