"""The crate with all features, from rustdoc's JSON."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from listers import ROOT, Json, block, run

# rustdoc's format is not stable. Raise this once a newer Rust has given the same listing.
NEWEST_FORMAT = 57
STANDARD_CRATES = {"std", "core", "alloc"}
# The other traits that the compiler implements come and go between its releases.
AUTO_TRAITS = {"Send", "Sync"}
HIDDEN_TRAITS = {"StructuralPartialEq", "TrivialClone"}


def listing() -> list[str]:
    env = os.environ | {"RUSTDOC": str(ROOT / "tests/api/rustdoc-unstable")}
    as_json = ["-Zunstable-options", "--output-format=json"]
    run("cargo", "rustdoc", "-q", "--locked", "-p", "raft-roster", "--all-features", "--", *as_json, env=env)
    crate = json.loads((ROOT / "target/doc/raft_roster.json").read_text())
    found, items = crate["format_version"], []
    try:
        items = list(Crate(crate).items())
    except (KeyError, TypeError, ValueError):
        if found <= NEWEST_FORMAT:
            raise
    # A listing from a format that is not known is trusted only if it is the same.
    if found > NEWEST_FORMAT and "\n".join(items) != (ROOT / "tests/api/rust.txt").read_text().rstrip():
        raise SystemExit(
            f"The Rust API differs from tests/api/rust.txt, perhaps only because this rustdoc writes format {found}, "
            f"and tests/api/listers/rust.py knows up to {NEWEST_FORMAT}. Use an older Rust, or update that file."
        )
    return items


def tagged(value: Json | str) -> tuple[str, Any]:
    """A variant of one of rustdoc's enums, and its content."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def enclosed(start: str, parts: Iterable[str], end: str) -> str:
    return f"{start}{text}{end}" if (text := ", ".join(parts)) else ""


def growth(item: Json) -> str:
    return "#[non_exhaustive] " if "non_exhaustive" in json.dumps(item["attrs"]) else ""


