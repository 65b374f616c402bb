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
from saga.config import MAX_HORIZON
from saga.errors import SagaError
from saga.forecast.tables import Part, annual_table, lifetime_table, path_table
from saga.forecasters.predictor import Predictor
from saga.lives.sums import Lifetimes, first_ages
from saga.outputs import OutputFolder, write_csv, write_parquet
from saga.panel.data import Panel
from saga.panel.screening.top_codes import describe
from saga.panel.selection import Selection, select
from saga.progress import log
lazy from saga.report.fan import fan_chart

QUANTILES = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
FILES = ("annual.parquet", "lifetime.parquet", "paths.parquet", "excluded.csv", "forecast.json")
MAX_PATHS_IN_ALL = 2_000_000_000  # people times paths
MAX_ROWS_IN_MEMORY = 200_000_000


class Forecast:
    """The forecast for a panel. Tables are computed on first use; `save` streams them to disk."""

    def __init__(
        self,
        predictor: Predictor,
        calibration: Calibration,
        sums: SumCalibration,
        panel: Panel,
        horizon: int | None,
        levels: tuple[float, ...],
        inputs: tuple[Path, ...] = (),
    ) -> None:
        if horizon is not None and not 1 <= horizon <= MAX_HORIZON:
            raise SagaError(f"the horizon must be from 1 to {MAX_HORIZON} years, not {horizon}")
        if not levels or not all(0 < level < 1 for level in levels):
            raise SagaError(f"quantiles must lie strictly between 0 and 1, not {list(levels)}")
        if (total := len(panel) * predictor.config.sampling.paths) > MAX_PATHS_IN_ALL:
            raise SagaError(
                f"that makes {total:,} paths, and the limit is {MAX_PATHS_IN_ALL:,}; "
                "use fewer paths, or forecast the people in parts"
            )
        self._predictor, self._calibration, self._sums = predictor, calibration, sums
        self.inputs = inputs  # files that saving must not harm
        self._horizon, self._levels = horizon, tuple(sorted(set(levels)))
        self._selection = select(panel, predictor.config.window)
        self._selection.require_anyone()
        predictor.check_new_people(panel)
        finished = self._spans(self._selection.panel, self._selection.origin)[0] == 0
        reached = f"reached the last age, {predictor.last_age}, by their origin"
        if finished.all():
            raise SagaError(f"everyone has {reached}; give a horizon, or raise lifetime.last_age")
        if finished.any():
            log.warning("%d people have %s, and get no forecast years", finished.sum(), reached)

    @property
    def annual(self) -> pd.DataFrame:
        """One row for each person and forecast year."""
        return self._tables["annual"]

    @property
    def lifetime(self) -> pd.DataFrame:
        """One row for each person: the present value of observed and simulated earnings."""
        return self._tables["lifetime"]

    @cached_property
    def paths(self) -> pd.DataFrame:
        """One row for each person, path and forecast year."""
        people, origin = self._selection.panel, self._selection.origin
        rows = self._spans(people, origin)[0].sum() * self._predictor.config.sampling.paths
        if rows > MAX_ROWS_IN_MEMORY:
            raise SagaError(
                f"the paths have {rows:,} rows, and the limit in memory is "
                f"{MAX_ROWS_IN_MEMORY:,}; use save(folder, paths=True)"
            )
        return pa.concat_tables(map(path_table, self.stream())).to_pandas()

    @cached_property
    def excluded(self) -> pd.DataFrame:
        """Everyone who has no row in `lifetime`, with the reason."""
        people, origin = self._selection.panel, self._selection.origin
        first_age = first_ages(people, self._predictor.config.lifetime)
        last_age = self._spans(people, origin)[1]
        empty = first_age > last_age
        reasons = [
            f"no lifetime sum: it would start at age {start} and end at {end}"
            for start, end in zip(first_age[empty], last_age[empty], strict=True)
        ]
        unsummed = pd.DataFrame(
            {"person_id": people.ids[empty], "reason": pd.array(reasons, "str")}
        )
        ageless = pd.DataFrame({"person_id": list(people.ageless), "reason": "no age in any year"})
        parts = [self._selection.excluded, unsummed, *([ageless] if len(ageless) else [])]
        return pd.concat(parts, ignore_index=True)

    def plot(self, person: object) -> Figure:
        """A fan chart of one person's history and forecast."""
        people, origin = self._selection.panel, self._selection.origin
        rows = np.asarray(people.ids.astype(str) == str(person))
        if not rows.any():
            raise SagaError(f"person {person} is not in this forecast")
        (part,) = self._parts(Selection(people.take(rows), origin[rows]))
        record = part.block.people
        history = pd.Series(record.earnings[0], record.years[0]).loc[: origin[rows][0]]
        return fan_chart(
            history, annual_table(part, self._calibration, (0.5,)).to_pandas(), str(person)
        )

    def save(self, directory: str | Path, paths: bool = False) -> None:
        """Write the tables, and with `paths` every simulated path, in bounded memory."""
        with OutputFolder(directory, "forecast", FILES, self.inputs).writing() as folder:
            write_parquet((self._tables_of(part, paths) for part in self.stream()), folder)
            write_csv(self.excluded, folder / "excluded.csv")
            (folder / "forecast.json").write_text(json.dumps(self.assumptions, indent=2), "utf-8")
        log.info(
            "forecast %s people into %s; excluded.csv lists %s",
            *(f"{len(self._selection.panel):,}", directory, f"{len(self.excluded):,}"),
        )

    def stream(self) -> Iterator[Part]:
        """The paths, a block of people at a time."""
        return self._parts(self._selection)

    @property
    def assumptions(self) -> dict[str, Any]:
        """What the numbers rest on, beyond the model's weights."""
        config, economy = self._predictor.config, self._predictor.economy
        growth = config.economy.growth
        return {
            "model": config.model.name,
            "seed": config.seed,
            "paths": config.sampling.paths,
            "window": config.window.model_dump(),
            "horizon": self._horizon,
            "lifetime": config.lifetime.model_dump(),
            "oldest_age_in_training": self._predictor.oldest_age,
            "last_year_of_known_wage_level": economy.last_year,
            "later_wage_growth": float(np.expm1(economy.trend)) if growth is None else growth,
            "top_codes": describe(self._selection.panel.top_codes),
            "reading": list(self._selection.panel.notes),
            "confirmed": list(config.panel.confirmed),
        }

    def _spans(self, people: Panel, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(N,) years to simulate, and (N,) the last age in the lifetime sum."""
        age, chosen = origin - people.birth_year, self._predictor.config.lifetime.last_age
        if self._horizon is None:
            last_age = np.full(len(age), self._predictor.last_age)
            return (last_age - age).clip(0), last_age
        return np.full(len(age), self._horizon), (age + self._horizon).clip(max=chosen)

    def _parts(self, selection: Selection) -> Iterator[Part]:
        longest = int(self._spans(selection.panel, selection.origin)[0].max())
        for block in self._predictor.blocks(selection, longest, "forecasting"):
            horizon, last_age = self._spans(block.people, block.origin)
            config = self._predictor.config.lifetime
            lifetimes = Lifetimes(block.people, block.origin, last_age, config)
            yield Part(block, horizon, lifetimes, self._predictor.paths(block, horizon.clip(1)))

    @cached_property
    def _tables(self) -> dict[str, pd.DataFrame]:
        parts = [self._tables_of(part) for part in self.stream()]
        return {name: pa.concat_tables(p[name] for p in parts).to_pandas() for name in parts[0]}

    def _tables_of(self, part: Part, paths: bool = False) -> dict[str, pa.Table]:
        return {
            "annual": annual_table(part, self._calibration, self._levels),
            "lifetime": lifetime_table(part, self._sums, self._levels),
        } | ({"paths": path_table(part)} if paths else {})
