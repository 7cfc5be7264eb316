// The two modules share no memory, so a cluster goes between them as its rules and its records.

import { record } from "../binary.js";
import { Cluster, ClusterView } from "../cluster.js";
import { type Codec, list, row } from "../codec.js";
import { Rules } from "../generated/core-codecs.js";

const parts = row({ rules: Rules, records: list(record) });

export const copiedCluster: Codec<Cluster> = {
  write(out, value) {
    const cluster = value as ClusterView;
    ClusterView.peek(cluster, `${out}`);
    parts.write(out, { rules: cluster.rules, records: cluster.records() });
  },
  read(input) {
    const { rules, records } = parts.read(input);
    return Cluster.fromRecords(rules, records);
  },
};
