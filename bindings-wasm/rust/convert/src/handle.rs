//! State that lives in a module's memory.

use std::any::Any;

use raft_roster::{Error, Machine, Result};
use wasm_bindgen::prelude::*;

/// The state of a handle of any type.
#[wasm_bindgen]
pub struct Handle(Box<dyn Any>);

impl Handle {
    /// A handle of this state.
    pub fn new(state: impl Any) -> Self {
        Self(Box::new(state))
    }

    /// Its state. A machine also answers for its cluster, which is how a view of that stays current.
    pub fn get<T: Any>(&self) -> Result<&T> {
        let cluster = || (self.0.downcast_ref::<Machine>()?.cluster() as &dyn Any).downcast_ref();
        self.0.downcast_ref().or_else(cluster).ok_or_else(wrong_type)
    }

    /// Its state, to change.
    pub fn get_mut<T: Any>(&mut self) -> Result<&mut T> {
        self.0.downcast_mut().ok_or_else(wrong_type)
    }

    /// Its state, to consume.
    pub fn take<T: Any>(self) -> Result<T> {
        self.0.downcast().map(|state| *state).map_err(|_| wrong_type())
    }
}

fn wrong_type() -> Error {
    Error::InvalidArgument { reason: "the method was called on an object of another class".into() }
}
