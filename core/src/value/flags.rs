//! The flags of each release of etcd, and what takes the place of one that a release lacks.

use super::release::{NEVER, Release};

/// The first patch of 3.4, 3.5, 3.6 and 3.7 that has each flag. No line has lost a flag in a patch.
#[rustfmt::skip]
const FLAGS: &[([u64; 4], &str)] = &[
    ([0, 0, 0, 0],
        "advertise-client-urls auth-token auto-compaction-mode auto-compaction-retention auto-tls \
        backend-batch-interval backend-batch-limit bcrypt-cost cert-file cipher-suites \
        client-cert-allowed-hostname client-cert-auth client-crl-file config-file cors data-dir discovery-fallback \
        discovery-srv discovery-srv-name election-timeout enable-grpc-gateway enable-pprof force-new-cluster \
        grpc-keepalive-interval grpc-keepalive-min-time grpc-keepalive-timeout heartbeat-interval host-whitelist \
        initial-advertise-peer-urls initial-cluster initial-cluster-state initial-cluster-token \
        initial-election-tick-advance key-file listen-client-urls listen-metrics-urls listen-peer-urls log-level \
        log-outputs logger max-request-bytes max-snapshots max-txn-ops max-wals metrics name peer-auto-tls \
        peer-cert-allowed-cn peer-cert-allowed-hostname peer-cert-file peer-client-cert-auth peer-crl-file \
        peer-key-file peer-trusted-ca-file pre-vote quota-backend-bytes snapshot-count strict-reconfig-check \
        trusted-ca-file version wal-dir"),
    ([0, 0, 0, NEVER],
        "discovery discovery-proxy experimental-compaction-batch-limit experimental-corrupt-check-time \
        experimental-enable-lease-checkpoint experimental-initial-corrupt-check \
        experimental-peer-skip-client-san-verification"),
    ([0, 0, NEVER, NEVER],
        "enable-v2 experimental-enable-v2v3 proxy proxy-dial-timeout proxy-failure-wait proxy-read-timeout \
        proxy-refresh-interval proxy-write-timeout"),
    ([0, NEVER, NEVER, NEVER],
        "debug experimental-backend-bbolt-freelist-type log-output log-package-levels"),
    ([10, 0, 0, 0],
        "auth-token-ttl unsafe-no-fsync"),
    ([11, 0, 0, NEVER],
        "experimental-watch-progress-notify-interval"),
    ([16, 0, 0, NEVER],
        "experimental-warning-apply-duration"),
    ([20, 2, 0, NEVER],
        "experimental-enable-lease-checkpoint-persist"),
    ([20, 5, 0, 0],
        "max-concurrent-streams"),
    ([25, 8, 0, 0],
        "listen-client-http-urls tls-max-version tls-min-version"),
    ([31, NEVER, NEVER, NEVER],
        "next-cluster-version-compatible"),
    ([NEVER, 0, 0, 0],
        "backend-bbolt-freelist-type client-cert-file client-key-file enable-log-rotation log-rotation-config-json \
        peer-client-cert-file peer-client-key-file raft-read-timeout raft-write-timeout self-signed-cert-validity \
        socket-reuse-address socket-reuse-port v2-deprecation"),
    ([NEVER, 0, 0, NEVER],
        "experimental-bootstrap-defrag-threshold-megabytes experimental-distributed-tracing-address \
        experimental-distributed-tracing-instance-id experimental-distributed-tracing-service-name \
        experimental-downgrade-check-time experimental-enable-distributed-tracing experimental-memory-mlock \
        experimental-txn-mode-write-with-shared-buffer"),
    ([NEVER, 5, 0, NEVER],
        "experimental-compact-hash-check-enabled experimental-compact-hash-check-time"),
    ([NEVER, 11, 0, NEVER],
        "experimental-distributed-tracing-sampling-rate"),
    ([NEVER, 14, 0, NEVER],
        "experimental-snapshot-catchup-entries experimental-stop-grpc-service-on-defrag"),
    ([NEVER, 16, 0, NEVER],
        "experimental-compaction-sleep-interval"),
    ([NEVER, NEVER, 0, 0],
        "bootstrap-defrag-threshold-megabytes compact-hash-check-time compaction-batch-limit \
        compaction-sleep-interval corrupt-check-time discovery-cacert discovery-cert discovery-dial-timeout \
        discovery-endpoints discovery-insecure-skip-tls-verify discovery-insecure-transport \
        discovery-keepalive-time discovery-keepalive-timeout discovery-key discovery-password \
        discovery-request-timeout discovery-token discovery-user distributed-tracing-address \
        distributed-tracing-instance-id distributed-tracing-sampling-rate distributed-tracing-service-name \
        downgrade-check-time enable-distributed-tracing feature-gates log-format max-learners memory-mlock \
        peer-skip-client-san-verification snapshot-catchup-entries warning-apply-duration \
        warning-unary-request-duration watch-progress-notify-interval"),
    ([NEVER, NEVER, 0, NEVER],
        "experimental-warning-unary-request-duration"),
    // These are accepted and do nothing.
    ([0, 0, 0, 0],
        "cluster-active-size cluster-remove-delay cluster-sync-interval config force max-result-buffer \
        max-retry-attempts peer-election-timeout peer-heartbeat-interval retry-interval snapshot test.coverprofile \
        test.outputdir v vv"),
];

