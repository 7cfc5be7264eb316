//! The private native module of `raft_roster`.
//!
//! It only carries calls to the core. Names, types, documentation and argument checks are in the
//! Python package, and `_native.pyi` declares what is here.

mod boundary;
mod cluster;
mod convert;
mod inspect;
mod machine;
mod plan;
mod replay;
mod storage;
mod value;

use pyo3::prelude::*;

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<cluster::Cluster>()?;
    module.add_class::<machine::Machine>()?;
    module.add_class::<machine::Prepared>()?;
    module.add_class::<replay::Replay>()?;
    module.add_function(wrap_pyfunction!(storage::check_storage, module)?)?;
    inspect::register(module)?;
    plan::register(module)?;
    value::register(module)?;
    // Nothing imports this module whole, so its stub need not list every name twice.
    module.delattr("__all__")
}
