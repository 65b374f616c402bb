"""Training a network on examples that lack what a placebo hides."""

from typing import Any

from saga.config import Config
from saga.errors import SagaError
from saga.forecasters.base import Forecaster
from saga.forecasters.neural.forecaster import NeuralForecaster
from saga.forecasters.neural.network import Batch, Network, Sampled
from saga.panel.data import Panel
from saga.study.placebos import Placebo
from saga.study.placebos.sampling import hide


def trained_blind(kind: type[Forecaster], placebo: Placebo) -> type[Forecaster]:
    """A class that fits as `kind` does but for the hidden inputs, and whose files `kind` loads."""
    if not issubclass(kind, NeuralForecaster):
        raise SagaError("only a network can be trained on a placebo that hides its inputs")
    build_seeing = kind.build

    def build(statistics: dict[str, Any], config: Config) -> Sampled:
        network = build_seeing(statistics, config)
        assert isinstance(network, Network)
        seeing = network.encode

        def encode(panel: Panel) -> Batch:
            return seeing(hide(panel, placebo, network.window))

        network.encode = encode  # type: ignore[method-assign]
        return network

    return type(kind.__name__, (kind,), {"build": staticmethod(build)})
