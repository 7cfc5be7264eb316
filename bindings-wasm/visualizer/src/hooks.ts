import { createContext } from "preact";
import { useContext, useLayoutEffect, useReducer } from "preact/hooks";
import type { Session, Topic } from "./model/session.js";

export const SessionContext = createContext<Session | null>(null);

/** The session. The component is drawn again whenever it announces the topic. */
export function useSession(topic: Topic = "change"): Session {
  const session = useContext(SessionContext) as Session;
  const [, redraw] = useReducer<number, unknown>((count) => count + 1, 0);
  useLayoutEffect(() => {
    session.addEventListener(topic, redraw);
    return () => session.removeEventListener(topic, redraw);
  }, [session, topic]);
  return session;
}

const reducedMotion = matchMedia("(prefers-reduced-motion: reduce)");

/** On a phone the panel is below the stage, where what it does would go unseen. */
export const revealStage = (): void => scrollTo({ top: 0, behavior: prefersStillness() ? "auto" : "smooth" });

/** Likewise the panel, after a tap on the stage. Where both are on the screen, nothing moves. */
export function revealPanel(panel: Element): void {
  if (panel.getBoundingClientRect().top < innerHeight / 2) return;
  panel.scrollIntoView({ behavior: prefersStillness() ? "auto" : "smooth" });
}

export const prefersStillness = (): boolean => reducedMotion.matches;
