// Generated from tests/schema by `make generate`. Do not edit.

import type { RosterError } from "../error.js";
import type * as core from "./core-types.js";

/** What a step does. */
export type Action =
  /** Adds the member as a learner. */
  | "add-learner"
  /** The operator starts the member: with `flags` and an empty disk, or else on its own data. */
  | "start"
  /** Nothing is to be done until `wait_for` holds. */
  | "wait"
  /** Gives the learner a vote. */
  | "promote"
  /** Makes the member the leader. */
  | "move-leader"
  /** Removes the member. */
  | "remove"
  /** The operator stops the process of a member that was removed. */
  | "stop"
  /** The operator stops the member, installs `version`, and starts it again. */
  | "swap-binary"
  /** Enables a downgrade to `version`. */
  | "enable-downgrade"
  /** Cancels the downgrade. */
  | "cancel-downgrade"
  /** Promotes the member and removes another in one joint change. Service rules only. */
  | "enter-joint"
  /** Leaves the joint configuration. Service rules only. */
  | "leave-joint";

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
  /** Whether the member last started on 3.6 or later, which only its own announcement in the WAL shows. */
  loadsBackend: boolean | null;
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
  /** Whether the member last started on 3.6 or later, which only its own announcement in the WAL shows. */
  loadsBackend?: boolean | null | undefined;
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

/** How well the members' encodings fit together. */
export interface EncodingAgreement {
  /** Fine if nothing is unreadable, and unknown if no member reported. */
  answer: Answer;
  /** The version that every member writes, if there is one, as in Kubernetes' StorageVersion. */
  commonEncodingVersion: string | null;
  /** Whether every member can read what any other writes. */
  allReadWrites: boolean | null;
  /** Whether every member can read every version still stored. */
  allReadStored: boolean | null;
  /** Each version that a member cannot read and may meet. */
  unreadable: Unreadable[];
}

/** What one member writes, reads and serves. Versions are any text, and have no order. */
export interface Encodings {
  /** Any text that identifies the member. */
  member: string;
  /** The version that it writes. */
  encodingVersion: string;
  /** The versions that it can read. */
  decodableVersions: string[];
  /** The versions that it offers to clients. */
  servedVersions: string[];
}

/** {@link Encodings} as an argument, where defaults may be left out. */
export interface EncodingsInput {
  /** Any text that identifies the member. */
  member: string;
  /** The version that it writes. */
  encodingVersion: string;
  /** The versions that it can read. */
  decodableVersions: readonly string[];
  /** The versions that it offers to clients. */
  servedVersions?: readonly string[] | undefined;
}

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
  /** A CORRUPT alarm is raised. */
  | "corrupt-alarm"
  /** A NOSPACE alarm is raised. */
  | "nospace-alarm"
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
  /** A member has too many committed entries left to apply. */
  | "apply-backlog"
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
  | "health-unknown"
  /** etcd refuses one of a joiner's settings. */
  | "invalid-setting"
  /** A joiner's name is not in its `--initial-cluster`. */
  | "name-not-listed"
  /** A founder advertises other peer URLs than its `--initial-cluster` gives it. */
  | "advertised-urls-differ"
  /** A joiner's `--initial-cluster` has a URL twice. */
  | "duplicate-peer-url"
  /** A joiner lists no running member from which to learn the cluster. */
  | "no-peer-to-ask"
  /** A joiner lists more or fewer members than the cluster has. */
  | "member-count-unequal"
  /** A joiner lists other peer URLs than the cluster has. */
  | "peer-urls-unmatched"
  /** A joiner's release does not suit the cluster version. */
  | "incompatible-version"
  /** The cluster has more learners than a joiner's `--max-learners`. */
  | "learner-limit"
  /** A member that has run would start again with an empty disk. */
  | "data-lost"
  /** A joiner would take an ID that is retired. */
  | "member-removed"
  /** A data directory of another cluster or a former member would override a joiner's flags. */
  | "old-data"
  /** etcd does not heed one of a joiner's settings. */
  | "setting-ignored"
  /** A joiner has `--force-new-cluster`. */
  | "force-new-cluster"
  /** Two spellings of a peer URL match only through the resolver. */
  | "peer-url-spelling"
  /** A joiner's settings depend on a variable, a file or discovery that was not given. */
  | "settings-unknown"
  /** The answer depends on what host names resolve to. */
  | "hosts-unresolved"
  /** The answer depends on a release or a cluster version that no source gives. */
  | "release-unknown"
  /** The answer depends on the cluster's ID, which no source gives. */
  | "cluster-id-unknown";

