//! The messages about membership that etcd 3.4 to 3.7, its Raft, etcdctl, and the tools that run etcd write.
//!
//! A line belongs to the first row that fits it. Where a row has several spellings, they are those of etcd's two log
//! formats and of different releases.

use super::row::Until::{Answered, Changed, Elected, PeerSettled, Serving, Silence};
use super::row::{Role, Row, Trouble};

macro_rules! rows {
    ($($kind:literal $words:tt $(with $with:tt)? => $role:tt)*) => {
        pub(crate) const ROWS: &[Row] = &[
            $(Row { kind: $kind, words: &$words, with: rows!(@with $($with)?), role: rows!(@role $role) }),*
        ];
    };
    (@with) => { &[] };
    (@with $with:tt) => { &$with };
    (@role { proves $proves:literal until $until:ident, $cause:expr, $fix:expr $(,)? }) => {
        Role::Trouble(Trouble { proves: $proves, cause: $cause, fix: $fix, until: $until })
    };
    (@role { $role:expr }) => { $role };
}

/// The lines that say that a peer is out of reach.
const PROBES: [&str; 4] =
    ["prober detected unhealthy status", "health check for peer", "failed to reach the peer", "became inactive"];
/// The lines that give the reason why a connection failed.
const TLS: [&str; 7] = [
    PROBES[0],
    PROBES[1],
    PROBES[2],
    PROBES[3],
    "failed to get cluster response",
    "could not get cluster response",
    "rejected connection",
];

const REPLACE: &str = "If the other members have a quorum, remove this member with `etcdctl member remove`, set its \
    data directory aside, add it again with `etcdctl member add --learner`, and start it with \
    --initial-cluster-state=existing. If they have none, keep every data directory, and give them to `roster recover`.";
const CORRECT_FLAGS: &str = "Add this member with `etcdctl member add` if the cluster does not list it, and remove any \
    member that will not come back. Then list exactly the cluster's members in --initial-cluster. `roster join` gives \
    the flags.";
const FIND_THE_DOWN: &str = "Find the member that is down with `etcdctl endpoint status --cluster`. Start it or, if it \
    is gone for good, remove it with `etcdctl member remove`. Then try again.";
const START_OR_REMOVE: &str = "Start it with --initial-cluster-state=existing. If it is not wanted and the others have a quorum, remove it by its ID.";
pub(crate) const START_ALL: &str = "Start every member, open the ports 2379 and 2380 between them, and compare the \
    endpoint with --listen-client-urls. To learn more, give a member's log.";
const REACH_THE_PEER: &str = "Start that member, or open its peer port. If its address has changed, run `etcdctl \
    member update`. If it is gone for good, remove it with `etcdctl member remove`.";
const RESTORE_THE_NAME: &str = "Restore the name. In Kubernetes, the headless Service needs publishNotReadyAddresses. \
    If that member is gone for good, remove it with `etcdctl member remove`.";
const UNSTARTED: &str = "The cluster lists {peer}, which was added and has never started. Unless it is a learner, it counts towards the quorum.";
const FIND_A_QUORUM: &str = "Start the other voters, and check the network and the certificates between the peer URLs. \
    If most voters are gone for good, give a data directory to `roster recover`.";

