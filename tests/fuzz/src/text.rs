//! etcdctl's output, etcd's logs and its HTTP replies.

use raft_roster::inspect::{Evidence, Reply, Request, Response, TextReader, read_reply, read_text};

use crate::input::{self, PART};
use crate::{advice, recordings};

const REPLIES: u8 = 1;
const ALSO_UTF_16: u8 = 2;
const ALSO_IN_PIECES: u8 = 3;

/// Each request, with the file that holds its recorded reply.
const REQUESTS: [(Request, &str); 6] = [
    (Request::MemberList, "gateway-member-list.json"),
    (Request::Status, "gateway-status.json"),
    (Request::Health, "endpoint-health.json"),
    (Request::Version, "peer-version.json"),
    (Request::PeerMembers, "peer-members.json"),
    (Request::DowngradeEnabled, "peer-downgrade-enabled.txt"),
];

/// Reads a paste or a series of replies, and asks for advice. Neither the encoding of a paste nor its pieces matter.
pub fn run(input: &[u8]) -> bool {
    let ([question, form], text) = input::choices(input);
    let read = if form == REPLIES { Ok(replies(text)) } else { read_text("paste", text) };
    if let (ALSO_UTF_16, Ok(text), false) = (form, str::from_utf8(text), text.contains(&0)) {
        let wide: Vec<u8> = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes).collect();
        assert_eq!(read_text("paste", &wide), read);
    }
    if form == ALSO_IN_PIECES {
        let mut reader = TextReader::new("paste");
        let fed = text.chunks(usize::from(question) + 1).try_for_each(|piece| reader.feed(piece));
        assert_eq!(fed.and_then(|()| reader.finish()).ok(), read.clone().ok());
    }
    let Ok(evidence) = read else { return false };
    for list in &evidence.lists {
        assert!(list.members[0].id.0 != 0 && list.members.is_sorted_by(|a, b| a.id < b.id), "{list:?}");
    }
    advice::ask(&evidence, question);
    true
}

/// A part is three choices and a body.
fn replies(parts: &[u8]) -> Evidence {
    let mut evidence = Evidence::default();
    for part in input::split(parts, PART) {
        let &[request, status, host, ref body @ ..] = part else { continue };
        let body = String::from_utf8_lossy(body).into_owned();
        let response = match *input::pick(&[200, 404, 503, 0], status) {
            0 => Response::Failed { error: body },
            status => Response::Http { status, body, cluster_id_header: (host > 127).then(|| "c1".into()) },
        };
        let reply = Reply::new(format!("http://m{host}:2379"), input::pick(&REQUESTS, request).0, 0, response);
        let read = read_reply(&reply);
        assert_eq!(read.endpoints.len(), 1);
        evidence.merge(read);
    }
    evidence
}

/// For each scenario, a list and the endpoints' state in one of their forms, and the replies; and the logs of failed starts.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (scenario, choice) in recordings::scenarios().zip(0_u8..) {
        let forms = ["member-list", "endpoint-status", "endpoint-health"];
        let outputs = forms.map(|form| recordings::files_in(&scenario, |name| name.starts_with(form)));
        let paste = outputs.iter().filter(|all| !all.is_empty()).flat_map(|all| input::pick(all, choice).clone());
        seeds.push(input::seed([choice, choice % 2 * ALSO_UTF_16], [paste.collect()]));

        let replies = REQUESTS.iter().zip(0..).flat_map(|((_, file), request)| {
            let bodies = recordings::files_in(&scenario, |name| name == *file);
            bodies.into_iter().map(move |body| [vec![request, 0, 1], body].concat())
        });
        seeds.push(input::seed([choice, REPLIES], replies));
    }
    let forms = recordings::files_in("tests/fixtures/etcdctl-forms", |_| true);
    seeds.extend(forms.into_iter().chain(logs()).map(|text| input::seed([15, 0], [text])));
    let reports = recordings::files_in("tests/fixtures/reports", |name| name.ends_with(".txt"));
    let ansible = |text: &Vec<u8>| {
        format!("ok: [m1] => {:#}", serde_json::json!({ "stdout": String::from_utf8_lossy(text) })).into_bytes()
    };
    let wrapped: Vec<_> = reports.iter().map(ansible).chain(TOOLS.map(Vec::from)).collect();
    let texts = reports.into_iter().chain(wrapped).chain(ends_of_logs());
    seeds.extend(texts.map(|text| input::seed([15, ALSO_IN_PIECES], [text])));
    // libFuzzer grows inputs to the size of the longest seed, and runs the fewer for it.
    seeds.retain(|seed| seed.len() < 8192);
    seeds
}

/// What `talosctl etcd status` and `k0s etcd member-list` print.
const TOOLS: [&str; 2] = [
    "NODE MEMBER DB SIZE IN USE LEADER RAFT INDEX RAFT TERM RAFT APPLIED INDEX LEARNER PROTOCOL STORAGE ERRORS\n\
    m1 e5353879bd69bfdd 21 MB 6.0 MB (29.08%) e5353879bd69bfdd 9 4 9 false 3.6.4 3.6.0",
    r#"{"members":{"":"https://m2:2380","m1":"https://m1:2380"}}"#,
];

/// The start and the last lines of each provoked log, in the two formats that are not JSON.
fn ends_of_logs() -> impl Iterator<Item = Vec<u8>> {
    let logs = recordings::files(|name| name.ends_with("capnslog.log") || name.ends_with("console.log"));
    logs.into_iter().map(|log| {
        let log = String::from_utf8(log).unwrap();
        let lines: Vec<&str> =
            log.lines().filter(|line| !line.starts_with('\t') && !line.contains("go.etcd.io")).collect();
        let start = lines.iter().filter(|line| line.contains("starting an etcd server") || line.contains("name = "));
        start.chain(&lines[lines.len().saturating_sub(8)..]).copied().collect::<Vec<_>>().join("\n").into_bytes()
    })
}

/// The recorded log lines that name a cluster.
fn logs() -> impl Iterator<Item = Vec<u8>> {
    let files = recordings::files(|name| name == "startup-errors.jsonl").concat();
    let starts = serde_json::Deserializer::from_slice(&files).into_iter::<serde_json::Value>().map(Result::unwrap);
    let lines: Vec<_> = starts.flat_map(|start| start["log"].as_array().unwrap().clone()).collect();
    let lines = lines.into_iter().map(|line| line.as_str().map_or_else(|| line.to_string(), String::from));
    lines.filter(|line| line.contains("ClusterID") || line.contains("mismatch")).map(String::into_bytes)
}
