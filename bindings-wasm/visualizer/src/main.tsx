import { render } from "preact";
import { App } from "./app.js";
import { restoreTheme } from "./header.js";
import { SessionContext } from "./hooks.js";
import { complaint, Session } from "./model/session.js";
import { loadSimulator, messageOf } from "./model/simulation.js";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/stage.css";
import "./styles/panels.css";

const root = document.getElementById("app") as HTMLElement;

/** An embed is its link and nothing else. It shares the tab's storage with the person's own work, and so keeps out of it. */
const isEmbedded = new URLSearchParams(location.search).has("embed");

async function main(): Promise<void> {
  restoreTheme();
  await loadSimulator();
  const session = new Session();
  if (!isEmbedded) {
    session.restore();
    addEventListener("pagehide", () => session.store());
    document.addEventListener("visibilitychange", () => session.store());
  }

  const followLink = async () => {
    const fragment = location.hash.slice(1);
    if (!fragment) return;
    // Left in the address, it would replace later work on a reload.
    if (!isEmbedded) history.replaceState(null, "", location.pathname + location.search);
    await session.open(fragment);
  };
  await followLink();
  addEventListener("hashchange", followLink);

  root.replaceChildren();
  render(
    <SessionContext.Provider value={session}>
      <App isEmbedded={isEmbedded} />
    </SessionContext.Provider>,
    root,
  );

  let before = performance.now();
  requestAnimationFrame(function frame(now) {
    try {
      session.tick(Math.max(now - before, 0));
    } catch (thrown) {
      session.show({ isPlaying: false, notice: complaint("The run cannot go on", thrown) });
    }
    before = now;
    requestAnimationFrame(frame);
  });
}

main().catch((thrown) => {
  root.replaceChildren();
  render(<p class="loading">The simulator could not be loaded: {messageOf(thrown)}</p>, root);
});
