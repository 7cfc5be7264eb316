//! Files of variables. They look alike, and each program that loads one has rules of its own.

use std::collections::BTreeSet;
use std::iter::Peekable;
use std::str::Chars;

use serde::{Deserialize, Serialize};

use super::script::{self, is_name};
use super::{JoinSettings, Variables, references};

/// What loads a file of variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Loader {
    /// A shell that passes on every variable, as after `set -a`.
    Shell,
    /// A shell that passes on only the variables that are exported.
    Sourced,
    /// systemd's `EnvironmentFile`. It expands no variable, has no trailing comments, and drops `export` lines.
    Systemd,
    /// Docker's `--env-file`. It takes all that follows the equals sign as it stands, quotes too.
    Docker,
    /// Compose's `env_file` and `.env`, which are read as by a shell.
    Compose,
}

/// A file of variables, as it was given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct EnvironmentFile {
    /// Its name or path.
    pub source: String,
    /// Its content.
    pub text: String,
}

/// Text that starts no etcd is a file of variables, and is kept for whatever turns out to load it.
pub(super) fn read_script_or_file(source: &str, text: &str) -> Result<JoinSettings, String> {
    let mut settings = usual_reading(text)?;
    if settings.args.is_empty() {
        settings.environment_files.push(EnvironmentFile { source: source.into(), text: text.into() });
        settings.loader = None;
    }
    Ok(settings)
}

/// A shell's reading, or systemd's of a file that only systemd can read.
fn usual_reading(text: &str) -> Result<JoinSettings, String> {
    let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let name = |line| str::split_once(line, '=').map(|(name, _)| name).filter(|name| is_name(name.trim_end()));
    let is_for_systemd = lines().all(|line| line.starts_with(';') || name(line).is_some())
        && lines().any(|line| !name(line).is_some_and(is_name));
    match is_for_systemd {
        true => Ok(JoinSettings { environment: by_systemd(text), ..JoinSettings::default() }),
        false => script::read(text),
    }
}

impl EnvironmentFile {
    pub(super) fn usual_reading(&self) -> JoinSettings {
        usual_reading(&self.text).unwrap_or_default()
    }

    /// The variables that reach etcd, or why the loader refuses the file.
    pub(crate) fn read_by(&self, loader: Loader) -> Result<Variables, String> {
        match loader {
            Loader::Shell | Loader::Compose => Ok(self.usual_reading().environment),
            Loader::Sourced => script::read(&format!("{}\n\netcd", self.text)).map(|settings| settings.environment),
            Loader::Systemd => Ok(by_systemd(&self.text)),
            Loader::Docker => by_docker(&self.text),
        }
    }

    /// The number of the last line that sets a variable.
    pub(crate) fn line_of(&self, name: &str) -> Option<usize> {
        let sets = |line: &str| line.split_once('=').and_then(|(left, _)| left.split_whitespace().last()) == Some(name);
        let lines = (1..).zip(self.text.lines()).filter(|(_, line)| !line.trim_start().starts_with('#') && sets(line));
        lines.last().map(|(number, _)| number)
    }
}

impl JoinSettings {
    /// What the files of variables say until their loader is known.
    pub(super) fn usual_reading(&self) -> Self {
        let mut all = Self::default();
        for reading in self.environment_files.iter().map(EnvironmentFile::usual_reading) {
            all.environment.extend(reading.environment);
            all.unknown_variables.extend(reading.unknown_variables);
        }
        all
    }

    pub(super) fn read_by(&self, loader: Loader) -> Result<Variables, String> {
        let readings = self.environment_files.iter().map(|file| file.read_by(loader));
        Ok(readings.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    }

    /// Puts a loader's reading of the files in the place of the usual one, and says whether there are any.
    pub(crate) fn load_by(&mut self, loader: Loader) -> bool {
        let usual = self.usual_reading();
        self.environment.retain(|name, value| usual.environment.get(name) != Some(value));
        // Each of Compose's services names its own files.
        if loader != Loader::Compose {
            for (name, value) in self.read_by(loader).unwrap_or_default() {
                self.environment.entry(name).or_insert(value);
            }
        }
        if matches!(loader, Loader::Systemd | Loader::Docker) {
            let in_args: BTreeSet<&str> = self.args.iter().flat_map(|arg| references(arg)).collect();
            self.unknown_variables.retain(|name| !usual.unknown_variables.contains(name) || in_args.contains(&**name));
        }
        self.loader = Some(loader);
        !self.environment_files.is_empty()
    }
}

fn by_docker(text: &str) -> Result<Variables, String> {
    let mut variables = Variables::new();
    let lines = (1..).zip(text.lines().map(str::trim_start));
    for (number, line) in lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#')) {
        let name = line.split('=').next().unwrap_or_default();
        if name.is_empty() || name.contains([' ', '\t']) {
            return Err(format!("line {number}: {name:?} is not a variable's name"));
        }
        variables.extend(line.split_once('=').map(|(name, value)| (name.into(), value.into())));
    }
    Ok(variables)
}

fn by_systemd(text: &str) -> Variables {
    let (mut variables, mut chars) = (Variables::new(), text.chars().peekable());
    while let Some(first) = chars.find(|c| !c.is_ascii_whitespace()) {
        let is_comment = matches!(first, '#' | ';');
        let rest = std::iter::from_fn(|| chars.next_if(|&c| c != '\n' && (is_comment || c != '=')));
        let name: String = [first].into_iter().chain(rest).collect();
        if chars.next() == Some('=') {
            let value = systemd_value(&mut chars);
            variables.extend(Some((name.trim_end().to_owned(), value)).filter(|(name, _)| is_name(name)));
        }
    }
    variables
}

/// Quotes count only until the first character outside them. From there the rest of the line is the value.
fn systemd_value(chars: &mut Peekable<Chars>) -> String {
    let mut value = String::new();
    while let Some(opening) = chars.next_if(|c| " \t'\"".contains(*c)) {
        if opening.is_whitespace() {
            continue;
        }
        // A quote that is never closed takes the rest of the file.
        while let Some(c) = chars.next().filter(|&c| c != opening) {
            let escaped = chars.next_if(|next| c == '\\' && opening == '"' && "\"\\`$\n".contains(*next));
            value.extend(escaped.map_or(Some(c), |escaped| (escaped != '\n').then_some(escaped)));
        }
    }
    let mut kept = value.len();
    while let Some(c) = chars.next().filter(|&c| c != '\n') {
        value.extend(if c == '\\' { chars.next().filter(|&c| c != '\n') } else { Some(c) });
        if !matches!(c, ' ' | '\t') {
            kept = value.len();
        }
    }
    value.truncate(kept);
    value
}
