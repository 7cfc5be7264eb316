import { id, idText, json, list, mismatch, nullable, optionalText, string, text } from "./codec.js";
import { type Entry, fromNativeEntry } from "./entry.js";
import { invalidArgument } from "./error.js";
import * as codecs from "./generated/core-codecs.js";
import type {
  Change,
  ChangeInput,
  ClusterId,
  Configuration,
  Dialect,
  Member,
  MemberId,
  MemberInput,
  ObservationsInput,
  Rules,
  RulesInput,
  Version,
} from "./generated/core-types.js";
import * as wasm from "./library.js";
import { call, Handle, read } from "./native.js";
import { checkRecords, type StoredRecord } from "./record.js";
import { changeJson, dialectJson, observationsJson, peerUrlsJson, rulesJson, unixTime } from "./values.js";

/** All that can be asked of a cluster. Results are copies, so changing one changes nothing here. */
export class ClusterView {
  /** @internal */
  readonly native: () => wasm.Cluster;

  /** Not for you to call. It comes from a machine's `cluster`. */
  constructor(internal: never);
  /** @internal */
  constructor(native: () => wasm.Cluster);
  constructor(native: () => wasm.Cluster) {
    this.native = native;
  }

  /** The rules that it follows. */
  get rules(): Rules {
    return read(codecs.Rules, () => this.native().rules());
  }

  /** The cluster's ID, if it is known. */
  get id(): ClusterId | null {
    return call(() => this.native().id()) ?? null;
  }

  /** The member whose view this is, if any. */
  get localId(): MemberId | null {
    return call(() => this.native().local_id()) ?? null;
  }

  /** All members, in ascending order of ID. */
  get members(): Member[] {
    return read(list(codecs.Member), () => this.native().members());
  }

  /** The members whose record says voter. */
  get voters(): Member[] {
    return read(list(codecs.Member), () => this.native().voters());
  }

  /** The members whose record says learner. */
  get learners(): Member[] {
    return read(list(codecs.Member), () => this.native().learners());
  }

  /** Every retired ID, in ascending order. There may be many; {@link isRemoved} copies none. */
  get removedIds(): MemberId[] {
    return read(list(id), () => this.native().removed_ids());
  }

  /** All members' peer URLs, sorted. */
  get peerUrls(): string[] {
    return read(list(string), () => this.native().peer_urls());
  }

  /** All members' client URLs, sorted. */
  get clientUrls(): string[] {
    return read(list(string), () => this.native().client_urls());
  }

  /** The members as an `--initial-cluster` value. */
  get initialCluster(): string {
    return call(() => this.native().initial_cluster());
  }

  /** Who votes, as Raft sees it. A restarting host seeds Raft with this. */
  get configuration(): Configuration {
    return read(codecs.Configuration, () => this.native().configuration());
  }

  /** The IDs on which the member records and Raft's configuration disagree, through a fault of etcd's. */
  get roleConflicts(): MemberId[] {
    return read(list(id), () => this.native().role_conflicts());
  }

  /** The cluster version, once it is decided. */
  get version(): Version | null {
    return call(() => this.native().version()) ?? null;
  }

  /** The target of the downgrade in progress. */
  get downgradeTarget(): Version | null {
    return call(() => this.native().downgrade_target()) ?? null;
  }

  /** The capabilities that an etcd server has at this cluster version. A service has none. */
  get etcdCapabilities(): string[] {
    return read(list(string), () => this.native().etcd_capabilities());
  }

  /** The member with this ID. */
  member(id: MemberId): Member | null {
    return read(nullable(codecs.Member), () => this.native().member(idText(id, "id")));
  }

  /** The member with this name. It throws if there are several, as all unstarted ones are named `""`. */
  memberByName(name: string): Member | null {
    return read(nullable(codecs.Member), () => this.native().member_by_name(text(name, "name")));
  }

  /** The local member's own record. It throws if there is none. */
  localMember(): Member {
    return read(codecs.Member, () => this.native().local_member());
  }

  /** A voter for an `add`, with the ID that etcd would derive for a request at this time. */
  newMember(peerUrls: readonly string[], unixSeconds: number): Member {
    return read(codecs.Member, () => this.native().new_member(peerUrlsJson(peerUrls), unixTime(unixSeconds)));
  }

