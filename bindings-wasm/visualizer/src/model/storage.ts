// What outlasts a reload. A browser may deny storage, and the page works without it.

import { parseSaved, type Saved } from "./link.js";
import { SPEEDS, type Speed } from "./player.js";

const WORK_KEY = "raft-roster.v1";
const THEME_KEY = "raft-roster.theme";
const SPEED_KEY = "raft-roster.speed";

export interface Work {
  saved: Saved;
  isPlaying: boolean;
  isOwn: boolean;
  setAside: Saved[];
}

function attempt<T>(use: () => T): T | null {
  try {
    return use();
  } catch {
    return null;
  }
}

/** In the tab's own storage, so that a pasted cluster is forgotten when the tab is closed. */
export function storeWork({ saved, setAside, ...rest }: Work): void {
  // If storage is full, the oldest runs that were set aside give way.
  for (let first = 0; first <= setAside.length; first++) {
    const text = JSON.stringify({ ...saved, ...rest, setAside: setAside.slice(first) });
    if (attempt(() => sessionStorage.setItem(WORK_KEY, text)) !== null) return;
  }
}

export function storedWork(): Work | null {
  return attempt(() => {
    const text = sessionStorage.getItem(WORK_KEY) ?? "";
    const { isPlaying, isOwn, setAside = [] } = JSON.parse(text);
    const earlier = setAside.map((run: unknown) => parseSaved(JSON.stringify(run)));
    return { saved: parseSaved(text), isPlaying: isPlaying === true, isOwn: isOwn !== false, setAside: earlier };
  });
}

export const storeTheme = (theme: string): void => void attempt(() => localStorage.setItem(THEME_KEY, theme));

export const storedTheme = (): string | null => attempt(() => localStorage.getItem(THEME_KEY));

export const storeSpeed = (speed: Speed): void => void attempt(() => localStorage.setItem(SPEED_KEY, String(speed)));

export function storedSpeed(): Speed {
  const stored = attempt(() => localStorage.getItem(SPEED_KEY));
  return SPEEDS.find((speed) => String(speed) === stored) ?? "auto";
}
