//! Texts that come in pieces, and that are longer than what is held.

use raft_roster::inspect::{FindingCode as Code, TextReader};

use crate::{log, posted, read, refusal, troubles};

#[test]
fn pieces_of_any_size_give_the_same() {
    let text = format!("🙂 $ x\r\r\n{}\r\n{}", posted("talos-members.txt"), log("never-added.3.6-json"));
    let wide: Vec<u8> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, size) in [text.as_bytes(), &wide].into_iter().flat_map(|bytes| [1, 3, 1000].map(|size| (bytes, size))) {
        let mut reader = TextReader::new("log");
        bytes.chunks(size).for_each(|piece| reader.feed(piece).unwrap());
        assert_eq!(reader.finish().unwrap(), read(&text));
    }
}

#[test]
fn nuls_and_a_long_line_spoil_nothing() {
    let (healthy, removed) = (log("healthy.3.5-json"), log("removed.3.5-json"));
    let (nuls, long) = ("\0".repeat(3 << 20), "x".repeat(9 << 20));
    let text = format!("{nuls}{healthy}{{\"level\":\"in{nuls}{long}\n{removed}");
    assert!(troubles(&text).contains(&Code::MemberRemoved));
    let line = |text: &str| read(text).messages.iter().find(|message| message.kind == "removed").unwrap().line;
    assert_eq!(line(&text), line(&removed) + healthy.lines().count() as u64 + 1);
    assert!(refusal(format!("{}{nuls}", posted("v2-member-list.txt"))).contains("binary"));
}

#[test]
fn outputs_and_line_numbers_outlast_the_window() {
    let list = posted("v2-member-list.txt") + "\n";
    let round = format!("{list}{}\n", "x".repeat(9000));
    let text = round.repeat(500);
    assert_eq!(read(&text).lists, read(&list).lists);
    let last = text.lines().count() + 1;
    assert!(refusal(text + "isLeader=true").contains(&format!("line {last}:")));
}

#[test]
fn a_cut_member_list_in_a_long_log_is_a_note() {
    let cut = &posted("join-failure-3.3.txt")[..200];
    assert!(refusal(cut).contains("cut off"));
    assert!(
        read(format!("{}{cut}", log("removed.3.5-json"))).notes.iter().any(|note| note.message.contains("cut off"))
    );
}
