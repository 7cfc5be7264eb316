"""The manual's examples run, and print what it says."""

import doctest
import re
import shutil
import subprocess
import sys

from support import ROOT


def test_manual(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "target/fixtures/3.7.5/rejected-changes/data-dir.m1", "m1.etcd")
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
