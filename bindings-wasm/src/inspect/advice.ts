// What state a cluster is in, and what is safe to do to it.

import type { Cluster, ClusterView } from "../cluster.js";
import { json, list } from "../codec.js";
import * as core from "../generated/core-codecs.js";
import type { Observations, ObservationsInput } from "../generated/core-types.js";
import * as codecs from "../generated/inspect-codecs.js";
import type * as types from "../generated/inspect-types.js";
import { call, read } from "../native.js";
import { observationsJson } from "../values.js";
import { send, unpack } from "./cluster.js";
import { evidenceJson } from "./evidence.js";
import * as wasm from "./module.js";

const optionsJson = (options: types.AdviceOptionsInput): string => json(codecs.AdviceOptions, options, "options");
const questionJson = (question: types.QuestionInput): string => json(codecs.Question, question, "question");

/** Says what state the cluster is in. What no source says is `null`. */
export function status(evidence: types.EvidenceInput, options: types.AdviceOptionsInput = {}): types.StatusReport {
  return read(codecs.StatusReport, () => wasm.status(evidenceJson(evidence), optionsJson(options)));
}

/** Judges a question about the etcd cluster that the evidence shows. A refusal is a verdict, and is not thrown. */
export function check(
  evidence: types.EvidenceInput,
  question: types.QuestionInput,
  options: types.AdviceOptionsInput = {},
): types.Verdict {
  return read(codecs.Verdict, () => wasm.check(evidenceJson(evidence), questionJson(question), optionsJson(options)));
}

/** Like {@link check}, for a cluster under either set of rules. */
export function checkCluster(
  cluster: ClusterView,
  observations: ObservationsInput,
  question: types.QuestionInput,
): types.Verdict {
  const seen = observationsJson(observations);
  return read(codecs.Verdict, () => wasm.check_cluster(seen, questionJson(question), send(cluster)));
}

/**
 * The evidence as a cluster under its release's rules, with what is known of its members.
 *
 * It throws `NotObserved` if a role or the release is unknown.
 */
export function observe(
  evidence: types.EvidenceInput,
  options: types.AdviceOptionsInput = {},
): { cluster: Cluster; observations: Observations } {
  const both = call(() => wasm.observe(evidenceJson(evidence), optionsJson(options)));
  const [observations, cluster] = unpack(core.Observations, both);
  return { cluster: cluster as Cluster, observations };
}

/** The kinds of finding. Later releases may add more. */
export type FindingCode = types.FindingCode;
export const FindingCode = {
  /** Every code. */
  all(): FindingCode[] {
    return read(list(codecs.FindingCode), () => wasm.finding_code_all());
  },

  /** How much findings with this code matter. */
  severity(code: FindingCode): types.Severity {
    return read(codecs.Severity, () => wasm.finding_code_severity(json(codecs.FindingCode, code, "code")));
  },
};
