"""Putting a known truth under the wage level that fitted models and the imputer work with."""

from dataclasses import dataclass, replace

import numpy as np

from saga.forecasters.base import Sampler
from saga.noise import Noise
from saga.panel.data import Panel
from saga.panel.economy import Economy


@dataclass(frozen=True)
class InMoney(Sampler):
    """`truth` takes and gives money, so its forecasts do not depend on the economy."""

    truth: Sampler
    economy: Economy
    growth: float | None

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        years = windows.end[:, None] + np.arange(1, horizon + 1)
        then, later = (self.economy.level(x, self.growth) for x in (windows.years, years))
        money = self.truth.sample(
            replace(windows, earnings=windows.earnings * then), horizon, noise
        )
        return money / later.astype(np.float32)[..., None]
