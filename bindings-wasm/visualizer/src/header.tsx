import { useRef, useState } from "preact/hooks";
import { useSession } from "./hooks.js";
import logo from "./icon.svg?inline";
import { Icon } from "./icons.js";
import { toFragment } from "./model/link.js";
import { complaint } from "./model/session.js";
import { storedTheme, storeTheme } from "./model/storage.js";

function switchTheme(): void {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
  storeTheme(dataset.theme);
}

export function restoreTheme(): void {
  const theme = storedTheme();
  if (theme) document.documentElement.dataset.theme = theme;
}

export function Header() {
  return (
    <header class="masthead">
      <img src={logo} alt="" width="24" height="24" />
      <h1>raft-roster</h1>
      <p>Membership changes on a real Raft, in your browser</p>
      <button type="button" class="quiet" aria-label="Switch between light and dark" onClick={switchTheme}>
        <Icon name="theme" />
      </button>
      <Share />
    </header>
  );
}

function Share() {
  const session = useSession();
  const dialog = useRef<HTMLDialogElement>(null);
  const [fragment, setFragment] = useState("");
  const [copied, setCopied] = useState("");
  const address = (search: string) => new URL(`${location.pathname}${search}#${fragment}`, location.href).href;

  const open = async () => {
    try {
      setFragment(await toFragment(session.saved()));
      setCopied("");
      dialog.current?.showModal();
    } catch (thrown) {
      session.show({ notice: complaint("No link can be made", thrown) });
    }
  };
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(address(""));
      setCopied("Copied.");
    } catch {
      setCopied("The browser would not copy it. Select the link, and copy it yourself.");
    }
  };

  return (
    <>
      <button type="button" onClick={open}>
        <Icon name="link" /> Share
      </button>
      <dialog ref={dialog} aria-labelledby="share-title">
        <h2 id="share-title">Share this run</h2>
        <p class="lede">
          The link holds the whole run, with every member's name and address, and opens at this moment. Nothing is
          uploaded.
        </p>
        <label class="field">
          Link
          <input readOnly value={address("")} onFocus={(event) => event.currentTarget.select()} />
        </label>
        <label class="field">
          The stage alone, for a slide
          <input readOnly value={address("?embed")} onFocus={(event) => event.currentTarget.select()} />
        </label>
        <div class="buttons">
          <button type="button" class="primary" onClick={copy}>
            Copy link
          </button>
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <span role="status">{copied}</span>
        </div>
      </dialog>
    </>
  );
}
