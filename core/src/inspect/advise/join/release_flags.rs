//! Whether a release takes a member's settings, and what to write in the place of those that it does not.

use std::collections::BTreeMap;

use super::obstacle::{Obstacle, Step};
use super::startup::Startup;
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::advise::finding::Finding;
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::settings::flags::variable_of;
use crate::inspect::read::stated_version::plain;
use crate::inspect::words::{list, printable};
use crate::value::flags::{self, FEATURE_GATES};
use crate::value::release::Release;
use crate::{Result, Version};

/// How a release meets some settings.
#[derive(Default)]
pub(crate) struct Reception {
    /// The flags on which it exits, and what to write instead.
    pub(crate) refused: Option<Finding>,
    /// The variables or keys that it passes over, and that another release heeds.
    pub(crate) ignored: Option<Finding>,
    /// The flags that take the place of both.
    pub(crate) rewritten: BTreeMap<String, String>,
    etcd_error: Option<String>,
}

/// How a release meets each process that the settings start.
pub(crate) fn receptions(settings: &JoinSettings, version: &Version) -> Result<Vec<Reception>> {
    let receive = |settings: &JoinSettings| {
        let (args, environment) = settings.expanded()?;
        Ok(Reception::new(&Startup::new(settings, &args, environment), version))
    };
    match settings.members.is_empty() {
        true => Ok(vec![receive(settings)?]),
        false => settings.processes()?.iter().map(|process| receive(&process.settings)).collect(),
    }
}

impl Reception {
    pub(super) fn new(startup: &Startup, version: &Version) -> Self {
        let Some(release) = Release::of(version) else { return Self::default() };
        let (mut reception, version) = (Self::default(), plain(version));
        let is_refused = |&(flag, value): &(&str, &str)| {
            !release.has_flag(flag) || (!release.takes(flag, value) && !startup.is_unknown(value))
        };
        // A variable or a key that the release lacks is passed over, but its value is checked if the release has it.
        // etcd's sample file has a value of `discovery-fallback` that is refused only as a flag or a variable.
        let is_checked = |flag: &&str| !(startup.is_from_file() && *flag == "discovery-fallback");
        let others = flags::all().filter(|flag| !startup.is_argument(flag)).filter(is_checked);
        let others = others.filter_map(|flag| Some((flag, startup.raw(flag)?))).filter(is_refused);
        let (misread, ignored): (Vec<_>, Vec<_>) = others.partition(|(flag, _)| release.has_flag(flag));
        let refused: Vec<_> = startup.arguments().filter(is_refused).chain(misread).collect();

        let as_flag = |&(flag, value): &(&str, &str)| match release.has_flag(flag) {
            true => format!("--{flag}={value}"),
            false => format!("--{flag}"),
        };
        let as_given =
            |&(flag, _): &(&str, &str)| if startup.is_from_file() { flag.to_owned() } else { variable_of(flag) };
        let mut finding = |code, verb: &str, settings: &[(&str, &str)], names: Vec<String>| {
            let advice = reception.rewrite(release, startup, settings, &names);
            let message = format!("etcd {version} {verb} {}.", list(&names));
            (!names.is_empty()).then(|| Finding::new(code, [], printable(&message), printable(&advice)))
        };
        let exits = finding(FindingCode::InvalidSetting, "refuses", &refused, refused.iter().map(as_flag).collect());
        let passes = finding(FindingCode::SettingIgnored, "ignores", &ignored, ignored.iter().map(as_given).collect());
        let etcd_error = refused.first().filter(|(flag, _)| !release.has_flag(flag));
        let etcd_error = etcd_error.map(|(flag, _)| format!("flag provided but not defined: -{flag}"));
        Self { refused: exits, ignored: passes, etcd_error, ..reception }
    }

    /// Notes the flags that take the place of these settings, and says so in words.
    fn rewrite(&mut self, release: Release, startup: &Startup, settings: &[(&str, &str)], names: &[String]) -> String {
        let (mut replaced, mut dropped, mut new) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (&(flag, value), name) in settings.iter().zip(names) {
            let rewritten = release.rewrite(flag, value);
            if rewritten.is_empty() { &mut dropped } else { &mut replaced }.push(name);
            for (flag, mut value) in rewritten {
                // All gates share one flag.
                let own = startup.raw(&flag).filter(|own| release.takes(&flag, own));
                if let Some(gates) = self.rewritten.get(&flag).map(String::as_str).or(own)
                    && flag == FEATURE_GATES
                {
                    value = format!("{gates},{value}");
                }
                self.rewritten.insert(flag.clone(), value.clone());
                new.insert(flag, value);
            }
        }
        let new: Vec<String> = new.iter().map(|(flag, value)| format!("--{flag}={value}")).collect();
        let replace = (!replaced.is_empty()).then(|| format!("Replace {} with {}.", list(replaced), new.join(" ")));
        let is_known = |(flag, _): &(&str, &str)| flags::all().any(|known| known == *flag);
        let or_correct = if settings.iter().all(is_known) { "" } else { ", or correct the spelling" };
        let remove = (!dropped.is_empty()).then(|| format!("Remove {}{or_correct}.", list(dropped)));
        let choices = settings.iter().filter(|(flag, _)| release.has_flag(flag)).filter_map(|(flag, _)| {
            let words: Vec<&str> = release.choices(flag).filter(|word| !word.is_empty()).collect();
            (!words.is_empty()).then(|| format!("For --{flag}, this release takes only {}.", list(words)))
        });
        replace.into_iter().chain(remove).chain(choices).collect::<Vec<_>>().join(" ")
    }

    /// etcd reads its command line before anything else.
    pub(super) fn check(&self, startup: &Startup) -> Step {
        let refusal = |finding: &Finding| Obstacle::of(finding.clone()).quoting(self.etcd_error.clone());
        self.refused.as_ref().map(refusal).map_or_else(|| startup.check(), Err)
    }
}
