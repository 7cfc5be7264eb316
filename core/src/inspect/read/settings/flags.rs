//! The syntax of etcd's flags, and of the variables that stand for them.

/// The flags of 3.4 to 3.7 that take no value, each without any `experimental-` in front.
const SWITCHES: &str = "auto-tls client-cert-auth compact-hash-check-enabled debug discovery-insecure-skip-tls-verify \
    discovery-insecure-transport enable-distributed-tracing enable-grpc-gateway enable-lease-checkpoint \
    enable-lease-checkpoint-persist enable-log-rotation enable-pprof enable-v2 force-new-cluster initial-corrupt-check \
    initial-election-tick-advance memory-mlock next-cluster-version-compatible peer-auto-tls peer-client-cert-auth \
    peer-skip-client-san-verification pre-vote socket-reuse-address socket-reuse-port stop-grpc-service-on-defrag \
    strict-reconfig-check txn-mode-write-with-shared-buffer unsafe-no-fsync version";

pub(crate) fn is_switch(flag: &str) -> bool {
    SWITCHES.split(' ').any(|switch| switch == flag.trim_start_matches("experimental-"))
}

/// Whether this word is a flag whose value is the next word, whatever that looks like.
pub(crate) fn takes_next(word: &str) -> bool {
    word.starts_with('-') && !word.contains('=') && !is_switch(word.trim_start_matches('-'))
}

pub(crate) fn variable_of(flag: &str) -> String {
    format!("ETCD_{}", flag.to_ascii_uppercase().replace('-', "_"))
}
