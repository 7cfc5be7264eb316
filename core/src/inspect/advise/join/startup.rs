//! From settings to the values that etcd runs with: its flag syntax, precedence and defaults.

use std::collections::BTreeMap;

use super::obstacle::{Obstacle, Step};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::settings::flags::variable_of;
use crate::value::flags::{self, is_switch};

const DEFAULT_NAME: &str = "default";
const DEFAULT_PEER_URL: &str = "http://localhost:2380";
const DEFAULT_CLUSTER: &str = "default=http://localhost:2380";

/// The settings that etcd heeds.
pub(super) struct Startup<'a> {
    settings: &'a JoinSettings,
    flags: BTreeMap<String, String>,
    /// The names in `flags`, as they first come on the command line.
    order: Vec<String>,
    /// What is wrong with the command line after those.
    syntax: Step,
    environment: BTreeMap<String, String>,
    /// Variables that stand where flags would.
    pub(super) unknown_args: Vec<String>,
}

impl<'a> Startup<'a> {
    pub(super) fn new(settings: &'a JoinSettings, args: &[String], environment: BTreeMap<String, String>) -> Self {
        let (flags, order, unknown_args) = Default::default();
        let mut startup = Self { settings, flags, order, syntax: Ok(()), environment, unknown_args };
        startup.syntax = startup.parse(args);
        startup
    }

    /// Whether the command line parses, and whether etcd goes on with it and the variables.
    pub(super) fn check(&self) -> Step {
        self.syntax.clone()?;
        if self.is_from_file() {
            return Ok(());
        }
        if let Some(path) = self.raw("config-file").filter(|path| !path.is_empty()) {
            let message = format!("etcd reads {path}, and then ignores every other flag and variable.");
            return Err(Obstacle::new(
                FindingCode::SettingsUnknown,
                message,
                "Give that file too, with another --config.",
            ));
        }
        if let Some(flag) = self.flags.keys().find(|flag| self.environment.contains_key(&variable_of(flag))) {
            let message =
                format!("Both --{flag} and {} are set, which etcd refuses even if they agree.", variable_of(flag));
            let error = "is shadowed by corresponding command-line flag".to_string();
            return Err(Obstacle::new(FindingCode::InvalidSetting, message, "Remove one of them.").quoting(error));
        }
        Ok(())
    }

