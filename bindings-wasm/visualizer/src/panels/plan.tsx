// Giving the planner a goal, and watching it work.

import { useState } from "preact/hooks";
import { revealStage, useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import { PATIENCE_MS, type Pilot, type Step } from "../model/pilot.js";
import type { GoalInput, Plan } from "../model/types.js";
import { Choice, TextField, VERSIONS, versionAfter } from "./fields.js";
import { Prose } from "./prose.js";
import { ActionRow } from "./verdict.js";

const GOALS = [
  ["replace", "Replace a member"],
  ["add", "Add a voter"],
  ["remove", "Remove a member"],
  ["members", "Have exactly these voters"],
  ["version", "Upgrade or downgrade"],
  ["restart", "Restart every member"],
  ["recover", "Recover a lost quorum"],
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
  const [list, setList] = useState(members.map(({ id, peerUrls }) => pairs(player.ownName(id), peerUrls)).join(",\n"));
  const [version, setVersion] = useState(versionAfter(rules.kind, running));
  const member = `0x${id}`;
  const goals: Record<Kind, GoalInput> = {
    replace: { kind: "replace", member, newcomer },
    add: { kind: "add", newcomer },
    remove: { kind: "remove", member },
    members: { kind: "members", members: list },
    version: { kind: "version", version },
    restart: { kind: "restart" },
    recover: { kind: "recover" },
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
      {kind === "recover" && (
        <p class="hint">
          A member whose disk you have wiped counts as lost. One that has only crashed is started again.
        </p>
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
  const { plan, taken, isFlying, isOnTheWay, isStuck, obstacle } = pilot;
  // A plan with steps has its own way back to a quorum.
  const recovery = plan.steps.length === 0 && plan.recovery;
  const remarks = [hindrance(pilot) ?? [], plan.reasons, plan.instead].flat();
  const fly = () => {
    revealStage();
    session.fly();
  };
  return (
    <>
      <button type="button" class="quiet back" onClick={() => session.show({ pilot: null })}>
        <Icon name="left" /> {isFlying ? "Stop, and set another goal" : "Another goal"}
      </button>
      <h2 aria-live="polite">{isStuck ? "The plan is stuck" : isOnTheWay ? "On the way to the goal" : plan.summary}</h2>
      {remarks.length > 0 && (
        <p class="lede">
          <Prose text={remarks.join(" ")} />
        </p>
      )}
      {(isStuck || recovery || (obstacle && !isFlying)) && <Cures />}
      {recovery && <Recovery recovery={recovery} />}
      {!isOnTheWay && plan.steps.length > 0 && (
        <button type="button" class="onward primary" onClick={fly}>
          {isStuck ? "Try again" : "Carry it out"} <Icon name="play" />
        </button>
      )}
      <ol class="steps" aria-label="Steps">
        {taken.map(({ atMs, step }) => (
          <li key={atMs} class="done">
            <Instruction step={step} />
          </li>
        ))}
        {plan.steps.map((step, at) => (
          <li key={`next ${at}`} aria-current={isFlying && at === 0 ? "step" : undefined}>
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

function hindrance({ obstacle, isStuck, plan }: Pilot): string | null {
  if (obstacle) return `The next step cannot be taken. ${obstacle}`;
  if (!isStuck) return null;
  return `The plan has come no closer in ${PATIENCE_MS / 1000} seconds. It waits for this: ${plan.steps[0]?.waitFor}`;
}

/** Starting what is down and mending what is cut cost no data, so they come before any recovery. */
function Cures() {
  const { player } = useSession();
  const { nodes, cutLinks } = player.view;
  const down = nodes.filter((node) => node.state !== "running" && !node.isRemoved && !node.hasLostData);
  if (down.length + cutLinks.length === 0) return null;
  return (
    <>
      <h3>Try this first</h3>
      {cutLinks.length > 0 && <ActionRow title="Heal every split and cut" action={{ kind: "heal" }} />}
      {down.map(({ id }) => (
        <ActionRow key={id} title={`Start ${player.name(id)}`} action={{ kind: "start", id }} />
      ))}
    </>
  );
}

function Recovery({ recovery: { steps, mayLose } }: { recovery: NonNullable<Plan["recovery"]> }) {
  const session = useSession();
  return (
    <>
      <h3>Recovery</h3>
      {session.pilot?.plan.goal.kind !== "recover" && (
        <button type="button" class="onward" onClick={() => session.plan({ kind: "recover" })}>
          Plan the recovery <Icon name="arrow" />
        </button>
      )}
      <ol class="steps" aria-label="Recovery">
        {steps.map((step) => (
          <li key={step}>
            <Prose text={step} />
          </li>
        ))}
      </ol>
      <h3>What a recovery may lose</h3>
      <p>
        <Prose text={mayLose.join(" ")} />
      </p>
    </>
  );
}
