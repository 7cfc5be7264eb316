// Generated from tests/schema by `make generate`. Do not edit.

import type { RosterError } from "../error.js";

/** A change to a cluster's membership or version. */
export type Change =
  | {
      /** Adds a voter or a learner. */
      kind: "add";
      /** The newcomer. */
      member: Member;
    }
  | {
      /** Gives a learner a vote. */
      kind: "promote";
      /** The learner. */
      id: MemberId;
    }
  | {
      /** Turns a voter into a learner. Service rules only. */
      kind: "demote";
      /** The voter. */
      id: MemberId;
    }
  | {
      /** Removes a member and retires its ID for good. */
      kind: "remove";
      /** The member. */
      id: MemberId;
    }
  | {
      /** Replaces a member's peer URLs. */
      kind: "update_peer_urls";
      /** The member. */
      id: MemberId;
      /** Its new addresses. */
      peerUrls: string[];
    }
  | {
      /** Replaces a member's name and client URLs, as each member does for itself when it starts. */
      kind: "update_attributes";
      /** The member. */
      id: MemberId;
      /** Its name. */
      name: string;
      /** Its addresses for clients. */
      clientUrls: string[];
    }
  | {
      /** Replaces a member's labels. Service rules only. */
      kind: "set_labels";
      /** The member. */
      id: MemberId;
      /** All of its labels. */
      labels: { [key: string]: string };
    }
  | {
      /**
       * Makes several changes at once by entering a joint configuration. Service rules only.
       *
       * Voters that are removed or demoted keep their vote until the configuration is left.
       */
      kind: "enter_joint";
      /** Adds, promotions, demotions and removals, at most one for each member. */
      changes: Change[];
    }
  | {
      /** Leaves the joint configuration. Service rules only. */
      kind: "leave_joint";
    }
  | {
      /** Sets how many learners the cluster may have. Service rules only. */
      kind: "set_learner_limit";
      /** The new limit. */
      limit: number;
    }
  | {
      /** Sets the cluster version. */
      kind: "set_version";
      /** The version, with patch 0. */
      version: Version;
    }
  | {
      /** Starts a downgrade. */
      kind: "enable_downgrade";
      /** The cluster version to go down to. */
      target: Version;
    }
  | {
      /** Ends a downgrade, finished or not. */
      kind: "cancel_downgrade";
    };

/** {@link Change} as an argument, where defaults may be left out. */
export type ChangeInput =
  | {
      /** Adds a voter or a learner. */
      kind: "add";
      /** The newcomer. */
      member: MemberInput;
    }
  | {
      /** Gives a learner a vote. */
      kind: "promote";
      /** The learner. */
      id: MemberId;
    }
  | {
      /** Turns a voter into a learner. Service rules only. */
      kind: "demote";
      /** The voter. */
      id: MemberId;
    }
  | {
      /** Removes a member and retires its ID for good. */
      kind: "remove";
      /** The member. */
      id: MemberId;
    }
  | {
      /** Replaces a member's peer URLs. */
      kind: "update_peer_urls";
      /** The member. */
      id: MemberId;
      /** Its new addresses. */
      peerUrls: readonly string[];
    }
  | {
      /** Replaces a member's name and client URLs, as each member does for itself when it starts. */
      kind: "update_attributes";
      /** The member. */
      id: MemberId;
      /** Its name. */
      name: string;
      /** Its addresses for clients. */
      clientUrls: readonly string[];
    }
  | {
      /** Replaces a member's labels. Service rules only. */
      kind: "set_labels";
      /** The member. */
      id: MemberId;
      /** All of its labels. */
      labels: { readonly [key: string]: string };
    }
  | {
      /**
       * Makes several changes at once by entering a joint configuration. Service rules only.
       *
       * Voters that are removed or demoted keep their vote until the configuration is left.
       */
      kind: "enter_joint";
      /** Adds, promotions, demotions and removals, at most one for each member. */
      changes: readonly ChangeInput[];
    }
  | {
      /** Leaves the joint configuration. Service rules only. */
      kind: "leave_joint";
    }
  | {
      /** Sets how many learners the cluster may have. Service rules only. */
      kind: "set_learner_limit";
      /** The new limit. */
      limit: number;
    }
  | {
      /** Sets the cluster version. */
      kind: "set_version";
      /** The version, with patch 0. */
      version: Version;
    }
  | {
      /** Starts a downgrade. */
      kind: "enable_downgrade";
      /** The cluster version to go down to. */
      target: Version;
    }
  | {
      /** Ends a downgrade, finished or not. */
      kind: "cancel_downgrade";
    };

/** A 64-bit ID as a string of hex digits */
export type ClusterId = string;

/**
 * Who votes and who learns, as Raft sees it: the `ConfState` of both Raft libraries.
 *
 * Each list is in ascending order.
 */
export interface Configuration {
  /** The voters; while joint, those of the incoming half. */
  voters: MemberId[];
  /** The members without a vote in either half. */
  learners: MemberId[];
  /** The voters of the outgoing half; empty unless joint. */
  votersOutgoing: MemberId[];
  /** Outgoing voters that become learners when the joint configuration is left. */
  learnersNext: MemberId[];
}

