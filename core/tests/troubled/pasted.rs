//! Terminal sessions in which a later command changes what the earlier ones mean.

use crate::*;

const LIST: &str = "\
1111111111111111, started, a, http://192.0.2.1:2380, http://192.0.2.1:2379, false
2222222222222222, started, b, http://192.0.2.2:2380, http://192.0.2.2:2379, false
3333333333333333, started, c, http://192.0.2.3:2380, http://192.0.2.3:2379, false";
const STATUS: &str = "\
http://192.0.2.1:2379, 1111111111111111, 3.5.21, 20 kB, true, false, 2, 12, 12,
http://192.0.2.2:2379, 2222222222222222, 3.5.21, 20 kB, false, false, 2, 12, 12,
http://192.0.2.3:2379, 3333333333333333, 3.5.21, 20 kB, false, false, 2, 12, 12,";
const LEARNER: &str = "4444444444444444, unstarted, , http://192.0.2.4:2380, , true";
const C: u64 = 0x3333_3333_3333_3333;

fn session(parts: &[&str]) -> Evidence {
    read_text("paste", parts.join("\n").as_bytes()).unwrap()
}

fn first_lines(text: &str, count: usize) -> String {
    text.lines().take(count).collect::<Vec<_>>().join("\n")
}

#[test]
fn a_listed_alarm_counts_in_every_form_until_it_is_disarmed() {
    let forms = [
        format!("memberID:{C} alarm:CORRUPT "),
        format!("memberID:{C}  alarm:CORRUPT"),
        json!({ "header": { "member_id": 1 }, "alarms": [{ "memberID": C, "alarm": 2 }] }).to_string(),
        json!({ "header": {}, "alarms": [{ "memberID": C.to_string(), "alarm": "CORRUPT" }] }).to_string(),
        format!(
            "\"ClusterID\" : 14841639068965178418\n\"MemberID\" : {C}\n\"MemberID\" : {C}\n\"AlarmType\" : CORRUPT"
        ),
    ];
    for alarm in forms {
        let mut apart = session(&[LIST, STATUS]);
        apart.merge(session(&[&alarm]));
        for evidence in [session(&[LIST, STATUS, "$ etcdctl alarm list", &alarm]), apart] {
            assert_eq!(verdict(&evidence, "stop b").answer, Answer::Blocked, "{alarm}");
            let findings = status_of(&evidence).findings;
            assert_eq!((findings[0].code, &findings[0].members[..]), (FindingCode::CorruptAlarm, &[C.into()][..]));
        }
        let cleared = session(&[LIST, STATUS, "$ etcdctl alarm list", &alarm, "$ etcdctl alarm disarm", &alarm]);
        assert_eq!(verdict(&cleared, "stop b").answer, Answer::Fine, "{alarm}");
    }
    assert!(has_finding(&status_of(&session(&["alarm:NOSPACE"])), FindingCode::NospaceAlarm));
}

#[test]
fn nothing_is_safe_by_a_list_from_before_a_change() {
    let line = |change: &str| format!("Member {change} cluster 12b05698f9e81d32");
    let (added, promoted) = (line("4444444444444444 added to"), line("4444444444444444 promoted in"));
    let (removed, updated) = (line("3333333333333333 removed from"), line("3333333333333333 updated in"));
    for parts in [
        &[LIST, STATUS, &added][..],
        &[LIST, STATUS, &removed],
        &[&removed, LIST, STATUS],
        &[LIST, STATUS, &updated],
        &[LIST, LEARNER, STATUS, &promoted],
    ] {
        let verdict = verdict(&session(parts), "stop b");
        assert_eq!(
            (verdict.answer, codes(&verdict.causes)),
            (Answer::Unknown, vec![CauseCode::ListInDoubt]),
            "{parts:?}"
        );
    }
    let undone = line("4444444444444444 removed from");
    for parts in [&[&added, LIST, LEARNER, STATUS][..], &[&updated, LIST, STATUS], &[LIST, STATUS, &added, &undone]] {
        assert_eq!(verdict(&session(parts), "stop b").answer, Answer::Fine, "{parts:?}");
    }

    let members = ["a", "b", "c", "d"].iter().zip(1..).map(|(name, at)| format!("{name}=http://192.0.2.{at}:2380"));
    let members = format!("--initial-cluster={}", members.collect::<Vec<_>>().join(","));
    let settings = JoinSettings::from_args(["--name=d", "--initial-cluster-state=existing", &members]);
    let joins = |parts: &[&str]| check_join(&session(parts), &settings, &JoinOptions::default()).unwrap().will_join;
    assert_eq!(
        [joins(&[LIST]), joins(&[LIST, &added]), joins(&[&added, LIST, LEARNER])],
        [Some(false), None, Some(true)]
    );
}

#[test]
fn a_member_that_a_second_round_lacks_is_not_counted_as_up() {
    let health = [1, 2, 3].map(|at| format!("http://192.0.2.{at}:2379 is healthy: took = 2ms")).join("\n");
    for round in [STATUS, &health] {
        for (answers, answer) in [(3, Answer::Fine), (2, Answer::Unknown), (1, Answer::Fine)] {
            let evidence = session(&[LIST, round, "$ !!", &first_lines(round, answers)]);
            assert_eq!(verdict(&evidence, "stop b").answer, answer, "{answers} of {round}");
        }
    }
}

#[test]
fn missing_names_do_not_prove_the_quorum_lost_beside_a_leader() {
    let nameless =
        [2, 3].map(|at| format!("{}, unstarted, , http://192.0.2.{at}:2380, , false", at.to_string().repeat(16)));
    let list = [first_lines(LIST, 1), nameless.join("\n")].join("\n");
    let leading = first_lines(STATUS, 1);
    assert_eq!(status_of(&session(&[&list, &leading])).answer, Answer::Unknown);
    let leaderless = format!("{} etcdserver: no leader", leading.replace("true", "false"));
    assert!(has_finding(&status_of(&session(&[&list, &leaderless])), FindingCode::QuorumLost));
}

#[test]
fn hidden_addresses_make_no_zombies() {
    let with_host = |host: &str| {
        let list = [1, 2, 3].iter().fold(LIST.to_owned(), |list, at| list.replace(&format!("192.0.2.{at}"), host));
        let report = status_of(&session(&[&list]));
        [FindingCode::ZombieMember, FindingCode::QuorumInOnePlace].map(|code| has_finding(&report, code))
    };
    for host in ["<redacted>", "x.x.x.x", "10.0.XX.XX", "***", "xxx", "REDACTED"] {
        assert_eq!(with_host(host), [false; 2], "{host}");
    }
    assert_eq!(with_host("x.example.test"), [true; 2]);
}
