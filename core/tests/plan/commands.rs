//! Carrying a step out: its command, whom to ask, and which errors pass.

use std::process::Command;

use raft_roster::inspect::*;
use raft_roster::*;
use serde_json::json;

use crate::notation::*;
use crate::outline::*;

/// Runs a command in a real shell, with `etcdctl` and `etcd` as functions that print their arguments.
fn arguments(command: &str, member_list: &str) -> Vec<String> {
    let stubs = r#"etcd() { printf '%s\n' "$@"; }
        etcdctl() { case "$*" in *'member list'*) echo "$LIST" ;; *) printf '%s\n' "$@" ;; esac; }"#;
    let output =
        Command::new("sh").arg("-c").arg(format!("{stubs}\n{command}")).env("LIST", member_list).output().unwrap();
    assert!(output.status.success(), "{command}");
    String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
}

#[test]
fn commands_survive_a_shell() {
    let (name, peer) = ("it's $(b) `c`;", "https://[2001:db8::1]:2380");
    let goal = Goal::Add { newcomer: format!("{name}={peer}") };
    let options = from(json!({ "etcdctl_args": ["--cacert=my ca.pem"] }));
    let steps = plan(&evidence("a*", "3.6.14"), &goal, &options).unwrap().steps;
    let listed = format!("aa, started, a, {peer}0, , false\nbeef, started, {name}, {peer}, https://b:2379, true");
    let run = |at: usize| arguments(steps[at].command.as_ref().unwrap(), &listed);

    let endpoints = format!("--endpoints={}", client_url("a"));
    let urls = format!("--peer-urls={peer}");
    assert_eq!(run(0), [&endpoints, "--cacert=my ca.pem", "member", "add", name, "--learner", &urls]);
    assert!(run(1).contains(&format!("--name={name}")));
    assert_eq!(run(3)[2..], ["member", "promote", "beef"]);
    assert_eq!((steps[3].member_id, &steps[3].change), (None, &None));
}

#[test]
fn the_wait_for_the_cluster_version_asks_where_it_is_shown() {
    let options = json!({ "etcdctl_args": ["--cacert=ca.pem", "--key", "k.pem", "--user=root"] });
    let wait = plan_with(&sources("a*", "3.6.14"), "version 3.7", options).steps.pop().unwrap();
    let expected = format!("--cacert ca.pem --key k.pem --url {}/version", client_url("a"));
    assert!(wait.command.as_ref().is_some_and(|c| c.starts_with("curl ") && c.ends_with(&expected)), "{wait:?}");
}

#[test]
fn a_loop_waits_out_what_passes_or_may_have_taken_effect() {
    let passing =
        ["unhealthy cluster", "request timed out, possibly due to connection lost", "Peer URLs already exists"];
    assert!(passing.iter().all(|text| should_wait_out(&format!("etcdserver: {text}"))));
    let lasting = ["permission denied", "given member URLs are invalid", "user name is empty", ""];
    assert!(!lasting.iter().any(|text| should_wait_out(&format!("etcdserver: {text}"))));
}

#[test]
fn each_step_has_etcdctls_words_for_it() {
    let (a, b) = (client_url("a"), client_url("b"));
    let commands = |plan: Plan| Vec::from_iter(plan.steps.into_iter().map(|step| step.command.unwrap()));
    let removal = [
        format!("etcdctl --endpoints={a} move-leader {}", id("b")),
        format!("etcdctl --endpoints={b} member remove {}", id("a")),
        format!("etcdctl --endpoints={a} endpoint status"),
    ];
    assert_eq!(commands(planned("a* b", "3.6.14", "remove a")), removal);
    let downgrade = format!("etcdctl --endpoints={a} downgrade");
    let enable = format!("{downgrade} validate 3.5 && {downgrade} enable 3.5");
    assert_eq!(commands(planned("a*", "3.6.14", "version 3.5"))[0], enable);
    let cancel = &commands(plan_with(&mixed(["3.6.14"; 3], downgrading("3.5.0")), "version 3.6", json!({})))[0];
    assert!(cancel.starts_with(&format!("etcdctl --endpoints={a},")) && cancel.ends_with(" downgrade cancel"));

    // With no client URL known, etcdctl's own default stands.
    let unlisted = commands(plan_on(&etcd("3.6.14"), "remove n2"));
    assert_eq!(unlisted, ["etcdctl member remove 2", "etcdctl endpoint status --cluster -w table"]);
}

#[test]
fn a_step_holds_its_request_unless_etcd_has_yet_to_choose_the_id() {
    let steps = planned("a* b c", "3.6.14", "replace c d").steps;
    assert!(
        matches!(&steps[0].change, Some(Change::Add { member }) if member.is_learner && member.peer_urls == [url("d")])
    );
    assert_eq!((&steps[3].change, &steps[4].change), (&None, &Some(Change::Remove { id: id("c") })));

    let steps = plan_on(&service("1.0.0"), "add n4").steps;
    assert_eq!(steps[3].change, Some(Change::Promote { id: steps[0].member_id.unwrap() }));
    assert!(steps[1].flags.is_empty(), "a service has none of etcd's flags");
}

#[test]
fn a_request_goes_to_the_chosen_member_or_the_leader_and_never_to_its_subject() {
    for (cluster, via, asked) in [
        ("a* b c d e", None, "a"),
        ("a b* c d e", None, "b"),
        ("a* b c d e", Some("b"), "b"),
        ("a* b c d e", Some("c"), "a"),
        ("a* b! c d e", Some("b"), "a"),
        ("a* b_ c d e", Some("b"), "a"),
    ] {
        let step =
            plan_with(&sources(cluster, "3.6.14"), "remove c", json!({ "advice": { "via": via } })).steps.remove(0);
        assert_eq!((step.via, &step.endpoints[0]), (Some(id(asked)), &client_url(asked)), "{cluster} via {via:?}");
        assert!(step.endpoints.contains(&client_url("d")) && !step.endpoints.contains(&client_url("c")));
    }
}

#[test]
fn an_unstarted_member_does_not_get_the_name_of_its_successor() {
    let text = format!("replace {} d", id("d"));
    assert_eq!(outline(&planned("a* b c | d?", "3.6.14", &text)), format!("remove {}, {}", id("d"), join("d")));
}

#[test]
fn an_empty_word_stays_a_word_and_no_control_character_is_printed() {
    let plan = plan_with(&sources("a*", "3.6.14"), "version 3.6", json!({ "resume_args": ["", "a b", "x\u{1b}"] }));
    assert_eq!(plan.resume.unwrap(), r"roster apply version 3.6 '' 'a b' $'x\033'");
}

#[test]
fn curl_skips_verification_only_if_etcdctl_does() {
    let skips = |flag: &str| {
        let mut plan = plan_with(&sources("a*", "3.6.14"), "version 3.7", json!({ "etcdctl_args": [flag] }));
        plan.steps.pop().unwrap().command.unwrap().contains(" --insecure ")
    };
    let flags = ["", "=true", "=false"].map(|value| skips(&format!("--insecure-skip-tls-verify{value}")));
    assert_eq!(flags, [true, true, false]);
}

#[test]
fn only_etcds_downgrade_waits_for_the_storage_version() {
    let waits = |plan: Plan| plan.steps.iter().any(|step| step.wait_for.contains("storage version"));
    let [down, up] = ["version 3.5", "version 3.7"].map(|text| planned("a*", "3.6.14", text));
    assert_eq!([down, up, plan_on(&service("3.6.0"), "version 3.5")].map(waits), [true, false, false]);
}