    /// Go's syntax: one dash or two, `=` or a space, and the last value wins.
    fn parse(&mut self, args: &[String]) -> Step {
        let mut words = args.iter();
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else {
                if let Some(name) = self.settings.unknown_in(word) {
                    self.unknown_args.push(name.into());
                    continue;
                }
                let message = format!("etcd refuses {word:?}, which is neither a flag nor a flag's value.");
                let advice = "Join a switch to its value with an equals sign, as in --flag=false. Put no space after a comma in a list.";
                return Err(Obstacle::new(FindingCode::InvalidSetting, message, advice)
                    .quoting("is not a valid flag".to_string()));
            };
            let has_value = words.as_slice().first().is_some_and(|next| !next.starts_with('-'));
            let (flag, value) = match flag.split_once('=') {
                Some(pair) => pair,
                None if flag.is_empty() => continue,
                None if is_switch(flag) || !flags::all().any(|known| known == flag) && !has_value => (flag, "true"),
                None => {
                    let missing =
                        Obstacle::new(FindingCode::InvalidSetting, format!("--{flag} has no value."), "Give it one.");
                    (flag, words.next().ok_or(missing.quoting(format!("flag needs an argument: -{flag}")))?.as_str())
                }
            };
            if self.flags.insert(flag.into(), value.into()).is_none() {
                self.order.push(flag.into());
            }
        }
        Ok(())
    }

    /// The flags on the command line, but for any whose name is not known.
    pub(super) fn arguments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.order.iter().filter(|flag| !self.is_unknown(flag)).map(|flag| (flag.as_str(), self.flags[flag].as_str()))
    }

    pub(super) fn is_unknown(&self, text: &str) -> bool {
        self.settings.unknown_in(text).is_some()
    }

    /// Whether no file or variable may hold more settings.
    pub(super) fn is_whole(&self) -> bool {
        self.settings.unread_files.is_empty() && self.unknown_args.is_empty()
    }

    pub(super) fn raw(&self, flag: &str) -> Option<&str> {
        let variable = || self.environment.get(&variable_of(flag)).filter(|value| !value.is_empty());
        match &self.settings.config_file {
            // In the file, an empty value of these means the default.
            Some(file) => file
                .get(flag)
                .filter(|value| !(value.is_empty() && (flag.ends_with("-urls") || flag.ends_with("-state")))),
            None => self.flags.get(flag).or_else(variable),
        }
        .map(String::as_str)
    }

    /// `None` if the setting is left to its default.
    pub(super) fn get(&self, flag: &str) -> Step<Option<&str>> {
        let value = self.raw(flag);
        match value.and_then(|value| self.settings.unknown_in(value)) {
            Some(name) => {
                let message = format!("--{flag} depends on {name}, whose value the settings do not give.");
                Err(Obstacle::new(
                    FindingCode::SettingsUnknown,
                    message,
                    "Write the value in the place of that variable.",
                ))
            }
            None => Ok(value),
        }
    }

    pub(super) fn is_set(&self, flag: &str) -> bool {
        self.raw(flag).is_some_and(|value| !value.is_empty())
    }

    /// An unknown flag is fatal, where an unknown variable or key is ignored.
    pub(super) fn is_argument(&self, flag: &str) -> bool {
        self.flags.contains_key(flag)
    }

    pub(super) fn is_from_file(&self) -> bool {
        self.settings.config_file.is_some()
    }

    /// A flag or a variable about membership that the configuration file silences.
    pub(super) fn ignored(&self) -> Option<&'static str> {
        let flags = [
            "name",
            "initial-cluster",
            "initial-cluster-state",
            "initial-cluster-token",
            "initial-advertise-peer-urls",
        ];
        let is_given = |flag: &&str| self.is_argument(flag) || self.environment.contains_key(&variable_of(flag));
        flags.into_iter().find(is_given).filter(|_| self.is_from_file())
    }

    pub(super) fn is_on(&self, switch: &str) -> bool {
        matches!(self.raw(switch), Some("1" | "t" | "T" | "true" | "True" | "TRUE" | "yes" | "on"))
    }

    pub(super) fn name(&self) -> Step<&str> {
        Ok(self.get("name")?.unwrap_or(DEFAULT_NAME))
    }

    pub(super) fn token(&self) -> Step<&str> {
        Ok(self.get("initial-cluster-token")?.unwrap_or("etcd-cluster"))
    }

    pub(super) fn peer_urls(&self) -> Step<&str> {
        let urls = self.get("initial-advertise-peer-urls")?.unwrap_or(DEFAULT_PEER_URL);
        if urls == DEFAULT_PEER_URL && self.raw("listen-peer-urls").is_some_and(|urls| urls.contains("//0.0.0.0:")) {
            let message = "The member listens on 0.0.0.0 and advertises no peer URL, so etcd picks the address of its default route, which is not known here.";
            return Err(Obstacle::new(FindingCode::SettingsUnknown, message, "Set --initial-advertise-peer-urls."));
        }
        Ok(urls)
    }

    /// By default a member lists only itself.
    pub(super) fn initial_cluster(&self) -> Step<String> {
        let (name, listed) = (self.name()?, self.get("initial-cluster")?.unwrap_or(DEFAULT_CLUSTER));
        if name == DEFAULT_NAME || listed != DEFAULT_CLUSTER {
            return Ok(listed.into());
        }
        // More URLs than a member may have are refused later, and need not all be spelled out.
        Ok(self.peer_urls()?.split(',').take(65).map(|url| format!("{name}={url}")).collect::<Vec<_>>().join(","))
    }
}
