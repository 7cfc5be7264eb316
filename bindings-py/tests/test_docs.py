"""The manual's examples run, and print what it says."""

import doctest
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from support import FIXTURES, ROOT


@pytest.fixture
def examples(tmp_path, monkeypatch):
    """The files that the examples name. In `cluster.txt` one of three voters is down, and a learner never started."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(FIXTURES / "3.7.5/rejected-changes/data-dir.m1", "m1.etcd")
    outputs = ("member-list.simple.txt", "endpoint-status.json.stderr", "endpoint-status.json")
    (tmp_path / "cluster.txt").write_text(
        "".join((FIXTURES / "3.6.14/degraded" / name).read_text() for name in outputs)
    )


@pytest.mark.usefixtures("examples")
@pytest.mark.parametrize(
    "page", [ROOT / "docs/cli.md", ROOT / "docs/unattended.md", *ROOT.glob("README.md")], ids=lambda page: page.name
)
def test_transcripts(roster, monkeypatch, page):
    monkeypatch.setenv("COLUMNS", "100")
    transcripts = re.findall(r"^```console\n\$ roster (.*?)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert transcripts or page.name == "README.md"
    for command, shown in transcripts:
        assert roster(*shlex.split(command)).out == shown


@pytest.mark.usefixtures("examples")
def test_manual():
    page = ROOT / "docs/python.md"
    # Blanking the fences ends each example's output, and keeps the line numbers.
    text = re.sub(r"^```.*", "", page.read_text(), flags=re.MULTILINE)
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0))
    assert result.attempted
    assert not result.failed


def test_quickstart_names_bad_input():
    command = [sys.executable, ROOT / "bindings-py/examples/quickstart.py", "a=ftp://a:1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith('error: invalid URL "ftp://a:1"')
