"""Version numbers."""

from functools import total_ordering
from typing import Self, final

from raft_roster import _native
from raft_roster._scalars import check_text


@final
@total_ordering
class Version:
    """A semantic version: of a binary, a cluster or a member's storage.

    It parses from `major.minor.patch` with an optional `-pre` and `+build`. As in etcd, leading
    zeros pass and a `v` prefix does not. Wherever a version is passed in, its text will do.
    """

    __slots__ = ("_major", "_minor", "_patch", "_text")

    def __init__(self, text: str) -> None:
        self._text, self._major, self._minor, self._patch = _native.parse_version(check_text(text, "text"))

    @classmethod
    def parse_downgrade_target(cls, text: str) -> Self:
        """Reads the target of a downgrade request: `3.5`, or `3.5.9` with the patch dropped."""
        return cls(_native.downgrade_target(check_text(text, "text")))

    @property
    def major(self) -> int:
        """The first number."""
        return self._major

    @property
    def minor(self) -> int:
        """The second number."""
        return self._minor

    @property
    def patch(self) -> int:
        """The third number."""
        return self._patch

    @property
    def line(self) -> "Version":
        """`major.minor.0`: the cluster version that a binary of this version speaks."""
        return Version(_native.version_line(self._text))

    def __eq__(self, other: object) -> bool:
        return self._text == other._text if isinstance(other, Version) else NotImplemented

    def __lt__(self, other: "Version") -> bool:
        return _native.version_precedes(self._text, other._text) if isinstance(other, Version) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._text)

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"Version({self._text!r})"

    def __reduce__(self) -> tuple[type["Version"], tuple[str]]:
        return Version, (self._text,)
