//! Errors and what holds them, and the catching of panics. The codes reach the header straight from the core's table.

use std::panic::{AssertUnwindSafe, catch_unwind};

use raft_roster::{Error, Fate, FieldValue, Outcome, Result};

use crate::convert::{Export, export};
use crate::host::CallbackError;
use crate::layout::*;
use crate::pointer::{Arena, List, Out, Owned, Ref, roster_str};
use crate::values::export_fields;

/// The body of an exported function that has no result. No panic gets past it.
pub fn attempt(body: impl FnOnce() -> Result<()>) -> Owned<roster_error> {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::Internal { reason: text.unwrap_or("panic").into() })
    });
    result.map_or_else(|error| error.owned(), |()| Owned::NULL)
}

/// The body of an exported function that has a result.
pub fn answer<T>(out: Out<T>, body: impl FnOnce() -> Result<T>) -> Owned<roster_error> {
    attempt(|| out.writer().and_then(|write| body().map(write)))
}

/// The body of an exported function that has two results. It writes both or neither.
pub fn answer_both<A, B>(first: Out<A>, second: Out<B>, body: impl FnOnce() -> Result<(A, B)>) -> Owned<roster_error> {
    answer(first, || {
        let write = second.writer()?;
        let (first, second) = body()?;
        write(second);
        Ok(first)
    })
}

export_fields! {
    Outcome => roster_outcome {
        index, status, change, request_id, rejection, raft_change, added_peers, updated_peers, removed_peers, hand_over,
        removed_self, version, binary_too_old, needs_snapshot, needs_compaction
    }
}

export! {
    |error: Error, arena| -> roster_error {
        let code = error.code();
        roster_error {
            code: code.number().into(),
            name: arena.text(code.name()),
            message: arena.text(&error.to_string()),
            etcd_text: code.etcd_text().export(arena),
            retryable: code.is_retryable(),
            storage_status: match error {
                Error::Storage { cause } => cause.downcast_ref::<CallbackError>().map_or(0, |error| error.status),
                _ => 0,
            },
            fields: error.fields().export(arena),
        }
    }
    |(name, value): (&str, FieldValue), arena| -> roster_field {
        let (name, text) = (arena.text(name), roster_str::ABSENT);
        let blank =
            roster_field { name, kind: 0, number: 0, text, ids: List::EMPTY, texts: List::EMPTY, reserved: Ref::NULL };
        match value {
            FieldValue::Id(id) => roster_field { kind: ROSTER_FIELD_ID, number: *id, ..blank },
            FieldValue::Ids(ids) => roster_field { kind: ROSTER_FIELD_IDS, ids: ids.export(arena), ..blank },
            FieldValue::Number(number) => roster_field { kind: ROSTER_FIELD_NUMBER, number: *number, ..blank },
            FieldValue::Text(text) => roster_field { kind: ROSTER_FIELD_TEXT, text: arena.text(text), ..blank },
            FieldValue::Texts(texts) => roster_field { kind: ROSTER_FIELD_TEXTS, texts: texts.export(arena), ..blank },
            _ => blank,
        }
    }
    |fate: Fate, arena| -> roster_fate {
        let (kind, index, error) = match fate {
            Fate::Pending {} => (ROSTER_FATE_PENDING, 0, None),
            Fate::Applied { index } => (ROSTER_FATE_APPLIED, *index, None),
            Fate::Rejected { index, error } => (ROSTER_FATE_REJECTED, *index, Some(error)),
            Fate::Lost {} => (ROSTER_FATE_LOST, 0, None),
            _ => (ROSTER_FATE_UNKNOWN, 0, None),
        };
        roster_fate { kind, index, error: error.export(arena) }
    }
}
