// etcd's cluster membership and version state machine.

/// <reference lib="esnext.disposable" preserve="true" />

export { BareMachine } from "./bare-machine.js";
export { Cluster, type ClusterView } from "./cluster.js";
export type { Entry, Proposal } from "./entry.js";
export { RosterError } from "./error.js";
export type * from "./generated/core-types.js";
export type { ErrorCode, ErrorFields } from "./generated/errors.js";
export { IndexedDbStorage } from "./indexeddb-storage.js";
export { AsyncMachine, Machine } from "./machine.js";
export { MemoryStorage } from "./memory-storage.js";
export type { Prepared } from "./prepared.js";
export type { StoredRecord, Write } from "./record.js";
export { type AsyncStorage, checkAsyncStorage, checkStorage, type Storage } from "./storage.js";
export {
  Change,
  ClusterId,
  Configuration,
  Member,
  MemberId,
  Observations,
  quorum,
  RaftChange,
  Rules,
  type RulesOptions,
  Version,
} from "./values.js";
