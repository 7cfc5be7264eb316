//! `roster watch`

mod board;
mod journal;
mod listen;
mod mend;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use clap::{ArgMatches, Args};
use raft_roster::inspect::{AdviceOptions, status};

use self::board::Board;
use self::journal::Journal;
use self::mend::{Mender, RepairOptions};
use super::cluster::ClusterOptions;
use super::files::{declared, is_standard_input};
use super::options::duration;
use super::{Failure, Result, bad_input};
use crate::client::Client;

/// How often the certificates' files are read again, since they are renewed while a watcher runs.
const RELOAD: Duration = Duration::from_secs(60);

/// Poll a live cluster, and log each change. With --repair, also restart and replace dead members.
///
/// It runs until you stop it. Without --repair it changes nothing.
#[derive(Args)]
pub(super) struct Watch {
    /// The pause between two polls.
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = duration)]
    interval: Duration,
    /// Serve /metrics and /health at this IP address and port, without TLS or a login.
    #[arg(long, value_name = "ADDRESS", value_parser = listen::address)]
    listen: Option<SocketAddr>,
    /// A YAML file that declares the cluster's members and spares. It is read again for each poll.
    #[arg(long, short = 'f', value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    repair: RepairOptions,
    #[command(flatten)]
    cluster: ClusterOptions,
}

impl Watch {
    pub(super) fn run(mut self, matches: &ArgMatches) -> Result<u8> {
        self.cluster.reads_metrics = true;
        let cluster = self.cluster.settle(matches);
        if !cluster.is_named() {
            return bad_input("Give --endpoints URL or --preset NAME. There is no default endpoint.");
        }
        if self.file.as_deref().is_some_and(is_standard_input) {
            return bad_input("watch cannot take -f from standard input, since it reads the file again for each poll");
        }
        let mut mender = self.repair.mender(self.advice()?.declared)?;
        let mut client = cluster.client()?;
        let board = Board::new(self.interval, self.cluster.command_timeout, mender.as_ref().map(Mender::timeout));
        let mut journal = Journal::new(board.clone());
        if let Some(address) = self.listen {
            journal.say(
                "listening",
                &format!("Serving /metrics and /health at http://{}.", listen::serve(address, board)?),
            );
        }

        // A password that is refused at once is a mistake. Later, nobody is there to start the watcher again.
        self.look(&client, mender.as_mut(), &mut journal)?;
        let mut loaded = Instant::now();
        loop {
            journal.check()?;
            thread::sleep(self.interval);
            if loaded.elapsed() >= RELOAD {
                journal.note_error("tls", client.reload_tls().err().map(|error| error.to_string()));
                loaded = Instant::now();
            }
            match self.look(&client, mender.as_mut(), &mut journal) {
                Err(Failure::Input(message)) => journal.note_error("look", Some(message)),
                looked => looked.map(|()| journal.note_error("look", None))?,
            }
        }
    }

    fn advice(&self) -> Result<AdviceOptions> {
        let mut advice = AdviceOptions::default();
        advice.declared = self.file.as_deref().map(declared).transpose()?;
        Ok(advice)
    }

    /// While the file cannot be read, the cluster is still watched, and is not repaired.
    fn look(&self, client: &Client, mender: Option<&mut Mender>, journal: &mut Journal) -> Result<()> {
        let evidence = client.ask(|| Result::<()>::Ok(()))?;
        let (advice, unread) = self.advice().map_or_else(|it| (AdviceOptions::default(), Some(it)), |it| (it, None));
        journal.board.note_certificates(&evidence.certificates);
        journal.note_status(&status(&evidence, &advice)?);
        match mender.zip(advice.declared) {
            Some((mender, declared)) => mender.mend(client, &evidence, declared, journal),
            None => unread.map_or(Ok(()), Err),
        }
    }
}
