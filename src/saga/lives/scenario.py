"""A future other than the model's own: a path of wages, risk around it, and targets."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import ConfigDict, Field, ValidationError, field_validator

from saga.config import MAX_AGE, MAX_HORIZON, describe_faults, read_yaml
from saga.config.panel import Year
from saga.config.section import Section
from saga.errors import SagaError
from saga.files import input_paths
from saga.forecasters.predictor import Predictor
from saga.lives.targets import Targets

type ScenarioLike = Mapping[str, Any] | str | Path | None

_SEED = 0x3C6EF372  # keeps these draws independent of all others


class _Settings(Section):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    growth: dict[Year | Literal["later"], Annotated[float, Field(gt=-0.2, lt=0.2)]] = {}
    growth_sd: float = Field(0, ge=0, lt=0.2)
    targets: Path | pd.DataFrame | None = None

    @field_validator("growth", mode="before")
    @classmethod
    def _one_rate(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping) else {"later": given}


@dataclass(frozen=True)
class Scenario:
    name: str
    growth: dict[int, float]
    later: float | None  # growth after the last of those years
    growth_sd: float
    targets: Targets | None
    files: tuple[Path, ...]

    @classmethod
    def read(cls, source: Mapping[str, Any] | str | Path, encoding: str) -> Self:
        """From a YAML file, or the same as a mapping. `encoding` is that of the targets."""
        file = None if isinstance(source, Mapping) else Path(source)
        name = file.name if file else "scenario"
        try:
            given = _Settings.model_validate(
                dict(source) if isinstance(source, Mapping) else read_yaml(source)
            )
        except ValidationError as error:
            raise SagaError(f"{file or name}: {describe_faults(error)}") from None
        table = given.targets
        if file and isinstance(table, Path):
            table = file.parent / table
        return cls(
            name,
            dict(sorted((k, x) for k, x in given.growth.items() if isinstance(k, int))),
            given.growth.get("later"),
            given.growth_sd,
            None if table is None else Targets.read(table, encoding),
            input_paths(file, table),
        )


class Wages:
    """The wage level under a scenario, beside the one that a `baseline` predictor assumes."""

    def __init__(self, scenario: Scenario, baseline: Predictor, observed: int, origin: int) -> None:
        """The panel is `observed` up to that year, and no forecast starts after `origin`."""
        self._scenario, self._baseline = scenario, baseline
        self.known = known = max(baseline.economy.last_year, observed)
        if (first := min(scenario.growth, default=known + 1)) <= known:
            raise SagaError(
                f"{scenario.name}: growth is given for {first}, but wages are known up to {known}; "
                f"start at {known + 1} or later"
            )
        if scenario.growth_sd and baseline.config.sampling.paths < 2:
            raise SagaError(f"{scenario.name}: growth_sd sets paths apart, so it needs at least 2")
        path, self._end = dict(scenario.growth), max(origin, known) + MAX_AGE + MAX_HORIZON
        if scenario.later is not None:
            path |= dict.fromkeys(range(max(path, default=known) + 1, self._end), scenario.later)
        self.economy = baseline.economy.model_copy(update={"path": path})
        self._risks: dict[int, np.ndarray] = {}

    @property
    def first_moved(self) -> float:
        """The first year whose wage level may differ from the baseline's."""
        return (
            self.known + 1 if self._scenario.growth_sd else min(self.economy.path, default=np.inf)
        )

    def ratio(self, years: np.ndarray, paths: int) -> np.ndarray:
        """(..., M or 1) the wage level of each path in these years, over the baseline's."""
        growth = self._baseline.config.economy.growth
        own, usual = (x.level(years, growth) for x in (self.economy, self._baseline.economy))
        return (own / usual).astype(np.float32)[..., None] * self.risk(years, paths)

    def risk(self, years: np.ndarray, paths: int) -> np.ndarray:
        """(..., M or 1) the wage level of each path over `economy`'s: a random walk in logs,
        with a mean of exactly 1 in every year."""
        if not self._scenario.growth_sd:
            return np.ones((*years.shape, 1), np.float32)
        if paths not in self._risks:
            rng = np.random.default_rng(self._baseline.config.seed ^ _SEED)
            steps = rng.normal(0, self._scenario.growth_sd, (self._end - self.known, paths))
            levels = np.exp(np.pad(steps, ((1, 0), (0, 0))).cumsum(axis=0))
            self._risks[paths] = (levels / levels.mean(axis=1, keepdims=True)).astype(np.float32)
        return self._risks[paths].take(years - self.known, axis=0, mode="clip")
