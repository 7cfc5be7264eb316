// What values have in JavaScript alone. The generator puts the functions of `XMethods` under the name `X`.

import { object, text } from "./checks.js";
import * as calls from "./generated/core-calls.js";
import * as codecs from "./generated/core-codecs.js";
import type { ClusterId, MemberId, Rules, RulesInput, RulesKind, Version } from "./generated/core-types.js";
import { call, complete_rules, read } from "./library.js";

export const MemberIdMethods = {
  /** Checks an ID, and spells it as results do: lower-case hex without padding. */
  parse: ((id) => calls.memberIdParse(id)) as (id: string) => MemberId,
};

export const ClusterIdMethods = {
  /** Checks an ID, and spells it as results do: lower-case hex without padding. */
  parse: MemberIdMethods.parse as (id: string) => ClusterId,
};

export const VersionMethods = {
  /** Its major, minor and patch. */
  numbers(version: Version): [major: number, minor: number, patch: number] {
    return calls.versionNumbers(version) as [number, number, number];
  },
};

/** The settings that go with a set of rules. */
export type RulesOptions = Omit<RulesInput, "kind" | "binaryVersion">;

export const RulesMethods = {
  /** The rules of an etcd release, from 3.4.0 on, known faults included. */
  etcd(release: Version, options: RulesOptions = {}): Rules {
    return complete("etcd", text(release, "release"), options);
  },

  /** Rules for any Raft service, in a process whose own version is `binaryVersion`. */
  service(binaryVersion: Version, options: RulesOptions = {}): Rules {
    return complete("service", text(binaryVersion, "binaryVersion"), options);
  },
};

function complete(kind: RulesKind, binaryVersion: Version, options: RulesOptions): Rules {
  const rules = { ...object(options, "options"), kind, binaryVersion };
  return read(codecs.Rules, call(complete_rules, ["options", codecs.Rules, rules]));
}
