// Generated from tests/schema by `make generate`. Do not edit.

/** The details of each error, by its code. */
export interface ErrorFields {
  /** The ID was removed, and is retired for good. */
  IdRemoved: { id: string };
  /** No member has the ID. */
  IdNotFound: { id: string };
  /** A member has the ID already. */
  IdExists: { id: string };
  /** The peer URL belongs to another member. */
  PeerUrlExists: { url: string; owner: string };
  /** Only a learner can be promoted. */
  NotLearner: { id: string };
  /** The change would exceed the learner limit; the listed learners hold the slots. */
  TooManyLearners: { limit: number; learners: string[] };
  /** Only a voter can be demoted. */
  NotVoter: { id: string };
  /** The cluster would have no voter. */
  NoVoters: Record<never, never>;
  /** An address is not valid under the rules. */
  InvalidUrl: { url: string; reason: string };
  /** The change must wait until the joint configuration is left. */
  InJoint: Record<never, never>;
  /** There is no joint configuration to leave. */
  NotJoint: Record<never, never>;
  /** The cluster changed after the proposal was checked. */
  StaleProposal: { checkedAt: number; changedAt: number };
  /** The change makes no sense in any cluster. */
  InvalidChange: { reason: string };
  /** These rules, or this etcd release, have no such thing. */
  Unsupported: { what: string };
  /** Too few of the resulting voters have ever started. */
  NotEnoughStarted: { started: number; needed: number };
  /** Too few voters are connected. */
  Unhealthy: { connected: number; needed: number };
  /** The learner has not caught up with the leader. */
  LearnerNotReady: { id: string; matchIndex: number; leaderIndex: number };
  /** This needs the leader, and none is known or another member was asked. */
  NotLeader: Record<never, never>;
  /** Leadership can only move to a voter. */
  BadTransferee: { id: string };
  /** An etcd learner takes no such request. */
  AskedLearner: { id: string };
  /** An earlier change of configuration is not applied yet, so Raft would drop this one. */
  ChangePending: { index: number };
  /** The answer depends on an observation that is missing or too old. */
  NotObserved: { id: string; what: string };
  /** The answer depends on which member is asking, and none was named. */
  NoLocalId: Record<never, never>;
  /** The member that would get a vote is down. */
  MemberDown: { id: string };
  /** The text is not a version. */
  InvalidVersion: { text: string };
  /** The rules do not let the cluster version move this way. */
  InvalidVersionChange: { current: string; target: string };
  /** The target of a downgrade is not a version. */
  WrongDowngradeFormat: { text: string };
  /** The cluster cannot be downgraded to this version. */
  InvalidDowngradeTarget: { current: string; target: string };
  /** A downgrade is enabled already. */
  DowngradeInProgress: { target: string };
  /** No downgrade is enabled. */
  NoDowngrade: Record<never, never>;
  /** The cluster has not decided its version yet. */
  NoClusterVersion: Record<never, never>;
  /** A binary is older than the cluster version allows. */
  BinaryTooOld: { binaryVersion: string; clusterVersion: string };
  /** While a downgrade is enabled, etcd 3.5 starts only as its target. */
  BinaryNotDowngradeTarget: { binaryVersion: string; target: string };
  /** This binary cannot join the running cluster. */
  IncompatibleCluster: { reason: string };
  /** The data on disk has a version that this binary cannot use. */
  UnsupportedStorageVersion: { storageVersion: string };
  /** The storage version cannot be lowered until newer entries have left the log. */
  LogTooNew: { needs: string; target: string };
  /** The etcd release is older than any that we know. */
  UnsupportedRelease: { release: string };
  /** The text or number is not an ID. */
  InvalidId: { text: string };
  /** Two members have, or would be given, the same ID. */
  DuplicateMemberId: { id: string };
  /** Several members have the name. */
  AmbiguousName: { name: string; members: string[] };
  /** A joiner lists more or fewer members than the cluster has. */
  MemberCountUnequal: { listed: number; existing: number };
  /** A joiner lists no member with the peer URLs of an existing one. */
  PeerUrlsUnmatched: { id: string; peerUrls: string[] };
  /** The answer depends on what these host names resolve to. */
  UnresolvedHosts: { hosts: string[] };
  /** The data belongs to another cluster. */
  ClusterIdMismatch: { expected: string; found: string };
  /** The storage belongs to another member. */
  LocalIdMismatch: { expected: string; found: string };
  /** The data was written under the other set of rules. */
  RulesMismatch: { found: string };
  /** No member has this name, ID, URL or host. */
  NoSuchMember: { text: string; hint: string };
  /** The text fits several members. */
  AmbiguousMember: { text: string; members: string[] };
  /** The input cannot be decoded. */
  Malformed: { what: string; reason: string };
  /** The input was written by a newer release of this library. */
  NewerFormat: { what: string; found: number; supported: number };
  /** The input is larger than a stated limit. */
  LimitExceeded: { what: string; limit: number };
  /** The snapshot is older than the state that it would replace. */
  OlderSnapshot: { index: number; appliedIndex: number };
  /** The host's storage failed; its own error is the cause. */
  Storage: { cause: string };
  /** A write failed and may have landed, so the machine must reload first. */
  NeedsReload: Record<never, never>;
  /** The machine has moved on since the change was prepared. */
  StalePrepared: Record<never, never>;
  /** A callback called back into the object that was calling it. */
  Reentered: Record<never, never>;
  /** An argument has the wrong type or value. */
  InvalidArgument: { reason: string };
  /** The object was closed. */
  Closed: Record<never, never>;
  /** A store does not keep the storage contract. */
  StorageContract: { reason: string };
  /** A bug in this library, caught at the language boundary. */
  Internal: { reason: string };
}

