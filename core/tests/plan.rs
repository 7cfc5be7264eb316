//! Plans for incidents from the field, routes between versions, and the commands in them.

mod notation;

use std::process::Command;

use notation::{assert_says, client_url, from, id, list, sources, url};
use raft_roster::inspect::{
    Action, Answer, Encodings, FindingCode, Goal, Migration, Plan, PlanOptions, Step, check_encodings, next_step, plan,
    plan_cluster, plan_migration, should_wait_out,
};
use raft_roster::{Change, Cluster, Error, Member, MemberId, Observation, Observations, Rules, Version};
use serde_json::{Value, json};

/// `add d`, `remove c`, `replace c d`, `members a b e` or `version 3.6`.
fn goal(text: &str) -> Goal {
    let pairs = |names: &[&str]| names.iter().map(|name| format!("{name}={}", url(name))).collect::<Vec<_>>().join(",");
    match *text.split(' ').collect::<Vec<_>>().as_slice() {
        ["add", name] => Goal::Add { newcomer: pairs(&[name]) },
        ["remove", member] => Goal::Remove { member: member.into() },
        ["replace", member, name] => Goal::Replace { member: member.into(), newcomer: pairs(&[name]) },
        ["members", ref names @ ..] => Goal::Members { members: pairs(names) },
        ["version", version] => Goal::Version { version: version.into() },
        _ => panic!("not a goal: {text}"),
    }
}

fn plan_with(sources: &Value, text: &str, options: Value) -> Plan {
    plan(&from(sources.clone()), &goal(text), &from(options)).unwrap()
}

fn planned(cluster: &str, release: &str, text: &str) -> Plan {
    plan_with(&sources(cluster, release), text, json!({}))
}

/// Each step's action, member and version, with `!` for an outage and `.` for the end of rollback.
fn outline(plan: &Plan) -> String {
    assert_eq!(plan.answer, Answer::Fine, "{plan:#?}");
    let words = |step: &Step| {
        let words = [json!(step.action), json!(step.member), json!(step.version)];
        let words: Vec<&str> = words.iter().filter_map(Value::as_str).collect();
        words.join(" ") + if step.outage { "!" } else { "" } + if step.ends_rollback { "." } else { "" }
    };
    plan.steps.iter().map(words).collect::<Vec<_>>().join(", ")
}

fn join(name: &str) -> String {
    format!("add-learner {name}, start {name}, wait {name}, promote {name}")
}

#[test]
fn a_lone_member_grows_through_a_learner() {
    let plan = planned("a*", "3.6.14", "add b");
    assert_eq!(outline(&plan), join("b"));
    assert!(plan.steps.iter().all(|step| step.votes.has_quorum == Some(true)));
    assert_eq!(outline(&planned("a b?", "3.6.14", "add b")), "start b");
    assert_eq!(outline(&planned("a* b", "3.6.14", "add b")), "");
    assert_says(&planned("a*", "3.6.14", "replace a a").reasons, "only voter");
}

#[test]
fn the_dead_go_before_anything_is_added() {
    let plan = planned("a* b c!", "3.5.21", "replace c d");
    assert_eq!(outline(&plan), format!("remove c, {}", join("d")));
    assert_eq!(Vec::from_iter(plan.steps.iter().filter_map(|step| step.failure_tolerance)), [0, 0, 0, 0, 1]);
    let refused = planned("a* b c!", "3.5.21", "add d");
    assert_eq!((refused.answer, refused.steps.len()), (Answer::Blocked, 0));
    assert_says(&refused.instead, "bring c back, or remove it");
    assert_eq!(planned("a* b c_", "3.5.21", "replace c d").steps[0].action, Action::Remove);
}

