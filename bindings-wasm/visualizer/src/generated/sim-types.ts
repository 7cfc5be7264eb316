// Generated from tests/schema by `make generate`. Do not edit.

import type { RosterError } from "../../../src/error.js";
import type * as core from "../../../src/generated/core-types.js";

/** Something that is done to a cluster. */
export type Action =
  | {
      /**
       * Asks for a change: an add, promotion, demotion, update, removal, joint change or downgrade.
       *
       * An added member gets a node, which waits to be started.
       */
      kind: "request";
      /** The change. */
      change: core.Change;
      /** The node to ask, if not the leader. A promotion is passed on to the leader. */
      via: core.MemberId | null;
    }
  | {
      /** Asks the leader to hand over. */
      kind: "move_leader";
      /** Its heir. */
      id: core.MemberId;
    }
  | {
      /** Starts a node that is not running, on whatever its disk holds. */
      kind: "start";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Ends a node's process without warning. */
      kind: "crash";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Ends a node's process, if it runs, and starts it at once. */
      kind: "restart";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Ends a node's process, if it runs, and empties its disk. */
      kind: "wipe_disk";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Gives a node another binary, and restarts it if it runs. */
      kind: "swap_binary";
      /** The node. */
      id: core.MemberId;
      /** The binary's version. */
      version: core.Version;
    }
  | {
      /** Splits the network, in place of any earlier split. Nodes that are not listed form one more group. */
      kind: "partition";
      /** The nodes that still reach each other. */
      groups: core.MemberId[][];
    }
  | {
      /** Drops all messages in one direction between two nodes. */
      kind: "cut";
      /** The sender. */
      from: core.MemberId;
      /** The recipient. */
      to: core.MemberId;
    }
  | {
      /** Undoes every partition and cut. */
      kind: "heal";
    }
  | {
      /** Sends the leader writes of the service's own. */
      kind: "write";
      /** How many. */
      count: number;
    }
  | {
      /** Takes a snapshot and drops the log that it covers. */
      kind: "compact";
      /** The node, or else every one that runs. */
      id: core.MemberId | null;
    }
  | {
      /** Changes how often things go wrong by chance. */
      kind: "set_faults";
      /** The new rates. */
      faults: Faults;
    };

/** {@link Action} as an argument, where defaults may be left out. */
export type ActionInput =
  | {
      /**
       * Asks for a change: an add, promotion, demotion, update, removal, joint change or downgrade.
       *
       * An added member gets a node, which waits to be started.
       */
      kind: "request";
      /** The change. */
      change: core.ChangeInput;
      /** The node to ask, if not the leader. A promotion is passed on to the leader. */
      via?: core.MemberId | null | undefined;
    }
  | {
      /** Asks the leader to hand over. */
      kind: "move_leader";
      /** Its heir. */
      id: core.MemberId;
    }
  | {
      /** Starts a node that is not running, on whatever its disk holds. */
      kind: "start";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Ends a node's process without warning. */
      kind: "crash";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Ends a node's process, if it runs, and starts it at once. */
      kind: "restart";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Ends a node's process, if it runs, and empties its disk. */
      kind: "wipe_disk";
      /** The node. */
      id: core.MemberId;
    }
  | {
      /** Gives a node another binary, and restarts it if it runs. */
      kind: "swap_binary";
      /** The node. */
      id: core.MemberId;
      /** The binary's version. */
      version: core.Version;
    }
  | {
      /** Splits the network, in place of any earlier split. Nodes that are not listed form one more group. */
      kind: "partition";
      /** The nodes that still reach each other. */
      groups: readonly (readonly core.MemberId[])[];
    }
  | {
      /** Drops all messages in one direction between two nodes. */
      kind: "cut";
      /** The sender. */
      from: core.MemberId;
      /** The recipient. */
      to: core.MemberId;
    }
  | {
      /** Undoes every partition and cut. */
      kind: "heal";
    }
  | {
      /** Sends the leader writes of the service's own. */
      kind: "write";
      /** How many. */
      count: number;
    }
  | {
      /** Takes a snapshot and drops the log that it covers. */
      kind: "compact";
      /** The node, or else every one that runs. */
      id?: core.MemberId | null | undefined;
    }
  | {
      /** Changes how often things go wrong by chance. */
      kind: "set_faults";
      /** The new rates. */
      faults: FaultsInput;
    };