  /** Whether this ID is retired. */
  isRemoved(id: MemberId): boolean {
    return call(() => this.native().is_removed(idText(id, "id")));
  }

  /** Whether enough voters have started to carry one more voter that has not. */
  isReadyToAddVoter(): boolean {
    return call(() => this.native().is_ready_to_add_voter());
  }

  /** Whether enough voters have started to do without this one. */
  isReadyToRemoveVoter(id: MemberId): boolean {
    return call(() => this.native().is_ready_to_remove_voter(idText(id, "id")));
  }

  /** Whether enough voters have started to carry a promoted learner. */
  isReadyToPromote(): boolean {
    return call(() => this.native().is_ready_to_promote());
  }

  /** Throws unless the change would take effect if it were committed now, wise or not. */
  validate(change: ChangeInput): void {
    call(() => this.native().validate(changeJson(change)));
  }

  /**
   * Throws unless a request for this change would be accepted: the guards, and then validation.
   *
   * Under etcd's rules this is the answer of that release, which accepts some unsafe changes. If
   * the answer depends on something unobserved, the code is `NotObserved`.
   */
  check(change: ChangeInput, observations: ObservationsInput): void {
    call(() => this.native().check(changeJson(change), observationsJson(observations)));
  }

  /** The change that the leader should propose by itself now, if any. Ask every few seconds. */
  dueChange(observations: ObservationsInput): Change | null {
    return read(nullable(codecs.Change), () => this.native().due_change(observationsJson(observations)));
  }

  /** The voter to hand over to; `null` if the asked member does not lead, or is the only voter. */
  leaderTransferee(observations: ObservationsInput): MemberId | null {
    return call(() => this.native().leader_transferee(observationsJson(observations))) ?? null;
  }

  /** Throws unless a request to move leadership to `id` would be accepted. */
  checkMoveLeader(id: MemberId, observations: ObservationsInput): void {
    call(() => this.native().check_move_leader(idText(id, "id"), observationsJson(observations)));
  }

  /** The version that the cluster should move to now, if any. */
  decideVersion(observations: ObservationsInput): Version | null {
    return call(() => this.native().decide_version(observationsJson(observations))) ?? null;
  }

  /** Whether every member has reached the target of the downgrade, so that it should be cancelled. */
  isDowngradeFinished(observations: ObservationsInput): boolean {
    return call(() => this.native().is_downgrade_finished(observationsJson(observations)));
  }

  /** Whether a feature that arrived in version `since` may be used. */
  isFeatureEnabled(since: Version): boolean {
    return call(() => this.native().is_feature_enabled(text(since, "since")));
  }

  /** Throws unless the binary in the rules may start on this state. */
  checkBinary(): void {
    call(() => this.native().check_binary());
  }

  /** Throws unless the binary in the rules may join, going by the cluster versions that the others report. */
  checkJoin(observations: ObservationsInput): void {
    call(() => this.native().check_join(observationsJson(observations)));
  }

  /**
   * The next version that a member's storage should move to on its way to the cluster version.
   *
   * `logNeeds` is the lowest version that understands every entry still in the member's log.
   */
  nextStorageVersion(current: Version | null, logNeeds: Version | null = null): Version | null {
    return (
      call(() =>
        this.native().next_storage_version(optionalText(current, "current"), optionalText(logNeeds, "logNeeds")),
      ) ?? null
    );
  }

  /** The whole cluster as records, in order of bucket and key. */
  records(): StoredRecord[] {
    return call(() => this.native().records()) as StoredRecord[];
  }

  /** The entries that every founder starts with in its log: one for each member, at term 1, from index 1. */
  bootstrapEntries(dialect: Dialect): Entry[] {
    return call(() => this.native().bootstrap_entries(dialectJson(dialect))).map(fromNativeEntry);
  }

  /** A cluster of its own, with the state of this moment. */
  copy(): Cluster {
    return new Cluster(call(() => this.native().copy()));
  }

