// The JavaScript worker of table.py. Its argument is the folder of the npm package.

import { pathToFileURL } from "node:url";

const { Cluster, Machine, MemoryStorage, Rules } = await import(pathToFileURL(`${process.argv[2]}/lib/index.js`));

const BATCH = 1000;

function now() {
  const { user, system } = process.cpuUsage();
  return (user + system) * 1000;
}

function measure(name, call) {
  const start = now();
  let count = 0;
  while (now() - start < 300e6) {
    for (let at = 0; at < BATCH; at++, count++) {
      if (!call()) throw new Error(`${name} gave a wrong answer`);
    }
  }
  return (now() - start) / count;
}

function report(name, call) {
  measure(name, call);
  console.log(name, measure(name, call));
}

const rules = Rules.etcd("3.7.5");
const initialCluster = [0, 1, 2, 3, 4].map((n) => `infra${n}=http://10.0.0.${n}:2380`).join(",");
const cluster = Cluster.fromInitialCluster(rules, initialCluster, "etcd-cluster");
const ids = cluster.members.map((member) => member.id);

const remove = { kind: "remove", id: ids[4] };
const seen = { asked: ids[0], leader: ids[0], members: ids.map((id) => ({ id, up: true, connectedMs: 60_000 })) };

const machine = Machine.open({ rules, dialect: "etcd" }, new MemoryStorage(cluster.records()));
const moves = ["1", "2"].map((n) =>
  machine.propose({ kind: "update_peer_urls", id: ids[4], peerUrls: [`http://10.0.1.${n}:2380`] }, seen, n),
);
let index = 0;

report("query", () => !cluster.isRemoved(ids[4]));
report("check", () => cluster.check(remove, seen) === undefined);
report("apply", () => {
  const { kind, data } = moves[++index % 2];
  return machine.apply({ kind, term: 1, index, data }).status === "applied";
});
