//! The tree of commands, and how each way of ending becomes an exit code.

mod apply;
mod archive;
mod backup;
mod bundle;
mod check;
mod cluster;
mod conduct;
mod explain;
mod files;
mod gate;
mod goal;
mod history;
mod hook;
mod ids;
mod interrupt;
mod join;
mod metrics;
mod nagios;
mod options;
mod page;
mod parts;
mod plan;
mod recover;
mod resolver;
mod sources;
mod status;
mod watch;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::{env, panic};

use clap::{Arg, ArgAction, ArgMatches, Command, CommandFactory, FromArgMatches, Parser};

use self::page::{Page, harmless};
use crate::client;

/// The exit codes. The last three are as shells and `sysexits.h` have them.
pub mod exit {
    pub(super) const FINE: u8 = 0;
    pub(super) const BLOCKED: u8 = 1;
    pub(super) const BAD_INPUT: u8 = 2;
    pub(super) const UNKNOWN: u8 = 3;
    pub(super) const YOURS: u8 = 4;
    pub(super) const INTERNAL_ERROR: u8 = 70;
    pub(super) const INTERRUPTED: u8 = 130;
    pub(super) const PIPE_CLOSED: u8 = 141;

    /// Each code with its name.
    pub const CODES: [(u8, &str); 8] = [
        (FINE, "fine"),
        (BLOCKED, "blocked"),
        (BAD_INPUT, "bad_input"),
        (UNKNOWN, "unknown"),
        (YOURS, "yours"),
        (INTERNAL_ERROR, "internal_error"),
        (INTERRUPTED, "interrupted"),
        (PIPE_CLOSED, "pipe_closed"),
    ];
}

const EXAMPLES: &str = "\
Examples:
  etcdctl member list | roster status --from -
  roster status --preset kubeadm
  roster check remove m3 --endpoints https://10.0.0.1:2379

Exit codes: 0 fine; 1 refused, unsafe or a blocking finding; 2 bad input; 3 not enough known to say.";

/// Read an etcd cluster, and say what is wrong and what is safe.
#[derive(Parser)]
#[command(name = "roster", version, after_help = EXAMPLES, disable_version_flag = true)]
#[command(disable_help_subcommand = true, args_override_self = true)]
enum Roster {
    Status(status::Status),
    Check(check::Check),
    Plan(plan::PlanCommand),
    Apply(apply::Apply),
    Recover(recover::Recover),
    Watch(watch::Watch),
    Join(join::Join),
    History(history::HistoryCommand),
    Ids(ids::Ids),
    Explain(explain::Explain),
}

/// Why a command has no answer.
enum Failure {
    /// The input is bad, as the message says.
    Input(String),
    /// The output cannot be written.
    Output(io::Error),
    /// This signal has come.
    Signal(i32),
    /// The hook has failed.
    Hook(hook::HookFailure),
    /// A run may not go on, as the sentence says.
    Blocked(String),
}

impl From<raft_roster::Error> for Failure {
    fn from(error: raft_roster::Error) -> Self {
        Self::Input(error.to_string())
    }
}

impl From<client::Error> for Failure {
    fn from(error: client::Error) -> Self {
        Self::Input(error.to_string())
    }
}

type Result<T, E = Failure> = std::result::Result<T, E>;

fn bad_input<T>(message: impl Into<String>) -> Result<T> {
    Err(Failure::Input(message.into()))
}

/// The commands and their options, from which the manual page and the completions are made too.
pub fn definition() -> Command {
    fn complete(command: Command) -> Command {
        // A group's options are those of each of its commands, and a value may start with a dash, as a password may.
        let is_group = command.has_subcommands();
        let adjust = |option: Arg| {
            let takes_value = !option.is_positional() && option.get_action().takes_values();
            option.global(is_group).allow_hyphen_values(takes_value).hide_env_values(true)
        };
        command.mut_args(adjust).mut_subcommands(complete).arg_required_else_help(is_group)
    }
    let version = Arg::new("version").long("version").action(ArgAction::Version).help("Print the version");
    complete(Roster::command()).arg(version)
}

