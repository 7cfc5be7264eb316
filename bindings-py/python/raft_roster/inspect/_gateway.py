"""The gateway's requests for the steps of a plan, and what its replies say."""

import json
from collections.abc import Mapping

from raft_roster._types import Add, CancelDowngrade, EnableDowngrade, Promote, Remove
from raft_roster.inspect._types import Action, Response, ResponseFailed, ResponseHttp, Step

LOG_IN = "/v3/auth/authenticate"
_DOWNGRADE = "/v3/maintenance/downgrade"


def requests_for(step: Step) -> list[tuple[str, dict[str, object]]]:
    """Each path with its body, in order. There are none for a wait, or for the operator's work."""
    match step.change:
        case Add(member):
            return [("/v3/cluster/member/add", {"peerURLs": member.peer_urls, "isLearner": member.is_learner})]
        case Promote(id) | Remove(id):
            return [(f"/v3/cluster/member/{step.change.kind}", {"ID": str(id)})]
        case EnableDowngrade(target):
            return [(_DOWNGRADE, {"action": action, "version": str(target)}) for action in ("VALIDATE", "ENABLE")]
        case CancelDowngrade():
            return [(_DOWNGRADE, {"action": "CANCEL"})]
    if step.action is Action.MOVE_LEADER:
        return [("/v3/maintenance/transfer-leadership", {"targetID": str(step.member_id)})]
    return []


def is_unauthorized(response: Response) -> bool:
    return isinstance(response, ResponseHttp) and response.status == 401


def fields_in(response: Response | None) -> Mapping[str, object]:
    try:
        value = json.loads(response.body) if isinstance(response, ResponseHttp) else None
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def error_in(response: Response) -> str | None:
    """The words for a failure, which are etcd's own if it answered."""
    if isinstance(response, ResponseHttp):
        said = fields_in(response).get("message") or f"HTTP {response.status}: {response.body.strip()[:200]}"
        return None if response.status == 200 else str(said)
    return response.error if isinstance(response, ResponseFailed) else None
