"""`make demo-etcd`: three real members go from 3.5 to 3.7 with no person, while a client writes."""

import tempfile
from pathlib import Path

from hooked import Hooked
from journeys import OPTIONS
from test_applying import assert_version


def show(cluster, *arguments, hook=None):
    print(f"\n$ roster {' '.join(arguments)}{' --hook cli/hooks/local' if hook else ''}", flush=True)
    assert cluster.spawn(*arguments, hook=hook, stdout=None).wait() == 0


with tempfile.TemporaryDirectory() as folder, Hooked(Path(folder), "3.5") as cluster:
    print("Starting three members of etcd 3.5 on loopback, and a client that writes to them.", flush=True)
    cluster.found(3)
    with cluster.writing(patience=0.5) as writes:
        show(cluster, "apply", "version", "3.7", *OPTIONS, hook=True)
    assert_version(cluster, "3.7")
    show(cluster, "status")
    print(f"\nEach member has all {len(writes)} writes that were acknowledged.")
    print(f"The longest pause between two of them was {writes.longest_pause:.2f} s.")
