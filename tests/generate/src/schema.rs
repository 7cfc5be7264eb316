//! The JSON forms and the error table, for those who read our JSON without a binding.

use anyhow::Result;
use raft_roster::ErrorCode;
use serde_json::{Value, json};

use crate::model::Api;
use crate::output::File;

pub fn files(api: &Api) -> Result<Vec<File>> {
    let errors = ErrorCode::ALL.iter().map(error).collect();
    let contents = api.modules.iter().map(|module| (module.name, &module.schema)).chain([("errors", &errors)]);
    Ok(contents
        .map(|(name, content)| File::new(format!("tests/schema/{name}.json"), format!("{content:#}\n")))
        .collect())
}

fn error(code: &ErrorCode) -> Value {
    let fields: Value = code.fields().iter().map(|(name, kind)| json!({ "name": name, "kind": kind })).collect();
    json!({
        "number": code.number(),
        "name": code.name(),
        "description": code.description(),
        "retryable": code.is_retryable(),
        "etcd_text": code.etcd_text(),
        "fields": fields,
    })
}
