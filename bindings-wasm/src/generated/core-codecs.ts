// Generated from tests/schema by `make generate`. Do not edit.

import * as c from "../codec.js";
import type * as types from "./core-types.js";

export const Change: c.Codec<types.Change> = c.union({
  add: { member: ["member", c.lazy(() => Member)] },
  promote: { id: ["id", c.lazy(() => MemberId)] },
  demote: { id: ["id", c.lazy(() => MemberId)] },
  remove: { id: ["id", c.lazy(() => MemberId)] },
  update_peer_urls: { id: ["id", c.lazy(() => MemberId)], peerUrls: ["peer_urls", c.list(c.string)] },
  update_attributes: {
    id: ["id", c.lazy(() => MemberId)],
    name: ["name", c.string],
    clientUrls: ["client_urls", c.list(c.string)],
  },
  set_labels: { id: ["id", c.lazy(() => MemberId)], labels: ["labels", c.map(c.string)] },
  enter_joint: { changes: ["changes", c.list(c.lazy(() => Change))] },
  leave_joint: {},
  set_learner_limit: { limit: ["limit", c.unsigned] },
  set_version: { version: ["version", c.lazy(() => Version)] },
  enable_downgrade: { target: ["target", c.lazy(() => Version)] },
  cancel_downgrade: {},
});

export const ClusterId: c.Codec<types.ClusterId> = c.id;

export const Configuration: c.Codec<types.Configuration> = c.struct({
  voters: ["voters", c.list(c.lazy(() => MemberId))],
  learners: ["learners", c.list(c.lazy(() => MemberId))],
  votersOutgoing: ["voters_outgoing", c.list(c.lazy(() => MemberId))],
  learnersNext: ["learners_next", c.list(c.lazy(() => MemberId))],
});

export const Dialect: c.Codec<types.Dialect> = c.oneOf(["etcd", "raft_rs"]);

export const EntryKind: c.Codec<types.EntryKind> = c.oneOf(["normal", "conf_change", "conf_change_v2", "foreign"]);

export const Fate: c.Codec<types.Fate> = c.union({
  pending: {},
  applied: { index: ["index", c.unsigned] },
  rejected: { index: ["index", c.unsigned], error: ["error", c.error] },
  lost: {},
  unknown: {},
});

export const Member: c.Codec<types.Member> = c.struct({
  id: ["id", c.lazy(() => MemberId)],
  name: ["name", c.string, ""],
  peerUrls: ["peer_urls", c.list(c.string)],
  clientUrls: ["client_urls", c.list(c.string), []],
  isLearner: ["is_learner", c.boolean, false],
  labels: ["labels", c.map(c.string), {}],
});

export const MemberId: c.Codec<types.MemberId> = c.id;

export const Observation: c.Codec<types.Observation> = c.struct({
  id: ["id", c.lazy(() => MemberId)],
  ageMs: ["age_ms", c.unsigned, 0],
  up: ["up", c.nullable(c.boolean), null],
  connectedMs: ["connected_ms", c.nullable(c.unsigned), null],
  matchIndex: ["match_index", c.nullable(c.unsigned), null],
  binaryVersion: ["binary_version", c.nullable(c.lazy(() => Version)), null],
  clusterVersion: ["cluster_version", c.nullable(c.lazy(() => Version)), null],
});

export const Observations: c.Codec<types.Observations> = c.struct({
  asked: ["asked", c.nullable(c.lazy(() => MemberId)), null],
  leader: ["leader", c.nullable(c.lazy(() => MemberId)), null],
  pendingIndex: ["pending_index", c.nullable(c.unsigned), null],
  maxAgeMs: ["max_age_ms", c.unsigned, 10000],
  members: ["members", c.list(c.lazy(() => Observation)), []],
});

export const Outcome: c.Codec<types.Outcome> = c.struct({
  index: ["index", c.unsigned],
  status: ["status", c.lazy(() => Status)],
  change: ["change", c.nullable(c.lazy(() => Change)), null],
  requestId: ["request_id", c.nullable(c.lazy(() => RequestId)), null],
  rejection: ["rejection", c.nullable(c.error), null],
  raftChange: ["raft_change", c.nullable(c.lazy(() => RaftChange)), null],
  addedPeers: ["added_peers", c.list(c.lazy(() => Peer))],
  updatedPeers: ["updated_peers", c.list(c.lazy(() => Peer))],
  removedPeers: ["removed_peers", c.list(c.lazy(() => MemberId))],
  handOver: ["hand_over", c.boolean],
  removedSelf: ["removed_self", c.boolean],
  version: ["version", c.nullable(c.lazy(() => Version)), null],
  binaryTooOld: ["binary_too_old", c.boolean],
  needsSnapshot: ["needs_snapshot", c.boolean],
});

export const Peer: c.Codec<types.Peer> = c.struct({
  id: ["id", c.lazy(() => MemberId)],
  peerUrls: ["peer_urls", c.list(c.string)],
});

export const RaftAction: c.Codec<types.RaftAction> = c.oneOf(["add_voter", "add_learner", "remove"]);

export const RaftChange: c.Codec<types.RaftChange> = c.struct({
  transition: ["transition", c.lazy(() => Transition)],
  steps: ["steps", c.list(c.lazy(() => RaftStep))],
});

export const RaftStep: c.Codec<types.RaftStep> = c.struct({
  action: ["action", c.lazy(() => RaftAction)],
  id: ["id", c.lazy(() => MemberId)],
});

export const RequestId: c.Codec<types.RequestId> = c.id;

export const Rules: c.Codec<types.Rules> = c.struct({
  kind: ["kind", c.lazy(() => RulesKind)],
  binaryVersion: ["binary_version", c.lazy(() => Version)],
  maxLearners: ["max_learners", c.unsigned, 1],
  strictReconfigCheck: ["strict_reconfig_check", c.boolean, true],
  nextClusterVersionCompatible: ["next_cluster_version_compatible", c.boolean, false],
});

export const RulesKind: c.Codec<types.RulesKind> = c.oneOf(["etcd", "service"]);

export const Settings: c.Codec<types.Settings> = c.struct({
  rules: ["rules", c.lazy(() => Rules)],
  dialect: ["dialect", c.lazy(() => Dialect)],
  localId: ["local_id", c.nullable(c.lazy(() => MemberId)), null],
  clusterId: ["cluster_id", c.nullable(c.lazy(() => ClusterId)), null],
});

export const Status: c.Codec<types.Status> = c.oneOf(["applied", "rejected", "replayed", "ignored", "restored"]);

export const Transition: c.Codec<types.Transition> = c.oneOf(["simple", "enter_joint", "leave_joint"]);

export const Version: c.Codec<types.Version> = c.string;
