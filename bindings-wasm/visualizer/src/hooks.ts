import { createContext, type RefObject } from "preact";
import { useContext, useEffect, useLayoutEffect, useReducer } from "preact/hooks";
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

/** When the control that has the keyboard's focus goes away, the focus moves to this element, and not to the page. */
export function useFallbackFocus(fallback: RefObject<HTMLElement | null>): void {
  useEffect(() => {
    let focused = document.activeElement;
    const remember = () => {
      focused = document.activeElement;
    };
    const observer = new MutationObserver(() => {
      const isAdrift = document.activeElement === document.body || document.activeElement === focused;
      if (isAdrift && focused?.checkVisibility() === false) fallback.current?.focus({ preventScroll: true });
    });
    addEventListener("focusin", remember);
    observer.observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
    return () => {
      removeEventListener("focusin", remember);
      observer.disconnect();
    };
  }, [fallback]);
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
