//! Verdicts: incidents from the field, real etcd's recorded replies, and an independent count of votes.

mod common;
mod notation;

use notation::{ask, assert_says, evidence, from, id, question, sources, url};
use raft_roster::inspect::{AdviceOptions, Answer, Evidence, Question, Verdict, check, check_cluster, observe};
use raft_roster::{Change, Cluster, Error, Member, MemberId, Observation, Observations, Rules, Version};
use serde_json::{Value, json};

const UNHEALTHY: &str = "etcdserver: unhealthy cluster";

fn ask_with(sources: Value, text: &str, options: Value) -> Verdict {
    check(&from(sources), &question(text), &from(options)).unwrap()
}

fn list_only(cluster: &str) -> Value {
    json!({ "lists": [notation::list(cluster, "members", "live")] })
}

fn answers(verdict: &Verdict) -> (Option<bool>, Option<bool>, Answer) {
    (verdict.etcd_accepts, verdict.safe, verdict.answer)
}

#[test]
fn a_second_voter_is_accepted_and_unsafe_and_cannot_be_undone() {
    let verdict = ask("a*", "3.6.14", "add b");
    assert_eq!(answers(&verdict), (Some(true), Some(false), Answer::Blocked));
    assert_eq!(verdict.after.map(|votes| (votes.quorum, votes.up)), Some((2, 1)));
    assert_says(&verdict.instead, "as a learner");
    assert_eq!(ask("a*", "3.6.14", "add-learner b").answer, Answer::Fine);

    let undo = ask("a b?", "3.6.14", &format!("remove {}", id("b")));
    assert_eq!((undo.etcd_accepts, undo.etcd_error, undo.safe), (Some(false), None, Some(false)));
}

#[test]
fn nothing_is_added_before_the_dead_member_is_removed() {
    for release in ["3.4.23", "3.5.21", "3.7.1"] {
        let voter = ask("a* b c!", release, "add d");
        assert_eq!((voter.etcd_error.as_deref(), voter.safe), (Some(UNHEALTHY), Some(false)));
        assert_eq!(voter.after.map(|votes| (votes.up, votes.quorum)), Some((2, 3)));
        assert_says(&voter.instead, "bring c back, or remove it");
        assert_eq!(ask("a* b c!", release, "add-learner d").etcd_error.as_deref(), Some(UNHEALTHY));
        assert_eq!(ask("a* b c!", release, "remove c").answer, Answer::Fine);
    }
}

#[test]
fn whether_a_safe_add_is_refused_depends_on_the_patch() {
    let accepted = ["3.5.30", "3.6.11", "3.7.0"].map(|release| (release, Some(true)));
    let refused = ["3.4.45", "3.5.29", "3.6.10"].map(|release| (release, Some(false)));
    for (release, accepts) in accepted.into_iter().chain(refused) {
        let verdict = ask("a* b c d!", release, "add e");
        assert_eq!((verdict.etcd_accepts, verdict.safe), (accepts, Some(true)), "{release}");
    }
    let stated = |version: Value| {
        let options = json!({ "assume_up": true, "down": ["d"], "etcd_version": version });
        ask_with(list_only("a b c d"), "add e", options).etcd_accepts
    };
    let versions = [json!(null), json!("3.5"), json!("3.4"), json!("v3.7"), json!("3.5.30-0"), json!("3.5.12/etcd3")];
    assert_eq!(versions.map(stated), [None, None, Some(false), Some(true), Some(true), Some(false)]);
}

#[test]
fn in_a_mixed_cluster_the_reply_depends_on_who_is_asked() {
    let mut mixed = sources("a* b c d!", "3.5.29");
    mixed["endpoints"][1]["binary_version"] = json!("3.5.30");
    let via = |via: Value| ask_with(mixed.clone(), "add e", json!({ "via": via })).etcd_accepts;
    assert_eq!(
        [json!(null), json!("a"), json!("b"), json!("d")].map(via),
        [None, Some(false), Some(true), Some(false)]
    );
}

#[test]
fn a_learner_is_no_reason_to_delete_a_voter() {
    let verdict = ask("b* c | d~", "3.6.14", "stop b");
    assert_eq!(answers(&verdict), (None, Some(false), Answer::Blocked));
    assert_says(&verdict.reasons, "d has no vote");
    assert_says(&verdict.instead, "promote it");
    assert_eq!(ask("b* c d~", "3.6.14", "stop b").safe, Some(false));
}