/** A way to hand settings to etcd. */
export type FlagFormat =
  /** Arguments on one line, quoted for a POSIX shell. */
  | "args"
  /** An environment file, for a shell or for systemd. */
  | "env"
  /** etcd's YAML configuration. */
  | "yaml";

/**
 * The state to reach. Repeating a goal that is met does nothing.
 *
 * An existing member is given by name, hex or decimal ID, URL or host. New ones are written as in
 * `--initial-cluster`: `NAME=URL` pairs joined by commas, with a name repeated for each of its URLs.
 */
export type Goal =
  | {
      /** The newcomer is a voter. */
      kind: "add";
      /** `NAME=URL`. */
      newcomer: string;
    }
  | {
      /** The member is gone. */
      kind: "remove";
      /** The member. An ID that is not listed counts as gone. */
      member: string;
    }
  | {
      /** The member is gone, and the newcomer, which may have its name and URL, is a voter. */
      kind: "replace";
      /** The member. An ID that is not listed counts as gone. */
      member: string;
      /** `NAME=URL`. */
      newcomer: string;
    }
  | {
      /** These are the voters, and there is no other member. */
      kind: "members";
      /** `NAME=URL,NAME=URL`. */
      members: string;
    }
  | {
      /** Every member runs this version, and the cluster version has followed. */
      kind: "version";
      /** Such as `3.5.21`, `v3.5.12`, `3.5.14-0` or `3.5.12/etcd3`. `3.6` is met by any patch. */
      version: string;
    };

/** {@link Goal} as an argument, where defaults may be left out. */
export type GoalInput =
  | {
      /** The newcomer is a voter. */
      kind: "add";
      /** `NAME=URL`. */
      newcomer: string;
    }
  | {
      /** The member is gone. */
      kind: "remove";
      /** The member. An ID that is not listed counts as gone. */
      member: string;
    }
  | {
      /** The member is gone, and the newcomer, which may have its name and URL, is a voter. */
      kind: "replace";
      /** The member. An ID that is not listed counts as gone. */
      member: string;
      /** `NAME=URL`. */
      newcomer: string;
    }
  | {
      /** These are the voters, and there is no other member. */
      kind: "members";
      /** `NAME=URL,NAME=URL`. */
      members: string;
    }
  | {
      /** Every member runs this version, and the cluster version has followed. */
      kind: "version";
      /** Such as `3.5.21`, `v3.5.12`, `3.5.14-0` or `3.5.12/etcd3`. `3.6` is met by any patch. */
      version: string;
    };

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

/** What the caller knows about a join beyond the evidence and the settings. */
export interface JoinOptions {
  /** The joiner's release, such as `3.5.21` or `3.6`. By default its image's, or else the cluster's. */
  etcdVersion: string | null;
  /** What the names in an earlier verdict's `unresolved_hosts` resolve to; null for one that does not. */
  addresses: { [key: string]: string | null };
  /** Members that count as down whatever the evidence says. */
  down: string[];
}

/** {@link JoinOptions} as an argument, where defaults may be left out. */
export interface JoinOptionsInput {
  /** The joiner's release, such as `3.5.21` or `3.6`. By default its image's, or else the cluster's. */
  etcdVersion?: string | null | undefined;
  /** What the names in an earlier verdict's `unresolved_hosts` resolve to; null for one that does not. */
  addresses?: { readonly [key: string]: string | null } | undefined;
  /** Members that count as down whatever the evidence says. */
  down?: readonly string[] | undefined;
}

