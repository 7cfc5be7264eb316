//! The services of a Compose file that run etcd.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::env_file::Loader;
use super::members::{MEMBERS, MemberSettings};
use super::script::{Script, is_name};
use super::shell::plain_words;
use super::yaml::items;
use super::{Budget, JoinSettings, Variables, image_tag};

const MOST_EXTENDED: usize = 8;

pub(super) fn read(services: &Map<String, Value>) -> Result<JoinSettings, String> {
    let mut shared = JoinSettings { loader: Some(Loader::Compose), ..JoinSettings::default() };
    let mut budget = Budget::default();
    for (name, service) in services {
        let service = Service::new(service, services);
        let Some(own) = service.read(&mut budget).map_err(|reason| format!("service {name:?}: {reason}"))? else {
            continue;
        };
        let mode = service.get("network_mode").as_str();
        let is_isolated = mode.is_none_or(|mode| mode == "bridge");
        let host_names = if is_isolated { service.host_names(name, services) } else { Vec::new() };
        budget.spend(host_names.iter().map(|name| Budget::ITEM_BYTES + name.len()).sum())?;
        let member = MemberSettings { is_isolated, host_names, ..MemberSettings::new(name, own, &mut shared) };
        shared.members.push(member);
        MEMBERS.check(shared.members.len()).map_err(|error| error.to_string())?;
    }
    Ok(shared)
}

/// A service, and then those in the same file that it extends.
struct Service<'a>(Vec<&'a Value>);

impl<'a> Service<'a> {
    fn new(service: &'a Value, services: &'a Map<String, Value>) -> Self {
        let base = |service: &&'a Value| {
            let extends = Some(&service["extends"]).filter(|extends| extends["file"].is_null())?;
            services.get(extends.as_str().or(extends["service"].as_str())?)
        };
        Self(std::iter::successors(Some(service), base).take(MOST_EXTENDED).collect())
    }

    fn get(&self, key: &str) -> &'a Value {
        self.0.iter().map(|service| &service[key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
    }

    /// The names that Compose's DNS gives it, and those that some service is told of besides.
    fn host_names(&self, name: &str, services: &Map<String, Value>) -> Vec<String> {
        let networks = self.get("networks").as_object().into_iter().flat_map(Map::values);
        let aliases = networks.flat_map(|network| items(&network["aliases"]));
        let own =
            [self.get("container_name"), self.get("hostname")].into_iter().chain(aliases).filter_map(Value::as_str);
        let told = services.values().flat_map(|service| {
            let links =
                items(&service["links"]).filter_map(|link| link.as_str()?.strip_prefix(name)?.strip_prefix(':'));
            let listed = items(&service["extra_hosts"]).filter_map(|host| host.as_str()?.split([':', '=']).next());
            let mapped = service["extra_hosts"].as_object().into_iter().flat_map(Map::keys).map(String::as_str);
            links.chain(listed).chain(mapped)
        });
        [name].into_iter().chain(own).chain(told).map(String::from).collect()
    }

    /// `None` if it is not a member, as a client, a proxy or any other program is not.
    fn read(&self, budget: &mut Budget) -> Result<Option<JoinSettings>, String> {
        let mut settings = JoinSettings::default();
        for service in self.0.iter().rev() {
            read_environment(service, &mut settings, budget)?;
        }
        let image = marked(self.get("image").as_str().unwrap_or_default(), &mut settings, budget)?;
        settings.image_tag = image_tag(&image).map(String::from);
        let is_set_up = settings.environment.keys().any(|name| name.starts_with("ETCD_INITIAL_"));
        let is_etcds = is_etcd_image(&image) || is_set_up || (image.is_empty() && !self.get("extends").is_null());

        let mut words = Vec::new();
        for part in [self.get("entrypoint"), self.get("command")] {
            let listed = items(part).filter_map(Value::as_str).map(String::from);
            match part.as_str().map_or_else(|| Ok(listed.collect()), plain_words) {
                Ok(part) => words.extend(part),
                Err(_) if !is_etcds => return Ok(None),
                Err(reason) => return Err(reason),
            }
        }
        let words = words.iter().map(|word| marked(word, &mut settings, budget));
        let words = words.collect::<Result<Vec<_>, _>>()?;
        let mut words: Vec<&str> = words.iter().map(String::as_str).collect();
        if is_etcds && words.first().is_none_or(|first| first.starts_with('-')) {
            words.insert(0, "etcd");
        }
        let runs_etcd = match (Script { settings: &mut settings, budget, depth: 0 }).command(&words) {
            Err(_) if !is_etcds => false,
            runs_etcd => runs_etcd?,
        };
        if !runs_etcd && is_set_up {
            settings.unread_files.push("the service's command".into());
        }
        let is_proxy = settings.args.get(1).is_some_and(|word| matches!(word.as_str(), "gateway" | "grpc-proxy"));
        Ok(((runs_etcd || is_set_up) && !is_proxy).then_some(settings))
    }
}