#[test]
fn planned_outages_count_and_stale_health_does_not() {
    assert_eq!(ask("a b c*", "3.6.14", "stop b").answer, Answer::Fine);
    assert_eq!(ask_with(sources("a b c*", "3.6.14"), "stop b", json!({ "down": ["a"] })).safe, Some(false));

    let mut stale = sources("a b c*", "3.6.14");
    stale["endpoints"].as_array_mut().unwrap().iter_mut().for_each(|report| report["age_ms"] = json!(55_000));
    assert_eq!(ask_with(stale.clone(), "stop b", json!({})).answer, Answer::Unknown);
    assert_eq!(ask_with(stale.clone(), "stop b", json!({ "assume_up": true })).answer, Answer::Unknown);
    assert_eq!(ask_with(stale.clone(), "stop b", json!({ "down": ["a"] })).answer, Answer::Blocked);
    assert_eq!(ask_with(stale, "stop b", json!({ "max_age_ms": 60_000 })).answer, Answer::Fine);
    assert_eq!(ask_with(list_only("a b c"), "stop b", json!({})).answer, Answer::Unknown);
    assert_says(&ask("a b c*", "3.6.14", "stop b").assumptions, "since the output was captured");
}

#[test]
fn a_member_that_never_started_is_not_assumed_up() {
    assert_eq!(ask_with(list_only("a b c?"), "stop b", json!({ "assume_up": true })).safe, Some(false));
}

#[test]
fn a_repeated_add_is_told_from_a_taken_url() {
    let repeated = ask("a* b c | d?", "3.6.14", "add-learner d");
    assert_eq!(repeated.etcd_error.as_deref(), Some("etcdserver: Peer URLs already exists"));
    assert_says(&repeated.reasons, &format!("added already, as member {}", id("d")));
    assert_says(&ask("a* b c", "3.6.14", "add-learner b").reasons, "belongs to b, which has started");
}

#[test]
fn a_full_learner_slot_is_worth_waiting_for_only_if_its_holder_runs() {
    let (race, orphan) = (ask("a* | b~", "3.5.33", "add-learner c"), ask("a* b c | d?", "3.5.33", "add-learner e"));
    assert_eq!(race.etcd_error.as_deref(), Some("etcdserver: too many learner members in cluster"));
    assert_eq!(orphan.etcd_error, race.etcd_error);
    assert_eq!((race.retryable, orphan.retryable), (true, false));
    assert_says(&race.reasons, "b holds the slot");
    assert_says(&orphan.instead, &format!("remove {}", id("d")));

    let with_two = |release| ask_with(sources("a* | b", release), "add-learner c", json!({ "max_learners": 2 }));
    assert_eq!(["3.5.33", "3.6.14"].map(|release| with_two(release).etcd_accepts), [Some(false), Some(true)]);
}

fn stop(evidence: &Evidence, member: &str) -> Result<Verdict, Error> {
    check(evidence, &Question::Stop { members: vec![member.into()] }, &AdviceOptions::default())
}

#[test]
fn a_member_is_found_however_it_is_written() {
    // Only stopping b again is safe.
    let cluster = evidence("a* b! c", "3.6.14");
    let b =
        ["b", "4ad6cde25ee330d5", "0x4AD6CDE25EE330D5", "5392723975960998101", "b.example.test", "b.example.test:2379"];
    for text in b.into_iter().chain(["https://b.example.test:2380", "https://B.example.test:2380/"]) {
        assert_eq!(stop(&cluster, text).unwrap().safe, Some(true), "{text}");
    }
    assert_eq!(stop(&cluster, "0f79bf1033c73730").unwrap().safe, Some(false));
    assert!(matches!(stop(&cluster, ""), Err(Error::InvalidArgument { .. })));
    assert!(matches!(stop(&cluster, "example.test"), Err(Error::NoSuchMember { .. })));
}

#[test]
fn a_rounded_id_gets_a_hint_and_no_guess() {
    for text in ["17755202860507257000", "f66726ee3788d8a8"] {
        let Err(Error::NoSuchMember { hint, .. }) = stop(&evidence("a* b c", "3.6.14"), text) else { panic!() };
        assert!(hint.contains("f66726ee3788d811 (a) rounded"), "{hint}");
    }
}