/** What an etcd process would be started with, before etcd's defaults and precedence apply. */
export interface JoinSettings {
  /** Its command line, with or without the program's name. */
  args: string[];
  /** Its environment. */
  environment: { [key: string]: string };
  /** The plain values at the top of its YAML configuration file. */
  configFile: { [key: string]: string } | null;
  /** The tag of its container image. */
  imageTag: string | null;
  /** Variables whose values the source does not give. Each stands in the other fields as `${NAME}`. */
  unknownVariables: string[];
  /** Files of variables that the source refers to, and that have not been merged in. */
  unreadFiles: string[];
}

/** {@link JoinSettings} as an argument, where defaults may be left out. */
export interface JoinSettingsInput {
  /** Its command line, with or without the program's name. */
  args?: readonly string[] | undefined;
  /** Its environment. */
  environment?: { readonly [key: string]: string } | undefined;
  /** The plain values at the top of its YAML configuration file. */
  configFile?: { readonly [key: string]: string } | null | undefined;
  /** The tag of its container image. */
  imageTag?: string | null | undefined;
  /** Variables whose values the source does not give. Each stands in the other fields as `${NAME}`. */
  unknownVariables?: readonly string[] | undefined;
  /** Files of variables that the source refers to, and that have not been merged in. */
  unreadFiles?: readonly string[] | undefined;
}

