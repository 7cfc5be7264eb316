// Reading a real cluster, from sources that add up.

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import type * as Advisor from "../model/advisor.js";
import { messageOf } from "../model/simulation.js";
import type { Finding } from "../model/types.js";
import { count } from "../words.js";
import { TextField } from "./fields.js";
import { NewCluster } from "./fresh.js";
import { Prose } from "./prose.js";

const SEVERITIES = { blocking: ["bad", "refused"], warning: ["wary", "warning"], info: ["", "dot"] } as const;
const PROMPT = "$ etcdctl member list\n$ etcdctl endpoint status --cluster";

export function Load({ dropped }: { dropped: readonly File[] }) {
  const session = useSession();
  const [text, setText] = useState("");
  const [release, setRelease] = useState("");
  const { sources, failures, isReading, add, remove, assess } = useSources();
  const reading = useMemo(() => assess(release.trim()), [sources, release]);

  useEffect(() => {
    if (dropped.length > 0) add(dropped);
  }, [dropped]);
  // The banner's button must never rehearse an earlier reading than the report shows.
  useLayoutEffect(() => {
    const rehearsal = reading?.rehearsal;
    session.show({
      unrehearsed: reading && { setup: typeof rehearsal === "object" ? rehearsal.setup : null, zones: reading.zones },
    });
  }, [reading]);
  const paste = async () => {
    if (await add([new File([text], "the paste")])) setText("");
  };
  const choose = (input: HTMLInputElement) => {
    if (input.files?.length) add([...input.files]);
    input.value = "";
  };
  const outcome = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (sources.length + failures.length > 0) outcome.current?.scrollIntoView({ block: "nearest" });
  }, [sources, failures]);

  return (
    <>
      <h2>Rehearse on your own cluster</h2>
      <p class="lede">
        Paste etcdctl's output or a log, or drop a snapshot file or a declared cluster. Each source adds to the others.
        Nothing leaves the browser.
      </p>
      <label class="field">
        etcdctl output, or a log
        <textarea
          rows={5}
          wrap="off"
          spellcheck={false}
          placeholder={PROMPT}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <TextField label="etcd release, if no source says" value={release} onChange={setRelease} />
      <div class="buttons">
        <button type="button" class="primary" onClick={paste}>
          Read the paste
        </button>
        <label class="button">
          <Icon name="file" /> Choose files
          <input type="file" multiple class="unseen" onChange={(event) => choose(event.currentTarget)} />
        </label>
      </div>
      <div ref={outcome}>
        <ul class="sources" aria-label="Sources">
          {sources.map((source) => (
            <li key={source.name}>
              <span>{source.name}</span>
              <button type="button" class="quiet" aria-label={`Take out ${source.name}`} onClick={() => remove(source)}>
                <Icon name="cross" />
              </button>
            </li>
          ))}
        </ul>
        <div role="status">
          {isReading && <p class="hint">Reading…</p>}
          {[...failures, ...(reading?.failures ?? [])].map((failure) => (
            <p key={failure} class="failure">
              <Prose text={failure} />
            </p>
          ))}
          {reading && <Report reading={reading} />}
        </div>
      </div>
      <NewCluster />
    </>
  );
}

/** The sources that have been read. One that cannot be read leaves the others as they are. */
function useSources() {
  const [sources, setSources] = useState<readonly Advisor.Source[]>([]);
  const [failures, setFailures] = useState<readonly string[]>([]);
  const [pending, setPending] = useState(0);
  const advisor = useRef<typeof Advisor>(null);
  /** A name is taken as soon as its source is being read, so that no two share one. */
  const names = useRef(new Set<string>()).current;

  const read = async (file: File): Promise<string[]> => {
    let name = file.name;
    for (let number = 2; names.has(name); number++) name = `${file.name} (${number})`;
    names.add(name);
    try {
      advisor.current = await import("../model/advisor.js");
      const source = await advisor.current.read(name, file);
      setSources((sources) => [...sources, source]);
      return [];
    } catch (thrown) {
      names.delete(name);
      return [`That cannot be read: ${messageOf(thrown)}.`];
    }
  };
  /** Says whether all could be read. */
  const add = async (files: readonly File[]) => {
    setPending((pending) => pending + 1);
    const failed: string[] = [];
    for (const file of files) failed.push(...(await read(file)));
    setFailures(failed);
    setPending((pending) => pending - 1);
    return failed.length === 0;
  };
  const remove = (source: Advisor.Source) => {
    names.delete(source.name);
    setSources((sources) => sources.filter((other) => other !== source));
    setFailures([]);
  };
  const assess = (release: string) => (sources.length > 0 && advisor.current?.assess(sources, release)) || null;
  return { sources, failures, isReading: pending > 0, add, remove, assess };
}

function Report({ reading: { status, rehearsal, zones } }: { reading: Advisor.Reading }) {
  const session = useSession();
  if (!status) return null;
  const notes = [...status.assumptions, ...status.notes.map(({ message }) => message)];
  return (
    <div class="report">
      <h3>
        {status.members.length > 0 && `${count(status.members.length, "member")} · `}
        {count(status.findings.length, "finding")}
      </h3>
      <p class="story">
        <Prose text={status.summary} />
      </p>
      <Findings findings={status.findings} />
      {typeof rehearsal === "string" ? (
        <p class="lede">
          There is nothing to rehearse on: <Prose text={rehearsal} />.
        </p>
      ) : (
        <button type="button" class="onward primary" onClick={() => session.start(rehearsal.setup, zones)}>
          Rehearse on this cluster <Icon name="arrow" />
        </button>
      )}
      <p class="hint">
        <Prose text={[...(typeof rehearsal === "string" ? [] : rehearsal.assumptions), ...notes].join(" ")} />
      </p>
    </div>
  );
}

function Findings({ findings }: { findings: Finding[] }) {
  return (
    <ul class="findings">
      {findings.map(({ severity, message, advice }) => (
        <li key={message}>
          <span class={`chip ${SEVERITIES[severity][0]}`}>
            <Icon name={SEVERITIES[severity][1]} />
            {severity}
          </span>{" "}
          <Prose text={message} />{" "}
          <span class="hint">
            <Prose text={advice} />
          </span>
        </li>
      ))}
    </ul>
  );
}
