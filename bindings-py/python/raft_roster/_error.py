"""The base of every exception."""

from typing import Any, ClassVar


class RosterError(Exception):
    """Why something was refused or failed.

    Each subclass has its details as attributes. The wording of messages may change; nothing else does.
    """

    code: ClassVar[str]
    """The error's name in every language, such as `IdRemoved`."""
    number: ClassVar[int]
    """Its number in every language."""
    retryable: ClassVar[bool] = False
    """Whether the same request may succeed later."""
    etcd_text: ClassVar[str | None] = None
    """What etcd tells its client, or logs as it exits, in the same case."""

    def __init__(self, message: str = "", /, **fields: object) -> None:
        super().__init__(message)
        vars(self).update(fields)

    @property
    def fields(self) -> dict[str, object]:
        """The details by name."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def to_dict(self) -> dict[str, Any]:
        """Its `code`, `message` and `fields` as plain data, in which IDs are strings of hex digits."""
        # The codec knows this class, so it cannot be imported first.
        from raft_roster._codec import plain

        return plain(self)

    # An outcome holds its rejection, so errors compare as values.
    def __eq__(self, other: object) -> bool:
        if not isinstance(other, RosterError):
            return NotImplemented
        return type(self) is type(other) and self.fields == other.fields

    def __hash__(self) -> int:
        return hash(type(self))
