// Starting a new cluster.

import { useState } from "preact/hooks";
import { useSession } from "../hooks.js";
import type { Zones } from "../model/link.js";
import type { RulesKind } from "../model/types.js";
import { Choice, TextField, VERSIONS } from "./fields.js";

const LARGEST_SEED = 2 ** 32 - 1;
const MOST_NODES = 64;

/** Founders and newcomers alike are named n1, n2 and so on, and take the zones in turn. */
const spread = (zones: number): Zones =>
  Array.from({ length: zones > 0 ? MOST_NODES : 0 }, (_, at) => [`n${at + 1}`, "ABC".charAt(at % zones)]);

export function NewCluster() {
  const session = useSession();
  const [founders, setFounders] = useState("3");
  const [rules, setRules] = useState("etcd 3.6.14");
  const [zones, setZones] = useState("0");
  const [seed, setSeed] = useState("0");
  const offers = [...VERSIONS.etcd.map((version) => `etcd ${version}`), `service ${VERSIONS.service[0]}`];
  const isSeed = /^\d*$/.test(seed.trim()) && Number(seed) <= LARGEST_SEED;
  const start = () => {
    const [kind, binaryVersion] = rules.split(" ") as [RulesKind, string];
    const setup = { rules: { kind, binaryVersion }, founders: Number(founders), seed: Number(seed) };
    session.start(setup, spread(Number(zones)));
  };
  return (
    <div class="fresh">
      <h2>Or start a new one</h2>
      <div class="fields">
        <Choice label="Voters" value={founders} options={[..."123456789"].map((n) => [n, n])} onChange={setFounders} />
        <Choice label="Rules" value={rules} options={offers.map((offer) => [offer, offer])} onChange={setRules} />
        <Choice
          label="Zones"
          value={zones}
          options={[
            ["0", "None"],
            ["2", "2"],
            ["3", "3"],
          ]}
          onChange={setZones}
        />
        <TextField label="Seed" value={seed} onChange={setSeed} />
      </div>
      <button type="button" disabled={!isSeed} onClick={start}>
        Start the cluster
      </button>
      <p class="failure" role="status">
        {!isSeed && `The seed must be a whole number from 0 to ${LARGEST_SEED}.`}
      </p>
    </div>
  );
}
