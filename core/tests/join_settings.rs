//! One member's settings in every form that people keep them in.
#![cfg(feature = "inspect")]

use std::collections::BTreeMap;
use std::process::Command;

use raft_roster::inspect::FindingCode::{self, *};
use raft_roster::inspect::{
    FlagFormat, JoinOptions, JoinSettings, JoinVerdict, Loader, check_join, read_settings, read_text, render_flags,
};

const MEMBERS: &str = "f66726ee3788d811, started, a, http://10.0.0.1:2380, http://10.0.0.1:2379, false
    4ad6cde25ee330d5, unstarted, , http://10.0.0.2:2380, , true";

const ENV: &str = r#"# Member b isn't started yet.
ETCD_NAME="b"
ETCD_INITIAL_ADVERTISE_PEER_URLS=http://10.0.0.2:2380
ETCD_INITIAL_CLUSTER='a=http://10.0.0.1:2380'",b=http://10.0.0.2:2380"
ETCD_INITIAL_CLUSTER_STATE=new
ETCD_INITIAL_CLUSTER_STATE=existing
ETCD_DISCOVERY=
"#;

const SHELL_ENV: &str = r#"ETCD_NAME="b"
IP=10.0.0.2
export ETCD_INITIAL_ADVERTISE_PEER_URLS=http://${IP}:2380  # its own
ETCD_INITIAL_CLUSTER='a=http://10.0.0.1:2380'",b=$ETCD_INITIAL_ADVERTISE_PEER_URLS"
ETCD_INITIAL_CLUSTER_STATE=existing
"#;

const FLAGS: &str = "--name b --pre-vote -initial-advertise-peer-urls=http://10.0.0.2:2380 \\
  --initial-cluster \"a=http://10.0.0.1:2380,b=http://10.0.0.2:2380\" \\
  --initial-cluster-state=existing";

const CONFIG: &str = "# etcd.yaml
name: 'b'
listen-peer-urls: &own http://10.0.0.2:2380
initial-advertise-peer-urls: *own
initial-cluster: >-
  a=http://10.0.0.1:2380,b=http://10.0.0.2:2380
initial-cluster-state: existing
discovery:
peer-transport-security: { auto-tls: false }
";

const POD: &str = "apiVersion: v1
kind: Pod
spec:
  containers:
  - name: backup
    image: registry.example.test/etcd:3.4.1
    command: [etcdctl, snapshot]
  - name: etcd
    image: registry.example.test/etcd:3.5.14-0
    env:
    - { name: IP, value: 10.0.0.2 }
    - { name: ETCD_NAME, value: b }
    command:
    - etcd
    - --initial-advertise-peer-urls=http://$(IP):2380
    args: ['--initial-cluster', 'a=http://10.0.0.1:2380,b=http://$(IP):2380', --initial-cluster-state=existing]
";

