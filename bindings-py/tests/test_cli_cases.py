"""Incidents from the field, as questions to the command."""

import shlex

import pytest
from pastes import hex_id, paste, url

UNHEALTHY = "etcdserver: unhealthy cluster"
TOO_MANY = "etcdserver: too many learner members in cluster"


@pytest.mark.parametrize(
    ("cluster", "release", "question", "code", "expected"),
    [
        ("a*", "3.6.14", f"add {url('b')}", 1, {"etcd_accepts": True, "safe": False}),
        ("a*", "3.6.14", f"add {url('b')} --learner", 0, {"etcd_accepts": True, "safe": True}),
        ("a* b c!", "3.6.14", f"add {url('d')}", 1, {"etcd_error": UNHEALTHY, "safe": False}),
        ("a* b c!", "3.6.14", f"add {url('d')} --learner", 1, {"etcd_error": UNHEALTHY}),
        ("a* b c!", "3.6.14", f"add {url('d')} --no-strict-reconfig-check", 1, {"etcd_accepts": True, "safe": False}),
        ("a* b c!", "3.6.14", "remove c", 0, {"etcd_accepts": True, "safe": True}),
        ("a* b c d!", "3.5.29", f"add {url('e')}", 1, {"etcd_accepts": False}),
        ("a* b c d!", "3.5.29", f"add {url('e')} --etcd-version 3.5.30", 0, {"etcd_accepts": True}),
        ("b* c | d~", "3.6.14", "stop b", 1, {"safe": False}),
        ("b* c | d~", "3.6.14", "promote d", 1, {"etcd_accepts": False, "retryable": True}),
        ("a b c*", "3.6.14", "stop b", 0, {"safe": True}),
        ("a b c*", "3.6.14", "stop b --down a", 1, {"safe": False}),
        ("a b c*", "3.6.14", "stop a b", 1, {"safe": False}),
        ("a_ b_ c_", "3.6.14", "stop b", 3, {"safe": None}),
        ("a_ b_ c_", "3.6.14", "stop b --assume-up", 0, {"safe": True}),
        (
            "a* b c | d?",
            "3.6.14",
            f"add {url('d')} --learner",
            1,
            {"etcd_error": "etcdserver: Peer URLs already exists"},
        ),
        ("a* | b", "3.6.14", f"add {url('c')} --learner", 1, {"etcd_error": TOO_MANY, "retryable": True}),
        ("a* | b", "3.6.14", f"add {url('c')} --learner --max-learners 2", 0, {"etcd_accepts": True}),
        ("a* b c | d?", "3.6.14", f"add {url('e')} --learner", 1, {"etcd_error": TOO_MANY, "retryable": False}),
        ("a* b c | d", "3.6.14", "remove c --via d", 1, {"etcd_accepts": False}),
        ("a* b c", "3.6.14", "remove 5392723975960998101", 0, {"safe": True}),
        ("a* b c", "3.6.14", "remove 0f79bf1033c73730", 0, {"safe": True}),
        ("a* b c", "3.6.14", "remove b.example.test", 0, {"safe": True}),
        ("a* b c", "3.6.14", f"add {url('d')}/", 1, {"etcd_accepts": False}),
        ("a* b | c", "3.6.11", f"update c {url('x')}", 1, {"etcd_accepts": True, "safe": False}),
        ("a* b | c", "3.6.12", f"update c {url('x')},{url('y')}", 0, {"etcd_accepts": True}),
        ("a* b c", "3.6.14", "downgrade 3.5", 0, {"etcd_accepts": True}),
        ("a* b c", "3.6.14", "downgrade 3.4", 1, {"etcd_accepts": False}),
    ],
)
def test_check(roster, cluster, release, question, code, expected):
    arguments, text = ["check", *question.split(), "--from", "-"], paste(cluster, release)
    done = roster(*arguments, "--json", stdin=text)
    assert (done.code, {key: done.json[key] for key in expected}) == (code, expected)
    shown = roster(*arguments, stdin=text)
    assert shown.code == code
    for sentence in (done.json["etcd_error"] or "", *done.json["reasons"], *done.json["instead"]):
        assert sentence in shown.out


