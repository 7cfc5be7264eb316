//! Ansible's results, which hold what a command printed as strings in JSON.

use serde_json::Value;

use super::paste::{self, Paste};
use super::{Collector, Damage, read_next};

/// How many results may be inside each other.
const MOST_DEPTH: usize = 4;

/// Reads each command's output in the value, and says whether there was any.
pub(super) fn read(value: &Value, collector: &mut Collector) -> Result<bool, Damage> {
    let mut outputs = Vec::new();
    collect(value, &mut outputs);
    if outputs.is_empty() {
        return Ok(false);
    }
    if collector.depth == MOST_DEPTH {
        return Err(format!("more than {MOST_DEPTH} of Ansible's results are inside each other"));
    }
    collector.depth += 1;
    for output in outputs {
        // Each result is from another host, rather than from another round.
        collector.end_rounds();
        let number = collector.line;
        let lines = output.split(['\n', '\r']).map(|line| match collector.log.take(number, line.as_bytes()) {
            true => "log\n".into(),
            false => paste::clean(line) + "\n",
        });
        let (text, numbers) = (lines.collect::<String>(), [number]);
        let mut paste = Paste::new(&text, &numbers);
        while paste.peek().is_some() {
            read_next(&mut paste, collector)?;
        }
        collector.end_rounds();
    }
    collector.depth -= 1;
    Ok(true)
}

fn collect(value: &Value, outputs: &mut Vec<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, outputs)),
        // A log entry has a `msg` too.
        Value::Object(fields) if !fields.contains_key("level") => {
            // The `debug` module prints a variable under its whole name, such as `result.stdout`.
            let field = |name: &str| fields.iter().find(|(key, _)| key.rsplit('.').next() == Some(name));
            let text = |name: &str| text(field(name)?.1);
            let (errors, output) =
                (text("stderr").or_else(|| text("stderr_lines")), text("stdout").or_else(|| text("stdout_lines")));
            match (errors, output.or_else(|| text("msg"))) {
                (None, None) => fields.values().for_each(|inner| collect(inner, outputs)),
                (errors, output) if !fields.contains_key("results") => {
                    outputs.push(format!("{}\n{}", errors.unwrap_or_default(), output.unwrap_or_default()));
                }
                _ => collect(&value["results"], outputs),
            }
        }
        _ => {}
    }
}

/// A string, a list of lines, or JSON that Ansible has parsed.
fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(lines) if lines.iter().all(Value::is_string) => {
            Some(lines.iter().filter_map(Value::as_str).collect::<Vec<_>>().join("\n"))
        }
        Value::Array(_) | Value::Object(_) => Some(value.to_string()),
        _ => None,
    }
}