/** The name of an error. Later releases may add more. */
export type ErrorCode = keyof ErrorFields;

export const ERRORS: Record<ErrorCode, { number: number; retryable: boolean; etcdText: string | null }> = {
  IdRemoved: { number: 1, retryable: false, etcdText: "etcdserver: member not found" },
  IdNotFound: { number: 2, retryable: false, etcdText: "etcdserver: member not found" },
  IdExists: { number: 3, retryable: false, etcdText: "etcdserver: member ID already exist" },
  PeerUrlExists: { number: 4, retryable: false, etcdText: "etcdserver: Peer URLs already exists" },
  NotLearner: { number: 5, retryable: false, etcdText: "etcdserver: can only promote a learner member" },
  TooManyLearners: { number: 6, retryable: true, etcdText: "etcdserver: too many learner members in cluster" },
  NotVoter: { number: 7, retryable: false, etcdText: null },
  NoVoters: { number: 8, retryable: false, etcdText: null },
  InvalidUrl: { number: 9, retryable: false, etcdText: "etcdserver: given member URLs are invalid" },
  InJoint: { number: 10, retryable: true, etcdText: null },
  NotJoint: { number: 11, retryable: false, etcdText: null },
  StaleProposal: { number: 12, retryable: true, etcdText: null },
  InvalidChange: { number: 13, retryable: false, etcdText: null },
  Unsupported: { number: 14, retryable: false, etcdText: null },
  NotEnoughStarted: {
    number: 20,
    retryable: true,
    etcdText: "etcdserver: re-configuration failed due to not enough started members",
  },
  Unhealthy: { number: 21, retryable: true, etcdText: "etcdserver: unhealthy cluster" },
  LearnerNotReady: {
    number: 22,
    retryable: true,
    etcdText: "etcdserver: can only promote a learner member which is in sync with leader",
  },
  NotLeader: { number: 23, retryable: true, etcdText: "etcdserver: not leader" },
  BadTransferee: { number: 24, retryable: false, etcdText: "etcdserver: bad leader transferee" },
  AskedLearner: { number: 25, retryable: false, etcdText: "etcdserver: rpc not supported for learner" },
  ChangePending: { number: 26, retryable: true, etcdText: null },
  NotObserved: { number: 27, retryable: true, etcdText: null },
  NoLocalId: { number: 28, retryable: false, etcdText: null },
  MemberDown: { number: 29, retryable: true, etcdText: null },
  InvalidVersion: { number: 40, retryable: false, etcdText: null },
  InvalidVersionChange: { number: 41, retryable: false, etcdText: null },
  WrongDowngradeFormat: { number: 42, retryable: false, etcdText: "etcdserver: wrong downgrade target version format" },
  InvalidDowngradeTarget: { number: 43, retryable: false, etcdText: "etcdserver: invalid downgrade target version" },
  DowngradeInProgress: {
    number: 44,
    retryable: false,
    etcdText: "etcdserver: cluster has a downgrade job in progress",
  },
  NoDowngrade: { number: 45, retryable: false, etcdText: "etcdserver: no inflight downgrade job" },
  NoClusterVersion: { number: 46, retryable: true, etcdText: "etcdserver: cluster version not found during downgrade" },
  BinaryTooOld: {
    number: 47,
    retryable: false,
    etcdText: "invalid downgrade; server version is lower than determined cluster version",
  },
  BinaryNotDowngradeTarget: {
    number: 48,
    retryable: false,
    etcdText: "invalid downgrade; server version is not allowed to join when downgrade is enabled",
  },
  IncompatibleCluster: { number: 49, retryable: false, etcdText: "incompatible with current running cluster" },
  UnsupportedStorageVersion: { number: 50, retryable: false, etcdText: null },
  LogTooNew: { number: 51, retryable: true, etcdText: null },
  UnsupportedRelease: { number: 52, retryable: false, etcdText: null },
  InvalidId: { number: 60, retryable: false, etcdText: null },
  DuplicateMemberId: { number: 61, retryable: false, etcdText: "member exists with identical ID" },
  AmbiguousName: { number: 62, retryable: false, etcdText: null },
  MemberCountUnequal: { number: 63, retryable: false, etcdText: "member count is unequal" },
  PeerUrlsUnmatched: { number: 64, retryable: false, etcdText: "PeerURLs: no match found for existing member" },
  UnresolvedHosts: { number: 65, retryable: false, etcdText: null },
  ClusterIdMismatch: { number: 66, retryable: false, etcdText: "cluster ID mismatch" },
  LocalIdMismatch: { number: 67, retryable: false, etcdText: null },
  RulesMismatch: { number: 68, retryable: false, etcdText: null },
  NoSuchMember: { number: 75, retryable: false, etcdText: null },
  AmbiguousMember: { number: 76, retryable: false, etcdText: null },
  Malformed: { number: 80, retryable: false, etcdText: null },
  NewerFormat: { number: 81, retryable: false, etcdText: null },
  LimitExceeded: { number: 82, retryable: false, etcdText: null },
  OlderSnapshot: { number: 83, retryable: false, etcdText: null },
  Storage: { number: 100, retryable: true, etcdText: null },
  NeedsReload: { number: 101, retryable: false, etcdText: null },
  StalePrepared: { number: 102, retryable: false, etcdText: null },
  Reentered: { number: 103, retryable: false, etcdText: null },
  InvalidArgument: { number: 104, retryable: false, etcdText: null },
  Closed: { number: 105, retryable: false, etcdText: null },
  StorageContract: { number: 106, retryable: false, etcdText: null },
  Internal: { number: 107, retryable: false, etcdText: null },
};