#[test]
fn digits_that_fit_in_both_bases_are_refused() {
    let member = |id: &str| json!({ "id": id, "name": "", "peer_urls": [url(id)], "is_learner": false });
    let cluster: Evidence =
        from(json!({ "lists": [{ "members": [member("10"), member("a")], "removed_ids": ["c"] }] }));
    let members = vec![MemberId(10), MemberId(16)];
    assert_eq!(stop(&cluster, "10"), Err(Error::AmbiguousMember { text: "10".into(), members }));
    assert!(stop(&cluster, "0x10").is_ok());
    assert_eq!(stop(&cluster, "c"), Err(Error::IdRemoved { id: MemberId(12) }));
}

#[test]
fn a_trailing_slash_is_refused_with_its_fix() {
    let add = Question::Add { peer_urls: vec![url("d") + "/"], is_learner: true };
    let verdict = check(&evidence("a* b c", "3.6.14"), &add, &AdviceOptions::default()).unwrap();
    assert_eq!(verdict.etcd_error.as_deref(), Some("etcdserver: given member URLs are invalid"));
    assert_says(&verdict.instead, "\"https://d.example.test:2380\"");
}

#[test]
fn updating_a_learner_is_unsafe_where_it_drops_the_flag() {
    for (release, safe) in [("3.4.45", false), ("3.5.30", false), ("3.5.31", true), ("3.6.11", false), ("3.6.12", true)]
    {
        let verdict = ask("a* b | c", release, "update c x");
        assert_eq!((verdict.etcd_accepts, verdict.safe), (Some(true), Some(safe)), "{release}");
        assert_eq!(verdict.after.map(|votes| votes.voters), Some(2));
    }
    assert_eq!(ask_with(list_only("a b | c"), "update c x", json!({ "assume_up": true })).safe, None);
}

#[test]
fn a_downgrade_goes_one_minor_and_needs_everyone() {
    assert_eq!(ask("a* b c", "3.6.14", "downgrade v3.5").answer, Answer::Fine);
    assert_eq!(answers(&ask("a* b c!", "3.6.14", "downgrade 3.5")), (Some(true), Some(false), Answer::Blocked));
    assert_says(&ask("a* b c", "3.7.1", "downgrade 3.5").instead, "to 3.6 first");
    assert_eq!(ask("a* b c", "3.4.23", "downgrade 3.3").etcd_accepts, Some(false));
}

/// Once one is enabled, 3.5 exits at its next start. 3.4's applier panics on the entry that ends it.
#[test]
fn enabling_a_downgrade_is_accepted_by_3_5_and_unsafe() {
    let verdict = ask("a* b c", "3.5.33", "downgrade 3.4");
    assert_eq!(answers(&verdict), (Some(true), Some(false), Answer::Blocked));
    assert_says(&verdict.instead, "--next-cluster-version-compatible");
}

#[test]
fn the_patch_of_a_downgrade_is_dropped_from_a_request_and_named_in_a_change() {
    assert_eq!(ask("a* b c", "3.6.14", "downgrade 3.5.33").answer, Answer::Fine);
    let change = Change::EnableDowngrade { target: Version::new(3, 5, 33) };
    let verdict = check(&evidence("a* b c", "3.6.14"), &Question::Propose { change }, &AdviceOptions::default());
    assert_says(&verdict.unwrap().instead, "Ask for 3.5.0");
}

#[test]
fn unknown_roles_are_each_tried() {
    let without_roles = |cluster| {
        let mut sources = list_only(cluster);
        sources["lists"][0]["members"].as_array_mut().unwrap().iter_mut().for_each(|m| m["is_learner"] = json!(null));
        ask_with(sources, "stop a", json!({ "assume_up": true }))
    };
    // Two voters and a learner look like three voters.
    assert_eq!((without_roles("a b c").safe, without_roles("a b c").before), (None, None));
    assert_eq!(without_roles("a b c d").safe, Some(true));
}

