//! An environment file, a script or a pasted command line, all of which are shell text.

use std::collections::BTreeSet;

use super::env_file::Loader;
use super::shell::Shell;
use super::{Budget, JoinSettings, image_tag, is_etcd};

const MOST_NESTED_SHELLS: usize = 2;

pub(super) fn read(text: &str) -> Result<JoinSettings, String> {
    let mut settings = JoinSettings::default();
    Script { settings: &mut settings, budget: &mut Budget::default(), depth: 0 }.run(text)?;
    Ok(settings)
}

/// Reads commands into the settings, whose environment they inherit.
pub(super) struct Script<'a> {
    pub(super) settings: &'a mut JoinSettings,
    pub(super) budget: &'a mut Budget,
    pub(super) depth: usize,
}

impl Script<'_> {
    fn run(&mut self, text: &str) -> Result<(), String> {
        let inherited = &self.settings.environment;
        self.budget.spend(inherited.iter().map(|(name, value)| name.len() + value.len()).sum())?;
        let mut exported: BTreeSet<String> = inherited.keys().cloned().collect();
        let mut shell = Shell::new(text, inherited.clone());
        let (mut exports_all, mut has_started, mut is_conditional) = (false, false, false);
        while let Some(words) = shell.command(self.settings, self.budget)? {
            let at_line = |reason: &str| format!("line {}: {reason}", shell.line);
            let words: Vec<&str> = words.iter().map(String::as_str).skip_while(|word| is_filler(word)).collect();
            match words[..] {
                [first, ..] if first.starts_with("--") && has_started => {
                    return Err(at_line("these flags are not part of the etcd command; is a backslash missing above?"));
                }
                [first, ..] if first.starts_with("--") => {
                    self.settings.args.extend(words.iter().map(|w| w.to_string()))
                }
                ["set", "-a"] | ["set", "-o", "allexport"] => exports_all = true,
                ["set", "+a"] | ["set", "+o", "allexport"] => exports_all = false,
                ["source" | ".", file] => {
                    self.settings.unread_files.push(file.into());
                    self.settings.loader = Some(if exports_all { Loader::Shell } else { Loader::Sourced });
                }
                ["if" | "case" | "for" | "while", ..] => is_conditional = true,
                ["fi" | "esac" | "done"] => is_conditional = false,
                [name, ..] if name.starts_with("ETCD_") && !name.contains('=') => {
                    return Err(at_line("expected NAME=value, with no space before the equals sign"));
                }
                _ if self.command(&words).map_err(|reason| at_line(&reason))? => {
                    if std::mem::replace(&mut has_started, true) {
                        return Err(at_line("this is a second etcd command; give one member's settings"));
                    }
                    // The command's own assignments come before those that it inherits.
                    let own: BTreeSet<&str> = words.iter().filter_map(|word| Some(assignment(word)?.0)).collect();
                    let passed = shell
                        .variables
                        .iter()
                        .filter(|(name, _)| exported.contains(*name) && !own.contains(name.as_str()));
                    self.settings.environment.extend(passed.map(|(name, value)| (name.clone(), value.clone())));
                }
                _ => {
                    let is_export = words.first() == Some(&"export");
                    for (name, value) in assignments(&words[usize::from(is_export)..]) {
                        let value = if is_conditional {
                            self.settings.unknown(&format!("{name} by a condition"))
                        } else {
                            value
                        };
                        shell.variables.insert(name.into(), value);
                        exported.extend(exports_all.then(|| name.into()));
                    }
                    let names = words.iter().filter_map(|word| word.split('=').next());
                    for name in names.skip(1).filter(|_| is_export) {
                        if self.settings.loader.is_some() && !shell.variables.contains_key(name) {
                            shell.variables.insert(name.into(), self.settings.unknown(name));
                        }
                        exported.insert(name.into());
                    }
                }
            }
        }
        // Without a command it is an environment file, whose reader passes on every variable.
        if !has_started {
            self.settings.environment.extend(shell.variables);
        }
        Ok(())
    }

    /// Takes the flags and the variables of a command if it starts etcd, and says whether it does.
    pub(super) fn command(&mut self, words: &[&str]) -> Result<bool, String> {
        if let Some(at) = shell_flag(words) {
            if self.depth == MOST_NESTED_SHELLS {
                return Err(format!("more than {MOST_NESTED_SHELLS} nested shells"));
            }
            let before = self.settings.args.len();
            self.take_variables(&words[..at]);
            Script { settings: self.settings, budget: self.budget, depth: self.depth + 1 }.run(words[at + 1])?;
            return Ok(self.settings.args.len() > before);
        }

        let Some(at) = (0..words.len()).find(|&at| starts_etcd(words, at)) else { return Ok(false) };
        self.take_variables(&words[..at]);
        if let Some(tag) = words[..=at].iter().find_map(|word| image_tag(word)) {
            self.settings.image_tag = Some(tag.into());
        }
        self.settings.args.push("etcd".into());
        self.settings.args.extend(words[at + 1..].iter().map(|word| word.to_string()));
        Ok(true)
    }

    /// Assignments before the program, whether the shell's, `env`'s or `docker run`'s.
    fn take_variables(&mut self, words: &[&str]) {
        let pairs = words.iter().filter_map(|word| assignment(word.strip_prefix("--env=").unwrap_or(word)));
        self.settings.environment.extend(pairs.map(|(name, value)| (name.into(), value.into())));
        let files = words.windows(2).filter(|pair| pair[0] == "--env-file").map(|pair| pair[1]);
        let files = files.chain(words.iter().filter_map(|word| word.strip_prefix("--env-file=")));
        for file in files {
            self.settings.unread_files.push(file.into());
            self.settings.loader = Some(Loader::Docker);
        }
    }
}

