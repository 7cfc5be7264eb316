// Generated from tests/schema by `make generate`. Do not edit.

import * as c from "../../../src/codec.js";
import * as core from "../../../src/generated/core-codecs.js";
import type * as types from "./sim-types.js";

export const Action: c.Codec<types.Action> = c.union({
  request: { change: ["change", core.Change], via: ["via", c.nullable(core.MemberId), null] },
  move_leader: { id: ["id", core.MemberId] },
  start: { id: ["id", core.MemberId] },
  crash: { id: ["id", core.MemberId] },
  restart: { id: ["id", core.MemberId] },
  wipe_disk: { id: ["id", core.MemberId] },
  swap_binary: { id: ["id", core.MemberId], version: ["version", core.Version] },
  partition: { groups: ["groups", c.list(c.list(core.MemberId))] },
  cut: { from: ["from", core.MemberId], to: ["to", core.MemberId] },
  heal: {},
  write: { count: ["count", c.unsigned] },
  compact: { id: ["id", c.nullable(core.MemberId), null] },
  set_faults: { faults: ["faults", c.lazy(() => Faults)] },
});

export const Event: c.Codec<types.Event> = c.struct({
  atMs: ["at_ms", c.unsigned],
  kind: ["kind", c.lazy(() => EventKind)],
  node: ["node", c.nullable(core.MemberId), null],
  text: ["text", c.string],
});

export const EventKind: c.Codec<types.EventKind> = c.oneOf([
  "action",
  "forced",
  "refused",
  "applied",
  "rejected",
  "unanswered",
  "written",
  "elected",
  "stepped_down",
  "snapshot",
  "storage_failed",
  "stopped",
  "quorum_lost",
  "quorum_regained",
]);

export const Faults: c.Codec<types.Faults> = c.struct({
  lostPercent: ["lost_percent", c.unsigned, 0],
  doubledPercent: ["doubled_percent", c.unsigned, 0],
  reorderedPercent: ["reordered_percent", c.unsigned, 0],
  failBeforeWritePercent: ["fail_before_write_percent", c.unsigned, 0],
  failAfterWritePercent: ["fail_after_write_percent", c.unsigned, 0],
});

export const GivenMember: c.Codec<types.GivenMember> = c.struct({
  member: ["member", core.Member],
  up: ["up", c.boolean],
  binaryVersion: ["binary_version", c.nullable(core.Version), null],
});

export const Judgement: c.Codec<types.Judgement> = c.struct({
  outlook: ["outlook", c.lazy(() => Outlook)],
  reasons: ["reasons", c.list(c.string)],
  instead: ["instead", c.list(c.string)],
  etcdError: ["etcd_error", c.nullable(c.string), null],
});

export const Link: c.Codec<types.Link> = c.struct({
  from: ["from", core.MemberId],
  to: ["to", core.MemberId],
});

export const LogEntry: c.Codec<types.LogEntry> = c.struct({
  index: ["index", c.unsigned],
  term: ["term", c.unsigned],
  isChange: ["is_change", c.boolean],
});

export const MessageKind: c.Codec<types.MessageKind> = c.oneOf([
  "heartbeat",
  "heartbeat_reply",
  "append",
  "append_reply",
  "vote",
  "vote_reply",
  "snapshot",
  "proposal",
  "hand_over",
]);

export const MessageView: c.Codec<types.MessageView> = c.struct({
  serial: ["serial", c.unsigned],
  from: ["from", core.MemberId],
  to: ["to", core.MemberId],
  kind: ["kind", c.lazy(() => MessageKind)],
  entries: ["entries", c.unsigned],
  isRefusal: ["is_refusal", c.boolean],
  sentMs: ["sent_ms", c.unsigned],
  arrivesMs: ["arrives_ms", c.unsigned],
});

export const NodeDetail: c.Codec<types.NodeDetail> = c.struct({
  members: ["members", c.list(core.Member)],
  removedIds: ["removed_ids", c.list(core.MemberId)],
  configuration: ["configuration", core.Configuration],
  raftConfiguration: ["raft_configuration", c.nullable(core.Configuration), null],
  clusterVersion: ["cluster_version", c.nullable(core.Version), null],
  downgradeTarget: ["downgrade_target", c.nullable(core.Version), null],
  records: ["records", c.list(c.lazy(() => RecordView))],
  log: ["log", c.list(c.lazy(() => LogEntry))],
});

