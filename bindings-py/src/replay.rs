//! The handle of a replay of etcd's write-ahead log.

use pyo3::prelude::*;
use raft_roster::inspect::{History, Replay as Core};
use raft_roster::{Error, Result, Rules};

use crate::boundary::{Shared, call};
use crate::cluster::Cluster;
use crate::convert::Json;

/// Empty once it is finished.
#[pyclass(frozen, module = "raft_roster._native")]
pub struct Replay(Shared<Option<Core>>);

impl Replay {
    /// A log can be long, so other threads run meanwhile.
    fn step(&self, py: Python, work: impl FnOnce(&mut Core) -> Result<()> + Send) -> PyResult<()> {
        self.0.with(|replay| py.detach(|| work(replay.as_mut().ok_or(Error::Closed {})?)))
    }
}

#[pymethods]
impl Replay {
    #[new]
    fn new(rules: Json<Option<Rules>>) -> PyResult<Self> {
        call(|| Core::new(rules.0)).map(|replay| Self(Shared::new(Some(replay))))
    }

    fn add_snap(&self, py: Python, name: &str, data: &[u8]) -> PyResult<()> {
        self.step(py, |replay| replay.add_snap(name, data))
    }

    fn add_base(&self, py: Python, cluster: &Cluster, index: u64) -> PyResult<()> {
        let cluster = cluster.cloned()?;
        self.step(py, |replay| {
            replay.add_base(cluster, index);
            Ok(())
        })
    }

    fn begin_file(&self, py: Python, name: &str) -> PyResult<()> {
        self.step(py, |replay| replay.begin_file(name))
    }

    fn feed(&self, py: Python, data: &[u8]) -> PyResult<()> {
        self.step(py, |replay| replay.feed(data))
    }

    fn finish(&self) -> PyResult<(Json<History>, Option<Cluster>)> {
        let mut history = self.0.with(|replay| replay.take().ok_or(Error::Closed {})?.finish())?;
        let cluster = history.cluster.take().map(Cluster::from);
        Ok((Json(history), cluster))
    }
}
