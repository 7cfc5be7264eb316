//! Describes the command from its definition.
//!
//! With a folder, it writes the manual pages and the shell completions under it. Without one, it prints the commands,
//! options and exit codes as JSON, from which the listing in `tests/api` is made.

use std::path::Path;
use std::{env, fs, io};

use clap::{Arg, ArgAction, Command};
use clap_complete::Shell;
use serde_json::{Value, json};

fn main() -> io::Result<()> {
    let mut command = roster_cli::definition();
    command.build();
    match env::args_os().nth(1) {
        Some(folder) => write_manuals(command, folder.as_ref()),
        None => {
            println!("{}", json!({ "exit_codes": roster_cli::exit::CODES, "command": describe(&command) }));
            Ok(())
        }
    }
}

fn write_manuals(mut command: Command, share: &Path) -> io::Result<()> {
    let completions = [
        (Shell::Bash, "bash-completion/completions", "roster"),
        (Shell::Zsh, "zsh/site-functions", "_roster"),
        (Shell::Fish, "fish/vendor_completions.d", "roster.fish"),
    ];
    for (shell, folder, name) in completions {
        fs::create_dir_all(share.join(folder))?;
        clap_complete::generate(shell, &mut command, "roster", &mut fs::File::create(share.join(folder).join(name))?);
    }
    fs::create_dir_all(share.join("man/man1"))?;
    clap_mangen::generate_to(command, share.join("man/man1"))
}

fn describe(command: &Command) -> Value {
    // A group's options are listed with each of its commands.
    let is_own = |it: &&Arg| it.get_id() != "help" && !(it.is_global_set() && command.has_subcommands());
    let arguments: Vec<Value> = command.get_arguments().filter(is_own).map(describe_argument).collect();
    let commands: Vec<Value> = command.get_subcommands().map(describe).collect();
    json!({ "name": command.get_name(), "arguments": arguments, "commands": commands })
}

fn describe_argument(argument: &Arg) -> Value {
    let takes_value = argument.get_action().takes_values();
    let choices: Vec<String> = argument.get_possible_values().iter().map(|value| value.get_name().into()).collect();
    let name = argument.get_value_names().and_then(|names| names.first()).map(ToString::to_string);
    json!({
        "long": argument.get_long(),
        "short": argument.get_short(),
        "value": if choices.is_empty() { name } else { Some(choices.join("|")) }.filter(|_| takes_value),
        "is_required": argument.is_required_set(),
        "is_repeatable": matches!(argument.get_action(), ArgAction::Append),
        "default": argument.get_default_values().first().filter(|_| takes_value).map(|value| value.to_string_lossy()),
        "variable": argument.get_env().map(|name| name.to_string_lossy()),
    })
}
