"""`saga_plus`, the default forecaster."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from saga.config import Config
from saga.forecasters.base import Stepper, Stepping
from saga.forecasters.neural.forecaster import NeuralForecaster
from saga.forecasters.neural.network import Sampled
from saga.forecasters.neural.plus import format_1
from saga.forecasters.neural.plus.network import PlusNetwork
from saga.forecasters.neural.plus.shifted import ShiftedWalk
from saga.forecasters.neural.plus.statistics import Statistics
from saga.forecasters.neural.plus.walk import Walk
from saga.noise import Noise
from saga.panel.data import Panel


class PlusForecaster(NeuralForecaster, Stepping):
    @staticmethod
    def describe(panel: Panel, config: Config) -> dict[str, Any]:
        return Statistics.learn(panel, config).model_dump()

    @staticmethod
    def build(statistics: dict[str, Any], config: Config) -> Sampled:
        if "waves" not in statistics:
            return format_1.RankedNetwork(format_1.Stored(**statistics), config)
        return PlusNetwork(Statistics(**statistics), config)

    @property
    def can_step(self) -> bool:
        return isinstance(self.network, PlusNetwork)

    def steppers(self, windows: Panel, noise: Noise) -> Iterator[tuple[np.ndarray, Stepper]]:
        assert isinstance(self.network, PlusNetwork)
        for padded in self.blocks(len(windows), noise.paths):
            with torch.inference_mode(), self.network.hardware.repeatable():
                walk = Walk(self.network, windows.take(padded), noise.take(padded))
            rows = np.unique(padded)
            yield rows, ShiftedWalk(walk, len(rows))