rows! {
    // Ansible's result may hold any of the lines below.
    "ansible" ["=> {"] => { Role::Output }

    // A member's identity and data.
    "removed" [
        "the member has been permanently removed from the cluster",
        "data-dir used by this member must be removed",
    ] => {
        proves "member-removed" until Serving,
        "This member was removed from the cluster, and runs on its old data. Its ID is retired for good.",
        "Set its data directory aside, add it again with `etcdctl member add --learner`, and start it with \
        --initial-cluster-state=existing. On k3s and RKE2, a restart does all of that.",
    }
    "k3s-removed" ["node has been removed from the cluster"] with ["to rejoin the cluster"] => {
        proves "member-removed" until Serving,
        "This server's etcd member was removed from the cluster, which also happens when its Node is deleted.",
        "Restart k3s or RKE2 with --server pointing at a working server. It sets the old data aside and joins again.",
    }
    "log-lost" ["Was the raft log corrupted, truncated, or lost?", ") is out of range [lastIndex("] => {
        proves "data-lost" until Serving,
        "This member has less of the Raft log than the leader knows it to have stored. Its data directory was \
        emptied, cut short or replaced by an older copy, so it cannot go on under the same ID.",
        REPLACE,
    }
    "already-bootstrapped" ["has already been bootstrapped"] => {
        proves "data-lost" until Serving,
        "This member has run before, and now starts as `new` on an empty data directory. Starting it as `existing` \
        does not help, since the cluster counts on what it stored. If its data is only elsewhere, correct --data-dir \
        or the volume.",
        REPLACE,
    }
    "discovery-data-lost" ["has previously registered with discovery", "has been registered with discovery"] => {
        proves "data-lost" until Serving,
        "This member has registered with the discovery service before, and its data directory is now empty.",
        REPLACE,
    }
    "backend-lost" [
        "failed to recover v3 backend from snapshot",
        "recovering backend from snapshot error",
        "failed to find database snapshot file",
        "failed to find [SNAPSHOT-INDEX]",
        "of the backend is missing",
        "does not match with snapshot (index",
    ] => {
        proves "data-damaged" until Serving,
        "This member's backend, the file member/snap/db, is missing or older than its last Raft snapshot.",
        REPLACE,
    }
    "wal-damaged" [
        "walpb: crc mismatch",
        "wal: crc mismatch",
        "wal: max entry size limit exceeded",
        "wal: file not found",
        "wal: snapshot not found",
        "wal: snapshot mismatch",
        "wal: conflicting metadata found",
        "wal: slice bounds out of range",
        "do not increase continuously",
        "failed to read WAL, cannot be repaired",
        "failed to repair WAL",
        ") and cannot be repaired",
        ") cannot be repaired",
    ] => {
        proves "data-damaged" until Serving,
        "This member's write-ahead log is damaged, or some of its files are missing.",
        REPLACE,
    }
    "raft-state-damaged" [
        "conflict with committed entry",
        "is out of range [",
        "unexpected committed entry index",
        "should <= appliedi[",
        "should > appliedi[",
        "unexpected leader snapshot from outdated index",
        "need non-empty snapshot",
    ] => {
        proves "data-damaged" until Serving,
        "This member's Raft log, snapshot and backend do not fit together, as when files from different times or \
        members are mixed.",
        REPLACE,
    }
    "backend-damaged" [
        "freepages: failed to get all reachable pages",
        "invalid freelist page",
        "invalid page type",
        "Page expected to be",
        "already freed",
        "mvcc: cannot open database",
        "cannot open database at",
        "failed to open database",
    ] => {
        proves "data-damaged" until Serving,
        "This member cannot use its backend, the file member/snap/db. Unless the line names a fault of permissions \
        or of the disk, the file is damaged.",
        REPLACE,
    }
    "members-damaged" [
        "failed to find local ID",
        "failed to update; member unknown",
        "error updating attributes of unknown member",
        "unexpected removal of unknown",
        "removed all voters",
        "failed to nodeToMember",
        "nodeToMember should never fail",
        "failed to save member to store",
        "failed to delete member from store",
        "delete member should never fail",
        "detected member only in v3store but missing in v2store",
    ] => {
        proves "data-damaged" until Serving,
        "The member list on this member's disk does not fit its Raft log. `roster status --from` with its data \
        directory shows how they differ.",
        REPLACE,
    }
    "data-differs-at-start" ["found data inconsistency with peers"] => {
        proves "data-damaged" until Serving,
        "At its start this member found that its keys differ from a peer's at the same revision. Compare `etcdctl \
        endpoint hashkv --cluster` to make sure that it is the one that differs from the majority.",
        REPLACE,
    }
    "hash-mismatch" [
        "found different hash values from remote peer",
        "found hash mismatch",
        "Detected compaction hash mismatch",
        "same compact revision then hashes must match",
        "mismatched hashes ",
        "etcdserver: corrupt cluster",
    ] => {
        proves "data-may-differ" until Silence,
        "etcd's corruption check found that members hold different keys.",
        "Add the output of `etcdctl endpoint hashkv --cluster -w json`, to find the member that differs. Replace that \
        member, and then run `etcdctl alarm disarm`.",
    }
    "cluster-id-mismatch" ["cluster ID mismatch"] => {
        proves "cluster-id-mismatch" until Silence,
        "This member and {peer} belong to different clusters. One of them was started as `new`, or on old data.",
        "Find the one whose cluster ID differs from the others'. Remove it, set its data aside, add it again and \
        start it as `existing`.",
    }

    // Joining.
    "member-count-unequal" ["member count is unequal"] => {
        proves "member-count-unequal" until Serving,
        "This member's --initial-cluster lists more or fewer members than the running cluster has.",
        CORRECT_FLAGS,
    }
    "peer-urls-unmatched" ["no match found for existing member", "unmatched member while checking PeerURLs"] => {
        proves "peer-urls-unmatched" until Serving,
        "This member's --initial-cluster lists other peer URLs than the running cluster has.",
        CORRECT_FLAGS,
    }
    "cut-dump" ["{ClusterID:"] => { Role::CutDump }
    "no-peer-to-ask" ["cannot fetch cluster info from peer urls"] => {
        proves "no-peer-to-ask" until Serving,
        "This member starts as `existing`, and no other member in its --initial-cluster gave it the member list.",
        "Check that those members run, and that their peer URLs can be reached from here with these certificates. If \
        the cluster has never run, start every member with --initial-cluster-state=new.",
    }
    "name-not-listed" ["couldn't find local name"] => {
        proves "name-not-listed" until Serving,
        "This member's --name is not among the names in its --initial-cluster.",
        "Spell the name the same way in both flags, and list the member's own peer URL under it.",
    }
    "advertised-urls-differ" [
        "but missing from --initial-",
        "to match --initial-cluster=",
        "--initial-cluster must include",
    ] => {
        proves "advertised-urls-differ" until Serving,
        "This member's --initial-advertise-peer-urls are not the URLs that its --initial-cluster gives its name, or \
        a host name in them does not resolve.",
        "Write the same URLs in both flags, and give each member a name of its own.",
    }
    "duplicate-url" ["has duplicate url", "member exists with identical ID"] => {
        proves "duplicate-peer-url" until Serving,
        "This member's --initial-cluster has one peer URL twice.",
        "Give each member a peer URL of its own.",
    }
    "duplicate-name" ["two member with same name found", "two members with the given name", "member with duplicated name"] => {
        proves "join-refused" until Serving,
        "Two members have this member's name, so etcd cannot tell which of them it is.",
        "Remove the former one by its ID with `etcdctl member remove`, or start this member with another --name.",
    }
    "discovery-used" ["discovery token was already used", "discovery: cluster is full"] => {
        proves "join-refused" until Serving,
        "The discovery token has already been used for a whole cluster.",
        "To join that cluster, use `etcdctl member add` and --initial-cluster. To create a new cluster, make a new token.",
    }
    "srv-unmatched" ["error setting up initial cluster"] with ["SRV"] => {
        proves "name-not-listed" until Serving,
        "This member does not find itself in the SRV records of --discovery-srv.",
        "Publish a record whose target resolves to the address and port in --initial-advertise-peer-urls. An https \
        URL needs _etcd-server-ssl._tcp, and an http one _etcd-server._tcp.",
    }
    "address-in-use" ["bind: address already in use"] with [":2379", ":2380", "listener failed", "discovery failed", "etcdmain"] => {
        proves "address-in-use" until Serving,
        "Another process already listens on one of this member's ports.",
        "Stop that process, which is often an etcd that the system's package started, or use other ports.",
    }
    "address-not-local" ["bind: cannot assign requested address", "expected IP in URL for binding"]
        with [":2379", ":2380", "listener failed", "discovery failed", "etcdmain", "verify"] => {
        proves "invalid-setting" until Serving,
        "One of this member's listen URLs is not an IP address of its machine.",
        "Put an address that the machine has in --listen-peer-urls and --listen-client-urls. If its address has \
        changed, also run `etcdctl member update` with the new peer URL.",
    }
    "no-certificate" [
        "KeyFile and CertFile are not presented",
        "KeyFile and CertFile must both be present",
        "TLS key/cert (--cert-file, --key-file) must be provided",
    ] => {
        proves "invalid-setting" until Serving,
        "This member is to listen on an https URL, and lacks the certificate or the key for it.",
        "Give it --peer-cert-file and --peer-key-file for a peer URL, and --cert-file and --key-file for a client URL.",
    }
    "file-unreadable" ["no such file or directory", "permission denied"]
        with ["C | etcdmain", "discovery failed", "listener failed", "failed to start etcd"] => {
        proves "invalid-setting" until Serving,
        "This member cannot open a certificate, a key or its data directory.",
        "Put the file that the line names in place or correct its flag, and let etcd's user read it. That user must \
        own the data directory.",
    }
    "learners-at-start" ["too many learner members in cluster"] with ["discovery failed", "bootstrap failed", "failed to start etcd"] => {
        proves "learner-limit" until Serving,
        "This member does not start, because it counts more learners than its --max-learners allows. Just after an \
        upgrade to 3.6 they may really be voters, because 3.5.1 to 3.5.19 did not record a promotion in the backend.",
        "After an upgrade, start it on the latest 3.5 again, bring every member to that release, and give each data \
        directory to `roster plan version 3.6`. Otherwise set --max-learners as the other members do.",
    }
    "flag-shadowed" ["is shadowed by corresponding command-line flag"] => {
        proves "invalid-setting" until Serving,
        "One setting is given both as a flag and as an ETCD_ variable, which etcd refuses even if they agree.",
        "Remove one of them. A systemd unit often has both an EnvironmentFile and flags.",
    }
    "flag-unknown" ["flag provided but not defined"] => {
        proves "invalid-setting" until Serving,
        "The program was given a flag that its release does not have.",
        "Remove the flag, or spell it as that release's --help does. Before 3.4, etcdctl needs ETCDCTL_API=3.",
    }
    "flags-refused" ["failed to verify flags", "error verifying flags"] => {
        proves "invalid-setting" until Serving,
        "etcd refuses one of this member's settings.",
        "Correct the setting that the line names. `roster join` checks those about membership.",
    }

    // Versions.
    "downgrade-enabled" ["not allowed to join when downgrade is enabled"] => {
        proves "incompatible-version" until Serving,
        "A downgrade is enabled, and this member's release is not its target.",
        "Start this member on the target's release, or run `etcdctl downgrade cancel`.",
    }
    "downgrade-refused" [
        "is lower than determined cluster version",
        "cluster cannot be downgraded",
        "cannot downgrade storage, WAL contains newer entries",
        ".0\" is not supported",
        ".0\\\" is not supported",
        ".0\\\\\\\" is not supported",
    ] => {
        proves "downgrade-refused" until Serving,
        "This member's data is from a newer etcd than the release that now runs on it.",
        "Start it on the newer release again. To go down a version, follow `roster plan version`, which enables the \
        downgrade first.",
    }
    "joiner-incompatible" ["incompatible with current running cluster"] => {
        proves "incompatible-version" until Serving,
        "This member's release does not suit the cluster version, or no member told it the cluster version.",
        "Start it on the minor version that the other members run, and check that it reaches their peer URLs.",
    }
    "peer-incompatible" [
        "server version incompatib",
        "request version incompatibility",
        "failed version compatibility check",
    ] => {
        proves "mixed-versions" until PeerSettled,
        "This member and {peer} run releases that are too far apart to talk to each other.",
        "Bring both to the cluster's minor version. Upgrade by one minor version at a time.",
    }
    "peer-newer" ["leader found higher-versioned member", "has a higher version"] => {
        proves "mixed-versions" until Silence,
        "Some members run a newer etcd than this one, so the cluster version stays at the older one.",
        "Finish the upgrade, one member at a time.",
    }
    "v2-content" ["detected disallowed custom content in v2store", "illegal v2store content"] => {
        proves "v2-content-refused" until Serving,
        "This member's v2 store holds keys, users or roles. etcd 3.6 and later refuse to start on those.",
        "Start it on 3.5 again with --enable-v2. Delete the v2 content with `ETCDCTL_API=2 etcdctl`, wait for a new \
        Raft snapshot on every member, and confirm with `etcdutl check v2store` before you upgrade.",
    }
    "v2-request" ["detected disallowed v2 WAL"] => {
        proves "v2-content-refused" until Serving,
        "This member's write-ahead log holds a v2 request. etcd 3.6 and later refuse to start on that.",
        "Start it on 3.5 again without --enable-v2, and upgrade once it has taken a new Raft snapshot. A low \
        --snapshot-count makes it take one sooner.",
    }
    "v2-content-warned" ["detected custom v2store content"] => {
        proves "v2-content" until Silence,
        "This member's v2 store holds keys, users or roles. etcd 3.6 and later refuse to start on those.",
        "Delete the v2 content before you upgrade, and confirm with `etcdutl check v2store`.",
    }
    "downgrade-target" ["etcdserver: invalid downgrade target version", "etcdserver: wrong downgrade target version"] => {
        proves "request-refused" until Changed,
        "etcd refused a downgrade, since the target is not the minor version just below the cluster version.",
        "Go down by one minor version at a time. `roster plan version` gives the steps.",
    }
    "downgrade-running" ["etcdserver: cluster has a downgrade job in progress"] => {
        proves "request-refused" until Changed,
        "etcd refused a downgrade, since one is already enabled.",
        "Finish that downgrade by restarting each member on the target release, or run `etcdctl downgrade cancel`.",
    }
    "no-downgrade" ["etcdserver: no inflight downgrade job"] => {
        proves "request-refused" until Changed,
        "etcd refused to cancel a downgrade, since none is enabled.",
        "Nothing is left to cancel. `roster status` shows the cluster version.",
    }

    // Peers.
    "own-shutdown" ["became inactive"] with ["context canceled", "stream reader is stopped"] => { Role::Noise }
    "client-tls" ["rejected connection on client endpoint"] => { Role::Noise }
    "wrong-san" TLS with [
        "certificate is valid for",
        "certificate is not valid for any names",
        "doesn't contain any IP SANs",
        "does not match any of DNSNames",
        "relies on legacy Common Name",
    ] => {
        proves "peer-tls-failed" until PeerSettled,
        "The certificate of {peer} does not name the address that it uses. etcd checks a peer's certificate against \
        its peer URL, and also against the address that its connections come from.",
        "Issue that peer certificate again, with the address or name that the line asks for among its subject \
        alternative names, and restart that member.",
    }
    "expired-certificate" TLS with ["certificate has expired or is not yet valid"] => {
        proves "peer-tls-failed" until PeerSettled,
        "The certificate of {peer} has expired or is not yet valid.",
        "Check both machines' clocks. Renew the certificate, as with `kubeadm certs renew`, and restart that member.",
    }
    "unknown-authority" TLS with ["certificate signed by unknown authority"] => {
        proves "peer-tls-failed" until PeerSettled,
        "The certificate of {peer} is not signed by a CA that this member trusts.",
        "Sign every peer certificate with the CA in --peer-trusted-ca-file, and give every member the same CA.",
    }
    "key-usage" TLS with ["incompatible key usage"] => {
        proves "peer-tls-failed" until PeerSettled,
        "The certificate of {peer} is not valid for both serving and dialling, and a peer does both.",
        "Issue it again with the extended key usages serverAuth and clientAuth.",
    }
    "scheme-differs" TLS with ["does not look like a TLS handshake", "gave HTTP response to HTTPS client", "malformed HTTP response"] => {
        proves "peer-tls-failed" until PeerSettled,
        "One side of a connection between this member and {peer} speaks TLS, and the other does not.",
        "Check that each peer URL in `etcdctl member list` has the scheme, http or https, that its member listens with. \
        Correct a listed URL with `etcdctl member update`, because changing the flags does not change it.",
    }
    "own-certificate-refused" TLS with ["remote error: tls:"] => {
        proves "peer-tls-failed" until PeerSettled,
        "This member's certificate was refused by {peer}, whose own log says why.",
        "Check that this member's certificate is current, is signed by the CA that the others trust, and names this \
        member's addresses.",
    }
    "peer-unresolved" PROBES with ["no such host", "server misbehaving"] => {
        proves "peer-unreachable" until PeerSettled,
        "The host name in the peer URL of {peer} does not resolve.",
        RESTORE_THE_NAME,
    }
    "peer-unreachable" PROBES => {
        proves "peer-unreachable" until PeerSettled,
        "This member cannot reach {peer} at its peer URL.",
        REACH_THE_PEER,
    }
    "no-cluster-response" [TLS[4], TLS[5]] => {
        proves "peer-unreachable" until Serving,
        "This member starts as `existing`, and a peer URL in its --initial-cluster did not give it the member list.",
        "Check that the member at that URL runs, and that its peer port is open from here. If that member closes the \
        connection, its own log says why, which is often that this member's certificate does not name its address.",
    }
    "clock-drift" ["prober found high clock drift", "the clock difference against peer"] => {
        proves "clock-drift" until Silence,
        "The clocks of this member and {peer} are more than a second apart, or that peer takes more than a second to answer.",
        "Synchronise both clocks with NTP. Raft does not depend on them, but the checks of certificates do.",
    }
    "removed-peer" [
        "rejected stream from remote peer because it was removed",
        "rejected Raft message from removed member",
        "since it was removed",
        "reject message from removed member",
    ] => {
        proves "stray-peer" until Silence,
        "The process of {peer} still ran after that member was removed. For a moment after a removal, that is normal.",
        "If it goes on, stop that process. To bring it back, set its data aside, add it again, and start it with \
        --initial-cluster-state=existing.",
    }
    "unknown-peer" ["failed to find remote peer in cluster", "rafthttp: failed to find member"] => {
        proves "stray-peer" until PeerSettled,
        "This member does not know {peer}, which connects to it as a member of the same cluster.",
        "That is normal while this member catches up. If it goes on and this member was just added, set its data \
        aside and start it with --initial-cluster-state=existing. Otherwise replace the member whose list differs from \
        the leader's.",
    }
    "wrong-addressee" [
        "ignored streaming request; ID mismatch",
        "streaming request ignored (ID mismatch",
        "message to mismatch member",
    ] => {
        proves "stray-peer" until Silence,
        "Messages for another member arrive at this one, so the cluster lists another ID at this member's address.",
        "Find the other ID at this address in `etcdctl member list`. Remove it if it is a former member, or else correct its peer URL.",
    }
    "no-quorum-at-start" ["failed to publish local member to cluster through raft", "publish error: "]
        with ["request timed out", "deadline exceeded"] => {
        proves "quorum-unreached" until Serving,
        "This member cannot finish its start, since it is not in touch with a quorum of the voters.",
        "Start the other voters, and check the network and the certificates between the peer URLs. A new cluster \
        waits until most of the members in --initial-cluster run. To join a running cluster, a member needs \
        `etcdctl member add` first, and --initial-cluster-state=existing.",
    }
    "campaigning" ["is starting a new election at term"] => {
        proves "quorum-unreached" until Elected,
        "This member called an election, and the log shows no leader afterwards.",
        FIND_A_QUORUM,
    }
    "no-leader" [" no leader at term ", "since quorum is not active", "etcdserver: no leader", ":2379 has no leader", ":4001 has no leader"] => {
        proves "quorum-unreached" until Elected,
        "A member had no leader, so it was not in touch with a quorum of the voters. A voter that was added counts \
        towards the quorum even before it has started.",
        FIND_A_QUORUM,
    }
    "no-space" ["database space exceeded", "message exceeded backend quota", "applying raft message exceeded backend quota"] => {
        proves "nospace-alarm" until Silence,
        "A backend has reached its quota, so the cluster takes no more writes.",
        "Compact the keys, run `etcdctl defrag` on one member at a time, and then run `etcdctl alarm disarm`.",
    }

    // k3s and RKE2.
    "k3s-adding" [" to etcd cluster ["] with ["Adding member "] => {
        proves "peer-url-taken" until Changed,
        "This server asks to join at a peer URL that belongs to {peer}, which is an older member.",
        "Remove that member first: delete its Node with `kubectl delete node`, or run `etcdctl member remove`. Then \
        let this server join.",
    }
    "k3s-not-a-member" ["not a member of the etcd cluster"] => {
        proves "join-refused" until Changed,
        "The cluster does not list this server's name with its present address, as happens when that address changes.",
        "Give the server its old address back, or set it with --node-ip. Failing that, if it is the only \
        server, run it once with --cluster-reset. If there are others, delete its Node, set server/db aside and join it again.",
    }
    "k3s-duplicate-name" ["duplicate node name found"] => {
        proves "join-refused" until Changed,
        "The cluster still has an etcd member for a server of this name, from before it was installed again.",
        "Delete the old Node with `kubectl delete node`, or remove its member with `etcdctl member remove`. If that \
        is another machine, give this one another --node-name.",
    }
    "k3s-reset" ["restart without --cluster-reset flag now"] => {
        proves "force-new-cluster" until Silence,
        "This server was reset to a cluster of one member. The other servers still hold the old cluster's data.",
        "Start it without --cluster-reset. On each other server, set server/db aside, and join it again.",
    }
    "k3s-learner-stalled" ["stalled at RaftAppliedIndex", "Removed learner "] => {
        proves "lagging-learner" until Changed,
        "A joining server is not catching up as a learner. k3s and RKE2 remove such a learner after a while.",
        "Open the ports 2379 and 2380 between the servers, in both directions, and check the joiner's --node-ip.",
    }
    "k3s-no-member-list" ["Waiting to retrieve etcd cluster member list", "Failed to get member list from etcd cluster"] => {
        proves "no-peer-to-ask" until Changed,
        "This server cannot get the member list from the cluster that it is to join.",
        "Open the ports 2379 and 2380 between the servers, and check that the cluster has a quorum.",
    }
    "k3s-still-learner" ["has not yet been promoted from learner"] => {
        proves "lagging-learner" until Changed,
        "This server has joined as a learner, and has not been promoted yet.",
        "That is normal for a minute. If it lasts, open the ports 2379 and 2380 between the servers in both \
        directions, and check this server's --node-ip.",
    }
    "k3s-etcd-silent" [
        "Failed to test data store connection",
        "Failed to test etcd connection",
        "Failed to check local etcd status",
    ] with ["deadline exceeded", "connection refused"] => {
        proves "quorum-unreached" until Changed,
        "This server's own etcd does not answer. Either it has not started, or it is waiting for a quorum of the servers.",
        "Start the other servers, and open the port 2380 between them. On RKE2, etcd's own log is under \
        /var/log/pods. If most servers are gone for good, run this one once with --cluster-reset.",
    }

    // Talos.
    "talos-upgrade-unhealthy" ["all members must be healthy to perform", "all members must be running to perform"] => {
        proves "request-refused" until Changed,
        "Talos refused to upgrade a node, because {peer} is not healthy or has never started.",
        "Find that member with `talosctl etcd members`, and bring it back. If it is gone for good, remove it with \
        `talosctl etcd remove-member`.",
    }
    "talos-upgrade-quorum" ["is insufficient to maintain quorum if upgrade"] => {
        proves "request-refused" until Changed,
        "Talos refused to upgrade a node, because a cluster of two members loses its quorum while one is down.",
        "Add a third control plane node first.",
    }
    "talos-not-left" ["failed to leave cluster", "failed to leave the cluster"] => {
        proves "request-refused" until Changed,
        "This node asked to leave the etcd cluster, and the request failed. It may have been removed all the same, \
        and then its etcd stops at every start.",
        "Look for it in another node's member list. If it is not listed, set its etcd data aside so that it joins \
        again. On Talos, `talosctl reset --system-labels-to-wipe EPHEMERAL --graceful=false --reboot` does that.",
    }
    "talos-etcd-exits" ["Runner Containerd(etcd) exited without error"] => {
        proves "member-errors" until Changed,
        "etcd on this node exits without an error, and Talos restarts it. etcd does that when its member has been \
        removed from the cluster.",
        "Confirm that with `talosctl logs etcd`. If the other nodes have a quorum and do not list this one, let it \
        join again with `talosctl reset --system-labels-to-wipe EPHEMERAL --graceful=false --reboot`.",
    }
    "talos-url-taken" ["member already exists with the same peer URLs"] => {
        proves "peer-url-taken" until Changed,
        "This node cannot join, because a former member still has its peer URL.",
        "Find that member with `talosctl etcd members`, and remove it with `talosctl etcd remove-member`.",
    }
    "talos-members-differ" ["are not subset of control plane node ips", "found unexpected etcd member"] => {
        proves "member-errors" until Changed,
        "etcd lists a member at an address that no control plane node has, or the nodes list different members.",
        "Compare `talosctl etcd members` on each node. Remove a former member with `talosctl etcd remove-member`. If \
        a node advertises the wrong network, set cluster.etcd.advertisedSubnets.",
    }

    // k0s.
    "k0s-peer-not-found" ["peer not found: "] with [":2380"] => {
        proves "request-refused" until Changed,
        "`k0s etcd leave` found no member with that peer address.",
        "Take the address from `k0s etcd member-list`. If the controller is not listed, it has already left.",
    }

    // The start script of Bitnami's image.
    "bitnami-too-few" ["Cluster not healthy, not adding self to cluster", "==> Cluster not responding!"] => {
        proves "quorum-unreached" until Serving,
        "Bitnami's start script found fewer than half of the chart's replicas healthy. It counts replicas, and not \
        the members that etcd lists.",
        "Start the other pods, and check that their names resolve and that the root password is right. If their data \
        is gone, scale the chart down to the members that are left, and then up again by one at a time.",
    }
    "bitnami-headless" ["Headless service domain does not have an IP per initial member"] => {
        proves "join-refused" until Serving,
        "Bitnami's start script gave up, because the headless Service does not resolve to one address for each member.",
        "Check that every pod has been scheduled, that the cluster's DNS works, and that the chart's clusterDomain is \
        right. The Service needs publishNotReadyAddresses.",
    }
    "bitnami-no-snapshot" ["There was no snapshot to restore!"] => {
        proves "join-refused" until Serving,
        "Bitnami's start script was to restore a snapshot and found none. With disaster recovery on, it tries that \
        whenever too few of the other pods answer.",
        "If the pods still have their data, turn disasterRecovery off so that they start on it. Otherwise put a \
        snapshot on the chart's snapshot volume.",
    }
    "bitnami-no-member-env" ["new_member_envs: No such file"] with ["libetcd.sh: line"] => {
        proves "data-lost" until Serving,
        "Bitnami's start script found this pod's data directory empty, while the cluster still lists its member.",
        "If the other members have a quorum, remove this member with `etcdctl member remove`, and restart the pod. \
        The script then adds it again.",
    }

    // kubeadm.
    "kubeadm-unhealthy" ["etcd cluster is not healthy"] => {
        proves "join-refused" until Changed,
        "kubeadm asks every member for its status, and one did not answer. Often that is the member of a node that \
        was deleted or installed again without `kubeadm reset`.",
        FIND_THE_DOWN,
    }
    "kubeadm-not-removed" ["failed to remove etcd member"] => {
        proves "request-refused" until Changed,
        "`kubeadm reset` could not remove this node's etcd member, so the cluster may still count it as a voter.",
        "On another control plane node, find it with `etcdctl member list`, and run `etcdctl member remove`.",
    }
    "kubeadm-no-endpoint" ["error syncing endpoints with etc"] => {
        proves "no-peer-to-ask" until Changed,
        "kubeadm could not get the member list. It asks at the client URLs that the etcd pods have in their annotations.",
        "Check that the port 2379 of those addresses can be reached from here, that etcd's certificates name them, \
        and that the cluster has a quorum.",
    }
    "kubeadm-never-came-up" ["timeout waiting for etcd cluster to be available"] => {
        proves "join-refused" until Changed,
        "kubeadm added this node's member, and the cluster did not answer afterwards. Either that member did not \
        start, or it cannot reach the others.",
        "Give the log of this node's etcd container, and open the port 2380 in both directions. Before another try, \
        remove the unstarted member. A cluster that went from one voter to two has no quorum until it starts.",
    }

    // Cluster API and OpenShift.
    "machines-differ" [
        "control plane nodes, but ",
        "healthy etcd pods, but ",
        "does not have a corresponding ",
    ] with ["etcd member", "Etcd member"] => {
        proves "member-errors" until Changed,
        "etcd's members are not the control plane's machines, so Cluster API waits. Usually a deleted machine has \
        left its member behind.",
        "Compare `etcdctl member list` with the machines, and remove a former member with `etcdctl member remove`.",
    }
    "openshift-unavailable" [" members are available, "] with [" is unhealthy", " has not started"] => {
        proves "member-errors" until Changed,
        "OpenShift's operator finds that a member is down or has never started.",
        FIND_THE_DOWN,
    }

    // Refused changes, as etcdctl and other clients report them and as the member that refused logs them.
    "unhealthy-cluster" [
        "etcdserver: unhealthy cluster",
        "not healthy for reconfigure",
        "reconfigure breaks active quorum",
    ] => {
        proves "unhealthy-cluster" until Changed,
        "etcd refused a change of members, since the member that was asked had not been connected to enough voters \
        for the last 5 seconds. Remove a dead member before you add its replacement.",
        FIND_THE_DOWN,
    }
    "not-enough-started" ["not enough started members", "will be less than quorum", "will be less than the quorum"] => {
        proves "not-enough-started" until Changed,
        "etcd refused a change of members, since too few of the resulting voters have ever started.",
        "Start or remove the members that `etcdctl member list` shows as unstarted. Then try again.",
    }
    "too-many-learners" ["too many learner members in cluster"] => {
        proves "too-many-learners" until Changed,
        "etcd refused a learner, since every learner slot is taken. By default there is one.",
        "Find the learner in `etcdctl member list`. Promote it once it has caught up, or remove it if it is not running.",
    }
    "peer-url-taken" ["Peer URLs already exists", "membership: peerURL exists"] => {
        proves "peer-url-taken" until Changed,
        "etcd refused a peer URL, since a member already has it.",
        "Find that member in `etcdctl member list`. If it is unstarted, an earlier request added it, so just start it. If it \
        is a former member, remove it first.",
    }
    "learner-not-ready" ["learner member which is in sync with leader", "learner is not ready"] => {
        proves "lagging-learner" until Changed,
        "etcd refused to promote a learner that has not caught up with the leader, or has not started.",
        "Wait, and try again. If it lasts, read the learner's log, and check that the leader reaches its peer URL.",
    }
    "not-a-learner" ["can only promote a learner member"] => {
        proves "request-refused" until Changed,
        "etcd refused to promote a member that already votes.",
        "Check the ID against `etcdctl member list`. If it is the right one, nothing is left to do.",
    }
    "member-not-found" ["etcdserver: member not found"] => {
        proves "request-refused" until Changed,
        "etcd refused a request for an ID that no member has.",
        "Take the ID from `etcdctl member list`. If a pod's start script made the request, the pod's member was removed \
        from the cluster. Set its data aside, so that it joins again.",
    }
    "empty-id" ["bad member ID arg"] with ["parsing \"\":", "parsing \\\"\\\":"] => {
        proves "request-refused" until Changed,
        "etcdctl was given an empty member ID. Bitnami's start script does that when the pod has data but the script \
        finds no ID for it. Usually the member was removed from the cluster when its pod stopped.",
        "Look for this member in `etcdctl member list`. If the others have a quorum, remove it if it is listed, set \
        its data directory aside, and start it with --initial-cluster-state=existing. If they have none, keep every \
        data directory, and give them to `roster recover`.",
    }
    "bad-id" ["bad member ID arg"] => {
        proves "request-refused" until Changed,
        "etcdctl was given something other than a member's ID in hex, such as its name.",
        "Take the ID from `etcdctl member list`. etcdctl wants it in hex, and `-w json` prints it in decimal.",
    }
    "unpublished" ["is unreachable: no available published client urls"] => {
        proves "unstarted-member" until Changed,
        UNSTARTED,
        START_OR_REMOVE,
    }
    "learner-asked" ["Error: etcdserver: rpc not supported for learner", "failed: etcdserver: rpc not supported for learner"] => {
        proves "request-refused" until Changed,
        "The member that was asked is still a learner. A learner answers few requests, and fails every health check.",
        "Ask a voter instead. Promote the learner once it has caught up; Talos, k3s and kubeadm do that themselves if \
        the leader reaches its peer URL.",
    }

    // Tools that wrap one of the errors above in words of their own.
    "not-added" [
        "failed to build initial etcd cluster",
        "failed to sync etcd config",
        "Failed to add self to cluster",
        "error creating local etcd static pod manifest file",
        "cluster join failed",
        "ETCD join failed",
        "Failed to add etcd member [",
    ] => {
        proves "request-refused" until Changed,
        "This node could not get itself added to the etcd cluster. Usually it cannot reach a running member, a member \
        is down, or another node is joining at the same time.",
        "Check that this node reaches the others, and that every listed member is up. Remove any member that is gone \
        or has never started. Then join one node at a time.",
    }

    // Symptoms with many causes. Only the first of these rows counts, and only in a text that shows nothing else.
    "timed-out" ["etcdserver: request timed out"] with ["Error: ", "rror #"] => {
        proves "quorum-unreached" until Answered,
        "A member took a request and could not commit it in time. Either it has no quorum, as after a second voter is \
        added and not started, or its disk is too slow.",
        FIND_A_QUORUM,
    }
    "peer-port-closed" [":2380: connect: ", ":2380: getsockopt: ", ":2380: i/o timeout"] => {
        proves "peer-unreachable" until Answered,
        "A member cannot be reached at its peer URL.",
        REACH_THE_PEER,
    }
    "host-unresolved" ["failed to resolve URL Host", "failed resolving host"] => {
        proves "peer-unreachable" until Answered,
        "The host name in a peer URL does not resolve on this member's machine.",
        RESTORE_THE_NAME,
    }
    "downgrade-waits" ["server has mismatching etcd version"] => {
        proves "mixed-versions" until Answered,
        "A downgrade was enabled, and a member did not run its target yet.",
        "Restart each remaining member on the target release, or run `etcdctl downgrade cancel`.",
    }
    "vote-ignored" [": lease is not expired"] => {
        proves "peer-unreachable" until Answered,
        "A peer calls elections while this member still has a leader, so the leader's messages do not reach that peer.",
        REACH_THE_PEER,
    }
    "talos-waiting" ["etcd is waiting to join the cluster"] => {
        proves "no-peer-to-ask" until Answered,
        "This Talos node has found no running etcd member to join.",
        "If the cluster is new, run `talosctl bootstrap` once, on one node. Otherwise check that this node reaches \
        the control plane endpoint, and the port 2379 of the other nodes.",
    }
    "no-answer" [
        "Error: context deadline exceeded",
        "Error:  context deadline exceeded",
        "timed out when dialing",
        "cluster is unavailable or misconfigured",
        "latest balancer error",
        "latest connection error",
        ":2379: connect: ",
        ":2379: getsockopt: ",
        ":2379: i/o timeout",
        "port=2379): Max retries",
    ] => {
        proves "no-answer" until Answered,
        "A client got no answer from etcd. Either etcd does not run or cannot be reached at that endpoint, or it is \
        waiting for a quorum, as after a second voter is added and not started.",
        START_ALL,
    }
    "check-failed" [
        "Etcd Cluster is not healthy",
        "] failed to report healthy",
        "etcd cluster is healthy (1 retries left)",
        "etcd cluster to be healthy (1 retries left)",
    ] => {
        proves "member-errors" until Answered,
        "The installer's health check of etcd failed. Either members are down, or they cannot reach each other.",
        "Start every member, and open the ports 2379 and 2380 between them. Check that no host has data or \
        certificates from an earlier cluster. To learn more, give a member's log.",
    }

    // What `no-answer` becomes if the error names its cause. No line is matched against these.
    "client-tls-failed" [] => {
        proves "tls-failed" until Answered,
        "A client's TLS handshake with etcd failed, which says nothing about the cluster's health.",
        "Give the client the cluster's CA, and a certificate that it signed. Check that etcd's certificate is current \
        and names the endpoint's address.",
    }
    "client-cut-off" [] => {
        proves "wrong-protocol" until Answered,
        "The endpoint closed a client's connection, or speaks another protocol.",
        "Check that the endpoint is a client URL with the right scheme, and give a client certificate if etcd requires one.",
    }

    // The rows of a member list that may not be whole. No line is matched against these.
    "listed-in-part" [] => {
        proves "members-unknown" until Changed,
        "A table of members lacks its bottom line, so rows may be missing and no verdict rests on it.",
        "Copy the table down to its bottom line, or give the output of `etcdctl member list -w json`.",
    }
    "listed-unstarted" [] => {
        proves "unstarted-member" until Changed,
        UNSTARTED,
        START_OR_REMOVE,
    }
    "listed-learner" [] => {
        proves "learner-waiting" until Changed,
        "The cluster lists {peer} as a learner. By default there is one learner slot, so no other learner can be added.",
        "Promote it once it has caught up, or remove it if it is not running.",
    }

    // What the lines above are read against.
    "identity" ["starting local member", "starting member "] => { Role::Identity }
    "start" ["starting an etcd server", "embed: name = ", "etcdserver: name = "] => { Role::Start }
    "serving" ["published local member to cluster through raft", "published {Name:"] => { Role::Ends(Serving) }
    "elected" [" elected leader ", " changed leader from "] => { Role::Ends(Elected) }
    "peer-settled" ["became active", "removed remote peer", "rafthttp: removed peer"] => { Role::Ends(PeerSettled) }
    "changed" [
        "applied a configuration change through raft",
        "membership: added member",
        "membership: removed member",
        "membership: promote member",
        "Starting etcd for cluster [",
        "Starting etcd to join cluster",
        "Promoted learner ",
        "etcd data store connection OK",
        "Connection to etcd is ready",
        "successfully promoted etcd member",
        "service[etcd](Running): Health check successful",
        "This node has joined the cluster",
        " added to cluster ",
        " added as learner to cluster ",
        " removed from cluster ",
        " promoted in cluster ",
        " updated in cluster ",
    ] => { Role::Ends(Changed) }
    "output" [
        "{\"header\"", "[{\"Endpoint\"", "[{\"endpoint\"", "[{\"id\"", "{\"members\"", "{\"etcdserver\"", "{\"health\"",
        "started, ", "started | ", "false | ",
    ] => { Role::Output }
    "fatal" [
        " C | ", "\tfatal\t", "\tpanic\t", "  fatal  ", "  panic  ", "level=fatal", "level=panic", "FATA[", "panic: ",
        "fatal error: ", "\"level\":\"fatal", "\"level\":\"panic", "\"level\\\":\\\"fatal", "\"level\\\":\\\"panic",
        "error execution phase ",
    ] => { Role::Fatal }
}
