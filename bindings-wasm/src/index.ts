// etcd's cluster membership and version state machine.

/// <reference lib="esnext.disposable" preserve="true" />

export { BareMachine } from "./bare-machine.js";
export type { Entry, Proposal, StoredRecord, Write } from "./binary.js";
export { Cluster, type ClusterView } from "./cluster.js";
export { RosterError } from "./error.js";
export * from "./generated/core-operations.js";
export type { ErrorCode, ErrorFields } from "./generated/errors.js";
export { IndexedDbStorage } from "./indexeddb-storage.js";
export { AsyncMachine, Machine } from "./machine.js";
export { MemoryStorage } from "./memory-storage.js";
export type { RulesOptions } from "./methods.js";
export type { Prepared } from "./prepared.js";
export { type AsyncStorage, checkAsyncStorage, checkStorage, type Storage } from "./storage.js";
