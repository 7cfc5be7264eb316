//! Kubernetes' StorageVersion and its migrate tool.

use raft_roster::inspect::*;
use raft_roster::*;
use serde_json::json;

use crate::notation::*;

#[test]
fn encodings_are_common_only_if_all_agree_and_safe_only_if_all_can_read() {
    let (old, new) = (Encodings::new("a", "v1", &["v1"]), Encodings::new("b", "v2", &["v1", "v2"]));
    let rolling = check_encodings(&[old.clone(), new.clone()], &["v1".into()]).unwrap();
    assert_eq!((rolling.all_read_writes, rolling.all_read_stored), (Some(false), Some(true)));
    assert_eq!((rolling.common_encoding_version, rolling.unreadable[0].member.as_str()), (None, "a"));

    let rolled = check_encodings(&[old, new, Encodings::new("a", "v2", &["v2"])], &["v1".into()]).unwrap();
    assert_eq!((rolled.all_read_writes, rolled.all_read_stored), (Some(true), Some(false)));
    assert_eq!((rolled.common_encoding_version.as_deref(), rolled.answer), (Some("v2"), Answer::Blocked));
    assert_eq!(check_encodings(&[], &[]).unwrap().answer, Answer::Unknown);
    assert!(check_encodings(&[Encodings::new("a", "v2", &["v1"])], &[]).is_err());
}

const BUNDLED: &str = "3.0.17 3.1.20 3.2.32 3.3.17 3.4.18 3.5.3";

/// The steps, or the refusal.
fn migrate_with(bundled: &str, version_file: Option<&str>, target: &str) -> Result<String> {
    let (target, storage) = target.split_once('/').unwrap_or((target, "etcd3"));
    let plan = plan_migration(&from(json!({
        "version_file": version_file, "has_data": true, "target_version": target, "target_storage": storage,
        "bundled_versions": Vec::from_iter(bundled.split(' ')),
    })))?;
    let steps = plan.steps.iter().map(|step| format!("{:?} {}", step.action, step.version));
    Ok(plan.refusal.unwrap_or(steps.collect::<Vec<_>>().join(", ")))
}

fn run(version: &str) -> String {
    format!("Start {version}, Probe {version}, Stop {version}")
}

#[test]
fn migration_follows_the_kubernetes_tool() {
    let migrate = |version_file, target| migrate_with(BUNDLED, version_file, target).unwrap();
    assert_eq!(migrate(Some("3.4.18/etcd2\n"), "3.5.3-0"), "WriteVersionFile 3.5.3");
    assert_eq!(
        migrate(Some("3.2.1/etcd3"), "3.5.3"),
        format!("{}, {}, WriteVersionFile 3.5.3", run("3.3.17"), run("3.4.18"))
    );
    assert!(migrate(Some("3.5.3/etcd3"), "3.4.18").ends_with("Backup 3.5.3, Restore 3.4.18, WriteVersionFile 3.4.18"));
    for (version_file, target, refusal) in [
        (None, "3.5.3", "missing version.txt"),
        (Some("3.0.17/etcd2"), "3.5.3", "etcd2 storage to etcd3"),
        (Some("3.0.17/etcd3"), "2.3.7", "3.x to 2.x"),
        (Some("3.5.3/etcd3"), "3.3.17", "only rollbacks to the previous minor"),
        (Some("3.5.3/etcd3"), "3.7.0", "no later minor"),
        (Some("3.5.3/etcd3"), "4.0.0", "for ever"),
        (Some("3.5.4/etcd3"), "3.4.18", "no etcd-3.5.4"),
        (Some("3.5.3/etcd3"), "3.4.19", "no etcd-3.4.19"),
    ] {
        assert!(migrate(version_file, target).contains(refusal), "{version_file:?} to {target}");
    }
}

#[test]
fn the_next_release_is_the_one_listed_after_the_last_of_a_line() {
    let migrate = |bundled| migrate_with(bundled, Some("3.3.1/etcd3"), "3.5.3").unwrap();
    assert_eq!(migrate("3.3.1 3.3.17 3.4.3 3.4.18 3.5.3"), format!("{}, WriteVersionFile 3.5.3", run("3.4.3")));
    for dead_end in ["3.3.1 3.3.17", "3.4.18 3.5.3"] {
        assert!(migrate(dead_end).contains("no later minor"), "{dead_end}");
    }
}

#[test]
fn a_step_within_etcd_2_leaves_etcd2_storage() {
    let refusal = migrate_with("2.0.1 2.1.1 2.2.1 2.3.7", Some("2.0.1/etcd3"), "2.3.7").unwrap();
    assert!(refusal.contains("etcd2 storage to etcd3"));
}

#[test]
fn an_empty_directory_only_gets_its_version_file() {
    let plan =
        plan_migration(&from(json!({ "target_version": "3.5.3", "target_storage": "etcd2", "bundled_versions": [] })));
    let descriptions = Vec::from_iter(plan.unwrap().steps.into_iter().map(|step| step.description));
    assert_eq!(descriptions, ["Write 3.5.3/etcd2 to version.txt."]);
}

#[test]
fn what_the_tool_cannot_parse_is_an_error() {
    for version_file in ["", "3.5.3", "3.5/etcd3", "3.5.3/etcd4", "3.5.3/ etcd3", "3.5.3/etcd3/"] {
        assert!(
            matches!(migrate_with(BUNDLED, Some(version_file), "3.5.3"), Err(Error::Malformed { .. })),
            "{version_file}"
        );
    }
    assert!(matches!(migrate_with(BUNDLED, None, "3.5"), Err(Error::InvalidVersion { .. })));
    assert!(matches!(migrate_with(BUNDLED, None, "3.5.3/etcd4"), Err(Error::InvalidArgument { .. })));
}
