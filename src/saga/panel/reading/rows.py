"""A long or wide table seen as one row for each person and year."""

from collections import Counter
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.reading import cells
from saga.panel.reading.layout import locate
from saga.panel.reading.table import Table, limit_rows


class Rows:
    """Hands out one column at a time, and raises errors that name the column and the person."""

    def __init__(self, table: Table, config: PanelConfig) -> None:
        self.table, self.config = table, config
        self.layout = locate(table.names, config)
        self.notes: list[str] = []  # what reading changed or left out
        years = max(len(self.layout.years), 1)
        limit_rows(table.height * years)
        self._column_at = table.load(self.layout.positions)
        self._kept: np.ndarray | None = None  # positions in the table, as stacked by year if wide

        person = self._column_at(self.layout.single[config.columns.person])
        self._height = len(person)
        limit_rows(self._height * years)  # a SAS transport file does not state its height
        empty = self._empty_lines(person)
        if empty.all():
            raise SagaError("the panel has no rows")
        if self.layout.yearly:
            self._kept = np.flatnonzero(self._years_with_data() & ~empty)
        elif empty.any():
            self._kept = np.flatnonzero(~empty)

    def keep(self, rows: np.ndarray) -> None:
        """From now on, hand out only the rows at these positions or under this mask."""
        self._kept = (np.arange(self._height) if self._kept is None else self._kept)[rows]

    def aligned(self, column: pd.Series) -> pd.Series:
        """A column of the table, with one cell for each row."""
        if self._kept is None:
            return column
        return column.iloc[self._kept % self._height].reset_index(drop=True)

    def people(self) -> tuple[np.ndarray, pd.Index]:
        name = self.config.columns.person
        return self.parse(name, lambda column: cells.to_people(column, self.table.typed))

    def blank(self, name: str) -> np.ndarray:
        return cells.is_blank(self._column(name), self.config.missing_codes(name))

    def numbers(self, name: str) -> np.ndarray:
        marks, missing = self.config.decimal or self.table.decimal_marks, self.config.missing_codes
        return self.parse(name, lambda column: cells.to_numbers(column, marks, missing(name)))

    def categories(self, name: str) -> tuple[np.ndarray, pd.Index]:
        column = self._column(name, labelled=self.config.value_labels)
        return cells.to_codes(column, self.config.missing_codes(name), self.table.typed)

    def parse[Parsed](self, name: str, parser: Callable[[pd.Series], Parsed]) -> Parsed:
        try:
            return parser(self._column(name))
        except cells.CellError as error:
            raise self.fault(name, error.position, str(error)) from None

    def check(self, name: str, valid: np.ndarray, problem: str) -> None:
        if not valid.all():
            raise self.fault(name, int(valid.argmin()), problem)

    def fault(self, name: str, row: int, problem: str) -> SagaError:
        columns, undated = self.config.columns, self.layout.undated
        person, year, value = (
            _shown(self._column(column).iloc[row])
            for column in (columns.person, self.layout.age if undated else columns.year, name)
        )
        if name in self.layout.yearly and int(year) in self.layout.yearly[name]:
            name = self.table.names[self.layout.yearly[name][int(year)]]
        cell = f"'{value}'" if value else "an empty cell"
        line = row if self._kept is None else self._kept[row] % self._height
        where = [f"person {person}" if person else f"data row {line + 1}"]
        where += [f"{'age' if undated else 'year'} {year}"] if year else []
        if not person or not year:
            problem += "; every row needs both a person and a year, so remove totals and notes"
        return SagaError(f"column '{name}', {', '.join(where)}: {cell} {problem}")

    def _column(self, name: str, labelled: bool = False) -> pd.Series:
        def at(position: int) -> pd.Series:
            column, labels = self._column_at(position), self.table.value_labels.get(position)
            if labelled and labels:
                return _apply_labels(column.mask(self._unknown(name, column)), labels)
            return column

        if name in self.layout.single:
            return self.aligned(at(self.layout.single[name]))
        if name in self.layout.yearly:
            parts = {year: at(position) for year, position in self.layout.yearly[name].items()}
            blank = next(iter(parts.values())).iloc[:0].reindex(range(self._height))
            column = pd.concat([parts.get(year, blank) for year in self.layout.years])
        else:
            column = pd.Series(np.repeat(np.array(self.layout.years, np.int16), self._height))
        return (column if self._kept is None else column.iloc[self._kept]).reset_index(drop=True)

    def _empty_lines(self, person: pd.Series) -> np.ndarray:
        empty = cells.is_missing(person, literal=self.table.typed).copy()
        for position in self.layout.positions:
            if empty.any():
                empty[empty] = cells.is_missing(self._column_at(position)[empty])
        return empty

    def _years_with_data(self) -> np.ndarray:
        """(years, lines) of a wide table. A year in which nothing was recorded is a gap."""
        config = self.config
        filled = self._known(config.columns.earnings, *config.continuous, *config.labelled)
        used = ~np.isin(self.layout.years, config.skip_years)
        last = np.flatnonzero(used)[-1] if used.any() else -1
        filled[last] |= ~filled[used].any(axis=0)  # so that a person with no data is listed
        for name in filter(None, (config.weight, self.layout.age)):  # one year must tell these
            known = self._known(name) & used[:, None]
            lost = np.flatnonzero(known.any(axis=0) & ~(known & filled).any(axis=0))
            filled[known.argmax(axis=0)[lost], lost] = True
        return filled

    def _known(self, *names: str) -> np.ndarray:
        """(years, lines) true where one of these yearly columns has a value."""
        known = np.zeros((len(self.layout.years), self._height), bool)
        for name in names:
            for year, position in self.layout.yearly.get(name, {}).items():
                unknown = self._unknown(name, self._column_at(position))
                known[self.layout.years.index(year)] |= ~unknown
        return known

    def _unknown(self, name: str, column: pd.Series) -> np.ndarray:
        config, missing = self.config, self.config.missing_codes(name)
        if name == config.columns.earnings and config.blank_is_zero:
            return cells.is_blank(column, missing)  # a code needs its row, or it would be zero too
        return cells.is_missing(column, missing, self.table.typed and name in config.labelled)


def _shown(cell: object) -> str:
    if pd.isna(cell):
        return ""
    return " ".join(str(cell).split()).removesuffix(".0" if isinstance(cell, float) else "")[:60]


def _apply_labels(column: pd.Series, labels: Mapping[object, str]) -> pd.Series:
    """Codes that share a label keep their code in it, and so stay distinct."""
    positions, codes = pd.factorize(column)
    # Counting the whole dictionary makes a label the same in every extract of the file.
    names = {code: _shown(code) for code in codes.tolist()}
    names |= {code: label.strip() or _shown(code) for code, label in labels.items()}
    uses = Counter(names.values())
    distinct = [
        names[code] if uses[names[code]] == 1 else f"{names[code]} ({_shown(code)})"
        for code in codes.tolist()
    ]
    return pd.Series(pd.Categorical.from_codes(positions, pd.Index(distinct, dtype="str")))
