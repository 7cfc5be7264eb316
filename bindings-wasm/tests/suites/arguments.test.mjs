// What crosses the boundary, and what is refused at it.

import assert from "node:assert/strict";
import test from "node:test";
import { Cluster, Machine, MemberId, Observations, RosterError, Rules, Version } from "raft-roster";
import { assignIds, checkCluster } from "raft-roster/inspect";
import { addLearner, coded, founded, foundingEntry, ids, member, nextEntry, rules, settings } from "./common.mjs";

test("a user's own keys are never renamed", () => {
  const labels = JSON.parse('{"__proto__":"a","constructor":"b","peerUrls":"c","peer_urls":"d","rack_id":"é😀"}');
  const machine = founded();
  const outcome = machine.apply(nextEntry(machine, addLearner("2", { labels })));
  assert.deepEqual(outcome.change.member.labels, labels);
  assert.deepEqual(machine.cluster.member("2").labels, labels);
});

test("host names are never renamed", () => {
  const etcd = Rules.etcd("3.6.14");
  const joiner = Cluster.fromInitialCluster(etcd, "a=http://myHost_1:2380", "");
  const running = Cluster.fromMembers(etcd, [{ id: "a1", peerUrls: ["http://10.0.0.1:2380"] }]);
  assert.throws(
    () => assignIds(joiner, running),
    (error) => error.fields.hosts.join() === "myHost_1",
  );
  assert.throws(() => assignIds(joiner, running, { myHost_1: "ten" }), coded("InvalidArgument", /IP address/));
  assert.equal(assignIds(joiner, running, { myHost_1: "10.0.0.1" }).memberByName("a").id, "a1");
});

test("an ID keeps all 64 bits, and is never a number", () => {
  const cluster = Cluster.fromMembers(rules, [member("FFFFFFFFFFFFFFFF")]);
  assert.deepEqual(cluster.configuration.voters, ["ffffffffffffffff"]);
  assert.equal(MemberId.parse("00A"), "a");
  for (const id of [1, 1n]) {
    assert.throws(() => cluster.member(id), coded("InvalidArgument", /id must be an ID as a string of hex/));
    assert.throws(() => cluster.validate({ kind: "remove", id }), coded("InvalidArgument", /change\.id must be an ID/));
  }
  assert.throws(() => cluster.member("10000000000000000"), coded("InvalidId"));
  assert.throws(() => cluster.validate({ kind: "remove", id: "0x1" }), coded("InvalidId", /"0x1" is not an ID/));
});

test("a bad ID, version or release has its own code at any depth, in both modules", () => {
  const cluster = Cluster.fromMembers(rules, [member("1")]);
  const named = (code, fields) => (error) => coded(code)(error) && (assert.deepEqual(error.fields, fields) ?? true);
  const joint = { kind: "enter_joint", changes: [addLearner("2"), { kind: "remove", id: "g" }] };
  assert.throws(() => cluster.validate(joint), named("InvalidId", { text: "g" }));
  const seen = { members: [{ id: "1", binaryVersion: "v1" }] };
  assert.throws(() => cluster.dueChange(seen), named("InvalidVersion", { text: "v1" }));
  assert.throws(() => checkCluster(cluster, seen, { kind: "remove", member: "1" }), coded("InvalidVersion"));
  const old = { ...settings, rules: { kind: "etcd", binaryVersion: "3.3.0" } };
  assert.throws(() => Machine.fromRecords(old, []), named("UnsupportedRelease", { release: "3.3.0" }));
});

test("text and numbers of every length cross unchanged", () => {
  const names = [0, 23, 24, 64, 65, 255, 256, 70_000].flatMap((length) =>
    ["a", "é", "😀"].map((a) => a.repeat(length)),
  );
  for (const name of [...names, "\ufeffa", "\0", "\x7f\x80", "\u0100"]) {
    assert.equal(Cluster.fromMembers(rules, [{ ...member("1"), name }]).members[0].name, name);
  }
  for (const ageMs of [0, 23, 24, 255, 256, 2 ** 16 - 1, 2 ** 16, 2 ** 32 - 1, 2 ** 32, 2 ** 53 - 1]) {
    assert.equal(Observations.of({ maxAgeMs: 2 ** 53 - 1, members: [{ id: "1", ageMs }] }, "1").ageMs, ageMs);
  }
  // etcd hashes the token and then the time in decimal.
  for (const time of [-1, -24, -25, -(2 ** 32) - 1, 1 - 2 ** 53]) {
    assert.equal(MemberId.derive(["http://a:1"], "", time), MemberId.derive(["http://a:1"], `${time}`));
  }
});

test("a getter may call the library while its object is read", () => {
  const given = {
    id: "1",
    get peerUrls() {
      return [`${MemberId.parse("0A")}:7000`];
    },
  };
  assert.deepEqual(Cluster.fromMembers(rules, [given]).peerUrls, ["a:7000"]);
});

