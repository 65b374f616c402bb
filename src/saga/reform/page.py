"""The report of a comparison: its sentences, tables and charts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from saga.lives.population import EVERYONE, GROWTH, NUMBERS
from saga.reform.charts import BANDS, decile_chart, flow_chart
from saga.reform.metrics import TOTALS, main_rate, titles
from saga.reform.schedules import BASELINE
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
from saga.report.rendering import render_markdown, render_page
from saga.tax import Schedule

_ONLY_THESE_COHORTS = (
    "Totals cover only the panel's cohorts. Nobody joins later, so they are no figures for the "
    "whole economy: early years show the young, and late years the old."
)
_DEFINITIONS = {
    "average_rate": "Total tax over total earnings, both as present values.",
    "mean_pension": "The mean among those who get one, in constant prices.",
    "replacement_rate": "Among those who live to claim, the total of first years' pensions over "
    "the total of their mean earnings in earlier years with any, both in constant prices.",
    "share_lost": "The part of lending that repayments do not make up for, as present values. It "
    "is negative where the interest that is paid exceeds the discount rate.",
    "winners": "They are at least one unit of money better off over their lifetime, and losers "
    "as much worse off.",
}


class Report:
    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        schedules: Mapping[str, Schedule],
        assumptions: Mapping[str, Any],
    ) -> None:
        self.schedules, self.given = schedules, assumptions
        self._titles = titles(schedules[BASELINE].kind)
        self._large = tables["summary"].query("metric in @TOTALS")["value"].abs().max() >= 1e9
        self.tables = {k: _in_millions(x) if self._large else x for k, x in tables.items()}
        self._titles |= {name: f"{self._titles[name]}, millions" for name in TOTALS if self._large}

    @styled()
    def html(self) -> str:
        charts = dict(self._charts())
        sections = [replace(x, charts=charts.get(x.name, ())) for x in self._sections()]
        data = f"{self.given['data']}; {self.given['people']:,} people"
        findings = list(self._findings())
        return render_page(
            self._title, data, self._lead, sections, verdict=self._warning, findings=findings
        )

    def markdown(self) -> str:
        lead = [self._warning, *self._lead] if self._warning else self._lead
        return render_markdown(self._title, lead, self._sections())

    @property
    def facts(self) -> dict[str, str]:
        given, summary = self.given, self.tables["summary"]
        prices = f", in prices of {given['price_year']}" if given["price_year"] else ""
        words = {"Unit": self._warning} if self._warning else {}
        words |= about_people(given) | {
            "Money": f"Results are in {given['unit']}. One unit of earnings in the panel is taken "
            f"to be {given['earnings_scale']:g} {self.schedules[BASELINE].currency}{prices}.",
        }
        words |= in_words(given) | {"Discounting": self._discounting}
        if derived := given["derived"]:
            words["Length of lives"] = " ".join(derived)
        if columns := given["columns"]:
            words["Columns"] = f"The schedule reads each person's latest {', '.join(columns)}."
        words["Totals"] = _ONLY_THESE_COHORTS + " Only the living pay or are paid."
        if all(schedule.memoryless for schedule in self.schedules.values()):
            words["A fixed schedule"] = (
                "Every year, observed or simulated, is taxed as if the schedule applied then. Its "
                "thresholds keep pace with prices, not with wages. Where real wages grow, people "
                "drift into higher brackets and average rates rise without any reform."
            )
        words |= {self._titles[x]: y for x, y in _DEFINITIONS.items() if x in {*summary["metric"]}}
        words["Draws"] = (
            "One path of everyone is a draw of the population. Each figure is computed within a "
            "draw and then averaged, and the spread over draws is these people's luck. The "
            "baseline and every reform use the same paths: behaviour does not respond."
        )
        return words | {"Errors and empty cells": HOW_TO_READ}

    @property
    def _title(self) -> str:
        return f"Lifetimes under {self.schedules[BASELINE].name}"

    @property
    def _warning(self) -> str:
        return f"Check the unit. {self.given['warning']}" if self.given["warning"] else ""

    @property
    def _discounting(self) -> str:
        lifetime = self.given["lifetime"]
        return (
            f"Present values are at a real {lifetime['discount_rate']:.2%} a year. Revenue and "
            f"outlay are totals over whole lives, valued in {self.given['value_year']}, the value "
            "year. Lifetime sums per person, and total tax, are valued at each person's own age "
            f"{lifetime['first_age']}."
        )

    @property
    def _lead(self) -> list[str]:
        words = in_words(self.given)
        first = f"This report describes {whom(self.given)}. Money is in {self.given['unit']}."
        return [
            " ".join([first, self._discounting, words["Survival"], *self.given["derived"]]),
            *scenario_lead(words),
            HOW_TO_READ,
        ]

    def _findings(self) -> Iterator[Finding]:
        year, money = self.given["value_year"], "{} million" if self._large else "{}"
        for name, rows in self._scenarios("summary"):
            rates = dict.fromkeys(rows.loc[rows["unit"].str.startswith("percent"), "metric"], 1)
            if name == BASELINE:
                sentences = [
                    (f"Revenue over whole lives is worth {money} in {year}.", "revenue"),
                    (f"Outlay is worth {money}.", "outlay"),
                    (f"From {year} on, net revenue is worth {money}.", "future_net_revenue"),
                    ("Tax takes {}% of lifetime earnings.", "average_rate"),
                ]
            else:
                sentences = [
                    (
                        f"From {year} on, net revenue changes by {money}.",
                        "future_net_revenue_change",
                    )
                ]
            found = said(
                rows,
                *sentences,
                ("The first year's pension replaces {}% of earlier earnings.", "replacement_rate"),
                ("{}% of lending is lost.", "share_lost"),
                ("{}% of borrowers repay in full.", "repaid_in_full"),
                ("{}% of people gain, and {}% lose.", "winners", "losers"),
                **rates,
            )
            yield Finding(_heading(name), "summary", found or ["Too few people are affected."])

    def _sections(self) -> list[Section]:
        by = self.given["by"]
        everyone = [
            replace(for_everyone(rows, self._titles, True), title=_heading(x))
            for x, rows in self._scenarios("summary")
        ]
        ranked = "Tenths of the population, ranked by lifetime earnings before tax in each draw."
        sections = [
            Section("summary", "Everyone", "Figures for whole lives.", everyone),
            Section("deciles", "Deciles", ranked, self._beside("deciles", "decile")),
        ]
        if by:
            grids = [grid for name in by for grid in self._beside("groups", name)]
            sections.append(Section("groups", "Groups", "Figures for whole lives.", grids))
        for x, title in [("year", "By calendar year"), ("age", "By age")]:
            if f"by_{x}" in self.tables:
                caption = f"Amounts are not discounted. {_ONLY_THESE_COHORTS * (x == 'year')}"
                sections.append(Section(f"by_{x}", title, caption, self._beside(f"by_{x}", x)))
        return [
            *(
                replace(x, notes=[f"Every row is in {x.name}.csv and report.xlsx."])
                for x in sections
            ),
            Section("schedules", "Schedules", facts=dict(self._rules())),
            Section("assumptions", "What the numbers rest on", facts=self.facts),
        ]

    def _beside(self, table: str, key: str) -> list[Grid]:
        """For each scenario, its main figures by `key`, and what growth does to the chief one."""
        summary, grids = self.tables["summary"], []
        rate, yearly = main_rate(summary), table.startswith("by_")
        for name, rows in self._scenarios(table):
            rows = rows_by(rows, key if table == "groups" else EVERYONE)
            if yearly:
                rows, shown = every_fifth(rows, key), list(rows["metric"].unique())
            elif name == BASELINE:
                shown = [rate, "repaid_in_full", "mean_pension", "mean_earnings", "mean_tax"]
            else:
                shown = [
                    "mean_tax_change",
                    f"{rate}_change",
                    "net_earnings_change",
                    "winners",
                    "losers",
                ]
            shown = [x for x in dict.fromkeys(shown) if x in {*rows["metric"]}]
            changes: dict[str, Sequence[str]] = dict.fromkeys(shown, ())
            changes[shown[-1 if yearly else 0]] = GROWTH
            grid = beside(rows, key, self._titles, changes)
            grids.append(replace(grid, title=f"{_heading(name)},{by_words(key)}"))
        return grids

    def _charts(self) -> Iterator[tuple[str, list[Chart]]]:
        alt = "The figures of the tables above, with a line for each scenario."
        figure = decile_chart(self.tables["deciles"], self._titles)
        yield "deciles", [Chart("Results by decile", BANDS, png(figure), alt)]
        for x in ("year", "age"):
            if (table := self.tables.get(f"by_{x}")) is not None:
                figure = flow_chart(rows_by(table, EVERYONE), x, self._titles)
                yield f"by_{x}", [Chart(f"Totals by {x}", BANDS, png(figure), alt)]

    def _rules(self) -> Iterator[tuple[str, str]]:
        baseline = self.schedules[BASELINE]
        for name, schedule in self.schedules.items():
            sentences = schedule.assumptions
            if name != BASELINE:
                changes = f"Changes: {'; '.join(schedule.changes(baseline)) or 'none'}."
                sentences = [changes, *(x for x in sentences if x not in baseline.assumptions)]
            about = schedule.definition.description.strip().removesuffix(".") or schedule.name
            yield _heading(name), " ".join([f"{about}.", *sentences]).replace("`", "")
        doubts = {
            note: name for x in self.schedules.values() for name, note in x.unverified.items()
        }
        for note, name in doubts.items():
            yield f"Unverified: {name}", note

    def _scenarios(self, table: str) -> Iterator[tuple[str, pd.DataFrame]]:
        rows = self.tables[table]
        yield from (rows if "by" in rows else rows.assign(by=EVERYONE)).groupby(
            "scenario", sort=False
        )


def _in_millions(table: pd.DataFrame) -> pd.DataFrame:
    divisor = 1e6 ** table["metric"].isin(TOTALS)
    return table.assign(**{name: table[name] / divisor for name in (*NUMBERS, *GROWTH)})


def _heading(scenario: str) -> str:
    return "Baseline" if scenario == BASELINE else f"Reform: {scenario}"
