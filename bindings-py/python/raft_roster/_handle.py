"""The bases of the classes that have state in the native module."""

from typing import Self

from raft_roster import _native
from raft_roster._scalars import invalid, wrong_type
from raft_roster._storage import Checked


class Handle:
    __slots__ = ("_handle",)
    _handle: _native.Handle

    @classmethod
    def _wrap(cls, handle: _native.Handle) -> Self:
        wrapper = object.__new__(cls)
        wrapper._handle = handle
        return wrapper


class HandleWithStorage(Handle):
    """The storage is kept on this side, so that the garbage collector sees every cycle through it."""

    __slots__ = ("_storage",)
    _storage: Checked

    def _kept_storage(self) -> Checked:
        try:
            return self._storage
        except AttributeError:
            reason = "a machine from from_records has no storage: use prepare, commit and reload_from_records"
            raise invalid(reason) from None


def handle_of(value: object, cls: type[Handle], where: str) -> _native.Handle:
    """Checks an argument, and gives its state."""
    if not isinstance(value, cls):
        raise wrong_type(where, cls.__name__, value)
    return value._handle
