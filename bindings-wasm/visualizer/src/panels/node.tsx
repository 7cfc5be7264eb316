// One node: what can be done to it, and what it believes.

import { useState } from "preact/hooks";
import { useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import type { MemberId, NodeView } from "../model/types.js";
import { line, standingInWords } from "../words.js";
import { request } from "./cluster.js";
import { TextField, VERSIONS, versionAfter, versionOn } from "./fields.js";
import { ActionRow } from "./verdict.js";

export function NodePanel({ node }: { node: NodeView }) {
  const session = useSession();
  const { sim, run, view } = session.player;
  const { id } = node;
  const { kind } = run.setup.rules;
  const isRunning = node.state === "running";
  const isLearner = view.configuration.learners.includes(id);
  const [chosen, setVersion] = useState<string | null>(null);
  const [next] = useState(versionAfter(kind, node.binaryVersion));
  const version = chosen ?? (view.downgradeTarget === null ? next : versionOn(kind, view.downgradeTarget));
  const [urls, setUrls] = useState(
    () =>
      sim
        .members()
        .find((member) => member.id === id)
        ?.peerUrls.join(", ") ?? "",
  );
  const peerUrls = urls.split(",").map((url) => url.trim());
  return (
    <>
      <button type="button" class="quiet back" onClick={() => session.show({ selected: null })}>
        <Icon name="left" /> Whole cluster
      </button>
      <h2>{session.player.name(id)}</h2>
      <p class="lede">
        {standingInWords(node)}
        {node.stopReason && `: ${node.stopReason}`}. ID <code>{id}</code>, term {node.term}, version{" "}
        {node.binaryVersion}.
      </p>

      <h3>Process</h3>
      <ActionRow title={isRunning ? "Crash" : "Start"} action={{ kind: isRunning ? "crash" : "start", id }} />
      {isRunning && <ActionRow title="Restart" action={{ kind: "restart", id }} />}
      <ActionRow title="Swap the binary" action={{ kind: "swap_binary", id, version: version.trim() }}>
        <TextField label="Version" value={version} offers={VERSIONS[kind]} onChange={setVersion} />
      </ActionRow>
      <ActionRow title="Wipe the disk" action={{ kind: "wipe_disk", id }} />

      <h3>Membership</h3>
      <ActionRow
        title={isLearner ? "Promote" : "Demote"}
        action={request({ kind: isLearner ? "promote" : "demote", id })}
      />
      {view.leader !== id && <ActionRow title="Make it the leader" action={{ kind: "move_leader", id }} />}
      <ActionRow title="Update its peer URLs" action={request({ kind: "update_peer_urls", id, peerUrls })}>
        <TextField label="Peer URLs, with commas between" value={urls} onChange={setUrls} />
      </ActionRow>
      <ActionRow title="Remove" action={request({ kind: "remove", id })} />
      <ActionRow title="Force a new cluster from it" action={{ kind: "force_new_cluster", id }} />

      <OwnView id={id} />
    </>
  );
}

function OwnView({ id }: { id: MemberId }) {
  const { player } = useSession();
  const { members, removedIds, configuration, clusterVersion, records } = player.sim.node(id);
  const roleOf = (id: MemberId) =>
    configuration.voters.includes(id)
      ? "voter"
      : configuration.votersOutgoing.includes(id)
        ? "outgoing voter"
        : "learner";
  return (
    <>
      <h3>Its own view{clusterVersion && ` · cluster version ${line(clusterVersion)}`}</h3>
      {members.length === 0 && <p class="hint">It knows of no members.</p>}
      <ul class="members" aria-label="Its own view">
        {members.map(({ id, peerUrls }) => (
          <li key={id}>
            <b>{player.name(id)}</b> <span>{roleOf(id)}</span> <code>{peerUrls.join(", ")}</code>
          </li>
        ))}
        {removedIds.map((id) => (
          <li key={id}>
            <b>{player.name(id)}</b> <span>removed for good</span>
          </li>
        ))}
      </ul>

      <h3>Stored records</h3>
      {records.length === 0 && <p class="hint">Its disk is empty.</p>}
      <dl class="records">
        {records.map(({ bucket, key, value }) => (
          <div key={`${bucket}/${key}`}>
            <dt>
              {bucket} / {key}
            </dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}
