//! A joiner's own log, as its settings.

use raft_roster::inspect::{FindingCode as Code, JoinOptions, JoinSettings, JoinVerdict, check_join, read_settings};

use crate::{log, posted, read};

fn judge(text: &str, settings: &JoinSettings) -> JoinVerdict {
    check_join(&read(text), settings, &JoinOptions::default()).unwrap()
}

#[test]
fn the_log_alone_says_why_it_did_not_join() {
    for format in ["3.4-json", "3.5-json", "3.6-json", "3.6-console", "3.7-json"] {
        for (scenario, code) in [
            ("never-added", Code::MemberCountUnequal),
            ("added-at-another-url", Code::PeerUrlsUnmatched),
            ("name-not-listed", Code::NameNotListed),
            ("wiped-new", Code::DataLost),
            ("removed", Code::MemberRemoved),
        ] {
            let verdict = judge(&log(&format!("{scenario}.{format}")), &JoinSettings::default());
            assert_eq!((verdict.will_join, verdict.findings[0].code), (Some(false), code), "{scenario}.{format}");
        }
        let release = read(log(&format!("healthy.{format}"))).settings.unwrap().image_tag.unwrap();
        assert_eq!(release[..3], format[..3]);
    }
}

#[test]
fn a_log_is_also_a_source_of_settings() {
    let text = posted("settings-in-log.txt");
    let verdict = judge(&text, &read_settings("log", text.as_bytes()).unwrap());
    assert_eq!(verdict, judge(&text, &JoinSettings::default()));
    assert_eq!(verdict.findings[0].code, Code::MemberCountUnequal);
    assert!(!verdict.flags["initial-cluster"].contains("kb-etcd-4"));
}

#[test]
fn etcd_3_3_is_judged_by_later_rules_and_never_promised_success() {
    let (text, manifest) = (posted("join-failure-3.3.txt"), posted("join-failure-3.3.yaml"));
    let verdict = |manifest: &str| judge(&text, &read_settings("etcd.yaml", manifest.as_bytes()).unwrap());
    let wrong = verdict(&manifest);
    assert!(wrong.will_join == Some(false) && wrong.findings[0].message.contains("cp-2"), "{wrong:#?}");
    assert!(wrong.findings.iter().any(|found| found.message.contains("rules of etcd 3.3 are not known")));
    assert_eq!(verdict(&manifest.replace(",cp-3=", ",cp-2=https://192.0.2.4:2380,cp-3=")).will_join, None);
}
