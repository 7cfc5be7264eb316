// Compiled against the installed package, and never run.

import {
  AsyncMachine,
  Cluster,
  Machine,
  type MemberId,
  MemoryStorage,
  type Outcome,
  RosterError,
  Rules,
} from "raft-roster";
import { check, type EventStatus, Evidence, Files, plan, Replay, readFiles } from "raft-roster/inspect";

const settings = { rules: Rules.service("1.0.0"), dialect: "raft_rs" } as const;
using machine = Machine.open(settings, new MemoryStorage());
const proposal = machine.propose({ kind: "add", member: { id: "2", peerUrls: ["b:1"] } }, {}, "1");
const outcome: Outcome = machine.apply({ ...proposal, term: 1, index: 1 });

export const names: string[] = machine.cluster.members.map((member) => member.name);
export const learners: MemberId[] = RosterError.is(outcome.rejection, "TooManyLearners")
  ? outcome.rejection.fields.learners
  : [];

const history = new Replay(settings.rules).finish();
export const statuses: EventStatus[] = history.events.map((event) => event.status);
export const replayed: Cluster | null = history.cluster;

const evidence: Evidence = Evidence.merge(readFiles("db", Files.of(new Uint8Array())), {});
export const safe: boolean | null = check(evidence, { kind: "add", peerUrls: ["http://d:2380"] }).safe;
export const resumed = plan(evidence, plan(evidence, { kind: "version", version: "3.6" }).goal);
// @ts-expect-error: files answer at once
readFiles("db", { list: async () => [], readAt: () => new Uint8Array() });

const slow = { load: async () => [], write: async () => {} };
export const reloaded: Promise<Outcome> = AsyncMachine.open(settings, slow).then((opened) => opened.reload());

// @ts-expect-error: asynchronous storage needs an AsyncMachine
Machine.open(settings, slow);
// @ts-expect-error: a number is not an ID
machine.cluster.member(1);
// @ts-expect-error: a machine's cluster is read-only
machine.cluster.apply({ kind: "leave_joint" });
// @ts-expect-error: a removal names its member
Cluster.fromMembers(settings.rules, []).apply({ kind: "remove" });
// @ts-expect-error: a cluster comes from fromMembers or its like
new Cluster();
