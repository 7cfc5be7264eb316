"""Declared clusters, routine goals and recovery, planned from recordings."""

import shlex

import pytest
from support import FIXTURES

HEALTHY = [f"--from={FIXTURES / '3.6.14/bootstrap' / name}" for name in ("member-list.json", "endpoint-status.json")]
DISK = f"--from={FIXTURES / '3.6.14/bootstrap/data-dir.m1'}"


def actions(done):
    assert done.code == 0, done.out + done.err
    return [f"{step['action']} {step['member']}" for step in done.json["steps"]]


@pytest.fixture
def spec(roster, tmp_path):
    (tmp_path / "my cluster.yaml").write_text(roster("status", "--format", "spec", *HEALTHY).out)
    return tmp_path / "my cluster.yaml"


def test_a_cluster_meets_the_file_that_status_writes(roster, spec):
    assert spec.read_text().startswith('version: "3.6.14"\nmembers:\n  - name: "m1"\n')
    assert actions(roster("plan", "-f", spec, "--json", *HEALTHY)) == []
    assert actions(roster("-f", "-", "plan", "--json", *HEALTHY, stdin=spec.read_bytes())) == []


def test_a_file_that_changes_only_urls_updates_and_resumes_by_its_path(roster, spec):
    spec.write_text(spec.read_text().replace("http:", "https:"))
    done = roster("plan", "-f", spec, "--json", *HEALTHY)
    assert {step.split()[0] for step in actions(done)} == {"restart", "update", "move-leader"}
    assert shlex.split(done.json["resume"])[:3] == ["roster", "apply", f"--file={spec}"]


def test_bad_goals_are_named(roster, spec, tmp_path):
    (tmp_path / "slip.yaml").write_text(spec.read_text().replace("peer-urls", "peer_urls"))
    for arguments, cause in [
        (["plan"], "Give a goal"),
        (["plan", "restart", "-f", spec], "not both"),
        (["plan", "-f", tmp_path / "slip.yaml"], 'unknown key "peer_urls"'),
        (["plan", "-f", tmp_path / "absent.yaml"], "absent.yaml"),
        (["plan", "-f", tmp_path], tmp_path.name),
        (["plan", "restart", "m9"], "the members are m1, m2 and m3"),
        (["plan", "restart", "--marks=m1"], "not a mark"),
        (["plan", "update", "m1", "m1:2380"], "invalid URL"),
        (["recover", "--lost=m9"], "m9"),
        (["recover", "--yes"], "--yes needs --hook"),
        (["recover", "--snapshot", FIXTURES / "3.6.14/bootstrap/member-list.simple.txt"], "is not a snapshot"),
    ]:
        done = roster(*arguments, *HEALTHY)
        assert (done.code, cause in done.err) == (2, True), (arguments, done)


def test_a_recovery_forces_only_what_cannot_be_started(roster):
    assert actions(roster("recover", "--json", *HEALTHY)) == []
    assert sorted(actions(roster("recover", "--json", DISK))) == ["start m1", "start m2", "start m3"]
    forced = roster("recover", "--json", DISK, "--lost=m2", "--lost=m3")
    assert actions(forced)[:2] == ["force-new-cluster m1", "restart m1"]
    assert [member["seen"] for member in forced.json["recovery"]["members"]] == ["data-directory", "lost", "lost"]
    assert actions(roster(*shlex.split(forced.json["resume"])[1:], "--json")) == actions(forced)
    assert roster("recover", DISK, "--lost=m1", "--lost=m2").code == 3, "m3 has not been seen"


@pytest.mark.parametrize("goal", ["restart", "defrag"])
def test_a_member_that_a_goal_names_does_not_count_as_down(roster, goal):
    plan = roster("plan", goal, "m2", "--json", *HEALTHY).json
    assert plan["votes"]["up"] == 3
    assert "--down" not in plan["resume"]


def test_a_file_that_is_written_again_keeps_its_zones_and_spares(roster, spec):
    spare = 'spares:\n  - name: "s1"\n    peer-urls: ["http://127.0.0.9:2380"]\n'
    spec.write_text(f'{spec.read_text()}    zone: "east"\n{spare}')
    assert roster("status", "--format", "spec", "-f", spec, *HEALTHY).out == spec.read_text()


@pytest.mark.parametrize("version", ["3.10", "3.70"])
def test_a_version_in_a_file_is_no_number_and_must_be_near(roster, spec, version):
    spec.write_text(spec.read_text().replace('"3.6.14"', version))
    done = roster("plan", "-f", spec, *HEALTHY)
    assert (done.code, f"etcd {version} is not known to exist" in done.out) == (1, True)


def test_a_command_that_only_checks_is_not_shown_as_the_step(roster):
    lines = [line.strip() for line in roster("plan", "restart", *HEALTHY).out.splitlines()]
    assert [line.split()[0] for line in lines if "endpoint status" in line] == ["Check:"] * 3
    assert [line.split()[0] for line in lines if "move-leader" in line] == ["etcdctl"]


@pytest.mark.parametrize("lost", ["m2", "1ac11cea99d14db1"])
def test_a_recovery_that_is_typed_again_never_settles_for_the_survivor(roster, lost):
    survivor = "be9bf8d745c33516, started, m1, http://m1:2380, http://m1:2379, false\n"
    done = roster("recover", f"--lost={lost}", "--from=-", stdin=survivor)
    assert (done.code, "as NAME=URL" in done.err, done.err.endswith(" m1=http://m1:2380\n")) == (2, True, True)
