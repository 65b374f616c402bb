"""Several rows for one person and year, as a file of jobs or months has them."""

import re

import numpy as np
import pandas as pd

from saga.config.panel import plain_name
from saga.errors import Doubt
from saga.panel.reading.doubts import Likely
from saga.panel.reading.rows import Rows

_PART = "(employer|firm|job|spell|workplace|establishment)_?(id|nr|no|number)?|month|quarter"
_RARELY = 0.1


def sum_duplicates(
    rows: Rows, cell: np.ndarray, earnings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best-paid row of each `cell`, and the cell's earnings: unknown if any part is."""
    if rows.config.duplicates == "refuse":
        raise _refusal(rows, cell, earnings)
    # The other columns break ties, so that the order of the rows decides nothing.
    config = rows.config
    others = [rows.numbers(name) for name in filter(None, (config.weight, *config.continuous))]
    others += [-rows.categories(name)[0] for name in config.labelled]
    order = np.lexsort((*others, -earnings, cell))
    firsts = np.flatnonzero(np.diff(cell[order], prepend=-1))
    shared = np.diff(firsts, append=len(order)) > 1
    rows.notes.append(
        f"{len(order) - np.sum(~shared):,} rows were summed into {shared.sum():,} person-years"
    )
    return order[firsts], np.add.reduceat(earnings[order], firsts)


def _refusal(rows: Rows, cell: np.ndarray, earnings: np.ndarray) -> Doubt:
    again = pd.Index(cell).duplicated()
    copies = int((_repeats(cell, earnings) & (earnings > 0)).sum())
    problem = f"appears twice for this person (repeated rows: {again.sum():,}"
    problem += f", of which {copies:,} repeat the amount too)" if copies else ")"
    problem += "; remove copies, or set panel.duplicates to 'sum' if they are parts of a year's pay"
    name = rows.layout.age if rows.layout.undated else rows.config.columns.year
    certain = copies <= _RARELY * again.sum() and _told_apart(rows, cell)
    fault = rows.fault(name, int(again.argmax()), problem)
    return (Likely if certain else Doubt)(str(fault), {"panel.duplicates": ["sum"]})


def _told_apart(rows: Rows, cell: np.ndarray) -> bool:
    """Whether columns such as a job or a month give each row of a cell its own place."""
    parts = [k for k, name in enumerate(rows.table.names) if re.fullmatch(_PART, plain_name(name))]
    if not parts or rows.layout.yearly:
        return False
    column_at = rows.table.load(parts)
    return not _repeats(cell, *(rows.aligned(column_at(k)) for k in parts)).any()


def _repeats(*columns: np.ndarray | pd.Series) -> np.ndarray:
    return pd.DataFrame(dict(enumerate(columns))).duplicated().to_numpy()