/// The flags that take no value, each without any `experimental-` in front.
const SWITCHES: &str = "auto-tls client-cert-auth compact-hash-check-enabled debug discovery-insecure-skip-tls-verify \
    discovery-insecure-transport enable-distributed-tracing enable-grpc-gateway enable-lease-checkpoint \
    enable-lease-checkpoint-persist enable-log-rotation enable-pprof enable-v2 force-new-cluster initial-corrupt-check \
    initial-election-tick-advance memory-mlock next-cluster-version-compatible peer-auto-tls peer-client-cert-auth \
    peer-skip-client-san-verification pre-vote socket-reuse-address socket-reuse-port stop-grpc-service-on-defrag \
    strict-reconfig-check txn-mode-write-with-shared-buffer unsafe-no-fsync version";

/// The flags that take a whole number, likewise.
const NUMBERS: &str = "auth-token-ttl backend-batch-limit bcrypt-cost bootstrap-defrag-threshold-megabytes \
    compaction-batch-limit distributed-tracing-sampling-rate election-timeout heartbeat-interval max-concurrent-streams \
    max-learners max-request-bytes max-snapshots max-txn-ops max-wals proxy-dial-timeout proxy-failure-wait \
    proxy-read-timeout proxy-refresh-interval proxy-write-timeout quota-backend-bytes self-signed-cert-validity \
    snapshot-catchup-entries snapshot-count";

/// Those of them that may be negative.
const SIGNED: &str =
    "backend-batch-limit compaction-batch-limit distributed-tracing-sampling-rate max-learners quota-backend-bytes";

/// The flags that take one of Go's durations, likewise.
const DURATIONS: &str = "backend-batch-interval compact-hash-check-time compaction-sleep-interval corrupt-check-time \
    discovery-dial-timeout discovery-keepalive-time discovery-keepalive-timeout discovery-request-timeout \
    downgrade-check-time grpc-keepalive-interval grpc-keepalive-min-time grpc-keepalive-timeout raft-read-timeout \
    raft-write-timeout warning-apply-duration warning-unary-request-duration watch-progress-notify-interval";

/// The names in `--feature-gates`, each with its first patches and the switch that it replaced.
#[rustfmt::skip]
const GATES: [(&str, [u64; 4], Option<&str>); 11] = [
    ("AllAlpha",                     [NEVER, NEVER, 0,     0], None),
    ("AllBeta",                      [NEVER, NEVER, 0,     0], None),
    ("CompactHashCheck",             [NEVER, NEVER, 0,     0], Some("experimental-compact-hash-check-enabled")),
    ("FastLeaseKeepAlive",           [NEVER, NEVER, NEVER, 0], None),
    ("InitialCorruptCheck",          [NEVER, NEVER, 0,     0], Some("experimental-initial-corrupt-check")),
    ("LeaseCheckpoint",              [NEVER, NEVER, 0,     0], Some("experimental-enable-lease-checkpoint")),
    ("LeaseCheckpointPersist",       [NEVER, NEVER, 0,     0], Some("experimental-enable-lease-checkpoint-persist")),
    ("PriorityRequest",              [NEVER, NEVER, NEVER, 0], None),
    ("SetMemberLocalAddr",           [NEVER, NEVER, 0,     0], None),
    ("StopGRPCServiceOnDefrag",      [NEVER, NEVER, 0,     0], Some("experimental-stop-grpc-service-on-defrag")),
    ("TxnModeWriteWithSharedBuffer", [NEVER, NEVER, 0,     0], Some("experimental-txn-mode-write-with-shared-buffer")),
];

/// The flags that take one of a few words, and the first patches that take each word. A word may be empty.
#[rustfmt::skip]
const CHOICES: &[(&str, [u64; 4], &str)] = &[
    ("auto-compaction-mode", [0,     0,     0,     0],     "periodic revision"),
    ("auto-compaction-mode", [0,     0,     NEVER, NEVER], ""),
    ("discovery-fallback",   [0,     0,     0,     0],     "exit"),
    ("discovery-fallback",   [0,     0,     NEVER, NEVER], "proxy"),
    ("log-format",           [0,     0,     0,     0],     "json console "),
    ("log-level",            [0,     0,     0,     0],     "debug info warn error dpanic panic fatal"),
    ("log-level",            [NEVER, 0,     0,     0],     ""),
    ("log-level",            [NEVER, NEVER, NEVER, 0],     "warning"),
    ("logger",               [0,     0,     0,     0],     "zap"),
    ("logger",               [0,     NEVER, NEVER, NEVER], "capnslog"),
    ("tls-max-version",      [0,     0,     0,     0],     "TLS1.2 TLS1.3 "),
    ("tls-min-version",      [0,     0,     0,     0],     "TLS1.2 TLS1.3 "),
    ("v2-deprecation",       [0,     0,     0,     0],     "write-only write-only-drop-data gone"),
    ("v2-deprecation",       [NEVER, 0,     NEVER, NEVER], "not-yet"),
    ("v2-deprecation",       [NEVER, 32,    13,    0],     "write-only-skip-check"),
];

