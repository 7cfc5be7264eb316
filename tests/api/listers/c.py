"""The header's declarations, the layouts that the C compiler gives them, and the shared library's name."""

import os
import re
import shlex
from collections.abc import Iterator

from listers import ROOT, SCRATCH, block, run

HEADER = ROOT / "bindings-c/include/roster.h"
LIBRARY = ROOT / "target/c/prefix/lib/libroster.so"
STRUCT = re.compile(r"typedef struct (\w+) \{(.*?)\} \w+;", re.DOTALL)


def listing() -> Iterator[str]:
    source = re.sub(r"//.*", "", HEADER.read_text())
    rest = STRUCT.sub("", source)
    yield "soname " + re.findall(r"SONAME.*\[(.*)\]", run("readelf", "--dynamic", LIBRARY))[0]
    yield from sorted(f"#define {name} {value}" for name, value in re.findall(r"#define (\w+) (.+)", rest))
    yield from (f"enum {each}" for each in re.findall(r"^ +(ROSTER_\w+ = \d+),", rest, re.MULTILINE))
    yield from sorted(map(tidy, re.findall(r"^typedef .*?;", rest, re.MULTILINE)))
    yield from structs(source)

    functions = re.findall(r"^(\w[\w *]*\b(roster_\w+)\([^;{]*\))\s*[;{]", rest, re.MULTILINE)
    declared = {name for text, name in functions if not text.startswith("static inline")}
    exported = {line.split()[-1] for line in run("nm", "--dynamic", "--defined-only", LIBRARY).splitlines()}
    if declared != exported:
        raise SystemExit(f"{LIBRARY.name} and {HEADER.name} differ in {sorted(declared ^ exported)}")
    yield from (tidy(text) for text, _ in sorted(functions, key=lambda function: function[1]))


def tidy(declaration: str) -> str:
    return re.sub(r"(?<!typedef )\bstruct ", "", " ".join(declaration.split())).rstrip(";")


def structs(source: str) -> Iterator[str]:
    fields = {name: [tidy(field) for field in body.split(";")[:-1]] for name, body in sorted(STRUCT.findall(source))}
    queries = []
    for name, declarations in fields.items():
        queries += [f"sizeof({name})", *(f"offsetof({name}, {field_name(each)})" for each in declarations)]
    prints = "".join(f'printf("%zu\\n", {query});\n' for query in queries)
    (SCRATCH / "layout.c").write_text(f'#include <stdio.h>\n#include "{HEADER}"\nint main(void) {{\n{prints}}}\n')
    run(*shlex.split(os.environ.get("CC", "cc")), "-o", SCRATCH / "layout", SCRATCH / "layout.c")
    numbers = iter(run(SCRATCH / "layout").split())
    for name, declarations in fields.items():
        yield block(f"struct {name}, {next(numbers)} bytes", [f"{next(numbers):>3}  {each}" for each in declarations])


def field_name(declaration: str) -> str:
    return str(re.findall(r"\w+(?=\)\(|$)", declaration)[0])
