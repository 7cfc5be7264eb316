// The core's values, under one roof.

export type { ChangeInput, Member, MemberId, Rules, RulesKind } from "../../../src/generated/core-types.js";
export type {
  DeclaredCluster,
  Finding,
  GoalInput,
  Plan,
  RepairPolicyInput,
  RepairTurn,
  StatusReport,
} from "../../../src/generated/inspect-types.js";
export type * from "../generated/sim-types.js";
