// Starting from another cluster: a real one, or a new one.

import { useEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import type { Reading } from "../model/advisor.js";
import { messageOf } from "../model/simulation.js";
import type { Finding, RulesKind } from "../model/types.js";
import { count } from "../words.js";
import { Choice, TextField, VERSIONS } from "./fields.js";
import { Prose } from "./prose.js";

const SEVERITIES = { blocking: ["bad", "refused"], warning: ["wary", "warning"], info: ["", "dot"] } as const;
const PROMPT = "$ etcdctl member list\n$ etcdctl endpoint status --cluster";

export function Load({ dropped }: { dropped: readonly File[] }) {
  const [text, setText] = useState("");
  const [release, setRelease] = useState("");
  const [result, setResult] = useState<Reading | { failure: string } | "reading" | null>(null);
  const latest = useRef<readonly File[]>([]);

  const read = async (sources: readonly File[]) => {
    latest.current = sources;
    setResult("reading");
    const result = await import("../model/advisor.js")
      .then((advisor) => advisor.read(sources, release.trim() || null))
      .catch((thrown) => ({ failure: messageOf(thrown) }));
    if (latest.current === sources) setResult(result);
  };
  useEffect(() => {
    if (dropped.length > 0) read(dropped);
  }, [dropped]);
  const choose = (input: HTMLInputElement) => {
    if (input.files?.length) read([...input.files]);
    input.value = "";
  };

  return (
    <>
      <h2>Rehearse on your own cluster</h2>
      <p class="lede">Paste etcdctl's output or a log, or drop a snapshot file. Nothing leaves the browser.</p>
      <label class="field">
        etcdctl output
        <textarea
          rows={5}
          wrap="off"
          spellcheck={false}
          placeholder={PROMPT}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <TextField label="etcd release, if the source does not say" value={release} onChange={setRelease} />
      <div class="buttons">
        <button type="button" class="primary" onClick={() => read([new File([text], "the paste")])}>
          Read the paste
        </button>
        <label class="button">
          <Icon name="file" /> Choose files
          <input type="file" multiple class="unseen" onChange={(event) => choose(event.currentTarget)} />
        </label>
      </div>
      <div role="status">
        {result === "reading" ? (
          <p class="hint">Reading…</p>
        ) : result && "failure" in result ? (
          <p class="failure">
            That cannot be read: <Prose text={result.failure} />.
          </p>
        ) : (
          result && <Report reading={result} />
        )}
      </div>
      <NewCluster />
    </>
  );
}

function Report({ reading: { status, rehearsal } }: { reading: Reading }) {
  const session = useSession();
  const report = useRef<HTMLDivElement>(null);
  useEffect(() => void report.current?.scrollIntoView({ block: "nearest" }), []);
  useEffect(() => session.show({ isAwaitingRehearsal: true }), [session, status]);
  const notes = [...status.assumptions, ...status.notes.map(({ message }) => message)];
  return (
    <div class="report" ref={report}>
      <h3>
        {count(status.members.length, "member")} · {count(status.findings.length, "finding")}
      </h3>
      <p class="story">
        <Prose text={status.summary} />
      </p>
      <Findings findings={status.findings} />
      {typeof rehearsal === "string" ? (
        <p class="failure">
          It cannot be simulated: <Prose text={rehearsal} />.
        </p>
      ) : (
        <button type="button" class="onward primary" onClick={() => session.start(rehearsal.setup)}>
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

function NewCluster() {
  const session = useSession();
  const [founders, setFounders] = useState("3");
  const [rules, setRules] = useState("etcd 3.6.14");
  const [seed, setSeed] = useState("0");
  const offers = [...VERSIONS.etcd.map((version) => `etcd ${version}`), `service ${VERSIONS.service[0]}`];
  const start = () => {
    const [kind, binaryVersion] = rules.split(" ") as [RulesKind, string];
    session.start({ rules: { kind, binaryVersion }, founders: Number(founders), seed: Number(seed) });
  };
  return (
    <div class="fresh">
      <h2>Or start a new one</h2>
      <div class="fields">
        <Choice label="Voters" value={founders} options={[..."123456789"].map((n) => [n, n])} onChange={setFounders} />
        <Choice label="Rules" value={rules} options={offers.map((offer) => [offer, offer])} onChange={setRules} />
        <TextField label="Seed" value={seed} onChange={setSeed} />
      </div>
      <button type="button" onClick={start}>
        Start the cluster
      </button>
    </div>
  );
}
