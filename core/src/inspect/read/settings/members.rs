//! Sources that start several members, and the settings that each of them ends up with.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::env_file::{EnvironmentFile, Loader};
use super::{Budget, JoinSettings, compose, substitute};
use crate::value::limits::Limit;
use crate::{Error, Result};

pub(super) const MEMBERS: Limit = Limit::new("members in the settings", 64);

/// What one service or pod has besides the settings that all share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct MemberSettings {
    /// The name of the service or the pod, which need not be etcd's `--name`.
    pub name: String,
    /// Its command line, with or without the program's name.
    pub args: Vec<String>,
    /// Its environment.
    pub environment: BTreeMap<String, String>,
    /// The tag of its container image.
    pub image_tag: Option<String>,
    /// The files that it takes more settings from.
    pub unread_files: Vec<String>,
    /// Its values for unknown variables, such as one that holds the pod's name.
    pub variables: BTreeMap<String, String>,
    /// Whether it has a network of its own, so that no other member shares its loopback addresses.
    pub is_isolated: bool,
    /// The names under which the others find it, if it has a network of its own. A last `.*` stands for any domain.
    pub host_names: Vec<String>,
}

/// One process of a source, with all of its settings.
pub(crate) struct Process {
    pub(crate) name: String,
    pub(crate) settings: JoinSettings,
    pub(crate) is_isolated: bool,
    pub(crate) host_names: Vec<String>,
    /// The variables that no source sets, and whose defaults in a Compose file were taken.
    pub(crate) defaulted: BTreeSet<String>,
}

impl MemberSettings {
    /// Takes over what was read for one container. Its unknown variables go to `shared`.
    pub(super) fn new(name: &str, own: JoinSettings, shared: &mut JoinSettings) -> Self {
        let JoinSettings { args, environment, image_tag, unread_files, unknown_variables, .. } = own;
        shared.unknown_variables.extend(unknown_variables);
        Self { name: name.into(), args, environment, image_tag, unread_files, ..Self::default() }
    }
}

impl JoinSettings {
    /// Each of `members`, with what is shared.
    pub(crate) fn processes(&self) -> Result<Vec<Process>> {
        MEMBERS.check(self.members.len())?;
        self.check_size()?;
        if self.members.len() > 1 && self.config_file.is_some() {
            let reason =
                "a configuration file of etcd is for one member, but the other settings start several; give it alone";
            return Err(Error::InvalidArgument { reason: reason.into() });
        }
        let is_compose = self.loader == Some(Loader::Compose);
        let files = self.environment_files.iter().filter(|_| is_compose);
        let files: Vec<_> = files.map(|file| (file, file.usual_reading())).collect();
        // A file that no service names can only be the one that fills in the Compose file itself.
        let is_named = |file| self.members.iter().flat_map(|member| &member.unread_files).any(|path| is_at(file, path));
        let for_compose = files.iter().filter(|(file, _)| is_at(file, ".env") || !is_named(file));
        let for_compose = for_compose.flat_map(|(_, reading)| reading.environment.clone()).collect();

        let process = |member: &MemberSettings| {
            let mut settings = Self {
                args: member.args.clone(),
                image_tag: member.image_tag.clone(),
                loader: self.loader,
                ..Self::default()
            };
            for path in &member.unread_files {
                match files.iter().find(|(file, _)| is_at(file, path)) {
                    Some((_, reading)) => settings.environment.extend(reading.environment.clone()),
                    None => settings.unread_files.push(path.clone()),
                }
            }
            settings.environment.extend(member.environment.clone());
            settings.args.extend_from_slice(super::without_program(&self.args));
            settings.environment.extend(self.environment.clone());
            settings.unread_files.extend_from_slice(&self.unread_files);
            settings.unknown_variables.clone_from(&self.unknown_variables);
            settings.config_file.clone_from(&self.config_file);

            let mut defaulted = BTreeSet::new();
            let mut value = |name: &str| match is_compose {
                true => compose::value_of(name, &for_compose, &mut defaulted),
                false => member.variables.get(name).cloned(),
            };
            (settings.args, settings.environment) = settings.fill_in(&mut value)?;
            let tag = settings.image_tag.as_ref().or(self.image_tag.as_ref());
            settings.image_tag = tag.and_then(|tag| substitute(tag, "${", '}', &mut Budget::default(), value).ok());
            let (name, host_names) = (member.name.clone(), member.host_names.clone());
            Ok(Process { name, settings, is_isolated: member.is_isolated, host_names, defaulted })
        };
        self.members.iter().map(process).collect()
    }
}

/// Whether this is the file that a service names, from whichever folder either was named.
fn is_at(file: &EnvironmentFile, path: &str) -> bool {
    let (given, named) = (file.source.rsplit(['/', '\\']), path.rsplit('/'));
    given
        .zip(named)
        .take_while(|pair| ![pair.0, pair.1].iter().any(|part| matches!(*part, "." | "..")))
        .all(|(a, b)| a == b)
}