#[test]
fn the_leader_goes_last_and_hands_over_first() {
    let expected = format!("wait d, promote d, {}, move-leader c, remove b, stop b", join("e"));
    let plan = planned("b* c | d~", "3.6.14", "members c d e");
    assert_eq!(outline(&plan), expected);
    let handover = &plan.steps[6];
    assert_eq!((handover.via, &handover.endpoints), (Some(id("b")), &vec![client_url("b")]));
    assert!(!plan.steps[7].endpoints.contains(&client_url("b")));
    assert_eq!(planned("a*_ b c", "3.6.14", "remove a").steps[0].action, Action::MoveLeader);
    assert_eq!(outline(&planned("a* b c~", "3.6.14", "remove b")), "wait c, remove b, stop b");
}

#[test]
fn an_add_that_was_made_already_goes_on_with_its_id_and_flags() {
    let plan = planned("a* b c | d?", "3.6.14", "add d");
    assert_eq!(outline(&plan), "start d, wait d, promote d");
    let flags = &plan.steps[0].flags;
    assert_eq!((plan.steps[0].member_id, flags["initial-cluster-state"].as_str()), (Some(id("d")), "existing"));
    assert_eq!(flags["initial-cluster"], ["a", "b", "c", "d"].map(|name| format!("{name}={}", url(name))).join(","));

    let taken = Goal::Add { newcomer: format!("d={}", url("b")) };
    let taken = raft_roster::inspect::plan(&notation::evidence("a* b c", "3.6.14"), &taken, &PlanOptions::default());
    assert_says(&taken.unwrap().reasons, "belongs to b");
}

#[test]
fn a_learner_is_evicted_only_if_the_goal_leaves_it_out() {
    let expected = format!("remove {}, {}, remove c, stop c", id("d"), join("e"));
    assert_eq!(outline(&planned("a* b c | d?", "3.6.14", "members a b e")), expected);
    assert_says(&planned("a* b c | d?", "3.6.14", "add e").reasons, "holds the slot");
}

#[test]
fn a_member_with_an_empty_disk_is_replaced_once() {
    let first = planned("a* b c!", "3.6.14", "replace c c");
    assert_eq!(outline(&first), format!("remove c, {}", join("c")));
    assert_eq!(first.resume, Some(format!("roster apply replace {} c={}", id("c"), url("c"))));

    let mut after = sources("a* b c", "3.6.14");
    after["lists"][0]["members"][2]["id"] = json!("1234");
    after["endpoints"][2]["member_id"] = json!("1234");
    assert_eq!(outline(&plan(&from(after), &first.goal, &PlanOptions::default()).unwrap()), "");
}

#[test]
fn a_mistyped_member_is_not_taken_for_gone() {
    let remove = |member: &str| plan(&notation::evidence("a* b", "3.6.14"), &goal(member), &PlanOptions::default());
    assert_eq!(outline(&remove(&format!("remove {}", id("c"))).unwrap()), "");
    assert_eq!(outline(&remove("replace c b").unwrap()), "");
    for text in ["remove c", "replace c d", "remove 17755202860507257000"] {
        assert!(matches!(remove(text), Err(Error::NoSuchMember { .. })), "{text}");
    }
}

#[test]
fn malformed_goals_are_errors() {
    let try_add = |newcomer: &str| {
        let goal = Goal::Add { newcomer: newcomer.into() };
        plan(&notation::evidence("a*", "3.6.14"), &goal, &PlanOptions::default()).unwrap_err()
    };
    for text in ["", "b", "=http://b:1", "--b=http://b:1", "b\u{1b}x=http://b:1", "b=http://b:1,c=http://b:1"] {
        assert!(matches!(try_add(text), Error::InvalidArgument { .. }), "{text:?}");
    }
    assert!(matches!(try_add("b=http://b:1/"), Error::InvalidUrl { .. }));
}

