"""Each module lists one public API. What they share is here."""

import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[3]
SCRATCH = ROOT / "target/api"


def run(*command: str | Path, env: Mapping[str, str] | None = None) -> str:
    """What a command prints."""
    return subprocess.run(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


def block(head: str, body: Iterable[str] = ()) -> str:
    """One item, with its parts indented below it."""
    return "\n".join([head, *(f"    {line}" for line in body)])
