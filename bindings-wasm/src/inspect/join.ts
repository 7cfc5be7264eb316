// Whether a member will join, and the settings with which it would.

import type { ClusterView } from "../cluster.js";
import { idText, json, list, map, string, text } from "../codec.js";
import type { MemberId } from "../generated/core-types.js";
import * as codecs from "../generated/inspect-codecs.js";
import type * as types from "../generated/inspect-types.js";
import { read } from "../native.js";
import { send } from "./cluster.js";
import { contentBytes, evidenceJson } from "./evidence.js";
import * as wasm from "./module.js";

/** etcd's flags, by their names without the dashes in front. */
export type Flags = { [name: string]: string };

/** What an etcd process would be started with, before etcd's defaults and precedence apply. */
export type JoinSettings = types.JoinSettings;
export const JoinSettings = {
  /** Several sources for the same process, as one. Later values win. */
  merge(...parts: readonly types.JoinSettingsInput[]): JoinSettings {
    return read(codecs.JoinSettings, () => wasm.join_settings_merge(json(list(codecs.JoinSettings), parts, "parts")));
  },
};

/** Reads an environment file, a systemd unit, a script or pasted command line, etcd's YAML, or a pod manifest. */
export function readSettings(source: string, content: string | Uint8Array): JoinSettings {
  return read(codecs.JoinSettings, () => wasm.read_settings(text(source, "source"), contentBytes(content)));
}

/** Follows a member with these settings and an empty data directory through etcd's start-up. */
export function checkJoin(
  evidence: types.EvidenceInput,
  settings: types.JoinSettingsInput,
  options: types.JoinOptionsInput = {},
): types.JoinVerdict {
  return read(codecs.JoinVerdict, () =>
    wasm.check_join(
      evidenceJson(evidence),
      json(codecs.JoinSettings, settings, "settings"),
      json(codecs.JoinOptions, options, "options"),
    ),
  );
}

/** The flags with which member `id`, already added to `cluster`, joins it as `name`. */
export function joinerFlags(cluster: ClusterView, id: MemberId, name: string): Flags {
  return read(map(string), () => wasm.joiner_flags(idText(id, "id"), text(name, "name"), send(cluster)));
}

/** Writes flags so that each value reaches etcd unchanged. Control characters are refused. */
export function renderFlags(flags: Readonly<Flags>, format: types.FlagFormat): string {
  const given = json(map(string), flags, "flags");
  return read(string, () => wasm.render_flags(given, json(codecs.FlagFormat, format, "format")));
}
