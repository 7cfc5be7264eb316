//! Measures the core and etcd's Go code on the same work. See `docs/performance.md`.
//!
//! - `roster-bench usual|scale GO_WORKER JSON_FILE [ROW...]` runs a table, or some of its rows.
//! - `roster-bench WORK MEMBERS REMOVED DIRECTORY` is our worker, and the Go one takes the same
//!   arguments. A worker prints the nanoseconds of one operation and its peak memory in KiB.

mod log;
mod work;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use serde_json::json;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

struct Table {
    rows: &'static [Row],
    rounds: usize,
    file_mib: usize,
}

struct Row {
    name: &'static str,
    work: &'static str,
    members: usize,
    removed: usize,
    /// How many times faster than etcd, or than grep, we mean to be.
    goal: Option<f64>,
}

const fn row(name: &'static str, work: &'static str, members: usize, removed: usize, goal: Option<f64>) -> Row {
    Row { name, work, members, removed, goal }
}

const USUAL: &[Row] = &[
    row("validate", "validate", 5, 0, Some(8.0)),
    row("cycle", "cycle", 5, 0, Some(2.0)),
    row("guard", "guard", 5, 0, Some(30.0)),
    row("bootstrap", "bootstrap", 5, 0, Some(4.0)),
    row("go-cycle", "bolt-cycle", 5, 0, Some(1.0)),
    row("go-cycle-100k", "bolt-cycle", 5, 100_000, Some(100.0)),
    row("wal", "wal", 5, 0, Some(5.0)),
    row("log", "log", 5, 0, Some(0.2)),
];

const SCALE: &[Row] = &[
    row("validate-70", "validate", 70, 0, None),
    row("cycle-70", "cycle", 70, 0, None),
    row("guard-70", "guard", 70, 0, None),
    row("bootstrap-70", "bootstrap", 70, 0, None),
    row("go-cycle-70", "bolt-cycle", 70, 0, None),
    row("go-cycle-1m", "bolt-cycle", 5, 1_000_000, None),
    row("wal-5gb", "wal", 5, 0, None),
    row("backend-5gb", "backend", 5, 0, None),
];

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let done = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["usual", go, json, ref only @ ..] => {
            table(Table { rows: USUAL, rounds: 5, file_mib: 512 }, go, json.as_ref(), only)
        }
        ["scale", go, json, ref only @ ..] => {
            table(Table { rows: SCALE, rounds: 1, file_mib: 5120 }, go, json.as_ref(), only)
        }
        [work, members, removed, directory] => work::run(work, members, removed, directory.as_ref()),
        _ => Err("usage: roster-bench usual|scale GO_WORKER JSON_FILE [ROW...]".into()),
    };
    done.inspect_err(|why| eprintln!("{why}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn table(Table { rows, rounds, file_mib }: Table, go: &str, json: &Path, only: &[&str]) -> Result<()> {
    if let Some(name) = only.iter().find(|&&name| rows.iter().all(|row| row.name != name)) {
        return Err(format!("there is no row {name:?}").into());
    }
    let mut results = Vec::new();
    println!(
        "{:14} {:>15} {:>15} {:>8} {:>5} {:>9} {:>9}",
        "", "ours, ns", "etcd, ns", "faster", "goal", "ours, MiB", "etcd, MiB"
    );
    for row in rows.iter().filter(|row| only.is_empty() || only.contains(&row.name)) {
        let scratch = Scratch(json.with_extension(format!("files-{}", std::process::id())));
        let worker = |program: &Path, work: &str, size: usize| {
            output(Command::new(program).args([work, &row.members.to_string(), &size.to_string()]).arg(&scratch.0))
        };
        if matches!(row.work, "wal" | "backend") {
            worker(go.as_ref(), &format!("write-{}", row.work), file_mib)?;
        }
        if row.work == "log" {
            log::write(&scratch.0)?;
        }
        let (peer, peers_work) =
            if row.work == "log" { (std::env::current_exe()?, "grep") } else { (go.into(), row.work) };
        let (program, work) = match row.work {
            "bolt-cycle" => (go.into(), "binding-cycle"),
            work => (std::env::current_exe()?, work),
        };
        // The sides take turns, so that a busy spell falls on both.
        let (mut ours, mut etcd) = (Vec::new(), Vec::new());
        for _ in 0..rounds {
            ours.push(sample(&worker(&program, work, row.removed)?)?);
            etcd.push(sample(&worker(&peer, peers_work, row.removed)?)?);
        }
        let [(ours_ns, ours_mib), (etcd_ns, etcd_mib)] = [ours, etcd].map(summary);
        let (name, ratio) = (row.name, etcd_ns / ours_ns);
        let goal = row.goal.map_or(String::new(), |goal| format!("{goal}x"));
        let note = if row.goal.is_some_and(|goal| ratio < goal) { "  short of the goal" } else { "" };
        println!("{name:14} {ours_ns:15.1} {etcd_ns:15.1} {ratio:7.2}x {goal:>5} {ours_mib:9.0} {etcd_mib:9.0}{note}");
        results.push(json!({"name": name, "ours_ns": ours_ns, "etcd_ns": etcd_ns}));
    }
    Ok(std::fs::write(json, serde_json::to_string_pretty(&results)? + "\n")?)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().map_err(|why| format!("{command:?}: {why}"))?;
    if output.status.success() {
        Ok(String::from_utf8(output.stdout)?)
    } else {
        Err(format!("{command:?} failed").into())
    }
}

fn sample(line: &str) -> Result<(f64, f64)> {
    let (ns, kib) = line.trim().split_once(' ').ok_or_else(|| format!("a worker printed {line:?}"))?;
    Ok((ns.parse()?, kib.parse::<f64>()? / 1024.0))
}

/// The median time and the largest memory.
fn summary(mut samples: Vec<(f64, f64)>) -> (f64, f64) {
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    (samples[samples.len() / 2].0, samples.iter().map(|sample| sample.1).fold(0.0, f64::max))
}

/// A directory that is deleted when its row ends.
struct Scratch(PathBuf);

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