#[test]
fn too_little_known_gives_no_step() {
    let listed = json!({ "lists": [list("a b c d", "members", "live")] });
    for text in ["add e", "remove a", "version 3.6"] {
        assert_eq!(plan_with(&listed, text, json!({})).answer, Answer::Unknown, "{text}");
        assert_eq!(plan_with(&json!({}), text, json!({})).answer, Answer::Unknown, "{text}");
        assert_eq!(planned("a b c", "3.5.33", text).answer, Answer::Unknown, "{text} with no leader");
    }
    let with = |version: Value| json!({ "advice": { "assume_up": true, "down": ["d"], "etcd_version": version } });
    let answers = [json!(null), json!("3.5.21"), json!("3.7")].map(|v| plan_with(&listed, "add e", with(v)).answer);
    assert_eq!(answers, [Answer::Unknown, Answer::Blocked, Answer::Fine]);
    let assumed = plan_with(&listed, "remove a", json!({ "advice": { "assume_up": true } }));
    assert_says(&assumed.assumptions, "The leader is unknown");
}

#[test]
fn a_lost_quorum_names_the_best_survivor_and_plans_nothing() {
    let mut lost = sources("a~ b c! d! e!", "3.6.14");
    let recovery = |sources: &Value| {
        let plan = plan_with(sources, "replace c f", json!({}));
        assert_eq!((plan.answer, plan.steps.len()), (Answer::Blocked, 0));
        plan.recovery.unwrap()
    };
    assert_eq!(recovery(&lost).survivor, Some(id("b")));
    assert_says(&recovery(&lost).steps, "Start b with its usual flags and --force-new-cluster");
    assert_says(&recovery(&lost).may_lose, "after index 50000");
    lost["disks"] = json!([{ "source": "disk", "member_id": id("d"), "commit_index": 50_001 }]);
    assert_eq!(recovery(&lost).survivor, Some(id("d")));
    assert_eq!(recovery(&sources("a c! | l", "3.6.14")).survivor, Some(id("a")));
}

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
    let steps = plan(&notation::evidence("a*", "3.6.14"), &goal, &options).unwrap().steps;
    let listed = format!("aa, started, a, {peer}0, , false\nbeef, started, {name}, {peer}, https://b:2379, true");
    let run = |at: usize| arguments(steps[at].command.as_ref().unwrap(), &listed);

    let endpoints = format!("--endpoints={}", client_url("a"));
    let urls = format!("--peer-urls={peer}");
    assert_eq!(run(0), [&endpoints, "--cacert=my ca.pem", "member", "add", name, "--learner", &urls]);
    assert!(run(1).contains(&format!("--name={name}")));
    assert_eq!(run(3)[2..], ["member", "promote", "beef"]);
    assert_eq!((steps[3].member_id, &steps[3].change), (None, &None));
}

/// The distinct steps that are not about one member, and the version of each round.
fn route(plan: &Plan) -> String {
    let mut stages: Vec<String> =
        outline(plan).split(", ").filter(|s| !s.starts_with("move")).map(String::from).collect();
    stages.iter_mut().filter(|s| s.starts_with("swap")).for_each(|s| *s = s.rsplit(' ').next().unwrap().into());
    stages.dedup();
    stages.join(", ")
}

#[test]
fn an_upgrade_passes_each_floor_and_each_minor() {
    let plan = planned("a* b c", "3.5.13", "version 3.7.1");
    assert_eq!(route(&plan), "3.5.32, 3.6.11, 3.6.11., wait 3.6.0, 3.7.1, 3.7.1., wait 3.7.0");
    let first_round = "swap-binary c 3.5.32, swap-binary b 3.5.32, move-leader c, swap-binary a 3.5.32,";
    assert!(outline(&plan).starts_with(first_round) && !plan.outage);
    assert_eq!(plan.steps.iter().filter(|step| step.action == Action::SwapBinary).count(), 9);

    let lifted = plan_with(&sources("a* b c", "3.5.13"), "version 3.6.5", json!({ "upgrade_floors": ["3.5.0"] }));
    assert_eq!(route(&lifted), "3.6.5, 3.6.5., wait 3.6.0");
    assert_eq!(route(&planned("a*", "3.4.23", "version 3.6.14")), "3.5.32!., wait 3.5.0, 3.6.14!., wait 3.6.0");
    assert!(
        next_step(&notation::evidence("a* b | l", "3.6.11"), &goal("version 3.6.14"), &from(json!({}))).unwrap().outage
    );
}