/** Something that happened. */
export interface Event {
  /** When. */
  atMs: number;
  /** What sort of thing it was. */
  kind: EventKind;
  /** The node that it happened to, if there is one. */
  node: core.MemberId | null;
  /** A sentence without its full stop. It holds users' names for nodes, so show it as text. */
  text: string;
}

/** The sorts of event. */
export type EventKind =
  /** An action was taken. */
  | "action"
  /** An action was taken past the guards. */
  | "forced"
  /** An action was refused. */
  | "refused"
  /** A change was committed, and took effect. */
  | "applied"
  /** A change was committed, and failed validation. */
  | "rejected"
  /** A requested change was lost, or its node can no longer tell. */
  | "unanswered"
  /** Writes were committed. */
  | "written"
  /** A node became the leader. */
  | "elected"
  /** A running node stopped leading. */
  | "stepped_down"
  /** A node installed a snapshot. */
  | "snapshot"
  /** A write of membership records failed. */
  | "storage_failed"
  /** A process ended by itself. */
  | "stopped"
  /** No voter reaches a quorum any more. */
  | "quorum_lost"
  /** One does again. */
  | "quorum_regained";

/** How often things go wrong by chance. Each is at most 50 percent. */
export interface Faults {
  /** Messages that never arrive. */
  lostPercent: number;
  /** Messages that arrive again, up to 2 seconds later. */
  doubledPercent: number;
  /** Messages that are held for up to 2 seconds, so that others overtake them. */
  reorderedPercent: number;
  /** Writes of membership records that fail and store nothing. */
  failBeforeWritePercent: number;
  /** Of the rest, those that are stored and still report a failure. */
  failAfterWritePercent: number;
}

/** {@link Faults} as an argument, where defaults may be left out. */
export interface FaultsInput {
  /** Messages that never arrive. */
  lostPercent?: number | undefined;
  /** Messages that arrive again, up to 2 seconds later. */
  doubledPercent?: number | undefined;
  /** Messages that are held for up to 2 seconds, so that others overtake them. */
  reorderedPercent?: number | undefined;
  /** Writes of membership records that fail and store nothing. */
  failBeforeWritePercent?: number | undefined;
  /** Of the rest, those that are stored and still report a failure. */
  failAfterWritePercent?: number | undefined;
}

/** A member of a running cluster. */
export interface GivenMember {
  /** Its record. */
  member: core.Member;
  /** Whether it is running. One that is not, and has no name, has never started. */
  up: boolean;
  /** Its binary, if not that of the rules. */
  binaryVersion: core.Version | null;
}

/** {@link GivenMember} as an argument, where defaults may be left out. */
export interface GivenMemberInput {
  /** Its record. */
  member: core.MemberInput;
  /** Whether it is running. One that is not, and has no name, has never started. */
  up: boolean;
  /** Its binary, if not that of the rules. */
  binaryVersion?: core.Version | null | undefined;
}

/** What an action would come to. */
export interface Judgement {
  /** The answer in a word. */
  outlook: Outlook;
  /** Why, in sentences. They hold users' names for nodes, so show them as text. */
  reasons: string[];
  /** What to do instead, or first. */
  instead: string[];
  /** etcd's own text for its refusal. */
  etcdError: string | null;
}

/** One direction between two nodes. */
export interface Link {
  /** The sender. */
  from: core.MemberId;
  /** The recipient. */
  to: core.MemberId;
}

/** An entry of a node's log. */
export interface LogEntry {
  /** Its index. */
  index: number;
  /** Its term. */
  term: number;
  /** Whether it holds a change, and not a write or nothing. */
  isChange: boolean;
}

/** What a Raft message is for. */
export type MessageKind =
  /** A leader's sign of life. */
  | "heartbeat"
  /** The reply to one. */
  | "heartbeat_reply"
  /** Entries, or a new commit index. */
  | "append"
  /** The reply to an append or a snapshot. */
  | "append_reply"
  /** A request for a vote or a pre-vote. */
  | "vote"
  /** The reply to one. */
  | "vote_reply"
  /** A snapshot. */
  | "snapshot"
  /** A proposal on its way to the leader. */
  | "proposal"
  /** A leader's word to its heir. */
  | "hand_over";

