//! What stands between Python and the core: errors, panics, threads and re-entry.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, ThreadId};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use raft_roster::{Error, Result};

use crate::convert::Json;

/// Runs a call into the core, and turns its error or panic into an exception.
pub fn call<R>(work: impl FnOnce() -> Result<R>) -> PyResult<R> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal { reason: text.unwrap_or("a panic").into() })
    });
    result.map_err(exception)
}

/// Declares functions of the module, each from the core call that is its body.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        $(#[pyfunction]
        fn $name($($argument: $type),*) -> PyResult<$result> {
            $crate::boundary::call(|| $body)
        })*

        pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
            $(module.add_function(wrap_pyfunction!($name, module)?)?;)*
            Ok(())
        }
    };
}
pub(crate) use functions;

/// The exception for an error, with the host's own as its cause.
pub fn exception(error: Error) -> PyErr {
    Python::attach(|py| {
        let cause = match &error {
            Error::Storage { cause } => cause.downcast_ref::<PyErr>().map(|cause| cause.clone_ref(py)),
            _ => None,
        };
        // KeyboardInterrupt and SystemExit must not be caught as storage errors.
        if let Some(interrupt) = cause.as_ref().filter(|cause| !cause.is_instance_of::<PyException>(py)) {
            return interrupt.clone_ref(py);
        }
        let built = py.import("raft_roster._codec").and_then(|codec| codec.call_method1("load_error", (Json(error),)));
        let raised = built.map_or_else(|failure| failure, PyErr::from_value);
        if cause.is_some() {
            raised.set_cause(py, cause);
        }
        raised
    })
}

/// State behind a handle. Other threads wait their turn, and a callback that calls back in is refused.
pub struct Shared<T> {
    state: Mutex<T>,
    holder: Mutex<Option<ThreadId>>,
}

impl<T> Shared<T> {
    pub fn new(state: T) -> Self {
        Self { state: Mutex::new(state), holder: Mutex::new(None) }
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> Result<R>) -> PyResult<R> {
        let holder = || self.holder.lock().unwrap_or_else(PoisonError::into_inner);
        let this_thread = Some(thread::current().id());
        if *holder() == this_thread {
            return Err(exception(Error::Reentered {}));
        }
        Python::attach(|py| {
            // The holder may be inside a callback, and need the interpreter to finish it.
            let mut state = self.state.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner);
            *holder() = this_thread;
            let result = call(|| work(&mut state));
            *holder() = None;
            result
        })
    }
}
