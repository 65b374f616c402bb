"""Checking a long frame and laying it out as a `Panel`."""

import difflib
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from saga.config import MAX_AGE, PanelConfig
from saga.errors import SagaError
from saga.panel import cells
from saga.panel.data import Panel
from saga.progress import log

MAX_CATEGORIES = 10_000
MAX_EARNINGS = 1e15
_AGE_SLIP = 2  # surveys record age at the interview, so year minus age wobbles

_Parsed = TypeVar("_Parsed")


def plain_name(name: object) -> str:
    return str(name).strip().casefold().replace(" ", "_")


def needed_columns(config: PanelConfig) -> list[str]:
    columns = config.columns
    core = [columns.person, columns.year, columns.age or columns.birth_year, columns.earnings]
    weight = [config.weight] if config.weight else []
    return list(dict.fromkeys([*core, *weight, *config.continuous, *config.labelled]))


def build_panel(
    frame: pd.DataFrame, config: PanelConfig, comma_may_be_decimal: bool = False
) -> Panel:
    """Lay out one row for each person and year. The order of rows and columns does not matter."""
    rows = _Rows(frame, config)
    numbers = partial(
        cells.to_numbers, decimal_marks=config.decimal or (".," if comma_may_be_decimal else ".")
    )
    columns = config.columns
    person, ids = rows.parse(columns.person, cells.to_people)
    year = rows.parse(columns.year, cells.to_years)
    start = pd.Series(year).groupby(person).min().to_numpy(dtype=np.int64)
    position = year - start[person]
    birth_year = _birth_years(rows, person, year, position == 0, numbers)
    shape = (len(ids), int(position.max()) + 1)
    cell = np.ravel_multi_index((person, position), shape)

    def grid(values: np.ndarray | bool, fill: float, dtype: type) -> np.ndarray:
        laid_out: np.ndarray = np.full(shape, fill, dtype)
        laid_out.ravel()[cell] = values
        return laid_out

    present = grid(True, False, bool)
    if present.sum() < len(cell):
        rows.check(columns.year, ~pd.Index(cell).duplicated(), "appears twice for this person")

    earnings = rows.parse(columns.earnings, numbers)
    rows.check(columns.earnings, ~(earnings > MAX_EARNINGS), f"exceeds {MAX_EARNINGS:g}")
    if losses := int((earnings < 0).sum()):
        log.warning("%d negative values of '%s' count as zero", losses, columns.earnings)

    weight = None
    if config.weight:
        weights = rows.parse(config.weight, numbers)
        rows.check(config.weight, ~(weights < 0), "is a negative weight")
        weight = _fill_weights(grid(weights, np.nan, np.float32), config.weight)

    categorical, levels = {}, {}
    for name in config.labelled:
        codes, labels = rows.parse(name, cells.to_codes)
        if len(labels) > MAX_CATEGORIES:
            raise SagaError(
                f"column '{name}' has {len(labels):,} categories; the limit is {MAX_CATEGORIES:,}"
            )
        categorical[name], levels[name] = grid(codes, 0, np.int16), labels.tolist()

    return Panel(
        ids=ids,
        birth_year=birth_year,
        start=start,
        present=present,
        earnings=grid(np.maximum(earnings, 0), np.nan, np.float64),
        weight=weight,
        continuous={
            name: grid(rows.parse(name, numbers), np.nan, np.float32) for name in config.continuous
        },
        categorical=categorical,
        levels=levels,
    )


class _Rows:
    """The needed columns without empty rows, raising errors that name the column and person."""

    def __init__(self, frame: pd.DataFrame, config: PanelConfig) -> None:
        self.names = config.columns
        self.frame = pd.DataFrame(
            {name: _find(frame, name) for name in needed_columns(config)}, copy=False
        )
        codes, ids = pd.factorize(self.frame[self.names.person], use_na_sentinel=False)
        empty = cells.to_text(pd.Series(ids)).isna().to_numpy()[codes]
        if empty.any():
            empty[empty] = self.frame[empty].apply(cells.to_text).isna().all(axis=1)
            self.frame = self.frame[~empty]
        if self.frame.empty:
            raise SagaError("the panel has no rows")

    def parse(self, name: str, parser: Callable[[pd.Series], _Parsed]) -> _Parsed:
        try:
            return parser(self.frame[name])
        except cells.CellError as error:
            person, year, value = (
                self.frame[column].iloc[error.position]
                for column in (self.names.person, self.names.year, name)
            )
            shown = "an empty cell" if pd.isna(value) or value == "" else f"'{value}'"
            raise SagaError(
                f"column '{name}', person {person}, year {year}: {shown} {error}"
            ) from None

    def check(self, name: str, valid: np.ndarray, problem: str) -> None:
        self.parse(name, lambda _: cells.require(valid, problem))


def _find(frame: pd.DataFrame, name: str) -> pd.Series:
    names = [str(column) for column in frame.columns]
    matches = [k for k, column in enumerate(names) if column == name] or [
        k for k, column in enumerate(names) if plain_name(column) == plain_name(name)
    ]
    if len(matches) > 1:
        raise SagaError(f"{len(matches)} columns are named '{name}'")
    if not matches:
        close = difflib.get_close_matches(name, names, n=1)
        hint = f"did you mean '{close[0]}'?" if close else f"the columns are {names[:30]}."
        raise SagaError(f"no column '{name}'; {hint} Name your columns under 'panel' in the config")
    return frame.iloc[:, matches[0]].reset_index(drop=True)


def _birth_years(
    rows: _Rows,
    person: np.ndarray,
    year: np.ndarray,
    is_first: np.ndarray,
    numbers: Callable[[pd.Series], np.ndarray],
) -> np.ndarray:
    """(N,) from each person's earliest row, so that no later row can reach a forecast."""
    name = rows.names.age or rows.names.birth_year
    if rows.names.age:
        age = np.floor(rows.parse(name, numbers))
    else:
        age = year - rows.parse(name, cells.to_years)
    rows.check(name, (age >= 0) & (age <= MAX_AGE), f"does not give an age from 0 to {MAX_AGE}")
    birth_year = np.zeros(person.max() + 1, np.int64)
    birth_year[person[is_first]] = (year - age)[is_first]
    slip = np.abs(year - age - birth_year[person])
    allowed = _AGE_SLIP if rows.names.age else 0
    rows.check(name, slip <= allowed, "contradicts the person's first row")
    return birth_year


def _fill_weights(weight: np.ndarray, name: str) -> np.ndarray:
    filled = pd.DataFrame(weight).ffill(axis=1).bfill(axis=1).to_numpy()
    if unweighted := int(np.isnan(filled[:, 0]).sum()):
        log.warning("%d people have no '%s' in any year and get weight 0", unweighted, name)
    if not (filled > 0).any():
        raise SagaError(f"column '{name}' holds no positive weight")
    return np.nan_to_num(filled)