/** A message on its way. */
export interface MessageView {
  /** Tells it from the run's other messages. */
  serial: number;
  /** The sender. */
  from: core.MemberId;
  /** The recipient. */
  to: core.MemberId;
  /** What it is for. */
  kind: MessageKind;
  /** How many entries it carries. */
  entries: number;
  /** Whether it is a reply that says no. */
  isRefusal: boolean;
  /** When it was sent. */
  sentMs: number;
  /** When it arrives. */
  arrivesMs: number;
}

/** One node's own view of the membership: its process's if it runs, or else its disk's. */
export interface NodeDetail {
  /** The members. */
  members: core.Member[];
  /** The retired IDs. */
  removedIds: core.MemberId[];
  /** Who votes, according to its membership. */
  configuration: core.Configuration;
  /** Who votes, according to its Raft, if it runs. */
  raftConfiguration: core.Configuration | null;
  /** The cluster version. */
  clusterVersion: core.Version | null;
  /** The target of the downgrade in progress. */
  downgradeTarget: core.Version | null;
  /** What its store holds. */
  records: RecordView[];
  /** The last 64 entries of its log. */
  log: LogEntry[];
}

/** Whether a node runs. */
export type NodeState =
  /** It was added, and waits to be started. */
  | "not_started"
  /** It runs. */
  | "running"
  /** It has crashed, or its process has ended by itself. */
  | "stopped";

/** One node. What only a process knows is absent while there is none. */
export interface NodeView {
  /** Its member ID. */
  id: core.MemberId;
  /** Its name, which it has before it has published it. */
  name: string;
  /** Whether it runs. */
  state: NodeState;
  /** Why it stopped, as a clause. */
  stopReason: string | null;
  /** The error that it stopped with, if any. */
  stopError: RosterError | null;
  /** Whether its ID is retired, whether or not it knows. */
  isRemoved: boolean;
  /** The version of its binary. */
  binaryVersion: core.Version;
  /** What it takes itself to be. */
  role: Role | null;
  /** Whom it takes to be the leader. */
  leader: core.MemberId | null;
  /** The cluster version, as it has it. */
  clusterVersion: core.Version | null;
  /** Its Raft term. */
  term: number;
  /** The first index that is not compacted. */
  firstIndex: number;
  /** The index of its last entry. */
  lastIndex: number;
  /** The last index that it knows to be committed. A running node has applied as much. */
  commitIndex: number;
  /** The index of the last membership entry that it has applied. */
  membershipIndex: number | null;
  /** How many writes it has applied. */
  writes: number | null;
  /** A checksum of those writes, in their order. */
  writesChecksum: number | null;
}

/** Whether an action would be taken, and whether it should be. */
export type Outlook =
  /** It would be taken, and does no harm. */
  | "safe"
  /** It would be taken, and too little is known to call it safe. */
  | "unknown"
  /** It would be taken, and does harm. */
  | "unsafe"
  /** A guard refuses it, unless it is forced. */
  | "refused"
  /** Not even force would get it done. */
  | "impossible";

/** A stored record. */
export interface RecordView {
  /** Its bucket. */
  bucket: string;
  /** Its key. */
  key: string;
  /** Its value if that is text, or else `0x` and its bytes in hex. */
  value: string;
}

/** A real cluster as a simulation can start from it. */
export interface Rehearsal {
  /** The cluster. */
  setup: Setup;
  /** What a simulation must know and no source says, and how it was filled in. */
  assumptions: string[];
}

/** A change that an action handed to Raft. */
export interface Request {
  /** Its ID, which no other in the run has. */
  id: core.RequestId;
  /** When it was made. */
  atMs: number;
  /** The node that took it. */
  via: core.MemberId;
  /** The change, as it was proposed. */
  change: core.Change;
  /** The first answer other than pending that the node had for it. */
  fate: core.Fate;
}

/** What a running node takes itself to be. */
export type Role =
  /** The leader. */
  | "leader"
  /** A voter that asks for votes, or asks whether it would get them. */
  | "candidate"
  /** Any other voter. */
  | "follower"
  /** A member without a vote. */
  | "learner"
  /** Not in its own configuration: a newcomer that has yet to learn of its add, or a removed member. */
  | "outsider";

/** All that decides how a simulation goes. */
export interface Run {
  /** The cluster at time 0. */
  setup: Setup;
  /** What is done to it, in order of time. */
  actions: TimedAction[];
}

