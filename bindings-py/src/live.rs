//! The client and the command of `roster-cli`. Other threads run while they wait, and Ctrl-C ends them.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use raft_roster::inspect::{Plan, Progress};
use roster_cli::client::{self, Operator, TlsOptions};

use crate::convert::{Form, Object, read, write};
use crate::failure::{Failure, Result, guarded};
use crate::generated::forms::{APPLIER_OPTIONS, ENDING, EVIDENCE, GOAL, OBSERVER_OPTIONS, PLAN, PROGRESS};

#[pyfunction]
pub fn run_command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| roster_cli::run(arguments))
}

#[pyclass(frozen, module = "raft_roster._native")]
pub struct Client(client::Client);

#[pymethods]
impl Client {
    #[new]
    fn new(
        options: &Object,
        cacert: Option<PathBuf>,
        cert: Option<PathBuf>,
        key: Option<PathBuf>,
        insecure_skip_tls_verify: bool,
    ) -> PyResult<Self> {
        let tls = TlsOptions { cacert, cert, key, insecure_skip_tls_verify };
        guarded(|| Ok(Self(client::Client::new(read(options, Form::Value(&OBSERVER_OPTIONS))?, &tls, None)?)))
    }

    fn endpoints(&self) -> Vec<String> {
        self.0.endpoints()
    }

    fn ask<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        guarded(|| write(py, &py.detach(|| self.0.ask(check_signals))?, Form::Value(&EVIDENCE)))
    }

    fn apply<'py>(
        &self,
        goal: &Object<'py>,
        options: &Object,
        confirm: Py<PyAny>,
        on_progress: Py<PyAny>,
    ) -> PyResult<Object<'py>> {
        let (py, mut callbacks) = (goal.py(), Callbacks { confirm, on_progress });
        guarded(|| {
            let (goal, options) = (read(goal, Form::Value(&GOAL))?, read(options, Form::Value(&APPLIER_OPTIONS))?);
            write(py, &py.detach(|| self.0.apply(goal, options, &mut callbacks))?, Form::Value(&ENDING))
        })
    }
}

struct Callbacks {
    confirm: Py<PyAny>,
    on_progress: Py<PyAny>,
}

impl Operator for Callbacks {
    type Error = Failure;

    fn tick(&mut self) -> Result<()> {
        check_signals()
    }

    fn confirm(&mut self, plan: &Plan) -> Result<bool> {
        Python::attach(|py| Ok(self.confirm.bind(py).call1((write(py, plan, Form::Value(&PLAN))?,))?.is_truthy()?))
    }

    fn hear(&mut self, progress: &Progress) -> Result<()> {
        Python::attach(|py| {
            Ok(self.on_progress.call1(py, (write(py, progress, Form::Value(&PROGRESS))?,)).map(drop)?)
        })
    }
}

fn check_signals() -> Result<()> {
    Ok(Python::attach(|py| py.check_signals())?)
}

impl From<client::Error> for Failure {
    fn from(error: client::Error) -> Self {
        match error {
            client::Error::Core(error) => error.into(),
            // Python picks the subclass, such as `FileNotFoundError`, by the number.
            client::Error::File(path, error) => {
                PyOSError::new_err((error.raw_os_error(), error.kind().to_string(), path.into_os_string())).into()
            }
            client::Error::Snapshot(why) => PyOSError::new_err(why).into(),
            client::Error::System(error) => PyErr::from(error).into(),
        }
    }
}
