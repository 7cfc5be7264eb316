import shutil

import pytest
from etcd import Cluster


@pytest.fixture
def found(tmp_path):
    """Founds the test's cluster. Its logs outlive the test, and its large data directories do not."""
    clusters = []

    def start(line, size, setup=Cluster, **options):
        clusters.append(setup(tmp_path, line, **options))
        return clusters[-1].found(size)

    yield start
    for cluster in clusters:
        cluster.close()
    for data in tmp_path.glob("*.etcd"):
        shutil.rmtree(data)
