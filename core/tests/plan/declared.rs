//! A declared cluster: its file, and the way to it.

use raft_roster::inspect::*;
use serde_json::json;

use crate::notation::*;
use crate::outline::*;

const FILE: &str = "\
version: 3.10
members:
  - name: a
    peer-urls: [https://a.example.test:2380]
    zone: east
  - name: '007'
    peer-urls: https://b.example.test:2380, https://b.example.test:2390
spares:
  - { name: s, peer-urls: ['https://s.example.test:2380'], zone: \"w\u{e9}st\\e\" }
";

fn read(text: &str) -> raft_roster::Result<DeclaredCluster> {
    read_declared("cluster.yaml", text.as_bytes())
}

#[test]
fn a_file_is_read_as_text_however_it_was_saved() {
    let declared = read(FILE).unwrap();
    assert_eq!(declared.version.as_deref(), Some("3.10"));
    let urls = ["https://b.example.test:2380", "https://b.example.test:2390"];
    assert_eq!(declared.members[1], DeclaredMember::new("007", urls));
    assert_eq!(declared.spares[0].zone.as_deref(), Some("w\u{e9}st\u{1b}"));

    let windows = format!("\u{feff}---\n{FILE}").replace('\n', "\r\n");
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(&windows).unwrap(), declared);
    assert_eq!(read_declared("cluster.yaml", &wide).unwrap(), declared);
    assert!(declared.to_yaml().chars().all(|c| c == '\n' || (' '..='~').contains(&c)));
    assert_eq!(read(&declared.to_yaml()).unwrap(), declared);
}

#[test]
fn the_manuals_file_is_read() {
    let page = include_str!("../../../docs/planning.md");
    let declared = read(page.split("```yaml").nth(1).unwrap().split("```").next().unwrap()).unwrap();
    assert_eq!((declared.zone_of("m1", &[]), declared.spares.len()), (Some("east"), 1));
}

#[test]
fn a_zone_is_found_by_peer_url_before_name() {
    let declared = read(FILE).unwrap();
    assert_eq!(declared.zone_of("s", &["http://a.example.test:2380".into()]), Some("east"));
    assert_eq!(declared.zone_of("a", &[]), Some("east"));
    assert_eq!((declared.zone_of("007", &[]), declared.zone_of("x", &[])), (None, None));
}

#[test]
fn a_slip_in_a_file_is_named() {
    for (right, wrong, cause) in [
        ("spares:", "spare:", "the file has the unknown key \"spare\""),
        ("zone: east", "peer_urls: x", "item 1 of \"members\" has the unknown key \"peer_urls\""),
        ("  - name: '007'", "    name: '007'", "the key \"name\" is given twice"),
        ("spares:", "members:", "the key \"members\" is given twice"),
        ("spares:", "---\nspares:", "more than one YAML document"),
        ("name: s,", "name: a,", "the name \"a\" is given twice"),
        ("s.example.test", "0.0.0.0", "which no peer can dial"),
        ("name: s,", "name: 's=t',", "cannot be a member's name"),
        ("name: s,", "", "item 1 of \"spares\" has no \"name\""),
        ("https://s.", "http://a.", "\"a\" and \"s\" have the same host and port"),
        ("[https://a.example.test:2380]", "[]", "\"a\" has no peer URL"),
        ("3.10", "latest", "latest"),
        ("zone: east", "zone: [east]", "must be a single value"),
        ("zone: east", "zone: {{ zone }}", "a template"),
        (FILE, "version: 3.6", "lists no member"),
        (FILE, "# nothing", "it is empty"),
    ] {
        let error = read(&FILE.replace(right, wrong)).unwrap_err().to_string();
        assert!(error.contains(cause) && error.contains("cluster.yaml"), "{error}");
    }
}

/// The goal of a file with these members.
fn declare(names: &str, version: Option<&str>) -> Goal {
    let mut declared = DeclaredCluster::default();
    declared.members = names.split(' ').map(|name| DeclaredMember::new(name, [url(name)])).collect();
    (declared.source, declared.version) = ("my cluster.yaml".into(), version.map(String::from));
    declared.goal()
}

#[test]
fn a_cluster_meets_its_own_declaration() {
    for sources in [sources("b a* c", "3.5.21"), listed("a b c"), mixed(["3.6.1", "3.6.2", "3.6.2"], json!({}))] {
        let declared = status(&from(sources.clone()), &AdviceOptions::default()).unwrap().declared().unwrap();
        assert_eq!(Vec::from_iter(declared.members.iter().map(|it| it.name.as_str())), ["a", "b", "c"]);
        assert_eq!(outline(&plan_for(&sources, &read(&declared.to_yaml()).unwrap().goal())), "");
    }
    let nameless = status(&evidence("a* b c?", "3.6.14"), &AdviceOptions::default()).unwrap();
    assert!(nameless.declared().unwrap_err().to_string().contains("has no name yet"));
}

#[test]
fn the_members_come_first_and_a_newcomer_starts_on_the_line_that_runs() {
    let lone = at_version(sources("a*", "3.5.33"), "3.5.0");
    let plan = plan_for(&lone, &declare("a b c", Some("3.6.14")));
    assert!(outline(&plan).starts_with("add-learner b, start b 3.5.33, wait b, promote b, add-learner c"));
    assert_eq!(plan.steps.iter().filter(|step| step.action == Action::SwapBinary).count(), 3);
    assert_eq!(plan.resume.unwrap(), "roster apply '--file=my cluster.yaml'");

    let patched = plan_for(&at_version(sources("a* b c", "3.6.11"), "3.6.0"), &declare("a b c d", Some("3.6.14")));
    assert!(outline(&patched).contains("start d 3.6.14") && !outline(&patched).contains("swap-binary d"));
}

#[test]
fn a_member_that_is_down_is_started_unless_it_is_lost() {
    let down = sources("a* b c!", "3.6.14");
    assert_eq!(outline(&plan_for(&down, &declare("a b c", Some("3.6")))), "start c");
    let lost = |text: &str| json!({ "advice": { "lost": [text] } });
    assert_eq!(outline(&plan_with(&down, "members a b c", lost("c"))), format!("remove c, {}", join("c")));
    assert_eq!(outline(&plan_with(&down, "add c", lost("c"))), format!("remove c, {}", join("c")));
    assert_eq!(plan_with(&down, "version 3.7", lost("c")).causes[0].code, CauseCode::DataLost);

    let (cluster, mut seen) = service("1.0.0");
    seen.members[2].up = Some(false);
    let plan = plan_cluster(&cluster, &seen, &goal("members n1 n2 n3"), &from(lost("n3"))).unwrap();
    assert_eq!(outline(&plan), format!("remove n3, {}", join("n3")));
}

#[test]
fn the_successor_of_a_lost_member_is_not_replaced_in_turn() {
    let healthy = sources("a* b c", "3.6.14");
    let lost = |text: String| json!({ "advice": { "lost": [text] } });
    assert_eq!(outline(&plan_with(&healthy, "members a b c", lost(id("former").to_string()))), "");
    let by_name = plan_with(&healthy, "members a b c", lost("c".into()));
    assert_eq!(by_name.answer, Answer::Blocked);
    assert_says(&by_name.reasons, "c is named as lost, and yet is in touch");
    assert!(plan(&from(healthy), &goal("members a b c"), &from(lost("d".into()))).is_err());
}

#[test]
fn the_file_of_another_cluster_is_refused_unless_it_has_a_member_as_a_spare() {
    let ours = sources("a* b c", "3.6.14");
    let Goal::Declared { cluster: mut theirs, .. } = declare("d e f", None) else { unreachable!() };
    for goal in [theirs.goal(), Goal::Recover { cluster: Some(theirs.clone()), marks: String::new() }] {
        let plan = plan_for(&ours, &goal);
        assert_eq!((plan.answer, plan.steps.len()), (Answer::Blocked, 0));
        assert_says(&plan.reasons, "may describe another cluster");
    }
    theirs.spares = vec![DeclaredMember::new("a", [url("a")])];
    assert!(outline(&plan_for(&ours, &theirs.goal())).starts_with("add-learner d"));
}

#[test]
fn a_list_that_is_right_does_not_hide_a_member_that_is_down() {
    let plan = plan_for(&sources("a* b c!", "3.6.14"), &goal("members a b c"));
    assert_eq!((outline(&plan).as_str(), plan.findings[0].code), ("", FindingCode::MemberDown));
}

#[test]
fn an_invalid_url_is_refused_with_the_name_of_its_file() {
    let members = read_text("list", b"a000000000000001, started, a, https://a.example.test:2380, , false").unwrap();
    let declared = read(&FILE.replace("s.example.test:2380", "s.example.test").replace("3.10", "3.6")).unwrap();
    let error =
        raft_roster::inspect::plan(&members, &declared.goal(), &PlanOptions::default()).unwrap_err().to_string();
    assert!(error.contains("\"cluster.yaml\"") && error.contains("https://s.example.test"), "{error}");
}
