"""Forecasts as tables, made a block of people at a time."""

import json
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
lazy from matplotlib.figure import Figure

from saga.calibration.annual import Calibration
from saga.calibration.sums import SumCalibration
from saga.errors import SagaError
from saga.forecast.tables import annual_table, career_table, lifetime_table, path_table
from saga.lives import Lives
from saga.lives.life_tables import table_files
from saga.lives.simulation import AGE_MARGIN, NEEDS_REFIT, Part, Simulation
from saga.outputs import OutputFolder, write_csv, write_parquet
from saga.panel.data import LIVING
from saga.panel.screening.top_codes import describe
from saga.panel.selection import Selection
from saga.progress import log
lazy from saga.report.fan import central_ends, fan_chart

QUANTILES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
FILES = (
    *("annual.parquet", "lifetime.parquet", "paths.parquet", "careers.parquet"),
    *("excluded.csv", "forecast.json"),
)
MAX_ROWS_IN_MEMORY = 200_000_000


class Forecast:
    """The forecast for a panel. Tables are computed on first use; `save` streams them to disk."""

    def __init__(
        self,
        simulation: Simulation,
        calibration: Calibration,
        sums: SumCalibration,
        levels: tuple[float, ...],
        groups: tuple[str, ...] = (),
        inputs: tuple[Path, ...] = (),
    ) -> None:
        if not levels or not all(0 < level < 1 for level in levels):
            raise SagaError(f"quantiles must lie strictly between 0 and 1, not {list(levels)}")
        if retirement := simulation.retirement:
            calibration = _until(calibration, retirement.handover)
            sums = _until(sums, retirement.handover)
        self.simulation, self._calibration, self._sums = simulation, calibration, sums
        # Files that saving must not harm.
        self.inputs = (*inputs, *table_files(simulation.predictor.config.lifetime))
        self.inputs += simulation.scenario.files if simulation.scenario else ()
        self._levels, self._groups = tuple(sorted(set(levels))), groups
        self._selection, self._predictor = simulation.selection, simulation.predictor
        self._horizons = simulation.horizons(self._selection.panel, self._selection.origin)
        self._dead = simulation.last_alive(self._selection.panel, self._selection.origin) < LIVING
        self._scenario = self._describe_scenario()  # refuses an impossible target at once
        if finished := ((self._horizons == 0) & ~self._dead).sum():
            last_age = self._predictor.last_age
            log.warning(
                "%d people have reached age %d, and get no forecast years", finished, last_age
            )
        if self._extrapolated:
            log.warning(
                "the horizon takes %d people well past age %d, the model's oldest, and none of "
                "them retires; describe those ages under lifetime.old_age",
                *(self._extrapolated, self._predictor.oldest_age),
            )
        if self._needing_refit:
            log.warning("%d people get no lifetime: %s", self._needing_refit, NEEDS_REFIT)

    @property
    def annual(self) -> pd.DataFrame:
        """One row for each person and forecast year."""
        return self._tables["annual"]

    @property
    def lifetime(self) -> pd.DataFrame:
        """One row for each person: the present value of their earnings at every age."""
        return self._tables["lifetime"]

    @cached_property
    def paths(self) -> pd.DataFrame:
        """One row for each person, path and forecast year."""
        self._require_room("paths", int(self._horizons.sum()))
        return pa.concat_tables(map(path_table, self.stream())).to_pandas()

    @cached_property
    def careers(self) -> pd.DataFrame:
        """One row for each person, path and age of the lifetime."""
        ages = self._predictor.last_age - self._predictor.first_age + 1
        self._require_room("careers", ages * len(self._horizons))
        return pa.concat_tables(map(career_table, self.lives())).to_pandas()

    @property
    def excluded(self) -> pd.DataFrame:
        """Everyone who has no row in `lifetime`, with the reason."""
        return self.simulation.excluded

    def lives(self) -> Iterator[Lives]:
        """Everyone's whole lives, a block of people at a time."""
        if self._needing_refit:
            raise SagaError(
                f"{self._needing_refit:,} people have gaps or a late start: {NEEDS_REFIT}"
            )
        return (part.lives for part in self.stream())

    def stream(self) -> Iterator[Part]:
        """The forecast years, a block of people at a time."""
        return self.simulation.parts()

    def plot(self, person: object) -> Figure:
        """A fan chart of one person's history and forecast."""
        people, origin = self._selection.panel, self._selection.origin
        rows = np.asarray(people.ids.astype(str) == str(person))
        if not rows.any():
            raise SagaError(f"person {person} is not in this forecast")
        (part,) = self.simulation.parts(Selection(people.take(rows), origin[rows]))
        record = part.block.people
        history = pd.Series(record.earnings[0], record.years[0]).loc[: origin[rows][0]]
        annual = annual_table(part, self._calibration, (0.5,)).to_pandas()
        (score,) = self._calibration.thresholds
        return fan_chart(history, central_ends(annual, part.draws[part.wanted], score), str(person))

    def save(self, directory: str | Path, paths: bool = False, careers: bool = False) -> None:
        """Write the tables in bounded memory; if asked, every forecast path and whole career."""
        with OutputFolder(directory, "forecast", FILES, self.inputs).writing() as folder:
            write_parquet((self._tables_of(x, paths, careers) for x in self.stream()), folder)
            write_csv(self.excluded, folder / "excluded.csv")
            (folder / "forecast.json").write_text(json.dumps(self.assumptions, indent=2), "utf-8")
        log.info(
            "forecast %s people into %s; excluded.csv lists %s",
            *(f"{len(self._selection.panel):,}", directory, f"{len(self.excluded):,}"),
        )

    @property
    def assumptions(self) -> dict[str, Any]:
        """What the numbers rest on, beyond the model's weights."""
        predictor, simulation, panel = self._predictor, self.simulation, self._selection.panel
        config, economy = predictor.config, predictor.economy
        growth, weight = config.economy.growth, simulation.population_weight
        ages = {"first_age": predictor.first_age, "last_age": predictor.last_age}
        survival = simulation.survival
        return {
            "model": config.model.name,
            "seed": config.seed,
            "paths": config.sampling.paths,
            "level_correction": predictor.level.model_dump(),
            "window": config.window.model_dump(),
            "horizon": simulation.horizon,
            "lifetime": config.lifetime.model_dump(mode="json", exclude={"life_table"}) | ages,
            "survival": survival.assumptions if survival else "conditional on survival",
            "known_deaths": int(self._dead.sum()),
            "old_age_profile_after": simulation.retirement and simulation.retirement.handover,
            "people_extrapolated_past_oldest_age": self._extrapolated,
            "population_wave": simulation.wave,
            "weighted": panel.weight is not None,
            "excluded_share_of_weight": simulation.excluded_weight / weight if weight else 0.0,
            "oldest_age_in_training": predictor.oldest_age,
            "first_year_of_known_wage_level": economy.first_year,
            "last_year_of_known_wage_level": economy.last_year,
            "earlier_wage_growth": float(np.expm1(economy.trend)),
            "later_wage_growth": float(np.expm1(economy.trend)) if growth is None else growth,
            "scenario": self._scenario,
            "top_codes": describe(panel.top_codes),
            "reading": list(panel.notes),
            "confirmed": list(config.panel.confirmed),
        }

    @property
    def pooled_assumptions(self) -> dict[str, Any]:
        """For results that show no person. A target may be for very few, so all that is said of
        it is how nearly it was met."""
        if not (scenario := self._scenario):
            return self.assumptions
        targets = [
            {name: x for name, x in target.items() if name != "shifts"}
            | {"reached": {name: x for name, x in target["reached"].items() if name in target}}
            for target in scenario["targets"]
        ]
        return self.assumptions | {"scenario": scenario | {"targets": targets}}

    def _describe_scenario(self) -> dict[str, Any] | None:
        scenario, alignment = self.simulation.scenario, self.simulation.alignment
        if scenario is None:
            return None
        return {
            "name": scenario.name,
            "growth": {str(year): rate for year, rate in scenario.growth.items()},
            "later_growth": scenario.later,
            "growth_sd": scenario.growth_sd,
            "targets": alignment.assumptions if alignment else [],
        }

    @property
    def _extrapolated(self) -> int:
        """People whom a horizon takes far beyond the training ages, with no profile for them."""
        reached = self._selection.origin - self._selection.panel.birth_year + self._horizons
        far = (reached > self._predictor.oldest_age + AGE_MARGIN) & (self._horizons > 0)
        return 0 if self.simulation.retirement else int(far.sum())

    @property
    def _needing_refit(self) -> int:
        return int((self.excluded["reason"] == NEEDS_REFIT).sum())

    def _require_room(self, table: str, years: int) -> None:
        if (rows := years * self._predictor.config.sampling.paths) > MAX_ROWS_IN_MEMORY:
            raise SagaError(
                f"the {table} have {rows:,} rows, and the limit in memory is "
                f"{MAX_ROWS_IN_MEMORY:,}; use save(folder, {table}=True)"
            )

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        parts = [self._tables_of(part) for part in self.stream()]
        return {name: pa.concat_tables(p[name] for p in parts).to_pandas() for name in parts[0]}

    def _tables_of(
        self, part: Part, paths: bool = False, careers: bool = False
    ) -> dict[str, pa.Table]:
        tables = {
            "annual": annual_table(part, self._calibration, self._levels),
            "lifetime": lifetime_table(part, self._sums, self._levels, self._groups),
        }
        tables |= {"paths": path_table(part)} if paths else {}
        return tables | ({"careers": career_table(part.lives)} if careers else {})


def _until[Fitted: (Calibration, SumCalibration)](fitted: Fitted, age: int) -> Fitted:
    """Thresholds that vouch for no year after this age."""
    scope = fitted.scope.model_copy(update={"oldest_age": min(fitted.scope.oldest_age, age)})
    return fitted.model_copy(update={"scope": scope})
