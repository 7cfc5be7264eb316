// Reading real etcd clusters, and saying what they show. Clusters, rules and errors are those of `raft-roster`.

/// <reference lib="esnext.disposable" preserve="true" />

export type * from "../generated/inspect-types.js";
export { check, checkCluster, FindingCode, observe, status } from "./advice.js";
export { type Addresses, assignIds, fromV2Store, toV2Store } from "./cluster.js";
export { Evidence, Request, readReply, readText } from "./evidence.js";
export { Files, isEtcdFile, type ListedFile, readFiles, readHistory } from "./files.js";
export { checkJoin, type Flags, JoinSettings, joinerFlags, readSettings, renderFlags } from "./join.js";
export { checkEncodings, nextClusterStep, nextStep, plan, planCluster, shouldWaitOut } from "./plan.js";
export { type History, Replay } from "./replay.js";
