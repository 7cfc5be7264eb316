//! The settings in the line "starting an etcd server".

use serde_json::Value;

use crate::inspect::read::settings::JoinSettings;

pub(in crate::inspect::read) const MARK: &str = "starting an etcd server";
/// The fields that have the name and the value of a flag. etcd already listens by then, so where does not matter.
const FLAGS: [&str; 6] = [
    "name",
    "initial-advertise-peer-urls",
    "initial-cluster",
    "initial-cluster-state",
    "initial-cluster-token",
    "discovery-endpoints",
];

/// The settings as etcd had resolved them from its flags, variables and file. `None` if the line is not whole.
pub(in crate::inspect::read) fn read(line: &str) -> Option<JoinSettings> {
    let json = serde_json::Deserializer::from_str(&line[line.find("{\"")?..]).into_iter::<Value>().next()?.ok()?;
    let Some(release) = json["etcd-version"].as_str() else {
        // A log collector holds the line as a string.
        return json.as_object()?.values().filter_map(Value::as_str).find(|inner| inner.contains(MARK)).and_then(read);
    };
    let text = |key: &str| match &json[key] {
        Value::Array(items) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(","),
        value => value.as_str().unwrap_or_default().into(),
    };
    let flags = FLAGS.iter().map(|&flag| (flag, text(flag))).chain([("discovery", text("discovery-url"))]);
    let mut args: Vec<String> =
        flags.filter(|(_, value)| !value.is_empty()).map(|(flag, value)| format!("--{flag}={value}")).collect();
    args.extend(json["max-learners"].as_u64().filter(|&most| most != 1).map(|most| format!("--max-learners={most}")));
    args.extend((json["force-new-cluster"] == true).then(|| "--force-new-cluster".into()));
    let mut settings = JoinSettings { image_tag: Some(release.into()), ..JoinSettings::from_args(args) };
    // A member that has data neither reads nor logs its initial cluster.
    if json["member-initialized"] == true && text("initial-cluster").is_empty() {
        settings.unknown_variables.insert("ETCD_INITIAL_CLUSTER".into());
        settings.args.push("--initial-cluster=${ETCD_INITIAL_CLUSTER}".into());
    }
    Some(settings)
}
