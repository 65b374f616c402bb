"""Checking a table and laying it out as a `Panel`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.data import Panel
from saga.panel.reading.absence import zero_years
from saga.panel.reading.deaths import ending_at_death, read_deaths
from saga.panel.reading.duplicates import sum_duplicates
from saga.panel.reading.layout import Layout
from saga.panel.reading.money import in_constant_prices, read_earnings
from saga.panel.reading.rows import Rows
from saga.panel.reading.table import Table, frame_table
from saga.panel.reading.timing import least_by_person, read_birth_years, read_years
from saga.progress import log

MAX_CATEGORIES = 10_000
MAX_CELLS = 500_000_000  # people times the longest history
_LARGEST_COVARIATE = 1e30  # they are held in single precision

type _Years = tuple[np.ndarray, np.ndarray]  # people's positions, and a year for each


@dataclass(frozen=True)
class Reading:
    """A panel, with the facts about its source that it no longer shows."""

    panel: Panel
    layout: Layout
    losses: int


class _Grid:
    """The place of each row, and of the years that are `zeros` without one, in (N, T) arrays."""

    def __init__(
        self, people: int, person: np.ndarray, year: np.ndarray, zeros: _Years | None = None
    ) -> None:
        everyone, years = person, year
        if zeros:
            everyone, years = np.append(person, zeros[0]), np.append(year, zeros[1])
        self.start = least_by_person(everyone, years, people)
        column = years - self.start[everyone]
        self.shape = (people, int(column.max()) + 1)
        if people * self.shape[1] > MAX_CELLS:
            raise SagaError(
                f"{people:,} people over {self.shape[1]} years exceed the limit of {MAX_CELLS:,} "
                "person-years; use a sample of the people"
            )
        places = np.ravel_multi_index((everyone, column), self.shape)
        self.rows, self.zeros = places[: len(year)], places[len(year) :]

    def lay(self, values: np.ndarray | bool, fill: float, dtype: type) -> np.ndarray:
        laid_out: np.ndarray = np.full(self.shape, fill, dtype)
        laid_out.ravel()[self.rows] = values
        return laid_out


def build_panel(frame: pd.DataFrame, config: PanelConfig) -> Panel:
    """Lay out a long or wide frame. The order of rows and columns does not matter."""
    return assemble(frame_table(frame), config).panel


def assemble(table: Table, config: PanelConfig) -> Reading:
    """Columns are parsed and laid out one by one, so a register is never held twice."""
    rows = Rows(table, config)
    year = _without_skipped(rows, read_years(rows))
    person, ids = rows.people()
    birth_year = read_birth_years(rows, person, year, len(ids))
    ageless = ids[birth_year == 0]
    if len(ageless):
        _refuse_totals(ageless, ids)
        person, year = _without_ageless(rows, birth_year > 0, person, year)
        ids, birth_year = ids[birth_year > 0], birth_year[birth_year > 0]

    died = read_deaths(rows, config.death_year, person, birth_year) if config.death_year else None
    earnings = read_earnings(rows, year)
    zeros = zero_years(rows, person, year, birth_year, earnings) if config.blank_is_zero else None
    grid = _Grid(len(ids), person, year, zeros)
    del person
    present = grid.lay(True, False, bool)
    if present.sum() < len(year):
        main, earnings = sum_duplicates(rows, grid.rows, earnings)
        rows.keep(main)
        grid.rows, year = grid.rows[main], year[main]
    if losses := int((earnings < 0).sum()):
        log.warning("%d negative values of '%s' count as zero", losses, config.columns.earnings)
    earnings = grid.lay(np.maximum(earnings, 0, out=earnings), np.nan, np.float64)
    earnings.ravel()[grid.zeros], present.ravel()[grid.zeros] = 0, True

    weight = None
    if config.weight:
        weight = _fill_weights(
            grid.lay(_weights(rows, config.weight), np.nan, np.float32), config.weight
        )

    categorical, levels = {}, {}
    for name in config.labelled:
        codes, labels = rows.categories(name)
        if len(labels) > MAX_CATEGORIES:
            raise SagaError(
                f"column '{name}' has {len(labels):,} categories; the limit is {MAX_CATEGORIES:,}"
            )
        categorical[name], levels[name] = grid.lay(codes, 0, np.int16), labels.tolist()
        del codes

    panel = Panel(
        ids=ids,
        birth_year=birth_year,
        start=grid.start.astype(np.int64),
        present=present,
        earnings=earnings,
        weight=weight,
        continuous={
            name: grid.lay(_covariate(rows, name, year), np.nan, np.float32)
            for name in config.continuous
        },
        categorical=categorical,
        levels=levels,
        ageless=tuple(ageless.tolist()),
        notes=tuple(rows.notes),
    )
    if died is not None:
        panel = ending_at_death(panel, died, str(config.death_year))
    return Reading(panel, rows.layout, losses)


def _without_skipped(rows: Rows, year: np.ndarray) -> np.ndarray:
    if not (skipped := np.isin(year, rows.config.skip_years)).any():
        return year
    if skipped.all():
        raise SagaError("panel.skip_years leaves no rows")
    rows.keep(~skipped)
    listed = ", ".join(map(str, np.unique(year[skipped])))
    rows.notes.append(f"{skipped.sum():,} rows from {listed} were left out")
    return year[~skipped]


def _refuse_totals(ageless: pd.Index, ids: pd.Index) -> None:
    """A row of totals has no age either, but a word where nearly everyone else has a number."""
    words = ageless[~ageless.astype("str").str.contains(r"\d")]
    if len(words) and ids.astype("str").str.contains(r"\d").mean() >= 0.5:
        raise SagaError(f"person {words[0]} has no age; remove totals and notes")


def _without_ageless(rows: Rows, aged: np.ndarray, person: np.ndarray, year: np.ndarray) -> _Years:
    if not aged.any():
        names = "' or '".join(filter(None, (rows.layout.birth_year, rows.layout.age)))
        raise SagaError(f"column '{names}' leaves everyone's age unknown")
    kept = aged[person]
    rows.keep(kept)
    rows.notes.append(f"people left out because no row gives their age: {np.sum(~aged):,}")
    return (np.cumsum(aged, dtype=person.dtype) - 1)[person[kept]], year[kept]


def _covariate(rows: Rows, name: str, year: np.ndarray) -> np.ndarray:
    values = in_constant_prices(rows, name, rows.numbers(name), year)
    rows.check(name, ~(np.abs(values) > _LARGEST_COVARIATE), f"exceeds {_LARGEST_COVARIATE:g}")
    return values


def _weights(rows: Rows, name: str) -> np.ndarray:
    weights = rows.numbers(name)
    rows.check(name, ~(weights < 0), "is a negative weight")
    return weights


def _fill_weights(weight: np.ndarray, name: str) -> np.ndarray:
    filled = pd.DataFrame(weight).ffill(axis=1).bfill(axis=1).to_numpy()
    if unweighted := int(np.isnan(filled[:, 0]).sum()):
        log.warning("%d people have no '%s' in any year and get weight 0", unweighted, name)
    return np.nan_to_num(filled)
