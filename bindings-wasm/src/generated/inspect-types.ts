// Generated from tests/schema by `make generate`. Do not edit.

import type { RosterError } from "../error.js";
import type * as core from "./core-types.js";

/** What to suppose beyond the evidence. A member is given by name, hex or decimal ID, URL or host. */
export interface AdviceOptions {
  /** Members that count as down whatever the evidence says, such as one about to be rebooted. */
  down: string[];
  /** Whether started members with no health data at all count as up. */
  assumeUp: boolean;
  /** The member that would take the request. By default any voter might. */
  via: string | null;
  /** The release that every member runs, such as `3.5.21`, `v3.6` or `3.5.14-0`. It overrides the evidence. */
  etcdVersion: string | null;
  /** etcd's `--max-learners`, which is 1 by default. */
  maxLearners: number | null;
  /** Whether etcd runs with `--strict-reconfig-check=false`. */
  noStrictReconfigCheck: boolean;
  /** Health older than this counts as unknown. It is 10 seconds by default. */
  maxAgeMs: number | null;
}

/** {@link AdviceOptions} as an argument, where defaults may be left out. */
export interface AdviceOptionsInput {
  /** Members that count as down whatever the evidence says, such as one about to be rebooted. */
  down?: readonly string[] | undefined;
  /** Whether started members with no health data at all count as up. */
  assumeUp?: boolean | undefined;
  /** The member that would take the request. By default any voter might. */
  via?: string | null | undefined;
  /** The release that every member runs, such as `3.5.21`, `v3.6` or `3.5.14-0`. It overrides the evidence. */
  etcdVersion?: string | null | undefined;
  /** etcd's `--max-learners`, which is 1 by default. */
  maxLearners?: number | null | undefined;
  /** Whether etcd runs with `--strict-reconfig-check=false`. */
  noStrictReconfigCheck?: boolean | undefined;
  /** Health older than this counts as unknown. It is 10 seconds by default. */
  maxAgeMs?: number | null | undefined;
}

/** What a report comes to. The `roster` command exits with 0, 1 or 3 accordingly. */
export type Answer =
  /** Nothing stands in the way. */
  | "fine"
  /** It would be refused or is unsafe, or a finding is blocking. */
  | "blocked"
  /** Too little is known to say. */
  | "unknown";

/** A log line about two peers of different clusters. Either of them may be the stray one. */
export interface ClusterMismatch {
  /** The name that the host gave the source. */
  source: string;
  /** The cluster of the member that wrote the line. */
  localClusterId: core.ClusterId;
  /** The cluster of its peer. */
  remoteClusterId: core.ClusterId;
  /** The member that wrote the line. */
  localMemberId: core.MemberId | null;
  /** Its peer. */
  remoteMemberId: core.MemberId | null;
}

/** {@link ClusterMismatch} as an argument, where defaults may be left out. */
export interface ClusterMismatchInput {
  /** The name that the host gave the source. */
  source: string;
  /** The cluster of the member that wrote the line. */
  localClusterId: core.ClusterId;
  /** The cluster of its peer. */
  remoteClusterId: core.ClusterId;
  /** The member that wrote the line. */
  localMemberId?: core.MemberId | null | undefined;
  /** Its peer. */
  remoteMemberId?: core.MemberId | null | undefined;
}

/** A data directory, a backend or a snapshot file. Its member lists have the same `source`. */
export interface Disk {
  /** The name that the host gave the source. */
  source: string;
  /** The member that it belongs to, which only a WAL says. */
  memberId: core.MemberId | null;
  /** Its cluster, which only a WAL says. */
  clusterId: core.ClusterId | null;
  /** The last entry applied to the backend. */
  consistentIndex: number | null;
  /** The last entry that the WAL knows to be committed. */
  commitIndex: number | null;
  /** The index of the WAL's last entry. */
  lastIndex: number | null;
  /** The term of that entry. */
  lastTerm: number | null;
  /**
   * Who votes as Raft sees it, by the log or else by the backend. A member record that says
   * otherwise is stale, unless a backend was restored and has seen no change of members since.
   */
  configuration: core.Configuration | null;
  /** The backend's storage version. */
  storageVersion: core.Version | null;
  /** The etcd release in Kubernetes' `version.txt`. */
  binaryVersion: core.Version | null;
}