  /** A copy with this ID. */
  withId(id: ClusterId): Cluster {
    return new Cluster(call(() => this.native().with_id(idText(id, "id"))));
  }

  /** A copy as this member sees it. */
  withLocalId(id: MemberId): Cluster {
    return new Cluster(call(() => this.native().with_local_id(idText(id, "id"))));
  }

  /** A copy with these IDs retired too. */
  withRemovedIds(ids: readonly MemberId[]): Cluster {
    return new Cluster(call(() => this.native().with_removed_ids(json(list(id), ids, "ids"))));
  }

  /** A copy at this version. */
  withVersion(version: Version): Cluster {
    return new Cluster(call(() => this.native().with_version(text(version, "version"))));
  }

  /** A copy in the middle of a downgrade. */
  withDowngradeTarget(target: Version): Cluster {
    return new Cluster(call(() => this.native().with_downgrade_target(text(target, "target"))));
  }

  /** A copy under other rules, such as those of another etcd release. */
  withRules(rules: RulesInput): Cluster {
    return new Cluster(call(() => this.native().with_rules(rulesJson(rules))));
  }

  /** Whether the two have the same state, rules and local ID. */
  equals(other: ClusterView): boolean {
    return call(() => this.native().equals(requireCluster(other, "other").native()));
  }

  /** One line for the cluster and one for each member. Users' text is quoted, so it is safe to print. */
  toString(): string {
    return call(() => this.native().describe());
  }

  /** What `JSON.stringify` shows. To store a cluster and read it back, use {@link records}. */
  toJSON(): Pick<
    ClusterView,
    "rules" | "id" | "localId" | "members" | "removedIds" | "configuration" | "version" | "downgradeTarget"
  > {
    const { rules, id, localId, members, removedIds, configuration, version, downgradeTarget } = this;
    return { rules, id, localId, members, removedIds, configuration, version, downgradeTarget };
  }

  /** @internal */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    return this.toString();
  }
}

/**
 * A cluster's members, removed IDs and version: etcd's `RaftCluster`.
 *
 * It needs neither Raft nor storage, so a tool can build one from what it has read and try a change on it.
 */
export class Cluster extends ClusterView {
  readonly #handle: Handle<wasm.Cluster>;

  /** Not for you to call. Use {@link fromMembers} or its like. */
  constructor(internal: never);
  /** @internal */
  constructor(native: wasm.Cluster);
  constructor(native: wasm.Cluster) {
    if (!(native instanceof wasm.Cluster))
      throw invalidArgument("build a cluster with Cluster.fromMembers or its like");
    const handle = new Handle(native);
    super(() => handle.get());
    this.#handle = handle;
  }

  /** The cluster that etcd founds from `--initial-cluster` and `--initial-cluster-token`. */
  static fromInitialCluster(rules: RulesInput, initialCluster: string, token: string): Cluster {
    const flags = [text(initialCluster, "initialCluster"), text(token, "token")] as const;
    return new Cluster(call(() => wasm.Cluster.from_initial_cluster(rulesJson(rules), ...flags)));
  }

  /** A cluster with these members, taken as they are. Its ID is unknown until {@link withId}. */
  static fromMembers(rules: RulesInput, members: readonly MemberInput[]): Cluster {
    return new Cluster(
      call(() => wasm.Cluster.from_members(rulesJson(rules), json(list(codecs.Member), members, "members"))),
    );
  }

  /** Reads a cluster from stored records: our own, or those of an etcd backend. Others are skipped. */
  static fromRecords(rules: RulesInput, records: readonly StoredRecord[]): Cluster {
    return new Cluster(call(() => wasm.Cluster.from_records(rulesJson(rules), checkRecords(records))));
  }

  /** Makes a change as if it had been committed. A refused one throws, and leaves the cluster as it was. */
  apply(change: ChangeInput): void {
    call(() => this.native().apply(changeJson(change)));
  }

  /** Frees its memory now, without waiting for the garbage collector. */
  close(): void {
    this.#handle.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export function requireCluster(cluster: ClusterView, path: string): ClusterView {
  if (!(cluster instanceof ClusterView)) throw mismatch(path, "a cluster", cluster);
  return cluster;
}
