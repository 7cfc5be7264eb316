//! The etcd container of a pod, or of a workload's pod template.

use serde_json::Value;

use super::script::Script;
use super::{Budget, JoinSettings, image_tag, is_etcd, substitute};

/// `None` if no document has containers.
pub(super) fn read(documents: &[Value]) -> Result<Option<JoinSettings>, String> {
    let specs = documents.iter().flat_map(|document| [&document["spec"], &document["spec"]["template"]["spec"]]);
    let containers: Vec<&Value> = specs.flat_map(|spec| items(&spec["containers"])).collect();
    if containers.is_empty() {
        return Ok(None);
    }
    // Sidecars often share the image, so the surer signs are tried first.
    let signs: [fn(&Value) -> bool; 3] = [
        |container| container["command"][0].as_str().is_some_and(is_etcd),
        |container| container["name"] == "etcd",
        |container| container["image"].as_str().and_then(image_tag).is_some(),
    ];
    for sign in signs {
        match containers.iter().filter(|container| sign(container)).collect::<Vec<_>>()[..] {
            [] => {}
            [container] => return read_container(container).map(Some),
            _ => return Err("several containers run etcd; give one member's manifest".into()),
        }
    }
    Err("none of the containers runs etcd".into())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn read_container(container: &Value) -> Result<JoinSettings, String> {
    let (mut settings, mut budget) = (JoinSettings::default(), Budget::default());
    settings.image_tag = container["image"].as_str().and_then(image_tag).map(String::from);
    settings.unread_files.extend(items(&container["envFrom"]).map(|_| "the container's envFrom".into()));
    // Kubernetes leaves `$(NAME)` as it is if no variable has that name.
    let mut expand = |text: &str, settings: &mut JoinSettings| {
        substitute(text, "$(", ')', &mut budget, |name| match settings.environment.get(name) {
            None if !settings.unread_files.is_empty() => Some(settings.unknown(name)),
            value => value.cloned(),
        })
    };

    for variable in items(&container["env"]) {
        let name = variable["name"].as_str().ok_or("a variable in the container's env has no name")?;
        let value = match variable["valueFrom"] {
            Value::Null => expand(variable["value"].as_str().unwrap_or_default(), &mut settings)?,
            _ => settings.unknown(name),
        };
        settings.environment.insert(name.into(), value);
    }
    let mut words = Vec::new();
    for word in items(&container["command"]).chain(items(&container["args"])) {
        words.push(expand(
            word.as_str().ok_or("an item of the container's command or args is not text")?,
            &mut settings,
        )?);
    }
    // Without a command, the image's entry point is etcd.
    if words.first().is_none_or(|first| first.starts_with('-')) {
        words.insert(0, "etcd".into());
    }
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    if !(Script { settings: &mut settings, budget: &mut budget, depth: 0 }).command(&words)? {
        return Err("the container's command does not run etcd itself; give what it runs".into());
    }
    Ok(settings)
}