/** {@link Disk} as an argument, where defaults may be left out. */
export interface DiskInput {
  /** The name that the host gave the source. */
  source?: string | undefined;
  /** The member that it belongs to, which only a WAL says. */
  memberId?: core.MemberId | null | undefined;
  /** Its cluster, which only a WAL says. */
  clusterId?: core.ClusterId | null | undefined;
  /** The last entry applied to the backend. */
  consistentIndex?: number | null | undefined;
  /** The last entry that the WAL knows to be committed. */
  commitIndex?: number | null | undefined;
  /** The index of the WAL's last entry. */
  lastIndex?: number | null | undefined;
  /** The term of that entry. */
  lastTerm?: number | null | undefined;
  /**
   * Who votes as Raft sees it, by the log or else by the backend. A member record that says
   * otherwise is stale, unless a backend was restored and has seen no change of members since.
   */
  configuration?: core.Configuration | null | undefined;
  /** The backend's storage version. */
  storageVersion?: core.Version | null | undefined;
  /** The etcd release in Kubernetes' `version.txt`. */
  binaryVersion?: core.Version | null | undefined;
}

/** A fact about the etcd process that its files do not record. Giving the rules removes all doubt. */
export type Doubt =
  /** Its patch level: older releases record a learner as a voter once its peer URLs are updated. */
  | "patch_level"
  /** Its `--max-learners`. */
  | "learner_limit";

/** One answer from one endpoint, or its failure to give one. */
export interface EndpointReport {
  /** The name that the host gave the source. */
  source: string;
  /** How long ago it was asked. A file does not say, and counts as current. */
  ageMs: number | null;
  /** The address that was asked, as the source spells it. */
  endpoint: string | null;
  /** The member that answered. */
  memberId: core.MemberId | null;
  /** Its cluster. */
  clusterId: core.ClusterId | null;
  /** Whether a process answered at all. A failed health check alone does not say. */
  answered: boolean | null;
  /** The result of a health check, which needs a quorum and which a learner always fails. */
  healthy: boolean | null;
  /** Why it failed, or the errors and alarms that it reported. */
  errors: string[];
  /** The leader that it follows; zero if it says that it has none. */
  leader: core.MemberId | null;
  /** Whether it is a learner. */
  isLearner: boolean | null;
  /** Its Raft term. */
  raftTerm: number | null;
  /** Its commit index. */
  raftIndex: number | null;
  /** Its applied index. */
  appliedIndex: number | null;
  /** The etcd release that it runs. */
  binaryVersion: core.Version | null;
  /** The cluster version that it reports. */
  clusterVersion: core.Version | null;
  /** The version of its storage. */
  storageVersion: core.Version | null;
  /** Whether it says that a downgrade is enabled. */
  downgradeEnabled: boolean | null;
  /** Its target. */
  downgradeTarget: core.Version | null;
}

/** {@link EndpointReport} as an argument, where defaults may be left out. */
export interface EndpointReportInput {
  /** The name that the host gave the source. */
  source?: string | undefined;
  /** How long ago it was asked. A file does not say, and counts as current. */
  ageMs?: number | null | undefined;
  /** The address that was asked, as the source spells it. */
  endpoint?: string | null | undefined;
  /** The member that answered. */
  memberId?: core.MemberId | null | undefined;
  /** Its cluster. */
  clusterId?: core.ClusterId | null | undefined;
  /** Whether a process answered at all. A failed health check alone does not say. */
  answered?: boolean | null | undefined;
  /** The result of a health check, which needs a quorum and which a learner always fails. */
  healthy?: boolean | null | undefined;
  /** Why it failed, or the errors and alarms that it reported. */
  errors?: readonly string[] | undefined;
  /** The leader that it follows; zero if it says that it has none. */
  leader?: core.MemberId | null | undefined;
  /** Whether it is a learner. */
  isLearner?: boolean | null | undefined;
  /** Its Raft term. */
  raftTerm?: number | null | undefined;
  /** Its commit index. */
  raftIndex?: number | null | undefined;
  /** Its applied index. */
  appliedIndex?: number | null | undefined;
  /** The etcd release that it runs. */
  binaryVersion?: core.Version | null | undefined;
  /** The cluster version that it reports. */
  clusterVersion?: core.Version | null | undefined;
  /** The version of its storage. */
  storageVersion?: core.Version | null | undefined;
  /** Whether it says that a downgrade is enabled. */
  downgradeEnabled?: boolean | null | undefined;
  /** Its target. */
  downgradeTarget?: core.Version | null | undefined;
}

