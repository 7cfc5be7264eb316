"""The way from a cluster as it is seen to a goal."""

from collections.abc import Iterable

from raft_roster import _native
from raft_roster._cluster import ClusterView
from raft_roster._codec import checked, load
from raft_roster._types import Observations
from raft_roster.inspect._types import (
    EncodingAgreement,
    Encodings,
    Evidence,
    Goal,
    Migration,
    MigrationPlan,
    Plan,
    PlanOptions,
)


@checked
def plan(evidence: Evidence, goal: Goal, options: PlanOptions | None = None) -> Plan:
    """Plans the way to a goal for the etcd cluster that the evidence shows, or says why there is none."""
    return load(Plan, _native.plan(evidence, goal, options or PlanOptions()))


@checked
def next_step(evidence: Evidence, goal: Goal, options: PlanOptions | None = None) -> Plan:
    """`plan`, with only the step that is due now. Carry it out, look again, and call this with the plan's `goal`."""
    return load(Plan, _native.next_step(evidence, goal, options or PlanOptions()))


@checked
def plan_cluster(
    cluster: ClusterView, observations: Observations, goal: Goal, options: PlanOptions | None = None
) -> Plan:
    """Plans the way to a goal for a cluster under either set of rules."""
    return load(Plan, _native.plan_cluster(cluster._handle, observations, goal, options or PlanOptions()))


@checked
def next_cluster_step(
    cluster: ClusterView, observations: Observations, goal: Goal, options: PlanOptions | None = None
) -> Plan:
    """`plan_cluster`, with only the step that is due now."""
    return load(Plan, _native.next_cluster_step(cluster._handle, observations, goal, options or PlanOptions()))


@checked
def should_wait_out(etcd_error: str) -> bool:
    """Whether to pause and look again after etcd answered a step with this error. Never resend without looking."""
    return _native.should_wait_out(etcd_error)


@checked
def plan_migration(migration: Migration) -> MigrationPlan:
    """The steps or the refusal of the migrate tool in Kubernetes' etcd image."""
    return load(MigrationPlan, _native.plan_migration(migration))


@checked
def check_encodings(reports: Iterable[Encodings], stored_versions: Iterable[str] = ()) -> EncodingAgreement:
    """Compares the members' encodings with each other, and with the versions still stored."""
    return load(EncodingAgreement, _native.check_encodings(reports, stored_versions))
