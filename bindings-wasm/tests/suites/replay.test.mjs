// Real etcd's logs, against what the live cluster said.

import assert from "node:assert/strict";
import test from "node:test";
import { Cluster, Rules } from "raft-roster";
import { fromV2Store, Replay, toV2Store } from "raft-roster/inspect";
import { coded, readBytes, readText } from "./common.mjs";

const FIRST_WAL = "0000000000000000-0000000000000000.wal";
const PURGED_WALS = [0x40, 0x4b, 0x56, 0x62, 0x6d].map(
  (index, at) => `000000000000000${5 + at}-00000000000000${index.toString(16)}.wal`,
);
const PURGED_SNAP = "0000000000000002-000000000000004e.snap";

async function recording(path) {
  const live = JSON.parse(await readText(`target/fixtures/${path}/expected.json`));
  return { live, file: (name) => readBytes(`target/fixtures/${path}/data-dir.${live.asked}/member/${name}`) };
}

async function fed(replay, { file }, names = [FIRST_WAL], pieceBytes = 7) {
  for (const name of names) {
    const bytes = await file(`wal/${name}`);
    replay.beginFile(name);
    for (let at = 0; at < bytes.length; at += pieceBytes) replay.feed(bytes.subarray(at, at + pieceBytes));
  }
  return replay;
}

function assertLive(cluster, live) {
  const expected = live.members.map(({ id, name, peerURLs, clientURLs, isLearner }) => ({
    id,
    name,
    peerUrls: peerURLs,
    clientUrls: clientURLs,
    isLearner,
    labels: {},
  }));
  assert.ok(cluster instanceof Cluster);
  assert.deepEqual(
    [cluster.members, cluster.removedIds, cluster.version],
    [expected, live.removedIDs, live.clusterVersion],
  );
}

for (const path of ["3.4.23/learner", "3.5.33/lifecycle", "3.6.14/degraded", "3.7.1/lifecycle"]) {
  test(`replaying ${path} gives the live cluster`, async () => {
    const recorded = await recording(path);
    const { live } = recorded;
    const history = (await fed(new Replay(), recorded)).finish();
    assert.deepEqual([history.clusterId, history.memberId, history.isComplete], [live.clusterID, live.askedID, true]);
    assertLive(history.cluster, live);
    assert.equal(history.cluster.id, live.clusterID);
    assertLive(fromV2Store(history.cluster.rules, toV2Store(history.cluster)), live);
  });
}

test("a rejected event carries its error", async () => {
  const replay = await fed(new Replay(Rules.etcd("3.7.5")), await recording("3.7.5/rejected-changes"));
  const rejected = replay.finish().events.filter(({ status }) => status === "rejected");
  assert.equal(rejected.length, 6);
  assert.ok(rejected.some(({ error }) => error.code === "TooManyLearners" && error.retryable));
});

test("a purged log needs a base", async () => {
  const recorded = await recording("3.7.5/purged-log");
  const replay = () => fed(new Replay(), recorded, PURGED_WALS, 4096);
  const partial = (await replay()).finish();
  assert.deepEqual([partial.isComplete, partial.cluster], [false, null]);

  const fromSnap = await replay();
  fromSnap.addSnap(PURGED_SNAP, await recorded.file(`snap/${PURGED_SNAP}`));
  const { cluster, commitIndex } = fromSnap.finish();
  assertLive(cluster, recorded.live);

  const fromBase = await replay();
  fromBase.addBase(cluster, commitIndex);
  assertLive(fromBase.finish().cluster, recorded.live);
});

test("a log with its full preallocation can be fed whole", async () => {
  const { live, file } = await recording("3.6.14/learner");
  const whole = new Uint8Array(64_000_000);
  whole.set(await file(`wal/${FIRST_WAL}`));
  const replay = await fed(new Replay(), { file: () => whole }, [FIRST_WAL], whole.length);
  assertLive(replay.finish().cluster, live);
});

test("a damaged log, a wrong argument and a finished replay are errors", async () => {
  const recorded = await recording("3.6.14/learner");
  const damaged = await recorded.file(`wal/${FIRST_WAL}`);
  damaged[200] ^= 1;
  await assert.rejects(async () => (await fed(new Replay(), { file: () => damaged })).finish(), coded("Malformed"));
  assert.throws(() => fromV2Store(Rules.etcd("3.5.21"), damaged), coded("Malformed"));

  const replay = await fed(new Replay(), recorded);
  assert.throws(() => replay.feed(new ArrayBuffer(1)), coded("InvalidArgument", /piece must be a Uint8Array/));
  assert.throws(() => replay.addBase({}, 1), coded("InvalidArgument", /cluster must be a cluster/));
  replay.finish();
  assert.throws(() => replay.finish(), coded("Closed"));
  replay.close();
});
