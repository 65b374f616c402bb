"""Every rule for each row of a long table of careers."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from saga.config import MAX_AGE
from saga.errors import SagaError, suggest
from saga.tax.definition import (
    AGE,
    ALIVE,
    BIRTH_YEAR,
    EARNINGS,
    LAST_YEAR,
    PRICES,
    YEAR,
    Definition,
)
from saga.tax.flows import price_factor
from saga.tax.people import People
from saga.tax.series import tables
from saga.tax.terms import ZERO
from saga.tax.walk import LANES, Function, Walk

PERSON, PATH = "person_id", "path"


def apply(
    definition: Definition,
    functions: Mapping[str, Function],
    frame: pd.DataFrame,
    price_year: int | None,
) -> pd.DataFrame:
    for name in (PERSON, YEAR, EARNINGS, AGE if AGE in frame else BIRTH_YEAR):
        if name not in frame:
            raise SagaError(f"no column '{name}'; {suggest(name, map(str, frame.columns))}")
    year, earnings = _numbers(frame, YEAR, whole=True), _numbers(frame, EARNINGS)
    if BIRTH_YEAR in frame:
        age = year - _numbers(frame, BIRTH_YEAR, whole=True)
    else:
        age = _numbers(frame, AGE, whole=True)
    _refuse(frame, (age < 0) | (age > MAX_AGE), f"the age is not from 0 to {MAX_AGE}")
    _refuse(frame, (year < age) | (year - age > LAST_YEAR), "that is no year of birth")
    keys = [key for key in (PERSON, PATH) if key in frame]
    _refuse(frame, frame[keys].isna().any(axis=1).to_numpy(), f"{' or '.join(keys)} is empty")
    life = frame.groupby(keys, sort=False).ngroup().to_numpy()
    _refuse(frame, pd.Index(life * (MAX_AGE + 1) + age).duplicated(), "the year has two rows")

    born = _per_life(frame, life, BIRTH_YEAR, year - age)
    named = (column.column or name for name, column in definition.columns.items())
    columns = {
        name: _per_life(frame, life, name, _numbers(frame, name, empty=True))
        for name in named
        if name in frame
    }
    alive = _numbers(frame, ALIVE) != 0 if ALIVE in frame else np.full(len(frame), True)
    death = np.full(len(born), np.inf)
    np.minimum.at(death, life[~alive], age[~alive])
    alive = age < death[life]

    series = tables(definition, None)
    if price_year is not None and PRICES in definition.indices:
        prices, scale = series[PRICES].values, price_factor(definition, series, price_year)
        earnings = earnings * (scale * prices[year] / prices[definition.year])

    found = {name: np.empty(len(frame)) for name in definition.rules}
    slot = life // LANES * (MAX_AGE + 1) + age
    order = np.argsort(slot, kind="stable")
    for chunk, start in enumerate(range(0, len(born), LANES)):
        lanes = slice(start, start + LANES)
        people = People(definition, series, born[lanes], {k: x[lanes] for k, x in columns.items()})
        edges = np.searchsorted(slot, chunk * (MAX_AGE + 1) + np.arange(MAX_AGE + 2), sorter=order)
        by_age = [order[low:high] for low, high in pairwise(edges)]
        ages = [k for k, rows in enumerate(by_age) if len(rows)]
        walk, shape = Walk(definition, functions, people), people.birth_year.shape
        for k in range(min([ages[0], *people.loan_ages()[:1]]), ages[-1] + 1):
            rows, earned = by_age[k], np.zeros(shape)
            earned[life[rows] - start, 0] = earnings[rows] * alive[rows]
            living = (k < death[lanes, None]).astype(np.float64)
            values = walk.year(k, earned if earned.any() else ZERO, living)
            for name, column in found.items():
                column[rows] = np.broadcast_to(values[name], shape)[life[rows] - start, 0]
    for name in (*definition.taxes, *definition.credits, *definition.benefits):
        found[name] *= alive
    added = pd.DataFrame(found, frame.index, copy=False)
    return pd.concat([frame.drop(columns=list(found), errors="ignore"), added], axis=1)


def _numbers(
    frame: pd.DataFrame, name: str, *, whole: bool = False, empty: bool = False
) -> np.ndarray:
    values = pd.to_numeric(frame[name], errors="coerce").to_numpy(np.float64, na_value=np.nan)
    blank = frame[name].isna().to_numpy()
    _refuse(frame, blank & (not empty), f"{name} is empty; give a number, or leave the row out")
    _refuse(frame, ~blank & ~(np.abs(values) <= 1e15), f"{name} is not a number")
    if whole:
        _refuse(frame, values % 1 != 0, f"{name} is not a whole number")
    return values.astype(np.int64) if whole else values


def _per_life(frame: pd.DataFrame, life: np.ndarray, name: str, values: np.ndarray) -> np.ndarray:
    """The one value that a life has, which may stand in only some of its rows."""
    found, given = np.full(life.max(initial=-1) + 1, np.nan), ~np.isnan(values)
    found[life[given]] = values[given]
    _refuse(frame, given & (found[life] != values), f"{name} differs from the person's other rows")
    return found


def _refuse(frame: pd.DataFrame, wrong: np.ndarray, cause: str) -> None:
    if wrong.any():
        person, year = (frame[name].iloc[wrong.argmax()] for name in (PERSON, YEAR))
        raise SagaError(f"person {person}, year {year}: {cause}")