export const NodeState: c.Codec<types.NodeState> = c.oneOf(["not_started", "running", "stopped"]);

export const NodeView: c.Codec<types.NodeView> = c.struct({
  id: ["id", core.MemberId],
  name: ["name", c.string],
  state: ["state", c.lazy(() => NodeState)],
  stopReason: ["stop_reason", c.nullable(c.string), null],
  stopError: ["stop_error", c.nullable(c.error), null],
  isRemoved: ["is_removed", c.boolean],
  binaryVersion: ["binary_version", core.Version],
  role: ["role", c.nullable(c.lazy(() => Role)), null],
  leader: ["leader", c.nullable(core.MemberId), null],
  clusterVersion: ["cluster_version", c.nullable(core.Version), null],
  term: ["term", c.unsigned],
  firstIndex: ["first_index", c.unsigned],
  lastIndex: ["last_index", c.unsigned],
  commitIndex: ["commit_index", c.unsigned],
  membershipIndex: ["membership_index", c.nullable(c.unsigned), null],
  writes: ["writes", c.nullable(c.unsigned), null],
  writesChecksum: ["writes_checksum", c.nullable(c.unsigned), null],
});

export const Outlook: c.Codec<types.Outlook> = c.oneOf(["safe", "unknown", "unsafe", "refused", "impossible"]);

export const RecordView: c.Codec<types.RecordView> = c.struct({
  bucket: ["bucket", c.string],
  key: ["key", c.string],
  value: ["value", c.string],
});

export const Rehearsal: c.Codec<types.Rehearsal> = c.struct({
  setup: ["setup", c.lazy(() => Setup)],
  assumptions: ["assumptions", c.list(c.string)],
});

export const Request: c.Codec<types.Request> = c.struct({
  id: ["id", core.RequestId],
  atMs: ["at_ms", c.unsigned],
  via: ["via", core.MemberId],
  change: ["change", core.Change],
  fate: ["fate", core.Fate],
});

export const Role: c.Codec<types.Role> = c.oneOf(["leader", "candidate", "follower", "learner", "outsider"]);

export const Run: c.Codec<types.Run> = c.struct({
  setup: ["setup", c.lazy(() => Setup)],
  actions: ["actions", c.list(c.lazy(() => TimedAction)), []],
});

export const Setup: c.Codec<types.Setup> = c.struct({
  seed: ["seed", c.unsigned, 0],
  rules: ["rules", core.Rules],
  founders: ["founders", c.unsigned, 0],
  members: ["members", c.list(c.lazy(() => GivenMember)), []],
  clusterId: ["cluster_id", c.nullable(core.ClusterId), null],
  clusterVersion: ["cluster_version", c.nullable(core.Version), null],
  downgradeTarget: ["downgrade_target", c.nullable(core.Version), null],
  removedIds: ["removed_ids", c.list(core.MemberId), []],
  leader: ["leader", c.nullable(core.MemberId), null],
  faults: [
    "faults",
    c.lazy(() => Faults),
    {
      lost_percent: 0,
      doubled_percent: 0,
      reordered_percent: 0,
      fail_before_write_percent: 0,
      fail_after_write_percent: 0,
    },
  ],
});

export const TimedAction: c.Codec<types.TimedAction> = c.struct({
  atMs: ["at_ms", c.unsigned],
  action: ["action", c.lazy(() => Action)],
  force: ["force", c.boolean, false],
});

export const View: c.Codec<types.View> = c.struct({
  nowMs: ["now_ms", c.unsigned],
  leader: ["leader", c.nullable(core.MemberId), null],
  configuration: ["configuration", core.Configuration],
  quorum: ["quorum", c.unsigned],
  quorumOutgoing: ["quorum_outgoing", c.nullable(c.unsigned), null],
  votes: ["votes", c.unsigned],
  votesOutgoing: ["votes_outgoing", c.unsigned],
  failureTolerance: ["failure_tolerance", c.nullable(c.unsigned), null],
  clusterVersion: ["cluster_version", c.nullable(core.Version), null],
  downgradeTarget: ["downgrade_target", c.nullable(core.Version), null],
  writesAcknowledged: ["writes_acknowledged", c.unsigned],
  nodes: ["nodes", c.list(c.lazy(() => NodeView))],
  messages: ["messages", c.list(c.lazy(() => MessageView))],
  cutLinks: ["cut_links", c.list(c.lazy(() => Link))],
  faults: ["faults", c.lazy(() => Faults)],
});
