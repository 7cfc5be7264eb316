// Reading real etcd clusters. Clusters, rules and errors are those of `raft-roster`.

/// <reference lib="esnext.disposable" preserve="true" />

export type * from "../generated/inspect-types.js";
export { fromV2Store, toV2Store } from "./cluster.js";
export { type History, Replay } from "./replay.js";
