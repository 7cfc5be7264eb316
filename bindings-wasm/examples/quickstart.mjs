// Founds a cluster, adds a learner through storage of our own, and reopens from it.
//
//   node quickstart.mjs [INITIAL_CLUSTER [TOKEN]]

import { Cluster, Machine, RosterError, Rules } from "raft-roster";

// Any object with `load` and `write` is storage. A real one makes each batch atomic and durable.
const records = new Map();
const storage = {
  load: () => [...records.values()],
  write(batch) {
    for (const { bucket, key, value } of batch) {
      if (value === null) records.delete(`${bucket}/${key}`);
      else records.set(`${bucket}/${key}`, { bucket, key, value });
    }
  },
};

function run(initialCluster = "default=http://localhost:2380", token = "etcd-cluster") {
  const rules = Rules.etcd("3.6.14");
  const founders = Cluster.fromInitialCluster(rules, initialCluster, token);
  const entries = founders.bootstrapEntries("etcd");
  console.log(`cluster ID: ${founders.id}`);

  const settings = { rules, dialect: "etcd", localId: founders.members[0].id, clusterId: founders.id };
  const machine = Machine.open(settings, storage);
  for (const entry of entries) machine.apply(entry);

  // The guards go by what the host sees. Here every member has been connected for a minute.
  const members = founders.members.map(({ id }) => ({ id, up: true, connectedMs: 60_000 }));
  const newcomer = machine.cluster.newMember(["http://learner.example:2380"], Math.floor(Date.now() / 1000));
  const proposal = machine.propose({ kind: "add", member: { ...newcomer, isLearner: true } }, { members }, "1");

  // Raft would replicate `proposal.data`, and hand it back as a committed entry.
  const outcome = machine.apply({ ...proposal, term: 2, index: machine.appliedIndex + 1 });
  console.log(`learner ${newcomer.id}: ${outcome.status}`);

  console.log(`reopened: ${Machine.open(settings, storage).cluster}`);
}

try {
  run(...process.argv.slice(2));
} catch (error) {
  if (!(error instanceof RosterError)) throw error;
  console.error(`error: ${error.message}`);
  process.exitCode = 1;
}
