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

from saga.config import MAX_AGE, Origin, as_changes, merge
from saga.errors import SagaError
from saga.files import input_paths
from saga.lives.growth import STEPS, Growth
from saga.lives.population import EVERYONE, Tally, group_columns
from saga.lives.scenario import ScenarioLike
from saga.lives.simulation import Simulation
from saga.model import Model
from saga.outputs import OutputFolder, write_csv
from saga.panel.data import Panel
from saga.panel.screening import PanelLike
from saga.progress import log
from saga.reform.columns import person_columns
from saga.reform.metrics import METRICS, MONEY, Estimates, titles
from saga.reform.schedules import (
    BASELINE,
    Reforms,
    ScheduleLike,
    named_schedules,
    prices_of,
    unit_of,
    unit_warning,
)
from saga.reform.span import Span
from saga.reform.sums import Costing
from saga.tax import Schedule
lazy from saga.reform.charts import decile_chart
lazy from saga.reform.page import Report
lazy from saga.report.charts import styled
lazy from saga.report.workbook import write_workbook

TABLES = ("summary", "deciles", "groups", "by_year", "by_age")
FILES = (
    *(f"{name}.csv" for name in TABLES),
    *("report.html", "report.xlsx", "report.md", "deciles.png", "deciles.pdf", "tax.json"),
)

_COLUMNS = ("scenario", "decile", "unit")  # which the tables add to the estimator's


@dataclass(frozen=True)
class Comparison:
    """Long tables by scenario and metric. Those that `by` did not ask for are None."""

    summary: pd.DataFrame
    deciles: pd.DataFrame  # of lifetime earnings before tax
    schedules: dict[str, Schedule]  # by scenario, the baseline first
    assumptions: dict[str, Any]
    inputs: tuple[Path, ...] = ()  # files that saving must not harm
    groups: pd.DataFrame | None = None
    by_year: pd.DataFrame | None = None
    by_age: pd.DataFrame | None = None

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name in TABLES if (table := getattr(self, name)) is not None}

    def html(self) -> str:
        """One offline page with the main figures, the charts and what they rest on."""
        return self._report.html()

    def markdown(self) -> str:
        """The page's tables and words."""
        return self._report.markdown()

    def plot(self) -> Figure:
        """The schedule's main rate, gains, winners and losers by decile."""
        baseline = self.schedules[BASELINE]
        return decile_chart(self.deciles, titles(baseline.kind), baseline.name)

    def save(self, directory: str | Path) -> None:
        with OutputFolder(directory, "tax", FILES, self.inputs).writing() as folder:
            for name, table in self.tables.items():
                write_csv(table, folder / f"{name}.csv", "%.10g")
            write_workbook(folder / "report.xlsx", self.tables, self._report.facts)
            (folder / "report.html").write_text(self.html(), "utf-8")
            (folder / "report.md").write_text(self.markdown(), "utf-8")
            (folder / "tax.json").write_text(json.dumps(self.assumptions, indent=2), "utf-8")
            with styled():
                figure = self.plot()
                figure.savefig(folder / "deciles.png", dpi=150)
                figure.savefig(folder / "deciles.pdf", metadata={"CreationDate": None})
        page = Path(directory, "report.html")
        log.info("wrote %s, with money in %s", page, self.assumptions["unit"])

    @property
    def _report(self) -> Report:
        return Report(self.tables, self.schedules, self.assumptions)


