"""Grids and words for the long tables of `lives.population`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population import EVERYONE, GROWTH
from saga.report.content import Grid
from saga.report.grids import decimals, number, pivot

HOW_TO_READ = (
    "Brackets hold standard errors for the sampling of people. They leave out any error of the "
    "model or its assumptions, so the columns headed Growth show how each figure changes if future "
    "wages grow by half a percentage point a year less or more. Cells that rest on fewer than "
    f"{LEAST_PEOPLE} people, or would reveal such a cell, are empty, and are gaps in the charts."
)

_CHANGES = dict(zip(GROWTH, ("Growth \u2212\u00bd point", "Growth +\u00bd point"), strict=True))
_DRAWS = {"draw_q0.05": "Draws, 5th percentile", "draw_q0.95": "Draws, 95th percentile"}


def about_people(assumptions: Mapping[str, Any]) -> dict[str, str]:
    people = f"{assumptions['people']:,}"
    if assumptions["weighted"]:
        people += f", whose weights sum to {assumptions['total_weight']:,.0f}"
    words = {
        "Data": assumptions["data"],
        "People": f"{people}. Not counted: {assumptions['outside_population']:,} who are outside "
        f"the population, and {assumptions['weightless']:,} with no weight.",
    }
    if by := assumptions["by"]:
        words["Groups"] = f"By {', '.join(by)}: each person's latest label, for their whole life."
    return words


def whom(assumptions: Mapping[str, Any]) -> str:
    wave = assumptions["population_wave"]
    people = f"the people present in {wave}" if wave else "everyone in the panel"
    return f"{people}, {'with their' if assumptions['weighted'] else 'without'} weights"


def scenario_lead(words: Mapping[str, str]) -> list[str]:
    """A scenario changes every figure, so it is named before any of them."""
    return [f"All figures are under a scenario. {words['Scenario']}"] if "Scenario" in words else []


def for_everyone(table: pd.DataFrame, titles: Mapping[str, str], draws: bool = False) -> Grid:
    """A line for each metric, if asked with its spread over `draws`."""
    rows = _with_parts(rows_by(table, EVERYONE), [*GROWTH, *(_DRAWS if draws else ())])
    parts = {"value": "Estimate"} | _CHANGES | _DRAWS
    labels = {"heading": {"metric": ""}, "metric": titles, "part": parts}
    return _signed(pivot(rows, ["metric"], "part", "Everyone", labels))


def beside(
    table: pd.DataFrame, key: str, titles: Mapping[str, str], changes: Mapping[str, Sequence[str]]
) -> Grid:
    """A line for each value of `key`. `changes` gives each metric its `GROWTH` columns."""
    rows = _with_parts(table[table["metric"].isin(changes)], GROWTH)
    headings = {
        f"{name} {part}": _CHANGES.get(part, titles[name])
        for name, parts in changes.items()
        for part in ("value", *parts)
    }
    if key in set(table["by"]):
        counts = table[table["metric"] == next(iter(changes))]
        counts = counts.assign(metric="n", part="value", value=counts["n"].astype(float), se=np.nan)
        rows, headings = pd.concat([counts, rows]), {"n value": "People"} | headings
    rows = rows.assign(line=rows[key].astype(str), part=rows["metric"] + " " + rows["part"])
    labels = {"heading": {"line": key.replace("_", " ").capitalize()}, "part": headings}
    return _signed(pivot(rows, ["line"], "part", f"B{by_words(key)[2:]}", labels, list(headings)))


def rows_by(table: pd.DataFrame, by: str) -> pd.DataFrame:
    return table[table["by"] == by]


def by_words(name: str) -> str:
    return "" if name == EVERYONE else f" by {name.replace('_', ' ')}"


def every_fifth(rows: pd.DataFrame, x: str) -> pd.DataFrame:
    """Of the ages or years, unless they are few."""
    return rows[(rows[x] % 5 == 0) | (rows[x].nunique() <= 15)]


def said(rows: pd.DataFrame, *sentences: Sequence[str], **digits: int) -> list[str]:
    """Each template filled with the metrics that follow it, unless one of them is not shown."""
    places, known = decimals(rows) | digits, rows.dropna(subset="value")
    text = {x: number(y, places[x]) for x, y in zip(known["metric"], known["value"], strict=True)}
    return [x.format(*map(text.get, names)) for x, *names in sentences if {*names} <= {*text}]


def _with_parts(table: pd.DataFrame, parts: Sequence[str]) -> pd.DataFrame:
    known = table.dropna(subset="value")
    added = (known.assign(part=x, value=known[x], se=np.nan, note="") for x in parts)
    errors = table["se"].mask(table["se"] <= 1e-9 * table["value"].abs())  # of what is certain
    return pd.concat([table.assign(part="value", se=errors), *added], ignore_index=True)


def _signed(grid: Grid) -> Grid:
    """Changes are greyed, and a rise gets its sign."""
    for k, column in enumerate(grid.columns):
        for row in grid.rows if column.title in _CHANGES.values() else ():
            rise = row[k].text[:1].isdigit() and bool(row[k].text.strip("0.,"))
            row[k] = replace(row[k], text="+" * rise + row[k].text, tone="quiet")
    return grid
