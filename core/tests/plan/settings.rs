//! The members' flags on the way to another release.

use raft_roster::inspect::*;
use serde_json::json;

use crate::notation::*;
use crate::outline::*;

fn with_settings(release: &str, goal: &str, text: &str) -> Plan {
    let settings = read_settings("file", text.as_bytes()).unwrap();
    plan_with(&sources("a* b c", release), goal, json!({ "settings": settings }))
}

#[test]
fn a_flag_that_the_goal_refuses_blocks_the_plan_and_is_rewritten() {
    let old = "etcd --experimental-initial-corrupt-check --experimental-watch-progress-notify-interval=5s \
        --feature-gates=LeaseCheckpoint=true --experimental-compact-hash-check-enabled=false";
    let plan = with_settings("3.6.14", "version 3.7", old);
    assert_eq!((plan.answer, plan.causes[0].code, plan.steps.len()), (Answer::Blocked, CauseCode::InvalidSetting, 0));
    let gates = "LeaseCheckpoint=true,InitialCorruptCheck=true,CompactHashCheck=false";
    assert_eq!(json!(plan.flags), json!({ "feature-gates": gates, "watch-progress-notify-interval": "5s" }));
    assert_eq!(with_settings("3.6.11", "version 3.6.14", old).answer, Answer::Fine);

    assert_says(&with_settings("3.5.33", "version 3.6", "etcd --enable-v2=false").instead, "Remove --enable-v2.");
    let down = with_settings("3.6.14", "version 3.5", "etcd --feature-gates InitialCorruptCheck=true --max-learners 2");
    assert_eq!(
        (down.answer, json!(down.flags)),
        (Answer::Blocked, json!({ "experimental-initial-corrupt-check": "true" }))
    );
}

#[test]
fn a_variable_that_the_goal_ignores_is_a_warning() {
    let plan = with_settings("3.6.14", "version 3.7", "ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME=5m\nETCD_ROOT_PASSWORD=x");
    assert_eq!((plan.answer, json!(plan.flags)), (Answer::Fine, json!({ "corrupt-check-time": "5m" })));
    let message = &finding(&plan.findings, FindingCode::SettingIgnored).message;
    assert!(message.ends_with("ignores ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME."), "{message}");
}

#[test]
fn a_release_on_the_way_gets_flags_of_its_own() {
    let plan = with_settings("3.5.13", "version 3.7.1", "etcd --feature-gates=InitialCorruptCheck=true");
    let flagged = plan.steps.iter().filter(|step| step.flags.contains_key("experimental-initial-corrupt-check"));
    assert_eq!(Vec::from_iter(flagged.map(|step| step.version.clone().unwrap().minor())), [5, 5, 5]);
}
