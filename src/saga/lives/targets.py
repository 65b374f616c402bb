"""Reading targets for employment and mean earnings, and finding whom each one is for."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from saga.config import MAX_AGE
from saga.config.panel import Columns, PanelConfig, plain_name
from saga.errors import SagaError, suggest
from saga.panel.data import Panel
from saga.panel.reading import cells
from saga.panel.reading.read import errors_naming, open_table
from saga.panel.reading.table import Table, frame_table

MAX_ROWS = 5_000
MEASURES = ("employment_rate", "mean_earnings")
NONE = -1  # in place of a row

_AGES = r"^(\d+)(?:\s*[-\u2013]\s*(\d+)|\s*(\+))?$"


@dataclass(frozen=True)
class Targets:
    """`rows` has `year`, both `MEASURES` (NaN: none), and labels ("": everyone), `age` included."""

    name: str
    rows: pd.DataFrame

    @classmethod
    def read(cls, source: str | Path | pd.DataFrame, encoding: str) -> Self:
        # The readers find the header by the names that they expect.
        reading = PanelConfig(
            columns=Columns(person="year", year="year", birth_year="year", earnings=MEASURES[0]),
            groups=MEASURES,
            encoding=encoding,
        )
        if isinstance(source, pd.DataFrame):
            with errors_naming("targets", reading):
                return cls("targets", _tidy(frame_table(source)))
        with errors_naming(source, reading):
            return cls(Path(source).name, _tidy(open_table(Path(source), reading)))

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def columns(self) -> list[str]:
        """Those that the panel must have."""
        return list(self.rows.columns.drop(["year", "age", *MEASURES]))

    def record(self, row: int) -> dict[str, Any]:
        """Without what is empty."""
        (values,) = self.rows.iloc[[row]].to_dict("records")
        return {str(name): x for name, x in values.items() if x != "" and pd.notna(x)}

    def refusal(self, row: int, problem: str) -> SagaError:
        return SagaError(f"{self.name}: the target for {cell_name(self.record(row))} {problem}")


def cell_name(record: dict[str, Any]) -> str:
    labels = [f"{k} {x}" for k, x in record.items() if k not in ("year", *MEASURES)]
    return ", ".join([str(record["year"]), *labels])


class Cells:
    """The target, if any, for each person of a panel in each year."""

    def __init__(
        self, targets: Targets, people: Panel, origin: np.ndarray, ages: tuple[int, int]
    ) -> None:
        """Labels are the latest up to `origin`. `ages` are the first and last of a lifetime."""
        rows, found = targets.rows, {plain_name(name): name for name in people.categorical}
        labels = pd.DataFrame({"": np.zeros(len(people), int)})
        for name in targets.columns:
            if name not in found:
                raise SagaError(
                    f"{targets.name} is by '{name}', but the panel has no such column of labels; "
                    + suggest(name, [*MEASURES, "age", *found])
                )
            known = people.years <= origin[:, None]
            codes = people.categorical[found[name]] * known
            latest = replace(people, categorical={found[name]: codes}).latest_label(found[name])
            labels[name] = pd.Series(latest, dtype="str").str.casefold()
        self.group = labels.groupby(list(labels), sort=False).ngroup().to_numpy()  # (N,)
        groups = labels.drop_duplicates()
        self._birth_year = people.birth_year
        self._years = pd.Index(rows["year"].unique())
        # The last year and the last age stand for all that have no target.
        self._rows = np.full((len(groups), len(self._years) + 1, MAX_AGE + 2), NONE, np.int16)
        given = rows[targets.columns].to_numpy(object)[:, None]
        fitting = ((given == groups[targets.columns].to_numpy(object)) | (given == "")).all(axis=2)
        for row, (low, high) in enumerate(_age_bands(rows["age"]).clip(0, MAX_AGE)):
            band = slice(max(low, ages[0]), min(high, ages[1]) + 1)
            slots = self._rows[:, self._years.get_loc(rows["year"].iloc[row]), band]
            if (other := slots[fitting[row]].max(initial=NONE)) != NONE:
                raise targets.refusal(
                    row,
                    f"repeats or overlaps the one for {cell_name(targets.record(other))}; "
                    "give each person one row a year, with both measures in it",
                )
            slots[fitting[row]] = row

    def of(self, people: np.ndarray, years: np.ndarray) -> np.ndarray:
        """(N, K) rows of the targets, for the people at these positions in (N, K) years."""
        year = self._years.get_indexer(pd.Index(years.ravel())).reshape(years.shape)
        age = (years - self._birth_year[people, None]).clip(-1, MAX_AGE + 1)
        return self._rows[self.group[people, None], year, age].astype(np.int64)


def _tidy(table: Table) -> pd.DataFrame:
    names = [plain_name(name) for name in table.names]
    used = [k for k, x in enumerate(names) if x and not x.startswith(("unnamed:", "__index_"))]
    if "year" not in names or not {*MEASURES} & {*names} or len({*names} - {""}) < len(used):
        raise SagaError(
            "targets need one column 'year', one 'employment_rate' or 'mean_earnings' or both, "
            f"and one for each group, but these have {table.names[:30]}"
        )
    if table.height <= MAX_ROWS:
        column_at = table.load(used)
        raw = pd.DataFrame({names[k]: column_at(k) for k in used})
        raw = raw[~np.all([cells.is_missing(raw[name]) for name in raw], axis=0)]
    if table.height > MAX_ROWS or not 0 < len(raw) <= MAX_ROWS:
        raise SagaError(f"targets must have from 1 to {MAX_ROWS:,} rows")
    tidy = cells.parse_columns(raw, partial(_parsed, table=table))
    frame = pd.DataFrame({"year": 0, "age": ""} | dict.fromkeys(MEASURES, np.nan) | tidy)
    if (empty := frame[list(MEASURES)].isna().all(axis=1)).any():
        raise SagaError(f"data row {raw.index[empty.argmax()] + 1} has no target")
    return frame.sort_values("year", kind="stable", ignore_index=True)


def _parsed(name: str, column: pd.Series, table: Table) -> np.ndarray:
    if name == "year":
        years = cells.to_years(column)
        cells.require(years > 0, "is no year")
        return years.astype(int)
    if name in MEASURES:
        values = cells.to_numbers(column, table.decimal_marks).astype(np.float64)
        if name == "employment_rate":
            cells.require(~((values < 0) | (values > 1)), "is not a share from 0 to 1, as 0.78 is")
        else:
            cells.require(~(values <= 0), "is not above 0")
        return values
    codes, found = cells.to_codes(column, literal=table.typed)
    labels = np.array(["", *found.str.casefold()], object)[codes]
    if name == "age":
        low, high = _age_bands(pd.Series(labels, dtype="str")).T
        cells.require(low <= high, "is not an age or a band, such as 40, 25-34 or 55+")
    return labels


def _age_bands(labels: pd.Series) -> np.ndarray:
    """(rows, 2) first and last ages. Text that is no band gives an empty one."""
    parts = labels.replace("", "0+").astype(object).str.extract(_AGES)
    low, high = (parts[k].astype(float).clip(upper=MAX_AGE + 1) for k in (0, 1))
    high = high.fillna(low).mask(parts[2].notna(), MAX_AGE + 1)
    return np.column_stack([low.fillna(1), high.fillna(0)]).astype(int)
