import { ClusterView } from "./cluster.js";
import { bytes, idText, json, optionalText, unsigned, whole } from "./codec.js";
import { type Entry, fromNativeEntry, type Proposal, toNativeEntry } from "./entry.js";
import { RosterError } from "./error.js";
import * as codecs from "./generated/core-codecs.js";
import type {
  ChangeInput,
  Fate,
  ObservationsInput,
  Outcome,
  RequestId,
  Settings,
  SettingsInput,
  Version,
} from "./generated/core-types.js";
import * as wasm from "./library.js";
import { call, Handle, read } from "./native.js";
import { Prepared } from "./prepared.js";
import { checkRecords, type StoredRecord, type Write } from "./record.js";
import { type AsyncStorage, load, requireStorage, type Steps, write } from "./storage.js";
import { changeJson, MemberId, observationsJson } from "./values.js";

/** One replica of the membership, and all that it can do without calling storage. */
export class BareMachine {
  /** The membership as of the applied index: a live, read-only view. Its `copy()` stays still. */
  readonly cluster: ClusterView;
  readonly #machine: Handle<wasm.Machine>;
  readonly #cluster: Handle<wasm.Cluster>;
  /** While storage is `called`, nothing may call back. While it is `awaited`, the state must hold still. */
  #storage: "idle" | "called" | "awaited" = "idle";

  /** Not for you to call. Use {@link fromRecords}. */
  constructor(...internal: [never, never]);
  /** @internal */
  constructor(settings: SettingsInput, records: readonly StoredRecord[]);
  constructor(settings: SettingsInput, records: readonly StoredRecord[]) {
    const machine = call(() =>
      wasm.Machine.from_records(json(codecs.Settings, settings, "settings"), checkRecords(records)),
    );
    this.#machine = new Handle(machine);
    this.#cluster = new Handle(machine.cluster());
    this.cluster = new ClusterView(() => {
      this.#native();
      return this.#cluster.get();
    });
  }

  /** A machine with no storage, for a host that loads records and stores batches itself. */
  static fromRecords(settings: SettingsInput, records: readonly StoredRecord[]): BareMachine {
    return new BareMachine(settings, records);
  }

