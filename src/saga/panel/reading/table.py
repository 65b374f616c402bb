"""The columns of a file or frame, whatever its format, before they are given a meaning."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd

from saga.errors import SagaError

MAX_ROWS = 200_000_000

type ColumnAt = Callable[[int], pd.Series]


@dataclass(frozen=True)
class Table:
    """`load` is told the positions that will be asked for, so a format can skip the others."""

    names: list[str]
    height: int  # rows, as far as that is known before loading; else 0
    load: Callable[[list[int]], ColumnAt]
    typed: bool = True  # false: numbers and text look alike, as in a CSV file
    decimal_marks: str = "."  # that numbers stored as text may have
    value_labels: Mapping[int, Mapping[object, str]] = field(default_factory=dict)  # by position

    def __post_init__(self) -> None:
        limit_rows(self.height)


def frame_table(frame: pd.DataFrame) -> Table:
    """The columns of a frame, then the named levels of its index."""
    names = [
        "_".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]
    levels = [name for name in frame.index.names if name is not None and str(name) not in names]

    def column_at(position: int) -> pd.Series:
        if position < len(names):
            return frame.iloc[:, position].reset_index(drop=True)
        return pd.Series(frame.index.get_level_values(levels[position - len(names)]))

    return Table([*names, *map(str, levels)], len(frame), lambda _: column_at)


def limit_rows(count: int) -> None:
    if count > MAX_ROWS:
        raise SagaError(
            f"the panel has at least {count:,} rows, and the limit is {MAX_ROWS:,}; "
            "use a sample of the people"
        )