/**
 * The Raft library whose wire format the entries are in.
 *
 * The two cannot be told apart: change type 2 is an update in etcd, and adds a learner in raft-rs.
 */
export type Dialect =
  /** `go.etcd.io/raft`. */
  | "etcd"
  /** The `raft` crate. */
  | "raft_rs";

/** Raft's type of a log entry, and whether the entry is ours. */
export type EntryKind =
  /** A normal entry that holds one of our proposals, or any normal entry of etcd's own log. */
  | "normal"
  /** A `ConfChange`. */
  | "conf_change"
  /** A `ConfChangeV2`. */
  | "conf_change_v2"
  /** A normal entry of the host's own. Its data is not read, and may be left empty. */
  | "foreign";

/** How a proposal ended. */
export type Fate =
  | {
      /** It has not been seen in the log yet, and may still be. */
      kind: "pending";
    }
  | {
      /** It was committed and took effect. */
      kind: "applied";
      /** Its entry. */
      index: number;
    }
  | {
      /** It was committed and failed validation. */
      kind: "rejected";
      /** Its entry. */
      index: number;
      /** Why. */
      error: RosterError;
    }
  | {
      /** It has had no effect and never will, so it is safe to propose again. */
      kind: "lost";
    }
  | {
      /** It may have taken effect, perhaps inside a snapshot. Look at the cluster. */
      kind: "unknown";
    };

/** One member of a cluster. */
export interface Member {
  /** Its Raft node ID. */
  id: MemberId;
  /** Empty until the member has started and published its attributes. Founders are named at once. */
  name: string;
  /** Where other members reach it. */
  peerUrls: string[];
  /** Where clients reach it. */
  clientUrls: string[];
  /** A learner receives the log and has no vote. */
  isLearner: boolean;
  /** The service's own data, such as a zone. Always empty under etcd's rules. */
  labels: { [key: string]: string };
}

/** {@link Member} as an argument, where defaults may be left out. */
export interface MemberInput {
  /** Its Raft node ID. */
  id: MemberId;
  /** Empty until the member has started and published its attributes. Founders are named at once. */
  name?: string | undefined;
  /** Where other members reach it. */
  peerUrls: readonly string[];
  /** Where clients reach it. */
  clientUrls?: readonly string[] | undefined;
  /** A learner receives the log and has no vote. */
  isLearner?: boolean | undefined;
  /** The service's own data, such as a zone. Always empty under etcd's rules. */
  labels?: { readonly [key: string]: string } | undefined;
}

/** A 64-bit ID as a string of hex digits */
export type MemberId = string;

/** What the host knows about one member. */
export interface Observation {
  /** The member. */
  id: MemberId;
  /** How long ago this was seen. */
  ageMs: number;
  /** Whether it is reachable. */
  up: boolean | null;
  /** How long it has been connected without a break. etcd's guards need more than 5 seconds. */
  connectedMs: number | null;
  /** The last log index that it is known to have. */
  matchIndex: number | null;
  /** The version of its binary. */
  binaryVersion: Version | null;
  /** The cluster version that it reports. */
  clusterVersion: Version | null;
}

/** {@link Observation} as an argument, where defaults may be left out. */
export interface ObservationInput {
  /** The member. */
  id: MemberId;
  /** How long ago this was seen. */
  ageMs?: number | undefined;
  /** Whether it is reachable. */
  up?: boolean | null | undefined;
  /** How long it has been connected without a break. etcd's guards need more than 5 seconds. */
  connectedMs?: number | null | undefined;
  /** The last log index that it is known to have. */
  matchIndex?: number | null | undefined;
  /** The version of its binary. */
  binaryVersion?: Version | null | undefined;
  /** The cluster version that it reports. */
  clusterVersion?: Version | null | undefined;
}

/** What the host knows about the cluster at one moment. */
export interface Observations {
  /** The member that takes the request, and whose connections these are. By default the local one. */
  asked: MemberId | null;
  /** The leader, if there is one. */
  leader: MemberId | null;
  /** The index of a change of configuration that Raft has appended and not yet applied. */
  pendingIndex: number | null;
  /** An observation older than this counts as missing. It is 10 seconds by default. */
  maxAgeMs: number;
  /** What is known of each member, and of any about to be added. */
  members: Observation[];
}

/** {@link Observations} as an argument, where defaults may be left out. */
export interface ObservationsInput {
  /** The member that takes the request, and whose connections these are. By default the local one. */
  asked?: MemberId | null | undefined;
  /** The leader, if there is one. */
  leader?: MemberId | null | undefined;
  /** The index of a change of configuration that Raft has appended and not yet applied. */
  pendingIndex?: number | null | undefined;
  /** An observation older than this counts as missing. It is 10 seconds by default. */
  maxAgeMs?: number | undefined;
  /** What is known of each member, and of any about to be added. */
  members?: readonly ObservationInput[] | undefined;
}

