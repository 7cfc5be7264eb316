"""The packages' declarations, as `go doc` shows them."""

import re
from collections.abc import Iterator

from listers import block, run

PACKAGES = {"roster": ".", "roster/boltstore": "./boltstore", "roster/live": "./live"}
DECLARATION = re.compile(r"^(?:func|type|const|var) (?:.*[({]\n(?:(?:\t.*)?\n)*[)}].*|.*)", re.MULTILINE)


def listing() -> Iterator[str]:
    for name, folder in PACKAGES.items():
        text = run("go", "-C", "bindings-c/go", "doc", "-all", folder)
        yield f"package {name}"
        yield from sorted(item for declaration in DECLARATION.findall(text) for item in items(declaration))


def items(declaration: str) -> list[str]:
    """Of the comments, only the mark of an interface that others cannot implement is kept."""
    head, *lines = (" ".join(line.split()) for line in declaration.splitlines())
    parts = [line for line in lines[:-1] if line and (not line.startswith("//") or "Has unexported methods" in line)]
    if head in ("const (", "var ("):
        return [head[:-1] + part for part in parts]
    if head.startswith("func") and lines:
        return [head + " ".join(parts).rstrip(",") + lines[-1]]
    return [block(head.removesuffix(" {"), parts)]
