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
from saga.lives.growth import Growth
from saga.lives.population import Tally
from saga.model import Model
from saga.outputs import OutputFolder, write_csv
from saga.panel.data import Panel
from saga.panel.screening import PanelLike
from saga.panel.selection import Selection
from saga.progress import log
from saga.reform.markdown import report
from saga.reform.metrics import BASELINE, METRICS, MONEY, estimate
from saga.reform.sums import lifetime_sums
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
    panel: PanelLike | Panel,
    schedule: str | Path,
    reforms: Sequence[str | Path] = (),
    *,
    earnings_scale: float = 1.0,
    origin: Origin | None = None,
    paths: int | None = None,
    config: Mapping[str, Any] | str | Path | None = None,
) -> Comparison:
    """Compare each reform file with `schedule`, over the whole lives of the panel's population.

    `earnings_scale` turns the panel's unit into the schedule's money, which all results are in.
    The other options are those of `Model.forecast`.
    """
    if not (earnings_scale > 0 and math.isfinite(earnings_scale)):
        raise SagaError(f"the earnings scale must be a positive number, not {earnings_scale}")
    schedules = _scenarios(schedule, [reforms] if isinstance(reforms, str | Path) else reforms)
    baseline, changed = schedules[BASELINE], {k: x for k, x in schedules.items() if k != BASELINE}
    forecast = model.forecast(panel, origin=origin, paths=paths, config=config, pooled=True)
    assumptions = forecast.assumptions
    if warning := _unit_warning(forecast.simulation.selection, earnings_scale, baseline):
        log.warning("%s", warning)
    tally = Tally.of(
        forecast.lives(),
        lambda lives: lifetime_sums(lives, baseline, changed, earnings_scale),
        assumptions["seed"],
        growth=Growth.of(forecast.simulation),
    )
    unit = f"{baseline.currency} of {baseline.year}"
    assumptions |= {
        "schedule": baseline.name,
        "unit": unit,
        "earnings_scale": earnings_scale,
        "excluded": len(forecast.excluded),
        "people": len(tally.sample),
        "outside_population": tally.outside,
        "weightless": tally.weightless,
        "total_weight": float(tally.sample.weight.sum()) if assumptions["weighted"] else None,
        "warning": warning,
    }
    units = {metric: unit if kind == MONEY else kind for metric, (_, kind) in METRICS.items()}
    summary, deciles = (estimate(tally.sample, list(changed), x) for x in (False, True))
    for table in (summary, deciles):
        table.insert(list(table).index("value"), "unit", table["metric"].map(units))
    inputs = (*forecast.inputs, *(file for rules in schedules.values() for file in rules.files))
    return Comparison(summary, deciles, schedules, assumptions, inputs)


def _scenarios(schedule: str | Path, reforms: Sequence[str | Path]) -> dict[str, Schedule]:
    schedules = {BASELINE: load_schedule(schedule)}
    for file in reforms:
        if (name := Path(file).stem) in schedules:
            raise SagaError(f"{file}: there is already a scenario '{name}'; rename the file")
        schedules[name] = load_schedule(schedule, file)
    return schedules


def _unit_warning(selection: Selection, scale: float, schedule: Schedule) -> str | None:
    """A panel does not say what its unit is, so only a gross mismatch can be noticed."""
    latest, wage = selection.panel.window(selection.origin, 1), schedule.definition.average_wage
    earnings, weight = latest.earnings[:, 0], latest.latest_weight()
    earners = (earnings > 0) & (weight > 0)
    if wage is None or earners.sum() < LEAST_PEOPLE:
        return None
    mean = scale * np.average(earnings[earners], weights=weight[earners])
    if 1 / _SUSPECT_RATIO < mean / wage < _SUSPECT_RATIO:
        return None
    return (
        f"Earners in the panel average {mean:,.0f} at the origin, after scaling, but the average "
        f"wage of the schedule is {wage:,.0f} {schedule.currency}. If the panel is in another "
        "unit, currency or price level, these results are wrong: set the earnings scale."
    )
