"""Installs the package in each documented way, outside the checkout, and runs the quickstart."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import ROOT

WORK = ROOT / "target/python/install"
# Debug builds that share their dependencies keep this affordable.
ENVIRONMENT = os.environ | {
    "CARGO_TARGET_DIR": str(WORK / "cargo"),
    "CARGO_INCREMENTAL": "0",
    "MATURIN_PEP517_ARGS": "--profile dev",
}
# The first two of tests/scenarios/ids.jsonl.
DEFAULT_ID, THREE_ID = "cdf818194e3a8c32", "acccc8912db0cd57"
THREE = [",".join(f"infra{n}=http://10.0.1.1{n}:2380" for n in range(3)), "etcd-cluster-1"]


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def artefact(pattern):
    (path,) = Path(os.environ["PY_ARTEFACTS"]).glob(pattern)
    return path


@pytest.fixture(scope="module")
def clone():
    """The URL of a repository that holds the working tree, committed or not."""
    repository = WORK / "repository"
    shutil.rmtree(repository, ignore_errors=True)
    shutil.copytree(
        ROOT, repository, symlinks=True, ignore=shutil.ignore_patterns(".git", "target", "dist", "node_modules")
    )
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "-m", "The working tree"]):
        run(*git, *command, cwd=repository)
    return repository.as_uri()


@pytest.fixture
def unbuilt():
    """Cargo would take another copy's build of our crates for this one's."""
    run("cargo", "clean", "-p", "raft-roster", "-p", "roster-cli", "-p", "raft-roster-py", cwd=ROOT)


def install_and_start(requirement, folder):
    venv.create(folder / "venv")
    python = folder / "venv/bin/python"
    run(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-cache-dir",
        requirement,
        cwd=folder,
    )
    quickstart = shutil.copy(ROOT / "bindings-py/examples/quickstart.py", folder)
    for arguments, cluster_id in (([], DEFAULT_ID), (THREE, THREE_ID)):
        first, _, reopened = run(python, "-I", quickstart, *arguments, cwd=folder).partition("reopened:")
        assert first.startswith(f"cluster ID: {cluster_id}\n")
        assert cluster_id in reopened
        assert "http://learner.example:2380" in reopened
    assert DEFAULT_ID in run(folder / "venv/bin/roster", "ids", "default=http://localhost:2380", cwd=folder)
    (licence,) = folder.glob("venv/lib/*/site-packages/raft_roster-*/licenses/LICENSE")
    assert licence.read_text() == (ROOT / "LICENSE").read_text()
    (package,) = folder.glob("venv/lib/*/site-packages/raft_roster")
    assert {"py.typed", "_native.pyi"} <= {path.name for path in package.iterdir()}


def test_wheel(tmp_path):
    install_and_start(artefact("raft_roster-*-abi3-*.whl"), tmp_path)


@pytest.mark.usefixtures("unbuilt")
def test_sdist(tmp_path):
    install_and_start(artefact("raft_roster-*.tar.gz"), tmp_path)


@pytest.mark.soak
@pytest.mark.usefixtures("unbuilt")
def test_pip_from_git(clone, tmp_path):
    install_and_start(f"git+{clone}#subdirectory=bindings-py", tmp_path)


@pytest.mark.soak
def test_cargo_from_git(clone, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "Cargo.toml").write_text(f"""
        package = {{ name = "git-user", edition = "2024" }}
        dependencies.raft-roster.git = "{clone}"
        profile.dev.debug = false
    """)
    (tmp_path / "src/main.rs").write_text("""
        use raft_roster::{Cluster, Error, Rules};

        fn main() -> Result<(), Error> {
            let rules = Rules::etcd("3.6.14".parse()?)?;
            let cluster = Cluster::from_initial_cluster(rules, "default=http://localhost:2380", "etcd-cluster")?;
            println!("{cluster}");
            Ok(())
        }
    """)
    shutil.copy(ROOT / "Cargo.lock", tmp_path)
    assert DEFAULT_ID in run("cargo", "run", "--quiet", cwd=tmp_path)


@pytest.mark.soak
def test_the_command_from_git(clone, tmp_path):
    run("cargo", "install", "--locked", "--debug", "--git", clone, "--root", tmp_path, "roster-cli", cwd=tmp_path)
    assert DEFAULT_ID in run(tmp_path / "bin/roster", "ids", "default=http://localhost:2380", cwd=tmp_path)
