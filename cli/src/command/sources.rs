//! From `--from` and the options for a live cluster to evidence.

use std::path::PathBuf;

use clap::{ArgMatches, Args};
use raft_roster::inspect::Evidence;

use super::cluster::{Cluster, ClusterOptions, ask};
use super::files::{FileOptions, is_standard_input};
use super::goal::{repeated, switch};
use super::{Result, bad_input};

#[derive(Args)]
pub(super) struct Sources {
    /// etcdctl's output, a log, a snapshot, a data directory, or an archive of those. Give - for standard input. Repeatable.
    #[arg(long = "from", value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) files: FileOptions,
    #[command(flatten)]
    pub(super) cluster: ClusterOptions,
}

/// All that the sources said.
pub(super) struct Gathered {
    pub(super) evidence: Evidence,
    pub(super) cluster: Cluster,
    /// The endpoints that were asked, if any were.
    pub(super) endpoints: Option<Vec<String>>,
}

impl Sources {
    pub(super) fn gather(&self, matches: &ArgMatches) -> Result<Gathered> {
        if self.paths.is_empty() && !self.cluster.settle(matches).is_named() {
            return bad_input(
                "Give a source: --from PATH, --endpoints URL or --preset NAME. There is no default endpoint.",
            );
        }
        self.gather_any(matches)
    }

    /// Files come first, so that live answers are fresh however long those take.
    pub(super) fn gather_any(&self, matches: &ArgMatches) -> Result<Gathered> {
        let cluster = self.cluster.settle(matches);
        // A question about files does not go to whichever cluster the environment happens to name.
        let is_live = cluster.is_named() && (self.paths.is_empty() || !cluster.is_named_by_environment());
        let client = is_live.then(|| cluster.client()).transpose()?;
        let mut evidence = self.read_files()?;
        if let Some(client) = &client {
            evidence.merge(ask(client)?);
        }
        Ok(Gathered { evidence, cluster, endpoints: client.map(|client| client.endpoints()) })
    }

    /// The options with which a command that resumes reads the same files.
    pub(super) fn resume_args(&self) -> Vec<String> {
        let files = self.paths.iter().filter(|path| !is_standard_input(path)).map(|path| path.display());
        let wal_dir = repeated("wal-dir", self.files.wal_dir.iter().map(|path| path.display()));
        [repeated("from", files), wal_dir, switch("skip-hash-check", self.files.skip_hash_check)].concat()
    }

    pub(super) fn read_files(&self) -> Result<Evidence> {
        let mut evidence = Evidence::default();
        let paths = self.paths.iter().enumerate().filter(|&(at, path)| !self.paths[..at].contains(path));
        for source in self.files.open(paths.map(|(_, path)| path))? {
            evidence.merge(source.evidence()?);
        }
        Ok(evidence)
    }
}
