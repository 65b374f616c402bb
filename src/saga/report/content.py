"""What a report holds, in no particular format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_lowercase
from typing import Literal, Self

type Tone = Literal["", "good", "bad", "quiet"]


@dataclass(frozen=True)
class Cell:
    text: str = ""
    se: str = ""
    note: str = ""  # becomes a lettered footnote
    mark: str = ""  # of a footnote
    tone: Tone = ""


@dataclass(frozen=True)
class Column:
    title: str
    is_text: bool = False
    width: int = 0  # percent of a page; 0 leaves it to the browser


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    stub: int  # leading columns that hold labels


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    png: bytes
    alt: str = ""  # by default the title


@dataclass(frozen=True)
class Finding:
    topic: str
    section: str  # the name of the one that says more; may be empty
    sentences: list[str]


@dataclass(frozen=True)
class Section:
    """Only a page shows its facts, and only one in HTML its charts and listing."""

    name: str  # its anchor
    title: str
    caption: str = ""
    grids: Sequence[Grid] = ()
    charts: Sequence[Chart] = ()
    data: str = ""  # what its figures were made from
    notes: Sequence[str] = ()  # sentences below the grids
    footnotes: Sequence[tuple[str, str]] = ()  # mark and text
    facts: Mapping[str, str] = field(default_factory=dict)
    listing: str = ""  # printed as it is

    def lettered(self) -> Self:
        """With a footnote for each distinct note of a cell, in order of use."""
        marks: dict[str, str] = {}

        def marked(cell: Cell) -> Cell:
            if not cell.note:
                return cell
            repeats, letter = divmod(len(marks), len(ascii_lowercase))
            mark = marks.setdefault(cell.note, ascii_lowercase[letter] * (repeats + 1))
            return replace(cell, mark=mark)

        grids = [replace(x, rows=[list(map(marked, row)) for row in x.rows]) for x in self.grids]
        added = [(mark, f"{note[:1].upper()}{note[1:]}.") for note, mark in marks.items()]
        return replace(self, grids=grids, footnotes=[*self.footnotes, *added])