#[test]
fn versions_are_read_as_people_write_them() {
    for text in ["3.5", "v3.5.14", "3.5.14-0", "3.5.14/etcd3"] {
        assert_eq!(outline(&planned("a* b c", "3.5.14", &format!("version {text}"))), "", "{text}");
    }
    for text in ["3.3", "4.0"] {
        assert_eq!(planned("a* b c", "3.5.14", &format!("version {text}")).answer, Answer::Blocked);
    }
    for text in ["version latest", "version 3", "version 3.100000"] {
        assert!(plan(&notation::evidence("a*", "3.5.14"), &goal(text), &PlanOptions::default()).is_err(), "{text}");
    }
}

/// a, b and c on these releases, reporting this of themselves.
fn mixed(releases: [&str; 3], reported: Value) -> Value {
    let mut sources = sources("a* b c", releases[0]);
    for (report, release) in sources["endpoints"].as_array_mut().unwrap().iter_mut().zip(releases) {
        report["binary_version"] = json!(release);
        report.as_object_mut().unwrap().extend(reported.as_object().unwrap().clone());
    }
    sources
}

#[test]
fn a_downgrade_makes_the_calls_that_each_release_needs() {
    let to_3_5 = "enable-downgrade 3.5.0, wait 3.5.0, 3.5.33, wait";
    assert_eq!(route(&planned("a* b c", "3.6.14", "version 3.5.33")), to_3_5);
    let floors = json!({ "downgrade_floors": ["3.6.99", "3.5.99"] });
    let plan = plan_with(&sources("a* b c", "3.7.1"), "version 3.4.40", floors);
    assert_eq!(
        route(&plan),
        format!("enable-downgrade 3.6.0, wait 3.6.0, 3.6.99, wait, {}, 3.4.40, wait 3.4.0", to_3_5.replace("33", "99"))
    );
    let flagged = plan.steps.iter().filter(|step| step.flags.contains_key("next-cluster-version-compatible"));
    assert_eq!(Vec::from_iter(flagged.map(|step| step.version.clone().unwrap().minor())), [4, 4, 4]);
    assert_says(&planned("a* b c", "3.5.33", "version 3.4.23").reasons, "needs 3.4.32");

    let unfinished = mixed(["3.5.33", "3.6.14", "3.5.33"], json!({ "cluster_version": "3.5.0" }));
    assert_eq!(outline(&plan_with(&unfinished, "version 3.5.33", json!({}))), "swap-binary b 3.5.33");
}

#[test]
fn a_stalled_downgrade_can_be_finished_or_cancelled() {
    let enabled = |storage| json!({ "cluster_version": "3.5.0", "downgrade_enabled": true, "downgrade_target": "3.5.0", "storage_version": storage });
    let stalled = mixed(["3.6.14"; 3], enabled("3.5.0"));
    assert_eq!(route(&plan_with(&stalled, "version 3.5.33", json!({}))), "3.5.33, wait");
    assert_eq!(route(&plan_with(&stalled, "version 3.6", json!({}))), "cancel-downgrade, wait 3.6.0");
    assert_eq!(
        route(&plan_with(&mixed(["3.6.14"; 3], enabled("3.6.0")), "version 3.5.33", json!({}))),
        "wait 3.5.0, 3.5.33, wait"
    );
}

#[test]
fn no_member_is_stopped_while_another_is_down() {
    assert!(outline(&planned("a* b c!", "3.5.33", "version 3.6")).starts_with("start c, swap-binary"));
    assert!(outline(&planned("a b!", "3.5.33", "version 3.6")).starts_with("start b, swap-binary"));
    let mut restarted = sources("a* b c", "3.5.33");
    restarted["endpoints"][2]["leader"] = json!("0");
    assert!(outline(&plan_with(&restarted, "version 3.6", json!({}))).starts_with("wait c, swap-binary"));
    assert_says(&planned("a* b c | d?", "3.5.33", "version 3.6").reasons, "never started");
    assert!(planned("a b! c!", "3.5.33", "version 3.6").recovery.is_some());
}

