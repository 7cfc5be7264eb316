//! The readers and the advice.

use std::collections::BTreeMap;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use raft_roster::inspect::{
    self as core, AdviceOptions, Evidence, Files, FindingCode, FlagFormat, History, JoinOptions, JoinSettings,
    JoinVerdict, Question, Reply, Request, Severity, StatusReport, Verdict,
};
use raft_roster::{MemberId, Observations, Rules, StorageError};

use crate::boundary::functions;
use crate::cluster::{Cluster, Copied};
use crate::convert::Json;

/// The host's files, as the core calls them.
#[derive(FromPyObject)]
struct HostFiles<'py>(Bound<'py, PyAny>);

impl Files for HostFiles<'_> {
    fn list(&mut self) -> Result<Vec<(String, u64)>, StorageError> {
        Ok(self.0.call_method0("list")?.extract()?)
    }

    fn read_at(&mut self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<(), StorageError> {
        let read = self.0.call_method1("read_at", (path, offset, buffer.len()))?;
        let bytes: PyBackedBytes = read.extract().map_err(PyErr::from)?;
        if bytes.len() != buffer.len() {
            return Err(format!("{path:?} gave {} bytes at {offset}, not {}", bytes.len(), buffer.len()).into());
        }
        buffer.copy_from_slice(&bytes);
        Ok(())
    }
}

type Flags = BTreeMap<String, String>;

functions! {
    fn read_text(source: &str, data: &[u8]) -> Json<Evidence> {
        core::read_text(source, data).map(Json)
    }

    fn read_reply(reply: Json<Reply>) -> Json<Evidence> {
        Ok(Json(core::read_reply(&reply.0)))
    }

    fn request_path(request: Json<Request>) -> &'static str {
        Ok(request.0.path())
    }

    fn request_body(request: Json<Request>) -> Option<&'static str> {
        Ok(request.0.body())
    }

    fn finding_severity(code: Json<FindingCode>) -> Json<Severity> {
        Ok(Json(code.0.severity()))
    }

    fn is_etcd_file(leading: &[u8]) -> bool {
        Ok(core::is_etcd_file(leading))
    }

    fn read_files(source: &str, files: HostFiles) -> Json<Evidence> {
        core::read_files(source, &mut { files }).map(Json)
    }

    fn read_history(source: &str, files: HostFiles, rules: Json<Option<Rules>>) -> (Json<History>, Option<Cluster>) {
        let mut history = core::read_history(source, &mut { files }, rules.0.as_ref())?;
        let cluster = history.cluster.take().map(Cluster::from);
        Ok((Json(history), cluster))
    }

    fn merge_evidence(parts: Json<Vec<Evidence>>) -> Json<Evidence> {
        let mut merged = Evidence::default();
        parts.0.into_iter().for_each(|part| merged.merge(part));
        Ok(Json(merged))
    }

    fn status(evidence: Json<Evidence>, options: Json<AdviceOptions>) -> Json<StatusReport> {
        core::status(&evidence.0, &options.0).map(Json)
    }

    fn observe(evidence: Json<Evidence>, options: Json<AdviceOptions>) -> (Cluster, Json<Observations>) {
        core::observe(&evidence.0, &options.0).map(|(cluster, seen)| (cluster.into(), Json(seen)))
    }

    fn check(evidence: Json<Evidence>, question: Json<Question>, options: Json<AdviceOptions>) -> Json<Verdict> {
        core::check(&evidence.0, &question.0, &options.0).map(Json)
    }

    fn check_cluster(cluster: Copied, observations: Json<Observations>, question: Json<Question>) -> Json<Verdict> {
        core::check_cluster(&cluster.0, &observations.0, &question.0).map(Json)
    }

    fn read_settings(source: &str, data: &[u8]) -> Json<JoinSettings> {
        core::read_settings(source, data).map(Json)
    }

    fn merge_settings(parts: Json<Vec<JoinSettings>>) -> Json<JoinSettings> {
        let merged = parts.0.into_iter().reduce(|mut merged, part| {
            merged.merge(part);
            merged
        });
        Ok(Json(merged.unwrap_or_default()))
    }

    fn check_join(evidence: Json<Evidence>, settings: Json<JoinSettings>, options: Json<JoinOptions>) -> Json<JoinVerdict> {
        core::check_join(&evidence.0, &settings.0, &options.0).map(Json)
    }

    fn joiner_flags(cluster: Copied, id: u64, name: &str) -> Flags {
        core::joiner_flags(&cluster.0, MemberId(id), name)
    }

    fn render_flags(flags: Json<Flags>, format: Json<FlagFormat>) -> String {
        core::render_flags(&flags.0, format.0)
    }
}
