"""The integers and text that the core can hold."""

from typing import Annotated, NamedTuple, TypeAlias

import raft_roster


class Bounds(NamedTuple):
    """Marks an integer's range, and whether JSON and reprs show it in hex."""

    lowest: int
    highest: int
    is_id: bool = False


Id: TypeAlias = Annotated[int, Bounds(0, 2**64 - 1, is_id=True)]
U64: TypeAlias = Annotated[int, Bounds(0, 2**64 - 1)]
U32: TypeAlias = Annotated[int, Bounds(0, 2**32 - 1)]
I64: TypeAlias = Annotated[int, Bounds(-(2**63), 2**63 - 1)]


def invalid(reason: str) -> Exception:
    """The error for a bad argument."""
    return raft_roster.InvalidArgumentError(f"invalid argument: {reason}", reason=reason)


def wrong_type(where: str, expected: str, value: object) -> Exception:
    return invalid(f"{where} must be {expected}, not {'None' if value is None else type(value).__name__}")


def encoded(text: str | bytes) -> bytes:
    """Bytes are left as they are, for the core to tell their encoding."""
    return check_text(text, "text").encode() if isinstance(text, str) else text


def check_text(value: object, where: str) -> str:
    if not isinstance(value, str):
        raise wrong_type(where, "str", value)
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            raise invalid(f"{where} is not valid Unicode: it has a lone surrogate") from None
    return value
