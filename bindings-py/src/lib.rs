//! The private native module of `raft_roster`.
//!
//! It only carries calls to the core. The Python package checks each argument first, and has the names, the types and
//! the documentation.

mod convert;
mod failure;
mod handle;
mod host;
mod live;

mod generated {
    pub mod forms;
    pub mod operations;
}

use pyo3::prelude::*;
use raft_roster::Rules;

/// Raises unless there are rules for this etcd release. Reading rules would too, but serde keeps only an error's words.
#[pyfunction]
fn check_release(release: &str) -> PyResult<()> {
    failure::guarded(|| Ok(Rules::etcd(release.parse()?).map(drop)?))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<handle::Handle>()?;
    module.add_function(wrap_pyfunction!(check_release, module)?)?;
    module.add_class::<live::Client>()?;
    module.add_function(wrap_pyfunction!(live::run_command, module)?)?;
    generated::operations::register(module)?;
    // Nothing imports this module whole, so its stub need not list every name twice.
    module.delattr("__all__")
}
