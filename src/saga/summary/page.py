"""The page of a summary: its sentences, tables and charts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from saga.lives.population import EVERYONE, GROWTH
from saga.report.assumptions import in_words
from saga.report.charts import png, styled
from saga.report.content import Chart, Finding, Grid, Section
from saga.report.estimates import (
    HOW_TO_READ,
    about_people,
    beside,
    by_words,
    every_fifth,
    for_everyone,
    rows_by,
    said,
    scenario_lead,
    whom,
)
from saga.report.grids import decimals, number
from saga.report.rendering import render_page
from saga.summary import charts
from saga.summary.statistics import TITLES

type Tables = Mapping[str, pd.DataFrame]


def facts(assumptions: Mapping[str, Any]) -> dict[str, str]:
    year = assumptions["price_year"]
    money = {"Money": f"The panel's unit, in prices of {year}." if year else "The panel's unit."}
    words = about_people(assumptions) | money | in_words(assumptions)
    return words | {"Errors and empty cells": HOW_TO_READ}


@styled()
def summary_page(tables: Tables, assumptions: Mapping[str, Any]) -> str:
    by, lifetime, words = assumptions["by"], assumptions["lifetime"], facts(assumptions)
    first = lifetime["first_age"]
    lead = (
        f"This page describes {whom(assumptions)}. Lifetime earnings are the sum of a person's "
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
        [lead, *scenario_lead(words), words.pop("Errors and empty cells")],
        [*sections, Section("assumptions", "What the numbers rest on", facts=words)],
        findings=list(_findings(tables, assumptions)),
    )


def _findings(tables: Tables, assumptions: Mapping[str, Any]) -> Iterator[Finding]:
    rows = rows_by(pd.concat([tables["lifetime"], tables["inequality"]]), EVERYONE)
    sentences = said(
        rows,
        ("Mean lifetime earnings are {}.", "mean"),
        ("The median is {}.", "p50"),
        ("Four people in five earn between {} and {}.", "p10", "p90"),
    )
    yield Finding("Level", "lifetime", sentences)
    mean = rows.set_index("metric").loc["mean"]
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
        rows,
        ("The Gini is {}.", "gini"),
        ("The top tenth gets {}% of all lifetime earnings.", "top_10_share"),
        ("The bottom half gets {}%.", "bottom_50_share"),
        top_10_share=1,
        bottom_50_share=1,
    ):
        yield Finding("Inequality", "inequality", sentences)
    ages = rows_by(tables["by_age"], EVERYONE).pivot(index="age", columns="metric", values="value")
    living = ages["share_alive"] / ages["share_alive"].sum()
    imputed, forecast = ((ages[x] * living).sum() for x in ("share_imputed", "share_forecast"))
    sentence = (
        f"Of the years in these lifetimes, {100 - imputed - forecast:z.0f}% were observed, "
        f"{imputed:.0f}% are imputed and {forecast:.0f}% are forecast."
    )
    yield Finding("Evidence", "by_age", [sentence])


def _lifetime(table: pd.DataFrame, by: Sequence[str]) -> Section:
    grids = [
        for_everyone(table, TITLES),
        *(_beside(rows_by(table, x), x, ["mean", "p10", "p50", "p90"]) for x in by),
    ]
    drawn = []
    for name in by or [EVERYONE]:
        rows, cut = _labelled(table, name)
        medians = _listed(rows[rows["metric"] == "p50"])
        drawn.append(
            Chart(
                f"The spread of lifetime earnings{by_words(name)}",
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
    rows = rows_by(table, EVERYONE)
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
    grids = [
        for_everyone(table, TITLES),
        *(_beside(rows_by(table, name), name, shown) for name in by),
    ]
    drawn = []
    for name in by:
        rows, cut = _labelled(table[table["metric"] == "gini"], name)
        caption = f"At 0 everyone earns the same, and at 1 one person earns it all.{cut}"
        alt = f"The Gini: {_listed(rows)}."
        drawn.append(Chart(f"The Gini{by_words(name)}", caption, png(charts.ginis(rows)), alt))
    caption = "Inequality of lifetime earnings, among everyone and within each group."
    return Section("inequality", "Inequality", caption, grids, drawn)


def _profile(table: pd.DataFrame, x: str, by: Sequence[str]) -> Section:
    everyone, drawn = rows_by(table, EVERYONE), []
    for name in (EVERYONE, *by):
        rows, caption = rows_by(table, name), "Among the living."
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
            title = f"Earnings and employment by {x}{by_words(name).replace(' by', ' and')}"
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
    some = every_fifth(everyone, x)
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


def _beside(
    table: pd.DataFrame, key: str, names: Sequence[str], changes: Sequence[str] = GROWTH[1:]
) -> Grid:
    """Growth is shown for the metrics that it can move."""
    moved = {name: () if name.startswith(("share_", "employment")) else changes for name in names}
    return beside(table, key, TITLES, moved)


def _largest(rows: pd.DataFrame, by: str, most: int) -> tuple[pd.DataFrame, str]:
    """The groups that a chart has room for, and a sentence if that leaves any out."""
    people = rows.dropna(subset="value").groupby(by)["n"].max()
    cut = f" Only the {most} largest groups are drawn." * (len(people) > most)
    return rows[rows[by].isin(people.nlargest(most).index)], cut


def _labelled(table: pd.DataFrame, by: str) -> tuple[pd.DataFrame, str]:
    """Everyone, then the groups."""
    everyone = rows_by(table, EVERYONE).assign(label="Everyone")
    if by == EVERYONE:
        return everyone, ""
    rows, cut = _largest(rows_by(table, by), by, charts.MOST_ROWS)
    return pd.concat([everyone, rows.assign(label=rows[by].astype(str))]), cut


def _listed(rows: pd.DataFrame) -> str:
    digits, known = decimals(rows), rows.dropna(subset="value")
    figures = zip(known["label"], known["value"], known["metric"], strict=True)
    return (
        "; ".join(f"{label}, {number(x, digits[name])}" for label, x, name in figures) or "hidden"
    )