fn read(text: &str) -> JoinSettings {
    read_settings("file", text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn refusal(text: &str) -> String {
    read_settings("file", text.as_bytes()).unwrap_err().to_string()
}

fn check(texts: &[&str]) -> JoinVerdict {
    let mut settings = JoinSettings::default();
    texts.iter().for_each(|text| settings.merge(read(text)));
    check_join(&read_text("list", MEMBERS.as_bytes()).unwrap(), &settings, &JoinOptions::default()).unwrap()
}

fn outcome(texts: &[&str]) -> (Option<bool>, Vec<FindingCode>) {
    let verdict = check(texts);
    (verdict.will_join, verdict.findings.iter().map(|finding| finding.code).collect())
}

#[test]
fn every_form_joins() {
    let indented = FLAGS.replace('\n', "\n        ");
    let forms = [
        ENV.into(),
        FLAGS.into(),
        CONFIG.into(),
        POD.into(),
        format!("$ sudo -u etcd /usr/bin/etcd {FLAGS} > etcd.log 2>&1 &"),
        format!("[root@b ~]# etcd {FLAGS}"),
        format!("#!/bin/sh\nETCD_NAME=x\nchown -R etcd /var/lib/etcd\nmkdir -p /var/lib/etcd && exec etcd {FLAGS}"),
        format!("set -a\n{SHELL_ENV}etcd"),
        format!("#!/bin/sh\n{SHELL_ENV}"),
        format!("docker run -d --name etcd -p 2380:2380 quay.example.test/etcd:v3.5.9 /usr/local/bin/etcd {FLAGS}"),
        format!("docker run -e ETCD_NAME=b --rm etcd:v3.5.9 {}", FLAGS.replace("--name b", "")),
        format!(
            "[Unit]\nDescription=etcd's\n[Service]\nExecStart=/bin/false\nExecStart=\nExecStart=/usr/bin/etcd \\\n# note\n {FLAGS}"
        ),
        format!(
            "spec:\n  template:\n    spec:\n      containers:\n      - name: etcd\n        command: [sh, -ec]\n        args:\n        - |\n          exec etcd {}",
            indented.replace('\n', "\n  ")
        ),
        format!("Member 4ad6cde25ee330d5 added to cluster 12b05698f9e81d32\n\n{ENV}"),
    ];
    for form in forms {
        let fenced = format!("It's this:\n```\n$ cat file\n{form}\n```\nThat's all.");
        for text in [&form, &fenced, &format!("\u{feff}{}", form.replace('\n', "\r\n"))] {
            assert_eq!(outcome(&[text]), (Some(true), vec![]), "{text}");
        }
        assert_eq!(outcome(&[&form.replace("existing", "new")]), (Some(false), vec![ClusterIdMismatch]), "{form}");
    }
    assert_eq!(read(POD).image_tag.as_deref(), Some("3.5.14-0"));
}

#[test]
fn a_unit_takes_its_environment_file() {
    let debian = "[Service]\nEnvironment=DAEMON_ARGS= \"ETCD_NAME=%H\"\nEnvironmentFile=-/etc/default/%p\nExecStart=/usr/bin/etcd $DAEMON_ARGS";
    assert_eq!(outcome(&[debian]), (None, vec![SettingsUnknown]));
    assert_eq!(outcome(&[debian, ENV]), (Some(true), vec![]));
    let as_args = "ETCD_NAME=b\nDAEMON_ARGS=--initial-cluster-state existing --initial-cluster a=http://10.0.0.1:2380,b=http://10.0.0.2:2380";
    assert_eq!(outcome(&[debian, as_args]).0, Some(true));

    let doubled = "[Service]\nEnvironmentFile=/etc/etcd.conf\nExecStart=/bin/bash -c \"N=$(nproc) /usr/bin/etcd --name=\\\"${ETCD_NAME}\\\"\"";
    assert_eq!(outcome(&[doubled, ENV]), (Some(false), vec![InvalidSetting]));
}

const UNIT: &str = "[Service]\nEnvironmentFile=/etc/etcd.env\nExecStart=/usr/bin/etcd";
const DOCKER: &str = "docker run --env-file etcd.env quay.example.test/etcd:v3.5.9 etcd";
const PLAIN: &str = "ETCD_NAME=b
ETCD_INITIAL_ADVERTISE_PEER_URLS=http://10.0.0.2:2380
ETCD_INITIAL_CLUSTER=a=http://10.0.0.1:2380,b=http://10.0.0.2:2380
ETCD_INITIAL_CLUSTER_STATE=existing
";

#[test]
fn a_file_of_variables_is_read_as_its_loader_reads_it() {
    let (all, exported) = ("set -a\n. ./etcd.env\nexec etcd", ". ./etcd.env\nexec etcd");
    let with_exports: String = PLAIN.lines().map(|line| format!("export {line}\n")).collect();
    // Whether it joins under systemd, Docker, `set -a` and plain sourcing.
    for (file, joins) in [
        (PLAIN.into(), [true, true, true, false]),
        (PLAIN.replace("NAME=b", "NAME=\"b\""), [true, false, true, false]),
        (PLAIN.replace("NAME=b", "NAME=b "), [true, false, true, false]),
        (PLAIN.replace("NAME=b", "NAME=b # the second"), [false, false, true, false]),
        (PLAIN.replace("NAME=b", "NAME='b' # the second"), [false, false, true, false]),
        (format!("{PLAIN}ETCD_ELECTION_TIMEOUT=5000 # ms"), [false, false, true, false]),
        (format!("IP=10.0.0.2\n{}", PLAIN.replace("10.0.0.2", "${IP}")), [false, false, true, false]),
        (PLAIN.replace(",b=", ",\\\nb="), [true, false, true, false]),
        (with_exports, [false, false, true, true]),
    ] {
        for (loader, joins) in [UNIT, DOCKER, all, exported].into_iter().zip(joins) {
            assert_eq!(outcome(&[loader, &file]).0, Some(joins), "{loader}\n{file}");
            assert_eq!(outcome(&[&file, loader]).0, Some(joins), "{file}\n{loader}");
        }
        let alone = Some(joins[2]).filter(|&by_shell| by_shell == joins[0]);
        assert_eq!(outcome(&[&file]).0, alone, "{file}");
    }
    let only_for_systemd = format!("; it's b\n{}", PLAIN.replace("NAME=b", "NAME = b"));
    assert_eq!(outcome(&[UNIT, &only_for_systemd]), (Some(true), vec![]));
    let as_flags = ". ./etcd.env\nexport ETCD_INITIAL_CLUSTER ETCD_INITIAL_CLUSTER_STATE\netcd --name $ETCD_NAME";
    assert_eq!(outcome(&[as_flags, PLAIN]).0, Some(true));
}

#[test]
fn systemds_files_override_its_variables_and_dockers_do_not() {
    let (unit, docker) = (format!("{UNIT}\nEnvironment=ETCD_NAME=x"), DOCKER.replace("run", "run -e ETCD_NAME=x"));
    for (loader, joins) in [(&unit, true), (&docker, false)] {
        assert_eq!(outcome(&[loader, PLAIN]).0, Some(joins));
        assert_eq!(outcome(&[PLAIN, loader]).0, Some(joins));
    }
    let unexpanded = format!("{UNIT}\nEnvironment=N=b ETCD_NAME=${{N}}");
    assert_eq!(outcome(&[&unexpanded, &PLAIN.replace("ETCD_NAME=b", "")]).1[0], NameNotListed);
}

#[test]
fn a_lone_file_gets_the_lines_on_which_its_readings_differ() {
    let verdict = check(&[SHELL_ENV]);
    assert_eq!((verdict.will_join, verdict.findings[0].code), (None, ReadingsDiffer));
    let message = &verdict.findings[0].message;
    assert!(message.starts_with("On line 3 of file, systemd ignores ETCD_INITIAL_ADVERTISE_PEER_URLS."), "{message}");
    assert!(check(&[ENV]).assumptions.iter().any(|it| it.contains(r#"Docker reads ETCD_NAME as "\"b\"""#)));

    let mut options = JoinOptions::default();
    for (loader, joins) in [(Loader::Shell, true), (Loader::Compose, true), (Loader::Systemd, false)] {
        options.loader = Some(loader);
        let verdict = check_join(&read_text("list", MEMBERS.as_bytes()).unwrap(), &read(SHELL_ENV), &options);
        assert_eq!(verdict.unwrap().will_join, Some(joins), "{loader:?}");
    }
}

#[test]
fn precedence_is_etcds() {
    assert!(check(&[ENV, "--name=b"]).etcd_error.unwrap().contains("shadowed by corresponding command-line flag"));
    assert_eq!(outcome(&[FLAGS, "--name=x"]).1[0], NameNotListed);
    assert_eq!(outcome(&[CONFIG, "--name=x"]), (Some(true), vec![SettingIgnored]));
    assert_eq!(outcome(&[ENV, "etcd --config-file /etc/etcd.yaml"]), (None, vec![SettingsUnknown]));
    assert_eq!(outcome(&[CONFIG, "etcd --config-file /etc/etcd.yaml"]), (Some(true), vec![]));
    assert!(check(&["etcd"]).findings[0].message.contains("cdf818194e3a8c32"));
}

#[test]
fn what_only_running_would_tell_is_unknown() {
    let texts = [
        SHELL_ENV.replace("IP=10.0.0.2", ""),
        ENV.replace("\"b\"", "$(hostname -s)"),
        ENV.replace("\"b\"", "`hostname`"),
        format!("{ENV}if [ -d /data ]; then ETCD_INITIAL_CLUSTER_STATE=new; fi"),
        POD.replace("value: 10.0.0.2", "valueFrom: { fieldRef: { fieldPath: status.podIP } }"),
        "etcd --name b --discovery-srv example.test".into(),
    ];
    for text in texts {
        let text = if text.contains("ETCD_NAME=") { format!("set -a\n{text}\netcd") } else { text };
        assert_eq!(outcome(&[&text]), (None, vec![SettingsUnknown]), "{text}");
    }
    assert_eq!(outcome(&[&format!("{ENV}ETCD_DATA_DIR=$HOME/etcd")]).0, Some(true));
}

#[test]
fn damaged_settings_are_refused() {
    assert_eq!(refusal("A=1\nETCD_NAME=\"b\n"), "malformed settings \"file\": line 2: a closing \" is missing");
    assert!(refusal("ETCD_NAME = b\netcd").contains("line 1: expected NAME=value"));
    assert!(refusal("etcd --name b\n  --data-dir x").contains("line 2: these flags are not part of the etcd command"));
    assert!(refusal("etcd --name a\netcd --name b").contains("second etcd command"));
    assert!(refusal("name: b\ninitial-cluster: [a, b]").contains("only as one string"));
    assert!(refusal("name: {{ name }}\ndata-dir: x").contains("template"));
    assert!(refusal("name: b\ndata-dir: 'x").contains("line 2"));
    assert!(refusal("[Service]\nExecStart=/opt/start.sh").contains("line 2: ExecStart does not run etcd"));
    assert!(refusal("spec: { containers: [{ name: web }] }").contains("none of the containers"));
    assert!(refusal("").contains("empty"));
    for text in [MEMBERS, "services: { etcd: {} }", "A=1"] {
        assert!(refusal(text).contains("is recognised"), "{text}");
    }
}

#[test]
fn limits() {
    let aliases = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    assert!(
        refusal(&format!("a0: &a0 x\n{}", aliases.collect::<String>()))
            .contains("once variables and aliases are expanded")
    );
    assert!(refusal(&format!("A=x\n{}", "A=$A$A\n".repeat(60))).contains("once variables and aliases are expanded"));
    assert!(refusal(&format!("a:\n{}x", "- ".repeat(10_000))).contains("levels of nesting"));
    assert!(refusal(&" ".repeat((1 << 20) + 1)).contains("more than 1048576 bytes"));
    assert!(refusal(r#"sh -c "sh -c 'sh -c etcd'""#).contains("more than 2 nested shells"));
    assert_eq!(read(r#"sh -c "sh -c etcd""#).args, ["etcd"]);
}

#[test]
fn a_variable_of_many_short_words_counts_for_more_than_its_text() {
    let words = format!("A='x '\n{}", "A=$A$A\n".repeat(17));
    assert!(refusal(&format!("{words}etcd $A")).contains("once variables and aliases are expanded"));

    let mut settings = read(". ./file\netcd $A");
    settings.merge(read(&format!("{words}ETCD_NAME=b")));
    let refusal = check_join(&read_text("list", MEMBERS.as_bytes()).unwrap(), &settings, &JoinOptions::default());
    assert!(refusal.unwrap_err().to_string().contains("once variables and aliases are expanded"));
}

#[test]
fn no_cut_of_any_form_panics() {
    let evidence = read_text("list", MEMBERS.as_bytes()).unwrap();
    for text in [ENV, FLAGS, CONFIG, POD] {
        for piece in (0..text.len()).flat_map(|at| [&text[..at], &text[at..]]) {
            if let Ok(settings) = read_settings("file", piece.as_bytes()) {
                let verdict = check_join(&evidence, &settings, &JoinOptions::default()).unwrap();
                assert!(verdict.will_join == Some(true) || !verdict.findings.is_empty());
            }
        }
    }
}

#[test]
fn rendered_flags_survive_a_real_shell_and_yaml() {
    let shell =
        |script: String| String::from_utf8(Command::new("sh").args(["-c", &script]).output().unwrap().stdout).unwrap();
    for value in ["b", "", "no", "a b", "it's", "\"$HOME\" `id` \\ #é", "http://[::1]:2380"] {
        let flags = BTreeMap::from([("data-dir".to_string(), value.to_string())]);
        let render = |format| render_flags(&flags, format).unwrap();
        assert_eq!(shell(format!("printf %s {}", render(FlagFormat::Args))), format!("--data-dir={value}"));
        assert_eq!(shell(format!("{}printf %s \"$ETCD_DATA_DIR\"", render(FlagFormat::Env))), value);
        assert_eq!(read(&render(FlagFormat::Env)).environment["ETCD_DATA_DIR"], value);
        assert_eq!(read(&render(FlagFormat::Yaml)).config_file.as_ref(), Some(&flags));
    }
    assert!(render_flags(&BTreeMap::from([("name".into(), "a\nb".into())]), FlagFormat::Env).is_err());
    assert!(render_flags(&BTreeMap::from([("a;b".into(), "a".into())]), FlagFormat::Args).is_err());
}

#[test]
fn a_configuration_file_has_its_certificates_in_a_section() {
    let secure = CONFIG.replace("http://10.0.0.2", "https://10.0.0.2");
    let members = read_text("list", MEMBERS.replace("http://10.0.0.2", "https://10.0.0.2").as_bytes()).unwrap();
    for (text, joins) in [
        (secure.replace("auto-tls: false", "auto-tls: true"), true),
        (secure.replace("auto-tls: false", "cert-file: c, key-file: k"), true),
        (format!("{secure}peer-cert-file: c\npeer-key-file: k"), false),
    ] {
        let settings = read_settings("file", text.as_bytes()).unwrap();
        assert_eq!(check_join(&members, &settings, &JoinOptions::default()).unwrap().will_join, Some(joins), "{text}");
    }
}
