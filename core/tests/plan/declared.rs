//! A declared cluster: its file, and the way to it.

use raft_roster::inspect::*;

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
