// Each lesson is a script for a real run. Its words say what to look at; what happens is the simulator's doing.

import type * as Advisor from "./advisor.js";
import { Player } from "./player.js";
import { Repairer, type Turn } from "./repairer.js";
import { encodeRun, STEP_MS } from "./simulation.js";
import type { ActionInput, SetupInput, TimedActionInput } from "./types.js";

export interface Lesson {
  id: string;
  title: string;
  teaser: string;
  setup: SetupInput;
  steps: LessonStep[];
  moral: string;
  /** Standing repair looks after the cluster, and what it does becomes part of the run. */
  hasRepair?: true;
}

export interface LessonStep {
  /** Where things stand before it. */
  text: string;
  button: string;
  action: ActionInput;
  force?: boolean;
  /** How long the run goes on afterwards. */
  forMs?: number;
}

const FIRST_STOP_MS = 110;
const USUAL_STEP_MS = 6000;

/** When the lesson waits for the reader: before each step, and at its end. */
export function stopsOf({ steps }: Lesson): number[] {
  const stops = [FIRST_STOP_MS];
  for (const { forMs = USUAL_STEP_MS } of steps) stops.push((stops.at(-1) ?? 0) + forMs);
  return stops;
}

export function runOf(lesson: Lesson): string {
  const stops = stopsOf(lesson);
  const timed = ({ action, force }: LessonStep, at: number): TimedActionInput => {
    return { atMs: (stops[at] ?? 0) + STEP_MS, action, force };
  };
  return encodeRun({ setup: lesson.setup, actions: lesson.steps.map(timed) });
}

/** The script, with all that standing repair does about it. */
export function repairedRunOf(lesson: Lesson, advisor: typeof Advisor): { run: string; turns: Turn[] } {
  const player: Player = new Player(encodeRun({ setup: lesson.setup }), 0, 0, () => repairer.tend());
  const repairer = new Repairer(advisor, player, new Map());
  for (const [at, stopMs] of stopsOf(lesson).entries()) {
    const step = lesson.steps[at];
    player.seek(stopMs + STEP_MS);
    if (step) player.act(step.action, step.force ?? false);
  }
  const run = player.sim.encodedRun();
  player.sim.free();
  return { run, turns: repairer.turns };
}

const etcd = (founders: number, binaryVersion = "3.6.14"): SetupInput => ({
  rules: { kind: "etcd", binaryVersion },
  founders,
});
const add = (id: string, isLearner: boolean): ActionInput => ({
  kind: "request",
  change: { kind: "add", member: { id, name: `n${id}`, peerUrls: [`http://n${id}.example.test:2380`], isLearner } },
});
const promote = (id: string): ActionInput => ({ kind: "request", change: { kind: "promote", id } });
const remove = (id: string): ActionInput => ({ kind: "request", change: { kind: "remove", id } });
const start = (id: string): ActionInput => ({ kind: "start", id });
const crash = (id: string): ActionInput => ({ kind: "crash", id });
const swap = (id: string, version: string): ActionInput => ({ kind: "swap_binary", id, version });
const write: ActionInput = { kind: "write", count: 3 };

