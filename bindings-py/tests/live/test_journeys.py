"""Whole changes with no person, while a client writes. No acknowledged write may be lost."""

import pytest
from etcd import eventually
from hooked import Hooked
from journeys import JOURNEYS, OPTIONS, half_upgraded, killed, straight

pytestmark = pytest.mark.soak


@pytest.mark.parametrize("reach", [straight, killed])
@pytest.mark.parametrize("name", JOURNEYS)
def test_journey(found, name, reach):
    journey, line, size = JOURNEYS[name]
    cluster = found(line, size, Hooked)
    with cluster.writing():
        journey(cluster, reach)
    # A run that finds the goal met takes no lock, so that of the last one to be killed is left to lapse.
    assert cluster.lock() is None or (reach is killed and eventually(lambda: cluster.lock() is None, "the lock lapses"))


def test_without_the_lock_rivals_each_order_a_member_stopped(found):
    cluster = found("3.6", 3, Hooked)
    half_upgraded(cluster)
    hook = cluster.hook_that(
        'echo $ROSTER_MEMBER >> orders; until [ "$(wc -l < orders)" = 2 ]; do sleep 1; done; exit 1'
    )
    runs = [cluster.spawn("apply", "version", line, "--no-lock", *OPTIONS, hook=hook) for line in ("3.7", "3.6")]
    assert [run.wait() for run in runs] == [1, 1]
    assert len(set((hook.parent / "orders").read_text().split())) == 2
