"""What the evidence shows, and whether a change is safe."""

from collections.abc import Mapping

from raft_roster import _native
from raft_roster._cluster import Cluster, ClusterView
from raft_roster._codec import checked, load
from raft_roster._scalars import Id
from raft_roster._types import Observations
from raft_roster.inspect._types import (
    AdviceOptions,
    Evidence,
    FlagFormat,
    JoinOptions,
    JoinSettings,
    JoinVerdict,
    Question,
    StatusReport,
    Verdict,
)


@checked
def status(evidence: Evidence, options: AdviceOptions | None = None) -> StatusReport:
    """Says what state the cluster is in, and what is wrong with it."""
    return load(StatusReport, _native.status(evidence, options or AdviceOptions()))


@checked
def observe(evidence: Evidence, options: AdviceOptions | None = None) -> tuple[Cluster, Observations]:
    """The evidence as a `Cluster` under its release's rules, with what is known of its members.

    It raises `NotObservedError` if a role or the release is unknown.
    """
    cluster, observations = _native.observe(evidence, options or AdviceOptions())
    return Cluster._wrap(cluster), load(Observations, observations)


@checked
def check(evidence: Evidence, question: Question, options: AdviceOptions | None = None) -> Verdict:
    """Says whether etcd would accept a change and, separately, whether it is safe.

    Where the release, a role or the member asked is unknown, an answer is given only if all
    possibilities agree. A member that fits none or several raises an error.
    """
    return load(Verdict, _native.check(evidence, question, options or AdviceOptions()))


@checked
def check_cluster(cluster: ClusterView, observations: Observations, question: Question) -> Verdict:
    """Judges a question about a cluster under either set of rules, as `check` does."""
    return load(Verdict, _native.check_cluster(cluster._handle, observations, question))


@checked
def check_join(evidence: Evidence, settings: JoinSettings, options: JoinOptions | None = None) -> JoinVerdict:
    """Follows a member with these settings and an empty data directory through etcd's start-up."""
    return load(JoinVerdict, _native.check_join(evidence, settings, options or JoinOptions()))


@checked
def joiner_flags(cluster: ClusterView, id: Id, name: str) -> dict[str, str]:
    """The flags with which member `id`, already added, joins as `name`. The keys have no dashes in front."""
    return _native.joiner_flags(cluster._handle, id, name)


@checked
def render_flags(flags: Mapping[str, str], format: FlagFormat = FlagFormat.ARGS) -> str:
    """Writes flags so that each value reaches etcd unchanged."""
    return _native.render_flags(flags, format)
