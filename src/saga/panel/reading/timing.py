"""Working out each row's calendar year, and each person's year of birth."""

import numpy as np
import pandas as pd

from saga.config import MAX_AGE
from saga.panel.reading import cells
from saga.panel.reading.doubts import about_century
from saga.panel.reading.rows import Rows

_AGE_SLIP = 2  # surveys record age at the interview, so year minus age wobbles
_IMPLAUSIBLE = f"does not give an age from 0 to {MAX_AGE}"


def read_years(rows: Rows) -> np.ndarray:
    """Each row's year. 0: it follows from ages, and this person has none."""
    if rows.layout.undated:
        return _years_from_ages(rows)
    year = years_in(rows, rows.config.columns.year)
    rows.check(rows.config.columns.year, year > 0, "is not a four-digit year")
    return year


def read_birth_years(rows: Rows, person: np.ndarray, year: np.ndarray, people: int) -> np.ndarray:
    """(N,) from each person's earliest row that has one, so no later row can reach a forecast.

    0: no row has one.
    """
    layout, config = rows.layout, rows.config
    if name := layout.birth_year:
        born = years_in(rows, name, latest=int(year.max()))
        known = (born > 0) & (year > 0)
    else:
        name = layout.age
        age = _ages(rows, name)
        known = ~np.isnan(age)
        then = layout.age_year if layout.yearly and layout.age_year else year
        born = np.where(known, then - age, 0).astype(np.int16)
    problem = _IMPLAUSIBLE
    if layout.birth_year and config.two_digit_years_from:
        problem += f" with panel.two_digit_years_from at {config.two_digit_years_from}"
    rows.check(name, ~known | ((year >= born) & (year - born <= MAX_AGE)), problem)

    first = known & (year == least_by_person(person[known], year[known], people)[person])
    birth_year = least_by_person(person[first], born[first], people)
    agrees = np.abs(born - birth_year[person]) <= (0 if layout.birth_year else _AGE_SLIP)
    rows.check(name, ~known | agrees, "contradicts the person's first row")
    return birth_year.astype(np.int64)


def least_by_person(person: np.ndarray, year: np.ndarray, people: int) -> np.ndarray:
    """(N,) each person's earliest of these years; 0 for a person who has none."""
    least = np.full(people, cells.LAST_YEAR + 1, year.dtype)
    np.minimum.at(least, person, year)
    least[least > cells.LAST_YEAR] = 0
    return least


def years_in(rows: Rows, name: str, latest: int | None = None) -> np.ndarray:
    config = rows.config
    missing = () if name == config.columns.year else config.missing_codes(name)

    def parse(column: pd.Series) -> np.ndarray:
        try:
            return cells.to_years(column, missing, config.two_digit_years_from)
        except cells.ShortYears as error:
            fault = rows.fault(name, error.position, str(error))
            raise about_century(str(fault), error.years, latest, error.dates) from None

    return rows.parse(name, parse)


def _ages(rows: Rows, name: str) -> np.ndarray:
    age = np.floor(rows.numbers(name))
    rows.check(name, ~((age < 0) | (age > MAX_AGE)), _IMPLAUSIBLE)
    return age


def _years_from_ages(rows: Rows) -> np.ndarray:
    name, born_in = rows.layout.age, rows.layout.birth_year
    person, age = rows.people()[0], _ages(rows, name)
    youngest = pd.Series(age).groupby(person).transform("min").to_numpy()
    rows.check(name, ~np.isnan(age) | np.isnan(youngest), "leaves the row without a year")
    if born_in:
        stated = pd.Series(years_in(rows, born_in)).replace(0, np.nan)
        born = stated.groupby(person).transform("min").to_numpy()
        rows.notes.append(f"each row's year is '{born_in}' plus '{name}'")
    else:
        born = rows.layout.age_year - youngest
        rows.notes.append(f"each person's first row is taken to be from {rows.layout.age_year}")
    year = born + age
    rows.check(name, ~(year > cells.LAST_YEAR), f"gives a year after {cells.LAST_YEAR}")
    return np.nan_to_num(year).astype(np.int16)
