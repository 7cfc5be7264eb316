//! What a failed request, or an answer to another question, proves about a member.

use crate::*;

const VERSION: &str = r#"{"etcdserver":"3.6.4","etcdcluster":"3.6.0"}"#;

fn http(status: u16, body: &str) -> Response {
    Response::Http { status, body: body.into(), cluster_id_header: None }
}

/// The list of a, b and c, and these replies from each of them.
fn asked(replies: &[(Request, Response)]) -> Evidence {
    let mut evidence: Evidence = from(json!({ "lists": [list("a b c", "members", "live")] }));
    for (name, (request, response)) in
        ["a", "b", "c"].into_iter().flat_map(|name| replies.iter().map(move |r| (name, r)))
    {
        evidence.merge(read_reply(&Reply::new(client_url(name), *request, 5, response.clone())));
    }
    evidence
}

#[test]
fn an_answer_to_version_shows_that_a_member_is_reachable_and_no_more() {
    let denied = r#"{"code":3,"message":"etcdserver: user name is empty"}"#;
    for (refusal, cause) in
        [(http(404, "404 page not found"), CauseCode::WrongProtocol), (http(400, denied), CauseCode::AccessDenied)]
    {
        let evidence = asked(&[(Request::Version, http(200, VERSION)), (Request::Status, refusal)]);
        let a = member(&status_of(&evidence), "a").clone();
        assert_eq!((a.reachable.holds, a.in_touch.holds, a.reliable.holds, a.up), (Some(true), None, None, None));
        assert_eq!(a.reachable.source, Some(client_url("a")));
        let stop = verdict(&evidence, "stop a");
        assert_eq!((stop.answer, codes(&stop.causes)), (Answer::Unknown, vec![cause, CauseCode::HealthUnknown]));
    }
}

#[test]
fn a_fault_of_ours_is_unknown_with_its_cause_and_never_a_lost_quorum() {
    for (error, cause) in [
        ("remote error: tls: certificate required", CauseCode::TlsFailed),
        ("x509: certificate signed by unknown authority", CauseCode::TlsFailed),
        ("Server disconnected without sending a response.", CauseCode::WrongProtocol),
        ("dial tcp 192.0.2.1:2379: connect: connection refused", CauseCode::NoAnswer),
    ] {
        let mut evidence = asked(&[(Request::Status, Response::Failed { error: error.into() })]);
        if cause != CauseCode::NoAnswer {
            evidence.merge(from(json!({ "disks": [{ "source": "data", "member_id": id("a"), "commit_index": 9 }] })));
        }
        let (report, plan) = (status_of(&evidence), plan_to_add(&evidence));
        assert_eq!((report.answer, report.causes[0].code), (Answer::Unknown, cause), "{error}");
        assert!(report.members.iter().all(|member| member.up.is_none()), "{error}");
        assert_eq!((plan.answer, plan.causes[0].code, plan.recovery), (Answer::Unknown, cause, None), "{error}");
        assert_eq!(plan.causes[0].members, ids("a b c"));
    }
}

#[test]
fn a_leader_that_the_others_follow_is_not_down_for_want_of_an_answer() {
    let evidence = evidence("a*! b c", "3.6.14");
    let report = status_of(&evidence);
    assert_eq!((report.answer, report.leader), (Answer::Fine, Some(id("a"))));
    assert_eq!((member(&report, "a").up, member(&report, "a").in_touch.basis), (None, Basis::MayLead));
    assert_eq!(verdict(&evidence, "stop b").answer, Answer::Unknown);
}

#[test]
fn one_member_without_a_leader_does_not_speak_for_those_that_were_not_asked() {
    let evidence = evidence("a b_ c_", "3.6.14");
    assert_eq!(status_of(&evidence).answer, Answer::Unknown);
    assert_eq!(plan_to_add(&evidence).recovery, None);
}

#[test]
fn a_reply_from_a_shared_url_belongs_only_to_the_member_that_it_names() {
    const SERVICE: &str = "https://etcd.example.test:2379";
    let mut sources = altered("a* b c", &[json!({ "endpoint": SERVICE, "binary_version": "3.5.33" })]);
    for listed in sources["lists"][0]["members"].as_array_mut().unwrap() {
        listed["client_urls"].as_array_mut().unwrap().push(json!(SERVICE));
    }
    // The balancer sent /version to another member than the status, and a third request to none.
    let endpoints = sources["endpoints"].as_array_mut().unwrap();
    endpoints.insert(0, json!({ "endpoint": SERVICE, "answered": true, "binary_version": "3.6.14" }));
    endpoints.push(json!({ "endpoint": SERVICE, "answered": false }));
    let report = status_of(&from(sources.clone()));
    let a = member(&report, "a");
    assert_eq!((a.binary_version.as_ref().unwrap().minor(), a.up), (5, Some(true)));

    sources["endpoints"].as_array_mut().unwrap().drain(2..4);
    let stop = verdict(&from(sources), "stop a");
    assert_eq!((stop.answer, stop.causes[0].code), (Answer::Unknown, CauseCode::SharedClientUrl));
}

#[test]
fn a_status_without_a_list_shows_every_endpoint() {
    let report = status_of(&report("status-without-list"));
    assert_eq!((report.answer, report.leader), (Answer::Unknown, "4205714cdfe14ed9".parse().ok()));
    assert_eq!(Vec::from_iter(report.members.iter().map(|member| member.up)), [Some(true); 2]);
    let failed: Vec<_> = report.other_endpoints.iter().map(|it| (it.endpoint.as_deref(), it.answered)).collect();
    assert_eq!(failed, [(Some("https://192.0.2.153:2379"), Some(false))]);
    assert!(report.summary.contains("2 members agree"), "{}", report.summary);
}

#[test]
fn former_members_that_3_5_0_lists_are_not_to_be_started() {
    let evidence = report("ghost-members");
    let report = status_of(&evidence);
    assert_eq!(codes(&report.causes), [CauseCode::ZombieMember]);
    assert_eq!(report.causes[0].members.len(), 8);
    assert!(!has_finding(&report, FindingCode::MemberDown) && !has_finding(&report, FindingCode::QuorumLost));
    let plan = plan_to_add(&evidence);
    assert_eq!((plan.answer, plan.recovery), (Answer::Blocked, None));
}
