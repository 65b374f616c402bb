"""A block of simulated careers, turned into yearly revenue and outlay."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from saga.errors import SagaError
from saga.tax.arrays import Careers, Flows, LoanFlows, PensionFlows
from saga.tax.definition import PRICES, Definition
from saga.tax.people import People
from saga.tax.rules import settled
from saga.tax.series import Table, tables
from saga.tax.terms import ZERO, Values, value
from saga.tax.walk import LANES, Function, Walk

_FEW_PATHS = 32  # numpy is slow on a short innermost axis, so below this people lie innermost
_ACCOUNT = ("lending", "repayment", "balance", "write_off")


def flows(definition: Definition, functions: Mapping[str, Function], careers: Careers) -> Flows:
    count, working, paths = careers.earnings.shape
    series = tables(definition, careers.wage_level)
    everyone = People(definition, series, careers.birth_year, careers.columns)
    loan = everyone.loan_ages()
    first = min([careers.first_age, *loan[:1]])
    last = max(careers.first_age + working - 1, definition.last_age or 0, *loan[-1:])
    ages, scale = np.arange(first, last + 1), price_factor(definition, series, careers.price_year)

    names = ("revenue", "outlay", *(_ACCOUNT if definition.loan else ()))
    found = {name: _zeros(len(ages), count, paths) for name in names}
    claim_age = np.zeros((count, 1))
    step = max(math.ceil(count / max(round(count * paths / LANES), 1)), 1)
    for rows in (slice(start, start + step) for start in range(0, count, step)):
        columns = {name: column[rows] for name, column in careers.columns.items()}
        people = People(definition, series, careers.birth_year[rows], columns)
        walk = Walk(definition, functions, people)
        for k, (age, earnings, alive) in enumerate(_years(careers, rows, ages)):
            level = _price_level(people, age)
            earnings = earnings if earnings is ZERO else earnings * np.float64(level * scale)
            values, real = walk.year(age, earnings, alive), 1 / level
            for name, amount in _roles(definition, values, alive):
                if amount is not ZERO:
                    np.multiply(amount, real, out=found[name][k, rows], casting="same_kind")
        if definition.pension:
            claim_age[rows] = np.ceil(value(definition.pension.first_age, values))
    for name in names[:2]:
        if not np.isfinite(found[name].sum()):
            raise SagaError(f"the {name} is no number; look for a balance that grows without end")

    revenue, outlay, *account = (found[name].transpose(1, 0, 2) for name in names)
    first_year = (everyone.birth_year + claim_age)[:, 0].astype(np.int64)
    pension = PensionFlows(outlay, first_year) if definition.pension else None
    return Flows(ages, revenue, outlay, scale, LoanFlows(*account) if account else None, pension)


def price_factor(definition: Definition, series: Mapping[str, Table], year: int | None) -> float:
    """What turns the prices of `year` into those of the schedule's own."""
    if not (index := definition.indices.get(PRICES)):
        return 1.0
    if year is None:
        raise SagaError(
            "these rules are in each year's money, so they need the price year: "
            "the year whose prices the panel's earnings are in"
        )
    if not min(index.values) <= year <= max(definition.year, *index.values) + 10:
        raise SagaError(
            f"the price year is {year}, but the schedule's prices run from {min(index.values)} "
            f"to {max(index.values)}; add that year under indices.prices"
        )
    return float(series[PRICES].values[definition.year] / series[PRICES].values[year])


def _zeros(ages: int, people: int, paths: int) -> np.ndarray:
    """Ages lead in memory, so that a year is written in one piece and an empty one not at all."""
    if paths < _FEW_PATHS:
        return np.zeros((ages, paths, people), np.float32).swapaxes(1, 2)
    return np.zeros((ages, people, paths), np.float32)


def _price_level(people: People, age: int) -> Any:
    """(N, 1) against the schedule's year."""
    if PRICES not in people.definition.indices:
        return 1.0
    prices = people.tables[PRICES]
    return prices.at(people.birth_year, age) / prices.values[people.definition.year]


def _years(careers: Careers, rows: slice, ages: np.ndarray) -> Iterator[tuple[int, Any, Any]]:
    """Each age with its earnings and who is alive, as long as there is anything left to settle."""
    laid_out = np.asfortranarray if careers.earnings.shape[2] < _FEW_PATHS else np.ascontiguousarray
    last = None if careers.last_alive is None else laid_out(careers.last_alive[rows])
    first_death, last_death = (np.inf, np.inf) if last is None else (last.min(), last.max())
    for age in ages[ages <= max(last_death + 1, ages[0])].tolist():
        alive: Any = 1.0 if last is None or age <= first_death else (age <= last).astype(np.float64)
        working = 0 <= (column := age - careers.first_age) < careers.earnings.shape[1]
        earnings: Any = laid_out(careers.earnings[rows, column]) if working else ZERO
        yield age, earnings if working and earnings.any() else ZERO, alive


def _roles(definition: Definition, values: Values, alive: Any) -> Iterator[tuple[str, Any]]:
    taxes = _for_the_living([*settled(definition, values).values()], alive)
    benefits = _for_the_living([values[name] for name in definition.benefits], alive)
    if definition.loan:
        taxes, benefits = [*taxes, values["repayment"]], [*benefits, values["lending"]]
        yield from ((name, values[name]) for name in _ACCOUNT)
    for name, amounts in (("revenue", taxes), ("outlay", benefits)):
        if amounts:
            yield name, sum(amounts[1:], amounts[0])


def _for_the_living(amounts: list[Any], alive: Any) -> list[Any]:
    if not (amounts := [amount for amount in amounts if np.ndim(amount) or amount]):
        return []
    whole = sum(amounts[1:], amounts[0])
    return [whole * alive if np.ndim(alive) else whole]