#[test]
fn nothing_is_safe_while_the_list_is_in_doubt() {
    let mut disagreeing = sources("a* b c", "3.6.14");
    disagreeing["lists"].as_array_mut().unwrap().push(notation::list("a b", "other", "live"));
    assert_eq!(ask_with(disagreeing.clone(), "stop b", json!({})).safe, None);
    disagreeing["lists"][1]["reported_by"] = json!(id("a"));
    assert_eq!(ask_with(disagreeing, "stop b", json!({})).safe, Some(false));

    let mut outdated = sources("a* b c d", "3.6.14");
    outdated["lists"][0] = notation::list("a b c", "members", "live");
    assert_eq!(ask_with(outdated.clone(), "stop b", json!({})).safe, None);
    outdated["lists"] = json!([]);
    assert_eq!(ask_with(outdated, "stop b", json!({})).answer, Answer::Unknown);
    assert_eq!(ask("a b c", "3.6.14", "stop b").safe, Some(false), "no leader");
}

#[test]
fn a_joint_change_needs_a_live_majority_on_both_sides() {
    let member = |id: u64| Member::new(id, [format!("node{id}")]).named(format!("n{id}"));
    let cluster = Cluster::from_members(Rules::service(Version::new(1, 0, 0)), [1, 2, 3].map(member)).unwrap();
    let seen = Observations::new([1, 2, 3].map(Observation::up)).with_leader(MemberId(1));
    let joint = |out: &[u64], new: &[u64]| {
        let removals = out.iter().map(|&id| Change::Remove { id: MemberId(id) });
        let changes = removals.chain(new.iter().map(|&id| Change::Add { member: member(id) })).collect();
        check_cluster(&cluster, &seen, &Question::Propose { change: Change::EnterJoint { changes } }).unwrap()
    };
    let dead_side = joint(&[1, 2, 3], &[4, 5]);
    assert_eq!((answers(&dead_side), dead_side.etcd_error), ((Some(false), Some(false), Answer::Blocked), None));
    let swap = joint(&[3], &[4]);
    assert_eq!((swap.answer, swap.after.unwrap().failure_tolerance), (Answer::Fine, Some(0)));
}

/// Every line of notation with these marks, up to the order of the followers.
fn clusters(voters: usize, marks: &[&str]) -> Vec<Vec<String>> {
    let mut patterns = vec![vec![]];
    for _ in 1..voters {
        let grow =
            |p: &Vec<usize>| (p.last().map_or(0, |&m| m)..marks.len()).map(|m| [&p[..], &[m]].concat()).collect();
        patterns = patterns.iter().flat_map::<Vec<_>, _>(grow).collect();
    }
    let follower = |(at, &mark): (usize, &usize)| format!("v{}{}", at + 1, marks[mark]);
    let words =
        |pattern: &Vec<usize>| ["v0*".into()].into_iter().chain(pattern.iter().enumerate().map(follower)).collect();
    patterns.iter().map(words).collect()
}

/// Tries every health of those not asked, and answers if all agree. `edit` gives who is up of the next voters.
fn model(voters: &[String], edit: impl Fn(Vec<bool>) -> Vec<bool>) -> Option<bool> {
    let majority = |up: &[bool]| 2 * up.iter().filter(|&&up| up).count() > up.len();
    // There is a leader, so if the silent would be too many to allow one, their silence proves nothing.
    let may_be_up: Vec<bool> = voters.iter().map(|word| !word.ends_with(['!', '?'])).collect();
    // Nor do missing names, if etcd would have refused to add so many voters that have not started.
    let is_named: Vec<bool> = voters.iter().map(|word| !word.ends_with('?')).collect();
    let marks: &[char] = match () {
        () if majority(&may_be_up) => &['_'],
        () if majority(&is_named) || voters.len() == 2 => &['_', '!'],
        () => &['_', '!', '?'],
    };
    let unknown: Vec<usize> = (0..voters.len()).filter(|&at| voters[at].ends_with(marks)).collect();
    let safe_if = |bits: usize| {
        let mut up = may_be_up.clone();
        unknown.iter().enumerate().for_each(|(bit, &at)| up[at] = bits >> bit & 1 == 1);
        majority(&up) && majority(&edit(up))
    };
    let outcomes: Vec<bool> = (0..1 << unknown.len()).map(safe_if).collect();
    outcomes.iter().all(|&safe| safe == outcomes[0]).then_some(outcomes[0])
}

