//! What a plan says that it takes for granted.

use serde_json::json;

use crate::notation::*;
use crate::outline::*;

#[test]
fn a_goal_beyond_the_known_releases_says_so() {
    assert_says(&planned("a* b c", "3.7.1", "version 3.9").assumptions, "3.9 is newer than any release known");
    assert!(!planned("a* b c", "3.6.14", "version 3.7").assumptions.concat().contains("newer"));
}

#[test]
fn each_assumption_is_made_only_where_a_step_rests_on_it() {
    let topics =
        ["leader is unknown", "comes back on", "backup", "v2 request", "etcdctl is 3.6", "learner limit", "newer"];
    let unled = |text| plan_with(&listed("a b c | l"), text, json!({ "advice": { "assume_up": true } }));
    let cancelling = plan_with(&mixed(["3.6.14"; 3], downgrading("3.5.0")), "version 3.6", json!({}));
    for (plan, expected) in [
        (unled("remove a"), &["leader is unknown"][..]),
        (unled("remove l"), &[]),
        (planned("a* b c", "3.6.14", "remove b"), &[]),
        (planned("a* b c", "3.6.14", "add d"), &["learner limit"]),
        (planned("a* b c!", "3.6.14", "version 3.6"), &["comes back on"]),
        (planned("a* b c", "3.4.45", "version 3.5"), &["backup"]),
        (planned("a* b c", "3.5.33", "version 3.6"), &["backup", "v2 request"]),
        (planned("a* b c", "3.6.14", "version 3.7"), &["backup"]),
        (planned("a* b c", "3.6.14", "version 3.5"), &["backup", "etcdctl is 3.6"]),
        (cancelling, &["etcdctl is 3.6"]),
        (plan_on(&service("3.5.0"), "version 3.9"), &["backup"]),
        (plan_on(&service("3.6.0"), "version 3.5"), &["backup"]),
    ] {
        let made = Vec::from_iter(topics.into_iter().filter(|topic| plan.assumptions.concat().contains(topic)));
        assert_eq!(made, expected, "{}", outline(&plan));
    }
}

#[test]
fn a_release_that_was_not_seen_is_taken_for_the_oldest_that_fits() {
    let stated = json!({ "advice": { "assume_up": true, "etcd_version": "3.5" } });
    let plan = plan_with(&listed("a b c"), "version 3.6.14", stated);
    assert_eq!(route(&plan), "3.5.37, 3.6.14, 3.6.14., wait 3.6.0");
    assert_says(&plan.assumptions, "is 3.5.0 or later");
    assert_says(&plan.assumptions, "No downgrade is enabled");
    assert!(!planned("a* b c", "3.5.33", "version 3.6").assumptions.concat().contains("The etcd release on"));
}
