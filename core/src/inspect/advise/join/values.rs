//! The values that etcd refuses for flags that it has, alone or together.

use super::obstacle::{Obstacle, Step};
use super::startup::Startup;
use crate::inspect::advise::codes::FindingCode;
use crate::value::flags::{self, FEATURE_GATES, truth};
use crate::value::release::Release;

pub(super) fn check(startup: &Startup, release: Release) -> Step {
    let settings = Settings { startup, release };
    for (flag, value) in flags::all().filter_map(|flag| Some((flag, settings.get(flag)?))) {
        let (advice, error) =
            match (wrong_type(flag, value).filter(|_| !startup.is_from_file()), wrong_form(flag, value)) {
                (Some(advice), _) => (advice, Some(format!("value {value:?} for"))),
                (None, Some(advice)) => (advice, None),
                (None, None) => continue,
            };
        let message = format!("etcd refuses the value {value:?} for --{flag}.");
        return Err(Obstacle::new(FindingCode::InvalidSetting, message, advice).quoting(error));
    }
    if let Some((message, advice)) =
        settings.conflict().or_else(|| settings.doubled()).or_else(|| settings.bad_output())
    {
        return Err(Obstacle::new(FindingCode::InvalidSetting, message, advice));
    }
    match startup.get("proxy")?.filter(|_| release.has_flag("proxy")) {
        Some(mode @ ("on" | "readonly")) => Err(Obstacle::new(
            FindingCode::RunsAsProxy,
            format!("With --proxy={mode}, etcd forwards v2 requests to the cluster and never becomes a member."),
            "Remove --proxy. If etcd has already started with it, also remove the folder `proxy` from the data directory.",
        )),
        None | Some("off" | "") => Ok(()),
        Some(mode) => {
            let message = format!("etcd refuses the value {mode:?} for --proxy.");
            Err(Obstacle::new(FindingCode::InvalidSetting, message, "Remove --proxy."))
        }
    }
}

/// What to write instead of a value that Go's parser of flags refuses. A configuration file has YAML's types instead.
fn wrong_type(flag: &str, value: &str) -> Option<&'static str> {
    // Go also reads numbers such as `0x10` and `1_000`.
    let digits = if flags::may_be_negative(flag) { value.strip_prefix(['-', '+']).unwrap_or(value) } else { value };
    let is_number = digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_digit() || c == '_' || (digits.starts_with('0') && c.is_alphanumeric()));
    let is_origin = |origin: &str| origin.is_empty() || origin == "*" || origin.contains("://");
    Some(match flag {
        _ if flags::takes_number(flag) && !is_number => "Use a whole number.",
        _ if flags::is_switch(flag) && flag != "version" && truth(value).is_none() => "Use true or false.",
        _ if flags::takes_duration(flag) && !is_duration(value) => "Use a duration with its unit, such as 20s or 5m.",
        "cors" if !value.split(',').all(is_origin) => "List whole URLs, or give *.",
        FEATURE_GATES if flags::gates(value).any(|(_, value)| truth(value).is_none()) => {
            "Write each gate as NAME=true or NAME=false."
        }
        _ => return None,
    })
}

/// What to write instead of a text that etcd refuses once it looks into it.
fn wrong_form(flag: &str, value: &str) -> Option<&'static str> {
    Some(match flag {
        "auto-compaction-retention" if !value.is_empty() && value.parse::<u64>().is_err() && !is_duration(value) => {
            "Use a whole number, or a duration such as 30m or 24h. There is no unit for days."
        }
        "cipher-suites" if !value.split(',').all(|suite| suite.starts_with("TLS_")) => {
            "Use Go's names, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, with no space after a comma."
        }
        "auth-token" if !is_token_provider(value) => "Use simple, or jwt with its sign-method and its keys.",
        _ => return None,
    })
}

/// Such as `0`, `1.5h` or `1m30s`.
fn is_duration(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit() || c == '.';
    let text = text.strip_prefix(['-', '+']).unwrap_or(text);
    let mut units = text.split(is_digit).filter(|unit| !unit.is_empty());
    let has_ends = text.starts_with(is_digit) && !text.ends_with(is_digit);
    text == "0" || (has_ends && units.all(|unit| ["ns", "us", "µs", "μs", "ms", "s", "m", "h"].contains(&unit)))
}

fn is_token_provider(text: &str) -> bool {
    let mut parts = text.split(',');
    let is_known = match parts.next() {
        Some("jwt") => text.contains(",sign-method="),
        kind => matches!(kind, Some("simple" | "")),
    };
    is_known && parts.all(|option| option.matches('=').count() == 1)
}

/// What is wrong, and what to do.
type Fault = (String, String);

/// The settings that a release heeds, and whose values are known.
struct Settings<'a> {
    startup: &'a Startup<'a>,
    release: Release,
}

