import { useLayoutEffect, useRef } from "preact/hooks";
import { useSession } from "../hooks.js";
import { Icon, type IconName } from "../icons.js";
import { STEP_MS } from "../model/simulation.js";
import type { EventKind } from "../model/types.js";
import { seconds } from "../words.js";

export const LOOKS: Record<EventKind, { icon: IconName; tone: "" | "own" | "good" | "wary" | "bad" }> = {
  action: { icon: "arrow", tone: "own" },
  forced: { icon: "bolt", tone: "bad" },
  refused: { icon: "refused", tone: "wary" },
  applied: { icon: "check", tone: "good" },
  rejected: { icon: "refused", tone: "wary" },
  unanswered: { icon: "unknown", tone: "wary" },
  written: { icon: "check", tone: "" },
  elected: { icon: "crown", tone: "wary" },
  stepped_down: { icon: "dash", tone: "" },
  snapshot: { icon: "file", tone: "" },
  storage_failed: { icon: "warning", tone: "wary" },
  stopped: { icon: "cross", tone: "bad" },
  quorum_lost: { icon: "warning", tone: "bad" },
  quorum_regained: { icon: "check", tone: "good" },
};

/** How many events are listed on either side of the play head. */
const REACH = 100;

export function Events() {
  const session = useSession();
  const { events, past } = session.player;
  const first = Math.max(past - REACH, 0);
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    // Unlike `scrollIntoView`, this leaves the page itself where it is.
    const [all, current] = [list.current, list.current?.children[past - first - 1] as HTMLElement | undefined];
    if (all && current) all.scrollTop = current.offsetTop + current.offsetHeight - all.clientHeight * 0.8;
  }, [past, first]);

  return (
    <section class="events" aria-labelledby="events-title">
      <h2 id="events-title">What happened</h2>
      <ol ref={list}>
        {events.slice(first, past + REACH).map(({ atMs, kind, text }, at) => (
          <li key={first + at} class={first + at < past ? LOOKS[kind].tone : "future"}>
            <button
              type="button"
              aria-current={first + at === past - 1}
              onClick={() => session.move((player) => player.seek(atMs - STEP_MS))}
            >
              <Icon name={LOOKS[kind].icon} />
              <span>{text}</span> <time>{seconds(atMs)}</time>
            </button>
          </li>
        ))}
      </ol>
      <p class="hint">Select an event to go to just before it. Act there, and the run takes another course.</p>
    </section>
  );
}
