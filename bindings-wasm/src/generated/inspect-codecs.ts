// Generated from tests/schema by `make generate`. Do not edit.

import * as c from "../codec.js";
import * as core from "./core-codecs.js";
import type * as types from "./inspect-types.js";

export const Action: c.Codec<types.Action> = c.oneOf([
  "add-learner",
  "start",
  "wait",
  "promote",
  "move-leader",
  "remove",
  "stop",
  "swap-binary",
  "enable-downgrade",
  "cancel-downgrade",
  "enter-joint",
  "leave-joint",
]);

export const AdviceOptions: c.Codec<types.AdviceOptions> = c.struct({
  down: ["down", c.list(c.string), []],
  assumeUp: ["assume_up", c.boolean, false],
  via: ["via", c.nullable(c.string), null],
  etcdVersion: ["etcd_version", c.nullable(c.string), null],
  maxLearners: ["max_learners", c.nullable(c.unsigned), null],
  noStrictReconfigCheck: ["no_strict_reconfig_check", c.boolean, false],
  maxAgeMs: ["max_age_ms", c.nullable(c.unsigned), null],
});

export const Answer: c.Codec<types.Answer> = c.oneOf(["fine", "blocked", "unknown"]);

export const ClusterMismatch: c.Codec<types.ClusterMismatch> = c.struct({
  source: ["source", c.string],
  localClusterId: ["local_cluster_id", core.ClusterId],
  remoteClusterId: ["remote_cluster_id", core.ClusterId],
  localMemberId: ["local_member_id", c.nullable(core.MemberId), null],
  remoteMemberId: ["remote_member_id", c.nullable(core.MemberId), null],
});

export const Disk: c.Codec<types.Disk> = c.struct({
  source: ["source", c.string, ""],
  memberId: ["member_id", c.nullable(core.MemberId), null],
  clusterId: ["cluster_id", c.nullable(core.ClusterId), null],
  consistentIndex: ["consistent_index", c.nullable(c.unsigned), null],
  commitIndex: ["commit_index", c.nullable(c.unsigned), null],
  lastIndex: ["last_index", c.nullable(c.unsigned), null],
  lastTerm: ["last_term", c.nullable(c.unsigned), null],
  configuration: ["configuration", c.nullable(core.Configuration), null],
  loadsBackend: ["loads_backend", c.nullable(c.boolean), null],
  storageVersion: ["storage_version", c.nullable(core.Version), null],
  binaryVersion: ["binary_version", c.nullable(core.Version), null],
});

export const Doubt: c.Codec<types.Doubt> = c.oneOf(["patch_level", "learner_limit"]);

export const EncodingAgreement: c.Codec<types.EncodingAgreement> = c.struct({
  answer: ["answer", c.lazy(() => Answer)],
  commonEncodingVersion: ["common_encoding_version", c.nullable(c.string), null],
  allReadWrites: ["all_read_writes", c.nullable(c.boolean), null],
  allReadStored: ["all_read_stored", c.nullable(c.boolean), null],
  unreadable: ["unreadable", c.list(c.lazy(() => Unreadable))],
});

export const Encodings: c.Codec<types.Encodings> = c.struct({
  member: ["member", c.string],
  encodingVersion: ["encoding_version", c.string],
  decodableVersions: ["decodable_versions", c.list(c.string)],
  servedVersions: ["served_versions", c.list(c.string), []],
});

export const EndpointReport: c.Codec<types.EndpointReport> = c.struct({
  source: ["source", c.string, ""],
  ageMs: ["age_ms", c.nullable(c.unsigned), null],
  endpoint: ["endpoint", c.nullable(c.string), null],
  memberId: ["member_id", c.nullable(core.MemberId), null],
  clusterId: ["cluster_id", c.nullable(core.ClusterId), null],
  answered: ["answered", c.nullable(c.boolean), null],
  healthy: ["healthy", c.nullable(c.boolean), null],
  errors: ["errors", c.list(c.string), []],
  leader: ["leader", c.nullable(core.MemberId), null],
  isLearner: ["is_learner", c.nullable(c.boolean), null],
  raftTerm: ["raft_term", c.nullable(c.unsigned), null],
  raftIndex: ["raft_index", c.nullable(c.unsigned), null],
  appliedIndex: ["applied_index", c.nullable(c.unsigned), null],
  binaryVersion: ["binary_version", c.nullable(core.Version), null],
  clusterVersion: ["cluster_version", c.nullable(core.Version), null],
  storageVersion: ["storage_version", c.nullable(core.Version), null],
  downgradeEnabled: ["downgrade_enabled", c.nullable(c.boolean), null],
  downgradeTarget: ["downgrade_target", c.nullable(core.Version), null],
});

