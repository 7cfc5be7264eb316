// Operations on plain values, each under the name of its type.

import { id, idText, json, list, nullable, object, string, text, unsigned, whole } from "./codec.js";
import * as codecs from "./generated/core-codecs.js";
import type * as types from "./generated/core-types.js";
import * as wasm from "./library.js";
import { call, read } from "./native.js";

export const rulesJson = (rules: types.RulesInput) => json(codecs.Rules, rules, "rules");
export const changeJson = (change: types.ChangeInput) => json(codecs.Change, change, "change");
export const dialectJson = (dialect: types.Dialect) => json(codecs.Dialect, dialect, "dialect");
export const observationsJson = (seen: types.ObservationsInput) => json(codecs.Observations, seen, "observations");
export const peerUrlsJson = (urls: readonly string[]) => json(list(string), urls, "peerUrls");
export const unixTime = (seconds: number) => whole(seconds, "unixSeconds", Number.MIN_SAFE_INTEGER);
const configurationJson = (configuration: Configuration) => json(codecs.Configuration, configuration, "configuration");

/** Checks an ID, and spells it as results do: lower-case hex without padding. */
function parseId(id: string): string {
  return call(() => wasm.parse_id(idText(id, "id")));
}

/** Identifies a member for life: 64 bits as a string of hex digits. */
export type MemberId = types.MemberId;
export const MemberId = {
  parse: parseId as (id: string) => MemberId,

  /**
   * The ID that etcd gives a member with these peer URLs, which must be in etcd's spelling.
   *
   * A founder is hashed with the cluster token and no time; a member added later with an empty
   * token and the time of the request.
   */
  derive(peerUrls: readonly string[], token: string, unixSeconds: number | null = null): MemberId {
    const time = unixSeconds === null ? null : unixTime(unixSeconds);
    return call(() => wasm.derive_member_id(peerUrlsJson(peerUrls), text(token, "token"), time));
  },
};

/** Identifies a cluster: 64 bits as a string of hex digits. */
export type ClusterId = types.ClusterId;
export const ClusterId = {
  parse: parseId as (id: string) => ClusterId,

  /** The ID that etcd gives a cluster with these founders. */
  derive(founders: readonly MemberId[]): ClusterId {
    return call(() => wasm.derive_cluster_id(json(list(id), founders, "founders")));
  },
};

/** A semantic version, such as `3.5.21`. As in etcd, leading zeros pass and a `v` prefix does not. */
export type Version = types.Version;
export const Version = {
  /** Checks a version, and spells it as results do. */
  parse(version: string): Version {
    return call(() => wasm.parse_version(text(version, "version")));
  },

  /** Its major, minor and patch. */
  numbers(version: Version): [major: number, minor: number, patch: number] {
    return read(list(unsigned), () => wasm.version_numbers(text(version, "version"))) as [number, number, number];
  },

  /** -1, 0 or 1, as `sort` wants. */
  compare(a: Version, b: Version): number {
    return call(() => wasm.compare_versions(text(a, "a"), text(b, "b")));
  },

  /** `major.minor.0`: the cluster version that a binary of this version speaks. */
  line(version: Version): Version {
    return call(() => wasm.version_line(text(version, "version")));
  },

  /** Reads the target of a downgrade request: `3.5`, or `3.5.9` with the patch dropped. */
  parseDowngradeTarget(target: string): Version {
    return call(() => wasm.downgrade_target(text(target, "target")));
  },
};

/** The settings that go with a set of rules. */
export type RulesOptions = Omit<types.RulesInput, "kind" | "binaryVersion">;

function withOptions(rules: Rules, options: RulesOptions): Rules {
  const { kind, binaryVersion } = rules;
  const all = { ...object(options, "options"), kind, binaryVersion };
  return read(codecs.Rules, () => wasm.complete_rules(json(codecs.Rules, all, "options")));
}

