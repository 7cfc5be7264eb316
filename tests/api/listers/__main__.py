"""Rewrites the listings in tests/api, or with --check compares the code with them."""

import argparse
import difflib
import importlib
import sys

from listers import ROOT, SCRATCH

NAMES = ["rust", "python", "command", "c", "go", "typescript", "forms"]


def differences(old: list[str], new: list[str]) -> list[str]:
    """The lines that went and came, each run of them below the item that it is in."""
    lines = []
    for tag, old_start, old_end, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if tag != "equal":
            changed = [f"- {line}" for line in old[old_start:old_end]] + [f"+ {line}" for line in new[start:end]]
            items = [f"  {line}" for line in new[:start] if not line.startswith(" ")]
            lines += (items[-1:] if changed[0][2:].startswith(" ") else []) + changed
    return lines


def is_current(name: str, check: bool) -> bool:
    path = ROOT / f"tests/api/{name}.txt"
    text = "".join(f"{item}\n" for item in importlib.import_module(f"listers.{name}").listing())
    if not check:
        path.write_text(text)
    if changed := differences(path.read_text().splitlines(), text.splitlines()):
        print(f"The API differs from {path.relative_to(ROOT)}:", *changed, sep="\n", end="\n\n", file=sys.stderr)
    return not changed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("names", nargs="*", metavar="|".join(NAMES))
    given = parser.parse_args()
    if unknown := set(given.names) - set(NAMES):
        parser.error(f"there is no listing {min(unknown)!r}")
    SCRATCH.mkdir(parents=True, exist_ok=True)
    if [name for name in given.names or NAMES if not is_current(name, given.check)]:
        advice = "A line with - may break users' programs. If tests/api/README.md allows the change, run `make api`."
        sys.exit(advice if given.check else 1)


main()