test("a bad argument is named, with what was wrong", () => {
  const machine = founded();
  const { cluster } = machine;
  const entry = foundingEntry();
  const cases = [
    [() => cluster.validate({ kind: "constructor" }), /change\.kind must be one of add, /],
    [
      () => cluster.validate({ kind: "add", member: { id: "2" } }),
      /member\.peerUrls must be an array; found undefined/,
    ],
    [() => cluster.validate(addLearner("2", { is_learner: true })), /no field "is_learner"/],
    [() => cluster.validate(addLearner("2", { isLearner: "no" })), /isLearner must be true or false/],
    [() => cluster.validate(addLearner("2", { labels: new Map([["a", "b"]]) })), /labels must be an object; found Map/],
    [() => cluster.validate(addLearner("2", { name: "\ud800" })), /name has half of a surrogate pair/],
    [() => cluster.validate({ kind: "set_learner_limit", limit: 2 ** 32 }), /4294967296/],
    [() => cluster.newMember("a:1", 0), /peerUrls must be an array/],
    [() => cluster.newMember(new Array(1), 0), /peerUrls\[0\] must be a string/],
    [() => cluster.newMember(["a:1"], 1.5), /unixSeconds must be a whole number/],
    [() => cluster.dueChange(Promise.resolve({})), /observations must be an object; found Promise/],
    [() => cluster.dueChange({ members: [{ id: "1", ageMs: Number.NaN }] }), /members\[0\]\.ageMs/],
    [() => cluster.equals({}), /other must be a cluster/],
    [() => machine.apply({ ...entry, index: 2 ** 53 }), /entry\.index must be a whole number/],
    [() => machine.apply({ ...entry, term: -1 }), /entry\.term/],
    [() => machine.apply({ ...entry, data: [1] }), /entry\.data must be a Uint8Array/],
    [() => machine.restore(new Uint16Array(1)), /snapshot must be a Uint8Array/],
    [() => machine.commit({}), /prepared must be a Prepared/],
    [() => Rules.etcd("3.6.14", { max_learners: 2 }), /no field "max_learners"/],
    [() => new Cluster(rules), /Cluster\.fromMembers/],
  ];
  for (const [call, message] of cases) assert.throws(call, coded("InvalidArgument", message));
  assert.deepEqual(ids(machine), ["1"]);
});

test("a cycle and a huge argument are refused", () => {
  const cycle = { kind: "enter_joint", changes: [] };
  cycle.changes.push(cycle);
  const machine = founded();
  assert.throws(() => machine.cluster.validate(cycle), coded("LimitExceeded", /nesting/));
  assert.throws(() => machine.restore(new Uint8Array(2 ** 28 + 1)), coded("LimitExceeded", /bytes/));
});

test("a stored index that a number would round is an error", () => {
  const machine = founded();
  const records = machine.writesOver([]);
  records.find(({ key }) => key === "consistent_index").value.fill(0xff);
  assert.throws(() => Machine.fromRecords(settings, records).appliedIndex, coded("LimitExceeded"));
});

test("no method traps or throws anything but a RosterError, whatever it is given", () => {
  const junk = [undefined, null, -1, 1e30, 1n, "", "1", Symbol(), {}, [], [[]], new Uint8Array(3), () => {}];
  const machine = founded();
  let refused = 0;
  for (const target of [Cluster, Machine, Rules, Version, MemberId, machine, machine.cluster.copy()]) {
    for (const name of methodsOf(target)) {
      for (const given of junk.flatMap((a) => junk.map((b) => [a, b, b]))) {
        try {
          target[name](...given);
        } catch (error) {
          assert.ok(error instanceof RosterError && error.code !== "Internal", `${name}: ${error}`);
          refused++;
        }
      }
    }
  }
  assert.ok(refused > 5000);
  assert.deepEqual(ids(founded()), ["1"]);
});

function methodsOf(target) {
  if (target === Object.prototype || target === Function.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(target))
    .filter(([name, { value }]) => typeof value === "function" && name !== "constructor" && name !== "close")
    .map(([name]) => name);
  return [...own, ...methodsOf(Object.getPrototypeOf(target))];
}

test("damaged entries and snapshots never trap", () => {
  const machine = founded();
  const entry = nextEntry(machine, addLearner("2"));
  const flips = (bytes) => Array.from(bytes, (byte, at) => bytes.with(at, ~byte));
  for (const data of flips(entry.data)) {
    try {
      machine.prepare({ ...entry, data }).close();
    } catch (error) {
      coded("NewerFormat")(error);
    }
  }
  for (const snapshot of flips(machine.snapshot())) {
    assert.throws(
      () => machine.restore(snapshot),
      ({ code }) => code === "Malformed" || code === "NewerFormat",
    );
  }
});

test("an error has its row of the table, and camelCase fields", () => {
  const cluster = Cluster.fromInitialCluster(Rules.etcd("3.5.21"), "a=http://a:2380", "").withVersion("3.6.0");
  assert.throws(
    () => cluster.checkBinary(),
    (error) => {
      assert.ok(RosterError.is(error, "BinaryTooOld") && !RosterError.is(error, "Closed"));
      assert.deepEqual([error.name, error.number, error.retryable], ["RosterError", 47, false]);
      assert.deepEqual(error.fields, { binaryVersion: "3.5.21", clusterVersion: "3.6.0" });
      assert.equal(JSON.parse(JSON.stringify(error)).message, error.message);
      return true;
    },
  );
  assert.throws(() => Rules.etcd("3.3.0"), coded("UnsupportedRelease"));
});
