import { useEffect } from "preact/hooks";
import { Header } from "./header.js";
import { useSession } from "./hooks.js";
import { Icon } from "./icons.js";
import type { Session } from "./model/session.js";
import { Panel } from "./panels/panel.js";
import { Events } from "./stage/events.js";
import { Stage } from "./stage/stage.js";
import { Status } from "./stage/status.js";
import { Transport } from "./stage/transport.js";

const KEYS: Record<string, (session: Session) => void> = {
  " ": (session) => session.show({ isPlaying: !session.isPlaying }),
  ArrowLeft: (session) => session.stepBack(),
  ArrowRight: (session) => session.stepForward(),
  Escape: (session) => session.show({ selected: null, notice: null }),
};

export function App({ isEmbedded }: { isEmbedded: boolean }) {
  const session = useSession();
  useEffect(() => {
    const press = (event: KeyboardEvent) => {
      // A control keeps the keys that it has a use for.
      const keepers =
        event.key === " " ? "input, select, textarea, button, summary" : "input, select, textarea, [role=tab]";
      const isKept = (event.target as Element).closest(event.key === "Escape" ? "dialog" : `dialog, ${keepers}`);
      const command = KEYS[event.key];
      if (!command || isKept || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      command(session);
    };
    addEventListener("keydown", press);
    return () => removeEventListener("keydown", press);
  }, [session]);

  const { notice } = session;
  return (
    <div class={isEmbedded ? "app embedded" : "app"}>
      {!isEmbedded && <Header />}
      <main>
        <section class="theatre" aria-label="The cluster">
          <Status />
          <Caveat />
          <Stage />
          <Transport />
        </section>
        {!isEmbedded && <Panel />}
        <Events />
        <div class="notices" role="alert">
          {notice && (
            <p class={notice.isError ? "notice error" : "notice"}>
              <Icon name={notice.isError ? "warning" : "link"} />
              <span>{notice.text}</span>
              <button type="button" class="quiet" aria-label="Dismiss" onClick={() => session.show({ notice: null })}>
                <Icon name="cross" />
              </button>
            </p>
          )}
        </div>
      </main>
    </div>
  );
}

/** Keeps a real cluster that has been read from being mistaken for the one on the stage. */
function Caveat() {
  const session = useSession();
  if (!session.unrehearsed) return null;
  const { setup, zones } = session.unrehearsed;
  return (
    <p class="caveat">
      <Icon name="warning" />
      <span>
        <b>This is not the cluster that you loaded.</b> It is the run from before.
      </span>
      {setup && (
        <button type="button" onClick={() => session.start(setup, zones)}>
          Rehearse
        </button>
      )}
    </p>
  );
}
