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

const LONGEST_SHORT_NAME = 4;

/** The pieces of a name, the likeliest to tell hosts apart first: those before any domain, from their end. */
function piecesOf(name: string): string[] {
  if ([...name].length <= LONGEST_SHORT_NAME) return [name];
  const [host = "", ...domain] = /^[\d.]+$/.test(name) ? [name] : name.split(".");
  const words = (text: string) => text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const ends = (word: string) => {
    const letters = [...word];
    const [head, tail] = [letters.slice(0, LONGEST_SHORT_NAME).join(""), letters.slice(-LONGEST_SHORT_NAME).join("")];
    return /\d$/.test(word) ? [tail, head] : [head, tail];
  };
  return [...words(host).reverse(), ...domain.flatMap(words)].flatMap(ends);
}

/** What fits in a node's disc: a piece of its name that no other node has, or else the start of its ID. */
export function shortName(node: NodeView, nodes: readonly NodeView[]): string {
  if (node.isRemoved) return piecesOf(node.name)[0] ?? "…";
  const taken = nodes.filter(({ id, isRemoved }) => id !== node.id && !isRemoved).flatMap(({ name }) => piecesOf(name));
  return piecesOf(node.name).find((piece) => !taken.includes(piece)) ?? node.id.slice(0, LONGEST_SHORT_NAME);
}
