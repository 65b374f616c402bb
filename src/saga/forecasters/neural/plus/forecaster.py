"""`saga_plus`, the default forecaster."""

from typing import Any, Self

import numpy as np

from saga.config import Config
from saga.forecasters.neural.forecaster import NeuralForecaster
from saga.forecasters.neural.integers import input_peaks
from saga.forecasters.neural.plus.levels import Levels
from saga.forecasters.neural.plus.network import PlusNetwork
from saga.forecasters.neural.plus.persistence import estimate_pull
from saga.forecasters.neural.plus.statistics import Statistics
from saga.forecasters.neural.splines import DOMAIN
from saga.noise import Noise
from saga.panel.data import Panel

_LEAST_PATHS = 32  # ranks among fewer paths would lose the dependence between years
_PEAK_PEOPLE, _PEAK_YEARS = 128, 12
_QUANTILES_A_PATH = 64  # take about the memory of one path in a roll-out


class PlusForecaster(NeuralForecaster):
    network: PlusNetwork

    @staticmethod
    def describe(panel: Panel, config: Config) -> dict[str, Any]:
        return Statistics.learn(panel, config).model_dump()

    @staticmethod
    def build(statistics: dict[str, Any], config: Config) -> PlusNetwork:
        return PlusNetwork(Statistics(**statistics), config)

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        forecaster = super().fit(train, validation, config)
        statistics = forecaster.network.statistics

        def sample(pull: float, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
            statistics.pull = pull
            return forecaster.sample(windows, horizon, noise)

        few = train.thinned(_PEAK_PEOPLE)
        windows = few.window((few.first_observed + few.last_observed) // 2, config.window.years)
        statistics.peaks = input_peaks(
            forecaster.network.backbone,
            lambda: sample(0.0, windows, _PEAK_YEARS, Noise(few.ids, _LEAST_PATHS, config.seed)),
        )
        typical = statistics.typical_at(np.arange(DOMAIN))
        statistics.levels = Levels.estimate(forecaster, train, typical, statistics.reach, config)
        statistics.pull = estimate_pull(sample, train, statistics.reach, config)
        return forecaster

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        enough = noise.with_paths(max(noise.paths, _LEAST_PATHS))
        return super().sample(windows, horizon, enough)[..., : noise.paths]

    def marginals(self, windows: Panel, horizons: np.ndarray, noise: Noise) -> np.ndarray:
        if horizons.max() > self.network.statistics.reach or noise.paths < _LEAST_PATHS:
            return super().marginals(windows, horizons, noise)
        return self._in_blocks(
            lambda block, draws: self.network.direct_quantiles(block, horizons, draws),
            windows,
            noise,
            cost=noise.paths * len(horizons) / _QUANTILES_A_PATH,
        )