/// The place of the `-c` with which a command hands its next word to a shell.
pub(super) fn shell_flag(words: &[&str]) -> Option<usize> {
    let is_shell = |word: &str| matches!(word.rsplit('/').next(), Some("sh" | "bash" | "dash" | "ash"));
    let is_run_flag = |word: &str| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
    let at = words.windows(2).position(|pair| is_run_flag(pair[0]))?;
    words[..at].iter().any(|word| is_shell(word)).then_some(at)
}

/// A prompt, a list's dash, or a keyword that a command follows.
fn is_filler(word: &str) -> bool {
    matches!(word, "$" | "%" | "-" | "then" | "else" | "do")
}

/// Whether this word is the program or its image, and not a user, a directory or a container named etcd.
fn starts_etcd(words: &[&str], at: usize) -> bool {
    let (before, word, next) = (&words[..at], words[at], words.get(at + 1));
    let has_flags = next.is_some_and(|next| next.starts_with(['-', '$']));
    let previous = before.last().copied().unwrap_or("exec");
    if image_tag(word).is_some() {
        return (has_flags || next.is_none()) && before.iter().take(4).any(|word| *word == "run");
    }
    let is_launched = matches!(previous, "exec" | "sudo" | "env" | "nohup") || assignment(previous).is_some();
    let is_option_value = previous.starts_with('-') && previous != "--" && !previous.contains('=');
    let is_about_etcd = matches!(previous, "start" | "stop" | "restart" | "enable" | "status");
    is_etcd(word) && (is_launched || image_tag(previous).is_some() || (has_flags && !is_option_value && !is_about_etcd))
}

pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| is_name(name))
}

pub(super) fn is_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// systemd and Docker take the rest of the line as the value, where a shell would want quotes.
fn assignments<'a>(words: &[&'a str]) -> Vec<(&'a str, String)> {
    let mut pairs: Vec<(&str, String)> =
        words.iter().map_while(|word| assignment(word)).map(|(n, v)| (n, v.into())).collect();
    let rest = &words[pairs.len()..];
    if let Some((_, value)) = pairs.last_mut() {
        rest.iter().for_each(|word| value.extend([" ", word]));
    }
    pairs
}
