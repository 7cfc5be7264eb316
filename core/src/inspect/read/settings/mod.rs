//! A member's settings, from wherever people keep them.

mod compose;
pub(crate) mod env_file;
pub(crate) mod flags;
pub(crate) mod members;
mod pod;
mod script;
mod shell;
mod unit;
pub(super) mod yaml;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use self::env_file::{EnvironmentFile, Loader};
use self::members::MemberSettings;
use crate::inspect::read::text::{log, paste, read_text};
use crate::value::limits::Limit;
use crate::{Error, Result};

const SETTINGS_BYTES: Limit = Limit::new("bytes of settings", 1 << 20);

type Variables = BTreeMap<String, String>;

/// What an etcd process would be started with, before etcd's defaults and precedence apply.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct JoinSettings {
    /// Its command line, with or without the program's name.
    pub args: Vec<String>,
    /// Its environment.
    pub environment: BTreeMap<String, String>,
    /// The plain values at the top of its YAML configuration file, and those for TLS under `SECTION.KEY`.
    pub config_file: Option<BTreeMap<String, String>>,
    /// The tag of its container image.
    pub image_tag: Option<String>,
    /// Variables whose values the source does not give. Each stands in the other fields as `${NAME}`.
    pub unknown_variables: BTreeSet<String>,
    /// Files of variables that the source refers to, and that have not been merged in.
    pub unread_files: Vec<String>,
    /// What loads the files of variables, if a source shows that.
    pub loader: Option<Loader>,
    /// The files of variables among the sources. Until the loader is known, `environment` has a shell's reading.
    pub environment_files: Vec<EnvironmentFile>,
    /// The services of a Compose file or the pods of a StatefulSet. The other fields then hold what all share.
    pub members: Vec<MemberSettings>,
}

impl JoinSettings {
    /// The settings of a command line that is already split into words.
    pub fn from_args(args: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { args: args.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Adds another source for the same process, such as a unit's environment file.
    ///
    /// Its values win, except that a file of variables is read by its loader's rules and with its precedence.
    pub fn merge(&mut self, mut other: Self) {
        let is_environment_file = |settings: &Self| settings.args.is_empty() && !settings.environment.is_empty();
        if is_environment_file(&other) {
            self.unread_files.pop();
        } else if is_environment_file(self) {
            other.unread_files.pop();
        }
        // systemd's files override its own variables, and Docker's own variables override its files.
        let keeps_own = match (self.loader, other.loader) {
            (Some(loader), None) => other.load_by(loader) && loader == Loader::Docker,
            (None, Some(loader)) => self.load_by(loader) && loader == Loader::Systemd,
            _ => false,
        };
        let from_files = self.read_by(Loader::Docker).unwrap_or_default();
        let is_own = |name: &String| self.loader != Some(Loader::Docker) || !from_files.contains_key(name);
        other.environment.retain(|name, _| !(keeps_own && self.environment.contains_key(name) && is_own(name)));

        self.args.extend_from_slice(without_program(&other.args));
        self.environment.extend(other.environment);
        self.config_file = other.config_file.or(self.config_file.take());
        self.image_tag = other.image_tag.or(self.image_tag.take());
        self.unknown_variables.extend(other.unknown_variables);
        self.unread_files.extend(other.unread_files);
        self.loader = self.loader.or(other.loader);
        self.environment_files.extend(other.environment_files);
        self.members.extend(other.members);
    }

    pub(crate) fn check_size(&self) -> Result<()> {
        let size = |texts: &mut dyn Iterator<Item = &String>| texts.map(|text| text.len() + 1).sum::<usize>();
        let own = self.members.iter().flat_map(|member| [&member.environment, &member.variables]);
        let pairs = own.chain([&self.environment]).chain(&self.config_file).flatten();
        let args = self.members.iter().flat_map(|member| &member.args).chain(&self.args);
        let mut texts = pairs.flat_map(|(name, value)| [name, value]).chain(args).chain(&self.unknown_variables);
        SETTINGS_BYTES.check(size(&mut texts))?;
        SETTINGS_BYTES.check(size(&mut self.environment_files.iter().map(|file| &file.text)).saturating_sub(1))
    }

    /// The flags and the environment with every variable filled in that a merged source has defined.
    pub(crate) fn expanded(&self) -> Result<(Vec<String>, Variables)> {
        self.check_size()?;
        let unexported = self.loader.filter(|&loader| loader == Loader::Sourced).map(|_| self.usual_reading());
        let value = |name: &str| {
            let value = unexported.iter().chain([self]).find_map(|settings| settings.environment.get(name));
            value.filter(|_| self.loader != Some(Loader::Compose)).cloned()
        };
        let (args, environment) = self.fill_in(value)?;
        // These leave a reference in a variable as it is. A container's variables come from a command, though.
        let is_literal = match self.loader {
            Some(Loader::Systemd) => self.image_tag.is_none(),
            loader => loader == Some(Loader::Docker),
        };
        Ok((args, if is_literal { self.environment.clone() } else { environment }))
    }

    /// The flags and the environment, with these values for unknown variables.
    fn fill_in(&self, mut value: impl FnMut(&str) -> Option<String>) -> Result<(Vec<String>, Variables)> {
        let mut fill = |text: &str, budget: &mut Budget| {
            substitute(text, "${", '}', budget, |name| self.unknown_variables.get(name).and_then(|name| value(name)))
        };
        let (malformed, budget) = (|reason| Error::malformed("settings", reason), &mut Budget::default());
        let mut args: Vec<String> = Vec::new();
        for arg in without_program(&self.args) {
            let filled = fill(arg, budget).map_err(malformed)?;
            // As in `etcd $DAEMON_ARGS`, a variable in the place of a flag holds any number of them.
            let is_value = args.last().is_some_and(|last| flags::takes_next(last));
            if filled != *arg && arg.starts_with('$') && !is_value {
                args.extend(budget.words(&filled).map_err(malformed)?);
            } else {
                args.push(filled);
            }
        }
        let environment = self.environment.iter().map(|(name, value)| Ok((name.clone(), fill(value, budget)?)));
        Ok((args, environment.collect::<Result<_, String>>().map_err(malformed)?))
    }

    /// The first variable in the text whose value is not known.
    pub(crate) fn unknown_in<'a>(&self, text: &'a str) -> Option<&'a str> {
        references(text).find(|name| self.unknown_variables.contains(*name))
    }

