"""What each entry point of the npm package exports, from the declarations that tsc writes."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from listers import ROOT, SCRATCH, run

OUTPUT = SCRATCH / "typescript"
ENTRY_POINTS = {"raft-roster": "index.d.ts", "raft-roster/inspect": "inspect/index.d.ts"}
EXPORT = re.compile(r'^export (type )?(?:\*|\{(.*)\}) from "(.*)\.js";', re.MULTILINE)
GENERATED_BASE = re.compile(r" extends (\w+Operations) \{")
DECLARATION = re.compile(r"^export (?:declare )?((?:abstract )?\w+ (\w+).*(?:\n[ }\])].*)*)", re.MULTILINE)


def listing() -> Iterator[str]:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    # Without the type check it needs no WebAssembly build.
    options = ["--noCheck", "--emitDeclarationOnly", "--removeComments", "--outDir", str(OUTPUT)]
    run(ROOT / "bindings-wasm/node_modules/.bin/tsc", "-p", "bindings-wasm", *options)
    for name, file in ENTRY_POINTS.items():
        yield f'module "{name}"'
        yield from (text for _, text in sorted(exports(OUTPUT / file)))


def exports(index: Path) -> Iterator[tuple[str, str]]:
    """Each name with a declaration of it. A name may be both a type and a value."""
    for only_types, names, module in EXPORT.findall(index.read_text()):
        wanted = {each.split()[-1]: each.split()[0] == "type" for each in names.split(",") if each.strip()}
        path = index.parent / f"{module}.d.ts"
        if not names:
            yield from exports(path)
        for text, name in DECLARATION.findall(path.read_text()):
            is_type = text.startswith(("type ", "interface "))
            # A module that adds a value to a generated type only repeats that type.
            if (name in wanted or not names) and text != f"type {name} = types.{name};":
                mark = "(type only) " * (not is_type and bool(only_types or wanted.get(name)))
                yield name, mark + tidy(GENERATED_BASE.sub(members_of_base, text))


def members_of_base(extends: re.Match[str]) -> str:
    """A generated base is not exported, so its members are listed as those of the class."""
    bases = (found for path in OUTPUT.glob("generated/*.d.ts") for found in DECLARATION.findall(path.read_text()))
    text: str = next(text for text, name in bases if name == extends[1])
    return " {" + text.partition("{")[2].removesuffix("\n}")


def tidy(declaration: str) -> str:
    """A variant of a union takes one line, and the way that a type was imported does not show."""
    text = re.sub(r"^ +#private;\n", "", declaration, flags=re.MULTILINE)
    if union := re.fullmatch(r"(type \w+ =) (\{\n.*\} \| \{\n.*\}|\"[^\n]*\");", text, re.DOTALL):
        variants = re.split(r'(?<=["}]) \| (?=["{])', union[2]) if "\n" not in text else union[2].split("\n} | ")
        text = union[1] + "".join(f"\n    | {' '.join(each.removesuffix('}').split())}" for each in variants)
        text = re.sub(r"(\| \{.*)", r"\1 }", text)
    return re.sub(r"(?<!extends )\b(types|methods)\.", "", text)
