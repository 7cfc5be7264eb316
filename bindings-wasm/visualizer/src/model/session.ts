// All that the page holds: the run, how it is being played, and what the person is looking at.

import type * as Advisor from "./advisor.js";
import { LESSONS, type Lesson, repairedRunOf, runOf, stopsOf } from "./lessons.js";
import { fromFragment, type Saved, sceneOf, type Zones } from "./link.js";
import { Pilot } from "./pilot.js";
import { LONGEST_RUN_MS, type Pace, Player } from "./player.js";
import { Repairer, type Turn } from "./repairer.js";
import { encodeRun, messageOf } from "./simulation.js";
import { storedSpeed, storedWork, storeWork } from "./storage.js";
import type { ActionInput, GoalInput, MemberId, SetupInput } from "./types.js";

export type Tab = "learn" | "change" | "plan" | "load";
/** The stage is drawn on every `frame`. Words and verdicts follow at the calmer rate of `change`. */
export type Topic = "frame" | "change";

const FIRST_CLUSTER: SetupInput = { rules: { kind: "etcd", binaryVersion: "3.6.14" }, founders: 5 };
const RUNS_SET_ASIDE = 10;
const CHANGE_EVERY_MS = 300;
/** After a stall the run carries on where it was, without a leap. */
const LONGEST_FRAME_MS = 100;
const JOINT_PAUSE =
  "Paused in the joint configuration, where every decision needs a majority of the old voters and of the new. Play on to see the leader leave it.";

export const complaint = (what: string, thrown: unknown) => ({ text: `${what}: ${messageOf(thrown)}.`, isError: true });

