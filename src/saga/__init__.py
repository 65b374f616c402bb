"""Calibrated forecasts of annual and lifetime earnings from panel histories."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from saga.check import check_panel
    from saga.config import Config
    from saga.errors import SagaError
    from saga.forecast import Forecast
    from saga.model import Model, fit, load
    from saga.reform import compare
    from saga.tax import load_schedule

__all__ = [
    "Config",
    "Forecast",
    "Model",
    "SagaError",
    "check_panel",
    "compare",
    "fit",
    "load",
    "load_schedule",
]

_HOMES = {
    "Config": "config",
    "SagaError": "errors",
    "Forecast": "forecast",
    "check_panel": "check",
    "compare": "reform",
    "load_schedule": "tax",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that `saga --help` and the Snakefile start at once."""
    if name not in __all__:
        raise AttributeError(f"module 'saga' has no attribute '{name}'")
    return getattr(import_module(f"saga.{_HOMES.get(name, 'model')}"), name)
