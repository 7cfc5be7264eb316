//! The operator's program, which starts and stops members.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{env, thread};

use raft_roster::inspect::{Answer, Step};
use rustix::process::{Pid, Signal, kill_process_group};

use super::page::Page;
use super::parts::name_of;
use super::{Result, bad_input};

/// The user's variable may hold a password too.
const SECRETS: [&str; 2] = ["ETCDCTL_PASSWORD", "ETCDCTL_USER"];
const MOST_OUTPUT_BYTES: u64 = 16 << 10;
/// How long an overdue hook has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

pub(super) struct Hook {
    program: PathBuf,
    timeout: Duration,
}

pub(super) struct HookFailure {
    /// What went wrong, in a sentence or two.
    pub(super) summary: String,
    /// The last lines of the hook's standard output and error.
    pub(super) output: Vec<String>,
}

impl Hook {
    /// It fails if there is no such program, so that a run does not find that out halfway.
    pub(super) fn new(program: &Path, timeout: Duration) -> Result<Self> {
        let is_program =
            |path: &PathBuf| path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
        let name = program.display();
        let found = if program.components().count() > 1 {
            Some(program.to_owned()).filter(is_program).ok_or(format!("the hook '{name}' is not an executable file"))
        } else {
            let folders = env::var_os("PATH").unwrap_or_default();
            let found = env::split_paths(&folders).map(|folder| folder.join(program)).find(is_program);
            found.ok_or(format!("the hook '{name}' is not in PATH; give a path such as ./hook, without arguments"))
        };
        found.map(|program| Self { program, timeout }).or_else(bad_input)
    }

    /// Runs the hook for one step, and waits for it. Only a look can show that the step is done.
    ///
    /// A signal does not cut it short, since that could leave a member stopped.
    pub(super) fn run(&self, step: &Step) -> Result<(), HookFailure> {
        let mut output = None;
        let what = match self.attempt(step, &mut output) {
            Ok(Some(status)) if status.success() => return Ok(()),
            Ok(Some(status)) => format!("failed ({status})"),
            Ok(None) => format!("took more than {} s, and was killed", self.timeout.as_secs_f64()),
            Err(error) => format!("could not be run: {error}"),
        };
        let (action, who) = (name_of(step.action), step.member.as_deref().unwrap_or_default());
        Err(HookFailure {
            summary: format!("The hook for `{action}` of {who} {what}. Nothing more was changed."),
            output: output.and_then(|file| last_lines(file).ok()).unwrap_or_default(),
        })
    }

    /// The hook gets files and not pipes, which a server that it starts would keep open.
    fn attempt(&self, step: &Step, output: &mut Option<File>) -> io::Result<Option<ExitStatus>> {
        let mut input = tempfile::tempfile()?;
        serde_json::to_writer(&mut input, step)?;
        input.rewind()?;
        let output = output.insert(tempfile::tempfile()?);

        let mut command = Command::new(&self.program);
        SECRETS.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(variables(step)?).stdin(input).stdout(output.try_clone()?).stderr(output.try_clone()?);
        // In a group of its own, Ctrl-C does not reach it, and its children can be ended with it.
        let mut child = command.process_group(0).spawn()?;
        let status = wait(&mut child, self.timeout)?;
        if status.is_none() {
            let group = Pid::from_child(&child);
            let _ = kill_process_group(group, Signal::TERM);
            thread::sleep(GRACE);
            let _ = kill_process_group(group, Signal::KILL);
            wait(&mut child, GRACE)?;
        }
        Ok(status)
    }
}

impl HookFailure {
    pub(super) fn show(&self, page: &mut Page) {
        page.answer(Answer::Blocked, &self.summary);
        self.output.iter().for_each(|line| page.line(format!("  | {line}")));
    }
}

/// Each is set, even if empty, so that none is inherited.
fn variables(step: &Step) -> io::Result<[(&'static str, String); 7]> {
    let flags: Vec<String> = step.flags.iter().map(|(flag, value)| format!("--{flag}={value}")).collect();
    // A line break in a member's name would otherwise pass for one more flag.
    if let Some(text) = flags.iter().chain(&step.member).chain(&step.host).find(|it| it.contains(char::is_control)) {
        return Err(io::Error::other(format!("{text:?} holds a control character")));
    }
    Ok([
        ("ROSTER_ACTION", name_of(step.action)),
        ("ROSTER_MEMBER", step.member.clone().unwrap_or_default()),
        ("ROSTER_MEMBER_ID", name_of(step.member_id)),
        ("ROSTER_HOST", step.host.clone().unwrap_or_default()),
        ("ROSTER_VERSION", name_of(&step.version)),
        ("ROSTER_DATA", name_of(step.data)),
        ("ROSTER_FLAGS", flags.join("\n")),
    ])
}

fn wait(child: &mut Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        match child.try_wait()? {
            None if started.elapsed() < limit => thread::sleep(POLL),
            status => return Ok(status),
        }
    }
}

fn last_lines(mut file: File) -> io::Result<Vec<String>> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(MOST_OUTPUT_BYTES)))?;
    let mut bytes = Vec::new();
    file.take(MOST_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).lines().map(String::from).collect())
}
