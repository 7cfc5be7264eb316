"""Checks values, shows them, and converts them to and from JSON, going by their annotations alone."""

import dataclasses
import functools
import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from ipaddress import IPv4Address, IPv6Address
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from raft_roster import _native
from raft_roster._error import RosterError
from raft_roster._scalars import Bounds, check_text, invalid, wrong_type
from raft_roster._version import Version

T = TypeVar("T")


class FrozenMap(Mapping[str, T]):
    """A mapping that can be hashed and pickled, as the value that holds it can."""

    def __init__(self, items: dict[str, T]) -> None:
        # The native module reads this.
        self._items = items

    def __getitem__(self, key: str) -> T:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __hash__(self) -> int:
        return hash(frozenset(self._items.items()))

    def __repr__(self) -> str:
        return repr(self._items)


def _same(value: Any) -> Any:
    return value


@dataclasses.dataclass(frozen=True)
class Shape:
    """What is done with the values of one annotation."""

    check: Callable[[Any, str], Any]
    """Gives a caller's value in its frozen form, or raises an error that says where it was."""
    read: Callable[[Any], Any] = _same
    write: Callable[[Any], Any] = _same
    show: Callable[[Any], str] = repr


@functools.cache
def shape_of(hint: Any) -> Shape:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _integer(arguments[1])
    if origin in (Union, UnionType):
        # The other members of a union are spellings that its first one accepts.
        first = shape_of(arguments[0])
        return _optional(first) if NoneType in arguments else first
    if origin in (Sequence, Iterable):
        return _sequence(shape_of(arguments[0]))
    if origin is Mapping:
        return _mapping(shape_of(arguments[1]))
    if hint in _LEAVES:
        return _LEAVES[hint]
    cls = origin or hint
    if issubclass(cls, Enum):
        return _enum(cls)
    if issubclass(cls, tuple):
        return _row(cls)
    return _instance(cls)


def fields_of(cls: type) -> dict[str, Shape]:
    """The fields of a value, a row or an error."""
    return _fields_of(cls)


@functools.cache
def _fields_of(cls: type) -> dict[str, Shape]:
    hints = get_type_hints(cls, include_extras=True)
    is_value = dataclasses.is_dataclass(cls)
    names = [field.name for field in dataclasses.fields(cls)] if is_value else inspect.get_annotations(cls)
    return {name: shape_of(hints[name]) for name in names}


def plain(value: Any) -> dict[str, Any]:
    """A value or an error as the dictionaries, lists, strings and numbers of its JSON."""
    if isinstance(value, RosterError):
        return {"code": value.code, "message": str(value), "fields": _write_fields(value)}
    # A variant's kind is its class's; any other is a field.
    tag = {"kind": value.kind} if hasattr(value, "kind") else {}
    return tag | _write_fields(value)


def load_error(text: str) -> Any:
    """The exception for the JSON of one of the core's errors, or `None`. The native module calls this."""
    return shape_of(RosterError | None).read(json.loads(text))


def _write_fields(value: Any) -> dict[str, Any]:
    # A field whose name is a keyword has a trailing underscore in Python.
    return {name.rstrip("_"): shape.write(getattr(value, name)) for name, shape in fields_of(type(value)).items()}


def _read_fields(cls: type, data: dict[str, Any]) -> dict[str, Any]:
    names = {name.rstrip("_"): name for name in fields_of(cls)}
    if unknown := _expect(dict, data).keys() - names.keys():
        raise ValueError(f"{cls.__name__} has no field {min(unknown)!r}")
    return {names[key]: fields_of(cls)[names[key]].read(value) for key, value in data.items()}


def _expect(cls: type[T], data: object) -> T:
    if not isinstance(data, cls):
        raise ValueError(f"found {type(data).__name__} in place of {cls.__name__}")
    return data


def _integer(bounds: Bounds) -> Shape:
    lowest, highest, is_id = bounds

    def check(value: Any, where: str) -> int:
        if type(value) is not int and (not isinstance(value, int) or isinstance(value, bool)):
            raise wrong_type(where, "int", value)
        if not lowest <= value <= highest:
            raise invalid(f"{where} must be from {lowest} to {highest}")
        return value

    return (
        Shape(check, lambda text: _native.member_id_parse(_expect(str, text)), "{:x}".format, hex)
        if is_id
        else Shape(check)
    )