#[test]
fn zombies_and_stale_learners_block_the_step_to_3_6_and_not_their_cure() {
    for (backend, code) in [("a b c x y z", FindingCode::ZombieMember), ("a | b c", FindingCode::StaleLearner)] {
        let mut damaged = sources("a* b c", "3.5.21");
        damaged["lists"]
            .as_array_mut()
            .unwrap()
            .extend([list("a b c", "data", "log"), list(backend, "data", "backend")]);
        let blocked = plan_with(&damaged, "version 3.6", json!({}));
        assert_eq!((blocked.answer, blocked.findings[0].code, blocked.steps.len()), (Answer::Blocked, code, 0));
        assert_eq!(route(&plan_with(&damaged, "version 3.5.33", json!({}))), "3.5.33");
    }
}

fn service(version: &str) -> (Cluster, Observations) {
    let version: Version = version.parse().unwrap();
    let member = |id: u64| Member::new(id, [format!("node{id}")]).named(format!("n{id}"));
    let cluster = Cluster::from_members(Rules::service(version.clone()), [1, 2, 3].map(member)).unwrap();
    let seen = [1, 2, 3].map(|id| Observation::up(id).with_match_index(9).with_binary_version(version.clone()));
    (cluster.with_version(version.line()), Observations::new(seen).with_leader(MemberId(1)))
}

#[test]
fn a_service_swaps_a_member_jointly_and_leaves_a_joint_state_first() {
    let (mut cluster, mut seen) = service("1.4.2");
    let goal = Goal::Replace { member: "n1".into(), newcomer: "n4=node4".into() };
    let plan = plan_cluster(&cluster, &seen, &goal, &PlanOptions::default()).unwrap();
    let expected = "add-learner n4, start n4, wait n4, move-leader n2, enter-joint n4, leave-joint, stop n1";
    assert_eq!(outline(&plan), expected);
    assert!(plan.steps.iter().all(|step| step.votes.voters == 3 && step.command.is_none()));

    cluster.apply(&Change::EnterJoint { changes: vec![Change::Remove { id: MemberId(3) }] }).unwrap();
    seen.pending_index = Some(10);
    let plan = plan_cluster(&cluster, &seen, &Goal::Remove { member: "n3".into() }, &PlanOptions::default()).unwrap();
    assert_eq!(outline(&plan), "wait, leave-joint, stop n3");
}

