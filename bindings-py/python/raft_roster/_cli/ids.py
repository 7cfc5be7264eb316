"""`roster ids`"""

import json

import click

import raft_roster as roster
from raft_roster._cli.options import json_option
from raft_roster._cli.page import Page, print_json

# Every release hashes alike, so any would do.
_RELEASE = "3.7.0"


@click.command()
@click.argument("initial_cluster")
@click.option("--token", default="etcd-cluster", metavar="T", help="--initial-cluster-token. [default: etcd-cluster]")
@json_option
def ids(initial_cluster: str, token: str, as_json: bool) -> int:
    """Derive the IDs that etcd gives a new cluster.

    INITIAL_CLUSTER is as for etcd: NAME=URL,NAME=URL.
    """
    cluster = roster.Cluster.from_initial_cluster(roster.Rules.etcd(_RELEASE), initial_cluster, token)
    if as_json:
        members = [{"id": f"{m.id:x}", "name": m.name, "peer_urls": m.peer_urls} for m in cluster.members]
        print_json(json.dumps({"cluster_id": f"{cluster.id:x}", "members": members}))
        return 0
    page = Page()
    page.say(f"Cluster {cluster.id:x}", "bold")
    page.gap()
    rows = sorted((m.name, f"{m.id:x}", " ".join(m.peer_urls)) for m in cluster.members)
    page.table(["NAME", "ID", "PEER URLS"], rows)
    return 0