export const Event: c.Codec<types.Event> = c.struct({
  index: ["index", c.unsigned],
  term: ["term", c.unsigned],
  change: ["change", c.nullable(core.Change), null],
  status: ["status", c.lazy(() => EventStatus)],
  error: ["error", c.nullable(c.error), null],
  doubt: ["doubt", c.nullable(c.lazy(() => Doubt)), null],
});

export const EventStatus: c.Codec<types.EventStatus> = c.oneOf([
  "applied",
  "rejected",
  "uncommitted",
  "overwritten",
  "not_judged",
]);

export const Evidence: c.Codec<types.Evidence> = c.struct({
  lists: ["lists", c.list(c.lazy(() => MemberList)), []],
  endpoints: ["endpoints", c.list(c.lazy(() => EndpointReport)), []],
  disks: ["disks", c.list(c.lazy(() => Disk)), []],
  mismatches: ["mismatches", c.list(c.lazy(() => ClusterMismatch)), []],
  notes: ["notes", c.list(c.lazy(() => Note)), []],
});

export const Finding: c.Codec<types.Finding> = c.struct({
  code: ["code", c.lazy(() => FindingCode)],
  severity: ["severity", c.lazy(() => Severity)],
  members: ["members", c.list(core.MemberId)],
  message: ["message", c.string],
  advice: ["advice", c.string],
});

export const FindingCode: c.Codec<types.FindingCode> = c.oneOf([
  "quorum-lost",
  "no-leader",
  "corrupt-alarm",
  "nospace-alarm",
  "fragile-quorum",
  "even-voter-count",
  "member-down",
  "member-errors",
  "unstarted-member",
  "orphaned-learner",
  "lagging-learner",
  "lagging-voter",
  "apply-backlog",
  "promotable-learner",
  "duplicate-name",
  "cluster-id-mismatch",
  "member-list-mismatch",
  "not-a-member",
  "outdated-disk",
  "zombie-member",
  "stale-learner",
  "stores-disagree",
  "stores-unchecked",
  "mixed-versions",
  "stalled-downgrade",
  "downgrade-in-progress",
  "known-bug",
  "newer-release",
  "members-unknown",
  "roles-unknown",
  "health-unknown",
  "invalid-setting",
  "name-not-listed",
  "advertised-urls-differ",
  "duplicate-peer-url",
  "no-peer-to-ask",
  "member-count-unequal",
  "peer-urls-unmatched",
  "incompatible-version",
  "learner-limit",
  "data-lost",
  "member-removed",
  "old-data",
  "setting-ignored",
  "force-new-cluster",
  "peer-url-spelling",
  "settings-unknown",
  "hosts-unresolved",
  "release-unknown",
  "cluster-id-unknown",
]);

export const FlagFormat: c.Codec<types.FlagFormat> = c.oneOf(["args", "env", "yaml"]);

export const Goal: c.Codec<types.Goal> = c.union({
  add: { newcomer: ["newcomer", c.string] },
  remove: { member: ["member", c.string] },
  replace: { member: ["member", c.string], newcomer: ["newcomer", c.string] },
  members: { members: ["members", c.string] },
  version: { version: ["version", c.string] },
});

export const History: c.Codec<types.History> = c.struct({
  clusterId: ["cluster_id", core.ClusterId],
  memberId: ["member_id", core.MemberId],
  isComplete: ["is_complete", c.boolean],
  baseIndex: ["base_index", c.nullable(c.unsigned), null],
  events: ["events", c.list(c.lazy(() => Event))],
  commitIndex: ["commit_index", c.unsigned],
  lastIndex: ["last_index", c.unsigned],
  lastTerm: ["last_term", c.nullable(c.unsigned), null],
  tornTail: ["torn_tail", c.nullable(c.lazy(() => TornTail)), null],
  notes: ["notes", c.list(c.string)],
});

export const JoinOptions: c.Codec<types.JoinOptions> = c.struct({
  etcdVersion: ["etcd_version", c.nullable(c.string), null],
  addresses: ["addresses", c.map(c.nullable(c.string)), {}],
  down: ["down", c.list(c.string), []],
});

export const JoinSettings: c.Codec<types.JoinSettings> = c.struct({
  args: ["args", c.list(c.string), []],
  environment: ["environment", c.map(c.string), {}],
  configFile: ["config_file", c.nullable(c.map(c.string)), null],
  imageTag: ["image_tag", c.nullable(c.string), null],
  unknownVariables: ["unknown_variables", c.list(c.string), []],
  unreadFiles: ["unread_files", c.list(c.string), []],
});

