"""The installed package, by introspection."""

import dataclasses
import enum
import inspect
import typing
from collections.abc import Callable, Iterator
from types import ModuleType, UnionType
from typing import Any

import raft_roster
import raft_roster.errors
import raft_roster.inspect
from listers import block

MODULES = (raft_roster, raft_roster.inspect)
# Python adds others of its own, and not the same in each release.
SPECIAL_METHODS = {"__copy__", "__enter__", "__exit__", "__lt__"}
CONSTANTS = {"kind", "code", "number", "retryable", "etcd_text"}


def listing() -> Iterator[str]:
    for module in MODULES:
        yield from items(module)
    yield block("module raft_roster.errors", sorted(raft_roster.errors.__all__))


def items(module: ModuleType) -> Iterator[str]:
    for name in sorted(module.__all__):
        item, path = getattr(module, name), f"{module.__name__}.{name}"
        if inspect.isclass(item):
            bases = [base.__name__ for each in parts(item) for base in each.__bases__ if is_public(base)]
            yield block(f"class {path}" + f"({', '.join(bases)})" * bool(bases), members(item))
        else:
            yield f"def {path}{signature(item)}"


def is_public(cls: type) -> bool:
    if cls.__module__.startswith("raft_roster"):
        return any(getattr(module, cls.__name__, None) is cls for module in MODULES)
    return cls is not object


def parts(cls: type) -> list[type]:
    """The class, after the private bases that no public one hides."""
    private = [base for base in cls.__bases__ if base is not object and not is_public(base)]
    return [*(part for base in private for part in parts(base)), cls]


def members(cls: type) -> Iterator[str]:
    found = {name: value for each in parts(cls) for name, value in vars(each).items()}
    if issubclass(cls, enum.Enum):
        yield from sorted(f"{member.name} = {member.value!r}" for member in cls)
    elif dataclasses.is_dataclass(cls) or issubclass(cls, tuple):
        yield from fields(cls)
    elif "__init__" in found and not getattr(cls, "_is_protocol", False):
        yield f"def __init__{signature(found['__init__'])}"

    field_names = {field.name for field in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else set()
    for name, value in sorted(found.items()):
        if (not name.startswith("_") or name in SPECIAL_METHODS) and name not in field_names:
            yield from member(name, value)
    if issubclass(cls, Exception):
        hints = typing.get_type_hints(cls)
        yield from (f"{name}: {spell(hints[name])}" for name in sorted(inspect.get_annotations(cls)))


def fields(cls: type) -> Iterator[str]:
    """Those that go by position come first, in their order."""
    hints = typing.get_type_hints(cls)
    factories = {f.name: f.default_factory for f in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}
    named = []
    for name, parameter in inspect.signature(cls).parameters.items():
        factory = factories.get(name)
        line = f"{name}: {spell(hints[name])}{default(factory() if callable(factory) else parameter.default)}"
        if parameter.kind is parameter.KEYWORD_ONLY:
            named.append(f"*, {line}")
        else:
            yield line
    yield from sorted(named)


def member(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, property) and value.fget:
        yield f"property {name}: {spell(typing.get_type_hints(value.fget)['return'])}"
    elif isinstance(value, classmethod | staticmethod):
        yield f"{type(value).__name__} {name}{signature(value.__func__)}"
    elif inspect.isfunction(value):
        yield f"def {name}{signature(value)}"
    elif name in CONSTANTS and isinstance(value, str | int | None):
        yield f"{name} = {value!r}"


def signature(function: Callable[..., object]) -> str:
    hints = typing.get_type_hints(function)
    words: list[str] = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and not any(word.startswith("*") for word in words):
            words.append("*")
        stars = "*" * (parameter.kind is parameter.VAR_POSITIONAL) + "**" * (parameter.kind is parameter.VAR_KEYWORD)
        hint = f": {spell(hints[name])}" if name in hints else ""
        words.append(f"{stars}{name}{hint}{default(parameter.default)}")
        if parameter.kind is parameter.POSITIONAL_ONLY:
            words = [*(word for word in words if word != "/"), "/"]
    return f"({', '.join(words)}) -> {spell(hints['return'])}"


def default(value: object) -> str:
    if value is inspect.Parameter.empty:
        return ""
    return f" = {'...' if inspect.isfunction(value) else repr(value.value if isinstance(value, enum.Enum) else value)}"


def spell(hint: Any) -> str:
    """A type without its module, since each release of Python prints types its own way."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, UnionType):
        return " | ".join(map(spell, arguments))
    if isinstance(hint, list):
        return f"[{', '.join(map(spell, hint))}]"
    if origin:
        return spell(origin) + spell(list(arguments))
    return {type(None): "None", None: "None", ...: "..."}.get(hint) or str(getattr(hint, "__name__", hint))
