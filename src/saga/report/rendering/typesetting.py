"""Column widths that keep a LaTeX table within an A4 page with margins of 2.5 cm."""

from dataclasses import dataclass, replace

import numpy as np

from saga.report.content import Cell, Grid
from saga.report.escaping import LONGEST_WORD, printable

# In points, for Computer Modern at 8 points, and erring on the wide side.
_LINE, _PADDING = 452, 6
_LABELS = 100  # left for the labels before figures are stacked or moved to another part
_WIDTHS = dict.fromkeys(" .,:;'()[]|!fijlrtI", 3.4) | dict.fromkeys("0123456789acegosz", 4.3)
_WIDTHS |= (
    dict.fromkeys("bdhknpquvxy", 4.8) | dict.fromkeys("MW@\u2014", 8.8) | {".": 2.4, ",": 2.4}
)
_OTHER = 7.1


@dataclass(frozen=True)
class Fitted:
    grid: Grid
    widths: list[float]  # in points
    stacked: bool  # standard errors go below their figures


def fit_to_page(grid: Grid) -> list[Fitted]:
    """One part if possible; otherwise the figures are shared out and the labels repeated."""
    for stacked in (False, True):
        least, wanted = _needs(grid, stacked)
        text = np.array([column.is_text for column in grid.columns])
        room = _LINE - _PADDING * (len(least) - 1) - least.sum()
        if room >= max(min(wanted[text].sum(), _LABELS) - least[text].sum(), 0):
            break
    figures = len(grid.columns) - grid.stub
    if room < 0 and figures > 1:
        halves = np.array_split(np.arange(grid.stub, len(grid.columns)), 2)
        parts = (_take(grid, [*range(grid.stub), *half]) for half in halves)
        return [fitted for part in parts for fitted in fit_to_page(part)]
    # Labels get what is left first; a heading over figures can wrap at less cost.
    for served in (text, ~text):
        missing = (wanted - least) * served
        given = missing * np.clip(room / max(missing.sum(), 1), 0, 1)
        least, room = least + given, room - given.sum()
    spread = np.clip(room / len(least), 0, 12)
    return [Fitted(grid, (least + spread).round(1).tolist(), stacked)]


def _take(grid: Grid, chosen: list[int]) -> Grid:
    rows = [[row[k] for k in chosen] for row in grid.rows]
    return replace(grid, columns=[grid.columns[k] for k in chosen], rows=rows)


def _needs(grid: Grid, stacked: bool) -> np.ndarray:
    """(2, columns) the width below which something sticks out, and that at which nothing wraps."""
    needs = []
    for column, *cells in zip(grid.columns, *grid.rows, strict=True):
        texts = [column.title]
        figures = [0.0]
        if column.is_text:
            texts += [cell.text + cell.mark for cell in cells]
        else:
            figures += [_figure_width(cell, stacked) for cell in cells]
        words = [word[:LONGEST_WORD] for text in texts for word in printable(text).split(" ")]
        needs.append([max(*figures, *map(_width, pieces)) for pieces in (words, texts)])
    return np.transpose(needs)


def _figure_width(cell: Cell, stacked: bool) -> float:
    value, error = _width(cell.text + cell.mark), _width(f"({cell.se})") * bool(cell.se)
    return max(value, error) if stacked else value + _WIDTHS[" "] + error


def _width(text: str) -> float:
    return sum(_WIDTHS.get(character, _OTHER) for character in printable(text))
