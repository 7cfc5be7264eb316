"""Scenarios whose answers are those of real etcd clusters."""

import json
from collections.abc import Iterator
from pathlib import Path

import formats
from formats import Json

# Logs that start at entry 1, were written by one release, and agree with the backend.
LOGS = {
    "3.4.23": ["bootstrap", "learner", "force-new-cluster"],
    "3.5.33": ["degraded", "lifecycle", "force-new-cluster"],
    "3.5.37": ["rejected-changes"],
    "3.6.14": ["learner", "downgrade-enabled"],
    "3.7.1": ["lifecycle", "force-new-cluster", "downgrade-enabled"],
    "3.7.5": ["rejected-changes"],
}


def lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def member(recorded: Json) -> Json:
    return {
        "id": recorded["id"],
        "name": recorded["name"],
        "peer_urls": recorded["peerURLs"],
        "client_urls": recorded.get("clientURLs") or [],
        "is_learner": recorded.get("isLearner", False),
    }


def members(recorded: list[Json]) -> list[Json]:
    return sorted(map(member, recorded), key=lambda m: int(m["id"], 16))


def ids(path: Path) -> Iterator[Json]:
    for case in lines(path):
        if case.get("errorFrom") == "NewURLsMap":
            expected = {"error": "InvalidUrl", "reason": case["error"]}
        elif "error" in case:
            expected = {"error": "DuplicateMemberId"}
        else:
            expected = {
                "cluster_id": case["clusterID"],
                "members": members(case.get("members", [])),
                "printed": case.get("urlsMapString", ""),
            }
        yield {
            "name": case["case"],
            "rules": {"kind": "etcd", "binary_version": "3.7.1"},
            "initial_cluster": case["initialCluster"],
            "token": case["token"],
            **expected,
        }


def requests(fixtures: Path) -> Iterator[Json]:
    for path in sorted(fixtures.glob("*/refusals.jsonl")):
        release = path.parent.name
        for number, case in enumerate(lines(path), 1):
            state = case["state"]
            rules: Json = {"kind": "etcd", "binary_version": release}
            for flag in state["flags"]:
                name, value = flag.removeprefix("--").split("=")
                rules[name.replace("-", "_")] = json.loads(value)
            # The recorded downgrades all go one minor below the release.
            target = f"3.{int(release.split('.')[1]) - 1}.0"
            yield {
                "name": f"{release} line {number}: {case['case']}",
                "rules": rules,
                "members": members(state["members"]),
                "removed_ids": state["removedIDs"],
                "version": state["clusterVersion"],
                "downgrade_target": target if state.get("downgradeEnabled") else None,
                "observations": observations(case),
                **question_and_answer(case),
            }


def observations(case: Json) -> Json:
    """Connection times and log positions are not recorded; the case's name tells them."""
    state, name = case["state"], case["case"]
    just_restarted = "inside the health interval" in name

    def seen(member: Json) -> Json:
        lags = member["isLearner"] and "60 entries behind" in name
        index = 0 if not member["started"] else 20 if lags else 80
        found = {"id": member["id"], "up": member["up"], "match_index": index}
        if member["up"]:
            since = round(state["secondsSinceLastChange"] * 1000)
            found["connected_ms"] = since if just_restarted else 6000
        return found

    return {
        "asked": state["asked"],
        "leader": state["leader"] or None,
        "members": [seen(member) for member in state["members"]],
    }


def question_and_answer(case: Json) -> Json:
    request, answer = case["request"], case["answer"]
    text = answer.get("message")
    if request["op"] == "list":
        return {"not_etcds_answer": "listing members is no change"}
    if request["op"] == "add" and text in (
        "etcdserver: member ID already exist",
        "etcdserver: member not found",
    ):
        return {"not_etcds_answer": "the new ID repeats one from the same second"}

    expected: Json = {"etcd_error": text}
    if case.get("crashed"):
        error = "NoVoters" if request["op"] == "remove" else "InvalidUrl"
        expected = {"not_etcds_answer": "etcd crashed", "error": error}
    elif answer.get("httpStatus") == 404 and text is None:
        expected = {"error": "Unsupported"}
    elif "transportError" in answer:
        expected["not_etcds_answer"] = "it passed the guards, and found no quorum"
    elif text in ("etcdserver: request timed out", "etcdserver: server stopped"):
        reason = "it took effect, but the reply never came"
        expected = {"etcd_error": None, "not_etcds_answer": reason}
    elif answer["accepted"] and case.get("membersAfter"):
        after = case["membersAfter"]
        expected["members_after"] = [[m["peerURLs"], m["isLearner"]] for m in after]
    return question(request) | expected


def question(request: Json) -> Json:
    body = request["body"]
    match request["op"]:
        case "add":
            is_learner = body.get("isLearner", False)
            return {"add": {"peer_urls": body["peerURLs"], "is_learner": is_learner}}
        case "update":
            update = {"id": request["id"], "peer_urls": body["peerURLs"]}
            return {"change": {"kind": "update_peer_urls", **update}}
        case "downgrade" if body["action"] == "CANCEL":
            return {"change": {"kind": "cancel_downgrade"}}
        case "downgrade":
            return {"downgrade": body["version"]}
        case kind:
            return {"change": {"kind": kind, "id": request["id"]}}


def concerns_membership(kind: int, data: bytes) -> bool:
    request = {} if kind else formats.fields(data)
    return kind == 1 or request.get(2) == b"PUT" or max(request, default=0) >= 1300


def logs(fixtures: Path) -> Iterator[Json]:
    for release, scenario in ((r, s) for r, names in LOGS.items() for s in names):
        folder = fixtures / release / scenario
        live = json.loads((folder / "expected.json").read_text())
        disk = folder / f"data-dir.{live['asked']}" / "member"
        entries = formats.committed_entries(disk / "wal")
        settings = {
            "rules": {"kind": "etcd", "binary_version": release},
            "dialect": "etcd",
            "local_id": live["askedID"],
            "cluster_id": live["clusterID"],
        }
        buckets = {"members", "members_removed", "cluster", "meta"}
        records = formats.backend_records(disk / "snap" / "db", buckets)
        # 3.4 stores no configuration. The rest of `meta` is about the key space.
        configuration = records.get(("meta", "confState"))
        records = {at: value for at, value in records.items() if at[0] != "meta"}
        modelled = formats.conf_state(members(live["members"]))
        records["meta", "confState"] = configuration or modelled
        _, term, index, _ = [e for e in entries if concerns_membership(e[0], e[3])][-1]
        records |= formats.own_records(settings, live["clusterID"], term, index)
        yield {
            "name": f"{release} {scenario}",
            "settings": settings,
            "entries": [
                ["conf_change" if kind else "normal", term, index, data.hex()] for kind, term, index, data in entries
            ],
            "rejected": 6 if scenario == "rejected-changes" else 0,
            "members": members(live["members"]),
            "removed_ids": sorted(live["removedIDs"], key=lambda id: int(id, 16)),
            "version": live["clusterVersion"],
            "records": formats.listed(records),
        }