/** Whether a member will join, and what to change if not. */
export interface JoinVerdict {
  /** What it comes to. */
  answer: Answer;
  /** Whether the member becomes a working part of the cluster. */
  willJoin: boolean | null;
  /** The words to look for in etcd's log if it does not. Some failures have none. */
  etcdError: string | null;
  /** The ID under which it joins. */
  memberId: core.MemberId | null;
  /** First what stops it or what is not known, then anything else to heed. */
  findings: Finding[];
  /**
   * The flags about membership that work once the findings' advice is followed, keyed without
   * dashes in front. Empty if the members, or which of them is meant, are not known.
   */
  flags: { [key: string]: string };
  /** What the answer takes for granted. */
  assumptions: string[];
  /** Names to resolve and pass back in `JoinOptions::addresses`. */
  unresolvedHosts: string[];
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
  /** A backend, which etcd trusts from 3.6 on. */
  | "backend"
  /** The v2 store of a `.snap` file with the WAL replayed on it, which etcd trusts up to 3.5. */
  | "log";

/** The steps to a goal, or why there are none. */
export interface Plan {
  /** Fine if the steps reach the goal; with no steps, it is met. After unknown, looking again may help. */
  answer: Answer;
  /** The answer in a sentence. */
  summary: string;
  /** The goal with its outgoing member held by ID. Use it from now on, or a newcomer may be replaced in turn. */
  goal: Goal;
  /** The `roster` command that carries on with that goal from any point, under etcd's rules. */
  resume: string | null;
  /** The votes now. */
  votes: Votes | null;
  /** The steps, in order. Only the first is known to be due. */
  steps: Step[];
  /** Whether any step on the way to the goal is an outage. */
  outage: boolean;
  /** Why the goal is refused, or what is not known. */
  reasons: string[];
  /** What to do instead, or first. */
  instead: string[];
  /** The blocking findings about the cluster, and any alarm. */
  findings: Finding[];
  /** The way back, if the quorum is lost. */
  recovery: Recovery | null;
  /** What was taken for granted. */
  assumptions: string[];
}

/** How to plan, and how to write the commands. */
export interface PlanOptions {
  /** What to suppose beyond the evidence. It plays no part in a plan for a `Cluster`. */
  advice: AdviceOptions;
  /** The oldest release of a line from which to upgrade. Each replaces its line's default; `3.5.0` lifts one. */
  upgradeFloors: string[];
  /** The oldest release of a line to which to downgrade, likewise. */
  downgradeFloors: string[];
  /** Arguments for every `etcdctl` command, such as `--cacert=ca.pem`. They are quoted here. */
  etcdctlArgs: string[];
  /** Arguments for the command that resumes, such as `--endpoints` and its value. They are quoted here. */
  resumeArgs: string[];
}

/** {@link PlanOptions} as an argument, where defaults may be left out. */
export interface PlanOptionsInput {
  /** What to suppose beyond the evidence. It plays no part in a plan for a `Cluster`. */
  advice?: AdviceOptionsInput | undefined;
  /** The oldest release of a line from which to upgrade. Each replaces its line's default; `3.5.0` lifts one. */
  upgradeFloors?: readonly string[] | undefined;
  /** The oldest release of a line to which to downgrade, likewise. */
  downgradeFloors?: readonly string[] | undefined;
  /** Arguments for every `etcdctl` command, such as `--cacert=ca.pem`. They are quoted here. */
  etcdctlArgs?: readonly string[] | undefined;
  /** Arguments for the command that resumes, such as `--endpoints` and its value. They are quoted here. */
  resumeArgs?: readonly string[] | undefined;
}

/** Something that an operator might do. A member is given by name, hex or decimal ID, URL or host. */
export type Question =
  | {
      /** Add a member. */
      kind: "add";
      /** Its peer URLs. */
      peerUrls: string[];
      /** Whether it is added as a learner. */
      isLearner: boolean;
    }
  | {
      /** Remove a member. */
      kind: "remove";
      /** The member. */
      member: string;
    }
  | {
      /** Give a learner a vote. */
      kind: "promote";
      /** The learner. */
      member: string;
    }
  | {
      /** Replace a member's peer URLs. */
      kind: "update";
      /** The member. */
      member: string;
      /** Its new peer URLs. */
      peerUrls: string[];
    }
  | {
      /** Stop these members at the same time. */
      kind: "stop";
      /** The members. */
      members: string[];
    }
  | {
      /** Enable a downgrade. */
      kind: "downgrade";
      /** Its target, such as `3.5`. */
      version: string;
    }
  | {
      /** Propose any change, such as a joint one. */
      kind: "propose";
      /** The change. */
      change: core.Change;
    };

/** {@link Question} as an argument, where defaults may be left out. */
export type QuestionInput =
  | {
      /** Add a member. */
      kind: "add";
      /** Its peer URLs. */
      peerUrls: readonly string[];
      /** Whether it is added as a learner. */
      isLearner?: boolean | undefined;
    }
  | {
      /** Remove a member. */
      kind: "remove";
      /** The member. */
      member: string;
    }
  | {
      /** Give a learner a vote. */
      kind: "promote";
      /** The learner. */
      member: string;
    }
  | {
      /** Replace a member's peer URLs. */
      kind: "update";
      /** The member. */
      member: string;
      /** Its new peer URLs. */
      peerUrls: readonly string[];
    }
  | {
      /** Stop these members at the same time. */
      kind: "stop";
      /** The members. */
      members: readonly string[];
    }
  | {
      /** Enable a downgrade. */
      kind: "downgrade";
      /** Its target, such as `3.5`. */
      version: string;
    }
  | {
      /** Propose any change, such as a joint one. */
      kind: "propose";
      /** The change. */
      change: core.ChangeInput;
    };

/** The way back from a lost quorum. */
export interface Recovery {
  /** The voter with the most committed log, of those that are up or whose data was read. */
  survivor: core.MemberId | null;
  /** Its name, or its ID if it has none. */
  survivorName: string | null;
  /** What to do, in order. */
  steps: string[];
  /** What doing so may lose. */
  mayLose: string[];
}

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

/** A request that only asks. */
export type Request =
  /** `POST /v3/cluster/member/list` with the body `{}`, on the client port. */
  | "member_list"
  /** `POST /v3/maintenance/status` with the body `{}`, on the client port. */
  | "status"
  /**
   * `GET /health`, on the client port. Send it only to 3.6 or later: on 3.4, and on 3.5 with
   * `--enable-v2`, it writes a v2 entry to the log, on which 3.6 would later panic.
   */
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

/** A cluster as the evidence shows it. What no source says is `null`. */
export interface StatusReport {
  /** Blocked if a finding is blocking; otherwise fine if the cluster is known to have a quorum. */
  answer: Answer;
  /** The state of the quorum in a sentence. */
  summary: string;
  /** The cluster's ID. */
  clusterId: core.ClusterId | null;
  /** The cluster version. */
  clusterVersion: core.Version | null;
  /** Whether a downgrade is enabled. */
  downgradeEnabled: boolean | null;
  /** Its target. */
  downgradeTarget: core.Version | null;
  /** The leader. */
  leader: core.MemberId | null;
  /** The source whose member list is believed. Without one, `members` are only those that answered. */
  membersSource: string | null;
  /** The members, in ascending order of ID. */
  members: MemberStatus[];
  /** The retired IDs, which only files show. */
  removedIds: core.MemberId[] | null;
  /** How many votes a commit needs. */
  quorum: number | null;
  /** How many more voters may fail. It is 0 too if there is no quorum. */
  failureTolerance: number | null;
  /** The count behind those two. */
  votes: Votes | null;
  /** What is wrong or notable, the most severe first. */
  findings: Finding[];
  /** What was taken for granted. */
  assumptions: string[];
  /** What the readers noticed. */
  notes: Note[];
}

/** One step of a plan. */
export interface Step {
  /** What it does. */
  action: Action;
  /** The member's name, or its ID if it has none. For `move-leader` it is the new leader. */
  member: string | null;
  /** The member's ID, unless etcd has yet to choose it. */
  memberId: core.MemberId | null;
  /** The binary to install, the target of a downgrade, or the cluster version to wait for. */
  version: core.Version | null;
  /** The step in a sentence or two. */
  description: string;
  /** For a POSIX shell, under etcd's rules. Where the work is a supervisor's, it shows whether it is done. */
  command: string | null;
  /** What shows that the step is done. */
  waitFor: string;
  /** The request to send, unless it names an ID that etcd has yet to choose. etcd ignores the ID in an add. */
  change: core.Change | null;
  /** The member to send the request to. For `move-leader` it is the present leader. */
  via: core.MemberId | null;
  /** The client URLs to send it to, the best first, as far as they are known. */
  endpoints: string[];
  /** The flags about membership that a joiner starts with, or that a swapped binary needs besides its own. */
  flags: { [key: string]: string };
  /** The votes afterwards. */
  votes: Votes;
  /** How many more voters may fail afterwards. */
  failureTolerance: number | null;
  /** Whether the cluster has no quorum while the step is under way. */
  outage: boolean;
  /** Whether the old binary can no longer simply be put back afterwards. */
  endsRollback: boolean;
}

/** The place from which a log's last file cannot be read. A crash leaves one, and so does a cut copy. */
export interface TornTail {
  /** The file's name. */
  file: string;
  /** The first byte after its last whole record. */
  offset: number;
}

/** A version that a member may meet and cannot read. */
export interface Unreadable {
  /** The member. */
  member: string;
  /** The version. */
  version: string;
  /** Whether some member writes it now. */
  isWritten: boolean;
  /** Whether it is still stored. */
  isStored: boolean;
  /** The same in a sentence. */
  message: string;
}

/** The answer to a `Question`. Whatever depends on something unknown is `null`. */
export interface Verdict {
  /** Fine only if it would be accepted and is safe. */
  answer: Answer;
  /** Both answers in a sentence. */
  summary: string;
  /** Whether the request would succeed under the cluster's rules. A stop is no request, and has `null`. */
  etcdAccepts: boolean | null;
  /** etcd's own text for its refusal. */
  etcdError: string | null;
  /** The refusal as this library's error. */
  refusal: RosterError | null;
  /** Whether waiting may be all that a refused request needs. */
  retryable: boolean;
  /** Whether the voters known to be up are a quorum before and after, and nothing else is harmed. */
  safe: boolean | null;
  /** The votes now. */
  before: Votes | null;
  /** The votes afterwards. */
  after: Votes | null;
  /** Why. */
  reasons: string[];
  /** What to do instead, or first. */
  instead: string[];
  /** What was taken for granted. */
  assumptions: string[];
}

/** The votes of a cluster at one moment. While joint, they are those of the half with fewer to spare. */
export interface Votes {
  /** How many members vote. */
  voters: number;
  /** How many of them a commit needs. */
  quorum: number;
  /** How many are known to be up. */
  up: number;
  /** How many are not known to be up or down. */
  unknown: number;
  /** Whether those that are up are a quorum. */
  hasQuorum: boolean | null;
  /** How many more voters may fail. It is 0 too if there is no quorum. */
  failureTolerance: number | null;
}
