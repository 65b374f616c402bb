"""A comparison as a Markdown report."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from saga.lives.growth import STEP
from saga.lives.population import GROWTH
from saga.reform.metrics import BASELINE, INDEX, METRICS, MONEY, PERCENT, POINTS
from saga.report.assumptions import in_words
from saga.report.escaping import markdown
from saga.tax import Schedule

_FORMATS = {MONEY: "z,.0f", PERCENT: "z.2f", POINTS: "z.2f", INDEX: "z.4f"}
_SUFFIXES = {MONEY: "", PERCENT: ", %", POINTS: ", points", INDEX: ""}
_BASELINE_BY_DECILE = ("mean_earnings", "mean_tax", "average_rate")
_REFORM_BY_DECILE = ("mean_tax_change", "net_earnings_change", "winners", "losers")


def report(
    summary: pd.DataFrame,
    deciles: pd.DataFrame,
    schedules: Mapping[str, Schedule],
    assumptions: Mapping[str, Any],
) -> str:
    baseline = schedules[BASELINE]
    blocks = [f"# Lifetime tax under {markdown(baseline.name)}"]
    if assumptions["warning"]:
        blocks.append(f"**Check the unit.** {markdown(assumptions['warning'])}")
    blocks.append(
        f"Money is in {markdown(assumptions['unit'])}, as a present value at age "
        f"{assumptions['lifetime']['first_age']}. Standard errors are in parentheses. "
        f"Beside them, signed, is the change in an estimate if future wages grow {100 * STEP:g} "
        "points a year less / more."
    )
    for name, schedule in schedules.items():
        metrics = _BASELINE_BY_DECILE if name == BASELINE else _REFORM_BY_DECILE
        blocks += [
            "## Baseline" if name == BASELINE else f"## Reform: {markdown(name)}",
            markdown(schedule.definition.description),
            "" if name == BASELINE else _changes(baseline, schedule),
            _summary_table(summary[summary["scenario"] == name]),
            _decile_table(deciles[deciles["scenario"] == name], metrics),
        ]
    blocks += ["## What the numbers rest on", "\n".join(f"- {n}" for n in _notes(assumptions))]
    doubts = dict.fromkeys(note for s in schedules.values() for note in s.unverified.values())
    if doubts:
        blocks += ["## Unverified in the schedule", "\n".join(f"- {markdown(d)}" for d in doubts)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _changes(baseline: Schedule, reform: Schedule) -> str:
    changes = [
        f"`{name}` from {old:,.10g} to {reform.parameters[name]:,.10g}"
        for name, old in baseline.parameters.items()
        if reform.parameters[name] != old
    ]
    before, after = baseline.definition.rules, reform.definition.rules
    changes += [
        f"`{name}` {'added' if name not in before else 'changed' if name in after else 'removed'}"
        for name in before | after
        if before.get(name) != after.get(name)
    ]
    if baseline.definition.round_earnings != reform.definition.round_earnings:
        changes.append("the rounding of earnings")
    return f"Changes: {'; '.join(changes) or 'none'}."


def _summary_table(rows: pd.DataFrame) -> str:
    body = [
        [_label(row["metric"]), _estimate(row), _spread(row), _growth(row)]
        for row in rows.to_dict("records")
    ]
    return _table(["Everyone", "Estimate", "Middle 90% of draws", "Less / more growth"], body)


def _decile_table(rows: pd.DataFrame, metrics: tuple[str, ...]) -> str:
    cells = {
        (row["decile"], row["metric"]): f"{_estimate(row)} {_growth(row, '[{}]')}".strip()
        for row in rows.to_dict("records")
    }
    body = [[str(k), *(cells[k, metric] for metric in metrics)] for k in range(1, 11)]
    return _table(["Decile", *map(_label, metrics)], body)


def _table(header: list[str], body: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))


def _label(metric: str) -> str:
    label, kind = METRICS[metric]
    return label + _SUFFIXES[kind]


def _number(row: Mapping[str, Any], column: str) -> str:
    return format(row[column], _FORMATS[METRICS[row["metric"]][1]])


def _estimate(row: Mapping[str, Any]) -> str:
    if pd.isna(row["value"]):
        return row["note"]
    return f"{_number(row, 'value')} ({row['note'] or _number(row, 'se')})"


def _spread(row: Mapping[str, Any]) -> str:
    if pd.isna(row["value"]):
        return ""
    return f"{_number(row, 'draw_q0.05')} to {_number(row, 'draw_q0.95')}"


def _growth(row: Mapping[str, Any], template: str = "{}") -> str:
    if any(pd.isna(row[column]) for column in GROWTH):
        return ""
    signed = "+" + _FORMATS[METRICS[row["metric"]][1]]
    return template.format(" / ".join(format(row[column], signed) for column in GROWTH))


def _notes(given: Mapping[str, Any]) -> Iterator[str]:
    unit, lifetime = markdown(given["unit"]), given["lifetime"]
    totals = (
        "There are no survey weights, so totals cover these people only."
        if given["total_weight"] is None
        else f"Their weights sum to {given['total_weight']:,.0f}, the number that totals cover. "
        f"Another {given['weightless']:,} have no weight or a weight of 0, and are left out."
    )
    yield (
        f"**People.** {given['people']:,} people are counted. {given['outside_population']:,} are "
        f"outside the population, and {given['excluded']:,} have no lifetime (`saga forecast` "
        f"lists why). {totals}"
    )
    for topic, words in in_words(given).items():
        yield f"**{topic}.** {markdown(words)}"
    yield (
        f"**Unit.** One unit of earnings in the panel is taken to be {given['earnings_scale']:g} "
        f"{unit}, in every year."
    )
    yield (
        f"**Totals.** Only the living are taxed. Each lifetime is discounted to the person's own "
        f"age {lifetime['first_age']}, so a total is not a budget figure for any calendar year."
    )
    yield (
        "**A fixed schedule.** Every year, observed or simulated, is taxed as if the schedule "
        "applied then. Its thresholds keep pace with prices, not with wages. Where real "
        "wages grow, people drift into "
        "higher brackets and average rates rise without any reform."
    )
    yield (
        "**Draws.** One path of everyone is a draw of the population. Each statistic is computed "
        "within each draw and then averaged. Deciles rank lifetime earnings before tax within the "
        "draw, lowest first. Every scenario uses the same paths."
    )
    yield (
        "**Uncertainty.** The standard error is for the sampling of people, taken to be "
        "independent. The range of draws shows the luck of these particular people. Both leave "
        "out error in the model, shocks to the whole economy, and any change in behaviour."
    )
