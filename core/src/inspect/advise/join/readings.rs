//! What to say where the programs that may load a file of variables would read it differently.

use super::JoinVerdict;
use super::obstacle::Obstacle;
use crate::Result;
use crate::inspect::advise::assumptions::{Assumption, AssumptionCode};
use crate::inspect::advise::codes::FindingCode;
use crate::inspect::read::settings::JoinSettings;
use crate::inspect::read::settings::env_file::{EnvironmentFile, Loader};
use crate::inspect::read::settings::flags::variable_of;
use crate::inspect::words::printable;
use crate::value::flags;

/// Judges the settings as their loader reads them or, if that is not known, as each may.
pub(super) fn judge(
    settings: &JoinSettings,
    stated: Option<Loader>,
    check: impl Fn(&JoinSettings) -> Result<JoinVerdict>,
) -> Result<JoinVerdict> {
    settings.check_size()?;
    let files = &settings.environment_files;
    let as_loaded_by = |loader| {
        let mut loaded = settings.clone();
        if settings.loader.is_none() {
            loaded.load_by(if loader == Loader::Compose { Loader::Shell } else { loader });
        }
        under(&loaded, loader, &check)
    };
    let is_script = |file: &EnvironmentFile| file.text.trim_start().starts_with("#!");
    match settings.loader.or(stated) {
        _ if files.is_empty() => return check(settings),
        Some(loader) => return as_loaded_by(loader),
        None if files.iter().all(is_script) => return check(settings),
        None => {}
    }

    let mut verdict = check(settings)?;
    if let Some(difference) = difference(settings, Loader::Systemd) {
        let by_systemd = as_loaded_by(Loader::Systemd)?;
        if by_systemd.will_join == verdict.will_join {
            verdict.findings.push(Obstacle::new(FindingCode::ReadingsDiffer, difference, ADVICE).finding);
        } else {
            let (shell, systemd) = (outcome(&verdict), outcome(&by_systemd));
            let message = format!("{difference} If a shell loads the file, {shell}. If systemd loads it, {systemd}.");
            let advice = format!(
                "Give the unit or the command that loads the file too, or name the loader with --loaded-by. {ADVICE}"
            );
            let unknown = Obstacle::new(FindingCode::ReadingsDiffer, message, advice);
            let mut findings = std::mem::take(&mut verdict.findings);
            verdict = JoinVerdict { flags: verdict.flags, ..JoinVerdict::new(Err(unknown), verdict.assumed) };
            verdict.findings.append(&mut findings);
        }
    }
    // Most files have quotes, as etcdctl prints them, so Docker's reading alone does not put the answer in doubt.
    if let Some(difference) = difference(settings, Loader::Docker) {
        let message = printable(&format!("The variables are not loaded by Docker's --env-file. {difference}"));
        verdict.assume(Assumption::new(AssumptionCode::Loader, message));
    }
    Ok(verdict)
}

const ADVICE: &str = "Write each variable as NAME=value on a line of its own, without `export`, quotes, a comment or a \
    reference to another variable. Every loader reads that alike.";

fn under(
    settings: &JoinSettings,
    loader: Loader,
    check: impl Fn(&JoinSettings) -> Result<JoinVerdict>,
) -> Result<JoinVerdict> {
    let difference = difference(settings, loader);
    let is_refused = settings.environment_files.iter().any(|file| file.read_by(loader).is_err());
    if let Some(refusal) = difference.as_ref().filter(|_| is_refused) {
        return Ok(JoinVerdict::new(Err(Obstacle::new(FindingCode::InvalidSetting, refusal, ADVICE)), Vec::new()));
    }
    let mut verdict = check(settings)?;
    verdict
        .findings
        .extend(difference.map(|message| Obstacle::new(FindingCode::ReadingsDiffer, message, ADVICE).finding));
    Ok(verdict)
}

fn outcome(verdict: &JoinVerdict) -> &'static str {
    match verdict.will_join {
        Some(true) => "the member joins",
        Some(false) => "the member does not join",
        None => "too little is known to say whether the member joins",
    }
}

/// Where a loader reads etcd's variables otherwise than a shell that passes on every one.
fn difference(settings: &JoinSettings, loader: Loader) -> Option<String> {
    let who = match loader {
        Loader::Systemd => "systemd",
        Loader::Docker => "Docker",
        _ => "the script",
    };
    let mut sentences = Vec::new();
    for file in &settings.environment_files {
        let (source, usual) = (&file.source, file.read_by(Loader::Shell).unwrap_or_default());
        let theirs = match file.read_by(loader) {
            Ok(theirs) => theirs,
            Err(reason) => return Some(format!("When {who} loads {source}, it fails: {reason}.")),
        };
        // A variable that is only sourced can still reach etcd as the value of a flag.
        let is_heeded = |name: &String| loader != Loader::Sourced || !settings.unknown_variables.contains(name);
        let etcds = flags::all().filter(|flag| !flag.contains("password")).map(variable_of).filter(is_heeded);
        let names = etcds.filter(|name| usual.get(name) != theirs.get(name));
        let mut lines: Vec<_> = names.map(|name| (file.line_of(&name).unwrap_or(1), name)).collect();
        lines.sort();
        sentences.extend(lines.into_iter().map(|(line, name)| match theirs.get(&name) {
            Some(value) => {
                format!("On line {line} of {source}, {who} reads {name} as {value:?}, which a shell does not.")
            }
            None if loader == Loader::Sourced => format!("Line {line} of {source} sets {name} and does not export it."),
            None => format!("On line {line} of {source}, {who} ignores {name}."),
        }));
    }
    // Docker differs on every line with quotes, and one example shows that.
    let most = if loader == Loader::Docker { 1 } else { 3 };
    let more = sentences.len().saturating_sub(most);
    sentences.truncate(most);
    sentences.extend((more > 0).then(|| format!("The same goes for {more} more of etcd's variables.")));
    (!sentences.is_empty()).then(|| sentences.join(" "))
}
