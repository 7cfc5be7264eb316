//! When certificates begin and end.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use der::asn1::{AnyRef, GeneralizedTime, UtcTime};
use der::{Decode, Reader, SliceReader, Tag, Tagged};
use raft_roster::inspect::{Certificate, CertificateKind};

/// In seconds since 1970.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Validity {
    end: i64,
    start: i64,
}

impl Validity {
    /// Reads nothing else, so that a certificate that stricter parsers refuse, as of X.509 version 1, has one too.
    pub(super) fn of(certificate: &[u8]) -> Option<Self> {
        let signed = parts(AnyRef::from_der(certificate).ok()?).next()?;
        // The version and the serial number are no sequences. The algorithm and the issuer are.
        let mut times = parts(parts(signed).filter(|part| part.tag() == Tag::Sequence).nth(2)?).map(seconds);
        Some(Self { start: times.next()??, end: times.next()?? })
    }
}

fn parts(sequence: AnyRef<'_>) -> impl Iterator<Item = AnyRef<'_>> {
    let mut reader = SliceReader::new(sequence.value()).ok();
    std::iter::from_fn(move || reader.as_mut()?.decode().ok())
}

fn seconds(time: AnyRef) -> Option<i64> {
    let since_1970 = match time.tag() {
        Tag::UtcTime => time.decode_as::<UtcTime>().ok()?.to_unix_duration(),
        _ => time.decode_as::<GeneralizedTime>().ok()?.to_unix_duration(),
    };
    since_1970.as_secs().try_into().ok()
}

/// The certificates that servers have shown, by endpoint. Its clones share them.
#[derive(Clone, Default)]
pub(super) struct Shown(Arc<Mutex<BTreeMap<String, Validity>>>);

impl Shown {
    pub(super) fn note(&self, endpoint: &str, certificate: &[u8]) {
        let mut shown = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        shown.extend(Validity::of(certificate).map(|validity| (endpoint.into(), validity)));
    }

    pub(super) fn take(&self) -> Vec<Certificate> {
        let shown = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        shown.into_iter().map(|(endpoint, validity)| as_of_now(endpoint, CertificateKind::Server, validity)).collect()
    }
}

pub(super) fn as_of_now(source: String, kind: CertificateKind, Validity { start, end }: Validity) -> Certificate {
    let now = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs() as i64);
    Certificate::new(source, kind, end - start, end - now)
}
