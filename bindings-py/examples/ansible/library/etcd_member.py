#!/usr/bin/python
"""An Ansible module for one member of an etcd cluster. Every decision in it is raft_roster's."""

import traceback
from typing import Any

from ansible.module_utils.basic import AnsibleModule, missing_required_lib  # type: ignore[import-untyped]

DOCUMENTATION = """
module: etcd_member
short_description: Add or remove a member of an etcd cluster, or ask whether it may be stopped
description:
  - It fails unless the answer is known to be safe, so use C(until) to wait for one.
  - It never starts or stops etcd. Where that is due, it returns the step for the play to take.
requirements: [raft-roster]
attributes:
  check_mode: {description: It returns the plan and sends no change., support: full}
options:
  name:
    description:
      - The member's name. With V(absent) and V(stoppable), its ID, URL or host will do.
      - A member that has never started has no name yet, so remove it by its peer URL.
    type: str
    required: true
  state:
    description:
      - V(present) adds the member as a learner, and promotes it once it has started and caught up.
      - V(absent) removes the member.
      - V(stoppable) changes nothing, and fails unless the cluster keeps its quorum without the member.
      - V(reliable) changes nothing, and fails unless the member of this name follows the leader and has caught up.
    type: str
    choices: [present, absent, stoppable, reliable]
    required: true
  peer_url: {description: The member's peer URL. V(present) needs it., type: str}
  endpoints: {description: Client URLs of the cluster., type: list, elements: str, required: true}
  cacert: {description: The authority of etcd's certificates., type: path}
  cert: {description: The client's certificate., type: path}
  key: {description: The key of that certificate., type: path}
  user: {description: The user to log in as., type: str}
  password: {description: That user's password., type: str}
  timeout: {description: The seconds that any one step may take., type: float, default: 600}
"""

RETURN = """
causes: {description: "Why it failed, each with a stable C(code).", returned: if the cluster is the cause, type: list}
verdict: {description: The answer in full., returned: for V(stoppable), type: dict}
plan: {description: The steps from the cluster as it was found., returned: for V(present) and V(absent), type: dict}
step: {description: "The play's start or stop, with its C(flags).", returned: if one is due, type: dict}
"""

try:
    from raft_roster import NoSuchMemberError, RosterError, inspect

    IMPORT_ERROR = None
except ImportError:
    IMPORT_ERROR = traceback.format_exc()

Result = dict[str, Any]


class PlaysTurn(Exception):
    """Ends a run at a step that only the play can take."""


def outcome(advice: "inspect.Verdict | inspect.Plan") -> Result:
    return {
        "failed": advice.answer is not inspect.Answer.FINE,
        "msg": " ".join([advice.summary, *advice.reasons, *advice.instead]),
        "causes": [cause.to_dict() for cause in advice.causes],
    }


def check_stoppable(evidence: "inspect.Evidence", name: str) -> Result:
    verdict = inspect.check(evidence, inspect.QuestionStop([name]))
    return outcome(verdict) | {"verdict": verdict.to_dict()}


def check_reliable(evidence: "inspect.Evidence", name: str) -> Result:
    status = inspect.status(evidence)
    if [member.reliable.holds for member in status.members if member.name == name] == [True]:
        return {"msg": f"{name} follows the leader and has caught up."}
    return {"failed": True, "msg": f"No one member named {name} is known to have caught up. {status.summary}"}


def pursue(module: AnsibleModule, client: "inspect.Client", evidence: "inspect.Evidence") -> Result:
    name = module.params["name"]
    goal: inspect.Goal = inspect.GoalAdd(f"{name}={module.params['peer_url']}")
    if module.params["state"] == "absent":
        goal = inspect.GoalRemove(name)
    try:
        plan = inspect.plan(evidence, goal)
    except NoSuchMemberError as error:
        # A name goes with its member, so this is what a second run finds.
        return {"msg": str(error)}
    result = outcome(plan) | {"plan": plan.to_dict()}
    if result["failed"] or not plan.steps:
        return result
    if module.check_mode:
        return result | {"changed": plan.steps[0].action not in (inspect.Action.START, inspect.Action.STOP)}

    def hear(news: inspect.Progress) -> None:
        if news.stage is inspect.Stage.ACCEPTED:
            result["changed"] = True
        elif news.stage is inspect.Stage.YOURS and news.step:
            result.update(step=news.step.to_dict(), msg=news.step.description)
            raise PlaysTurn

    try:
        result["msg"] = inspect.apply(client, plan.goal, timeout=module.params["timeout"], on_progress=hear).summary
    except PlaysTurn:
        pass
    except inspect.ApplyError as error:
        result |= outcome(error.plan) | {"failed": True, "msg": " ".join([str(error), *error.plan.reasons])}
    return result


def run(module: AnsibleModule) -> Result:
    access = {option: module.params[option] for option in ("cacert", "cert", "key", "user", "password")}
    client = inspect.Client(module.params["endpoints"], **access)
    evidence = client.ask()
    match module.params["state"]:
        case "stoppable":
            return check_stoppable(evidence, module.params["name"])
        case "reliable":
            return check_reliable(evidence, module.params["name"])
        case _:
            return pursue(module, client, evidence)


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "name": {"required": True},
            "state": {"required": True, "choices": ["present", "absent", "stoppable", "reliable"]},
            "peer_url": {},
            "endpoints": {"required": True, "type": "list", "elements": "str"},
            "cacert": {"type": "path"},
            "cert": {"type": "path"},
            "key": {"type": "path", "no_log": False},
            "user": {},
            "password": {"no_log": True},
            "timeout": {"type": "float", "default": 600},
        },
        required_if=[("state", "present", ["peer_url"])],
        supports_check_mode=True,
    )
    if IMPORT_ERROR:
        module.fail_json(msg=missing_required_lib("raft-roster"), exception=IMPORT_ERROR)
    try:
        result = {"changed": False} | run(module)
    except (RosterError, inspect.ClientError, OSError) as error:
        module.fail_json(msg=str(error))
    (module.fail_json if result.pop("failed", False) else module.exit_json)(**result)


if __name__ == "__main__":
    main()
