//! The row `log`: a gigabyte of a real member's log, read by us and searched by grep. Both are timed in processor time.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::process::Command;

use cpu_time::ThreadTime;
use raft_roster::inspect::TextReader;

use crate::Result;

const BYTES: usize = 1_000_000_000;
/// A start, changes of members, and a peer that goes down. It is repeated, and the fault comes once at the end.
const FILLER: &str = "target/fixtures/logs/peer-came-back.3.6-json.log";
const FAULT: &str = "target/fixtures/logs/removed.3.6-json.log";

pub fn write(directory: &Path) -> Result<()> {
    fs::create_dir_all(directory)?;
    let (mut file, filler) = (File::create(directory.join("log"))?, fs::read(FILLER)?);
    (0..BYTES / filler.len()).try_for_each(|_| file.write_all(&filler))?;
    Ok(file.write_all(&fs::read(FAULT)?)?)
}

pub fn read(directory: &Path) -> Result<f64> {
    let start = ThreadTime::now();
    let (mut file, mut reader, mut piece) =
        (File::open(directory.join("log"))?, TextReader::new("log"), vec![0; 64 << 10]);
    while let length @ 1.. = file.read(&mut piece)? {
        reader.feed(&piece[..length])?;
    }
    let is_found = reader.finish()?.messages.iter().any(|message| message.kind == "removed");
    if is_found { Ok(start.elapsed().as_nanos() as f64) } else { Err("the removal was not found".into()) }
}

pub fn grep(directory: &Path) -> Result<f64> {
    let script = r#"TIMEFORMAT="%3U %3S"; time grep -c "permanently removed" "$0""#;
    let output = Command::new("bash").args(["-c", script]).arg(directory.join("log")).env("LC_ALL", "C").output()?;
    if !output.status.success() {
        return Err("grep did not find the removal".into());
    }
    String::from_utf8(output.stderr)?.split_whitespace().map(|seconds| Ok(seconds.parse::<f64>()? * 1e9)).sum()
}