/** The rules that a cluster follows, and this process's settings for them. */
export type Rules = types.Rules;
export const Rules = {
  /** The rules of an etcd release, from 3.4.0 on, known faults included. */
  etcd(release: Version, options: RulesOptions = {}): Rules {
    const rules = read(codecs.Rules, () => wasm.etcd_rules(text(release, "release")));
    return withOptions(rules, options);
  },

  /** Rules for any Raft service, in a process whose own version is `binaryVersion`. */
  service(binaryVersion: Version, options: RulesOptions = {}): Rules {
    const rules = read(codecs.Rules, () => wasm.service_rules(text(binaryVersion, "binaryVersion")));
    return withOptions(rules, options);
  },

  /** The learner limit in force. etcd 3.4 and 3.5 ignore the setting. */
  maxLearnersInForce(rules: types.RulesInput): number {
    return call(() => wasm.max_learners(rulesJson(rules)));
  },

  /** Whether this is an etcd release newer than any we know, which gets the newest known rules. */
  isNewerThanKnown(rules: types.RulesInput): boolean {
    return call(() => wasm.is_newer_than_known(rulesJson(rules)));
  },

  /** Whether a cluster version may ever move between these two. Only major and minor count. */
  isValidVersionChange(rules: types.RulesInput, current: Version, target: Version): boolean {
    return call(() => wasm.is_valid_version_change(rulesJson(rules), text(current, "current"), text(target, "target")));
  },

  /** Checks a member's peer URLs, and gives them sorted and spelled as they are stored. */
  parsePeerUrls(rules: types.RulesInput, peerUrls: readonly string[]): string[] {
    return read(list(string), () => wasm.parse_peer_urls(rulesJson(rules), peerUrlsJson(peerUrls)));
  },
};

/** One member of a cluster. */
export type Member = types.Member;
export const Member = {
  /** Whether etcd counts it as started, which means only that it has a name. */
  isStarted(member: types.MemberInput): boolean {
    return call(() => wasm.is_started(json(codecs.Member, member, "member")));
  },
};

/** A change to a cluster's membership or version. */
export type Change = types.Change;
export const Change = {
  /** The member that it is about, if there is exactly one. */
  memberId(change: types.ChangeInput): MemberId | null {
    return call(() => wasm.change_member_id(changeJson(change))) ?? null;
  },
};

/** What the host knows about the cluster at one moment. */
export type Observations = types.Observations;
export const Observations = {
  /** The newest observation of a member, unless it is too old. */
  of(observations: types.ObservationsInput, id: MemberId): types.Observation | null {
    return read(nullable(codecs.Observation), () =>
      wasm.observation_of(observationsJson(observations), idText(id, "id")),
    );
  },
};

/** The votes needed among this many voters. */
export function quorum(voters: number): number {
  return wasm.quorum(whole(voters, "voters", 0, 2 ** 32 - 1));
}

/** Who votes and who learns, as Raft sees it: the `ConfState` of both Raft libraries. */
export type Configuration = types.Configuration;
export const Configuration = {
  /** Whether decisions need a majority of two sets of voters. */
  isJoint(configuration: Configuration): boolean {
    return call(() => wasm.is_joint(configurationJson(configuration)));
  },

  /** Whether `id` votes, in either half. */
  isVoter(configuration: Configuration, id: MemberId): boolean {
    return call(() => wasm.is_voter(configurationJson(configuration), idText(id, "id")));
  },

  /** Whether `id` is a voter or a learner. */
  contains(configuration: Configuration, id: MemberId): boolean {
    return call(() => wasm.contains(configurationJson(configuration), idText(id, "id")));
  },

  /** How many more voters may fail, in the worst case, or `null` if those that are `up` are no quorum. */
  failureTolerance(configuration: Configuration, up: readonly MemberId[]): number | null {
    return call(() => wasm.failure_tolerance(configurationJson(configuration), json(list(id), up, "up"))) ?? null;
  },
};

/** A change for the host to hand to Raft's `apply_conf_change`. */
export type RaftChange = types.RaftChange;
export const RaftChange = {
  /** The change as a marshalled `ConfChangeV2`. */
  encode(change: RaftChange, dialect: types.Dialect): Uint8Array {
    return call(() => wasm.encode_raft_change(json(codecs.RaftChange, change, "change"), dialectJson(dialect)));
  },
};