export const JoinVerdict: c.Codec<types.JoinVerdict> = c.struct({
  answer: ["answer", c.lazy(() => Answer)],
  willJoin: ["will_join", c.nullable(c.boolean), null],
  etcdError: ["etcd_error", c.nullable(c.string), null],
  memberId: ["member_id", c.nullable(core.MemberId), null],
  findings: ["findings", c.list(c.lazy(() => Finding))],
  flags: ["flags", c.map(c.string)],
  assumptions: ["assumptions", c.list(c.string)],
  unresolvedHosts: ["unresolved_hosts", c.list(c.string)],
});

export const ListedMember: c.Codec<types.ListedMember> = c.struct({
  id: ["id", core.MemberId],
  name: ["name", c.string, ""],
  peerUrls: ["peer_urls", c.list(c.string)],
  clientUrls: ["client_urls", c.list(c.string), []],
  isLearner: ["is_learner", c.nullable(c.boolean), null],
});

export const MemberList: c.Codec<types.MemberList> = c.struct({
  source: ["source", c.string, ""],
  origin: ["origin", c.lazy(() => Origin), "live"],
  clusterId: ["cluster_id", c.nullable(core.ClusterId), null],
  reportedBy: ["reported_by", c.nullable(core.MemberId), null],
  members: ["members", c.list(c.lazy(() => ListedMember)), []],
  removedIds: ["removed_ids", c.nullable(c.list(core.MemberId)), null],
  clusterVersion: ["cluster_version", c.nullable(core.Version), null],
  downgradeEnabled: ["downgrade_enabled", c.nullable(c.boolean), null],
  downgradeTarget: ["downgrade_target", c.nullable(core.Version), null],
});

export const MemberStatus: c.Codec<types.MemberStatus> = c.struct({
  id: ["id", core.MemberId],
  name: ["name", c.nullable(c.string), null],
  peerUrls: ["peer_urls", c.nullable(c.list(c.string)), null],
  clientUrls: ["client_urls", c.nullable(c.list(c.string)), null],
  isLearner: ["is_learner", c.nullable(c.boolean), null],
  up: ["up", c.nullable(c.boolean), null],
  endpoints: ["endpoints", c.list(c.string)],
  binaryVersion: ["binary_version", c.nullable(core.Version), null],
  raftTerm: ["raft_term", c.nullable(c.unsigned), null],
  raftIndex: ["raft_index", c.nullable(c.unsigned), null],
  errors: ["errors", c.list(c.string)],
});

export const Note: c.Codec<types.Note> = c.struct({
  source: ["source", c.string],
  message: ["message", c.string],
});

export const Origin: c.Codec<types.Origin> = c.oneOf(["live", "join_failure", "backend", "log"]);

export const Plan: c.Codec<types.Plan> = c.struct({
  answer: ["answer", c.lazy(() => Answer)],
  summary: ["summary", c.string],
  goal: ["goal", c.lazy(() => Goal)],
  resume: ["resume", c.nullable(c.string), null],
  votes: ["votes", c.nullable(c.lazy(() => Votes)), null],
  steps: ["steps", c.list(c.lazy(() => Step))],
  outage: ["outage", c.boolean],
  reasons: ["reasons", c.list(c.string)],
  instead: ["instead", c.list(c.string)],
  findings: ["findings", c.list(c.lazy(() => Finding))],
  recovery: ["recovery", c.nullable(c.lazy(() => Recovery)), null],
  assumptions: ["assumptions", c.list(c.string)],
});

export const PlanOptions: c.Codec<types.PlanOptions> = c.struct({
  advice: [
    "advice",
    c.lazy(() => AdviceOptions),
    {
      down: [],
      assume_up: false,
      via: null,
      etcd_version: null,
      max_learners: null,
      no_strict_reconfig_check: false,
      max_age_ms: null,
    },
  ],
  upgradeFloors: ["upgrade_floors", c.list(c.string), []],
  downgradeFloors: ["downgrade_floors", c.list(c.string), []],
  etcdctlArgs: ["etcdctl_args", c.list(c.string), []],
  resumeArgs: ["resume_args", c.list(c.string), []],
});

export const Question: c.Codec<types.Question> = c.union({
  add: { peerUrls: ["peer_urls", c.list(c.string)], isLearner: ["is_learner", c.boolean, false] },
  remove: { member: ["member", c.string] },
  promote: { member: ["member", c.string] },
  update: { member: ["member", c.string], peerUrls: ["peer_urls", c.list(c.string)] },
  stop: { members: ["members", c.list(c.string)] },
  downgrade: { version: ["version", c.string] },
  propose: { change: ["change", core.Change] },
});

