"""`saga_plus`, the default forecaster."""

from typing import Any

from saga.config import Config
from saga.forecasters.neural.forecaster import NeuralForecaster
from saga.forecasters.neural.network import Sampled
from saga.forecasters.neural.plus import format_1
from saga.forecasters.neural.plus.network import PlusNetwork
from saga.forecasters.neural.plus.statistics import Statistics
from saga.panel.data import Panel


class PlusForecaster(NeuralForecaster):
    @staticmethod
    def describe(panel: Panel, config: Config) -> dict[str, Any]:
        return Statistics.learn(panel, config).model_dump()

    @staticmethod
    def build(statistics: dict[str, Any], config: Config) -> Sampled:
        if "waves" not in statistics:
            return format_1.RankedNetwork(format_1.Stored(**statistics), config)
        return PlusNetwork(Statistics(**statistics), config)
