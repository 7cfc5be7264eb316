//! Reading goals, and finding the members that they name.

use raft_roster::inspect::*;
use raft_roster::*;
use serde_json::{Value, json};

use crate::notation::*;
use crate::outline::*;

#[test]
fn a_mistyped_member_is_not_taken_for_gone() {
    let remove = |member: &str| plan(&evidence("a* b", "3.6.14"), &goal(member), &PlanOptions::default());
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
        plan(&evidence("a*", "3.6.14"), &goal, &PlanOptions::default()).unwrap_err()
    };
    for text in ["", "b", "=http://b:1", "--b=http://b:1", "b\u{1b}x=http://b:1", "b=http://b:1,c=http://b:1"] {
        assert!(matches!(try_add(text), Error::InvalidArgument { .. }), "{text:?}");
    }
    assert!(matches!(try_add("b=http://b:1/"), Error::InvalidUrl { .. }));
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
fn versions_are_read_as_people_write_them() {
    for text in ["3.5", "v3.5.14", "3.5.14-0", "3.5.14/etcd3"] {
        assert_eq!(
            outline(&plan_with(
                &at_version(sources("a* b c", "3.5.14"), "3.5.0"),
                &format!("version {text}"),
                json!({})
            )),
            "",
            "{text}"
        );
    }
    for text in ["3.3", "4.0", "3.100000"] {
        assert_eq!(planned("a* b c", "3.5.14", &format!("version {text}")).answer, Answer::Blocked);
    }
    for text in ["version latest", "version 3"] {
        assert!(plan(&evidence("a*", "3.5.14"), &goal(text), &PlanOptions::default()).is_err(), "{text}");
    }
}

fn attempt(cluster: &str, goal: &Goal) -> Result<Plan> {
    plan(&evidence(cluster, "3.6.14"), goal, &PlanOptions::default())
}

#[test]
fn an_id_needs_twelve_digits_or_0x_and_is_pinned_so_that_it_still_has_them() {
    for (given, pinned) in [("0xabc", "0xabc"), ("0xfedcba98765", "0xfedcba98765"), ("0x100000000000", "100000000000")]
    {
        let plan = attempt("a*", &goal(&format!("remove {given}"))).unwrap();
        assert_eq!(plan.resume, Some(format!("roster apply remove {pinned}")));
        assert_eq!(outline(&attempt("a*", &plan.goal).unwrap()), "");
    }
    assert!(matches!(attempt("a*", &goal("remove fedcba98765")), Err(Error::NoSuchMember { .. })));
}

#[test]
fn only_a_replaced_name_may_have_been_lost_with_its_member() {
    let hints = |text: String| attempt("a* b", &goal(&text)).unwrap_err().to_string().contains("resume with its ID");
    let slip = &id("b").to_string()[1..];
    let goals = ["replace a-rather-long-name d".into(), format!("replace {slip} d"), "remove x".into()];
    assert_eq!(goals.map(hints), [true, false, false]);
}

#[test]
fn a_replacement_counts_as_repeated_only_if_its_newcomer_votes_and_its_member_is_gone() {
    assert_eq!(outline(&planned("a* b c", "3.6.14", "replace c b")), "remove c, stop c");
    for newcomer in [format!("b={}", url("z")), format!("z={}", url("b"))] {
        let goal = Goal::Replace { member: "x".into(), newcomer };
        assert!(matches!(attempt("a* b", &goal), Err(Error::NoSuchMember { .. })), "{goal:?}");
    }
}

#[test]
fn a_repeated_name_is_one_newcomer_with_several_urls() {
    let plan = attempt("a*", &Goal::Add { newcomer: "b=http://z:1, ,b=http://y:1".into() }).unwrap();
    assert_eq!(outline(&plan), join("b"));
    assert_eq!(plan.steps[1].flags["initial-advertise-peer-urls"], "http://y:1,http://z:1");
}

#[test]
fn a_newcomer_may_share_nothing_with_a_member_unless_it_is_that_member() {
    // It runs and has lost its name, so nothing but its URLs says who it is.
    let mut two_urls = sources("a* b d", "3.6.14");
    two_urls["lists"][0]["members"][2]["name"] = json!("");
    two_urls["lists"][0]["members"][2]["peer_urls"] = json!([url("d"), url("e")]);
    for (pairs, reason) in [
        (&[("b", "z")][..], "already a member named b"),
        (&[("b", "b"), ("b", "z")], "belongs to b"),
        (&[("d", "d"), ("e", "e")], "belongs to"),
    ] {
        let newcomer = Vec::from_iter(pairs.iter().map(|(name, host)| format!("{name}={}", url(host)))).join(",");
        let plan = plan(&from(two_urls.clone()), &Goal::Add { newcomer }, &PlanOptions::default()).unwrap();
        assert_eq!(plan.answer, Answer::Blocked);
        assert_says(&plan.reasons, reason);
    }
}
