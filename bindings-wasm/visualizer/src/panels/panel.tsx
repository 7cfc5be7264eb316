import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { revealPanel, revealStage, useFallbackFocus, useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import type { Tab } from "../model/session.js";
import { ClusterActions } from "./cluster.js";
import { Learn } from "./learn.js";
import { Load } from "./load.js";
import { NodePanel } from "./node.js";
import { Planner } from "./plan.js";

const TABS: [Tab, string][] = [
  ["learn", "Learn"],
  ["change", "Change"],
  ["plan", "Plan"],
  ["load", "Your cluster"],
];

export function Panel() {
  const session = useSession();
  const { tab, generation } = session;
  const node = session.player.view.nodes.find(({ id }) => id === session.selected);
  const files = useDroppedFiles(() => session.show({ tab: "load" }));

  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => void body.current?.scrollTo(0, 0), [tab, node?.id, generation]);
  useFallbackFocus(body);
  useEffect(() => void revealStage(), [generation]);
  useEffect(() => {
    if (node && body.current?.parentElement) revealPanel(body.current.parentElement);
  }, [node?.id]);

  const turn = (event: KeyboardEvent) => {
    const by = { ArrowLeft: TABS.length - 1, ArrowRight: 1 }[event.key];
    const [next] = (by && TABS[(TABS.findIndex(([name]) => name === tab) + by) % TABS.length]) || [];
    if (!next) return;
    session.show({ tab: next });
    document.getElementById(`tab-${next}`)?.focus();
  };

  return (
    <section class="panel" aria-label="Controls" onClickCapture={ignoreSecondClick}>
      <div role="tablist" onKeyDown={turn}>
        {TABS.map(([name, title]) => (
          <button
            key={name}
            id={`tab-${name}`}
            type="button"
            role="tab"
            aria-selected={name === tab}
            tabIndex={name === tab ? 0 : -1}
            onClick={() => session.show({ tab: name })}
          >
            {title}
          </button>
        ))}
      </div>
      <div ref={body} role="tabpanel" tabIndex={-1} aria-labelledby={`tab-${tab}`}>
        {tab === "learn" && <Learn />}
        {tab === "change" && (node ? <NodePanel key={node.id} node={node} /> : <ClusterActions key={generation} />)}
        {tab === "plan" && <Planner key={generation} />}
        {/* It stays in the page, so that a paste and its findings outlast a look at another tab. */}
        <div hidden={tab !== "load"}>
          <Load dropped={files} />
        </div>
      </div>
      {session.setAside.length > 0 && (
        <button type="button" class="quiet undo" onClick={() => session.goBack()}>
          <Icon name="rewind" /> Back to your previous run
        </button>
      )}
    </section>
  );
}

/** A click here changes what lies under the pointer, so the second of a double click would hit something else. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest("button, summary")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** The files that were last dropped anywhere on the page. */
function useDroppedFiles(onDrop: () => void): readonly File[] {
  const [files, setFiles] = useState<readonly File[]>([]);
  useEffect(() => {
    const accept = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type !== "drop") return;
      setFiles([...event.dataTransfer.files]);
      onDrop();
    };
    const ending = new AbortController();
    addEventListener("dragover", accept, ending);
    addEventListener("drop", accept, ending);
    return () => ending.abort();
  }, []);
  return files;
}
