//! A joiner's settings. Each part is an environment file, YAML, a Compose file, a manifest, a unit or a script.
//! A declared cluster goes through the same reader of YAML, and is tried here too.

use std::sync::LazyLock;

use raft_roster::inspect::{
    Evidence, FlagFormat, JoinOptions, JoinSettings, PlanOptions, check_join, plan, read_declared, read_settings,
    read_text, render_flags,
};

use crate::input::{self, PART};
use crate::recordings;

const SCENARIO: &str = "target/fixtures/3.6.14/learner";
const RELEASES: [Option<&str>; 5] = [Some("3.6.14"), Some("3.4.23"), Some("3.5.16"), Some("3.7"), None];

const COMPOSE: &str = include_str!("../../fixtures/settings/compose.yaml");
const STATEFUL_SET: &str = include_str!("../../fixtures/settings/statefulset.yaml");
const SERVICES: &str = "services:\n  a: { extends: b, env_file: [file], entrypoint: sh -c 'etcd $$A', network_mode: host }\n  \
    b:\n    image: etcd:${T:-v3.6.1}\n    environment: { A: $B, B: '${C:+${D}}', C: }\n";

const DECLARED: &str = "version: 3.7\nmembers:\n- &a { name: m1, peer-urls: ['https://127.0.0.1:2380'], zone: \"\\u00e9\" }\n\
    spares:\n- <<: *a\n  name: s\n  peer-urls: http://s:1, unix://s:2\n";

static CLUSTER: LazyLock<Evidence> =
    LazyLock::new(|| read_text("list", &recordings::files_in(SCENARIO, |name| name == "member-list.json")[0]).unwrap());

/// Merges the parts and checks the join. A failure has a reason, and the advised flags can be read back.
pub fn run(input: &[u8]) -> bool {
    let ([release, has_cluster], rest) = input::choices(input);
    if let Ok(declared) = read_declared("file", rest) {
        assert_eq!(read_declared("file", declared.to_yaml().as_bytes()).unwrap(), declared);
        return plan(&CLUSTER, &declared.goal(), &PlanOptions::default()).is_ok();
    }
    let mut settings = JoinSettings::default();
    for part in input::split(rest, PART).into_iter().take(3) {
        let Ok(read) = read_settings("file", part) else { return false };
        settings.merge(read);
    }
    let mut options = JoinOptions::default();
    options.etcd_version = input::pick(&RELEASES, release).map(String::from);
    let nothing = Evidence::default();
    let evidence = if has_cluster % 2 == 0 { &*CLUSTER } else { &nothing };
    let Ok(verdict) = check_join(evidence, &settings, &options) else { return false };
    assert!(verdict.will_join == Some(true) || !verdict.findings.is_empty(), "{verdict:?}");

    if let (Ok(yaml), false) = (render_flags(&verdict.flags, FlagFormat::Yaml), verdict.flags.is_empty()) {
        assert_eq!(read_settings("advice", yaml.as_bytes()).unwrap().config_file, Some(verdict.flags), "{yaml}");
    }
    true
}

/// The flags with which the scenario's members were started, in every form.
pub fn seeds() -> Vec<Vec<u8>> {
    let steps = recordings::files_in(SCENARIO, |name| name == "flags.json").concat();
    let steps: serde_json::Value = serde_json::from_slice(&steps).unwrap();
    let starts = steps["history"].as_array().unwrap().iter().filter_map(|step| step["flags"].as_array());
    let sources = starts.flat_map(|words| {
        let words: Vec<&str> = words.iter().map(|word| word.as_str().unwrap()).collect();
        let flags =
            words.chunks_exact(2).map(|pair| (pair[0].trim_start_matches('-').into(), pair[1].into())).collect();
        let [args, env, yaml] =
            [FlagFormat::Args, FlagFormat::Env, FlagFormat::Yaml].map(|format| render_flags(&flags, format).unwrap());
        forms(&args, &env, &yaml, &words)
    });
    sources
        .chain([vec![DECLARED.into()]])
        .zip(0..)
        .map(|(parts, release)| input::seed([release, release / 13 % 2], parts.into_iter().map(Vec::from)))
        .collect()
}

fn forms(args: &str, env: &str, yaml: &str, words: &[&str]) -> [Vec<String>; 13] {
    let unit =
        "[Service]\nEnvironment=A= \"B=%H\"\nEnvironmentFile=-/etc/default/%p\n; note\nExecStart=/bin/etcd \\\n $A";
    let container = "spec:\n  containers:\n  - name: etcd\n    image: etcd:3.5.14-0\n";
    let variables = "    envFrom: [{}]\n    env: [{ name: A, value: $(B) }, { name: C, valueFrom: {} }]\n";
    [
        vec![format!("$ sudo -u etcd /usr/bin/etcd {} > log 2>&1 &", args.trim_end())],
        vec![format!(
            "```\n$ cat file\nset -a\n. ./more\nif x; then A=`id`; fi\nexport B=\"${{A}}$(id)\"\n{env}etcd\n```"
        )],
        vec![format!("docker run -e ETCD_A=1 --env-file f etcd:v3.5.9 {args}")],
        vec![env.into()],
        vec!["docker run --env-file f etcd:v3.5.9".into(), format!("; a\nA = 'b' \"c\\$\" d\\\n e\n{env}")],
        vec![COMPOSE.into()],
        vec![format!("{SERVICES}    command: {words:?}"), "ETCD_A=1\nB=".into()],
        vec![STATEFUL_SET.into()],
        vec![unit.into(), env.into()],
        vec![format!("[Service]\nExecStart=/bin/sh -c \"exec etcd {}\"", words.join(" "))],
        vec![format!("---\na: &a {{ b: !!str ~ }}\n<<: *a\nc: >-\n  d\n{yaml}"), "etcd --config-file f".into()],
        vec![format!("{container}{variables}    command: [etcd]\n    args: {words:?}")],
        vec![format!("{container}    command: [sh, -ec]\n    args:\n    - |\n      exec etcd {}", words.join(" "))],
    ]
}
