"""`check stop` as a gate, on pasted clusters. No name is looked up."""

import json
import shlex

import pytest
from pastes import paste, url


@pytest.mark.parametrize(
    ("cluster", "arguments", "code"),
    [
        ("a* b c", "--host b", 0),
        ("a* b c", "--host b --host C.example.test", 1),
        ("a* b c", "--host b c", 1),
        ("a* b c", "--host b --keep 1", 1),
        ("a* b c d e", "--host b --keep 1", 0),
        ("a* b c", "--host bb", 2),
        ("a* b c", "--host w --allow-non-member", 3),
        ("a*", "--host w --allow-non-member --resolve w=10.0.0.9 --resolve a.example.test=10.0.0.1", 0),
        ("a*", "--host w --allow-non-member --resolve w=10.0.0.1 --resolve a.example.test=10.0.0.1", 1),
        ("a* b c", "--host b --resolve b", 2),
        ("a* b c", "--zone west -f ZONES", 0),
        ("a* b c", "--zone east -f ZONES", 1),
        ("a* b c", "--zone north -f ZONES", 2),
        ("a* b c", "--zone west", 2),
        ("a* b c", "b --wait 1s", 2),
        ("a* b c", "b --reserve 1s", 2),
        ("a* b c", "", 2),
    ],
)
def test_exit_codes(roster, tmp_path, cluster, arguments, code):
    zones = {"a": "east", "b": "east", "c": "west"}
    members = [{"name": name, "peer-urls": [url(name)], "zone": zone} for name, zone in zones.items()]
    (tmp_path / "zones.yaml").write_text(json.dumps({"members": members}))
    arguments = shlex.split(arguments.replace("ZONES", str(tmp_path / "zones.yaml")))
    done = roster("check", "stop", *arguments, "--no-resolver", "--from=-", stdin=paste(cluster, "3.6.14"))
    assert done.code == code, done.out + done.err
