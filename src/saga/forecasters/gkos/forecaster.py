"""The GKOS process as a forecaster."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from saga.config import Config
from saga.forecasters.base import Forecaster
from saga.forecasters.estimates import (
    ByAge,
    Estimate,
    Record,
    estimates_table,
    read_record,
    write_record,
)
from saga.forecasters.gkos.estimation import estimate, published_values
from saga.forecasters.gkos.filter import condition, draw_states
from saga.forecasters.log_earnings import LOG_RANGE, LogEarnings
from saga.forecasters.trials import best
from saga.gkos_process import ADULT_AGE, Parameters, Process, Profile, published_process
from saga.noise import Noise
from saga.panel.data import Panel

_OUTLIER_SHARES = (0.002, 0.02, 0.1)  # of years that the filter may take for recording errors
_ROUGH_PARTICLES = 16


class _Saved(Record):
    parameters: Parameters
    profile: dict[str, ByAge]
    first_age: int  # earlier years of a window say nothing that the model can read
    outlier_share: float
    estimates: list[Estimate]
    converged: bool


class GkosForecaster(Forecaster):
    """Filters a person's latent state from the whole window, then simulates the process."""

    def __init__(self, saved: _Saved, config: Config, rough: bool = False) -> None:
        self._saved, self._config, self._rough = saved, config, rough
        profile = Profile(*(np.array(saved.profile[name]) for name in Profile._fields))
        self.process = Process(saved.parameters, profile)
        self.converged = saved.converged

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        data = LogEarnings.of(train, "GKOS")
        fit = estimate(data, config.gkos, config.seed)
        saved = _Saved(
            parameters=fit.process.parameters,
            profile=_as_lists(fit.process.profile),
            first_age=min(int(data.ages[0]), ADULT_AGE),
            outlier_share=0.0,
            estimates=fit.estimates,
            converged=fit.converged,
        )
        candidates = [saved.model_copy(update={"outlier_share": x}) for x in _OUTLIER_SHARES]
        return best([cls(x, config) for x in candidates], validation, config)

    @classmethod
    def published(cls, config: Config) -> Self:
        """The true model of the GKOS world, with nothing estimated."""
        process = published_process()
        saved = _Saved(
            parameters=process.parameters,
            profile=_as_lists(process.profile),
            first_age=ADULT_AGE,
            outlier_share=0.0,
            estimates=[
                Estimate(parameter=label, value=value, published=value)
                for label, value in published_values().items()
            ],
            converged=True,
        )
        return cls(saved, config)

    def rough(self) -> Self:
        return type(self)(self._saved, self._config, rough=True)

    def parameters(self) -> pd.DataFrame:
        """Columns parameter, value, se and published."""
        return estimates_table(self._saved.estimates)

    @property
    def at_bounds(self) -> list[str]:
        """The parameters whose estimate is held by a bound."""
        return [estimate.parameter for estimate in self._saved.estimates if estimate.at_bound]

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        ages = windows.ages
        low, high = (np.exp(self.process.at(ages).level + reach) for reach in LOG_RANGE)
        earnings = np.where(
            windows.earnings > 0, windows.earnings.clip(low, high), windows.earnings
        )
        earnings[ages < self._saved.first_age] = np.nan
        particles = _ROUGH_PARTICLES if self._rough else self._config.gkos.particles
        outliers = self._saved.outlier_share
        belief = condition(self.process, earnings, ages, noise, particles, outliers)
        state = draw_states(belief, noise)
        paths = np.empty((len(windows), horizon, noise.paths), dtype=np.float32)
        for year in range(horizon):
            uniforms = [noise.uniform() for _ in range(3)]
            state, paths[:, year] = self.process.step(state, ages[:, -1:] + year + 1, uniforms)
        return paths

    def save(self, directory: Path) -> None:
        write_record(self._saved, directory)

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        return cls(read_record(_Saved, directory, "GKOS"), config)


def _as_lists(profile: Profile) -> dict[str, list[float]]:
    return {name: values.tolist() for name, values in profile._asdict().items()}
