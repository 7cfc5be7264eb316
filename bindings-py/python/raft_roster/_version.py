"""Version numbers."""

from functools import total_ordering
from typing import Self, final

import raft_roster
from raft_roster import _native
from raft_roster._scalars import check_text


@final
@total_ordering
class Version:
    """A semantic version: of a binary, a cluster or a member's storage.

    It parses from `major.minor.patch` with an optional `-pre` and `+build`, and `3.6` stands for `3.6.0`. As in etcd,
    leading zeros pass, a `v` prefix does not, and comparisons ignore the build. Wherever a version is passed in or
    compared with, its text will do.
    """

    __slots__ = ("_text",)
    # The native module reads and sets this.
    _text: str

    def __init__(self, text: str) -> None:
        try:
            self._text = _native.version_parse(check_text(text, "text"))._text
        except raft_roster.InvalidVersionError as refusal:
            try:
                self._text = self.parse_downgrade_target(text)._text
            except raft_roster.WrongDowngradeFormatError:
                raise refusal from None

    @classmethod
    def parse_downgrade_target(cls, text: str) -> Self:
        """Reads the target of a downgrade request: `3.5`, or `3.5.9` with the patch dropped."""
        return _native.version_parse_downgrade_target(check_text(text, "text"))

    @property
    def major(self) -> int:
        """The first number."""
        return _native.version_numbers(self)[0]

    @property
    def minor(self) -> int:
        """The second number."""
        return _native.version_numbers(self)[1]

    @property
    def patch(self) -> int:
        """The third number."""
        return _native.version_numbers(self)[2]

    @property
    def line(self) -> "Version":
        """`major.minor.0`: the cluster version that a binary of this version speaks."""
        return _native.version_line(self)

    def __eq__(self, other: object) -> bool:
        try:
            other = Version(other) if isinstance(other, str) else other
        except raft_roster.RosterError:
            return False
        return _native.version_compare(self, other) == 0 if isinstance(other, Version) else NotImplemented

    def __lt__(self, other: "Version") -> bool:
        other = Version(other) if isinstance(other, str) else other
        return _native.version_compare(self, other) < 0 if isinstance(other, Version) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._text.partition("+")[0])

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Version({self._text!r})"

    def __reduce__(self) -> tuple[type["Version"], tuple[str]]:
        return Version, (self._text,)
