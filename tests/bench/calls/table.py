"""Times the same calls from each language, and prints a table.

Usage: table.py WORKER_DIRECTORY NPM_PACKAGE JSON_FILE

Each worker has an etcd cluster of five. It makes each call over and over for 0.3 s of its process's processor time,
after as long again to warm up, checks every result, and prints the call's name and nanoseconds.

- query: whether an ID is retired.
- check: whether a voter may be removed, with observations of all five. Its arguments are made beforehand.
- apply: an entry that moves a member to another peer URL, through the host's callback into storage in memory.
"""

import json
import os
import statistics
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
CALLS = ["query", "check", "apply"]
ROUNDS = 5


def main(workers: Path, package: Path, output: Path) -> None:
    commands: dict[str, list[str | Path]] = {
        "Rust": [workers / "rust"],
        "C": [workers / "c"],
        "Go": [workers / "go"],
        "Go, no cgo": [workers / "go-wasm"],
        "Python": [sys.executable, "-B", HERE / "calls.py"],
        "JavaScript": ["node", HERE / "calls.mjs", package],
    }
    env = os.environ | {"PYTHONPATH": str(workers / "python")}
    samples: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    # The languages take turns, so that a busy spell falls on all.
    for language in [*commands] * ROUNDS:
        for line in subprocess.check_output(commands[language], env=env, text=True).splitlines():
            call, ns = line.split()
            samples[language][call].append(float(ns))

    rows = {language: {call: statistics.median(times[call]) for call in CALLS} for language, times in samples.items()}
    unit = rows["Rust"]["apply"]
    print("Nanoseconds, and multiples of Rust's apply:")
    print(f"{'':10}", *(f"{call:>20}" for call in CALLS))
    for language, row in rows.items():
        print(f"{language:10}", *(f"{ns:12,.1f} {ns / unit:7.2f}" for ns in row.values()))
    results = [
        {"language": language} | {f"{call}_ns": ns for call, ns in row.items()} for language, row in rows.items()
    ]
    output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