def compare(
    model: Model,
    panel: PanelLike | Panel,
    schedule: ScheduleLike,
    reforms: Reforms = (),
    *,
    by: Sequence[str] = (),
    earnings_scale: float = 1.0,
    price_year: int | None = None,
    value_year: int | None = None,
    origin: Origin | None = None,
    paths: int | None = None,
    config: Mapping[str, Any] | str | Path | None = None,
    scenario: ScenarioLike = None,
) -> Comparison:
    """Compare each reform with `schedule`, over the whole lives of the panel's population.

    A reform is a file of changes or a `Schedule`; a mapping names them. `by` takes columns of the
    panel, `birth_year`, `year` and `age`. `earnings_scale` turns the panel's unit into the
    schedule's money, which all results are in; a schedule with a price index also needs the
    panel's `price_year`. Revenue and outlay are discounted to `value_year`, by default the first
    year that nobody is observed in. The other options are those of `Model.forecast`.
    """
    if not (earnings_scale > 0 and math.isfinite(earnings_scale)):
        raise SagaError(f"the earnings scale must be a positive number, not {earnings_scale}")
    if value_year is not None and not 1800 <= value_year <= 2200:
        raise SagaError(f"the value year must be from 1800 to 2200, not {value_year}")
    schedules = named_schedules(schedule, reforms)
    baseline = schedules[BASELINE]
    changes = as_changes(config)
    predictor = model.predictor_with(changes)
    by, over = group_columns(by, _COLUMNS, predictor.config.panel.columns)
    nominal = max(schedules.values(), key=lambda x: x.nominal)
    price_year = prices_of(predictor.config.panel, price_year, nominal)
    span = Span.of(predictor, changes.get("lifetime", {}), schedules.values())
    columns = person_columns(panel, predictor.config.panel, schedules.values())
    forecast = model.forecast(
        panel,
        origin=origin,
        paths=paths,
        config=merge(changes, {"lifetime": span.changes}),
        by=[name for name in by if name != "birth_year"],
        pooled=True,
        scenario=scenario,
    )
    simulation = forecast.simulation
    if warning := unit_warning(simulation.selection, earnings_scale, baseline):
        log.warning("%s", warning)
    value_year = value_year or int(simulation.selection.origin.max()) + 1
    costing = Costing(
        schedules,
        span,
        columns,
        earnings_scale,
        price_year,
        value_year,
        _wages(simulation),
        bool(over),
    )
    growth = Growth.of(simulation)
    grown = [costing.with_growth(growth, step) for step in STEPS]
    seed = predictor.config.seed
    tally = Tally.of(forecast.lives(), costing, seed, by, growth, grown=grown, over=over)
    assumptions = forecast.pooled_assumptions | tally.assumptions
    assumptions |= {
        "data": Path(panel).absolute().name if isinstance(panel, str | Path) else "a data frame",
        "schedule": baseline.name,
        "unit": unit_of(baseline),
        "earnings_scale": earnings_scale,
        "price_year": price_year,
        "value_year": value_year,
        "columns": list(columns),
        "derived": span.notes,
        "excluded": len(forecast.excluded),
        "total_weight": assumptions["total_weight"] if assumptions["weighted"] else None,
        "warning": warning,
    }
    files = (file for rules in schedules.values() for file in rules.files)
    return Comparison(
        schedules=schedules,
        assumptions=assumptions,
        inputs=(*forecast.inputs, *input_paths(config), *files),
        **_tables(tally, list(schedules)[1:], by, unit_of(baseline)),
    )


def _wages(simulation: Simulation) -> pd.Series:
    """The real wage level that is simulated, for as long as anyone can live."""
    economy, growth = simulation.predictor.economy, simulation.predictor.config.economy.growth
    born = simulation.selection.panel.birth_year
    years = np.arange(min(born.min(), economy.first_year), born.max() + MAX_AGE + 1)
    return pd.Series(economy.level(years, growth), years)


def _tables(
    tally: Tally, reforms: Sequence[str], by: Sequence[str], unit: str
) -> dict[str, pd.DataFrame]:
    estimates = Estimates(tally.sample, reforms)
    sums = estimates.lifetimes(by)
    everyone = sums["by"] == EVERYONE
    tables = {
        "summary": sums[everyone].drop(columns=["by", *by]),
        "deciles": estimates.deciles().drop(columns="by"),
    }
    tables |= {"groups": sums[~everyone].reset_index(drop=True)} if by else {}
    tables |= {f"by_{x}": estimates.profile(profile, by) for x, profile in tally.profiles.items()}
    units = {metric: unit if kind == MONEY else kind for metric, (_, kind) in METRICS.items()}
    for table in tables.values():
        table.insert(list(table).index("value"), "unit", table["metric"].map(units))
    return tables
