// The readers of etcd's output and replies.

import { bytes, json, list, nullable, string, text } from "../codec.js";
import * as codecs from "../generated/inspect-codecs.js";
import type * as types from "../generated/inspect-types.js";
import { read } from "../native.js";
import * as wasm from "./module.js";

export const evidenceJson = (evidence: types.EvidenceInput): string => json(codecs.Evidence, evidence, "evidence");

/** Bytes are left as they are, for the core to tell their encoding. */
export function contentBytes(content: string | Uint8Array): Uint8Array {
  return bytes(typeof content === "string" ? new TextEncoder().encode(text(content, "content")) : content, "content");
}

/**
 * Reads every output of etcd's that the content holds, recognising each by its form.
 *
 * `source` names it in the evidence and in errors. Pass etcd's JSON unparsed: `JSON.parse` rounds its IDs.
 */
export function readText(source: string, content: string | Uint8Array): Evidence {
  return read(codecs.Evidence, () => wasm.read_text(text(source, "source"), contentBytes(content)));
}

/** Turns a live reply into evidence. An answer that is not etcd's becomes a report with an error. */
export function readReply(reply: types.ReplyInput): Evidence {
  return read(codecs.Evidence, () => wasm.read_reply(json(codecs.Reply, reply, "reply")));
}

/** All that was read about a cluster. */
export type Evidence = types.Evidence;
export const Evidence = {
  /** What several sources said, as one. */
  merge(...parts: readonly types.EvidenceInput[]): Evidence {
    return read(codecs.Evidence, () => wasm.evidence_merge(json(list(codecs.Evidence), parts, "parts")));
  },
};

/** A request to etcd that only asks. Send `"health"` only to 3.6 or later: before that it may write to the log. */
export type Request = types.Request;
export const Request = {
  /** The path to ask. */
  path(request: Request): string {
    return read(string, () => wasm.request_path(json(codecs.Request, request, "request")));
  },

  /** The body to POST, or `null` for a GET. */
  body(request: Request): string | null {
    return read(nullable(string), () => wasm.request_body(json(codecs.Request, request, "request")));
  },
};
