// Reading real etcd clusters, and saying what they show. Clusters, rules and errors are those of `raft-roster`.

/// <reference lib="esnext.disposable" preserve="true" />

export * from "../generated/inspect-operations.js";
export { type Addresses, assignIds, fromV2Store, observe, toV2Store } from "./cluster.js";
export { Files, type ListedFile, readFiles, readHistory } from "./files.js";
export { type Flags, joinerFlags, renderFlags } from "./flags.js";
export { Applier, Observer, Reservation } from "./live.js";
export { type History, Replay } from "./replay.js";
export { TextReader } from "./text-reader.js";