@pytest.mark.parametrize(
    ("member", "words"),
    [
        ("17755202860507257000", f"{hex_id('a')} (a) rounded"),
        ("f66726ee3788d8a8", "rounded"),
        ("", "empty"),
        ("z", "z"),
    ],
)
def test_a_member_is_never_guessed(roster, member, words):
    done = roster("check", "remove", member, "--from", "-", stdin=paste("a* b c"))
    assert (done.code, done.out) == (2, "")
    assert words in done.err


@pytest.mark.parametrize(
    ("cluster", "code", "tolerance", "findings"),
    [
        ("a* b c", 0, 1, set()),
        ("a* b c!", 0, 0, {"fragile-quorum", "member-down"}),
        ("a b! c!", 1, 0, {"quorum-lost", "member-down"}),
        ("a* b c d", 0, 1, {"even-voter-count"}),
        ("a* b c | d?", 0, 1, {"unstarted-member", "orphaned-learner"}),
        ("a* b c | d~", 0, 1, {"lagging-learner"}),
        ("a_ b_ c_", 3, None, {"health-unknown", "stores-unchecked"}),
    ],
)
def test_status(roster, cluster, code, tolerance, findings):
    done = roster("status", "--json", "--from", "-", stdin=paste(cluster))
    assert (done.code, done.json["failure_tolerance"], set(done.findings)) == (code, tolerance, findings)


def flags(name, listed, state="existing"):
    cluster = ",".join(f"{other[-1]}={url(other)}" for other in listed.split())
    return [
        *(f"--name={name}", f"--initial-advertise-peer-urls={url(name)}", f"--initial-cluster={cluster}"),
        *(f"--initial-cluster-state={state}", "--initial-cluster-token=demo"),
    ]


@pytest.mark.parametrize(
    ("cluster", "settings", "finding"),
    [
        ("a* b c", flags("d", "a b c d"), "member-count-unequal"),
        ("a* b c | d?", flags("d", "a d"), "member-count-unequal"),
        ("a* b c", flags("d", "a b c d", "new"), "cluster-id-mismatch"),
        ("a* b c!", flags("c", "a b c"), "data-lost"),
        ("a* b c!", flags("c", "a b c", "new"), "data-lost"),
    ],
)
def test_a_join_that_fails(roster, cluster, settings, finding):
    done = roster("join", "--json", "--no-resolver", "--from", "-", "--", *settings, stdin=paste(cluster))
    assert (done.code, done.json["will_join"], done.findings[0]) == (1, False, finding)
    assert done.json["flags"]["initial-cluster-state"] == "existing"


@pytest.mark.parametrize("format", ["args", "env", "yaml"])
def test_corrected_settings_can_be_pasted(roster, tmp_path, format):
    join, text = ["join", "--no-resolver", "--from", "-"], paste("a* b c | d?")
    shown = roster(*join, "--format", format, "--", *flags("d", "a d"), stdin=text).out
    block = shown.partition("after the steps above\n")[2].partition("\n\n")[0]
    (tmp_path / "settings").write_text(block)
    settings = (
        ["--", *shlex.split(block.replace("\\\n", ""))] if format == "args" else ["--config", tmp_path / "settings"]
    )
    assert roster(*join, *settings, stdin=text).code == 0


def test_aliases_need_addresses(roster):
    """The cluster lists an address, and the joiner its name. "127.1" is a name to etcd, and libc asks no server."""

    def on(host, text):
        return text.replace(url("a"), f"https://{host}:2380").replace(url("b"), f"https://{host}:2381")

    def join(*options):
        settings = [on("127.1", flag) for flag in flags("b", "a b")]
        return roster(
            "join", "--json", "--from", "-", *options, "--", *settings, stdin=on("127.0.0.1", paste("a* | b?"))
        )

    done = join("--no-resolver")
    assert (done.code, done.findings[0]) == (3, "hosts-unresolved")
    assert join("--resolve=127.1=127.0.0.1").code == 0
    assert join("--resolve=a.example.test=127.0.0.1").code == 3
    done = join()
    assert (done.code, "For the joiner, 127.1 resolves to 127.0.0.1." in done.json["assumptions"]) == (0, True)