export const Recovery: c.Codec<types.Recovery> = c.struct({
  survivor: ["survivor", c.nullable(core.MemberId), null],
  survivorName: ["survivor_name", c.nullable(c.string), null],
  steps: ["steps", c.list(c.string)],
  mayLose: ["may_lose", c.list(c.string)],
});

export const Reply: c.Codec<types.Reply> = c.struct({
  endpoint: ["endpoint", c.string],
  request: ["request", c.lazy(() => Request)],
  ageMs: ["age_ms", c.unsigned],
  response: ["response", c.lazy(() => Response)],
});

export const Request: c.Codec<types.Request> = c.oneOf([
  "member_list",
  "status",
  "health",
  "version",
  "peer_members",
  "downgrade_enabled",
]);

export const Response: c.Codec<types.Response> = c.union({
  http: {
    status: ["status", c.unsigned],
    body: ["body", c.string],
    clusterIdHeader: ["cluster_id_header", c.nullable(c.string), null],
  },
  failed: { error: ["error", c.string] },
});

export const Severity: c.Codec<types.Severity> = c.oneOf(["info", "warning", "blocking"]);

export const StatusReport: c.Codec<types.StatusReport> = c.struct({
  answer: ["answer", c.lazy(() => Answer)],
  summary: ["summary", c.string],
  clusterId: ["cluster_id", c.nullable(core.ClusterId), null],
  clusterVersion: ["cluster_version", c.nullable(core.Version), null],
  downgradeEnabled: ["downgrade_enabled", c.nullable(c.boolean), null],
  downgradeTarget: ["downgrade_target", c.nullable(core.Version), null],
  leader: ["leader", c.nullable(core.MemberId), null],
  membersSource: ["members_source", c.nullable(c.string), null],
  members: ["members", c.list(c.lazy(() => MemberStatus))],
  removedIds: ["removed_ids", c.nullable(c.list(core.MemberId)), null],
  quorum: ["quorum", c.nullable(c.unsigned), null],
  failureTolerance: ["failure_tolerance", c.nullable(c.unsigned), null],
  votes: ["votes", c.nullable(c.lazy(() => Votes)), null],
  findings: ["findings", c.list(c.lazy(() => Finding))],
  assumptions: ["assumptions", c.list(c.string)],
  notes: ["notes", c.list(c.lazy(() => Note))],
});

export const Step: c.Codec<types.Step> = c.struct({
  action: ["action", c.lazy(() => Action)],
  member: ["member", c.nullable(c.string), null],
  memberId: ["member_id", c.nullable(core.MemberId), null],
  version: ["version", c.nullable(core.Version), null],
  description: ["description", c.string],
  command: ["command", c.nullable(c.string), null],
  waitFor: ["wait_for", c.string],
  change: ["change", c.nullable(core.Change), null],
  via: ["via", c.nullable(core.MemberId), null],
  endpoints: ["endpoints", c.list(c.string)],
  flags: ["flags", c.map(c.string)],
  votes: ["votes", c.lazy(() => Votes)],
  failureTolerance: ["failure_tolerance", c.nullable(c.unsigned), null],
  outage: ["outage", c.boolean],
  endsRollback: ["ends_rollback", c.boolean],
});

export const TornTail: c.Codec<types.TornTail> = c.struct({
  file: ["file", c.string],
  offset: ["offset", c.unsigned],
});

export const Unreadable: c.Codec<types.Unreadable> = c.struct({
  member: ["member", c.string],
  version: ["version", c.string],
  isWritten: ["is_written", c.boolean],
  isStored: ["is_stored", c.boolean],
  message: ["message", c.string],
});

export const Verdict: c.Codec<types.Verdict> = c.struct({
  answer: ["answer", c.lazy(() => Answer)],
  summary: ["summary", c.string],
  etcdAccepts: ["etcd_accepts", c.nullable(c.boolean), null],
  etcdError: ["etcd_error", c.nullable(c.string), null],
  refusal: ["refusal", c.nullable(c.error), null],
  retryable: ["retryable", c.boolean],
  safe: ["safe", c.nullable(c.boolean), null],
  before: ["before", c.nullable(c.lazy(() => Votes)), null],
  after: ["after", c.nullable(c.lazy(() => Votes)), null],
  reasons: ["reasons", c.list(c.string)],
  instead: ["instead", c.list(c.string)],
  assumptions: ["assumptions", c.list(c.string)],
});

export const Votes: c.Codec<types.Votes> = c.struct({
  voters: ["voters", c.unsigned],
  quorum: ["quorum", c.unsigned],
  up: ["up", c.unsigned],
  unknown: ["unknown", c.unsigned],
  hasQuorum: ["has_quorum", c.nullable(c.boolean), null],
  failureTolerance: ["failure_tolerance", c.nullable(c.unsigned), null],
});