/** One change in a log, and what became of it. */
export interface Event {
  /** Its place in the log. */
  index: number;
  /** The term in which it was appended. */
  term: number;
  /** What it asks for, unless it cannot be read. */
  change: core.Change | null;
  /** What became of it. */
  status: EventStatus;
  /** Why it was rejected, or cannot be read. */
  error: RosterError | null;
  /** What its result depends on that the files do not say. The result shown is then the likelier one. */
  doubt: Doubt | null;
}

/** What became of a change in a log. */
export type EventStatus =
  /** It was committed and took effect. */
  | "applied"
  /** It was committed, failed validation and had no effect. */
  | "rejected"
  /** This member did not know it to be committed. It may have been, or may yet be. */
  | "uncommitted"
  /** Another entry took its place before it was committed. */
  | "overwritten"
  /** The state before it is unknown, or a received snapshot hides whether it was committed. */
  | "not_judged";

/** All that was read about a cluster. */
export interface Evidence {
  /** The members, as each source lists them. */
  lists: MemberList[];
  /** What each endpoint said of itself, or how it failed to. */
  endpoints: EndpointReport[];
  /** What each data directory or backend says besides its members. */
  disks: Disk[];
  /** The peers that refused each other for being of different clusters, as logs show. */
  mismatches: ClusterMismatch[];
  /** What the readers noticed, and the reader of a report should know. */
  notes: Note[];
}

/** {@link Evidence} as an argument, where defaults may be left out. */
export interface EvidenceInput {
  /** The members, as each source lists them. */
  lists?: readonly MemberListInput[] | undefined;
  /** What each endpoint said of itself, or how it failed to. */
  endpoints?: readonly EndpointReportInput[] | undefined;
  /** What each data directory or backend says besides its members. */
  disks?: readonly DiskInput[] | undefined;
  /** The peers that refused each other for being of different clusters, as logs show. */
  mismatches?: readonly ClusterMismatchInput[] | undefined;
  /** What the readers noticed, and the reader of a report should know. */
  notes?: readonly NoteInput[] | undefined;
}

/** Something wrong or notable, and what to do about it. */
export interface Finding {
  /** What kind of finding it is. Codes are stable; sentences are not. */
  code: FindingCode;
  /** How much it matters. */
  severity: Severity;
  /** The members that it is about. */
  members: core.MemberId[];
  /** What was found. */
  message: string;
  /** What to do. */
  advice: string;
}

/** The kinds of finding, spelled in JSON like `zombie-member`. */
export type FindingCode =
  /** Too few voters are up to commit anything. */
  | "quorum-lost"
  /** The members that answered have no leader. */
  | "no-leader"
  /** One more failure would lose the quorum. */
  | "fragile-quorum"
  /** The last voter raises the quorum and adds no tolerance. */
  | "even-voter-count"
  /** A voter is down or cut off. */
  | "member-down"
  /** A member reported an error or an alarm, or failed a health check. */
  | "member-errors"
  /** A member was added and has never started. */
  | "unstarted-member"
  /** A learner that is not running holds a learner slot. */
  | "orphaned-learner"
  /** A learner is too far behind to be promoted. */
  | "lagging-learner"
  /** A voter is too far behind to help commit. */
  | "lagging-voter"
  /** A learner has caught up and still has no vote. */
  | "promotable-learner"
  /** Several members have one name. */
  | "duplicate-name"
  /** The sources belong to different clusters. */
  | "cluster-id-mismatch"
  /** Running members list different members. */
  | "member-list-mismatch"
  /** A process or a data directory has an ID that the cluster does not list. */
  | "not-a-member"
  /** A data directory lists other members than the cluster now has. */
  | "outdated-disk"
  /** A former member lives on in a backend, which etcd trusts from 3.6 on. */
  | "zombie-member"
  /** A voter is still a learner in a backend, which etcd trusts from 3.6 on. */
  | "stale-learner"
  /** A member's two stores differ in some other way. */
  | "stores-disagree"
  /** The sources cannot show zombies or stale learners. */
  | "stores-unchecked"
  /** Members run different releases. */
  | "mixed-versions"
  /** A downgrade is enabled, and no member is known to run its target. */
  | "stalled-downgrade"
  /** A downgrade is enabled, and some members run its target. */
  | "downgrade-in-progress"
  /** A release has a known membership bug. */
  | "known-bug"
  /** A release is newer than any whose rules are known. */
  | "newer-release"
  /** No source lists the members. */
  | "members-unknown"
  /** No source says which members are learners. */
  | "roles-unknown"
  /** No fresh source says whether some members are up. */
  | "health-unknown";