/// Runs the command with these arguments, and gives its exit code. It takes over the process's signals and panics.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = arguments.into_iter().collect();
    interrupt::listen();
    panic::set_hook(Box::new(|panic| complain(&format!("internal error: {panic}"))));
    match panic::catch_unwind(|| parse_and_run(arguments)) {
        Ok(Ok(code)) => code,
        Ok(Err(Failure::Input(message))) => {
            complain(&message);
            exit::BAD_INPUT
        }
        Ok(Err(Failure::Output(error))) if error.kind() == ErrorKind::BrokenPipe => exit::PIPE_CLOSED,
        Ok(Err(Failure::Output(error))) => {
            complain(&format!("cannot write the output: {error}"));
            exit::BAD_INPUT
        }
        Ok(Err(Failure::Signal(signal))) => interrupt::report(signal),
        Ok(Err(Failure::Hook(failure))) => {
            failure.show(&mut Page::errors());
            exit::BLOCKED
        }
        Ok(Err(Failure::Blocked(message))) => {
            complain(&message);
            exit::BLOCKED
        }
        Err(_) => exit::INTERNAL_ERROR,
    }
}

fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "roster: {}", harmless(message));
}

fn parse_and_run(mut arguments: Vec<OsString>) -> Result<u8> {
    let command = without_empty_variables(definition());
    put_names_first(&command, &mut arguments);
    let is_plugin = nagios::is_asked_for(&arguments);
    let parsed = command.try_get_matches_from(["roster".into()].into_iter().chain(arguments));
    let (roster, matches) = match parsed.and_then(|matches| Ok((Roster::from_arg_matches(&matches)?, matches))) {
        Ok(parsed) => parsed,
        Err(error) if is_plugin && error.use_stderr() => return nagios::refuse_usage(&error),
        Err(error) => return explain_usage(&error),
    };
    let matches = innermost(&matches);
    match roster {
        Roster::Status(command) => command.run(matches),
        Roster::Check(command) => command.run(matches),
        Roster::Plan(command) => command.run(matches),
        Roster::Apply(command) => command.run(matches),
        Roster::Recover(command) => command.run(matches),
        Roster::Watch(command) => command.run(matches),
        Roster::Join(command) => command.run(matches),
        Roster::History(command) => command.run(),
        Roster::Ids(command) => command.run(),
        Roster::Explain(command) => command.run(),
    }
}

fn innermost(matches: &ArgMatches) -> &ArgMatches {
    matches.subcommand().map_or(matches, |(_, inner)| innermost(inner))
}

/// clap hands back the help and the version as errors too.
fn explain_usage(error: &clap::Error) -> Result<u8> {
    if error.kind() == clap::error::ErrorKind::InvalidUtf8 {
        return bad_input("an argument is not valid Unicode");
    }
    let mut page = if error.use_stderr() { Page::errors() } else { Page::output() };
    let text = error.to_string();
    let text = text.strip_prefix("error: ").map_or(text.clone(), |message| format!("roster: {message}"));
    text.lines().for_each(|line| page.line(line));
    page.finish(if error.use_stderr() { exit::BAD_INPUT } else { exit::FINE })
}

/// As in etcdctl, a variable that is empty is not set.
fn without_empty_variables(command: Command) -> Command {
    let is_empty = |option: &Arg| option.get_env().and_then(env::var_os).is_some_and(|value| value.is_empty());
    let command = command.mut_args(|option| if is_empty(&option) { option.env(None) } else { option });
    command.mut_subcommands(without_empty_variables)
}

/// Moves the commands' names in front of the options, which people put anywhere, as etcdctl lets them.
fn put_names_first(command: &Command, arguments: &mut [OsString]) {
    let mut at = 0;
    while let Some(word) = arguments.get(at).and_then(|word| word.to_str()) {
        if let Some(inner) = command.find_subcommand(word) {
            arguments[..=at].rotate_right(1);
            return put_names_first(inner, &mut arguments[1..]);
        }
        if !word.starts_with('-') || word == "--" {
            return;
        }
        at += 1 + usize::from(takes_value(command, word));
    }
}

fn takes_value(command: &Command, word: &str) -> bool {
    let is_named = |option: &Arg| {
        option.get_long().is_some_and(|long| word.strip_prefix("--") == Some(long))
            || option.get_short().is_some_and(|short| word == format!("-{short}"))
    };
    command.get_arguments().any(|option| is_named(option) && option.get_action().takes_values())
        || command.get_subcommands().any(|inner| takes_value(inner, word))
}

/// clap hands a value to every argument of that ID along the way, so `restart M` once set `--down M` too.
#[test]
fn no_argument_has_the_id_of_an_option_of_its_group() {
    for group in definition().get_subcommands() {
        for argument in group.get_subcommands().flat_map(Command::get_arguments) {
            let twin = group.get_arguments().find(|option| option.get_id() == argument.get_id());
            assert!(twin.is_none_or(|twin| twin.get_long() == argument.get_long()), "{}", argument.get_id());
        }
    }
}
