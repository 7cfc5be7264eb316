"""A seeded walk through faults. At each stop it asks for advice in every form, and does what was called safe."""

import collections
import random
import threading
from typing import NamedTuple

from asking import PASTED, codes, look, paste, read, says_lost
from troubled import at_once, within

from raft_roster import errors, inspect

QUESTIONS_PER_STOP = 2
OPTIONS = inspect.AdviceOptions(no_strict_reconfig_check=True)


class Look(NamedTuple):
    form: str
    evidence: inspect.Evidence
    answer: inspect.Verdict | inspect.Plan
    misses_a_runner: bool


def advise(evidence, question):
    if isinstance(question, inspect.Goal):
        return inspect.plan(evidence, question, inspect.PlanOptions(advice=OPTIONS))
    return inspect.check(evidence, question, OPTIONS)


class Walk:
    def __init__(self, cluster, seed):
        self.cluster, self.dice = cluster, random.Random(seed)
        self.tally, self.wrong, self.story = collections.Counter(), [], [f"Seed {seed}, etcd {cluster.line}"]

    def run(self, stops):
        """It ends early once the members are in doubt, after a request that got no answer."""
        self.cluster.found(self.dice.choice([3, 3, 3, 4, 5]))
        for _ in range(stops):
            if not self.cluster.has_majority() or self.dice.random() < 0.7:
                self.story.append("mend")
                self.cluster.mend()
            for _ in range(self.dice.choice([0, 1, 1, 1, 2, 2])):
                self.harm()
            if self.dice.random() < 0.8:
                self.cluster.settle()
            for _ in range(QUESTIONS_PER_STOP):
                if not self.examine(*self.question()):
                    return

    def harm(self):
        cluster, dice = self.cluster, self.dice
        members, leader = list(cluster.ids), cluster.acting_leader()
        one, other = dice.sample(members, 2)
        one = leader if leader and leader is not other and dice.random() < 0.2 else one
        faults = {
            "kill": one.kill,
            "isolate": lambda: cluster.separate([one]),
            "split off": lambda: cluster.separate([one, other]),
            "cut both ways": lambda: cluster.separate([one], [other]),
            "cut one way": lambda: cluster.cut([one], [other]),
            "mute": lambda: cluster.cut([one], members),
            "deafen": lambda: cluster.cut(members, [one]),
            "lag": lambda: (cluster.slow(one, 1), leader and all(cluster.write(leader, 0.3) for _ in range(30))),
            "restart the leader": lambda: leader and (leader.kill(), leader.start()),
        }
        name = dice.choice(["kill", "kill", *faults])
        self.story.append(f"{name}: {one.name}, {other.name}; the leader is {leader and leader.name}")
        faults[name]()

    def question(self):
        """A question and the step that it is about, or a goal."""
        cluster, dice = self.cluster, self.dice
        member = dice.choice(list(cluster.ids))
        named = f"0x{int(cluster.ids[member]):x}"
        newcomer = next((it for it in cluster.nodes.values() if not it.flags and it not in cluster.ids), None)
        newcomer = newcomer or cluster[f"m{len(cluster.nodes) + 1}"]
        choices = [(inspect.QuestionStop([named]), ("stop", member))] * 4
        if len(cluster.ids) > 2:
            choices += [(inspect.QuestionRemove(named), ("remove", member)), (inspect.GoalRemove(named), None)]
            choices += [(inspect.GoalReplace(named, newcomer.pair), None)]
        if learner := next((node for node in cluster.ids if node not in cluster.voters), None):
            choices += [(inspect.QuestionPromote(f"0x{int(cluster.ids[learner]):x}"), ("promote", learner))] * 2
            choices += [(inspect.GoalMembers(",".join(node.pair for node in cluster.ids)), None)]
        elif len(cluster.ids) < 5:
            choices += [(inspect.QuestionAdd([newcomer.peer_url]), ("add", newcomer))]
            choices += [(inspect.QuestionAdd([newcomer.peer_url], is_learner=True), ("add-learner", newcomer))]
            choices += [(inspect.GoalAdd(newcomer.pair), None)]
        return dice.choice(choices)

    def examine(self, question, step):
        """Whether the walk can go on."""
        cluster = self.cluster
        before = cluster.leaders()
        if not (askable := [node for node in before if node in cluster.voters]):
            return True
        asked = self.dice.choice(askable)
        looks = self.looks(asked, question, before)
        has_held = cluster.leaders() == before
        broken = self.broken_assumptions(asked, before, has_held)
        self.story.append(f"{question}, with the leaders { ({a.name: b and b.name for a, b in before.items()}) }")
        for it in looks:
            is_whole = not it.misses_a_runner and (before[asked] is not None or not any(before.values()))
            is_clear = has_held and cluster.is_steady(before) and is_whole
            for scope in ["", ", steady and whole"][: 1 + is_clear]:
                self.tally["verdicts" + scope] += 1
                if it.answer.answer is inspect.Answer.UNKNOWN:
                    self.tally["unknown" + scope] += 1
                    self.tally[f"unknown{scope}, for {it.answer.causes[0].code.value}"] += 1

        if lost := [it for it in looks if says_lost(it.answer)]:
            self.hold("said lost", lost, not cluster.commits(), broken)
        advised = [(it, steps) for it in looks if (steps := self.advised(it.answer, step))]
        if not advised:
            return True
        steps = self.dice.choice(advised)[1]
        is_done, commits = self.carry_out(steps)
        if is_done or not commits:
            self.tally["actions"] += 1
            self.hold("carried out", [it for it, its in advised if its == steps], commits, broken)
        else:
            self.tally["actions that etcd did not take"] += 1
        return is_done and commits

    def looks(self, node, question, leaders):
        """All forms at once, and half of the time under a stream of writes."""
        running = [it for it in self.cluster.ids if it.is_running]

        def through(form):
            try:
                evidence = look(node, 2) if form == "live" else read(paste(node, form, 1))
                answer = advise(evidence, question)
            except (errors.MalformedError, errors.NoSuchMemberError):
                # The member that was asked gave no answer in time, or a list from before the last change.
                return None
            heard = {report.endpoint for report in evidence.endpoints if report.raft_term}
            return Look(form, evidence, answer, any(it.client_url not in heard or it not in leaders for it in running))

        def write():
            while not over.wait(0.1):
                self.cluster.write(node, 0.5)

        over = threading.Event()
        writer = threading.Thread(target=write if self.dice.random() < 0.5 else None)
        writer.start()
        try:
            looks = at_once(through, [*PASTED, "live"])
        finally:
            over.set()
            writer.join()
        self.tally["looks that gave no verdict"] += looks.count(None)
        return list(filter(None, looks))

    def advised(self, answer, step):
        """The step of a check that is safe, or those of a plan up to where it must look again."""
        if step:
            return [step] if answer.safe else []
        steps = []
        by_id = {int(id): node for node, id in self.cluster.ids.items()}
        for planned in answer.steps:
            if planned.action.value in ("start", "wait"):
                break
            steps.append((planned.action.value, by_id.get(planned.member_id) or self.cluster.nodes.get(planned.member)))
        # A list from a member that was cut off can still have one that was removed.
        return steps if all(node for _, node in steps) else []

    def carry_out(self, steps):
        """Whether etcd took every step, and whether a write committed after each."""
        for action, node in steps:
            self.story.append(f"{action} {node.name}")
            is_done = node.kill() is None if action == "stop" else self.request(action, node)
            commits = self.cluster.commits()
            # The vote of a removed member may have carried that write.
            if is_done and commits and action == "remove":
                node.kill()
                commits = self.cluster.commits()
            if not (is_done and commits):
                return is_done, commits
        return True, True

    def request(self, action, node):
        cluster = self.cluster
        if not (leader := within(5, cluster.acting_leader)):
            return False
        if action == "move-leader":
            return bool(cluster.call(leader, "maintenance/transfer-leadership", 10, targetID=cluster.ids[node]))
        # A leader that removes itself may stop before it has answered.
        others = [it for it, its in cluster.leaders().items() if its is leader and it in cluster.voters]
        via = next((it for it in others if it is not node and cluster.carries(it, leader)), leader)
        body = {"ID": cluster.ids[node]} if node in cluster.ids else {"peerURLs": [node.peer_url]}
        body |= {"isLearner": True} if action == "add-learner" else {}
        path = f"cluster/member/{action.removesuffix('-learner')}"
        if reply := cluster.call(via if leader is node else leader, path, 10, **body):
            cluster.note_members(reply["members"])
            # A member that was removed before it ever ran is no newcomer any more.
            node.flags = node.flags or ({"name": node.name} if action == "remove" else {})
        return bool(reply)

    def broken_assumptions(self, asked, leaders, has_held):
        cluster = self.cluster
        followers = [node for node in cluster.ids if node.is_running and leaders.get(node) is not node]
        learning = [(node, its) for node, its in leaders.items() if its and node not in cluster.voters]
        truths = {
            "health-is-current": has_held and cluster.has_noticed(leaders),
            "list-is-current": self.lists_all(asked),
            "learner-in-touch": all(cluster.carries(a, b) and cluster.carries(b, a) for a, b in learning),
            "peers-connected": all(cluster.carries(a, b) for a in followers for b in followers),
            "followers-are-heard": all(cluster.carries(node, its) for node, its in leaders.items() if its),
        }
        return {code for code, holds in truths.items() if not holds}

    def lists_all(self, node):
        """Whether it knows of every change of members so far."""
        listed = (self.cluster.call(node, "cluster/member/list") or {}).get("members", [])
        roles = {id: node not in self.cluster.voters for node, id in self.cluster.ids.items()}
        return {member["ID"]: member.get("isLearner", False) for member in listed} == roles

    def hold(self, claim, looks, is_right, broken):
        """A wrong answer is excused only by an assumption that it lists, and that is known here to be broken."""
        for it in looks:
            self.tally[claim] += 1
            if is_right:
                continue
            excuses = codes(it.answer.assumed) & (broken | ({"members-down"} if it.misses_a_runner else set()))
            self.tally[f"{claim}, wrongly, having assumed {min(excuses)}" if excuses else f"{claim}, WRONGLY"] += 1
            if excuses and it is looks[0]:
                print(
                    f"{claim}, wrongly, having assumed {min(excuses)}:", *self.story[:1], *self.story[-6:], sep="\n  "
                )
            if not excuses:
                told = [f"{claim}, wrongly, from {it.form} evidence:", it.evidence.to_json(), it.answer.to_json()]
                self.wrong.append("\n".join(self.story + told))
