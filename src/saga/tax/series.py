"""Indices and dated parameters, laid out for every year."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from saga.config import MAX_AGE
from saga.tax.definition import (
    AGE,
    BIRTH_YEAR,
    LAST_YEAR,
    PRICES,
    WAGES,
    YEAR,
    Definition,
    Index,
    Parameter,
)
from saga.tax.rules import rounded

_KEYS = np.arange(LAST_YEAR + MAX_AGE + 1)


class Table(NamedTuple):
    by: str
    values: np.ndarray  # by year, birth year or age, from 0

    def at(self, birth_year: np.ndarray, age: int) -> np.ndarray:
        if self.by == AGE:
            return self.values[max(age, 0)]
        return self.values.take(birth_year if self.by == BIRTH_YEAR else birth_year + age)


def tables(definition: Definition, wage_level: Mapping[int, float] | None) -> dict[str, Table]:
    indices = {name: _index(index) for name, index in definition.indices.items()}
    if wage_level and (wages := definition.indices.get(WAGES)) and wages.follows_panel:
        indices[WAGES] = _following(wages, wage_level, indices.get(PRICES, np.ones(len(_KEYS))))
    found = {key: Table(key, _KEYS.astype(np.float64)) for key in (AGE, YEAR, BIRTH_YEAR)}
    found |= {name: Table(YEAR, values) for name, values in indices.items()}
    for name, parameter in definition.parameters.items():
        if parameter.fixed is None:
            found[name] = Table(parameter.by, _parameter(parameter, definition.year, indices))
    return found


def _index(index: Index) -> np.ndarray:
    dates, values = map(np.array, zip(*sorted(index.values.items()), strict=True))
    outside = _KEYS - _KEYS.clip(dates[0], dates[-1])
    table = np.exp(np.interp(_KEYS, dates, np.log(values))) * (1 + index.growth) ** outside
    table[dates] = values
    return table


def _following(wages: Index, level: Mapping[int, float], prices: np.ndarray) -> np.ndarray:
    """Wages that rise as the real wage level and prices do, in the later years that it covers."""
    table, factor = _index(wages), np.ones(len(_KEYS))
    for year in range(max(wages.values) + 1, len(_KEYS)):
        if year in level and year - 1 in level:
            rise = level[year] / level[year - 1] * prices[year] / prices[year - 1]
            factor[year] = rise / (1 + wages.growth)
    return table * factor.cumprod()


def _parameter(parameter: Parameter, year: int, indices: Mapping[str, np.ndarray]) -> np.ndarray:
    values = parameter.values if parameter.value is None else {year: parameter.value}
    dates, table = sorted(values), np.empty(len(_KEYS))

    def moved(date: int, keys: np.ndarray) -> np.ndarray:
        if not parameter.uprate:
            return np.full(len(keys), values[date])
        index, start = indices[parameter.uprate], parameter.unrounded.get(date, values[date])
        now, then = (np.minimum(x, parameter.until or len(_KEYS)) for x in (keys, date))
        rise = index[(now - parameter.lag).clip(0)] / index[then - parameter.lag]
        return np.where(now == then, values[date], rounded(start * rise, parameter.round))

    table[: dates[0]] = moved(dates[0], _KEYS[: dates[0]])
    for date, end in pairwise([*dates, len(_KEYS)]):
        table[date], table[date + 1 : end] = values[date], moved(date, _KEYS[date + 1 : end])
        if parameter.never_falls:
            table[date:end] = np.maximum.accumulate(table[date:end])
    return table
