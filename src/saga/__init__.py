"""Calibrated forecasts of annual and lifetime earnings from panel histories."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from saga.config import Config
    from saga.errors import SagaError
    from saga.forecast import Forecast
    from saga.model import Model, fit, load

__all__ = ["Config", "Forecast", "Model", "SagaError", "fit", "load"]

_HOMES = {"Config": "config", "SagaError": "errors", "Forecast": "forecast"}


def __getattr__(name: str) -> object:
    """Import on first use, so that `saga --help` and the Snakefile start at once."""
    if name not in __all__:
        raise AttributeError(f"module 'saga' has no attribute '{name}'")
    return getattr(import_module(f"saga.{_HOMES.get(name, 'model')}"), name)
