"""Checking a table and laying it out as a `Panel`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from saga.config import MAX_AGE, PanelConfig
from saga.errors import SagaError
from saga.panel import cells
from saga.panel.data import Panel
from saga.panel.layout import Layout
from saga.panel.money import in_constant_prices, read_earnings
from saga.panel.rows import Rows
from saga.panel.table import Table, frame_table
from saga.progress import log

MAX_CATEGORIES = 10_000
MAX_CELLS = 500_000_000  # people times the longest history
_AGE_SLIP = 2  # surveys record age at the interview, so year minus age wobbles
_LARGEST_COVARIATE = 1e30  # they are held in single precision


@dataclass(frozen=True)
class Reading:
    """A panel, with the facts about its source that it no longer shows."""

    panel: Panel
    layout: Layout
    losses: int


def build_panel(frame: pd.DataFrame, config: PanelConfig) -> Panel:
    """Lay out a long or wide frame. The order of rows and columns does not matter."""
    return assemble(frame_table(frame), config).panel


def assemble(table: Table, config: PanelConfig) -> Reading:
    """Columns are parsed and laid out one by one, so a register is never held twice."""
    rows, columns = Rows(table, config), config.columns
    person, ids = rows.parse(columns.person, lambda column: cells.to_people(column, table.typed))
    year = rows.parse(columns.year, cells.to_years)
    rows.check(columns.year, year > 0, "is not a four-digit year")
    birth_year = _birth_years(rows, person, year, len(ids))
    start = _first_years(person, year, len(ids))
    shape = (len(ids), int((year - start[person]).max()) + 1)
    if shape[0] * shape[1] > MAX_CELLS:
        raise SagaError(
            f"{shape[0]:,} people over {shape[1]} years exceed the limit of {MAX_CELLS:,} "
            "person-years; use a sample of the people"
        )
    cell = np.ravel_multi_index((person, year - start[person]), shape)
    del person

    def grid(values: np.ndarray | bool, fill: float, dtype: type) -> np.ndarray:
        laid_out: np.ndarray = np.full(shape, fill, dtype)
        laid_out.ravel()[cell] = values
        return laid_out

    present = grid(True, False, bool)
    if present.sum() < len(cell):
        rows.check(columns.year, ~pd.Index(cell).duplicated(), "appears twice for this person")

    earnings, losses = read_earnings(rows, year)
    earnings = grid(earnings, np.nan, np.float64)

    weight = None
    if config.weight:
        weight = _fill_weights(
            grid(_weights(rows, config.weight), np.nan, np.float32), config.weight
        )

    categorical, levels = {}, {}
    for name in config.labelled:
        codes, labels = rows.categories(name)
        if len(labels) > MAX_CATEGORIES:
            raise SagaError(
                f"column '{name}' has {len(labels):,} categories; the limit is {MAX_CATEGORIES:,}"
            )
        categorical[name], levels[name] = grid(codes, 0, np.int16), labels.tolist()
        del codes

    panel = Panel(
        ids=ids,
        birth_year=birth_year,
        start=start.astype(np.int64),
        present=present,
        earnings=earnings,
        weight=weight,
        continuous={
            name: grid(_covariate(rows, name, year), np.nan, np.float32)
            for name in config.continuous
        },
        categorical=categorical,
        levels=levels,
    )
    return Reading(panel, rows.layout, losses)


def _first_years(person: np.ndarray, year: np.ndarray, people: int) -> np.ndarray:
    first = np.full(people, cells.LAST_YEAR + 1, year.dtype)
    np.minimum.at(first, person, year)
    return first


def _birth_years(rows: Rows, person: np.ndarray, year: np.ndarray, people: int) -> np.ndarray:
    """(N,) from each person's earliest row that has one, so no later row can reach a forecast."""
    columns = rows.config.columns
    name = columns.age or columns.birth_year
    if columns.age:
        age = np.floor(rows.numbers(name))
        known = ~np.isnan(age)
    else:
        born = rows.parse(name, lambda cell: cells.to_years(cell, rows.config.missing_codes(name)))
        age, known = year - born, born > 0
    plausible = ~known | ((age >= 0) & (age <= MAX_AGE))
    rows.check(name, plausible, f"does not give an age from 0 to {MAX_AGE}")
    born = np.where(known, year - age, 0).astype(np.int16)

    first = known & (year == _first_years(person[known], year[known], people)[person])
    birth_year = np.zeros(people, np.int16)
    birth_year[person[first]] = born[first]
    rows.check(name, birth_year[person] > 0, "leaves the person's age unknown in every year")
    agrees = np.abs(born - birth_year[person]) <= (_AGE_SLIP if columns.age else 0)
    rows.check(name, ~known | agrees, "contradicts the person's first row")
    return birth_year.astype(np.int64)


def _covariate(rows: Rows, name: str, year: np.ndarray) -> np.ndarray:
    values = rows.numbers(name)
    rows.check(name, ~(np.abs(values) > _LARGEST_COVARIATE), f"exceeds {_LARGEST_COVARIATE:g}")
    return in_constant_prices(rows, name, values, year)


def _weights(rows: Rows, name: str) -> np.ndarray:
    weights = rows.numbers(name)
    rows.check(name, ~(weights < 0), "is a negative weight")
    return weights


def _fill_weights(weight: np.ndarray, name: str) -> np.ndarray:
    filled = pd.DataFrame(weight).ffill(axis=1).bfill(axis=1).to_numpy()
    if unweighted := int(np.isnan(filled[:, 0]).sum()):
        log.warning("%d people have no '%s' in any year and get weight 0", unweighted, name)
    if not (filled > 0).any():
        raise SagaError(f"column '{name}' holds no positive weight")
    return np.nan_to_num(filled)