impl Settings<'_> {
    fn get(&self, flag: &str) -> Option<&str> {
        self.startup.get(flag).ok()?.filter(|_| self.release.has_flag(flag))
    }

    fn is_on(&self, switch: &str) -> bool {
        self.get(switch).is_some() && self.startup.is_on(switch)
    }

    /// Whether all the settings are known, and this is not among them.
    fn lacks(&self, flag: &str) -> bool {
        self.startup.is_whole() && !self.startup.is_set(flag)
    }

    fn gate(&self, switch: &str) -> Option<bool> {
        let name = flags::gate_of(switch)?;
        truth(flags::gates(self.get(FEATURE_GATES)?).filter(|gate| gate.0 == name).last()?.1)
    }

    fn conflict(&self) -> Option<Fault> {
        const CHECKPOINT: &str = "experimental-enable-lease-checkpoint";
        const PERSIST: &str = "experimental-enable-lease-checkpoint-persist";
        let is_enabled = |switch| self.is_on(switch) || self.gate(switch) == Some(true);
        let is_zero =
            |flag| self.get(flag).is_some_and(|it| it.starts_with('-') || !it.contains(|c| ('1'..='9').contains(&c)));
        let needs_newest_tls = self.get("tls-min-version") == Some("TLS1.3");
        let (message, advice) = match () {
            () if needs_newest_tls && self.get("tls-max-version") == Some("TLS1.2") => {
                ("--tls-min-version is above --tls-max-version.", "Correct one of them.")
            }
            () if needs_newest_tls && self.get("cipher-suites").is_some() => {
                ("etcd refuses --cipher-suites together with --tls-min-version=TLS1.3.", "Remove --cipher-suites.")
            }
            () if self.is_on("enable-v2") && self.get("v2-deprecation").is_some_and(|stage| stage != "not-yet") => {
                ("etcd refuses --enable-v2 unless --v2-deprecation is not-yet.", "Remove one of them.")
            }
            () if is_enabled(PERSIST) && !is_enabled(CHECKPOINT) && self.startup.is_whole() => (
                "Lease checkpoints are to be persisted, but they are not enabled.",
                "Enable both settings, or neither.",
            ),
            () if is_zero("compact-hash-check-time") || is_zero("experimental-compact-hash-check-time") => {
                ("The time between compaction hash checks is not above zero.", "Raise it, or remove that flag.")
            }
            () if is_zero("self-signed-cert-validity")
                && !self.startup.is_from_file()
                && (self.is_on("auto-tls") || self.is_on("peer-auto-tls")) =>
            {
                ("etcd cannot make its own certificate with --self-signed-cert-validity=0.", "Give 1 year or more.")
            }
            () if self.get("discovery-token").is_some_and(|it| !it.is_empty())
                && self.lacks("discovery-endpoints")
                && !self.startup.is_from_file() =>
            {
                ("etcd refuses --discovery-token without --discovery-endpoints.", "Remove --discovery-token.")
            }
            () => return None,
        };
        Some((message.into(), advice.into()))
    }

    /// 3.6 has both the experimental flags and what replaces them.
    fn doubled(&self) -> Option<Fault> {
        let is_doubled = |old: &&str| {
            let new = old.strip_prefix("experimental-");
            self.get(old).is_some() && (new.and_then(|new| self.get(new)).is_some() || self.gate(old).is_some())
        };
        let old = flags::all().find(is_doubled)?;
        Some((format!("etcd refuses --{old} together with the setting that replaces it."), format!("Remove --{old}.")))
    }

    fn bad_output(&self) -> Option<Fault> {
        // A configuration file has a list here, which is not read.
        let known =
            self.startup.get("log-outputs").ok().filter(|_| self.startup.is_whole() && !self.startup.is_from_file());
        let outputs: Vec<&str> = known?.unwrap_or("default").split(',').collect();
        let files = outputs.iter().filter(|output| !["default", "stderr", "stdout"].contains(output)).count();
        let is_capnslog =
            self.release.takes("logger", "capnslog") && self.startup.raw("logger").is_none_or(|it| it == "capnslog");
        let (message, advice) = match () {
            () if is_capnslog && (files > 0 || outputs.len() > 1) => (
                "With this release's default logger, --log-outputs must be one of default, stderr and stdout.",
                "Add --logger=zap.",
            ),
            () if outputs.len() > 1 && outputs.contains(&"default") => (
                "--log-outputs has `default` beside another output, which etcd refuses.",
                "Write stderr instead of default.",
            ),
            () if self.is_on("enable-log-rotation") && files != 1 => (
                "--enable-log-rotation needs exactly one file in --log-outputs.",
                "Name one file there, or remove the flag.",
            ),
            () => return None,
        };
        Some((message.into(), advice.into()))
    }
}
