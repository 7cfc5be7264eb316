//! The etcd containers of pods and of workloads' pod templates, and the pods that a StatefulSet makes of its template.

use std::collections::BTreeSet;

use serde_json::Value;

use super::members::{MEMBERS, MemberSettings};
use super::script::{Script, shell_flag};
use super::yaml::items;
use super::{Budget, JoinSettings, Variables, image_tag, is_etcd, references, substitute};

/// `None` if no document has containers or is a ConfigMap.
pub(super) fn read(documents: &[Value]) -> Result<Option<JoinSettings>, String> {
    // `kubectl get -o yaml` puts several objects into a list.
    let objects: Vec<&Value> = documents.iter().flat_map(|top| [top].into_iter().chain(items(&top["items"]))).collect();
    let maps: Vec<&Value> = objects.iter().copied().filter(|object| object["kind"] == "ConfigMap").collect();
    let services = objects.iter().filter(|object| object["kind"] == "Service");
    let services: Vec<&str> = services.filter_map(|service| service["metadata"]["name"].as_str()).collect();
    let containers = objects.iter().flat_map(|&object| {
        let pod = Some(&object["spec"]["template"]).filter(|template| !template.is_null()).unwrap_or(object);
        items(&pod["spec"]["containers"]).map(move |spec| Container { object, pod, spec })
    });
    let containers: Vec<Container> = containers.collect();
    if containers.is_empty() {
        let environment = maps.iter().flat_map(|map| data(map)).map(|(key, value)| (key.into(), value.into()));
        return Ok(
            (!maps.is_empty()).then(|| JoinSettings { environment: environment.collect(), ..Default::default() })
        );
    }
    // Sidecars often share the image, so the surer signs are tried first.
    let signs: [fn(&Value) -> bool; 3] = [
        |container| container["command"][0].as_str().is_some_and(is_etcd),
        |container| container["name"] == "etcd",
        |container| container["image"].as_str().and_then(image_tag).is_some(),
    ];
    let with = |sign: fn(&Value) -> bool| containers.iter().filter(|it| sign(it.spec)).collect::<Vec<_>>();
    let found =
        signs.into_iter().map(with).find(|found| !found.is_empty()).ok_or("none of the containers runs etcd")?;

    let budget = &mut Budget::default();
    if let [container] = found[..] {
        return Ok(Some(JoinSettings { members: container.pods(&services)?, ..container.read(&maps, budget)? }));
    }
    let mut shared = JoinSettings::default();
    for container in found {
        let own = MemberSettings::new(container.name(), container.read(&maps, budget)?, &mut shared);
        let mut pods = container.pods(&services)?;
        if pods.is_empty() {
            pods.push(MemberSettings { name: own.name.clone(), ..MemberSettings::default() });
        }
        for MemberSettings { name, variables, is_isolated, host_names, .. } in pods {
            budget.spend(own.args.iter().chain(own.environment.values()).map(String::len).sum())?;
            shared.members.push(MemberSettings { name, variables, is_isolated, host_names, ..own.clone() });
        }
        MEMBERS.check(shared.members.len()).map_err(|error| error.to_string())?;
    }
    Ok(Some(shared))
}

fn data(map: &Value) -> impl Iterator<Item = (&str, &str)> {
    let entries = map["data"].as_object().into_iter().flatten();
    entries.map(|(key, value)| (key.as_str(), value.as_str().unwrap_or_default()))
}

struct Container<'a> {
    /// The pod or the workload.
    object: &'a Value,
    /// The pod or the workload's template.
    pod: &'a Value,
    spec: &'a Value,
}

