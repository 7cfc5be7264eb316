// The work as text: JSON for the tab's storage, and the same deflated for a link's fragment.

import { LONGEST_RUN_MS } from "./player.js";
import type { View } from "./types.js";

const VERSION = "v1";
const MOST_LINK_CHARACTERS = 64 * 1024;
const MOST_JSON_BYTES = 1024 * 1024;

/** Pairs of a name and its zone. They only group nodes, and play no part in the run. */
export type Zones = [string, string][];

export interface Saved {
  /** The core's JSON, which the core alone reads and bounds. */
  run: string;
  atMs: number;
  endMs: number;
  lesson: string | null;
  /** What its author saw at `atMs`. Another release may play the same run differently, and can tell by this. */
  scene?: string;
  zones?: Zones;
}

/** Who leads, votes and runs, and the versions. Links hold this text, so its form stays. */
export function sceneOf({ leader, configuration, nodes, clusterVersion, downgradeTarget }: View): string {
  const { voters, votersOutgoing, learners } = configuration;
  const running = nodes.filter(({ state }) => state === "running").map(({ id }) => id);
  return [leader, voters, votersOutgoing, learners, running, clusterVersion, downgradeTarget].join(";");
}

export function parseSaved(text: string): Saved {
  const { run, atMs, endMs, lesson, scene, zones } = (JSON.parse(text) ?? {}) as Partial<Record<keyof Saved, unknown>>;
  const isTime = (ms: unknown): ms is number => Number.isInteger(ms) && Number(ms) >= 0;
  if (typeof run !== "string" || !isTime(atMs) || !isTime(endMs) || atMs > endMs) throw new Error("it holds no run");
  if (endMs > LONGEST_RUN_MS) throw new Error(`its run is longer than ${LONGEST_RUN_MS / 60_000} minutes`);
  const isPair = (pair: unknown) =>
    Array.isArray(pair) && pair.length === 2 && pair.every((it) => typeof it === "string");
  const saved: Saved = { run, atMs, endMs, lesson: typeof lesson === "string" ? lesson : null };
  if (typeof scene === "string") saved.scene = scene;
  if (Array.isArray(zones) && zones.every(isPair)) saved.zones = zones;
  return saved;
}

export async function toFragment(saved: Saved): Promise<string> {
  const json = new Blob([JSON.stringify(saved)]);
  const deflated = await new Response(json.stream().pipeThrough(new CompressionStream("deflate"))).arrayBuffer();
  const base64 = btoa(Array.from(new Uint8Array(deflated), (byte) => String.fromCharCode(byte)).join(""));
  const fragment = `${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
  if (json.size > MOST_JSON_BYTES || fragment.length > MOST_LINK_CHARACTERS) throw new Error("the run is too large");
  return fragment;
}

export async function fromFragment(fragment: string): Promise<Saved> {
  if (fragment.length > MOST_LINK_CHARACTERS) throw new Error(`it has more than ${MOST_LINK_CHARACTERS} characters`);
  const [, version, payload = ""] = /^(v\d{1,4})\.(.*)$/.exec(fragment) ?? [];
  if (!version) throw new Error("it is not a link to a run");
  if (version !== VERSION) throw new Error(`its format is ${version}, and this page reads ${VERSION}`);
  try {
    return parseSaved(await inflate(payload));
  } catch (thrown) {
    // Base64, zlib and JSON each fail with an error of their own class.
    throw (thrown as Error).name === "Error" ? thrown : new Error("it is damaged or cut short");
  }
}

async function inflate(payload: string): Promise<string> {
  const bytes = Uint8Array.from(atob(payload.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks: BlobPart[] = [];
  for (let size = 0, next = await reader.read(); !next.done; next = await reader.read()) {
    size += next.value.length;
    if (size > MOST_JSON_BYTES) throw new Error(`it unpacks to more than ${MOST_JSON_BYTES} bytes`);
    chunks.push(next.value);
  }
  return new Blob(chunks).text();
}
