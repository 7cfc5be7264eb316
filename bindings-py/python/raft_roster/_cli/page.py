"""Layout for a terminal. All text passes through `harmless`, and none is read as markup."""

import json
import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

Cell: TypeAlias = str | tuple[str, str]
"""Text, or text and its style."""

UNKNOWN: Cell = ("?", "dim")
_GAP = "  "


def harmless(text: str) -> str:
    """Spells out whatever could move the cursor, hide text or reorder it."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def _text(cell: Cell) -> Text:
    text, style = (cell, "") if isinstance(cell, str) else cell
    return Text(harmless(text), style)


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError


class Page:
    """Standard output or error. It has colour only on a terminal, and wraps only there or at `$COLUMNS`."""

    def __init__(self, *, errors: bool = False) -> None:
        stream = sys.stderr if errors else sys.stdout
        self.is_terminal = stream is not None and stream.isatty()
        self.console = _Console(stderr=errors, force_terminal=self.is_terminal, highlight=False)
        wraps = self.is_terminal or os.environ.get("COLUMNS", "").isdecimal()
        self._width = max(40, shutil.get_terminal_size().columns) if wraps else sys.maxsize
        self._prose_width = min(self._width, 110) if wraps else sys.maxsize
        self._is_blank, self._wants_gap = True, False

    def gap(self) -> None:
        """One empty line, if there is text on both sides of it."""
        self._wants_gap = not self._is_blank

    def _print(self, text: Text) -> None:
        if self._wants_gap:
            self.console.print()
        self._is_blank = self._wants_gap = False
        text.rstrip()
        self.console.print(text, soft_wrap=True)

    def line(self, text: str, style: str = "") -> None:
        """Never broken, so that it can be pasted."""
        self._print(_text((text, style)))

    def say(self, text: str, style: str = "", *, lead: Cell = "") -> None:
        """A paragraph, which hangs from its lead. No word is broken."""
        first = _text(lead)
        width = max(20, self._prose_width - first.cell_len)
        lines = textwrap.wrap(harmless(text), width, break_long_words=False, break_on_hyphens=False)
        for at, line in enumerate(lines):
            self._print(Text.assemble(" " * first.cell_len if at else first, (line, style)))

    def section(self, title: str, items: Iterable[str], style: str = "") -> None:
        """A list under a title, or nothing if it is empty."""
        for at, item in enumerate(items):
            if not at:
                self.gap()
                self.say(title, f"bold {style}")
            self.say(item, style, lead=("  - ", style))

    def table(self, header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
        """Nothing is cut short. A column that does not fit follows below, beside the first one again."""
        grid = [[_text((title, "bold")) for title in header], *([_text(cell) for cell in row] for row in rows)]
        widths = [max(cell_len(row[at].plain) for row in grid) for at in range(len(header))]
        fitting = len(widths)
        while fitting > 1 and sum(widths[:fitting]) + len(_GAP) * (fitting - 1) > self._width:
            fitting -= 1
        for row in grid:
            padded = (cell + " " * (widths[at] - cell.cell_len) for at, cell in enumerate(row[:fitting]))
            self._print(Text(_GAP).join(Text.assemble(cell) for cell in padded))
        for at in range(fitting, len(header)):
            self.gap()
            for row in grid:
                key = row[0].plain + " " * (widths[0] - row[0].cell_len) + _GAP
                self.say(row[at].plain, str(row[at].style), lead=(key, str(row[0].style)))


def print_json(text: str, *, indent: int | None = 2) -> None:
    """In ASCII, so that it is harmless too."""
    print(json.dumps(json.loads(text), indent=indent).replace("\x7f", "\\u007f"), flush=True)