/** What came of an entry, a snapshot or a recovery, and all that the host must do about it. */
export interface Outcome {
  /** The index of the entry, or of the restored state. */
  index: number;
  /** Whether anything happened. */
  status: Status;
  /** The change in the entry, if it could be read. */
  change: Change | null;
  /** The ID that its proposer gave it. */
  requestId: RequestId | null;
  /** Why it was rejected. */
  rejection: RosterError | null;
  /** Hand this to Raft's `apply_conf_change`. Otherwise hand Raft nothing, whatever the entry's type. */
  raftChange: RaftChange | null;
  /** Start talking to these members. */
  addedPeers: Peer[];
  /** Reach these members at their new addresses. */
  updatedPeers: Peer[];
  /** Stop talking to these members. */
  removedPeers: MemberId[];
  /** The local member has lost its vote. If it leads, transfer leadership: Raft may not step down. */
  handOver: boolean;
  /** The local member was removed. Stop, once any leadership is handed over. */
  removedSelf: boolean;
  /** The cluster version is now this. */
  version: Version | null;
  /** This binary is too old for that version. Stop, unless a later committed entry lowers it again. */
  binaryTooOld: boolean;
  /**
   * Any Raft snapshot sent from now on must be of this index or later. An older one would lack a
   * newcomer, or have a version that a downgraded binary cannot run.
   */
  needsSnapshot: boolean;
}

/** Another member, and where to reach it. */
export interface Peer {
  /** The member. */
  id: MemberId;
  /** Its addresses. */
  peerUrls: string[];
}

/** Raft's three operations on a node. Their numbers on the wire depend on the dialect. */
export type RaftAction =
  /** Adds a voter, or promotes a learner. */
  | "add_voter"
  /** Adds a learner, or demotes a voter. */
  | "add_learner"
  /** Removes the node. */
  | "remove";

/** A change for the host to hand to Raft's `apply_conf_change`. */
export interface RaftChange {
  /** Whether it enters or leaves a joint configuration. */
  transition: Transition;
  /** One step if simple, none when leaving. */
  steps: RaftStep[];
}

/** What Raft does to one node. */
export interface RaftStep {
  /** What is done. */
  action: RaftAction;
  /** The node. */
  id: MemberId;
}

/** A 64-bit ID as a string of hex digits */
export type RequestId = string;

/** The rules that a cluster follows, and this process's settings for them. */
export interface Rules {
  /** etcd's rules or a service's. */
  kind: RulesKind;
  /** The version of this process: the etcd release, or the service's own. */
  binaryVersion: Version;
  /** How many learners there may be. */
  maxLearners: number;
  /** Whether proposals that endanger the quorum are refused. */
  strictReconfigCheck: boolean;
  /** Whether etcd 3.4 may run in a cluster of version 3.5. */
  nextClusterVersionCompatible: boolean;
}

/** {@link Rules} as an argument, where defaults may be left out. */
export interface RulesInput {
  /** etcd's rules or a service's. */
  kind: RulesKind;
  /** The version of this process: the etcd release, or the service's own. */
  binaryVersion: Version;
  /** How many learners there may be. */
  maxLearners?: number | undefined;
  /** Whether proposals that endanger the quorum are refused. */
  strictReconfigCheck?: boolean | undefined;
  /** Whether etcd 3.4 may run in a cluster of version 3.5. */
  nextClusterVersionCompatible?: boolean | undefined;
}

/** The two sets of rules. */
export type RulesKind =
  /** Exactly what one release of etcd does, known faults included. */
  | "etcd"
  /** For any Raft service: free-form addresses, any versions, demotion and joint consensus. */
  | "service";

/** What a process tells its `Machine` on opening. */
export interface Settings {
  /** The rules to follow. */
  rules: Rules;
  /** The host's Raft library. */
  dialect: Dialect;
  /** The member that this replica is. It is stored, so it is needed only the first time. */
  localId: MemberId | null;
  /**
   * The cluster that this replica belongs to; another's storage and snapshots are refused.
   * etcd's log does not carry it. A service's does.
   */
  clusterId: ClusterId | null;
}

/** {@link Settings} as an argument, where defaults may be left out. */
export interface SettingsInput {
  /** The rules to follow. */
  rules: RulesInput;
  /** The host's Raft library. */
  dialect: Dialect;
  /** The member that this replica is. It is stored, so it is needed only the first time. */
  localId?: MemberId | null | undefined;
  /**
   * The cluster that this replica belongs to; another's storage and snapshots are refused.
   * etcd's log does not carry it. A service's does.
   */
  clusterId?: ClusterId | null | undefined;
}

/** Whether an entry had an effect. */
export type Status =
  /** The change was made. */
  | "applied"
  /** The change failed validation, as it does on every replica. Only the index moved. */
  | "rejected"
  /** The entry is at or below the applied index. */
  | "replayed"
  /** There was nothing for us in it. */
  | "ignored"
  /** The whole state came from a snapshot or from storage. */
  | "restored";

/** How Raft gets from one configuration to the next. */
export type Transition =
  /** At once. */
  | "simple"
  /** Into a joint configuration that Raft does not leave by itself. */
  | "enter_joint"
  /** Out of the joint configuration. */
  | "leave_joint";

/** A version such as 3.5.21 */
export type Version = string;
