"""`saga`, the model as published."""

from contextlib import nullcontext
from typing import Any, Self

import numpy as np

from saga.config import Config
from saga.forecasters.neural.forecaster import NeuralForecaster
from saga.forecasters.neural.integers import input_peaks
from saga.forecasters.neural.published.network import PublishedNetwork
from saga.forecasters.neural.published.statistics import Statistics
from saga.forecasters.neural.transformer import Transformer
from saga.noise import Noise
from saga.panel.data import Panel

_PEAK_PEOPLE, _PEAK_PATHS, _PEAK_YEARS = 256, 2, 12


class PublishedForecaster(NeuralForecaster):
    @staticmethod
    def describe(panel: Panel, config: Config) -> dict[str, Any]:
        return Statistics.learn(panel, config).model_dump()

    @staticmethod
    def build(statistics: dict[str, Any], config: Config) -> PublishedNetwork:
        return PublishedNetwork(Statistics(**statistics), config)

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        forecaster = super().fit(train, validation, config)
        network, few = forecaster.network, train.thinned(_PEAK_PEOPLE)
        if isinstance(network.backbone, Transformer) and network.hardware.wide:
            windows = few.window((few.first_observed + few.last_observed) // 2, network.window)
            noise = Noise(few.ids, _PEAK_PATHS, config.seed)
            network.statistics.peaks = input_peaks(
                network.backbone, lambda: forecaster.sample(windows, _PEAK_YEARS, noise)
            )
        return forecaster

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        backbone, _ = self.network.backbone, self.network.decoder  # made before threads share it
        with backbone.reusing_memory() if isinstance(backbone, Transformer) else nullcontext():
            return super().sample(windows, horizon, noise)
