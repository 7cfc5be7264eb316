//! The core's errors and panics as exceptions.

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use raft_roster::Error;

use crate::convert::{self, Form};

/// The exception that a call is going to raise. It is boxed, since every step of a conversion may return one.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Failure(Box<PyErr>);

pub type Result<T> = std::result::Result<T, Failure>;

/// Runs a call into the core, and turns a panic into an exception too.
pub fn guarded<R>(work: impl FnOnce() -> Result<R>) -> PyResult<R> {
    let result = catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal { reason: text.unwrap_or("a panic").into() }.into())
    });
    Ok(result?)
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        *failure.0
    }
}

impl From<PyErr> for Failure {
    fn from(exception: PyErr) -> Self {
        Self(exception.into())
    }
}

/// An error that the host's own caused has that as its `__cause__`.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Python::attach(|py| {
            let cause = match &error {
                Error::Storage { cause } => cause.downcast_ref::<PyErr>().map(|cause| cause.clone_ref(py)),
                _ => None,
            };
            // KeyboardInterrupt and SystemExit must not be caught as storage errors.
            if let Some(interrupt) = cause.as_ref().filter(|cause| !cause.is_instance_of::<PyException>(py)) {
                return interrupt.clone_ref(py).into();
            }
            let raised = convert::write(py, &error, Form::Error).map_or_else(PyErr::from, PyErr::from_value);
            if cause.is_some() {
                raised.set_cause(py, cause);
            }
            raised.into()
        })
    }
}

impl serde::de::Error for Failure {
    fn custom<T: Display>(reason: T) -> Self {
        Error::InvalidArgument { reason: reason.to_string() }.into()
    }
}

impl serde::ser::Error for Failure {
    fn custom<T: Display>(reason: T) -> Self {
        Error::Internal { reason: reason.to_string() }.into()
    }
}
