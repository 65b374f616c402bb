"""The same lives under a little less and a little more wage growth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from saga.lives import FORECAST, Lives
lazy from saga.lives.simulation import Simulation

STEPS = (-0.005, 0.005)  # a year


@dataclass(frozen=True)
class Growth:
    """Forecasts are made with the wage level divided out, so another rate only rescales them."""

    rate: float
    after: int  # the last year whose wage level is known

    @classmethod
    def of(cls, simulation: Simulation) -> Self:
        economy, rate = simulation.predictor.economy, simulation.predictor.config.economy.growth
        if simulation.scenario and simulation.scenario.later is not None:
            rate = simulation.scenario.later
        return cls(float(np.expm1(economy.trend)) if rate is None else rate, economy.last_year)

    def variants(self, lives: Lives) -> Iterator[Lives]:
        """Under each of `STEPS`. A record that runs beyond `after` shows its own growth."""
        forecast = lives.source == FORECAST
        origin = np.where(forecast.cumsum(axis=1) > 0, 0, lives.years).max(axis=1)
        years = forecast * (lives.years - origin.clip(self.after)[:, None]).clip(0)
        for step in STEPS:
            factor = self.factor(step, years).astype(np.float32)
            yield replace(lives, earnings=lives.earnings * factor[..., None])

    def factor(self, step: float, years: np.ndarray) -> np.ndarray:
        """What that many `years` of `step` more growth do to wages."""
        return (1 + step / (1 + self.rate)) ** years