/** Every membership and version change in one member's write-ahead log. */
export interface History {
  /** The cluster that the log belongs to. */
  clusterId: core.ClusterId;
  /** The member that wrote it. */
  memberId: core.MemberId;
  /** Whether the log holds every entry from the first. If not, the history is partial. */
  isComplete: boolean;
  /**
   * The index of the state from which the final cluster was replayed: 0 for a log's very start.
   * There is none, and no final cluster, if the log has a gap that no base closes.
   */
  baseIndex: number | null;
  /** The changes, in the order written. An index recurs where an entry was overwritten. */
  events: Event[];
  /** The last entry known to be committed. */
  commitIndex: number;
  /** The log's last entry. */
  lastIndex: number;
  /** The term of that entry, if the files hold it. */
  lastTerm: number | null;
  /** Where the log breaks off in an unfinished write, if it does. */
  tornTail: TornTail | null;
  /** What the reader of this history should know, as sentences. */
  notes: string[];
}

/** A member as a source lists it. */
export interface ListedMember {
  /** Its ID. */
  id: core.MemberId;
  /** Its name, which is empty if it has never started. */
  name: string;
  /** Its peer URLs. */
  peerUrls: string[];
  /** Its client URLs. */
  clientUrls: string[];
  /** Whether it is a learner. */
  isLearner: boolean | null;
}

/** {@link ListedMember} as an argument, where defaults may be left out. */
export interface ListedMemberInput {
  /** Its ID. */
  id: core.MemberId;
  /** Its name, which is empty if it has never started. */
  name?: string | undefined;
  /** Its peer URLs. */
  peerUrls: readonly string[];
  /** Its client URLs. */
  clientUrls?: readonly string[] | undefined;
  /** Whether it is a learner. */
  isLearner?: boolean | null | undefined;
}

/** The members according to one source. */
export interface MemberList {
  /** The name that the host gave the source, such as its path. */
  source: string;
  /** What kind of source it is. */
  origin: Origin;
  /** The cluster's ID. */
  clusterId: core.ClusterId | null;
  /** The member whose view this is. */
  reportedBy: core.MemberId | null;
  /** The members. */
  members: ListedMember[];
  /** The retired IDs, which only files show. */
  removedIds: core.MemberId[] | null;
  /** The cluster version. */
  clusterVersion: core.Version | null;
  /** Whether a downgrade is enabled. */
  downgradeEnabled: boolean | null;
  /** Its target. */
  downgradeTarget: core.Version | null;
}

/** {@link MemberList} as an argument, where defaults may be left out. */
export interface MemberListInput {
  /** The name that the host gave the source, such as its path. */
  source?: string | undefined;
  /** What kind of source it is. */
  origin?: Origin | undefined;
  /** The cluster's ID. */
  clusterId?: core.ClusterId | null | undefined;
  /** The member whose view this is. */
  reportedBy?: core.MemberId | null | undefined;
  /** The members. */
  members?: readonly ListedMemberInput[] | undefined;
  /** The retired IDs, which only files show. */
  removedIds?: readonly core.MemberId[] | null | undefined;
  /** The cluster version. */
  clusterVersion?: core.Version | null | undefined;
  /** Whether a downgrade is enabled. */
  downgradeEnabled?: boolean | null | undefined;
  /** Its target. */
  downgradeTarget?: core.Version | null | undefined;
}

