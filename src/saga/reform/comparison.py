"""A baseline schedule and its reforms, applied to the same simulated lifetimes."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from saga.config import Origin
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.model import Model
from saga.outputs import OutputFolder, write_csv
from saga.panel.screening import PanelLike
from saga.progress import log
from saga.reform.estimates import estimate
from saga.reform.markdown import report
from saga.reform.statistics import BASELINE, METRICS, MONEY
from saga.reform.sums import Sums, lifetime_sums
from saga.tax import Schedule, load_schedule
lazy from saga.report.reform import decile_chart

FILES = ("summary.csv", "deciles.csv", "report.md", "deciles.png", "deciles.pdf", "tax.json")

_SUSPECT_RATIO = 4  # of the panel's mean earnings to the schedule's average wage, either way


@dataclass(frozen=True)
class Comparison:
    summary: pd.DataFrame  # one row for each scenario and metric
    deciles: pd.DataFrame  # the same, by decile of lifetime earnings before tax
    schedules: dict[str, Schedule]  # by scenario, the baseline first
    assumptions: dict[str, Any]
    inputs: tuple[Path, ...] = ()  # files that saving must not harm

    def markdown(self) -> str:
        """The tables, and what they rest on."""
        return report(self.summary, self.deciles, self.schedules, self.assumptions)

    def plot(self) -> Figure:
        """Tax rates, gains, winners and losers by decile."""
        return decile_chart(self.deciles, self.schedules[BASELINE].name)

    def save(self, directory: str | Path) -> None:
        with OutputFolder(directory, "tax", FILES, self.inputs).writing() as folder:
            write_csv(self.summary, folder / "summary.csv", "%.10g")
            write_csv(self.deciles, folder / "deciles.csv", "%.10g")
            (folder / "report.md").write_text(self.markdown(), "utf-8")
            (folder / "tax.json").write_text(json.dumps(self.assumptions, indent=2), "utf-8")
            figure = self.plot()
            figure.savefig(folder / "deciles.png", dpi=150)
            figure.savefig(folder / "deciles.pdf", metadata={"CreationDate": None})
        log.info(
            "wrote %s, with money in %s", Path(directory, "report.md"), self.assumptions["unit"]
        )


def compare(
    model: Model,
    panel: PanelLike,
    schedule: str | Path,
    reforms: Sequence[str | Path] = (),
    *,
    earnings_scale: float = 1.0,
    origin: Origin | None = None,
    paths: int | None = None,
    config: Mapping[str, Any] | str | Path | None = None,
) -> Comparison:
    """Compare each reform file with `schedule`, over the lifetimes of the people in `panel`.

    `earnings_scale` turns the panel's unit into the schedule's money, which all results are in.
    The other options are those of `Model.forecast`.
    """
    if not (earnings_scale > 0 and math.isfinite(earnings_scale)):
        raise SagaError(f"the earnings scale must be a positive number, not {earnings_scale}")
    schedules = _scenarios(schedule, [reforms] if isinstance(reforms, str | Path) else reforms)
    baseline = schedules[BASELINE]
    forecast = model.forecast(panel, origin=origin, paths=paths, config=config, weighted=True)
    sums = lifetime_sums(forecast, list(schedules.values()), earnings_scale)
    unit = f"{baseline.currency} of {baseline.year}"
    assumptions: dict[str, Any] = forecast.assumptions | {
        "schedule": baseline.name,
        "unit": unit,
        "earnings_scale": earnings_scale,
        "excluded": len(forecast.excluded),
        **_sample(sums),
        "warning": _unit_warning(sums.people, baseline),
    }
    if assumptions["warning"]:
        log.warning("%s", assumptions["warning"])

    table = estimate(sums, list(schedules)[1:], assumptions["seed"])
    units = {metric: unit if kind == MONEY else kind for metric, (_, kind) in METRICS.items()}
    table.insert(3, "unit", table["metric"].map(units))
    everyone = table["decile"] == 0
    summary = table[everyone].drop(columns="decile").reset_index(drop=True)
    deciles = table[~everyone].reset_index(drop=True)
    inputs = (*forecast.inputs, *(file for rules in schedules.values() for file in rules.files))
    return Comparison(summary, deciles, schedules, assumptions, inputs)


def _scenarios(schedule: str | Path, reforms: Sequence[str | Path]) -> dict[str, Schedule]:
    schedules = {BASELINE: load_schedule(schedule)}
    for file in reforms:
        if (name := Path(file).stem) in schedules:
            raise SagaError(f"{file}: there is already a scenario '{name}'; rename the file")
        schedules[name] = load_schedule(schedule, file)
    return schedules


def _sample(sums: Sums) -> dict[str, Any]:
    weights = sums.people["weight"]
    return {
        "people": len(weights),
        "weightless": sums.weightless,
        "total_weight": float(weights.sum()) if sums.weighted else None,
        "mean_first_age": float(np.average(sums.people["first_age"], weights=weights)),
        "last_age": int(sums.people["last_age"].max()),
    }


def _unit_warning(people: pd.DataFrame, schedule: Schedule) -> str | None:
    """A panel does not say what its unit is, so only a gross mismatch can be noticed."""
    earners, wage = people[people["latest_earnings"] > 0], schedule.definition.average_wage
    if wage is None or len(earners) < LEAST_PEOPLE:
        return None
    mean = np.average(earners["latest_earnings"], weights=earners["weight"])
    if 1 / _SUSPECT_RATIO < mean / wage < _SUSPECT_RATIO:
        return None
    return (
        f"Earners in the panel average {mean:,.0f} at the origin, after scaling, but the average "
        f"wage of the schedule is {wage:,.0f} {schedule.currency}. If the panel is in another "
        "unit, currency or price level, these results are wrong: set the earnings scale."
    )
