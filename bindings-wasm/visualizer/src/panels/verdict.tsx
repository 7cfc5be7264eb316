// An action with the core's verdict on it, which is shown before anything is done.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { revealStage, useSession } from "../hooks.js";
import { Icon, type IconName } from "../icons.js";
import { messageOf, type Simulation } from "../model/simulation.js";
import type { ActionInput, Judgement, Outlook } from "../model/types.js";
import { Prose } from "./prose.js";

const LOOKS: Record<Outlook, { word: string; icon: IconName; tone: string; button: string }> = {
  safe: { word: "Safe", icon: "check", tone: "good", button: "Do it" },
  unknown: { word: "Unknown", icon: "unknown", tone: "wary", button: "Do it" },
  unsafe: { word: "Unsafe", icon: "warning", tone: "bad", button: "Do it anyway" },
  refused: { word: "Refused", icon: "refused", tone: "wary", button: "Force it" },
  impossible: { word: "Not possible", icon: "dash", tone: "", button: "Do it" },
};

/** An action, or a function that reads one from what a person has typed. */
type Proposal = ActionInput | (() => ActionInput);

const actionOf = (proposal: Proposal): ActionInput => (typeof proposal === "function" ? proposal() : proposal);

/** What a person has typed may be no action at all. */
export function judge(sim: Simulation, proposal: Proposal): Judgement {
  try {
    return sim.judge(actionOf(proposal));
  } catch (thrown) {
    return {
      outlook: "impossible",
      reasons: [`That cannot be read: ${messageOf(thrown)}.`],
      instead: [],
      etcdError: null,
    };
  }
}

export function Chip({ outlook }: { outlook: Outlook }) {
  const { word, icon, tone } = LOOKS[outlook];
  return (
    <span class={`chip ${tone}`}>
      <Icon name={icon} />
      {word}
    </span>
  );
}

export function Reasons({ judgement: { reasons, instead, etcdError } }: { judgement: Judgement }) {
  return (
    <div class="reasons">
      <p>
        <Prose text={reasons.join(" ")} />
      </p>
      {etcdError && <samp>{etcdError}</samp>}
      {instead.length > 0 && (
        <p>
          <b>Advice.</b> <Prose text={instead.join(" ")} />
        </p>
      )}
    </div>
  );
}

export function ActionRow(props: { title: string; action: Proposal; children?: ComponentChildren }) {
  const session = useSession();
  const [isOpen, setOpen] = useState(false);
  const judgement = judge(session.player.sim, props.action);
  const { outlook } = judgement;
  const take = (event: MouseEvent) => {
    const row = (event.currentTarget as Element).closest("details") as HTMLDetailsElement;
    row.open = false;
    row.querySelector("summary")?.focus({ preventScroll: true });
    revealStage();
    session.act(actionOf(props.action), outlook === "refused");
  };
  return (
    <details class="action" name="action" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <span>{props.title}</span> <Chip outlook={outlook} />
      </summary>
      {isOpen && (
        <div class="body">
          {props.children}
          <Reasons judgement={judgement} />
          <button
            type="button"
            class={outlook === "unsafe" || outlook === "refused" ? "danger" : "primary"}
            disabled={outlook === "impossible"}
            onClick={take}
          >
            {LOOKS[outlook].button}
          </button>
        </div>
      )}
    </details>
  );
}
