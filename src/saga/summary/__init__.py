"""Weighted statistics of a population's whole lives, as tables, a workbook and a page."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from saga.config import Origin, as_changes
from saga.lives.growth import Growth
from saga.lives.population import Tally, group_columns
from saga.lives.scenario import ScenarioLike
from saga.model import Model
from saga.outputs import OutputFolder, write_csv
from saga.panel.screening import PanelLike
from saga.progress import log
from saga.summary.statistics import COLUMNS, measure, tables
lazy from saga.report.workbook import write_workbook
lazy from saga.summary.page import facts, summary_page

TABLES = ("lifetime", "deciles", "inequality", "by_age", "by_year")
FILES = (*(f"{name}.csv" for name in TABLES), "summary.xlsx", "summary.html", "summary.json")


@dataclass(frozen=True)
class Summary:
    """Long tables. Their column `by` says how a row is grouped, or is "everyone"."""

    lifetime: pd.DataFrame
    deciles: pd.DataFrame
    inequality: pd.DataFrame
    by_age: pd.DataFrame
    by_year: pd.DataFrame
    assumptions: dict[str, Any]
    inputs: tuple[Path, ...] = ()  # files that saving must not harm

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in TABLES}

    def html(self) -> str:
        """One offline page with the main figures, the charts and what they rest on."""
        return summary_page(self.tables, self.assumptions)

    def save(self, directory: str | Path) -> None:
        with OutputFolder(directory, "summary", FILES, self.inputs).writing() as folder:
            for name, table in self.tables.items():
                write_csv(table, folder / f"{name}.csv", "%.10g")
            write_workbook(folder / "summary.xlsx", self.tables, facts(self.assumptions))
            (folder / "summary.html").write_text(self.html(), "utf-8")
            (folder / "summary.json").write_text(json.dumps(self.assumptions, indent=2), "utf-8")
        log.info("wrote %s", Path(directory, "summary.html"))


def summarize(
    model: Model,
    panel: PanelLike,
    *,
    by: Sequence[str] = (),
    origin: Origin | None = None,
    paths: int | None = None,
    config: Mapping[str, Any] | str | Path | None = None,
    scenario: ScenarioLike = None,
) -> Summary:
    """Describe the lifetimes of the population in `panel`, as a whole and by groups.

    `by` names columns of the panel, or `birth_year`. The other options are those of
    `Model.forecast`, but a large population gets fewer paths unless `paths` is given.
    """
    columns = model.config.override(as_changes(config)).panel.columns
    by, _ = group_columns(by, COLUMNS, columns)  # the profiles are by age and year in any case
    read = [name for name in by if name != "birth_year"]
    forecast = model.forecast(
        panel, origin=origin, paths=paths, config=config, by=read, pooled=True, scenario=scenario
    )
    assumptions, growth = forecast.pooled_assumptions, Growth.of(forecast.simulation)
    tally = Tally.of(forecast.lives(), measure, assumptions["seed"], by, growth)
    prices = forecast.simulation.predictor.config.panel.prices
    assumptions |= tally.assumptions | {
        "data": Path(panel).absolute().name if isinstance(panel, str | Path) else "a data frame",
        "price_year": prices.base_year if prices else None,
    }
    return Summary(**tables(tally, by), assumptions=assumptions, inputs=forecast.inputs)
