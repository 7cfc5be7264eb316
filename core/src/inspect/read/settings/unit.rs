//! A systemd unit, with any drop-ins after it as `systemctl cat` prints them.

use std::collections::BTreeMap;

use super::env_file::Loader;
use super::script::{Script, assignment};
use super::shell::{Shell, plain_words};
use super::{Budget, JoinSettings};

pub(super) fn read(text: &str) -> Result<JoinSettings, String> {
    let (mut settings, mut budget) = (JoinSettings::default(), Budget::default());
    let mut environment = BTreeMap::new();
    let mut start = None;
    for (number, line) in joined_lines(text) {
        let Some((key, value)) = line.split_once('=') else { continue };
        let value = without_specifiers(value.trim(), &mut settings);
        let mut words = |value: &str, settings: &mut JoinSettings| {
            let words = Shell::new(value, BTreeMap::new()).command(settings, &mut budget);
            words
                .map(Option::unwrap_or_default)
                .map_err(|reason| reason.replacen("line 1", &format!("line {number}"), 1))
        };
        // An empty value takes back the earlier ones.
        match key.trim() {
            "Environment" if value.is_empty() => environment.clear(),
            "Environment" => {
                let words = plain_words(&value).map_err(|reason| format!("line {number}: {reason}"))?;
                environment.extend(words.iter().filter_map(|word| assignment(word)).map(|(n, v)| (n.into(), v.into())));
            }
            "EnvironmentFile" if value.is_empty() => settings.unread_files.clear(),
            "EnvironmentFile" => settings.unread_files.push(value.trim_start_matches('-').into()),
            "ExecStart" => start = Some((number, words(value.trim_start_matches(['-', '+', '!']), &mut settings)?)),
            _ => {}
        }
    }

    // The command's variables stay unexpanded, since an environment file may yet override the unit's.
    if let Some((number, words)) = start.filter(|(_, words)| !words.is_empty()) {
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        if !(Script { settings: &mut settings, budget: &mut budget, depth: 0 }).command(&words)? {
            return Err(format!(
                "line {number}: ExecStart does not run etcd itself; give the script that it runs instead"
            ));
        }
    }
    environment.append(&mut settings.environment);
    Ok(JoinSettings { environment, loader: settings.loader.or(Some(Loader::Systemd)), ..settings })
}

/// Each logical line and the number of its first part. Comments may stand between the parts.
fn joined_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    let mut continues = false;
    for (number, line) in (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.starts_with(['#', ';'])) {
        // A unit pasted from a here-document has its backslashes doubled.
        let part = line.trim_end_matches('\\');
        match lines.last_mut().filter(|_| continues) {
            Some((_, whole)) => whole.extend([" ", part]),
            None => lines.push((number, part.into())),
        }
        continues = line.ends_with('\\');
    }
    lines
}

/// `%H` and its like depend on the machine.
fn without_specifiers(value: &str, settings: &mut JoinSettings) -> String {
    let mut result = String::new();
    let mut chars = value.chars().peekable();
    while let Some(c) = chars.next() {
        match chars.next_if(|next| c == '%' && (next.is_ascii_alphabetic() || *next == '%')) {
            Some(letter) if letter != '%' => result.push_str(&settings.unknown(&format!("%{letter}"))),
            _ => result.push(c),
        }
    }
    result
}
