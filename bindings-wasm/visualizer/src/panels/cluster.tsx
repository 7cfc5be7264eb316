// What can be done to the cluster as a whole.

import { useState } from "preact/hooks";
import { useSession } from "../hooks.js";
import { REPAIR_TIMES } from "../model/repairer.js";
import { parseDowngradeTarget } from "../model/simulation.js";
import type { ActionInput, ChangeInput, MemberId } from "../model/types.js";
import { count, line, standingInWords } from "../words.js";
import { Choice, TextField, VERSIONS } from "./fields.js";
import { ActionRow } from "./verdict.js";

export const request = (change: ChangeInput): ActionInput => ({ kind: "request", change });

export function ClusterActions() {
  const session = useSession();
  const { sim, view, run } = session.player;
  const member = sim.nextMember();
  return (
    <>
      <h2>Change the cluster</h2>
      <p class="lede">Open an action to see why it is safe or not. Select a node to crash, promote or remove it.</p>
      <ul class="roll" aria-label="Nodes">
        {view.nodes.map((node) => (
          <li key={node.id}>
            <button
              type="button"
              class="pill"
              title={standingInWords(node)}
              onClick={() => session.show({ selected: node.id })}
            >
              {node.isRemoved ? <s>{session.player.name(node.id)}</s> : session.player.name(node.id)}
            </button>
          </li>
        ))}
      </ul>

      <Repair />

      <h3>Members</h3>
      <ActionRow title="Add a learner" action={request({ kind: "add", member: { ...member, isLearner: true } })} />
      <ActionRow title="Add a voter" action={request({ kind: "add", member })} />
      {run.setup.rules.kind === "service" && <Joint />}

      <h3>Network</h3>
      <Partition />
      <ZoneOutages />
      <Cut />
      <Loss />
      <ActionRow title="Heal every split and cut" action={{ kind: "heal" }} />

      <h3>Log · {count(view.writesAcknowledged, "write")} acknowledged</h3>
      <Write />
      <ActionRow title="Compact every log" action={{ kind: "compact" }} />

      <h3>Version</h3>
      <Downgrade key={view.clusterVersion} />
      <ActionRow title="Cancel the downgrade" action={request({ kind: "cancel_downgrade" })} />
    </>
  );
}

function Repair() {
  const session = useSession();
  const { repairer } = session;
  const toggle = () => (repairer ? session.show({ repairer: null }) : session.startRepair());
  return (
    <>
      <label class="switch">
        <input type="checkbox" checked={repairer !== null} onChange={toggle} /> Standing repair
      </label>
      <p class="hint">
        It keeps the voters that there are when you switch it on. It restarts one that has been dead for{" "}
        {REPAIR_TIMES.settleMs / 1000} seconds, and replaces one that stays dead for {REPAIR_TIMES.deadAfterMs / 1000}.
      </p>
    </>
  );
}

function ZoneOutages() {
  const { player, zones } = useSession();
  const nodes = player.view.nodes.filter(({ isRemoved }) => !isRemoved);
  const idsIn = (zone: string) => nodes.filter(({ name }) => zones.get(name) === zone).map(({ id }) => id);
  return [...new Set(nodes.flatMap(({ name }) => zones.get(name) ?? []))]
    .sort()
    .map((zone) => (
      <ActionRow key={zone} title={`Cut off zone ${zone}`} action={{ kind: "partition", groups: [idsIn(zone)] }} />
    ));
}

function Joint() {
  const { player } = useSession();
  const [chosen, setChosen] = useState<Record<MemberId, string>>({});
  const members = player.sim.members();
  const changes = members.flatMap(({ id }): ChangeInput[] => {
    const kind = chosen[id];
    return kind === "promote" || kind === "demote" || kind === "remove" ? [{ kind, id }] : [];
  });
  return (
    <ActionRow title="Change several jointly" action={request({ kind: "enter_joint", changes })}>
      <div class="fields">
        {members.map(({ id }) => (
          <Choice
            key={id}
            label={player.name(id)}
            value={chosen[id] ?? "keep"}
            options={["keep", "promote", "demote", "remove"].map((kind) => [kind, kind])}
            onChange={(kind) => setChosen({ ...chosen, [id]: kind })}
          />
        ))}
      </div>
    </ActionRow>
  );
}

function Partition() {
  const { player } = useSession();
  const nodes = player.view.nodes.filter((node) => !node.isRemoved || node.state === "running");
  const [chosen, setChosen] = useState<Record<MemberId, string>>({});
  const sides = [..."ABCDEFGHI"].slice(0, Math.max(nodes.length, 2));
  const sideOf = (id: MemberId) => chosen[id] ?? (id === nodes[0]?.id ? "B" : "A");
  const ids = nodes.map(({ id }) => id);
  // Side A is whoever is left, newcomers included.
  const groups = sides.slice(1).map((side) => ids.filter((id) => sideOf(id) === side));
  return (
    <ActionRow title="Split the network" action={{ kind: "partition", groups: groups.filter((ids) => ids.length) }}>
      <div class="fields">
        {nodes.map(({ id }) => (
          <Choice
            key={id}
            label={player.name(id)}
            value={sideOf(id)}
            options={sides.map((side) => [side, `Side ${side}`])}
            onChange={(side) => setChosen({ ...chosen, [id]: side })}
          />
        ))}
      </div>
    </ActionRow>
  );
}

function Cut() {
  const { player } = useSession();
  const { nodes } = player.view;
  const [from, setFrom] = useState(nodes[0]?.id ?? "");
  const [to, setTo] = useState(nodes.at(-1)?.id ?? "");
  const options = nodes.map(({ id }) => [id, player.name(id)] as const);
  return (
    <ActionRow title="Cut one direction" action={{ kind: "cut", from, to }}>
      <div class="fields">
        <Choice label="From" value={from} options={options} onChange={setFrom} />
        <Choice label="To" value={to} options={options} onChange={setTo} />
      </div>
    </ActionRow>
  );
}

function Loss() {
  const { faults } = useSession().player.view;
  const [percent, setPercent] = useState("10");
  const options = ["0", "10", "25", "50"].map((percent) => [percent, `${percent}%`] as const);
  return (
    <ActionRow
      title={faults.lostPercent ? `Lose messages (now ${faults.lostPercent}%)` : "Lose messages"}
      action={{ kind: "set_faults", faults: { ...faults, lostPercent: Number(percent) } }}
    >
      <Choice label="Share that is lost" value={percent} options={options} onChange={setPercent} />
    </ActionRow>
  );
}

function Write() {
  const [writes, setWrites] = useState("1");
  const options = ["1", "10", "100", "1000"].map((writes) => [writes, writes] as const);
  return (
    <ActionRow title="Write" action={{ kind: "write", count: Number(writes) }}>
      <Choice label="How many" value={writes} options={options} onChange={setWrites} />
    </ActionRow>
  );
}

function Downgrade() {
  const { run, view } = useSession().player;
  const offers = VERSIONS[run.setup.rules.kind].map(line);
  const [target, setTarget] = useState(offers[Math.max(offers.indexOf(line(view.clusterVersion ?? "")) - 1, 0)] ?? "");
  return (
    <ActionRow
      title="Enable a downgrade"
      action={() => request({ kind: "enable_downgrade", target: parseDowngradeTarget(target.trim()) })}
    >
      <TextField label="Target" value={target} offers={offers} onChange={setTarget} />
    </ActionRow>
  );
}
