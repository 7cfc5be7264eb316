// Storage that fails, lies or calls back.

import assert from "node:assert/strict";
import test from "node:test";
import { AsyncMachine, checkAsyncStorage, checkStorage, Machine, MemoryStorage } from "raft-roster";
import { addLearner, coded, founded, foundingEntry, ids, nextEntry, refusesSecondWriter, settings } from "./common.mjs";

/** A store whose next write does what the test says. */
class Faulty extends MemoryStorage {
  write(batch) {
    const { next = (land) => land() } = this;
    this.next = undefined;
    return next(() => super.write(batch));
  }
}

const later = () => new Promise((resolve) => setTimeout(resolve));
const causedBy = (check) => (error) => coded("Storage")(error) && check(error.cause);

for (const Kind of [Machine, AsyncMachine]) {
  async function open() {
    const storage = new Faulty();
    const machine = await Kind.open(settings, storage);
    await machine.apply(foundingEntry());
    return { storage, machine, entry: nextEntry(machine, addLearner("2")) };
  }

  for (const lands of [false, true]) {
    test(`${Kind.name}: a failed write that ${lands ? "landed" : "did not land"} takes effect once`, async () => {
      const { storage, machine, entry } = await open();
      const full = new Error("disk full");
      const fail = (land) => {
        if (lands) land();
        throw full;
      };
      storage.next = Kind === Machine ? fail : (land) => later().then(() => fail(land));
      await assert.rejects(
        async () => machine.apply(entry),
        causedBy((cause) => cause === full),
      );
      assert.ok(machine.needsReload);
      assert.deepEqual(ids(machine), ["1"]);
      await assert.rejects(async () => machine.apply(entry), coded("NeedsReload"));

      const outcomes = [await machine.reload(), await machine.apply(entry)];
      assert.deepEqual(
        outcomes.map(({ status }) => status),
        lands ? ["applied", "replayed"] : ["restored", "applied"],
      );
      assert.deepEqual(
        outcomes.flatMap(({ addedPeers }) => addedPeers),
        [{ id: "2", peerUrls: ["node-2:7000"] }],
      );
      assert.ok((await Kind.open(settings, storage)).cluster.equals(machine.cluster));
    });
  }

  test(`${Kind.name}: whatever is thrown is the cause`, async () => {
    for (const thrown of [undefined, null, '{"code":', Object.create(null), Symbol("odd")]) {
      const { storage, machine, entry } = await open();
      storage.next = () => {
        throw thrown;
      };
      await assert.rejects(
        async () => machine.apply(entry),
        causedBy((cause) => cause === thrown),
      );
    }
  });

  test(`${Kind.name}: a write that returns something has failed`, async () => {
    const { storage, machine, entry } = await open();
    storage.next = () => false;
    await assert.rejects(async () => machine.apply(entry), coded("Storage", /must be undefined; found false/));
    assert.ok(machine.needsReload);
  });

  test(`${Kind.name}: a load must give records`, async () => {
    const record = { bucket: "members", key: "1", value: new Uint8Array() };
    for (const loaded of [undefined, {}, [null], [{ ...record, key: 1 }], [{ ...record, value: "{}" }]]) {
      const storage = { load: () => loaded, write() {} };
      await assert.rejects(async () => Kind.open(settings, storage), coded("Storage", /load\(\).* must be/));
    }
    await assert.rejects(
      async () => Kind.open(settings, { load: () => [] }),
      coded("InvalidArgument", /load and write/),
    );
  });

  test(`${Kind.name}: a callback cannot call back`, async () => {
    const calls = [(m) => m.cluster.members, (m) => m.reload(), (m) => m.close(), (m) => m.apply(foundingEntry())];
    for (const callBack of calls) {
      const { storage, machine, entry } = await open();
      storage.next = () => callBack(machine);
      await assert.rejects(async () => machine.apply(entry), causedBy(coded("Reentered")));
      await machine.reload();
      assert.equal((await machine.apply(entry)).status, "applied");
    }
  });

  test(`${Kind.name}: a stale change never reaches storage`, async () => {
    const { storage, machine, entry } = await open();
    const stale = machine.prepare({ ...machine.propose(addLearner("3"), {}, "ff"), term: 2, index: 2 });
    await machine.persist(machine.prepare(entry));
    const before = storage.load();
    await assert.rejects(async () => machine.persist(stale), coded("StalePrepared"));
    assert.deepEqual(storage.load(), before);
    assert.equal(machine.needsReload, false);
  });

  test(`${Kind.name}: push fills another store`, async () => {
    const { storage, machine } = await open();
    const other = new MemoryStorage([{ bucket: "members_removed", key: "9", value: new Uint8Array(1) }]);
    await machine.push(other);
    assert.deepEqual(other.load(), storage.load());
  });
}

test("a promise on the synchronous path is an error, and its rejection is not left unhandled", async () => {
  const promised = causedBy((cause) => /AsyncMachine/.test(cause.message));
  assert.throws(() => Machine.open(settings, { load: async () => [], write() {} }), promised);
  const storage = new Faulty();
  const machine = founded(storage);
  storage.next = () => Promise.reject(new Error("too late"));
  assert.throws(() => machine.apply(nextEntry(machine, addLearner("2"))), promised);
  assert.ok(machine.needsReload);
  await later();
});

test("while a write is awaited, queries see the old state and changes are refused", async () => {
  const storage = new Faulty();
  founded(storage);
  const machine = await AsyncMachine.open(settings, storage);
  const entry = nextEntry(machine, addLearner("2"));
  storage.next = (land) => later().then(land);
  const applying = machine.apply(entry);
  assert.deepEqual(ids(machine), ["1"]);
  assert.throws(() => machine.close(), coded("Reentered"));
  assert.throws(() => machine.commit(machine.prepare(entry)), coded("Reentered"));
  await assert.rejects(machine.apply(entry), coded("Reentered"));
  await assert.rejects(machine.reload(), coded("Reentered"));
  assert.equal((await applying).status, "applied");
  assert.deepEqual(ids(machine), ["1", "2"]);
});

test("a second writer is refused, whether it is behind, level or ahead", async () => {
  for (const index of [2, 3, 4]) {
    const storage = new MemoryStorage();
    await refusesSecondWriter(storage, storage, index);
  }
});

test("a stale batch that the host writes is refused, and push may take a store back", () => {
  const storage = new MemoryStorage();
  const first = founded(storage);
  const second = Machine.fromRecords(settings, storage.load());
  const stale = second.prepare(nextEntry(second, addLearner("3")));
  first.apply(nextEntry(first, addLearner("2")));
  assert.throws(() => storage.write(stale.batch), coded("StalePrepared"));
  founded().push(storage);
  assert.deepEqual(ids(Machine.open(settings, storage)), ["1"]);
});

test("the storage check passes a good store, and names the fault of a bad one", async () => {
  const storage = new MemoryStorage();
  checkStorage(storage);
  await checkAsyncStorage({ load: async () => storage.load(), write: async (batch) => storage.write(batch) });
  assert.deepEqual(storage.load(), []);

  const neverDeletes = { load: () => storage.load(), write: (batch) => storage.write(batch.filter((w) => w.value)) };
  assert.throws(() => checkStorage(neverDeletes), coded("StorageContract", /after deleting and storing/));
});

test("the storage check writes nothing to a store that is in use", () => {
  const storage = new MemoryStorage();
  founded(storage);
  const before = storage.load();
  assert.throws(() => checkStorage(storage), coded("StorageContract", /before any write/));
  assert.deepEqual(storage.load(), before);
});
