"""Scenarios for proposing, with answers worked out from the documented rules."""

from collections.abc import Iterator

import formats
from formats import Json, Records

# One ID needs all 64 bits, and one is short, since IDs are not padded.
A, B, C, D = "f66726ee3788d811", "4ad6cde25ee330d5", "f79bf1033c73730", "d"
NAMES = {A: "a", B: "b", C: "c", D: "d"}
CLUSTER_ID = "12b05698f9e81d32"
MOVED = ["https://d.example.test:2390"]


def urls(id: str) -> list[str]:
    return [f"https://{NAMES[id]}.example.test:2380"]


def founder(id: str) -> Json:
    return {"id": id, "name": NAMES[id], "peer_urls": urls(id), "is_learner": False}


def step(change: Json, binary: str, down: str = "", lag: int = 0, **more: object) -> Json:
    def seen(id: str) -> Json:
        index = 100 - lag if id == D else 100
        health = {"id": id, "up": id != down, "connected_ms": 6000}
        return {**health, "match_index": index, "binary_version": binary}

    observations = {"leader": A, "members": [seen(id) for id in NAMES]}
    return {"change": change, "observations": observations, **more}


def raft(transition: str, *steps: tuple[str, str]) -> Json:
    listed = [{"action": action, "id": id} for action, id in steps]
    return {"raft_change": {"transition": transition, "steps": listed}}


def common_steps(binary: str, is_etcd: bool) -> list[Json]:
    """Entries 4 to 9: a learner is added twice over, moved, named and promoted."""
    learner = {"id": D, "peer_urls": urls(D), "is_learner": True}
    second = {**learner, "id": "e", "peer_urls": MOVED}
    peers = {"added_peers": [{"id": D, "peer_urls": urls(D)}], "needs_snapshot": True}
    attributes = {"id": D, "name": "d <é>", "client_urls": ["https://d.test:2379"]}
    version = binary.rpartition(".")[0] + ".0"
    return [
        step(
            {"kind": "add", "member": learner},
            binary,
            outcome=raft("simple", ("add_learner", D)) | peers,
            doubled="IdExists" if is_etcd else "StaleProposal",
        ),
        step({"kind": "add", "member": second}, binary, error="TooManyLearners"),
        step({"kind": "remove", "id": B}, binary, down=C, error="Unhealthy"),
        step({"kind": "promote", "id": D}, binary, lag=11, error="LearnerNotReady"),
        step(
            {"kind": "update_peer_urls", "id": D, "peer_urls": MOVED},
            binary,
            outcome={
                "raft_change": None,
                "updated_peers": [{"id": D, "peer_urls": MOVED}],
            },
        ),
        step({"kind": "update_attributes", **attributes}, binary, outcome={}),
        step(
            {"kind": "promote", "id": D},
            binary,
            lag=10,
            outcome=raft("simple", ("add_voter", D)) | {"added_peers": []},
        ),
        step(
            {"kind": "set_version", "version": version},
            binary,
            outcome={"version": version},
        ),
    ]


def last_steps(binary: str, is_etcd: bool) -> list[Json]:
    """The local member leaves: at once under etcd's rules, else by joint consensus."""
    remove = {"kind": "remove", "id": A}
    joint = {"kind": "enter_joint", "changes": [remove, {"kind": "demote", "id": B}]}
    gone = {"hand_over": True, "removed_self": True, "removed_peers": []}
    if is_etcd:
        return [
            step(joint, binary, error="Unsupported"),
            step(remove, binary, outcome=raft("simple", ("remove", A)) | gone),
        ]
    entered = raft("enter_joint", ("remove", A), ("add_learner", B))
    labels = {"kind": "set_labels", "id": C, "labels": {"fault_zone": "west"}}
    return [
        step(labels, binary, outcome={"raft_change": None}),
        step(joint, binary, down=C, error="Unhealthy"),
        step(joint, binary, outcome=entered | {"removed_self": False}),
        step({"kind": "remove", "id": C}, binary, error="InJoint"),
        step({"kind": "leave_joint"}, binary, outcome=raft("leave_joint") | gone),
    ]


def final_records(settings: Json, binary: str, is_etcd: bool) -> Records:
    b = {"isLearner": True, "name": "b"} if not is_etcd else {"name": "b"}
    c = {"name": "c"} | ({} if is_etcd else {"labels": {"fault_zone": "west"}})
    d = {"peerURLs": MOVED, "name": "d <é>", "clientURLs": ["https://d.test:2379"]}
    records = formats.own_records(settings, CLUSTER_ID, 2, 10 if is_etcd else 12)
    for id, rest in {B: b, C: c, D: d}.items():
        stored = formats.compact({"id": int(id, 16), "peerURLs": urls(id), **rest})
        records["members", id] = stored.replace(b"<", rb"\u003c").replace(b">", rb"\u003e")
    roles = [{"id": id, "is_learner": id == B and not is_etcd} for id in (B, C, D)]
    records["meta", "confState"] = formats.conf_state(roles)
    records["members_removed", A] = b"removed"
    records["cluster", "clusterVersion"] = binary.rpartition(".")[0].encode() + b".0"
    if not is_etcd:
        records["roster", "maxLearners"] = b"1"
        records["roster", "configurationIndex"] = (12).to_bytes(8, "big")
        records["roster", "versionIndex"] = (9).to_bytes(8, "big")
    return records


def proposals() -> Iterator[Json]:
    for kind, binary in (("etcd", "3.5.21"), ("etcd", "3.7.1"), ("service", "2.4.1")):
        for dialect in ("etcd", "raft_rs"):
            is_etcd = kind == "etcd"
            settings = {
                "rules": {"kind": kind, "binary_version": binary},
                "dialect": dialect,
                "local_id": A,
                "cluster_id": CLUSTER_ID,
            }
            records = final_records(settings, binary, is_etcd)
            yield {
                "name": f"{kind} {binary} rules in the {dialect} dialect",
                "settings": settings,
                "cluster_id": CLUSTER_ID,
                "founders": [founder(id) for id in (A, B, C)],
                "steps": common_steps(binary, is_etcd) + last_steps(binary, is_etcd),
                "records": formats.listed(records),
                "snapshot": formats.snapshot(records).hex(),
            }
