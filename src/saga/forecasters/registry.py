"""Every forecaster by name. Imports wait until use, since loading torch takes seconds."""

from importlib import import_module
from typing import TYPE_CHECKING

from saga.config import ForecasterName

if TYPE_CHECKING:
    from saga.forecasters.base import Forecaster

FORECASTERS: dict[ForecasterName, tuple[str, str]] = {
    "saga_plus": ("saga.forecasters.neural.plus.forecaster", "PlusForecaster"),
    "saga": ("saga.forecasters.neural.published.forecaster", "PublishedForecaster"),
    "lstm": ("saga.forecasters.neural.published.forecaster", "PublishedForecaster"),
    "mlp": ("saga.forecasters.neural.published.forecaster", "PublishedForecaster"),
    "gbt": ("saga.forecasters.gbt", "TreeForecaster"),
    "gbt_two_part": ("saga.forecasters.gbt", "TreeForecaster"),
    "gkos": ("saga.forecasters.gkos", "GkosForecaster"),
    "ar1": ("saga.forecasters.ar1", "Ar1Forecaster"),
}


def forecaster_class(name: ForecasterName) -> type[Forecaster]:
    module, attribute = FORECASTERS[name]
    return getattr(import_module(module), attribute)