/// The first patches that take a log level in capitals too.
const ANY_CASE_LEVELS: [u64; 4] = [NEVER, 0, 0, 0];

pub(crate) const FEATURE_GATES: &str = "feature-gates";

fn is_among(names: &str, flag: &str) -> bool {
    names.split(' ').any(|name| name == flag)
}

pub(crate) fn is_switch(flag: &str) -> bool {
    is_among(SWITCHES, flag.trim_start_matches("experimental-"))
}

pub(crate) fn takes_number(flag: &str) -> bool {
    is_among(NUMBERS, flag.trim_start_matches("experimental-"))
}

pub(crate) fn may_be_negative(flag: &str) -> bool {
    is_among(SIGNED, flag.trim_start_matches("experimental-"))
}

pub(crate) fn takes_duration(flag: &str) -> bool {
    is_among(DURATIONS, flag.trim_start_matches("experimental-"))
}

/// The gate that took the place of a switch.
pub(crate) fn gate_of(switch: &str) -> Option<&'static str> {
    GATES.iter().find(|gate| gate.2 == Some(switch)).map(|gate| gate.0)
}

/// The flags that any release has.
pub(crate) fn all() -> impl Iterator<Item = &'static str> {
    FLAGS.iter().flat_map(|(_, names)| names.split(' '))
}

/// A switch's value, as Go reads it.
pub(crate) fn truth(value: &str) -> Option<bool> {
    match value {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}

/// The names and values in `--feature-gates`.
pub(crate) fn gates(value: &str) -> impl Iterator<Item = (&str, &str)> {
    let pairs = value.split(',').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs.map(|(name, value)| (name.trim(), value.trim()))
}

impl Release {
    /// A release that is newer than the table may have any flag that the table does not know.
    pub(crate) fn has_flag(self, flag: &str) -> bool {
        let row = FLAGS.iter().find(|(_, names)| is_among(names, flag));
        row.map_or(!self.is_checked(), |&(since, _)| self.is_from(since))
    }

    /// Whether it has the flag, and the gates or the word that the value names.
    pub(crate) fn takes(self, flag: &str, value: &str) -> bool {
        self.has_flag(flag)
            && match flag {
                FEATURE_GATES => gates(value).all(|(name, _)| self.has_gate(name)),
                "log-level" if self.is_from(ANY_CASE_LEVELS) => {
                    self.choices(flag).any(|word| word.eq_ignore_ascii_case(value))
                }
                _ => self.choices(flag).next().is_none() || self.choices(flag).any(|word| word == value),
            }
    }

    /// The words that it takes for a flag. There are none if the flag takes other values.
    pub(crate) fn choices(self, flag: &str) -> impl Iterator<Item = &'static str> {
        CHOICES.iter().filter(move |row| row.0 == flag && self.is_from(row.1)).flat_map(|row| row.2.split(' '))
    }

    fn has_gate(self, name: &str) -> bool {
        GATES.iter().find(|gate| gate.0 == name).map_or(!self.is_checked(), |gate| self.is_from(gate.1))
    }

    /// The flags that say the same to this release as one that it does not take. There may be none.
    pub(crate) fn rewrite(self, flag: &str, value: &str) -> Vec<(String, String)> {
        let as_gate = |name: &str, value: &str| {
            let gate = self.has_gate(name).then(|| (FEATURE_GATES, format!("{name}={value}")));
            let switch = GATES.iter().find(|gate| gate.0 == name).and_then(|gate| gate.2);
            gate.or(switch.map(|switch| (switch, value.into())))
        };
        let graduated = flag.strip_prefix("experimental-").map_or_else(|| format!("experimental-{flag}"), String::from);
        let candidates = match (flag, gate_of(flag)) {
            (_, Some(gate)) => Vec::from_iter(as_gate(gate, value)),
            (FEATURE_GATES, _) => gates(value).filter_map(|(name, value)| as_gate(name, value)).collect(),
            ("debug", _) if truth(value) == Some(true) => vec![("log-level", "debug".into())],
            ("log-output", _) => vec![("log-outputs", value.into())],
            _ => vec![(graduated.as_str(), value.into())],
        };
        let exists = |flag: &str| self.has_flag(flag) && all().any(|known| known == flag);
        candidates.into_iter().filter(|(flag, _)| exists(flag)).map(|(flag, value)| (flag.into(), value)).collect()
    }
}
