"""`status` for monitors, on recordings, and the options of `watch`."""

import socket

import pytest
from support import FIXTURES

DEGRADED = FIXTURES / "3.6.14/degraded"
OUTPUTS = ("member-list.simple.txt", "endpoint-status.json.stderr", "endpoint-status.json")
ONE_DOWN = "".join((DEGRADED / name).read_text() for name in OUTPUTS)
LIST = "".join(f"{n}a, started, m{n}, http://m{n}:2380, http://m{n}:2379, false\n" for n in (1, 2, 3))


@pytest.mark.parametrize(
    ("text", "options", "ours", "nagios"),
    [
        (LIST, "--assume-up --fail-on=warning --min-tolerance=1 --expect-voters=3", 0, "OK"),
        (LIST, "--assume-up --expect-voters=5", 1, "CRITICAL"),
        (LIST, "--min-tolerance=1", 3, "UNKNOWN"),
        (ONE_DOWN, "", 0, "WARNING"),
        (ONE_DOWN, "--fail-on=warning", 1, "CRITICAL"),
        (ONE_DOWN, "--min-tolerance=1", 1, "CRITICAL"),
        (ONE_DOWN, "--down=m9", 2, "UNKNOWN"),
        (ONE_DOWN, "--min-tolerance=many", 2, "UNKNOWN"),
        (ONE_DOWN, "--fail-on=all", 2, "UNKNOWN"),
        (ONE_DOWN, "--no-such-option", 2, "UNKNOWN"),
    ],
)
def test_exit_codes(roster, text, options, ours, nagios):
    run = lambda *more: roster("status", "--from=-", *options.split(), *more, stdin=text)  # noqa: E731
    assert [run().code, run("--json").code, run("--format=prometheus").code] == [ours] * 3
    done = run("--format=nagios")
    assert run("--format", "Nagios") == done
    assert done.code == ["OK", "WARNING", "CRITICAL", "UNKNOWN"].index(nagios)
    assert done.out.startswith(f"ETCD {nagios} - ")
    assert done.out.count("\n") == 1


def test_a_name_stays_text(roster):
    text = ONE_DOWN.replace(" m3,", ' a|b"} \\c,')
    line = roster("status", "--from=-", "--format=nagios", stdin=text).out
    assert line.split("|")[1:] == [" voters=3 voters_up=2 failure_tolerance=0\n"]
    page = roster("status", "--from=-", "--format=prometheus", stdin=text).out
    assert 'roster_member_up{id="f7e26d37f07a96ad",name="a|b\\"} \\\\c"} 0\n' in page


def test_what_is_unknown_has_no_sample(roster):
    page = roster("status", "--from=-", "--format=prometheus", stdin=LIST).out
    assert 'roster_status{answer="unknown"} 1\n' in page
    assert not any(name in page for name in ("has_quorum", "failure_tolerance", "member_up"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--repair --hook=true", "--file"),
        ("--repair -f FILE", "--hook"),
        ("--hook=true -f FILE", "--repair"),
        ("--repair -f FILE --hook=./absent", "not an executable file"),
        ("--repair -f FILE --hook=true --dead-after=1s", "time to settle"),
        ("-f -", "standard input"),
        ("-f absent.yaml", "absent.yaml"),
        ("--listen=9379", "not an IP address with a port"),
        ("--listen=TAKEN", "cannot listen at"),
    ],
)
def test_watch_refuses_bad_options_at_once(roster, tmp_path, options, cause):
    file = tmp_path / "cluster.yaml"
    file.write_text("members: [{name: m1, peer-urls: ['http://127.0.0.1:1']}]")
    with socket.create_server(("127.0.0.1", 0)) as server:
        taken = f"127.0.0.1:{server.getsockname()[1]}"
        words = options.replace("FILE", str(file)).replace("TAKEN", taken).split()
        done = roster("watch", f"--endpoints={taken}", *words)
    assert (done.code, cause in done.err) == (2, True), done.err
