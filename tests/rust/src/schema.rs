//! The core's value types and errors as data, from which each binding generates its declarations.

use raft_roster::{self as roster, ErrorCode};
use schemars::generate::{SchemaGenerator, SchemaSettings};
use serde_json::{Value, json};

/// Each file's name and content.
pub fn files() -> [(&'static str, String); 4] {
    let files = [
        ("core.json", types(core_types)),
        ("inspect.json", types(inspect_types)),
        ("sim.json", types(sim_types)),
        ("errors.json", errors()),
    ];
    files.map(|(name, content)| (name, format!("{content:#}\n")))
}

/// Types that these refer to are included without being listed.
fn core_types(schemas: &mut SchemaGenerator) {
    schemas.subschema_for::<roster::Settings>();
    schemas.subschema_for::<roster::Observations>();
    schemas.subschema_for::<roster::Configuration>();
    schemas.subschema_for::<roster::EntryKind>();
    schemas.subschema_for::<roster::Outcome>();
    schemas.subschema_for::<roster::Fate>();
}

fn inspect_types(schemas: &mut SchemaGenerator) {
    schemas.subschema_for::<roster::inspect::Evidence>();
    schemas.subschema_for::<roster::inspect::AdviceOptions>();
    schemas.subschema_for::<roster::inspect::Question>();
    schemas.subschema_for::<roster::inspect::Verdict>();
    schemas.subschema_for::<roster::inspect::StatusReport>();
    schemas.subschema_for::<roster::inspect::PlanOptions>();
    schemas.subschema_for::<roster::inspect::Plan>();
    schemas.subschema_for::<roster::inspect::Encodings>();
    schemas.subschema_for::<roster::inspect::EncodingAgreement>();
    schemas.subschema_for::<roster::inspect::Migration>();
    schemas.subschema_for::<roster::inspect::MigrationPlan>();
    schemas.subschema_for::<roster::inspect::Reply>();
    schemas.subschema_for::<roster::inspect::JoinSettings>();
    schemas.subschema_for::<roster::inspect::JoinOptions>();
    schemas.subschema_for::<roster::inspect::JoinVerdict>();
    schemas.subschema_for::<roster::inspect::FlagFormat>();
    schemas.subschema_for::<roster::inspect::History>();
}

fn sim_types(schemas: &mut SchemaGenerator) {
    schemas.subschema_for::<roster::sim::Run>();
    schemas.subschema_for::<roster::sim::View>();
    schemas.subschema_for::<roster::sim::NodeDetail>();
    schemas.subschema_for::<roster::sim::Event>();
    schemas.subschema_for::<roster::sim::Request>();
    schemas.subschema_for::<roster::sim::Judgement>();
    schemas.subschema_for::<roster::sim::Rehearsal>();
}

fn types(list: fn(&mut SchemaGenerator)) -> Value {
    let mut schemas = SchemaSettings::draft2020_12().into_generator();
    list(&mut schemas);
    json!({ "$defs": schemas.take_definitions(true) })
}

fn errors() -> Value {
    let row = |code: &ErrorCode| {
        let fields: Value = code.fields().iter().map(|(name, kind)| json!({ "name": name, "kind": kind })).collect();
        json!({
            "number": code.number(),
            "name": code.name(),
            "description": code.description(),
            "retryable": code.is_retryable(),
            "etcd_text": code.etcd_text(),
            "fields": fields,
        })
    };
    ErrorCode::ALL.iter().map(row).collect()
}

#[test]
fn committed_files_are_current() {
    for (name, content) in files() {
        let path = format!("{}/../schema/{name}", env!("CARGO_MANIFEST_DIR"));
        assert!(std::fs::read_to_string(path).is_ok_and(|file| file == content), "{name} is stale: run `make schema`");
    }
}
