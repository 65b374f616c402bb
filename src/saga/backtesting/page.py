"""The page of a backtest."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from saga.backtesting import careers, charts
from saga.backtesting.careers import OBSERVED
from saga.backtesting.designs import CUT_OFF, HELD_OUT, MOST_PEOPLE
from saga.backtesting.tables import EVERYONE, SUM, YEAR, YEARS
from saga.backtesting.verdict import (
    CHANCE,
    CHANCE_AMONG_MANY,
    LEVEL,
    Tables,
    details,
    over,
    rows,
    settings,
    statistic,
    title,
    verdict,
)
from saga.disclosure import LEAST_PEOPLE
from saga.report.charts import png, styled
from saga.report.content import Chart, Finding, Grid, Section
from saga.report.grids import pivot
from saga.report.rendering import render_page

_NAMES = {HELD_OUT: "Later years known", CUT_OFF: "Calendar cut-off"}
_SCORES = {"crps": "CRPS in money", "log_crps": "CRPS in logs", "bias": "Error of the mean, %"}
_HEADINGS: dict[str, dict[Any, str]] = {
    "heading": {
        **{"score": "Measure", "target": "Forecast of", "level": "Interval", "model": "Careers"},
        **{"by": "By", "group": "Group", "from_quintile": "From", "statistic": "Statistic"},
    },
    "to_quintile": {k: f"To {k}" for k in range(1, 6)},
}
_HOW_TO_READ = (
    "Brackets hold standard errors for the sampling of test people; they leave out the luck of "
    f"the fit. The verdict counts a gap of over {CHANCE} standard errors, and the lists of weak "
    f"points one of over {CHANCE_AMONG_MANY}. Cells that rest on fewer than {LEAST_PEOPLE} "
    "people, or would reveal such a cell, are empty."
)


@styled()
def backtest_page(tables: Tables, about: Mapping[str, Any]) -> str:
    models, origin, sections, findings = about["models"], about["origin"], [], []
    for design, name in _NAMES.items():
        own = {key: table[table["design"] == design] for key, table in tables.items()}
        made = [_accuracy(own, models), _coverage(own), _careers(own, models)]
        made += [_groups(own, models)] if about["by"] else []
        sections += [
            Section(f"{design}-{topic}", f"{name}: {topic}", caption, grids, figures)
            for topic, caption, grids, figures in made
        ]
        sentences = [_people(about["designs"][design]), *details(own, models[0])]
        findings.append(Finding(name, f"{design}-accuracy", sentences))
    known, unknown = settings(origin).values()
    lead = (
        f"Each model forecast the earnings after {origin} of people whom it had never seen, twice. "
        f"{known}, the test is of how well it describes careers. {unknown}, it also faces the "
        "unknown wage growth and business cycle that a real forecast does."
    )
    return render_page(
        f"Backtest of {title(models[0])}",
        about["data"],
        [lead, _HOW_TO_READ],
        [*sections, Section("assumptions", "What the numbers rest on", facts=_facts(about))],
        verdict=verdict(tables, about),
        findings=findings,
    )


type _Part = tuple[str, str, list[Grid], list[Chart]]  # topic, caption and content


def _accuracy(tables: Tables, models: list[str]) -> _Part:
    table = _worded(rows(tables["accuracy"]))
    table = table.sort_values("metric", key=lambda x: x.map(list(_SCORES).index), kind="stable")
    table["score"] = table["metric"].map(_SCORES)
    # A sum and a year have digits of their own.
    table["metric"] += (table["target"] == _SUM).astype(str)
    grids = [_grid(table, ["score", "target"], "Scores")]
    if len(models) > 1:
        gains = _gains(table[table["score"] != _SCORES["bias"]], models)
        grids.append(_grid(gains, ["score", "target"], f"Gain of {title(models[0])} over each, %"))
    caption = (
        "The CRPS is the mean distance of a forecast distribution from the outcome, so lower is "
        "better. In logs, it stresses low earnings and zeros. A sum adds all of a person's known "
        "years after the origin. A gain is the percentage by which the CRPS is lower, on the same "
        "people; below zero, the baseline wins."
    )
    return "accuracy", caption, grids, []


def _coverage(tables: Tables) -> _Part:
    table = _in_percent(_worded(rows(tables["coverage"])))
    shares = table[table["level"] == LEVEL]
    shares = shares.assign(value=(100 * shares["calibrated"]).round(), se=None)
    table["level"] = table["level"].map("{:.0%}".format)
    grids = [
        _grid(table, ["level", "target"], "Outcomes inside the interval, %"),
        _grid(shares[shares["target"] != _SUM], ["target"], "Intervals that are calibrated, %"),
    ]
    caption = (
        "An interval should hold its stated share of outcomes. It may hold more where many people "
        "earn nothing. Intervals for sums, and for ages or horizons that calibration did not "
        "reach, are the model's own quantiles."
    )
    return "coverage", caption, grids, []


def _careers(tables: Tables, models: list[str]) -> _Part:
    table = rows(tables["careers"])
    main = pd.concat(rows(table, metric=name) for name in careers.TITLES)
    main["statistic"] = list(map(statistic, main.to_dict("records")))
    grids = [_grid(main, ["statistic"], "How careers move", order=[OBSERVED, *models])]
    moves = _in_percent(rows(table, metric="transition"))
    moves = moves[moves["model"].isin([OBSERVED, models[0]])]
    for years, span in moves.groupby("years"):
        name = f"Moves between quintiles of earnings, {over(years)}, %"
        grids.append(_grid(span, ["model", "from_quintile"], name, "to_quintile"))
    caption = (
        "Simulated careers are read in the years in which the real ones are known. The AUC is the "
        "chance that boosted trees rank a real career above a simulated one, by level, spread, "
        "zeros and changes: 0.5 is perfect. Changes are between two years with earnings, and a "
        "normal distribution has a kurtosis of 3. Quintile 1 is the lowest; careers.csv has the "
        "baselines' moves too."
    )
    figure = png(charts.profiles(table, models))
    return "careers", caption, grids, [Chart("Profiles by age", "Of the test people.", figure)]


def _groups(tables: Tables, models: list[str]) -> _Part:
    accuracy, coverage, moves = (table[table["by"] != EVERYONE] for table in tables.values())
    sums, keys = accuracy.query("target == @SUM and metric == 'crps'"), ["by", "group"]
    covered = _in_percent(coverage.query("target == @YEARS and level == @LEVEL"))
    grids = [
        _grid(sums, keys, "CRPS of the sum"),
        _grid(_gains(sums, models), keys, f"Gain of {title(models[0])} over each in that CRPS, %"),
        _grid(covered, keys, f"Single years inside the {LEVEL:.0%} interval, %"),
        _grid(moves[moves["metric"] == "told_apart"], keys, careers.TITLES["told_apart"]),
    ]
    caption = "By each person's label at the origin. The CSV files have every measure by group."
    return "groups", caption, [grid for grid in grids if grid.rows], []


_SUM = "The sum"


def _worded(table: pd.DataFrame) -> pd.DataFrame:
    single = "Year " + table["horizon"].astype(str)
    others = table["target"].map({YEARS: "Those years, pooled", SUM: _SUM})
    return table.assign(target=single.where(table["target"] == YEAR, others))


def _gains(table: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    table = table[table["model"] != models[0]]
    return table.assign(value=table["gain"], se=table["gain_se"], metric="gain")


def _in_percent(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(value=100 * table["value"], se=100 * table["se"])


def _grid(
    table: pd.DataFrame, keys: list[str], name: str, columns: str = "model", **options: Any
) -> Grid:
    titles = {model: title(model) for model in table["model"]} | {OBSERVED: "Observed"}
    return pivot(table, keys, columns, name, _HEADINGS | {"model": titles}, **options)


def _people(design: Mapping[str, Any]) -> str:
    first, *later = design["years"]
    years = f"{len(later) + 1} waves of {first}\u2013{later[-1]}" if later else first
    people, age = design["test_people"], design["oldest_age"]
    return f"{people:,} people were scored in {years}, up to age {age}."


def _facts(about: Mapping[str, Any]) -> dict[str, str]:
    origin, window = about["origin"], about["window"]
    words = {
        "Models": f"{', '.join(about['models'])}, each with {about['paths']:,} paths a person and "
        f"seed {about['seed']}. They are fitted for this backtest, without the test people.",
        "Test people": f"Those with {window['min_observed']} known years among the "
        f"{window['years']} up to {origin}, and a later one; at most {MOST_PEOPLE['test']:,}. "
        "Nothing here shows how well the model does for people who left the panel.",
        "Weights": "The panel's, at the origin." if about["weighted"] else "None.",
        "Money": "The panel's unit. Sums are not discounted.",
    }
    for design, name in _NAMES.items():
        own = about["designs"][design]
        words[name] = (
            f"Fitted on {own['training_people']:,} people and calibrated on "
            f"{own['calibration_people']:,}. {_people(own)} Ages above {own['age_limit']} are "
            "beyond what the training people support, and are never scored."
        )
    words[_NAMES[CUT_OFF]] += (
        f" Top codes, the wage level, the fit and calibration use no year after {origin}."
    )
    return words