export const LESSONS: readonly Lesson[] = [
  {
    id: "second-voter",
    title: "The second member takes the cluster down",
    teaser: "One command, and a healthy etcd stops.",
    setup: etcd(1),
    steps: [
      {
        text: "n1 is a whole cluster: one voter, so one vote commits. You want a second member, and etcd will let you add it.",
        button: "Add n2 as a voter",
        action: add("2", false),
      },
      {
        text: "A majority of two is two, and n2 has not started. n1 heard from no majority, so it stopped leading. Try to take the change back.",
        button: "Remove n2",
        action: remove("2"),
        forMs: 500,
      },
      {
        text: "A removal is an entry like any other, and needs the quorum that you just lost. The only way out is forward.",
        button: "Start n2",
        action: start("2"),
      },
    ],
    moral:
      "A new voter counts from the moment it is added, not from when it starts. With a typo in its URL, this outage would have had no end.",
  },
  {
    id: "learner",
    title: "The same, with a learner",
    teaser: "Grow with no moment of danger.",
    setup: etcd(1),
    steps: [
      {
        text: "The same lone member. This time the newcomer joins as a learner, which gets the log and has no vote.",
        button: "Add n2 as a learner",
        action: add("2", true),
        forMs: 2500,
      },
      { text: "n2 has not started, and the quorum is still one.", button: "Send 3 writes", action: write, forMs: 500 },
      {
        text: "The writes commit. What if you promote n2 too soon?",
        button: "Promote n2",
        action: promote("2"),
        forMs: 500,
      },
      {
        text: "etcd refuses, since n2 has none of the log. Start it, and watch it catch up.",
        button: "Start n2",
        action: start("2"),
      },
      { text: "n2 has the whole log now.", button: "Promote n2", action: promote("2"), forMs: 1000 },
    ],
    moral: "Add as a learner, start, promote. The vote arrives only once there is a member to cast it.",
  },
  {
    id: "replace-wrong",
    title: "Replace a dead member: the wrong order",
    teaser: "Adding first feels careful. It is not.",
    setup: etcd(3),
    steps: [
      { text: "Three voters survive one failure. Here it comes.", button: "Crash n3", action: crash("3"), forMs: 2000 },
      {
        text: "Two of three still commit. It is tempting to add the replacement before you remove anything. etcd refuses; suppose you turn its check off.",
        button: "Force n4 in as a voter",
        action: add("4", false),
        force: true,
      },
      {
        text: "Four voters need three votes. n3 is dead and n4 has not started, which leaves two.",
        button: "Remove n3",
        action: remove("3"),
        forMs: 500,
      },
    ],
    moral: "Too late: the removal cannot commit. A cluster that had survived its failure is down until n4 starts.",
  },
  {
    id: "replace-right",
    title: "Replace a dead member: the right order",
    teaser: "Remove, add a learner, promote.",
    setup: etcd(3),
    steps: [
      { text: "The same three voters, and the same failure.", button: "Crash n3", action: crash("3"), forMs: 2000 },
      {
        text: "A dead voter gives no vote and still counts towards the majority. Removing it costs nothing.",
        button: "Remove n3",
        action: remove("3"),
        forMs: 1000,
      },
      {
        text: "Two of two. A learner leaves that as it is.",
        button: "Add n4 as a learner",
        action: add("4", true),
        forMs: 1000,
      },
      { text: "If n4 fails to start, you can simply remove it again.", button: "Start n4", action: start("4") },
      { text: "n4 has caught up.", button: "Promote n4", action: promote("4"), forMs: 1000 },
    ],
    moral: "Three voters again, and the quorum held at every step.",
  },
  {
    id: "removed-returns",
    title: "A removed member comes back",
    teaser: "Its disk never heard the news.",
    setup: etcd(3),
    steps: [
      { text: "n3 goes down for a long repair.", button: "Crash n3", action: crash("3"), forMs: 2000 },
      { text: "The others give up on it.", button: "Remove n3", action: remove("3"), forMs: 1000 },
      {
        text: "n3 missed its own removal: its disk still lists three members. Now someone switches the machine back on.",
        button: "Force n3 to start",
        action: start("3"),
        force: true,
        forMs: 3000,
      },
    ],
    moral:
      "Its peers turned it away, since removed IDs are kept for good. Select n3, then n1, to compare what each has stored.",
  },
  {
    id: "joint",
    title: "Joint consensus across a leader crash",
    teaser: "Swap two voters in one change.",
    setup: { rules: { kind: "service", binaryVersion: "1.0.0" }, founders: 3 },
    steps: [
      {
        text: "Under service rules, one change can swap several voters. n4 is to take the place of n3.",
        button: "Add n4 as a learner",
        action: add("4", true),
        forMs: 1000,
      },
      { text: "It catches up first, as always.", button: "Start n4", action: start("4") },
      {
        text: "Now both at once: n4 gains a vote and n3 loses its own.",
        button: "Promote n4, demote n3",
        action: {
          kind: "request",
          change: {
            kind: "enter_joint",
            changes: [
              { kind: "promote", id: "4" },
              { kind: "demote", id: "3" },
            ],
          },
        },
        forMs: 100,
      },
      {
        text: "The configuration is joint: every decision needs a majority of the old voters and of the new. The leader has yet to finish the change. This is the worst moment to lose it.",
        button: "Crash n1",
        action: crash("1"),
      },
    ],
    moral:
      "Both halves elected the next leader, which found the change half done and finished it. At no moment could two majorities disagree.",
  },
  {
    id: "versions",
    title: "A rolling upgrade, and a downgrade",
    teaser: "The cluster speaks its oldest member's version.",
    setup: etcd(3, "3.5.33"),
    steps: [
      {
        text: "Three members run etcd 3.5. Upgrade one at a time.",
        button: "Swap n3 to 3.6",
        action: swap("3", "3.6.14"),
      },
      {
        text: "n3 runs 3.6 and still speaks 3.5, which is the cluster version.",
        button: "Swap n2 to 3.6",
        action: swap("2", "3.6.14"),
      },
      {
        text: "Until now any member could simply go back. The last swap ends that.",
        button: "Swap n1 to 3.6",
        action: swap("1", "3.6.14"),
        forMs: 8000,
      },
      {
        text: "The leader has raised the cluster version to 3.6. Suppose that you regret it.",
        button: "Swap n3 back to 3.5",
        action: swap("3", "3.5.33"),
        forMs: 500,
      },
      {
        text: "A 3.5 binary would not start in a 3.6 cluster. The cluster has to agree to go down first.",
        button: "Enable a downgrade to 3.5",
        action: { kind: "request", change: { kind: "enable_downgrade", target: "3.5.0" } },
      },
      { text: "The cluster version is 3.5 again.", button: "Swap n3 to 3.5", action: swap("3", "3.5.33") },
      { text: "One at a time, as on the way up.", button: "Swap n2 to 3.5", action: swap("2", "3.5.33") },
      { text: "And the last.", button: "Swap n1 to 3.5", action: swap("1", "3.5.33"), forMs: 8000 },
    ],
    moral:
      "With every member on 3.5, the downgrade ended by itself. Going up, the binaries move first; going down, the cluster version does.",
  },
  {
    id: "repair",
    title: "Standing repair",
    teaser: "You break it, and it mends what it safely can.",
    setup: etcd(3),
    hasRepair: true,
    steps: [
      {
        text: "Standing repair watches these three voters. It acts only on what has lasted, and only as the planner allows.",
        button: "Crash n3",
        action: crash("3"),
        forMs: 9000,
      },
      {
        text: "It waited in case n3 came back by itself, and then started it on its own data, which loses nothing. Now do some lasting damage.",
        button: "Wipe the disk of n2",
        action: { kind: "wipe_disk", id: "2" },
        forMs: 30_000,
      },
      {
        text: "n2 could not start and stayed dead. So repair removed it, added a new n2 as a learner, and promoted that. Now cut every voter off from the others.",
        button: "Split the network three ways",
        action: { kind: "partition", groups: [["1"], ["3"]] },
        forMs: 15_000,
      },
    ],
    moral:
      "Without a quorum, repair does nothing: it cannot tell dead members from a broken network, and only a person may give data up. Switch it on in the Change tab, and try to fool it.",
  },
];
