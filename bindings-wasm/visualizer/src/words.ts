// How values are spelled on the page.

import type { NodeView } from "./model/types.js";

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(2)} s`;

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

/** `3.6` for `3.6.0`. */
export const line = (version: string): string => version.split(".").slice(0, 2).join(".");

const STANDINGS = {
  leader: "Leader",
  follower: "Follower",
  candidate: "Candidate",
  learner: "Learner",
  outsider: "Joining",
  not_started: "Not started",
  stopped: "Down",
  removed: "Removed",
};

export type Standing = keyof typeof STANDINGS;

export function standingOf(node: NodeView): Standing {
  if (node.isRemoved && (node.role === null || node.role === "outsider")) return "removed";
  return node.role ?? (node.state === "not_started" ? "not_started" : "stopped");
}

export const standingInWords = (node: NodeView): string => STANDINGS[standingOf(node)];
