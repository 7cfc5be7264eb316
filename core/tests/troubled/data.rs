//! Members whose keys differ, and busy ones that only seem to.

use crate::*;

fn at(revision: u64, applied: u64, committed: u64) -> Value {
    json!({ "revision": revision, "applied_index": applied, "raft_index": committed })
}

fn divergence(evidence: &Evidence) -> Option<(FindingCode, Vec<raft_roster::MemberId>)> {
    let is_about_keys = |it: &Finding| matches!(it.code, FindingCode::DataDiverged | FindingCode::DataMayDiffer);
    status_of(evidence).findings.into_iter().find(is_about_keys).map(|finding| (finding.code, finding.members))
}

#[test]
fn the_odd_member_is_named_and_only_its_removal_is_safe() {
    let evidence = report("revisions-diverge");
    let report = status_of(&evidence);
    let m3 = member(&report, "m3");
    assert_eq!((codes(&report.causes), &report.causes[0].members), (vec![CauseCode::DataDiverged], &vec![m3.id]));
    assert_eq!((m3.in_touch.holds, m3.reliable.holds, report.failure_tolerance), (Some(true), Some(false), Some(0)));
    let answers = ["remove m1", "stop m2", "add-learner z", "remove m3"].map(|text| verdict(&evidence, text).answer);
    assert_eq!(answers, [Answer::Blocked, Answer::Blocked, Answer::Blocked, Answer::Fine]);

    let replace =
        plan_for(&evidence, json!({ "kind": "replace", "member": "m3", "newcomer": "z=https://192.0.2.9:2380" }));
    assert_eq!((replace.steps[0].action, replace.steps[0].member_id), (Action::Remove, Some(m3.id)));
}

#[test]
fn without_a_majority_no_member_is_blamed_or_may_go() {
    let evidence = from(altered("a* b", &[at(9_000, 9_500, 9_500), at(2_000, 9_500, 9_500)]));
    assert_eq!(divergence(&evidence), Some((FindingCode::DataDiverged, ids("a b"))));
    assert_eq!(["remove a", "remove b"].map(|text| verdict(&evidence, text).safe), [Some(false); 2]);
}

#[test]
fn a_small_difference_is_proven_only_by_a_second_reading_of_the_lower_revision() {
    let three = |c| from(altered("a* b c", &[at(500, 900, 900), at(500, 900, 900), at(c, 900, 900)]));
    assert_eq!(divergence(&three(497)), Some((FindingCode::DataMayDiffer, ids("c"))));
    assert_eq!(verdict(&three(497), "remove a").answer, Answer::Unknown);
    assert_eq!(divergence(&three(503)), Some((FindingCode::DataDiverged, ids("c"))));
}

#[test]
fn two_members_that_are_caught_in_one_write_do_not_confirm_each_other() {
    let live = |revision, age_ms: u64| {
        let mut status = at(revision, 900, 900);
        status["age_ms"] = age_ms.into();
        status
    };
    let mut together = altered("a* b c", &[live(500, 7), live(500, 8), live(501, 7)]);
    assert_eq!(divergence(&from(together.clone())), Some((FindingCode::DataMayDiffer, ids("c"))));
    let busy = altered("a* b c", &[at(500, 900, 900), at(500, 900, 900), at(504, 903, 903)]);
    assert_eq!(divergence(&from(busy)), Some((FindingCode::DataMayDiffer, ids("c"))));

    let again = altered("a* b c", &[live(500, 2), live(500, 2), live(501, 2)])["endpoints"].take();
    together["endpoints"].as_array_mut().unwrap().extend(again.as_array().unwrap().clone());
    assert_eq!(divergence(&from(together)), Some((FindingCode::DataDiverged, ids("c"))));
}

/// etcd reads the revision, then the commit index, then the applied index, and goes on applying in between.
#[test]
fn a_healthy_cluster_under_writes_never_has_diverged_data() {
    let mut seed = 7_u64;
    let mut below = |bound: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) % bound
    };
    for _ in 0..3_000 {
        let (mut now, most) = (1_000_000, [2, 30, 900][below(3) as usize]);
        let mut read = || {
            now += 1 + below(most);
            let revision = now - 40;
            now += below(most);
            at(revision, now, now + below(most))
        };
        let evidence = from(altered("a* b c", &[read(), read(), read()]));
        assert!(divergence(&evidence).is_none_or(|(code, _)| code != FindingCode::DataDiverged), "{evidence:?}");
    }
}

#[test]
fn hashes_prove_it_only_at_one_revision() {
    let with_hashes = |text: String| {
        let mut evidence = evidence("a* b c", "3.6.14");
        evidence.merge(read_text("hashkv", text.as_bytes()).unwrap());
        divergence(&evidence)
    };
    let as_json = |revisions: [u64; 3], hashes: [u32; 3]| {
        let row = |((name, revision), hash): ((&str, u64), u32)| {
            let header = json!({ "member_id": id(name).0, "revision": revision });
            json!({ "Endpoint": client_url(name), "HashKV": { "header": header, "hash": hash, "compact_revision": -1 } })
        };
        ["a", "b", "c"].into_iter().zip(revisions).zip(hashes).map(row).collect::<Value>().to_string()
    };
    assert_eq!(with_hashes(as_json([9; 3], [1, 2, 1])), Some((FindingCode::DataDiverged, ids("b"))));
    assert_eq!(with_hashes(as_json([9; 3], [1; 3])), None);
    assert_eq!(with_hashes(as_json([9, 10, 11], [1, 2, 3])), None);

    // The second is from `--rev`, which a reply before 3.6 does not show.
    assert_eq!(with_hashes(as_json([9; 3], [1; 3]) + "\n" + &as_json([9; 3], [2; 3])), None);

    // 3.6 prints the revision, and not the compaction that may have fallen between two members.
    let at_9 = |(name, hash)| format!("{}, {hash}, 9\n", client_url(name));
    let compacted = [("a", 1084519789), ("b", 1084519789), ("c", 77777777)].map(at_9).concat();
    assert_eq!(with_hashes(compacted), Some((FindingCode::DataMayDiffer, ids("c"))));

    let simple = |hashes: [u32; 3]| {
        ["a", "b", "c"].iter().zip(hashes).map(|(m, hash)| format!("{}, {hash}\n", client_url(m))).collect()
    };
    assert_eq!(with_hashes(simple([1084519789, 1084519789, 77777777])), Some((FindingCode::DataMayDiffer, ids("c"))));
    assert_eq!(with_hashes(simple([1084519789, 2084519789, 77777777])), None);
}

#[test]
fn an_alarm_is_one_finding_however_many_report_it() {
    let alarm = json!({ "errors": [format!("memberID:{} alarm:NOSPACE ", id("c").0)] });
    let report = status_of(&from(altered("a* b c", &[alarm.clone(), alarm.clone(), alarm])));
    assert_eq!(Vec::from_iter(report.findings.iter().map(|finding| finding.code)), [FindingCode::NospaceAlarm]);
}
