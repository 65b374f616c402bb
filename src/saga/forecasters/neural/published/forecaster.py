"""`saga`, the model as published."""

from typing import Any

from saga.config import Config
from saga.forecasters.neural.forecaster import NeuralForecaster
from saga.forecasters.neural.published.network import PublishedNetwork
from saga.forecasters.neural.published.statistics import Statistics
from saga.panel.data import Panel


class PublishedForecaster(NeuralForecaster):
    @staticmethod
    def describe(panel: Panel, config: Config) -> dict[str, Any]:
        return Statistics.learn(panel, config).model_dump()

    @staticmethod
    def build(statistics: dict[str, Any], config: Config) -> PublishedNetwork:
        return PublishedNetwork(Statistics(**statistics), config)