impl Container<'_> {
    fn name(&self) -> &str {
        self.object["metadata"]["name"].as_str().unwrap_or("etcd")
    }

    fn read(&self, maps: &[&Value], budget: &mut Budget) -> Result<JoinSettings, String> {
        let image_tag = self.spec["image"].as_str().and_then(image_tag).map(String::from);
        let mut settings = JoinSettings { image_tag, ..JoinSettings::default() };
        let map = |name: &Value| maps.iter().find(|map| !name.is_null() && map["metadata"]["name"] == *name);
        for source in items(&self.spec["envFrom"]) {
            let Some(map) = map(&source["configMapRef"]["name"]) else {
                settings.unread_files.push("the container's envFrom".into());
                continue;
            };
            let prefix = source["prefix"].as_str().unwrap_or_default();
            for (key, value) in data(map) {
                budget.spend(Budget::ITEM_BYTES + prefix.len() + key.len() + value.len())?;
                settings.environment.insert(format!("{prefix}{key}"), value.into());
            }
        }
        // Kubernetes leaves `$(NAME)` as it is if no variable has that name.
        let expand = |text: &str, settings: &mut JoinSettings, budget: &mut Budget| {
            substitute(text, "$(", ')', budget, |name| match settings.environment.get(name) {
                None if !settings.unread_files.is_empty() && name != "hostname" => Some(settings.unknown(name)),
                value => value.cloned(),
            })
        };

        for variable in items(&self.spec["env"]) {
            let name = variable["name"].as_str().ok_or("a variable in the container's env has no name")?;
            let key = &variable["valueFrom"]["configMapKeyRef"];
            let mapped = map(&key["name"]).and_then(|map| map["data"][key["key"].as_str()?].as_str());
            let value = match (&variable["valueFrom"], mapped) {
                (Value::Null, _) => expand(variable["value"].as_str().unwrap_or_default(), &mut settings, budget)?,
                (_, Some(value)) => budget.spend(value.len()).map(|()| value.into())?,
                _ => settings.unknown(name),
            };
            settings.environment.insert(name.into(), value);
        }
        self.check_references()?;
        let mut words = Vec::new();
        for word in items(&self.spec["command"]).chain(items(&self.spec["args"])) {
            let word = word.as_str().ok_or("an item of the container's command or args is not text")?;
            words.push(expand(word, &mut settings, budget)?);
        }
        // Without a command, the image's entry point is etcd.
        if words.first().is_none_or(|first| first.starts_with('-')) {
            words.insert(0, "etcd".into());
        }
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        if !(Script { settings: &mut settings, budget, depth: 0 }).command(&words)? {
            return Err("the container's command does not run etcd itself; give the script that it runs instead".into());
        }
        Ok(settings)
    }

    /// Only a shell fills in `${NAME}`, so etcd would get a reference to one of the container's variables as it is.
    fn check_references(&self) -> Result<(), String> {
        let variables = || items(&self.spec["env"]).filter_map(|it| Some((it["name"].as_str()?, &it["value"])));
        let names: BTreeSet<&str> = variables().map(|(name, _)| name).chain(["HOSTNAME"]).collect();
        let mut texts: Vec<&str> =
            items(&self.spec["command"]).chain(items(&self.spec["args"])).filter_map(Value::as_str).collect();
        if shell_flag(&texts).is_some() {
            return Ok(());
        }
        texts.extend(variables().filter(|(name, _)| name.starts_with("ETCD_")).filter_map(|(_, value)| value.as_str()));
        texts.into_iter().flat_map(references).find(|name| names.contains(name)).map_or(Ok(()), |name| {
            Err(format!(
                "the container runs no shell, so etcd would get ${{{name}}} as it is; define {name} in its env, and \
                write $({name})"
            ))
        })
    }

    /// The pods of a StatefulSet. No other workload gives its pods names that are known beforehand.
    fn pods(&self, services: &[&str]) -> Result<Vec<MemberSettings>, String> {
        if self.object["kind"] != "StatefulSet" {
            return Ok(Vec::new());
        }
        let number = |value: &Value, default: u32| match value.as_str() {
            Some(text) => text.parse().map_err(|_| format!("the StatefulSet has {text:?} where a number belongs")),
            None => Ok(default),
        };
        let spec = &self.object["spec"];
        let (first, count) = (number(&spec["ordinals"]["start"], 0)?, number(&spec["replicas"], 1)?);
        MEMBERS.check(count as usize).map_err(|error| error.to_string())?;
        let budget = &mut Budget::default();
        (first..first.saturating_add(count)).map(|ordinal| self.pod_at(ordinal, services, budget)).collect()
    }

    fn pod_at(&self, ordinal: u32, services: &[&str], budget: &mut Budget) -> Result<MemberSettings, String> {
        let (set, ordinal) = (self.name(), ordinal.to_string());
        let name = format!("{set}-{ordinal}");
        let field = |path: &str| match path.strip_prefix("metadata.")? {
            "name" | "labels['statefulset.kubernetes.io/pod-name']" => Some(name.as_str()),
            "labels['apps.kubernetes.io/pod-index']" => Some(ordinal.as_str()),
            "namespace" => self.object["metadata"]["namespace"].as_str(),
            other => {
                let (kind, key) = other.strip_suffix("']")?.split_once("['")?;
                self.pod["metadata"][kind][key].as_str()
            }
        };
        let fields = items(&self.spec["env"]).filter_map(|variable| {
            Some((variable["name"].as_str()?, field(variable["valueFrom"]["fieldRef"]["fieldPath"].as_str()?)?))
        });
        // A pod on the node's network has the node's host name, and other pods may or may not share that node.
        let is_isolated = self.pod["spec"]["hostNetwork"] != "true";
        let by_shell = ["HOSTNAME", "$(hostname)", "$(hostname -s)", "`hostname`"].map(|way| (way, name.as_str()));
        let by_shell = by_shell.into_iter().chain([("HOSTNAME##*-", ordinal.as_str()), ("HOSTNAME%-*", set)]);

        let mut variables = Variables::new();
        for (variable, value) in by_shell.filter(|_| is_isolated).chain(fields) {
            budget.spend(Budget::ITEM_BYTES + variable.len() + value.len())?;
            variables.insert(variable.into(), value.into());
        }
        let host_names = if is_isolated { self.host_names(&name, services) } else { Vec::new() };
        budget.spend(host_names.iter().map(|name| Budget::ITEM_BYTES + name.len()).sum())?;
        Ok(MemberSettings { name, variables, is_isolated, host_names, ..MemberSettings::default() })
    }

    /// A pod has a name under its StatefulSet's service. Any other service in the source may select it too.
    fn host_names(&self, pod: &str, services: &[&str]) -> Vec<String> {
        let own = self.object["spec"]["serviceName"].as_str().map(|service| format!("{pod}.{service}"));
        let names = own.into_iter().chain(services.iter().copied().map(String::from));
        let spellings = |name: String| match self.object["metadata"]["namespace"].as_str() {
            Some(namespace) => vec![format!("{name}.{namespace}.*"), name],
            None => vec![format!("{name}.*")],
        };
        names.flat_map(spellings).collect()
    }
}