export class Session extends EventTarget {
  player = new Player(encodeRun({ setup: FIRST_CLUSTER }), 0, 0, () => this.#takeTurn());
  lesson: Lesson | null = null;
  pilot: Pilot | null = null;
  repairer: Repairer | null = null;
  /** By the name of each node. */
  zones: ReadonlyMap<string, string> = new Map();
  isPlaying = true;
  speed = storedSpeed();
  tab: Tab = "learn";
  selected: MemberId | null = null;
  notice: { text: string; isError: boolean } | null = null;
  /** Counts the runs that have been loaded, so that forms can start afresh with each. */
  generation = 0;
  /** The person's own runs that others have replaced, the latest last. */
  setAside: Saved[] = [];
  /** A real cluster has been read since this run was loaded, and could be mistaken for the one on the stage. */
  unrehearsed: { setup: SetupInput | null; zones: Zones } | null = null;
  /** Whether the run is more than the first cluster or a lesson's script, which can be had again. */
  #isOwn = false;
  #sinceChangeMs = 0;
  /** What repair did in a lesson that has it. */
  #lessonTurns: Turn[] = [];

  /** Makes a change and shows it. If it throws, the person is told that `what` failed. */
  update(change: () => void, what = "That did not work"): void {
    try {
      change();
      this.pilot?.look();
    } catch (thrown) {
      this.notice = complaint(what, thrown);
    }
    this.#sinceChangeMs = 0;
    for (const topic of ["frame", "change"] satisfies Topic[]) this.dispatchEvent(new Event(topic));
  }

  show(
    state: Partial<
      Pick<Session, "tab" | "selected" | "notice" | "speed" | "isPlaying" | "pilot" | "repairer" | "unrehearsed">
    >,
  ): void {
    this.update(() => Object.assign(this, state));
  }

  /** Repair's latest turn by the moment on the stage. */
  get repairTurn(): Turn | undefined {
    const turns = this.lesson ? this.#lessonTurns : this.repairer?.turns;
    return turns?.findLast(({ atMs }) => atMs <= this.player.view.nowMs);
  }

  get pace(): Pace {
    const isRepairing = Boolean(this.repairTurn?.remark) && this.player.view.failureTolerance !== null;
    const isAwaited = this.nextStop() !== undefined || this.pilot?.isOnTheWay === true || isRepairing;
    return { speed: this.speed, isAwaited };
  }

  tick(realMs: number): void {
    if (!this.isPlaying) return;
    const { player } = this;
    const { past, isJoint: wasJoint } = player;
    const limitMs = this.nextStop() ?? LONGEST_RUN_MS;
    const { pace } = this;
    player.play(Math.min(realMs, LONGEST_FRAME_MS), pace, limitMs);
    this.isPlaying = player.clockMs < limitMs;
    this.#sinceChangeMs += realMs;
    if (player.clockMs >= LONGEST_RUN_MS) {
      this.show({
        notice: { text: "The run has reached its greatest length. Rewind, or start another.", isError: false },
      });
    } else if (player.isJoint && !wasJoint && !pace.isAwaited) {
      this.show({ isPlaying: false, notice: { text: JOINT_PAUSE, isError: false } });
    } else if (!this.isPlaying || player.past !== past || this.#sinceChangeMs >= CHANGE_EVERY_MS) {
      this.update(() => {
        if (!player.isJoint && this.notice?.text === JOINT_PAUSE) this.notice = null;
      });
    } else {
      this.dispatchEvent(new Event("frame"));
    }
  }

  /** Where the lesson next waits for the reader. */
  nextStop(): number | undefined {
    return this.#stops.find((ms) => ms > this.player.clockMs);
  }

  /** Goes to the next event, or to a lesson's stop if that comes first. */
  stepForward(): void {
    this.move((player) => player.stepForward(this.nextStop()));
  }

  stepBack(): void {
    this.move((player) => player.stepBack(this.#stops.findLast((ms) => ms < player.clockMs)));
  }

  /** Moves the play head by hand, which pauses. */
  move(how: (player: Player) => void): void {
    this.update(() => {
      this.isPlaying = false;
      how(this.player);
    });
  }

  act(action: ActionInput, force: boolean): void {
    this.update(() => {
      this.#branch();
      this.player.act(action, force);
    });
  }

  plan(goal: GoalInput): Promise<void> {
    return this.#withAdvisor("No plan can be made", ({ advise }) => {
      [this.pilot, this.notice] = [new Pilot(advise, this.player, goal), null];
    });
  }

  fly(): void {
    this.update(() => {
      this.player.cut();
      this.#branch();
      this.pilot?.takeOff();
    });
  }

  startRepair(): Promise<void> {
    return this.#withAdvisor("Repair cannot start", (advisor) => {
      this.repairer = new Repairer(advisor, this.player, this.zones);
      this.player.cut();
      this.#branch();
    });
  }

  start(setup: SetupInput, zones: Zones): void {
    this.update(() => {
      this.#replace({ run: encodeRun({ setup }), atMs: 0, endMs: 0, lesson: null, zones });
      [this.isPlaying, this.tab] = [true, "change"];
    }, "That cluster cannot be simulated");
  }

  teach(lesson: Lesson): void {
    const [atMs = 0] = stopsOf(lesson);
    const begin = ({ run, turns }: { run: string; turns: Turn[] }) => {
      this.#replace({ run, atMs, endMs: atMs, lesson: lesson.id });
      this.#lessonTurns = turns;
    };
    if (lesson.hasRepair)
      this.#withAdvisor("The lesson cannot start", (advisor) => begin(repairedRunOf(lesson, advisor)));
    else this.update(() => begin({ run: runOf(lesson), turns: [] }));
  }

  /** Keeps the cluster as the lesson has left it so far, and drops the rest of the script. */
  leaveLesson(): void {
    this.update(() => {
      this.player.cut();
      this.#load({ ...this.saved(), lesson: null });
      [this.isPlaying, this.tab, this.#isOwn] = [true, "learn", false];
    });
  }

  /** Returns to the run that was last set aside. One of the person's own goes to the back of the queue. */
  goBack(): void {
    const previous = this.setAside.at(-1);
    if (!previous) return;
    this.update(() => {
      const current = this.#isOwn ? [this.saved()] : [];
      this.#load(previous);
      this.setAside = [...current, ...this.setAside.slice(0, -1)];
      this.tab = "change";
    });
  }

  saved(): Saved {
    const { sim, view, endMs } = this.player;
    const saved = {
      run: sim.encodedRun(),
      atMs: view.nowMs,
      endMs,
      lesson: this.lesson?.id ?? null,
      scene: sceneOf(view),
    };
    return this.zones.size > 0 ? { ...saved, zones: [...this.zones] } : saved;
  }

  async open(fragment: string): Promise<void> {
    const what = "That link cannot be opened";
    try {
      const saved = await fromFragment(fragment);
      this.update(() => {
        this.#replace(saved);
        const text =
          saved.scene === undefined || saved.scene === sceneOf(this.player.view)
            ? "This is the moment that was shared. Play on, or rewind to see how it came about."
            : "These are the actions that were shared, but in this release the run takes another course.";
        this.notice = { text, isError: false };
      }, what);
    } catch (thrown) {
      this.show({ notice: complaint(what, thrown) });
    }
  }

  store(): void {
    storeWork({ saved: this.saved(), isPlaying: this.isPlaying, isOwn: this.#isOwn, setAside: this.setAside });
  }

  restore(): void {
    const work = storedWork();
    if (!work) return;
    this.update(() => {
      this.setAside = work.setAside;
      this.#load(work.saved);
      this.#isOwn &&= work.isOwn;
      this.isPlaying = work.isPlaying;
    }, "Your earlier run cannot be opened");
  }

  async #withAdvisor(what: string, change: (advisor: typeof Advisor) => void): Promise<void> {
    try {
      const advisor = await import("./advisor.js");
      await advisor.load();
      this.update(() => change(advisor), what);
    } catch (thrown) {
      this.show({ notice: complaint(what, thrown) });
    }
  }

  /** Like the lock on a real cluster, this lets only one of them make changes. */
  #takeTurn(): void {
    if (this.pilot?.isFlying) this.pilot.fly();
    else this.repairer?.tend();
  }

  /** The person gives the run another course, and wants to see what comes of it even if it was paused. */
  #branch(): void {
    [this.lesson, this.notice, this.isPlaying, this.#isOwn] = [null, null, true, true];
    this.pilot?.branch();
    this.repairer?.branch();
  }

  get #stops(): number[] {
    return this.lesson ? stopsOf(this.lesson) : [];
  }

  #replace(saved: Saved): void {
    const current = this.#isOwn ? [this.saved()] : [];
    this.#load(saved);
    this.setAside = [...this.setAside, ...current].slice(-RUNS_SET_ASIDE);
  }

  /** Changes nothing unless the whole run is accepted. */
  #load({ run, atMs, endMs, lesson: id, zones }: Saved): void {
    const player = new Player(run, atMs, endMs, () => this.#takeTurn());
    this.player.sim.free();
    this.player = player;
    this.lesson = LESSONS.find((lesson) => lesson.id === id && isRunOf(lesson, player)) ?? null;
    this.tab = this.lesson || player.run.actions.length === 0 ? "learn" : "change";
    [this.isPlaying, this.selected, this.notice, this.pilot] = [false, null, null, null];
    [this.#isOwn, this.unrehearsed] = [this.lesson === null, null];
    [this.repairer, this.#lessonTurns, this.zones] = [null, [], new Map(zones)];
    this.generation += 1;
  }
}

/** A link may name a lesson and hold another run, which the lesson's words would misdescribe. */
function isRunOf(lesson: Lesson, player: Player): boolean {
  const own = new Player(runOf(lesson), 0, 0);
  own.sim.free();
  const times = own.run.actions.map(({ atMs }) => atMs);
  const actions = player.run.actions.filter(({ atMs }) => !lesson.hasRepair || times.includes(atMs));
  return JSON.stringify(own.run) === JSON.stringify({ ...player.run, actions });
}
