import { render } from "preact";
import { App } from "./app.js";
import { SessionContext } from "./hooks.js";
import { complaint, Session } from "./model/session.js";
import { loadSimulator, messageOf } from "./model/simulation.js";
import "./styles/base.css";
import "./styles/layout.css";
import "./styles/stage.css";
import "./styles/panels.css";

const root = document.getElementById("app") as HTMLElement;

async function main(): Promise<void> {
  await loadSimulator();
  const session = new Session();
  session.restore();

  const followLink = async () => {
    const fragment = location.hash.slice(1);
    if (!fragment) return;
    // Left in the address, it would replace later work on a reload.
    history.replaceState(null, "", location.pathname + location.search);
    await session.open(fragment);
  };
  await followLink();
  addEventListener("hashchange", followLink);
  addEventListener("pagehide", () => session.store());
  document.addEventListener("visibilitychange", () => session.store());

  root.replaceChildren();
  render(
    <SessionContext.Provider value={session}>
      <App isEmbedded={new URLSearchParams(location.search).has("embed")} />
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
