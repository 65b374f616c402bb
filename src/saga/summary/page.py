"""The page of a summary: its sentences, tables and charts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population import GROWTH
from saga.report.assumptions import in_words
from saga.report.charts import png, styled
from saga.report.content import Chart, Finding, Grid, Section
from saga.report.grids import decimals, number, pivot
from saga.report.rendering import render_page
from saga.summary import charts
from saga.summary.statistics import EVERYONE, TITLES

type Tables = Mapping[str, pd.DataFrame]

_CHANGES = dict(zip(GROWTH, ("Growth \u2212\u00bd point", "Growth +\u00bd point"), strict=True))
_HOW_TO_READ = (
    "Brackets hold standard errors for the sampling of people. They leave out any error of the "
    "model or its assumptions, so the columns headed Growth show how each figure changes if future "
    "wages grow by half a percentage point a year less or more. Cells that rest on fewer than "
    f"{LEAST_PEOPLE} people, or would reveal such a cell, are empty, and are gaps in the charts."
)


def facts(assumptions: Mapping[str, Any]) -> dict[str, str]:
    people = f"{assumptions['people']:,}"
    if assumptions["weighted"]:
        people += f", whose weights sum to {assumptions['total_weight']:,.0f}"
    year = assumptions["price_year"]
    words = {
        "Data": assumptions["data"],
        "People": f"{people}. Not counted: {assumptions['outside_population']:,} who are outside "
        f"the population, and {assumptions['weightless']:,} with no weight.",
        "Money": f"The panel's unit, in prices of {year}." if year else "The panel's unit.",
    }
    if by := assumptions["by"]:
        words["Groups"] = f"By {', '.join(by)}: each person's latest label, for their whole life."
    return words | in_words(assumptions) | {"Errors and empty cells": _HOW_TO_READ}


@styled()
def summary_page(tables: Tables, assumptions: Mapping[str, Any]) -> str:
    by, lifetime, words = assumptions["by"], assumptions["lifetime"], facts(assumptions)
    wave, first = assumptions["population_wave"], lifetime["first_age"]
    whom = f"the people present in {wave}" if wave else "everyone in the panel"
    weights = "with their weights" if assumptions["weighted"] else "without weights"
    lead = (
        f"This page describes {whom}, {weights}. Lifetime earnings are the sum of a person's "
        f"earnings at ages {first} to {lifetime['last_age']}, in the panel's unit of money, "
        f"discounted at {lifetime['discount_rate']:.2%} a year to age {first}. Years that the "
        f"panel does not show are simulated. {words['Survival']}"
    )
    sections = [
        _lifetime(tables["lifetime"], by),
        _deciles(tables["deciles"]),
        _inequality(tables["inequality"], by),
        _profile(tables["by_age"], "age", by),
        _profile(tables["by_year"], "year", by),
    ]
    sections = [
        replace(x, notes=[f"Every row is in {x.name}.csv and summary.xlsx."]) for x in sections
    ]
    return render_page(
        "Lifetime earnings",
        f"{assumptions['data']}; {assumptions['people']:,} people",
        [lead, words.pop("Errors and empty cells")],
        [*sections, Section("assumptions", "What the numbers rest on", facts=words)],
        findings=list(_findings(tables, assumptions)),
    )


def _findings(tables: Tables, assumptions: Mapping[str, Any]) -> Iterator[Finding]:
    rows = _of(pd.concat([tables["lifetime"], tables["inequality"]]), EVERYONE)
    digits, found = decimals(rows), rows.dropna(subset="value").set_index("metric")
    digits |= {"top_10_share": 1, "bottom_50_share": 1}
    text = {name: number(value, digits[name]) for name, value in found["value"].items()}

    def said(*sentences: tuple[str, ...]) -> list[str]:
        """Those whose figures are all shown."""
        return [x.format(*map(text.get, names)) for x, *names in sentences if {*names} <= {*text}]

    sentences = said(
        ("Mean lifetime earnings are {}.", "mean"),
        ("The median is {}.", "p50"),
        ("Four people in five earn between {} and {}.", "p10", "p90"),
    )
    yield Finding("Level", "lifetime", sentences)
    mean = found.loc["mean"]
    if mean["value"] > 0:
        error, slower, faster = (100 * mean[x] / mean["value"] for x in ("se", *GROWTH))
        after = assumptions["last_year_of_known_wage_level"]
        sentences = [
            f"The standard error of the mean is {error:.1f}% of it.",
            f"Half a point less wage growth a year after {after} would lower the mean by "
            f"{-slower:z.1f}%, and half a point more would raise it by {faster:z.1f}%.",
        ]
        yield Finding("Uncertainty", "lifetime", sentences)
    if sentences := said(
        ("The Gini is {}.", "gini"),
        ("The top tenth gets {}% of all lifetime earnings.", "top_10_share"),
        ("The bottom half gets {}%.", "bottom_50_share"),
    ):
        yield Finding("Inequality", "inequality", sentences)
    ages = _of(tables["by_age"], EVERYONE).pivot(index="age", columns="metric", values="value")
    living = ages["share_alive"] / ages["share_alive"].sum()
    imputed, forecast = ((ages[x] * living).sum() for x in ("share_imputed", "share_forecast"))
    sentence = (
        f"Of the years in these lifetimes, {100 - imputed - forecast:z.0f}% were observed, "
        f"{imputed:.0f}% are imputed and {forecast:.0f}% are forecast."
    )
    yield Finding("Evidence", "by_age", [sentence])


def _lifetime(table: pd.DataFrame, by: Sequence[str]) -> Section:
    grids = [
        _everyone(table),
        *(_beside(_of(table, x), x, ["mean", "p10", "p50", "p90"]) for x in by),
    ]
    drawn = []
    for name in by or [EVERYONE]:
        rows, cut = _labelled(table, name)
        medians = _listed(rows[rows["metric"] == "p50"])
        drawn.append(
            Chart(
                f"The spread of lifetime earnings{_by(name)}",
                "Bars span the middle half and the middle four fifths of people, in groups that "
                f"are large enough to show them.{cut}",
                png(charts.ranges(rows)),
                f"Ranges of lifetime earnings. Medians: {medians}.",
            )
        )
    caption = (
        "Each figure is computed within one simulated life for everyone, and then averaged over "
        "such draws, so it includes the differences that luck makes."
    )
    return Section("lifetime", "Distribution", caption, grids, drawn)


def _deciles(table: pd.DataFrame) -> Section:
    rows = _of(table, EVERYONE)
    shares = _listed(rows[rows["metric"] == "share"].assign(label=rows["decile"]))
    chart = Chart(
        "Lifetime earnings by decile",
        "Above each bar is the decile's share of all lifetime earnings.",
        png(charts.deciles(rows)),
        f"Mean lifetime earnings by decile. Shares of the total, in percent: {shares}.",
    )
    caption = "Tenths of the population, ranked by lifetime earnings anew in each draw."
    grid = _beside(rows, "decile", ["mean", "share"], GROWTH)
    return Section(
        "deciles", "Deciles", caption, [grid], [chart] * rows["value"].notna().any().item()
    )


def _inequality(table: pd.DataFrame, by: Sequence[str]) -> Section:
    shown = ["gini", "top_10_share", "bottom_50_share", "p90_p10"]
    grids = [_everyone(table), *(_beside(_of(table, name), name, shown) for name in by)]
    drawn = []
    for name in by:
        rows, cut = _labelled(table[table["metric"] == "gini"], name)
        caption = f"At 0 everyone earns the same, and at 1 one person earns it all.{cut}"
        alt = f"The Gini: {_listed(rows)}."
        drawn.append(Chart(f"The Gini{_by(name)}", caption, png(charts.ginis(rows)), alt))
    caption = "Inequality of lifetime earnings, among everyone and within each group."
    return Section("inequality", "Inequality", caption, grids, drawn)


def _profile(table: pd.DataFrame, x: str, by: Sequence[str]) -> Section:
    everyone, drawn = _of(table, EVERYONE), []
    for name in (EVERYONE, *by):
        rows, caption = _of(table, name), "Among the living."
        if name == EVERYONE:
            caption += " Wage growth moves earnings, but not employment."
        else:
            rows, cut = _largest(
                rows, name, len(rows) if name == "birth_year" else charts.MOST_LINES
            )
            banded = rows[name].nunique() <= charts.MOST_BANDS
            caption += " Bands are 95% intervals for the sampling of people." * banded + cut
        earnings = rows[rows["metric"] == "mean_earnings"].dropna(subset="value")
        if len(earnings):
            peak = earnings.loc[earnings["value"].idxmax()]
            group = "" if name == EVERYONE else f", for {peak[name]}"
            title = f"Earnings and employment by {x}{_by(name).replace(' by', ' and')}"
            alt = f"{title}. Mean earnings are highest at {x} {peak[x]}{group}."
            drawn.append(Chart(title, caption, png(charts.profile(rows, x, name)), alt))
    drawn.append(
        Chart(
            f"What the figures by {x} rest on",
            "Imputed years lie before a person's forecast origin, and forecast years after it.",
            png(charts.sources(everyone, x)),
            f"Shares of observed, imputed and forecast earnings by {x}, as in the table above.",
        )
    )
    some = everyone[(everyone[x] % 5 == 0) | (everyone[x].nunique() <= 15)]
    grid = _beside(some, x, list(some["metric"].unique()))
    caption = "Employed means having any earnings in the year. Earnings are not discounted."
    if x == "year":
        caption += (
            " A year holds only those of this population who are within the lifetime's ages, and "
            "nobody joins it, so these are no figures for the whole economy: early years show the "
            "young, and late years the old."
        )
    return Section(
        f"by_{x}", "By age" if x == "age" else "By calendar year", caption, [grid], drawn
    )


def _everyone(table: pd.DataFrame) -> Grid:
    """A line for each metric."""
    rows = _with_changes(_of(table, EVERYONE), GROWTH)
    labels = {"heading": {"metric": ""}, "metric": TITLES, "part": {"value": "Estimate"} | _CHANGES}
    return _signed(pivot(rows, ["metric"], "part", "Everyone", labels))


def _beside(
    table: pd.DataFrame, key: str, names: Sequence[str], changes: Sequence[str] = GROWTH[1:]
) -> Grid:
    """A line for each value of `key`. Growth is shown for the metrics that it can move."""
    rows = _with_changes(table[table["metric"].isin(names)], changes)
    headings = {
        f"{name} {part}": _CHANGES.get(part, TITLES[name])
        for name in names
        for part in ("value", *(() if name.startswith(("share_", "employment")) else changes))
    }
    if key in set(table["by"]):
        counts = table[table["metric"] == names[0]]
        counts = counts.assign(metric="n", part="value", value=counts["n"].astype(float), se=np.nan)
        rows, headings = pd.concat([counts, rows]), {"n value": "People"} | headings
    rows = rows.assign(line=rows[key].astype(str), part=rows["metric"] + " " + rows["part"])
    labels = {"heading": {"line": key.replace("_", " ").capitalize()}, "part": headings}
    title = "Everyone" if set(table["by"]) == {EVERYONE} else _by(key).strip().replace("b", "B", 1)
    return _signed(pivot(rows, ["line"], "part", title, labels, list(headings)))


def _with_changes(table: pd.DataFrame, changes: Sequence[str]) -> pd.DataFrame:
    known = table.dropna(subset="value")
    added = (known.assign(part=x, value=known[x], se=np.nan, note="") for x in changes)
    errors = table["se"].mask(table["se"] <= 1e-9 * table["value"].abs())  # of what is certain
    return pd.concat([table.assign(part="value", se=errors), *added], ignore_index=True)


def _signed(grid: Grid) -> Grid:
    """Changes are greyed, and a rise gets its sign."""
    for k, column in enumerate(grid.columns):
        for row in grid.rows if column.title in _CHANGES.values() else ():
            rise = row[k].text[:1].isdigit() and bool(row[k].text.strip("0.,"))
            row[k] = replace(row[k], text="+" * rise + row[k].text, tone="quiet")
    return grid


def _of(table: pd.DataFrame, by: str) -> pd.DataFrame:
    return table[table["by"] == by]


def _by(name: str) -> str:
    return "" if name == EVERYONE else f" by {name.replace('_', ' ')}"


def _largest(rows: pd.DataFrame, by: str, most: int) -> tuple[pd.DataFrame, str]:
    """The groups that a chart has room for, and a sentence if that leaves any out."""
    people = rows.dropna(subset="value").groupby(by)["n"].max()
    cut = f" Only the {most} largest groups are drawn." * (len(people) > most)
    return rows[rows[by].isin(people.nlargest(most).index)], cut


def _labelled(table: pd.DataFrame, by: str) -> tuple[pd.DataFrame, str]:
    """Everyone, then the groups."""
    everyone = _of(table, EVERYONE).assign(label="Everyone")
    if by == EVERYONE:
        return everyone, ""
    rows, cut = _largest(_of(table, by), by, charts.MOST_ROWS)
    return pd.concat([everyone, rows.assign(label=rows[by].astype(str))]), cut


def _listed(rows: pd.DataFrame) -> str:
    digits, known = decimals(rows), rows.dropna(subset="value")
    figures = zip(known["label"], known["value"], known["metric"], strict=True)
    return (
        "; ".join(f"{label}, {number(x, digits[name])}" for label, x, name in figures) or "hidden"
    )
