"""What a table's columns hold. Each fact is found only when a guess asks for it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import is_numeric_dtype

from saga.config import PanelConfig
from saga.panel.reading import cells
from saga.panel.reading.table import ColumnAt, Table

_SAMPLE = 20_000
_GLANCE, _MISSING_SPELLINGS = 20, 8
UNREADABLE = (ValueError, TypeError, OverflowError, pa.ArrowException)


def loading_once(table: Table) -> Table:
    """The same table, whose columns are loaded when first asked for and then kept."""
    loaded: dict[int, ColumnAt] = {}

    def load(positions: list[int]) -> ColumnAt:
        if new := [position for position in positions if position not in loaded]:
            loaded.update(dict.fromkeys(new, table.load(new)))
        return lambda position: loaded[position](position)

    return replace(table, load=load)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column, or the yearly columns of a wide table under their common stem."""

    name: str
    positions: list[int]
    table: Table
    config: PanelConfig

    @property
    def column(self) -> pd.Series:
        return self.table.load(self.positions)(self.positions[0])

    @cached_property
    def sample(self) -> pd.Series:
        """Some of the cells that are not null. None of a column that cannot be read or compared."""
        with suppress(*UNREADABLE):
            column_at, size = self.table.load(self.positions), _SAMPLE // len(self.positions)
            parts = [_sample(column_at(position), size) for position in self.positions]
            sample = (pd.concat(parts) if len(parts) > 1 else parts[0]).dropna()
            sample.unique()  # nested cells have no hash
            return sample
        return pd.Series([], dtype=float)

    @cached_property
    def _values(self) -> pd.Index:
        return pd.Index(self.sample.unique())

    @property
    def distinct(self) -> int:
        return len(self._values)

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """A sample of the known values; None for text."""
        marks = self.config.decimal or self.table.decimal_marks
        numbers = self._parsed(lambda column, codes: cells.to_numbers(column, marks, codes))
        return None if numbers is None else numbers[~np.isnan(numbers)]

    @cached_property
    def median_year(self) -> float | None:
        """None unless every value is a four-digit year or a date."""
        glance = [cells.year_in(str(cell).strip()) or 0 for cell in self._values[:_GLANCE]]
        full = sum(year >= cells.FIRST_YEAR for year in glance)
        if not full or len(glance) - full > _MISSING_SPELLINGS:  # spares most columns the parsing
            return None
        years = self._parsed(cells.to_years)
        return float(np.median(years[years > 0])) if years is not None and years.any() else None

    @property
    def whole(self) -> bool:
        return self.numbers is None or not (self.numbers % 1).any()

    @property
    def labelled(self) -> bool:
        """It has value labels, or codes with a leading zero."""
        if self.positions[0] in self.table.value_labels:
            return True
        text = not is_numeric_dtype(self.sample)
        return text and bool(self.sample.astype("str").str.match(r"\s*0\d").any())

    def _parsed(self, parser: Callable[..., np.ndarray]) -> np.ndarray | None:
        with suppress(*UNREADABLE):
            return parser(self.sample, self.config.missing_codes(self.name))
        return None


def load_together(columns: Sequence[Candidate]) -> None:
    """One pass over the file, in place of one for each column."""
    if columns:
        columns[0].table.load([position for column in columns for position in column.positions])


def _sample(column: pd.Series, size: int) -> pd.Series:
    return column if len(column) <= size else column.sample(size, random_state=0)