#[test]
fn safe_agrees_with_a_count_of_votes_on_every_small_cluster() {
    let mut seen = std::collections::BTreeMap::new();
    for voters in (1..=7).flat_map(|size| clusters(size, &["", "!", "?", "_"])) {
        let text = format!("{} | l", voters.join(" "));
        let evidence = evidence(&text, "3.7.1");
        let options = from(json!({ "max_learners": 2, "via": "v0" }));
        let (cluster, observations) = observe(&evidence, &options).unwrap();
        let mut compare = |asked: &str, expected: Option<bool>| {
            let verdict = check(&evidence, &question(asked), &options).unwrap();
            assert_eq!(verdict.safe, expected, "{asked} in {text}");
            assert_eq!(answers(&check_cluster(&cluster, &observations, &question(asked)).unwrap()), answers(&verdict));
            *seen.entry(expected).or_insert(0) += 1;
        };
        compare("add new", model(&voters, |up| [up, vec![false]].concat()));
        compare("promote l", model(&voters, |up| [up, vec![true]].concat()));
        for unchanged in ["add-learner new", "remove l", "stop l"] {
            compare(unchanged, model(&voters, |up| up));
        }
        for at in (0..voters.len()).filter(|&at| at == 0 || voters[at][2..] != voters[at - 1][2..]) {
            let member = id(&format!("v{at}"));
            compare(&format!("remove {member}"), model(&voters, |up| [&up[..at], &up[at + 1..]].concat()));
            compare(&format!("stop {member}"), model(&voters, |up| [&up[..at], &[false], &up[at + 1..]].concat()));
        }
    }
    assert!(seen.len() == 3 && seen.values().all(|&count| count > 300), "{seen:?}");
}

/// What an operator would have been told before each request that a real etcd answered.
#[test]
fn predicts_the_recorded_replies() {
    let mut compared = 0;
    for folder in common::children(common::fixtures()).into_iter().filter(|f| f.join("refusals.jsonl").exists()) {
        for record in common::json_lines(folder.join("refusals.jsonl")) {
            let (state, request, answer) = (&record["state"], &record["request"], &record["answer"]);
            let members = state["members"].as_array().unwrap();
            let is_member = members.iter().any(|member| member["id"] == request["id"]);
            let urls = request["body"]["peerURLs"].as_array().cloned().unwrap_or_default();
            let question = match request["op"].as_str().unwrap() {
                "add" => {
                    json!({ "kind": "add", "peer_urls": urls, "is_learner": request["body"]["isLearner"] == true })
                }
                "update" if is_member => json!({ "kind": "update", "member": request["id"], "peer_urls": urls }),
                kind @ ("remove" | "promote") if is_member => json!({ "kind": kind, "member": request["id"] }),
                _ => continue,
            };
            // These replies come from the clock, which the verdict lists as an assumption.
            let message = answer["message"].as_str().unwrap_or_default();
            let is_recent = state["secondsSinceLastChange"].as_f64().unwrap() < 5.5 && message == UNHEALTHY;
            if is_recent
                || ["ID already exist", "member not found", "server stopped"].iter().any(|m| message.ends_with(m))
            {
                continue;
            }

            let listed = |m: &Value| json!({ "id": m["id"], "name": m["name"], "peer_urls": m["peerURLs"], "is_learner": m["isLearner"] });
            let sources = json!({ "lists": [{ "members": members.iter().map(listed).collect::<Value>() }] });
            let down: Value = members.iter().filter(|m| m["up"] == false).map(|m| m["id"].clone()).collect();
            let flags = state["flags"].to_string();
            let limit = flags.split_once("max-learners=").map(|(_, rest)| rest[..1].parse::<u32>().unwrap());
            let options = json!({
                "via": state["asked"], "etcd_version": folder.file_name().unwrap().to_str(), "max_learners": limit,
                "assume_up": true, "down": down, "no_strict_reconfig_check": flags.contains("strict-reconfig-check=false"),
            });
            let verdict = check(&from(sources), &from(question), &from(options)).unwrap();
            // The recordings have no log positions, so most promotions rightly stay open.
            if request["op"] == "promote" && verdict.etcd_accepts.is_none() {
                continue;
            }
            assert_eq!(verdict.etcd_accepts, Some(answer["accepted"] == true), "{record}\n{verdict:#?}");
            if !message.is_empty() && request["op"] != "promote" {
                assert_eq!(verdict.etcd_error.as_deref(), Some(message), "{record}");
            }
            compared += 1;
        }
    }
    assert!(compared > 350, "{compared}");
}