#[test]
fn a_service_goes_straight_to_any_version() {
    let (cluster, seen) = service("1.4.2");
    let to = |version| route(&plan_cluster(&cluster, &seen, &goal(version), &PlanOptions::default()).unwrap());
    assert_eq!(to("version 3.0.1"), "3.0.1, 3.0.1., wait 3.0.0");
    assert_eq!(to("version 1.1"), "enable-downgrade 1.1.0, wait 1.1.0, 1.1.0, wait");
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
fn encodings_are_common_only_if_all_agree_and_safe_only_if_all_can_read() {
    let (old, new) = (Encodings::new("a", "v1", &["v1"]), Encodings::new("b", "v2", &["v1", "v2"]));
    let rolling = check_encodings(&[old.clone(), new.clone()], &["v1".into()]).unwrap();
    assert_eq!((rolling.all_read_writes, rolling.all_read_stored), (Some(false), Some(true)));
    assert_eq!((rolling.common_encoding_version, rolling.unreadable[0].member.as_str()), (None, "a"));

    let rolled = check_encodings(&[old, new, Encodings::new("a", "v2", &["v2"])], &["v1".into()]).unwrap();
    assert_eq!((rolled.all_read_writes, rolled.all_read_stored), (Some(true), Some(false)));
    assert_eq!((rolled.common_encoding_version.as_deref(), rolled.answer), (Some("v2"), Answer::Blocked));
    assert_eq!(check_encodings(&[], &[]).unwrap().answer, Answer::Unknown);
    assert!(check_encodings(&[Encodings::new("a", "v2", &["v1"])], &[]).is_err());
}

#[test]
fn migration_follows_the_kubernetes_tool() {
    let migrate = |version_file: Option<&str>, target: &str| {
        let migration: Migration = from(json!({
            "version_file": version_file, "has_data": true, "target_version": target, "target_storage": "etcd3",
            "bundled_versions": ["3.0.17", "3.1.20", "3.2.32", "3.3.17", "3.4.18", "3.5.3"],
        }));
        let plan = plan_migration(&migration).unwrap();
        let steps = plan.steps.iter().map(|step| format!("{:?} {}", step.action, step.version));
        plan.refusal.unwrap_or(steps.collect::<Vec<_>>().join(", "))
    };
    assert_eq!(migrate(Some("3.4.18/etcd2\n"), "3.5.3-0"), "WriteVersionFile 3.5.3");
    let run = |version| format!("Start {version}, Probe {version}, Stop {version}");
    assert_eq!(
        migrate(Some("3.2.1/etcd3"), "3.5.3"),
        format!("{}, {}, WriteVersionFile 3.5.3", run("3.3.17"), run("3.4.18"))
    );
    assert!(migrate(Some("3.5.3/etcd3"), "3.4.18").ends_with("Backup 3.5.3, Restore 3.4.18, WriteVersionFile 3.4.18"));
    for (version_file, target, refusal) in [
        (None, "3.5.3", "missing version.txt"),
        (Some("3.0.17/etcd2"), "3.5.3", "etcd2 storage to etcd3"),
        (Some("3.0.17/etcd3"), "2.3.7", "3.x to 2.x"),
        (Some("3.5.3/etcd3"), "3.3.17", "only rollbacks to the previous minor"),
        (Some("3.5.3/etcd3"), "3.7.0", "no later minor"),
        (Some("3.5.3/etcd3"), "4.0.0", "for ever"),
    ] {
        assert!(migrate(version_file, target).contains(refusal), "{version_file:?} to {target}");
    }
}

fn assert_refused(sources: &Value, text: &str, reason: &str) -> Plan {
    let plan = plan_with(sources, text, json!({}));
    assert_eq!((plan.answer, plan.steps.len(), &plan.recovery), (Answer::Blocked, 0, &None), "{text}");
    assert_says(&plan.reasons, reason);
    plan
}

#[test]
fn two_clusters_get_no_step_unless_the_target_settles_which() {
    let both = notation::with_rival(sources("a* b c", "3.6.14"), "w* x y z", ("x", "b"));
    let by_id = format!("remove {}", id("b"));
    for text in ["remove b", &by_id, "remove y", "replace b e", "add e", "members a b c", "version 3.7"] {
        assert_eq!(assert_refused(&both, text, "more than one cluster").goal, goal(text));
    }

    // Where c was, a member of a larger family answers. Both have a member named b.
    let taken = notation::with_rival(sources("a* b c_ d e", "3.6.14"), "c* x", ("x", "b"));
    assert_refused(&taken, "remove b", "more than one cluster");
    assert_eq!(outline(&plan_with(&taken, "remove d", json!({}))), "remove d, stop d");

    let squatted = |ours| notation::with_rival(sources(ours, "3.6.14"), "c*", ("c", "c"));
    let first = plan_with(&squatted("a* b c_"), "replace c c", json!({}));
    assert_eq!(outline(&first), format!("remove c, {}", join("c")));
    assert_eq!(outline(&plan(&from(squatted("a* b")), &first.goal, &PlanOptions::default()).unwrap()), join("c"));
}

#[test]
fn under_a_corrupt_alarm_only_the_cure_is_planned() {
    let alarmed = |cluster| notation::with_alarm(cluster, "c", "CORRUPT");
    for text in ["version 3.7", "remove b", "replace b d", "add d"] {
        assert_refused(&alarmed("a* b c"), text, "CORRUPT");
    }
    let cure = |cluster, text: &str| outline(&plan_with(&alarmed(cluster), text, json!({})));
    assert_eq!(cure("a* b c", "replace c d"), format!("remove c, stop c, {}", join("d")));
    assert!(cure("a b c*", "replace c d").starts_with("move-leader"));
    assert_eq!(cure("a* b", &format!("replace {} d", id("c"))), join("d"), "the alarm outlives its member");
    assert_refused(&alarmed("c*"), "replace c d", "only copy");

    let full = plan_with(&notation::with_alarm("a* b c", "c", "NOSPACE"), "add d", json!({}));
    assert_eq!((outline(&full), full.findings[0].code), (join("d"), FindingCode::NospaceAlarm));
}

#[test]
fn a_member_far_behind_in_a_long_log_is_waited_for() {
    for (committed, applied) in [(5_000_000, 10), (4_600_000, 4_600_000)] {
        let steps =
            |cluster, text| outline(&plan_with(&notation::with_progress(cluster, committed, applied), text, json!({})));
        assert_eq!(steps("a* b c", "remove b"), "wait c, remove b, stop b");
        assert_eq!(steps("a* b | c", "add c"), "wait c, promote c");
        assert!(steps("a* b c", "version 3.7").starts_with("wait c, swap-binary"));
    }
}

#[test]
fn an_absent_id_is_gone_unless_it_is_a_slip_or_was_never_a_member() {
    let mut sources = sources("a* b c", "3.6.14");
    let attempt = |sources: &Value, text: String| plan(&from(sources.clone()), &goal(&text), &PlanOptions::default());
    let (hex, decimal) = (id("b").to_string(), id("b").0.to_string());
    let off = MemberId(id("b").0 ^ (1 << 40)).to_string();
    for slip in [&hex[..hex.len() - 1], &hex[2..], &off, &decimal[..decimal.len() - 1]] {
        for text in [format!("remove {slip}"), format!("replace {slip} d"), format!("replace {slip} c")] {
            let error = attempt(&sources, text).unwrap_err().to_string();
            assert!(error.contains(&format!("it looks like {hex} (b)")), "{error}");
        }
    }
    let gone = || format!("remove {}", id("x"));
    assert_says(&attempt(&sources, gone()).unwrap().assumptions, &format!("No member has the ID {}", id("x")));
    assert!(attempt(&sources, "replace x x".into()).unwrap_err().to_string().contains("resume with its ID"));

    sources["lists"][0]["removed_ids"] = json!([id("y")]);
    assert!(attempt(&sources, gone()).unwrap_err().to_string().contains("removed IDs"));
    assert_eq!(outline(&attempt(&sources, format!("remove {}", id("y"))).unwrap()), "");
}

#[test]
fn a_goal_beyond_the_known_releases_says_so() {
    assert_says(&planned("a* b c", "3.7.1", "version 3.9").assumptions, "3.9 is newer than any release known");
    assert!(!planned("a* b c", "3.6.14", "version 3.7").assumptions.concat().contains("newer"));
}

#[test]
fn the_wait_for_the_cluster_version_asks_where_it_is_shown() {
    let options = json!({ "etcdctl_args": ["--cacert=ca.pem", "--key", "k.pem", "--user=root"] });
    let wait = plan_with(&sources("a*", "3.6.14"), "version 3.7", options).steps.pop().unwrap();
    let expected = format!("--cacert ca.pem --key k.pem --url {}/version", client_url("a"));
    assert!(wait.command.as_ref().is_some_and(|c| c.starts_with("curl ") && c.ends_with(&expected)), "{wait:?}");
}

#[test]
fn a_client_url_is_no_peer_url() {
    let goal = Goal::Add { newcomer: format!("d={}", client_url("b")) };
    let plan = plan(&notation::evidence("a* b c", "3.6.14"), &goal, &PlanOptions::default()).unwrap();
    assert_eq!((plan.answer, plan.steps.len()), (Answer::Blocked, 0));
    assert_says(&plan.reasons, "client URL of b");
}
