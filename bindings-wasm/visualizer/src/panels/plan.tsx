// Giving the planner a goal, and watching it work.

import { useState } from "preact/hooks";
import { useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import type { Pilot, Step } from "../model/pilot.js";
import type { GoalInput } from "../model/types.js";
import { Choice, TextField, VERSIONS, versionAfter } from "./fields.js";
import { Prose } from "./prose.js";

const GOALS = [
  ["replace", "Replace a member"],
  ["add", "Add a voter"],
  ["remove", "Remove a member"],
  ["members", "Have exactly these voters"],
  ["version", "Upgrade or downgrade"],
] as const;

type Kind = (typeof GOALS)[number][0];

export function Planner() {
  const { pilot } = useSession();
  return pilot ? <Progress pilot={pilot} /> : <GoalForm />;
}

function GoalForm() {
  const session = useSession();
  const { player } = session;
  const members = player.sim.members();
  const rules = player.run.setup.rules;
  const pairs = (name: string, urls: string[]) => urls.map((url) => `${name}=${url}`).join(",");
  const next = player.sim.nextMember();
  const running = player.view.nodes.find(({ isRemoved }) => !isRemoved)?.binaryVersion ?? rules.binaryVersion;

  const [kind, setKind] = useState<Kind>("replace");
  const [id, setId] = useState(members[0]?.id ?? "");
  const [newcomer, setNewcomer] = useState(pairs(next.name, next.peerUrls));
  const [list, setList] = useState(members.map(({ id, peerUrls }) => pairs(player.name(id), peerUrls)).join(",\n"));
  const [version, setVersion] = useState(versionAfter(rules.kind, running));
  const member = `0x${id}`;
  const goals: Record<Kind, GoalInput> = {
    replace: { kind: "replace", member, newcomer },
    add: { kind: "add", newcomer },
    remove: { kind: "remove", member },
    members: { kind: "members", members: list },
    version: { kind: "version", version },
  };
  const goal = goals[kind];

  return (
    <>
      <h2>Give the planner a goal</h2>
      <p class="lede">It finds a safe way there, and looks again after every step. Try to trip it up on the way.</p>
      <Choice label="Goal" value={kind} options={[...GOALS]} onChange={(kind) => setKind(kind as Kind)} />
      {"member" in goal && (
        <Choice label="Member" value={id} options={members.map(({ id }) => [id, player.name(id)])} onChange={setId} />
      )}
      {"newcomer" in goal && <TextField label="Newcomer, as NAME=URL" value={newcomer} onChange={setNewcomer} />}
      {"version" in goal && (
        <TextField label="Version" value={version} offers={VERSIONS[rules.kind]} onChange={setVersion} />
      )}
      {"members" in goal && (
        <label class="field">
          Voters, as NAME=URL with commas between
          <textarea rows={6} wrap="off" value={list} onInput={(event) => setList(event.currentTarget.value)} />
        </label>
      )}
      <button type="button" class="onward primary" onClick={() => session.plan(goal)}>
        Make a plan <Icon name="arrow" />
      </button>
    </>
  );
}

/** A joiner's step refers to its flags. They are shown as the core has quoted them for a shell. */
function Instruction({ step: { description, outage, flags, command } }: { step: Step }) {
  return (
    <>
      <Prose text={description} /> {outage && <span class="chip bad">Outage</span>}
      {"initial-cluster" in flags && <code class="flags">{command}</code>}
    </>
  );
}

function Progress({ pilot }: { pilot: Pilot }) {
  const session = useSession();
  const { plan, taken, isFlying, isDone, obstacle } = pilot;
  const canFly = !isFlying && !isDone && plan.answer === "fine";
  const remarks = [obstacle ?? [], plan.reasons, plan.instead].flat();
  return (
    <>
      <button type="button" class="quiet back" onClick={() => session.show({ pilot: null })}>
        <Icon name="left" /> {isFlying ? "Stop, and set another goal" : "Another goal"}
      </button>
      <h2 aria-live="polite">{isFlying && plan.answer === "fine" ? "On the way to the goal" : plan.summary}</h2>
      {remarks.length > 0 && (
        <p class="lede">
          <Prose text={remarks.join(" ")} />
        </p>
      )}
      {canFly && (
        <button type="button" class="onward primary" onClick={() => session.fly()}>
          Carry it out <Icon name="play" />
        </button>
      )}
      <ol class="steps" aria-label="Steps">
        {taken.map(({ atMs, step }) => (
          <li key={atMs} class={atMs <= session.player.view.nowMs ? "done" : ""}>
            <Instruction step={step} />
          </li>
        ))}
        {plan.steps.map((step, at) => (
          <li key={at} aria-current={isFlying && at === 0 ? "step" : undefined}>
            <Instruction step={step} />
          </li>
        ))}
      </ol>
      <p class="hint">
        <Prose text={plan.assumptions.join(" ")} />
      </p>
    </>
  );
}