fn answer(sources: &Value, text: &str) -> Answer {
    ask_with(sources.clone(), text, json!({})).answer
}

#[test]
fn nothing_is_safe_while_either_of_two_clusters_may_be_meant() {
    let both = notation::with_rival(sources("a* b c", "3.6.14"), "w* x y z", ("x", "b"));
    for text in ["remove b", "stop b", "remove y", "add-learner e", "downgrade 3.5"] {
        let verdict = ask_with(both.clone(), text, json!({}));
        assert_eq!((verdict.safe, verdict.answer), (None, Answer::Unknown), "{text}");
        assert_says(&verdict.reasons, "more than one cluster");
    }
    let squatted = notation::with_rival(sources("a* b c_", "3.6.14"), "c*", ("c", "c"));
    assert_eq!(answer(&squatted, "remove c"), Answer::Fine);

    // Tables have no cluster ID.
    let mut tables = sources("a* b c", "3.6.14");
    tables["lists"][0]["reported_by"] = json!(id("a"));
    let mut other = notation::list("x y z", "other", "live");
    other["cluster_id"] = json!(null);
    tables["lists"].as_array_mut().unwrap().push(other);
    assert_eq!(answer(&tables, "stop b"), Answer::Unknown);
}

#[test]
fn a_corrupt_member_is_no_vote_to_rely_on() {
    let three = notation::with_alarm("a* b c", "c", "CORRUPT");
    let answers = ["stop b", "remove b", "add-learner d", "stop c", "remove c"].map(|text| answer(&three, text));
    assert_eq!(answers, [Answer::Blocked, Answer::Blocked, Answer::Unknown, Answer::Fine, Answer::Fine]);
    assert_eq!(answer(&notation::with_alarm("a* b c d e", "c", "CORRUPT"), "stop b"), Answer::Unknown);
    let mut nameless = three;
    nameless["endpoints"][0]["errors"] = json!(["alarm:CORRUPT "]);
    assert_eq!(answer(&nameless, "remove c"), Answer::Unknown);

    let full = ask_with(notation::with_alarm("a* b c", "c", "NOSPACE"), "stop b", json!({}));
    assert_eq!(full.answer, Answer::Fine);
    assert_says(&full.reasons, "NOSPACE");
}

#[test]
fn a_list_in_which_nobody_leads_is_in_doubt() {
    let table = |cluster: &str, leader: Option<usize>, term: u64| {
        let mut sources = sources(cluster, "3.6.14");
        for (at, row) in sources["endpoints"].as_array_mut().unwrap().iter_mut().enumerate() {
            if leader != Some(at) && row["answered"] == true {
                (row["leader"], row["raft_term"]) = (json!(null), json!(term));
            }
        }
        answer(&sources, "stop c")
    };
    assert_eq!(table("a* b c", Some(0), 2), Answer::Fine);
    assert_eq!(table("a*_ b c d e", None, 2), Answer::Fine, "the leader was not asked");
    assert_eq!(table("a* b c", None, 2), Answer::Unknown);
    assert_eq!(table("a! b c d e", None, 2), Answer::Fine, "three remain, whether or not a leads");
    assert_eq!(table("a! b c", None, 2), Answer::Unknown, "a may lead, or may just have died");
    assert_eq!(table("a* b c", Some(0), 3), Answer::Unknown, "the leader's term is over");
}

#[test]
fn lag_has_absolute_bounds_that_a_busy_cluster_keeps() {
    for (committed, applied, expected) in [
        (5_000_000, 10, Answer::Blocked),
        (5_000_000, 4_994_999, Answer::Blocked),
        (4_600_000, 4_600_000, Answer::Blocked),
        (4_950_000, 4_950_000, Answer::Blocked),
        (4_995_000, 4_990_000, Answer::Fine),
    ] {
        assert_eq!(answer(&notation::with_progress("a* b c", committed, applied), "stop b"), expected, "{applied}");
        let promotion = ask_with(notation::with_progress("a* b | c", committed, applied), "promote c", json!({}));
        assert_eq!((promotion.etcd_accepts, promotion.answer), (Some(true), expected), "{applied}");
    }
}