def _optional(inner: Shape) -> Shape:
    return Shape(
        lambda value, where: None if value is None else inner.check(value, where),
        lambda data: None if data is None else inner.read(data),
        lambda value: None if value is None else inner.write(value),
        lambda value: "None" if value is None else inner.show(value),
    )


def _sequence(item: Shape) -> Shape:
    def check(values: Any, where: str) -> tuple[Any, ...]:
        if isinstance(values, str | bytes | bytearray | Mapping) or not isinstance(values, Iterable):
            raise wrong_type(where, "a list or other iterable", values)
        return tuple(item.check(value, f"{where}[{at}]") for at, value in enumerate(values))

    return Shape(
        check,
        lambda data: tuple(map(item.read, _expect(list, data))),
        lambda values: list(map(item.write, values)),
        lambda values: f"[{', '.join(map(item.show, values))}]",
    )


def _mapping(item: Shape) -> Shape:
    def check(values: Any, where: str) -> FrozenMap[Any]:
        if not isinstance(values, Mapping):
            raise wrong_type(where, "a mapping", values)
        keys = sorted(check_text(key, f"a key of {where}") for key in values)
        return FrozenMap({key: item.check(values[key], f"{where}[{key!r}]") for key in keys})

    return Shape(
        check,
        lambda data: FrozenMap({key: item.read(value) for key, value in _expect(dict, data).items()}),
        lambda values: {key: item.write(value) for key, value in values.items()},
    )


def _enum(cls: type[Enum]) -> Shape:
    def check(value: Any, where: str) -> Enum:
        if type(value) is cls:
            return value
        if not isinstance(value, str) or (isinstance(value, Enum) and not isinstance(value, cls)):
            raise wrong_type(where, cls.__name__, value)
        try:
            return cls(value)
        except ValueError:
            raise invalid(f"{where} must be one of {[known.value for known in cls]}, not {value!r}") from None

    return Shape(check, cls, str, lambda value: f"{cls.__name__}.{value.name}")


def _row(cls: type) -> Shape:
    """A record or a write, for which a plain tuple will do."""
    fields = fields_of(cls)

    def check(row: Any, where: str) -> object:
        if not isinstance(row, tuple | list) or len(row) != len(fields):
            raise wrong_type(where, f"a tuple of ({', '.join(fields)})", row)
        # There can be a million, so the usual ones take a short cut.
        bucket, key, value = row
        if type(bucket) is type(key) is str and type(value) is bytes and bucket.isascii() and key.isascii():
            return row if type(row) is cls else cls(bucket, key, value)
        return cls(*[shape.check(row[at], f"{where}.{name}") for at, (name, shape) in enumerate(fields.items())])

    return Shape(check)


def _instance(cls: Any) -> Shape:
    def check(value: Any, where: str) -> object:
        if not isinstance(value, cls):
            raise wrong_type(where, cls.__name__, value)
        return value

    def read(data: Any) -> object:
        if cls is RosterError:
            error = _subclass(cls, "code", data["code"])
            return error(data["message"], **_read_fields(error, data["fields"]))
        is_tagged = "kind" in _expect(dict, data) and "kind" not in fields_of(cls)
        variant = _subclass(cls, "kind", data.pop("kind")) if is_tagged else cls
        return variant(**_read_fields(variant, data))

    return Shape(check, read, plain) if cls is RosterError or dataclasses.is_dataclass(cls) else Shape(check)


@functools.cache
def _subclass(base: type, attribute: str, name: str) -> type:
    for cls in (base, *base.__subclasses__()):
        if getattr(cls, attribute, None) == _expect(str, name):
            return cls
    raise ValueError(f"{base.__name__} has no {attribute} {name!r}")


def _check_bytes(value: object, where: str) -> bytes:
    if type(value) is bytes:
        return value
    if not isinstance(value, bytes | bytearray | memoryview):
        raise wrong_type(where, "bytes", value)
    return bytes(value)


def _check_version(value: object, where: str) -> Version:
    if not isinstance(value, Version | str):
        raise wrong_type(where, "a Version or its text", value)
    return value if isinstance(value, Version) else Version(check_text(value, where))


def _check_address(value: object, where: str) -> str:
    return str(value) if isinstance(value, IPv4Address | IPv6Address) else check_text(value, where)


_LEAVES: dict[object, Shape] = {
    str: Shape(check_text),
    bytes: Shape(_check_bytes, bytes.fromhex, bytes.hex),
    Version: Shape(_check_version, Version, str),
    IPv4Address: Shape(_check_address),
}
