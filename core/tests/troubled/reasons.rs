//! Reasons are values, and the sentences are made from them.

use crate::*;

const CLUSTERS: [&str; 12] = [
    "a* b c",
    "a* b c!",
    "a* b! c!",
    "a b! c!",
    "a b c",
    "a! b! c!",
    "a* b c~",
    "a* b c_",
    "a* b c?",
    "a* b c | l?",
    "a* b",
    "a*! b c",
];

#[test]
fn an_answer_has_causes_exactly_if_it_is_not_fine() {
    let hold = |context: String, answer, causes: &[Cause], reasons: &[String]| {
        assert_eq!(causes.is_empty(), answer == Answer::Fine, "{context}: {causes:?}");
        assert!(causes.iter().all(|cause| reasons.contains(&cause.message)), "{context}");
    };
    for (cluster, release) in CLUSTERS.into_iter().flat_map(|cluster| [(cluster, "3.4.23"), (cluster, "3.6.14")]) {
        let evidence = evidence(cluster, release);
        let report = status_of(&evidence);
        assert_eq!(report.causes.is_empty(), report.answer == Answer::Fine, "{cluster}");
        for text in
            ["add d", "add-learner d", "remove a", "remove b", "promote b", "update b x", "stop a b", "downgrade 3.5"]
        {
            let it = verdict(&evidence, text);
            hold(format!("{text} in {cluster}"), it.answer, &it.causes, &it.reasons);
            assert!(it.remedies.iter().map(|remedy| &remedy.message).eq(&it.instead));
            assert!(it.assumed.iter().map(|assumption| &assumption.message).eq(&it.assumptions));
        }
        for goal in [
            json!({ "kind": "add", "newcomer": format!("d={}", url("d")) }),
            json!({ "kind": "remove", "member": "b" }),
            json!({ "kind": "version", "version": "3.6" }),
            json!({ "kind": "version", "version": "4.0" }),
        ] {
            let it = plan_for(&evidence, goal.clone());
            hold(format!("{goal} in {cluster}"), it.answer, &it.causes, &it.reasons);
            assert!(it.remedies.iter().map(|remedy| &remedy.message).eq(&it.instead));
            assert!(it.assumed.iter().map(|assumption| &assumption.message).eq(&it.assumptions));
        }
    }
}

#[test]
fn causes_and_remedies_name_their_members() {
    let add = ask("a* b c!", "3.6.14", "add d");
    assert_eq!(codes(&add.causes), [CauseCode::UnhealthyCluster, CauseCode::WouldLoseQuorum]);
    assert!(add.causes.iter().all(|cause| cause.members == ids("c")));
    let remedies: Vec<_> = add.remedies.into_iter().map(|remedy| (remedy.code, remedy.members)).collect();
    assert_eq!(remedies, [(RemedyCode::StartMember, ids("c")), (RemedyCode::AddAsLearner, vec![])]);
}

#[test]
fn with_the_quorum_lost_no_advice_is_to_remove_a_member() {
    let evidence = evidence("a b! c! | l!", "3.6.14");
    let advice = status_of(&evidence).findings.into_iter().map(|finding| finding.advice);
    let advice: Vec<String> = advice.chain(verdict(&evidence, "add d").instead).collect();
    assert!(!advice.is_empty() && advice.iter().all(|advice| !advice.contains("remove")), "{advice:#?}");
}

#[test]
fn members_come_in_order_of_name_and_namesakes_with_their_ids() {
    let mut sources = sources("a* b c! d e f! g!", "3.6.14");
    assert_says(
        &[finding(&status_of(&from(sources.clone())).findings, FindingCode::FragileQuorum).advice.clone()],
        "c, f and g",
    );
    sources["lists"][0]["members"][2]["name"] = json!("b");
    let plan = plan_for(&from(sources), json!({ "kind": "remove", "member": id("c") }));
    assert_says(&[plan.steps[0].description.clone()], &format!("Remove b ({})", id("c")));
}

#[test]
fn what_is_true_of_a_release_stays_in_the_background_until_it_bears_on_the_goal() {
    let evidence = evidence("a* b c!", "3.5.21");
    let background = status_of(&evidence).findings.into_iter().filter(|finding| finding.background).map(|it| it.code);
    assert_eq!(Vec::from_iter(background), [FindingCode::KnownBug, FindingCode::StoresUnchecked]);
    let upgrade = plan_for(&evidence, json!({ "kind": "version", "version": "3.6" }));
    assert!(!finding(&upgrade.findings, FindingCode::StoresUnchecked).background);
}
