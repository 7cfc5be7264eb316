//! Errors. Their codes reach the header straight from the core's table.

use std::ffi::{c_int, c_void};

use raft_roster::{Error, FieldValue};

use crate::convert::{Export, roster_id};
use crate::ffi::{Arena, List, Ref, roster_str};
use crate::storage::CallbackError;

/// Which part of a `roster_field` holds its value.
pub type roster_field_kind = u32;
/// An ID, in `number`.
pub const ROSTER_FIELD_ID: roster_field_kind = 1;
/// Member IDs, in `ids`.
pub const ROSTER_FIELD_IDS: roster_field_kind = 2;
/// A count or a log index, in `number`.
pub const ROSTER_FIELD_NUMBER: roster_field_kind = 3;
/// Text or a version, in `text`.
pub const ROSTER_FIELD_TEXT: roster_field_kind = 4;
/// Several texts, in `texts`.
pub const ROSTER_FIELD_TEXTS: roster_field_kind = 5;

/// One detail of an error.
#[repr(C)]
pub struct roster_field {
    name: roster_str,
    kind: roster_field_kind,
    number: u64,
    text: roster_str,
    ids: List<roster_id>,
    texts: List<roster_str>,
    reserved: Ref<c_void>,
}

/// Why something was refused or failed.
#[repr(C)]
pub struct roster_error {
    /// One of the ROSTER_ERROR_ values.
    pub(crate) code: u32,
    /// The name of the code, such as "IdRemoved".
    name: roster_str,
    /// What happened, for people. Its wording may change.
    pub(crate) message: roster_str,
    /// What etcd says in the same case, or absent.
    etcd_text: roster_str,
    /// Whether the same request may succeed later.
    retryable: bool,
    /// For ROSTER_ERROR_STORAGE, what the callback returned. Its message is the field "cause".
    storage_status: c_int,
    /// The details. A code always has the same ones, in the same order.
    fields: List<roster_field>,
}

impl Export for Error {
    type C = roster_error;

    fn export(&self, arena: &Arena) -> roster_error {
        let code = self.code();
        roster_error {
            code: code.number().into(),
            name: arena.text(code.name()),
            message: arena.text(&self.to_string()),
            etcd_text: code.etcd_text().map_or(roster_str::ABSENT, |text| arena.text(text)),
            retryable: code.is_retryable(),
            storage_status: match self {
                Error::Storage { cause } => cause.downcast_ref::<CallbackError>().map_or(0, |error| error.status),
                _ => 0,
            },
            fields: self.fields().export(arena),
        }
    }
}

impl Export for (&str, FieldValue) {
    type C = roster_field;

    fn export(&self, arena: &Arena) -> roster_field {
        let (name, text) = (arena.text(self.0), roster_str::ABSENT);
        let blank =
            roster_field { name, kind: 0, number: 0, text, ids: List::EMPTY, texts: List::EMPTY, reserved: Ref::NULL };
        match &self.1 {
            FieldValue::Id(id) => roster_field { kind: ROSTER_FIELD_ID, number: *id, ..blank },
            FieldValue::Ids(ids) => roster_field { kind: ROSTER_FIELD_IDS, ids: ids.export(arena), ..blank },
            FieldValue::Number(number) => roster_field { kind: ROSTER_FIELD_NUMBER, number: *number, ..blank },
            FieldValue::Text(text) => roster_field { kind: ROSTER_FIELD_TEXT, text: arena.text(text), ..blank },
            FieldValue::Texts(texts) => roster_field { kind: ROSTER_FIELD_TEXTS, texts: texts.export(arena), ..blank },
            _ => blank,
        }
    }
}
