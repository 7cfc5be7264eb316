"""IDs, which are plain integers, and the arithmetic of quorums."""

from collections.abc import Iterable

from raft_roster import _native
from raft_roster._codec import checked
from raft_roster._scalars import I64, U32, Id


@checked
def parse_id(text: str) -> int:
    """Reads an ID as etcd prints it: hex with no prefix. `f"{id:x}"` is the way back."""
    return _native.parse_id(text)


@checked
def derive_member_id(peer_urls: Iterable[str], token: str, unix_seconds: I64 | None = None) -> int:
    """The ID that etcd gives a member with these peer URLs, which must be in etcd's spelling.

    A founder is hashed with the cluster token and no time; a member added later with an empty
    token and the time of the request.
    """
    return _native.derive_member_id(peer_urls, token, unix_seconds)


@checked
def derive_cluster_id(founders: Iterable[Id]) -> int:
    """The ID that etcd gives a cluster with these founders."""
    return _native.derive_cluster_id(founders)


@checked
def quorum(voters: U32) -> int:
    """The votes needed among this many voters."""
    return _native.quorum(voters)
