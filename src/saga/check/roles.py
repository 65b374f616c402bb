"""Guessing which column is the person, the year, the age and the earnings."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from saga.config import MAX_AGE, PanelConfig
from saga.config.panel import plain_name
from saga.panel import cells
from saga.panel.layout import split_year
from saga.panel.suspects import looks_like_logs
from saga.panel.table import ColumnAt, Table

_SAMPLE = 100_000
# Patterns for whole names without separators, best first.
_NAMES = {
    "person": [
        "personid",
        "(individual|indiv|pers|respondent|worker|case)(id|nr|no|number)?|person(nr|no|number)?"
        "|pidp?|l[oö]pnr|personnummer|pnr|idcode",
        "id",
    ],
    "year": ["year", "(calendar|income|tax|survey|s)year|yr|[aå]r|inkomst[aå]r|jahr|ann[eé]e"],
    "birth_year": [
        "birthyear",
        "(year|yr|date)(of)?birth|birth(yr|date)|born|byear|yob|dob|f[oö]delse[aå]r|fodar"
        "|geburtsjahr|gebjahr",
        "cohort",
    ],
    "age": ["age|[aå]lder|alter"],
    "earnings": [
        "earnings",
        ".*(?<!l)earn.*|.*labou?rinc.*",
        ".*(wage|salary|arbetsink|l[oö]neink|lohn).*|l[oö]n|pay",
        "(log|ln)?(annual|gross|total)?(income|inc|inkomst|einkommen)",
    ],
    "weight": ["(survey|sample|sampling|person|p)?(weight|wgt|wt)|vikt|gewicht"],
}
_NOT_OWN_ANNUAL = "spouse|partner|father|mother|parent|household|family|employer|hour|week|month"


@dataclass(frozen=True)
class Candidate:
    """A column, or the yearly columns of a wide table under their common stem."""

    name: str
    positions: list[int]
    numbers: np.ndarray | None  # a sample of the known values; None for text
    median_year: float | None  # None unless every value is a year or a date
    distinct: int
    labelled: bool

    @property
    def whole(self) -> bool:
        return self.numbers is None or not (self.numbers % 1).any()


def candidates(table: Table, column_at: ColumnAt, config: PanelConfig) -> list[Candidate]:
    stems: dict[str, list[int]] = {}
    for position, name in enumerate(table.names):
        if found := split_year(name):
            stems.setdefault(found[0] or config.columns.earnings, []).append(position)
    long = any(
        _rank("year", name) is not None or name == config.columns.year for name in table.names
    )
    # Two years may be versions of a classification, as in isco1988 and isco2008.
    long |= not any(len(k) > 2 or _rank("earnings", s) is not None for s, k in stems.items())
    groups = {stem: found for stem, found in stems.items() if len(found) > 1 and not long}
    yearly = {position for found in groups.values() for position in found}
    single = {name: [k] for k, name in enumerate(table.names) if name and k not in yearly}
    marks = config.decimal or table.decimal_marks
    profiles = []
    for name, positions in (single | groups).items():
        sample = pd.concat(_sample(column_at(k), _SAMPLE // len(positions)) for k in positions)
        missing = config.missing_codes(name)
        numbers = median_year = None
        with suppress(cells.CellError):
            numbers = cells.to_numbers(sample, marks, missing)
            numbers = numbers[~np.isnan(numbers)]
        with suppress(cells.CellError):
            years = cells.to_years(sample, missing)
            median_year = float(np.median(years[years > 0])) if years.any() else None
        codes = cells.to_codes(sample, missing)[1]
        labelled = positions[0] in table.value_labels or codes.str.match(r"0\d").any()
        profiles.append(Candidate(name, positions, numbers, median_year, len(codes), labelled))
    return profiles


def _sample(column: pd.Series, size: int) -> pd.Series:
    sample = column if len(column) <= size else column.sample(size, random_state=0)
    return sample.astype("str") if sample.dtype == object and _nested(sample) else sample


def _nested(column: pd.Series) -> bool:
    return any(isinstance(cell, list | dict | np.ndarray) for cell in column)


def guess_roles(columns: list[Candidate], column_at: ColumnAt) -> dict[str, Candidate]:
    """Roles by name, then by contents. A role that two columns fit equally is left out."""
    roles: dict[str, Candidate] = {}

    def free() -> list[Candidate]:
        return [c for c in columns if c.name not in {taken.name for taken in roles.values()}]

    def assign(role: str, fitting: Iterable[Candidate]) -> None:
        if role not in roles and len(found := list(fitting)) == 1:
            roles[role] = found[0]

    contested = set()
    for role in _NAMES:
        ranks = [(rank, c) for c in free() if (rank := _rank(role, c.name)) is not None]
        assign(role, (c for rank, c in ranks if rank == min(rank for rank, _ in ranks)))
        if ranks and role not in roles:
            contested.add(role)

    wide = any(len(c.positions) > 1 for c in columns)
    dated = sorted((c for c in free() if c.median_year), key=lambda c: c.median_year or 0)
    if not wide and len(dated) <= (1 if "birth_year" in roles else 2):
        assign("year", dated[-1:])
    if "age" not in roles:
        assign("birth_year", (c for c in free() if c.median_year))
    if wide:
        assign("person", (c for c in free() if _identifies(c, column_at, None)))
    elif "year" in roles and not {"person", "birth_year"} <= roles.keys():
        year = cells.to_codes(column_at(roles["year"].positions[0]))[0]
        assign("person", (c for c in free() if _identifies(c, column_at, year)))
        if "person" in roles and "birth_year" not in roles:
            assign("age", (c for c in free() if _is_age(c, roles, column_at)))
    if "earnings" not in contested:
        assign("earnings", (c for c in free() if _is_money(c) and wide == (len(c.positions) > 1)))
    if "birth_year" in roles:
        roles.pop("age", None)
    return roles


def _rank(role: str, name: str) -> int | None:
    bare = re.sub(r"[\W_]", "", plain_name(name))
    if role == "earnings" and re.search(_NOT_OWN_ANNUAL, bare):
        return None
    return next((k for k, names in enumerate(_NAMES[role]) if re.fullmatch(names, bare)), None)


def _identifies(column: Candidate, column_at: ColumnAt, year: np.ndarray | None) -> bool:
    """No value occurs twice in a year, and in a long table values recur over the years."""
    if len(column.positions) > 1 or not column.whole:
        return False
    codes, labels = cells.to_codes(column_at(column.positions[0]))
    known = codes > 0
    if year is None:
        return 0 < int(known.sum()) == len(labels)
    pairs = pd.Index(codes[known].astype(np.int64) * (year.max() + 1) + year[known])
    return bool(known[year > 0].all() and 1.5 * len(labels) <= known.sum() and pairs.is_unique)


def _is_age(column: Candidate, roles: dict[str, Candidate], column_at: ColumnAt) -> bool:
    """It starts at a working age and rises by one a year, which experience does only in part."""
    values = column.numbers
    if values is None or not len(values) or values.min() < 10 or values.max() > MAX_AGE:
        return False
    try:
        year = cells.to_years(column_at(roles["year"].positions[0]))
        born = pd.Series(year - cells.to_numbers(column_at(column.positions[0]), ".,"))
    except cells.CellError:
        return False
    by_person = born.groupby(cells.to_codes(column_at(roles["person"].positions[0]))[0])
    return bool((by_person.max() - by_person.min()).max() <= 1)


def _is_money(column: Candidate) -> bool:
    values = column.numbers
    if values is None or column.median_year or not (values > 0).any():
        return False
    if re.search(_NOT_OWN_ANNUAL, plain_name(column.name)):
        return False
    varied = column.distinct >= min(100, len(values) / 2)
    return varied and (np.median(values[values > 0]) > 1000 or looks_like_logs(values, column.name))
