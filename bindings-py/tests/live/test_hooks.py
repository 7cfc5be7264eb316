"""`apply --hook` on real etcd, with no person."""

from hooked import Hooked
from test_applying import assert_voters


def test_a_member_is_replaced_and_the_cluster_upgraded(found):
    cluster = found("3.6", 1, Hooked)
    with cluster.writing():
        cluster.apply("replace", "m1", cluster["m2"].pair)
        assert not cluster["m1"].is_running
        assert_voters(cluster, ["m2"])
        cluster.apply("version", "3.7", "--allow-downtime")
    assert cluster["m2"].versions()["etcdcluster"] == "3.7.0"