/** {@link Run} as an argument, where defaults may be left out. */
export interface RunInput {
  /** The cluster at time 0. */
  setup: SetupInput;
  /** What is done to it, in order of time. */
  actions?: readonly TimedActionInput[] | undefined;
}

/** A cluster to simulate: a new one of some founders, or a running one of given members. */
export interface Setup {
  /** Decides every delay, timeout and fault. */
  seed: number;
  /** The rules, and the binary that nodes run unless they are given another. */
  rules: core.Rules;
  /** How many voters found the cluster, from 1 to 9, with IDs from 1. It is 0 if members are given. */
  founders: number;
  /** The members of a running cluster. Their log starts with a snapshot. */
  members: GivenMember[];
  /** With given members: the cluster's ID. */
  clusterId: core.ClusterId | null;
  /** With given members: the cluster version. Without one, the leader decides it. */
  clusterVersion: core.Version | null;
  /** With given members: the target of a downgrade in progress. */
  downgradeTarget: core.Version | null;
  /** With given members: the retired IDs. */
  removedIds: core.MemberId[];
  /** The voter that stands for election first. By default it is the first that is up. */
  leader: core.MemberId | null;
  /** What goes wrong by chance from time 0. */
  faults: Faults;
}

/** {@link Setup} as an argument, where defaults may be left out. */
export interface SetupInput {
  /** Decides every delay, timeout and fault. */
  seed?: number | undefined;
  /** The rules, and the binary that nodes run unless they are given another. */
  rules: core.RulesInput;
  /** How many voters found the cluster, from 1 to 9, with IDs from 1. It is 0 if members are given. */
  founders?: number | undefined;
  /** The members of a running cluster. Their log starts with a snapshot. */
  members?: readonly GivenMemberInput[] | undefined;
  /** With given members: the cluster's ID. */
  clusterId?: core.ClusterId | null | undefined;
  /** With given members: the cluster version. Without one, the leader decides it. */
  clusterVersion?: core.Version | null | undefined;
  /** With given members: the target of a downgrade in progress. */
  downgradeTarget?: core.Version | null | undefined;
  /** With given members: the retired IDs. */
  removedIds?: readonly core.MemberId[] | undefined;
  /** The voter that stands for election first. By default it is the first that is up. */
  leader?: core.MemberId | null | undefined;
  /** What goes wrong by chance from time 0. */
  faults?: FaultsInput | undefined;
}

/** An action, and when it is taken. */
export interface TimedAction {
  /** It is taken at the first step of the clock that is not earlier. */
  atMs: number;
  /** What is done. */
  action: Action;
  /** Whether to go past the guards. */
  force: boolean;
}

/** {@link TimedAction} as an argument, where defaults may be left out. */
export interface TimedActionInput {
  /** It is taken at the first step of the clock that is not earlier. */
  atMs: number;
  /** What is done. */
  action: ActionInput;
  /** Whether to go past the guards. */
  force?: boolean | undefined;
}

/** The whole cluster at one moment. Its membership is the newest that any node has had. */
export interface View {
  /** The time. */
  nowMs: number;
  /** The leader of the highest term. */
  leader: core.MemberId | null;
  /** Who votes, in both halves if it is joint. */
  configuration: core.Configuration;
  /** The votes needed among the voters. */
  quorum: number;
  /** While joint, the votes needed among the outgoing voters too. */
  quorumOutgoing: number | null;
  /** How many of the voters the best placed voter reaches, itself included. */
  votes: number;
  /** How many of the outgoing voters it reaches. */
  votesOutgoing: number;
  /** How many more voters may fail. It is absent if no voter reaches a quorum. */
  failureTolerance: number | null;
  /** The cluster version. */
  clusterVersion: core.Version | null;
  /** The target of the downgrade in progress. */
  downgradeTarget: core.Version | null;
  /** How many writes have been acknowledged to their sender. */
  writesAcknowledged: number;
  /** Every node, removed ones included, in the order in which they became members. */
  nodes: NodeView[];
  /** The messages on their way, the next to arrive first. */
  messages: MessageView[];
  /** The directions in which nothing gets through. */
  cutLinks: Link[];
  /** The rates of random faults. */
  faults: Faults;
}
