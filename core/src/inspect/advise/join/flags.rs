//! The flags that a joiner needs, and the ways to write them down.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::inspect::advise::shell;
use crate::inspect::read::settings::flags::variable_of;
use crate::value::flags::{is_switch, takes_number};
use crate::value::sort::map_of;
use crate::{Cluster, Error, Member, MemberId, Result};

/// A way to hand settings to etcd.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FlagFormat {
    /// Arguments on one line, quoted for a POSIX shell.
    Args,
    /// An environment file, for a shell or for systemd.
    Env,
    /// etcd's YAML configuration.
    Yaml,
}

/// The flags with which member `id`, already added to `cluster`, joins it as `name`. The keys have no dashes in front.
///
/// Where another member's name is empty, shared or unfit for `--initial-cluster`, its ID stands in:
/// etcd takes equal names for one member, and does not compare names with the cluster's.
pub fn joiner_flags(cluster: &Cluster, id: MemberId, name: &str) -> Result<BTreeMap<String, String>> {
    let joiner = cluster.member(id).ok_or(Error::IdNotFound { id })?;
    if !is_fit_name(name) {
        return Err(Error::InvalidArgument { reason: format!("{name:?} cannot be a name in --initial-cluster") });
    }
    let others = || cluster.members().iter().filter(|member| member.id != id);
    let is_taken =
        |wanted: &str, by: MemberId| wanted == name || others().any(|other| other.id != by && other.name == wanted);
    let rename = |member: &Member| {
        let mut fit = if is_fit_name(&member.name) && !is_taken(&member.name, member.id) {
            member.name.clone()
        } else {
            member.id.to_string()
        };
        while is_taken(&fit, member.id) {
            fit.push('_');
        }
        member.clone().named(fit)
    };
    let listed =
        Cluster::from_members(cluster.rules().clone(), others().map(rename).chain([joiner.clone().named(name)]))?;
    let flags = [
        ("name", name.into()),
        ("initial-advertise-peer-urls", joiner.peer_urls.join(",")),
        ("initial-cluster", listed.initial_cluster()),
        ("initial-cluster-state", "existing".into()),
    ];
    Ok(map_of(flags.map(|(flag, value)| (flag.into(), value))))
}

fn is_fit_name(name: &str) -> bool {
    !name.is_empty() && !name.contains([',', '=']) && !name.contains(char::is_control)
}

/// Writes flags so that each value reaches etcd unchanged. Control characters are refused.
pub fn render_flags(flags: &BTreeMap<String, String>, format: FlagFormat) -> Result<String> {
    let render = |(flag, value): (&String, &String)| {
        let is_flag = flag.starts_with(|c: char| c.is_ascii_lowercase())
            && flag.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
        if !is_flag || value.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}')) {
            return Err(Error::InvalidArgument { reason: format!("{flag:?} = {value:?} cannot be written as a flag") });
        }
        let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.,:/=@+".contains(c));
        let is_typed =
            (is_switch(flag) && value.parse::<bool>().is_ok()) || (takes_number(flag) && value.parse::<u64>().is_ok());
        Ok(match format {
            FlagFormat::Args if is_plain => format!("--{flag}={value}"),
            FlagFormat::Args => format!("--{flag}={}", shell::quote(value)),
            FlagFormat::Env if is_plain => format!("{}={value}\n", variable_of(flag)),
            FlagFormat::Env => {
                let escaped =
                    ['\\', '"', '$', '`'].iter().fold(value.clone(), |text, &c| text.replace(c, &format!("\\{c}")));
                format!("{}=\"{escaped}\"\n", variable_of(flag))
            }
            FlagFormat::Yaml if is_typed => format!("{flag}: {value}\n"),
            FlagFormat::Yaml if value.contains(shell::is_invisible) => {
                let escape = |c: char| match c {
                    '"' | '\\' => format!("\\{c}"),
                    _ if shell::is_invisible(c) => format!("\\U{:08X}", u32::from(c)),
                    _ => c.into(),
                };
                format!("{flag}: \"{}\"\n", value.chars().map(escape).collect::<String>())
            }
            FlagFormat::Yaml => format!("{flag}: '{}'\n", value.replace('\'', "''")),
        })
    };
    let parts = flags.iter().map(render).collect::<Result<Vec<_>>>()?;
    Ok(parts.join(if format == FlagFormat::Args { " " } else { "" }))
}
