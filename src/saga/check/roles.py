"""Guessing which column is the person, the year, the age and the earnings."""

import re
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from saga.check.profile import Candidate, load_together
from saga.config import MAX_AGE, PanelConfig
from saga.panel.reading import cells
from saga.panel.reading.doubts import names_part_of_year
from saga.panel.reading.layout import YEAR_NAMES, bare_name, has_short_year, split_year
from saga.panel.reading.suspects import looks_like_logs
from saga.panel.reading.table import Table

# Patterns for whole names without separators, best first.
_NAMES = {
    "person": [
        "personid",
        "(individual|indiv|pers|respondent|worker|case)(id|nr|no|number)?|person(nr|no|number)?"
        "|pidp?|l[oö]pnr|personnummer|pnr|idcode",
        "id",
    ],
    "year": ["year", YEAR_NAMES],
    "birth_year": [
        "birthyear",
        "(year|yr|date)(of)?birth|birth(yr|date)|born|byear|yob|dob|f[oö]delse[aå]r|fodar"
        "|geburtsjahr|gebjahr",
        "cohort",
    ],
    "age": ["age|[aå]lder|alter"],
    "earnings": [
        "earnings",
        ".*(?<!l)earn.*|.*(annual|real|total)earn.*|.*labou?rinc.*",
        ".*(wage|salary|arbetsink|l[oö]neink|lohn).*|l[oö]n|pay",
        "(log(10)?|ln|asinh|ihs)?(annual|gross|total)?(income|inc|inkomst|einkommen)",
    ],
    "weight": ["(survey|sample|sampling|person|p)?(weight|wgt|wt)|vikt|gewicht"],
}
_NOT_OWN = "spouse|partner|father|mother|parent|household|family|employer"
_ANY_PAY = "wage|pay|earn|inc|salary|l[oö]n|lohn"
_ANY_CENTURY = 1950  # to tell which names hold a year, whichever year that is


def candidates(table: Table, config: PanelConfig) -> list[Candidate]:
    """By names alone."""
    names = table.names
    long = any(_rank("year", name) is not None or name == config.columns.year for name in names)
    groups = {} if long else _yearly(names, config)
    yearly = {position for found in groups.values() for position in found}
    single = {name: [k] for k, name in enumerate(names) if name and k not in yearly}
    return [Candidate(name, found, table, config) for name, found in (single | groups).items()]


def _yearly(names: list[str], config: PanelConfig) -> dict[str, list[int]]:
    """The positions of each stem, if the table is wide."""
    for short_from in (_ANY_CENTURY, None):
        stems: dict[str, list[int]] = {}
        for position, name in enumerate(names):
            if found := split_year(name, short_from):
                stems.setdefault(found[0] or config.columns.earnings, []).append(position)
        stems = {stem: found for stem, found in stems.items() if len(found) > 1}
        pay = [
            names[position]
            for stem, found in stems.items()
            if stem == config.columns.earnings or _rank("earnings", stem) is not None
            for position in found
        ]
        # Two digits may number anything, and two years may be versions, as in isco1988.
        if any(map(has_short_year, pay)) if short_from else pay:
            return stems
    return stems if any(len(found) > 2 for found in stems.values()) else {}


def guess_roles(columns: list[Candidate]) -> dict[str, Candidate]:
    """Roles by name, then by contents. A role that two columns fit equally is left out."""
    roles: dict[str, Candidate] = {}

    def free() -> list[Candidate]:
        taken = {column.name for column in roles.values()}
        return [column for column in columns if column.name not in taken]

    def readable() -> list[Candidate]:
        load_together(columns)
        return [column for column in free() if len(column.sample)]

    def assign(role: str, fitting: Iterable[Candidate]) -> None:
        if len(found := list(fitting)) == 1:
            roles[role] = found[0]

    contested = set()
    for role in _NAMES:
        ranks = [(rank, c) for c in free() if (rank := _rank(role, c.name)) is not None]
        best = min((rank for rank, _ in ranks), default=None)
        assign(role, (c for rank, c in ranks if rank == best))
        if ranks and role not in roles:
            contested.add(role)

    wide = any(len(c.positions) > 1 for c in columns)
    if not wide and "year" not in roles:
        dated = sorted((c for c in readable() if c.median_year), key=lambda c: c.median_year or 0)
        if len(dated) <= (1 if "birth_year" in roles else 2):
            assign("year", dated[-1:])
    if not roles.keys() & {"age", "birth_year"}:
        assign("birth_year", (c for c in readable() if c.median_year))
    clock = None if wide else roles.get("year") or roles.get("age")
    if "person" not in roles and (wide or clock):
        load_together(columns)
        year = cells.to_codes(clock.column)[0] if clock else None
        assign("person", (c for c in readable() if _identifies(c, year)))
    if {"person", "year"} <= roles.keys() and not roles.keys() & {"age", "birth_year"}:
        assign("age", (c for c in readable() if _is_age(c, roles)))
    if "earnings" not in roles.keys() | contested:
        fitting = (c for c in readable() if wide == (len(c.positions) > 1))
        assign("earnings", filter(_is_money, fitting))
    if "earnings" not in roles.keys() | contested:
        assign("earnings", (c for c in free() if _is_part_of_pay(c.name)))
    if "birth_year" in roles and (wide or "year" in roles):
        roles.pop("age", None)
    return roles


def _rank(role: str, name: str) -> int | None:
    bare = bare_name(name)
    rank = next((k for k, names in enumerate(_NAMES[role]) if re.fullmatch(names, bare)), None)
    return rank if role != "earnings" or rank is None or _own_annual(name) else None


def _own_annual(name: str) -> bool:
    return not (re.search(_NOT_OWN, bare_name(name)) or names_part_of_year(name))


def _is_part_of_pay(name: str) -> bool:
    bare = bare_name(name)
    return bool(re.search(_ANY_PAY, bare) and not re.search(_NOT_OWN, bare)) and names_part_of_year(
        name
    )


def _identifies(column: Candidate, year: np.ndarray | None) -> bool:
    """No value occurs twice in a year, and in a long table values recur over the years."""
    if len(column.positions) > 1 or not column.whole:
        return False
    codes, labels = cells.to_codes(column.column)
    known = codes > 0
    if year is None:
        return 0 < int(known.sum()) == len(labels)
    pairs = pd.Index(codes[known].astype(np.int64) * (year.max() + 1) + year[known])
    return bool(known[year > 0].all() and 1.5 * len(labels) <= known.sum() and pairs.is_unique)


def _is_age(column: Candidate, roles: dict[str, Candidate]) -> bool:
    """It starts at a working age and rises by one a year, which experience does only in part."""
    values = column.numbers
    if values is None or not len(values) or values.min() < 10 or values.max() > MAX_AGE:
        return False
    with suppress(cells.CellError):
        year = cells.to_years(roles["year"].column, short_from=_ANY_CENTURY)
        born = pd.Series(year - cells.to_numbers(column.column, ".,"))
        by_person = born.groupby(cells.to_codes(roles["person"].column)[0])
        return bool((by_person.max() - by_person.min()).max() <= 1)
    return False


def _is_money(column: Candidate) -> bool:
    values = column.numbers
    if values is None or not (values > 0).any() or not _own_annual(column.name):
        return False
    varied = column.distinct >= min(100, len(values) / 2)
    large = np.median(values[values > 0]) > 1000
    return varied and (large or looks_like_logs(values, column.name)) and not column.median_year
