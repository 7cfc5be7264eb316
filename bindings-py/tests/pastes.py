"""Clusters written in a line, as etcdctl would print them.

"a* b c! | d?" has the voters a, b and c and the learner d. `*` leads, `!` is down, `?` has never started, `~` is far
behind, and `_` was not asked.
"""

import json

from raft_roster import derive_member_id

CLUSTER_ID = 0x12B05698F9E81D32


def url(name, port=2380):
    return f"https://{name}.example.test:{port}"


def id_of(name):
    return derive_member_id([url(name)], "demo")


def hex_id(name):
    return f"{id_of(name):x}"


def paste(cluster, release="3.6.14"):
    voters, _, learners = cluster.partition("|")
    members = [(word[0], word[1:], word in learners.split()) for word in (voters + learners).split()]
    leader = next((id_of(name) for name, marks, _ in members if "*" in marks), 0)
    listed, statuses, failures = [], [], []
    for name, marks, is_learner in members:
        started = {} if "?" in marks else {"name": name, "clientURLs": [url(name, 2379)]}
        listed.append({"ID": id_of(name), "peerURLs": [url(name)], "isLearner": is_learner} | started)
        if "!" in marks:
            failures.append(f"Failed to get the status of endpoint {url(name, 2379)} (context deadline exceeded)")
        elif not {"?", "_"} & set(marks):
            header = {"cluster_id": CLUSTER_ID, "member_id": id_of(name)}
            index = 100 if "~" in marks else 50_000
            status = {"version": release, "leader": leader, "raftTerm": 2, "raftIndex": index, "isLearner": is_learner}
            statuses.append({"Endpoint": url(name, 2379), "Status": {"header": header} | status})
    outputs = [json.dumps({"header": {"cluster_id": CLUSTER_ID}, "members": listed}), *failures]
    return "\n".join(outputs + [json.dumps(statuses)] * bool(statuses)) + "\n"
