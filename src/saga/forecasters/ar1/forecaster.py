"""The fixed-effects AR(1) as a forecaster."""

from contextlib import suppress
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from saga.config import Config
from saga.errors import SagaError
from saga.forecasters.ar1.estimation import (
    RHO_LIMIT,
    Dynamics,
    employment_chain,
    estimate_dynamics,
    youth_loadings,
)
from saga.forecasters.base import Forecaster
from saga.forecasters.estimates import (
    ByAge,
    Estimate,
    Record,
    estimates_table,
    read_record,
    write_record,
)
from saga.forecasters.log_earnings import LOG_RANGE, LogEarnings, at_every_age
from saga.forecasters.trials import best
from saga.gkos_process import ADULT_AGE
from saga.noise import Noise
from saga.panel.data import Panel

_LABELS = ("Persistence rho", "Shock: sd", "Fixed effect alpha: sd")


class _Saved(Record):
    dynamics: Dynamics
    standard_errors: tuple[float, float, float]
    first_age: int  # earlier years of a window say nothing that the model can read
    level: ByAge
    on_alpha: ByAge
    on_u: ByAge
    zero_share: ByAge
    zero_persistence: ByAge


class Ar1Forecaster(Forecaster):
    """Positive earnings follow the AR(1); whether there are any follows a separate chain."""

    def __init__(self, saved: _Saved) -> None:
        self._saved = saved
        self.converged = abs(saved.dynamics.rho) < RHO_LIMIT

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        data = LogEarnings.of(train, "AR(1)")
        candidates = [cls._estimated(data, config.seed, skipped=0)]
        with suppress(SagaError):  # records too short for the further lag
            candidates += [x for x in [cls._estimated(data, config.seed, skipped=1)] if x.converged]
        return best(candidates, validation, config)

    @classmethod
    def _estimated(cls, data: LogEarnings, seed: int, skipped: int) -> Self:
        level = data.smooth_level(data.weight @ data.positive, data.weight @ data.x)
        residual = (data.x + data.centre - level[: len(data.ages)]) * data.positive
        dynamics, errors = estimate_dynamics(data, residual, seed, skipped)
        on_alpha, on_u = youth_loadings(data, residual, dynamics)
        zero_share, zero_persistence = employment_chain(data)
        saved = _Saved(
            dynamics=dynamics,
            standard_errors=tuple(errors),
            first_age=min(int(data.ages[0]), ADULT_AGE),
            level=at_every_age(level, data.modelled_ages).tolist(),
            on_alpha=at_every_age(on_alpha, data.ages).tolist(),
            on_u=at_every_age(on_u, data.ages).tolist(),
            zero_share=at_every_age(zero_share, data.modelled_ages).tolist(),
            zero_persistence=at_every_age(zero_persistence, data.modelled_ages).tolist(),
        )
        return cls(saved)

    def parameters(self) -> pd.DataFrame:
        """Columns parameter, value, se and published; the last is empty for this model."""
        rows = zip(_LABELS, self._saved.dynamics, self._saved.standard_errors, strict=True)
        return estimates_table([Estimate(parameter=p, value=v, se=se) for p, v, se in rows])

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        saved, ages = self._saved, windows.ages
        earnings = np.where(ages < saved.first_age, np.nan, windows.earnings)
        mean, covariance = self._posterior(earnings, ages)
        # Alpha first, then u given alpha.
        alpha = mean[0] + np.sqrt(covariance[0, 0]) * noise.normal()
        slope = covariance[0, 1] / covariance[0, 0]
        rest = (covariance[1, 1] - slope * covariance[0, 1]).clip(0)
        u = mean[1] + slope * (alpha - mean[0]) + np.sqrt(rest) * noise.normal()

        zero = self._chance_of_last_zero(earnings, ages)
        paths = np.empty((len(windows), horizon, noise.paths), dtype=np.float32)
        for year in range(horizon):
            age = ages[:, -1:] + year + 1
            u = saved.dynamics.rho * u + saved.dynamics.sd_shock * noise.normal()
            zero = noise.uniform() < self._chance_of_zero(zero, age)
            logs = _at(saved.level, age) + _at(saved.on_alpha, age) * alpha
            paths[:, year] = np.where(zero, 0, np.exp(logs + _at(saved.on_u, age) * u))
        return paths

    def save(self, directory: Path) -> None:
        write_record(self._saved, directory)

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        return cls(read_record(_Saved, directory, "AR(1)"))

    def _posterior(self, earnings: np.ndarray, ages: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(2, N, 1) mean and (2, 2, N, 1) covariance of alpha and the last u: a Kalman filter."""
        saved, dynamics = self._saved, self._saved.dynamics
        mean, covariance = np.zeros((2, len(ages), 1)), np.zeros((2, 2, len(ages), 1))
        covariance[0, 0], covariance[1, 1] = dynamics.sd_alpha**2, dynamics.variance_u
        for age, earned in zip(ages.T[:, :, None], earnings.T[:, :, None], strict=True):
            mean[1] *= dynamics.rho
            covariance[1] *= dynamics.rho
            covariance[:, 1] *= dynamics.rho
            covariance[1, 1] += dynamics.sd_shock**2
            positive = earned > 0
            x = (np.log(np.where(positive, earned, 1)) - _at(saved.level, age)).clip(*LOG_RANGE)
            on_alpha, on_u = _at(saved.on_alpha, age), _at(saved.on_u, age)
            cross = on_alpha * covariance[0] + on_u * covariance[1]
            gain = positive * cross / (on_alpha * cross[0] + on_u * cross[1])
            mean += gain * (x - on_alpha * mean[0] - on_u * mean[1])
            covariance -= gain * cross[:, None]
        return mean, covariance

    def _chance_of_last_zero(self, earnings: np.ndarray, ages: np.ndarray) -> np.ndarray:
        """(N, 1) the chance of no earnings at the origin, which is 0 or 1 if it was observed."""
        chance = _at(self._saved.zero_share, ages[:, :1] - 1)
        for age, earned in zip(ages.T[:, :, None], earnings.T[:, :, None], strict=True):
            chance = np.where(np.isnan(earned), self._chance_of_zero(chance, age), earned == 0)
        return chance

    def _chance_of_zero(self, before: np.ndarray, age: np.ndarray) -> np.ndarray:
        """Written around the zero shares, so that the chain reproduces them at every age."""
        share, persistence = self._saved.zero_share, self._saved.zero_persistence
        excess = before - _at(share, age - 1)
        return (_at(share, age) + _at(persistence, age - 1) * excess).clip(0, 1)


def _at(table: list[float], age: np.ndarray) -> np.ndarray:
    return np.take(table, age, mode="clip")