/** What is known of one member. */
export interface MemberStatus {
  /** Its ID. */
  id: core.MemberId;
  /** Its name, which is empty if it has never started. */
  name: string | null;
  /** Its peer URLs. */
  peerUrls: string[] | null;
  /** Its client URLs. */
  clientUrls: string[] | null;
  /** Whether it is a learner. */
  isLearner: boolean | null;
  /** Whether it is running and in touch with the others. */
  up: boolean | null;
  /** The endpoints at which it was asked. */
  endpoints: string[];
  /** The etcd release that it runs. */
  binaryVersion: core.Version | null;
  /** Its Raft term. */
  raftTerm: number | null;
  /** Its commit index. */
  raftIndex: number | null;
  /** The errors and alarms that came from asking it. */
  errors: string[];
}

/** Something a reader noticed about a source. */
export interface Note {
  /** The name that the host gave the source. */
  source: string;
  /** What was noticed, as a sentence. */
  message: string;
}

/** {@link Note} as an argument, where defaults may be left out. */
export interface NoteInput {
  /** The name that the host gave the source. */
  source: string;
  /** What was noticed, as a sentence. */
  message: string;
}

/** Where a member list comes from. */
export type Origin =
  /** A running member's answer, through etcdctl, the gateway or the peer port. */
  | "live"
  /** The running cluster, as a joiner logged it when it failed. */
  | "join_failure"
  /** The members in that joiner's own flags, from the same log line. Their IDs are only derived. */
  | "joiner_flags"
  /** A backend, which etcd trusts from 3.6 on. */
  | "backend"
  /** The v2 store of a `.snap` file with the WAL replayed on it, which etcd trusts up to 3.5. */
  | "log";

/** One request to one endpoint, and how it ended. */
export interface Reply {
  /** The URL that was asked, without the request's path. */
  endpoint: string;
  /** What was asked. */
  request: Request;
  /** How long ago it was asked. */
  ageMs: number;
  /** How it ended. */
  response: Response;
}

/** {@link Reply} as an argument, where defaults may be left out. */
export interface ReplyInput {
  /** The URL that was asked, without the request's path. */
  endpoint: string;
  /** What was asked. */
  request: Request;
  /** How long ago it was asked. */
  ageMs: number;
  /** How it ended. */
  response: ResponseInput;
}

/** A request that changes nothing. */
export type Request =
  /** `POST /v3/cluster/member/list` with the body `{}`, on the client port. */
  | "member_list"
  /** `POST /v3/maintenance/status` with the body `{}`, on the client port. */
  | "status"
  /** `GET /health`, on the client port. */
  | "health"
  /** `GET /version`, on either port. */
  | "version"
  /** `GET /members`, on the peer port. */
  | "peer_members"
  /** `GET /downgrade/enabled`, on the peer port. */
  | "downgrade_enabled";

/** How a request ended. */
export type Response =
  | {
      /** An HTTP response came, of any status. */
      kind: "http";
      /** Its status code. */
      status: number;
      /** Its body, unparsed: a JSON parser that reads numbers as floating point would round the IDs. */
      body: string;
      /** Its `X-Etcd-Cluster-ID` header, which the peer port sends. */
      clusterIdHeader: string | null;
    }
  | {
      /** None came: the connection or its handshake failed, or time ran out. */
      kind: "failed";
      /** The HTTP client's own words. */
      error: string;
    };

/** {@link Response} as an argument, where defaults may be left out. */
export type ResponseInput =
  | {
      /** An HTTP response came, of any status. */
      kind: "http";
      /** Its status code. */
      status: number;
      /** Its body, unparsed: a JSON parser that reads numbers as floating point would round the IDs. */
      body: string;
      /** Its `X-Etcd-Cluster-ID` header, which the peer port sends. */
      clusterIdHeader?: string | null | undefined;
    }
  | {
      /** None came: the connection or its handshake failed, or time ran out. */
      kind: "failed";
      /** The HTTP client's own words. */
      error: string;
    };

/** How much a finding matters. */
export type Severity =
  /** Worth knowing. */
  | "info"
  /** Needs attention. */
  | "warning"
  /** Must be put right before anything else. */
  | "blocking";

/** The place from which a log's last file cannot be read. A crash leaves one, and so does a cut copy. */
export interface TornTail {
  /** The file's name. */
  file: string;
  /** The first byte after its last whole record. */
  offset: number;
}