class Crate:
    def __init__(self, crate: Json) -> None:
        self.index, self.paths = crate["index"], crate["paths"]
        self.exports = dict(sorted(self.walk(crate["root"], "")))
        self.names = {id: path for path, id in self.exports.items()}

    def get(self, id: int) -> tuple[Json, str, Any]:
        item = self.index[str(id)]
        return item, *tagged(item["inner"])

    def walk(self, id: int, prefix: str) -> Iterator[tuple[str, int]]:
        for child in self.get(id)[2]["items"]:
            item, kind, inner = self.get(child)
            if kind == "module":
                yield from self.walk(child, f"{prefix}{item['name']}::")
            else:
                yield (prefix + inner["name"], inner["id"]) if kind == "use" else (prefix + item["name"], child)

    def items(self) -> Iterator[str]:
        for path, id in self.exports.items():
            item, kind, inner = self.get(id)
            if kind in ("struct", "enum"):
                parts = self.fields(inner["kind"]) if kind == "struct" else sorted(map(self.variant, inner["variants"]))
                head = f"{growth(item)}{kind} {path}{self.generics(inner['generics'])}"
                yield block(head, [*parts, *self.implementations(inner["impls"], path)])
            elif kind == "trait":
                head = f"trait {path}{self.generics(inner['generics'])}{self.bounds(': ', inner['bounds'])}"
                methods = [self.member(id) + " { .. }" * self.get(id)[2].get("has_body", 0) for id in inner["items"]]
                yield block(head, [*sorted(methods), *self.implementations(inner["implementations"], path)])
            else:
                yield self.member(id, path)

    def fields(self, shape: Json | str) -> list[str]:
        kind, inner = tagged(shape)
        ids = inner if kind == "tuple" else inner["fields"] + [None] * inner["has_stripped_fields"] if inner else []
        shown = sorted(f"{self.get(id)[0]['name']}: {self.type(self.get(id)[2])}" for id in ids if id is not None)
        return shown + [".."] * (None in ids)

    def variant(self, id: int) -> str:
        item, _, inner = self.get(id)
        fields = "" if inner["kind"] == "plain" else f" {{ {', '.join(self.fields(inner['kind']))} }}".replace("  ", "")
        number = f" = {inner['discriminant']['value']}" if inner["discriminant"] else ""
        return f"{growth(item)}{item['name']}{fields}{number}"

    def member(self, id: int, path: str = "") -> str:
        item, kind, inner = self.get(id)
        name = path or item["name"]
        if kind in ("constant", "assoc_const"):
            return f"const {name}: {self.type(inner['type'])}"
        if kind in ("type_alias", "assoc_type"):
            return f"type {name}{self.generics(inner['generics'])} = {self.type(inner['type'])}"
        marks = "".join(f"{mark} " for mark in ("const", "async", "unsafe") if inner["header"][f"is_{mark}"])
        inputs = ", ".join(f"{name}: {self.type(type)}" for name, type in inner["sig"]["inputs"])
        inputs = re.sub("^self: (&mut |&|)Self", r"\1self", inputs)
        return f"{marks}fn {name}{self.generics(inner['generics'])}({inputs}){self.result(inner['sig']['output'])}"

    def implementations(self, ids: list[int], owner: str) -> list[str]:
        members: list[str] = []
        traits = []
        for inner in (self.get(id)[2] for id in ids):
            if inner["trait"] is None:
                members += map(self.member, inner["items"])
            elif not inner["blanket_impl"] and not inner["is_negative"]:
                trait, target = self.path(inner["trait"]), self.type(inner["for"])
                if trait in AUTO_TRAITS if inner["is_synthetic"] else trait not in HIDDEN_TRAITS:
                    head = f"impl{self.generics(inner['generics'])} {trait}" + f" for {target}" * (target != owner)
                    types = [self.member(id) for id in inner["items"] if self.get(id)[1] == "assoc_type"]
                    traits.append(head + enclosed(" { ", types, " }"))
        return sorted(members) + sorted(traits)

    def generics(self, generics: Json) -> str:
        parts = []
        for parameter in generics["params"]:
            inner = tagged(parameter["kind"])[1]
            if not inner.get("is_synthetic"):
                default = f" = {self.type(inner['default'])}" if inner.get("default") else ""
                parts.append(parameter["name"] + self.bounds(": ", inner.get("bounds", [])) + default)
        for predicate in (each["bound_predicate"] for each in generics["where_predicates"]):
            parts.append(f"where {self.type(predicate['type'])}{self.bounds(': ', predicate['bounds'])}")
        return enclosed("<", parts, ">")

    def bounds(self, start: str, bounds: list[Json]) -> str:
        def bound(kind: str, inner: Any) -> str:
            if kind != "trait_bound":
                return str(inner)
            return ("?" if inner["modifier"] == "maybe" else "") + self.path(inner["trait"])

        return start + " + ".join(bound(*tagged(each)) for each in bounds) if bounds else ""

    def result(self, type: Json | None) -> str:
        return f" -> {self.type(type)}" if type else ""

    def path(self, path: Json) -> str:
        """Ours by its public path. Another's without its modules, which move between releases."""
        if (name := self.names.get(path["id"])) is None:
            crate, *_, last = self.paths[str(path["id"])]["path"]
            name = f"{crate}::{last}"
            if crate in STANDARD_CRATES:
                name = f"std::{last}" if last in self.exports else last
        match tagged(path["args"] or "none"):
            case "parenthesized", inner:
                return f"{name}({', '.join(map(self.type, inner['inputs']))}){self.result(inner['output'])}"
            case "angle_bracketed", inner:
                parts = [self.type(each) for each in inner["args"]]
                return name + enclosed("<", parts + [self.constraint(each) for each in inner["constraints"]], ">")
        return name

    def constraint(self, constraint: Json) -> str:
        kind, inner = tagged(constraint["binding"])
        return f"{constraint['name']}{f' = {self.type(inner)}' if kind == 'equality' else self.bounds(': ', inner)}"

    def type(self, type: Json) -> str:
        match tagged(type):
            case "type", inner:
                return self.type(inner)
            case "generic" | "primitive" | "lifetime", name:
                return str(name)
            case "resolved_path", path:
                return self.path(path)
            case "borrowed_ref", inner:
                lifetime = f"{inner['lifetime']} " if inner["lifetime"] else ""
                return f"&{lifetime}{'mut ' * inner['is_mutable']}{self.type(inner['type'])}"
            case "tuple", items:
                return f"({', '.join(map(self.type, items))})"
            case "slice", item:
                return f"[{self.type(item)}]"
            case "array", inner:
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "impl_trait", bounds:
                return self.bounds("impl ", bounds)
            case "dyn_trait", inner:
                return "dyn " + " + ".join(self.path(each["trait"]) for each in inner["traits"])
        raise ValueError(f"there is no spelling yet for the type {type}")
