"""The bases of the plain values."""

import dataclasses
import functools
import json
from collections.abc import Callable
from typing import Any, ClassVar, Self, cast

from raft_roster._codec import fields_of, plain, shape_of
from raft_roster._error import RosterError
from raft_roster._scalars import invalid


@dataclasses.dataclass(frozen=True, repr=False)
class Value:
    """A frozen value. Its fields are checked when it is made, and lists become tuples."""

    def __post_init__(self) -> None:
        for name, where, check in _checks(cast(type, type(self))):
            given = getattr(self, name)
            if (frozen := check(given, where)) is not given:
                object.__setattr__(self, name, frozen)

    def to_dict(self) -> dict[str, Any]:
        """What `to_json` writes, as plain dictionaries, lists, strings and numbers."""
        try:
            return plain(self)
        except RecursionError:
            raise invalid("the value is nested too deeply") from None

    def to_json(self) -> str:
        """The JSON that every language has for this value. IDs are strings of hex digits."""
        return json.dumps(self.to_dict())

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Reads what `to_json` writes. An unknown field is an error."""
        try:
            return cast(Self, shape_of(cast(type, cls)).read(json.loads(text)))
        except RosterError:
            raise
        except (KeyError, RecursionError, TypeError, ValueError) as error:
            raise invalid(f"the text is not the JSON of {cls.__name__}: {error}") from None

    def __repr__(self) -> str:
        """Shows IDs in hex, as etcd does, and leaves out defaults."""
        shapes = fields_of(type(self))
        shown = [
            f"{field.name}={shapes[field.name].show(value)}"
            for field in dataclasses.fields(self)
            if (value := getattr(self, field.name)) != _default(field)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"


class Tagged(Value):
    """The base of an enum with data. Each variant is a subclass of that enum."""

    kind: ClassVar[str]
    """The variant's name in JSON and in other languages."""

    def __post_init__(self) -> None:
        if not hasattr(self, "kind"):
            raise invalid(f"{type(self).__name__} is abstract: make one of its subclasses")
        super().__post_init__()


@functools.cache
def _checks(cls: type) -> list[tuple[str, str, Callable[[Any, str], Any]]]:
    return [(name, f"{cls.__name__}.{name}", shape.check) for name, shape in fields_of(cls).items()]


def _default(field: dataclasses.Field[Any]) -> object:
    return field.default if field.default_factory is dataclasses.MISSING else field.default_factory()