fn read_environment(service: &Value, settings: &mut JoinSettings, budget: &mut Budget) -> Result<(), String> {
    let files = [&service["env_file"]].into_iter().chain(items(&service["env_file"]));
    let files = files.filter_map(|file| file.as_str().or(file["path"].as_str()));
    for path in files.chain(service["extends"]["file"].as_str()) {
        budget.spend(Budget::ITEM_BYTES + path.len())?;
        settings.unread_files.push(path.into());
    }

    let listed = items(&service["environment"]).filter_map(Value::as_str);
    let listed = listed.map(|item| item.split_once('=').map_or((item, None), |(name, value)| (name, Some(value))));
    let mapped = service["environment"].as_object().into_iter().flatten();
    for (name, value) in listed.chain(mapped.map(|(name, value)| (name.as_str(), value.as_str()))) {
        budget.spend(Budget::ITEM_BYTES + name.len())?;
        // A name alone takes its value from where Compose runs.
        let value = match value {
            Some(value) => marked(value, settings, budget)?,
            None => settings.unknown(name),
        };
        settings.environment.insert(name.into(), value);
    }
    Ok(())
}

/// The name is etcd's own, perhaps with an architecture, and not that of a tool such as `etcd-browser`.
fn is_etcd_image(image: &str) -> bool {
    let name = image.split('@').next().and_then(|name| name.rsplit('/').next()?.split(':').next());
    let suffix = name.and_then(|name| name.strip_prefix("etcd"));
    suffix.is_some_and(|suffix| ["", "}", "-amd64", "-arm64", "-arm", "-ppc64le", "-s390x"].contains(&suffix))
}

/// Turns Compose's references to variables into unknown ones, since a `.env` file may yet be merged in.
fn marked(text: &str, settings: &mut JoinSettings, budget: &mut Budget) -> Result<String, String> {
    budget.spend(text.len())?;
    let (mut result, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        let mut depth = 1;
        let reference: String = if c != '$' || chars.next_if_eq(&'$').is_some() {
            String::new()
        } else if chars.next_if_eq(&'{').is_some() {
            let is_inside = |c: &char| {
                depth += i32::from(*c == '{') - i32::from(*c == '}');
                depth > 0
            };
            chars.by_ref().take_while(is_inside).collect()
        } else {
            std::iter::from_fn(|| chars.next_if(|c| c.is_ascii_alphanumeric() || *c == '_')).collect()
        };
        match reference.is_empty() {
            true => result.push(c),
            false => result.push_str(&settings.unknown(&reference)),
        }
    }
    Ok(result)
}

/// What a reference such as `NAME` or `NAME:-default` comes to. It notes each name whose default is taken.
pub(super) fn value_of(reference: &str, variables: &Variables, defaulted: &mut BTreeSet<String>) -> Option<String> {
    let (name, rest) = reference.split_at(reference.find([':', '-', '?', '+']).unwrap_or(reference.len()));
    let value = variables.get(name).filter(|value| !(value.is_empty() && rest.starts_with(':')));
    match (value, rest.strip_prefix(':').unwrap_or(rest).split_at_checked(1)) {
        (Some(value), None | Some(("-" | "?", _))) => Some(value.clone()),
        (_, Some((_, nested))) if nested.contains('$') => None,
        (Some(_), Some(("+", other))) => Some(other.into()),
        (None, Some((sign @ ("-" | "+"), default))) if is_name(name) => {
            defaulted.insert(name.into());
            Some(if sign == "-" { default.into() } else { String::new() })
        }
        _ => None,
    }
}
