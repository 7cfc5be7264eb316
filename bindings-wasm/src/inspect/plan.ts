// The planner.

import type { ClusterView } from "../cluster.js";
import { json, list, string, text } from "../codec.js";
import type { ObservationsInput } from "../generated/core-types.js";
import * as codecs from "../generated/inspect-codecs.js";
import type {
  EncodingAgreement,
  EncodingsInput,
  EvidenceInput,
  GoalInput,
  Plan,
  PlanOptionsInput,
} from "../generated/inspect-types.js";
import { call, read } from "../native.js";
import { observationsJson } from "../values.js";
import { send } from "./cluster.js";
import { evidenceJson } from "./evidence.js";
import * as wasm from "./module.js";

function wanted(goal: GoalInput, options: PlanOptionsInput): [goal: string, options: string] {
  return [json(codecs.Goal, goal, "goal"), json(codecs.PlanOptions, options, "options")];
}

/** Plans the way to a goal for the etcd cluster that the evidence shows. If there is no safe way, the plan says why. */
export function plan(evidence: EvidenceInput, goal: GoalInput, options: PlanOptionsInput = {}): Plan {
  return read(codecs.Plan, () => wasm.plan(evidenceJson(evidence), ...wanted(goal, options)));
}

/** Like {@link plan}, with only the step that is due now. Carry it out, look again, and pass the plan's `goal`. */
export function nextStep(evidence: EvidenceInput, goal: GoalInput, options: PlanOptionsInput = {}): Plan {
  return read(codecs.Plan, () => wasm.next_step(evidenceJson(evidence), ...wanted(goal, options)));
}

/** Like {@link plan}, for a cluster under either set of rules. */
export function planCluster(
  cluster: ClusterView,
  observations: ObservationsInput,
  goal: GoalInput,
  options: PlanOptionsInput = {},
): Plan {
  return read(codecs.Plan, () =>
    wasm.plan_cluster(observationsJson(observations), ...wanted(goal, options), send(cluster)),
  );
}

/** Like {@link planCluster}, with only the step that is due now. */
export function nextClusterStep(
  cluster: ClusterView,
  observations: ObservationsInput,
  goal: GoalInput,
  options: PlanOptionsInput = {},
): Plan {
  const seen = observationsJson(observations);
  return read(codecs.Plan, () => wasm.next_cluster_step(seen, ...wanted(goal, options), send(cluster)));
}

/**
 * Whether to pause, look at the cluster again and take the next step, after etcd answered a step with this error.
 *
 * Never resend without looking: the request may have taken effect.
 */
export function shouldWaitOut(etcdError: string): boolean {
  return call(() => wasm.should_wait_out(text(etcdError, "etcdError")));
}

/** Compares the members' encodings with each other, and with the versions still stored. */
export function checkEncodings(
  reports: readonly EncodingsInput[],
  storedVersions: readonly string[],
): EncodingAgreement {
  return read(codecs.EncodingAgreement, () =>
    wasm.check_encodings(
      json(list(codecs.Encodings), reports, "reports"),
      json(list(string), storedVersions, "storedVersions"),
    ),
  );
}
