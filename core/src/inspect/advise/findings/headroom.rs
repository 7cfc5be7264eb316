//! Findings about what will run out: room in a backend, and a certificate's time.

use crate::inspect::advise::codes::FindingCode as Code;
use crate::inspect::advise::finding::Finding;
use crate::inspect::assess::Assessment;
use crate::inspect::assess::members::{MemberStatus, Members};
use crate::inspect::read::evidence::{Certificate, CertificateKind};
use crate::inspect::words::{Names, count, mebibytes, printable};

const FULL_PERCENT: u128 = 80;
const HOUR_S: i64 = 3_600;
const DAY_S: i64 = 24 * HOUR_S;
const NOTICE_S: i64 = 30 * DAY_S;
/// A short-lived certificate is always near its end. Those who issue one renew it with a third or so of it left.
const NOTICE_SHARE: i64 = 5;

pub(super) fn find(Assessment { members, sources, .. }: &Assessment) -> Vec<Finding> {
    let full = members.all.iter().filter_map(|member| nearly_full(members, member));
    full.chain(sources.evidence.certificates.iter().filter_map(|it| expiring(members, it))).collect()
}

fn nearly_full(members: &Members, member: &MemberStatus) -> Option<Finding> {
    let (size, quota) = (member.db_size?, member.db_quota.filter(|&quota| quota > 0)?);
    let percent = |bytes: u64| u128::from(bytes) * 100 / u128::from(quota);
    if percent(size) < FULL_PERCENT {
        return None;
    }
    let message = format!(
        "The database of {} takes {} of its quota of {}, or {}%. At the quota the cluster takes no new data.",
        members.label(member.id),
        mebibytes(size),
        mebibytes(quota),
        percent(size)
    );
    let advice = match member.db_size_in_use.filter(|&in_use| percent(in_use) < FULL_PERCENT) {
        Some(in_use) => format!("Defragment it, which would leave about {}.", mebibytes(in_use)),
        None => "Compact the history or delete keys, and then defragment it. Or raise --quota-backend-bytes.".into(),
    };
    Some(Finding::new(Code::DatabaseNearQuota, [member.id], message, advice))
}

fn expiring(members: &Members, certificate: &Certificate) -> Option<Finding> {
    let &Certificate { ref source, kind, lifetime_s, expires_in_s } = certificate;
    if expires_in_s > NOTICE_S.min(lifetime_s / NOTICE_SHARE) {
        return None;
    }
    let ids = members.select(|member| member.endpoints.contains(source));
    let (whose, advice) = match kind {
        CertificateKind::Server => (
            "The server certificate at",
            "Renew it. Check the member's peer certificate too, which cannot be seen from the client port.",
        ),
        CertificateKind::Client => ("The client certificate in", "Renew it, or this client will be turned away."),
        CertificateKind::Authority => (
            "The CA certificate in",
            "Make every member and client trust a new CA as well, and then reissue the certificates from the new CA.",
        ),
    };
    let when = match expires_in_s {
        ..0 => "has expired".into(),
        0..HOUR_S => "expires within an hour".into(),
        HOUR_S..DAY_S => format!("expires in {}", count((expires_in_s / HOUR_S) as u32, "hour")),
        _ => format!("expires in {}", count((expires_in_s / DAY_S) as u32, "day")),
    };
    Some(Finding::new(Code::CertificateExpiring, ids, format!("{whose} {} {when}.", printable(source)), advice))
}