  /** The settings that it was opened with. */
  get settings(): Settings {
    return read(codecs.Settings, () => this.#native().settings());
  }

  /** The index of the last entry that was ours. The host's own applied index may be higher. */
  get appliedIndex(): number {
    return read(unsigned, () => this.#native().applied_index());
  }

  /** The term of that entry. */
  get appliedTerm(): number {
    return read(unsigned, () => this.#native().applied_term());
  }

  /** Whether a write or a reload has failed since the last good reload. */
  get needsReload(): boolean {
    return call(() => this.#native().needs_reload());
  }

  /** The version of the format of this member's own data, if it has one. */
  get storageVersion(): Version | null {
    return call(() => this.#native().storage_version()) ?? null;
  }

  /** The whole state as one outcome, for the host to act on after opening. */
  recovered(): Outcome {
    return read(codecs.Outcome, () => this.#native().recovered());
  }

  /**
   * Checks a change and encodes it for Raft. Neither state nor storage changes.
   *
   * The request ID must not be zero, and this member must not have used it before, in any run.
   */
  propose(change: ChangeInput, observations: ObservationsInput, requestId: RequestId): Proposal {
    const id = MemberId.parse(idText(requestId, "requestId"));
    const { kind, data } = fromNativeEntry(
      call(() => this.#native().propose(changeJson(change), observationsJson(observations), id)),
    );
    return { requestId: id, kind, data };
  }

  /** Tells where this member's Raft, as leader, put a proposal, so that a lost one is known to be lost. */
  appended(requestId: RequestId, term: number, index: number): void {
    call(() => this.#native().appended(idText(requestId, "requestId"), whole(term, "term"), whole(index, "index")));
  }

  /** How a proposal of this machine ended. The last 1024 are remembered. */
  fate(requestId: RequestId): Fate {
    return read(codecs.Fate, () => this.#native().fate(idText(requestId, "requestId")));
  }

  /** Throws unless the entry would take effect if it were the next one committed. */
  validate(entry: Entry): void {
    call(() => this.#native().validate(toNativeEntry(entry)));
  }

  /**
   * Works out what a committed entry does, and changes nothing.
   *
   * An entry that fails validation is a rejected outcome. If this throws, the replica cannot go on.
   */
  prepare(entry: Entry): Prepared {
    return new Prepared(call(() => this.#native().prepare(toNativeEntry(entry))));
  }

  /** Works out how to adopt a snapshot. One older than the state, or of another cluster, is refused. */
  prepareRestore(snapshot: Uint8Array): Prepared {
    return new Prepared(call(() => this.#native().prepare_restore(bytes(snapshot, "snapshot"))));
  }

  /**
   * Works out the next step of the storage version towards the cluster version, if one is due.
   *
   * `logNeeds` is the lowest version that understands every entry still in the member's log.
   */
  prepareStorageVersion(logNeeds: Version | null = null): Prepared | null {
    const step = call(() => this.#native().prepare_storage_version(optionalText(logNeeds, "logNeeds")));
    return step ? new Prepared(step) : null;
  }

  /** Throws unless {@link commit} would accept this. Ask before writing a batch that has waited. */
  checkPrepared(prepared: Prepared): void {
    call(() => this.#native().check_prepared(Prepared.peek(prepared)));
  }

  /** Adopts a prepared change, once its batch is in storage. */
  commit(prepared: Prepared): Outcome {
    return read(codecs.Outcome, () => this.#idle().commit(Prepared.take(prepared)));
  }

  /** Reports that the host's own write failed, and so may have landed. Every change is refused until a reload. */
  writeFailed(prepared: Prepared): void {
    call(() => this.#idle().write_failed(Prepared.take(prepared)));
  }

  /** Reloads from records that the host has loaded itself. If a failed write landed, this gives its outcome. */
  reloadFromRecords(records: readonly StoredRecord[]): Outcome {
    return read(codecs.Outcome, () => this.#idle().reload_from_records(checkRecords(records)));
  }

  /** The batch that makes a store with these records hold exactly this replica's state. */
  writesOver(records: readonly StoredRecord[]): Write[] {
    return call(() => this.#native().writes_over(checkRecords(records)));
  }

  /** The replicated state, to go inside the host's Raft snapshot. Replicas at one index give the same bytes. */
  snapshot(): Uint8Array {
    return call(() => this.#native().snapshot());
  }

  /**
   * The entries that make the local member the only one, like etcd's `--force-new-cluster`.
   *
   * This is for when a quorum is gone for good. With Raft stopped and all committed entries applied,
   * drop the rest of the log, append these from `nextIndex`, and mark them committed.
   */
  forceNewCluster(term: number, nextIndex: number): Entry[] {
    return call(() => this.#native().force_new_cluster(whole(term, "term"), whole(nextIndex, "nextIndex"))).map(
      fromNativeEntry,
    );
  }

  /** Frees its memory now, without waiting for the garbage collector. Its storage stays open. */
  close(): void {
    if (this.#storage !== "idle") throw reentered();
    this.#cluster.close();
    this.#machine.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** @internal */
  protected *persisting(prepare: () => Prepared, storage: AsyncStorage): Steps<Outcome> {
    const machine = this.#idle();
    const prepared = prepare();
    this.checkPrepared(prepared);
    // From here it is ours alone, so that nobody can close it or edit its batch during the write.
    const native = Prepared.take(prepared);
    const batch = call(() => native.batch());
    try {
      if (batch.length > 0) yield* this.#using(storage, (guarded) => write(guarded, batch));
    } catch (error) {
      machine.write_failed(native);
      throw error;
    }
    return read(codecs.Outcome, () => machine.commit(native));
  }

  /** @internal */
  protected *reloading(storage: AsyncStorage): Steps<Outcome> {
    return this.reloadFromRecords(yield* this.#using(storage, load));
  }

  /** @internal */
  protected *pushing(storage: AsyncStorage): Steps<void> {
    const batch = this.writesOver(yield* this.#using(storage, load));
    if (batch.length > 0) yield* this.#using(storage, (guarded) => write(guarded, batch));
  }

  /** Takes steps on a storage that marks the machine busy while it works. */
  *#using<T>(storage: AsyncStorage, steps: (storage: AsyncStorage) => Steps<T>): Steps<T> {
    const guard = <R>(callback: () => R): R => {
      this.#storage = "called";
      const answer = callback();
      this.#storage = "awaited";
      return answer;
    };
    this.#idle();
    requireStorage(storage);
    try {
      return yield* steps({
        load: () => guard(() => storage.load()),
        write: (batch) => guard(() => storage.write(batch)),
      });
    } finally {
      this.#storage = "idle";
    }
  }

  #native(): wasm.Machine {
    if (this.#storage === "called") throw reentered();
    return this.#machine.get();
  }

  #idle(): wasm.Machine {
    if (this.#storage !== "idle") throw reentered();
    return this.#machine.get();
  }
}

function reentered(): RosterError {
  const message =
    "the machine is busy with its storage; a callback must not call back, and each change must be awaited";
  return new RosterError("Reentered", message, {});
}
