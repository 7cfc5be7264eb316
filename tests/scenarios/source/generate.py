"""Writes the scenario files into the folder given. Run it from the repository's root."""

import sys
from pathlib import Path

import formats
import modelled
import recorded


def main() -> None:
    folder, fixtures = Path(sys.argv[1]), Path("target/fixtures")
    folder.mkdir(parents=True, exist_ok=True)
    files = {
        "ids": recorded.ids(Path("tests/fixtures/ids.jsonl")),
        "requests": recorded.requests(fixtures),
        "logs": recorded.logs(fixtures),
        "proposals": modelled.proposals(),
    }
    for name, scenarios in files.items():
        lines = (formats.compact(scenario) + b"\n" for scenario in scenarios)
        (folder / f"{name}.jsonl").write_bytes(b"".join(lines))


if __name__ == "__main__":
    main()