    /// Notes that a variable is unknown, and gives what stands for it.
    fn unknown(&mut self, name: &str) -> String {
        let name = name.replace("${", "$").replace('}', "");
        let mark = format!("${{{name}}}");
        self.unknown_variables.insert(name);
        mark
    }
}

/// Reads etcd's settings from an environment file, a systemd unit, a script or pasted command line,
/// etcd's YAML configuration, a Compose file or a Kubernetes manifest. The form is recognised by content.
pub fn read_settings(source: &str, bytes: &[u8]) -> Result<JoinSettings> {
    SETTINGS_BYTES.check(bytes.len())?;
    let read = || {
        let text = without_wrapping(&paste::decode(bytes)?);
        if text.contains(log::start::MARK) {
            let settings = read_text(source, bytes).map_err(|error| error.to_string())?.settings;
            return settings.ok_or(format!(
                "it is a log, but it has several members' lines, or its line {:?} is cut off",
                log::start::MARK
            ));
        }
        let settings = match text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#')) {
            None => return Err("it is empty".into()),
            Some(_) if text.lines().any(|line| line.trim() == "[Service]") => unit::read(&text)?,
            Some(first) if yaml::is_start(first) => yaml::read(&text)?,
            Some(_) => env_file::read_script_or_file(source, &text)?,
        };
        let has_variables = settings.environment.keys().any(|name| name.starts_with("ETCD_"));
        // Compose's `.env` may hold any variables, and is known by its name.
        let is_for_compose = source.ends_with(".env") && !settings.environment.is_empty();
        let has_process = !settings.args.is_empty() || !settings.members.is_empty();
        if !has_process && settings.config_file.is_none() && !has_variables && !is_for_compose {
            return Err(
                "no etcd command, ETCD_ variable, etcd configuration or etcd container is recognised in it".into()
            );
        }
        Ok(settings)
    };
    read().map_err(|reason: String| Error::malformed(&format!("settings {source:?}"), reason))
}

/// Blanks what is around a code fence, and the prompt that printed a file, so that lines keep their numbers.
fn without_wrapping(text: &str) -> String {
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let is_print =
        |line: &str| ["$ cat ", "]# cat ", "~# cat ", "sudo cat "].iter().any(|command| line.contains(command));
    let mut is_inside = !text.lines().any(is_fence);
    let keep = |line| {
        is_inside ^= is_fence(line);
        if is_inside && !is_fence(line) && !is_print(line) { line } else { "" }
    };
    text.lines().map(keep).collect::<Vec<_>>().join("\n").replace('\u{a0}', " ")
}

/// The names in each `${NAME}`.
fn references(text: &str) -> impl Iterator<Item = &str> {
    text.split("${").skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

fn is_etcd(word: &str) -> bool {
    !word.contains('=') && matches!(word.rsplit(['/', '\\']).next(), Some("etcd" | "etcd.exe"))
}

fn without_program(args: &[String]) -> &[String] {
    args.split_first().filter(|(first, _)| is_etcd(first)).map_or(args, |(_, flags)| flags)
}

/// The tag, if this is the name of an image of etcd.
fn image_tag(image: &str) -> Option<&str> {
    let name = image.split('@').next()?.rsplit('/').next()?;
    let (repository, tag) = name.split_once(':')?;
    (repository.contains("etcd") && !image.contains('=') && !image.contains("://") && !image.starts_with('/'))
        .then_some(tag)
}

/// Counts the bytes that variables and aliases expand to, which can double with each line.
#[derive(Default)]
struct Budget(usize);

impl Budget {
    /// What a word or a node takes besides its text.
    const ITEM_BYTES: usize = 32;

    /// The words of a variable's value.
    fn words(&mut self, value: &str) -> Result<Vec<String>, String> {
        value.split_whitespace().map(|word| self.spend(Self::ITEM_BYTES).map(|()| word.into())).collect()
    }

    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        const EXPANDED: Limit = Limit::new("bytes once variables and aliases are expanded", 4 << 20);
        self.0 = self.0.saturating_add(bytes);
        EXPANDED.check(self.0).map_err(|error| error.to_string())
    }
}

/// Replaces each reference to a variable that has a value, and leaves the others.
fn substitute(
    text: &str,
    open: &str,
    close: char,
    budget: &mut Budget,
    mut value: impl FnMut(&str) -> Option<String>,
) -> Result<String, String> {
    let mut pieces = text.split(open);
    let mut result = pieces.next().unwrap_or_default().to_string();
    for piece in pieces {
        match piece.split_once(close).and_then(|(name, rest)| Some((value(name)?, rest))) {
            Some((value, rest)) => {
                budget.spend(value.len())?;
                result.extend([&value, rest]);
            }
            None => result.extend([open, piece]),
        }
    }
    Ok(result)
}
