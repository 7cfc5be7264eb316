//! The output of a loop.

use crate::{read, report};

const LIST: &str = "\
f66726ee3788d811, started, a, http://a:2380, http://a:2379, false
4ad6cde25ee330d5, started, b, http://b:2380, http://b:2379, false
9ad6cde25ee330d7, started, c, http://c:2380, http://c:2379, false
";
const A: &str = "http://a:2379, f66726ee3788d811, 3.5.21, 20 kB, true, false, 2, 9, 9, \n";
const B: &str = "http://b:2379, 4ad6cde25ee330d5, 3.5.21, 20 kB, false, false, 2, 9, 9, \n";
const C: &str = "http://c:2379, 9ad6cde25ee330d7, 3.5.21, 20 kB, false, false, 2, 9, 9, \n";
const NO_C: &str = "Failed to get the status of endpoint http://c:2379 (context deadline exceeded)\n";

/// Whether a, b and c are up after many rounds of one kind and one of another.
fn up(before: &[&str], last: &[&str]) -> [Option<bool>; 3] {
    let members = report(format!("{LIST}{}{}", before.concat().repeat(300), last.concat())).members;
    ["a", "b", "c"].map(|name| members.iter().find(|member| member.name.as_deref() == Some(name)).unwrap().up)
}

#[test]
fn the_last_round_stands() {
    let (yes, no) = (Some(true), Some(false));
    for date in ["", "Sun Mar  2 10:00:00 UTC 2025\n"] {
        assert_eq!(up(&[date, A, B, C], &[date, NO_C, A, B]), [yes, yes, no]);
        assert_eq!(up(&[date, A, B, C], &[date, A, B, NO_C]), [yes, yes, no]);
        assert_eq!(up(&[date, NO_C, A, B], &[date, A, B, C]), [yes, yes, yes]);
        assert_eq!(up(&[date, A, B, C], &[date, A, B]), [yes, yes, None]);
    }
    assert_eq!(up(&["--\n", A, B], &["--\n", C, A, B]), [yes, yes, yes]);
}

#[test]
fn lists_that_differ_are_a_history_only_in_a_loop() {
    let shorter: String = LIST.split_inclusive('\n').take(2).collect();
    let evidence = read(format!("{}{shorter}{A}{B}", [LIST, A, B, C].concat().repeat(300)));
    assert_eq!(evidence.lists, read(&shorter).lists);
    assert!(evidence.notes[0].message.contains("different earlier"));
    assert_eq!(read(format!("{LIST}--\n{LIST}--\n{shorter}")).lists.len(), 2);
}

#[test]
fn localhost_on_three_machines_is_no_loop() {
    let local = [(A, "//a"), (B, "//b"), (C, "//c")].map(|(row, host)| row.replace(host, "//127.0.0.1"));
    assert_eq!(read(local.concat()).endpoints.len(), 3);
}
