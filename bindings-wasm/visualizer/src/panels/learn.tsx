import { useEffect, useRef } from "preact/hooks";
import { useSession } from "../hooks.js";
import { Icon } from "../icons.js";
import { LESSONS, type Lesson, stopsOf } from "../model/lessons.js";
import { Chip, judge, Reasons } from "./verdict.js";

export function Learn() {
  const session = useSession();
  if (session.lesson) return <Guide key={session.lesson.id} lesson={session.lesson} />;
  return (
    <>
      <h2>How does a cluster change its own members?</h2>
      <p class="lede">Carefully, or not at all. Pick a lesson, or select any node and crash it.</p>
      <ol class="lessons">
        {LESSONS.map((lesson) => (
          <li key={lesson.id}>
            <button type="button" onClick={() => session.teach(lesson)}>
              <b>{lesson.title}</b> <span>{lesson.teaser}</span>
            </button>
          </li>
        ))}
      </ol>
    </>
  );
}

/** The step comes from the time alone, so rewinding the run rewinds the lesson. */
function Guide({ lesson }: { lesson: Lesson }) {
  const session = useSession();
  const { sim, clockMs } = session.player;
  const stops = stopsOf(lesson);
  const at = Math.max(
    stops.findLastIndex((ms) => ms <= clockMs),
    0,
  );
  const step = lesson.steps[at];
  const isUnderWay = step && clockMs > (stops[at] ?? 0);
  const judgement = step && !isUnderWay && judge(sim, step.action);
  const next = LESSONS[LESSONS.indexOf(lesson) + 1];

  const take = () =>
    session.update(() => {
      session.player.seek((stops[at] ?? 0) + 1);
      session.isPlaying = true;
    });
  // One button throughout, so that it keeps the keyboard's focus.
  const [words, press]: [string, () => void] = isUnderWay
    ? ["Skip ahead", () => session.move((player) => player.seek(session.nextStop() ?? clockMs))]
    : step
      ? [step.button, take]
      : next
        ? ["Next lesson", () => session.teach(next)]
        : ["Try it yourself", () => session.show({ tab: "change" })];
  const button = useRef<HTMLButtonElement>(null);
  useEffect(() => button.current?.focus({ preventScroll: true }), []);

  return (
    <div class={step ? "guide" : "guide finished"}>
      <button type="button" class="quiet back" onClick={() => session.leaveLesson()}>
        <Icon name="left" /> All lessons
      </button>
      <h2>{lesson.title}</h2>
      <p class="progress">
        {lesson.steps.map((_, index) => (
          <i key={index} class={index < at ? "done" : index === at ? "current" : ""} />
        ))}
        <span>{step ? `Step ${at + 1} of ${lesson.steps.length}` : "The lesson"}</span>
      </p>
      <p class="story" aria-live="polite">
        {isUnderWay ? `${step.button}: watch what follows.` : (step?.text ?? lesson.moral)}
      </p>
      <button ref={button} type="button" class={isUnderWay ? "onward" : "onward primary"} onClick={press}>
        {words} <Icon name={isUnderWay ? "forward" : "arrow"} />
      </button>
      {judgement && (
        <div class="foresight">
          <h3>
            The verdict beforehand <Chip outlook={judgement.outlook} />
          </h3>
          <Reasons judgement={judgement} />
        </div>
      )}
    </div>
  );
}
