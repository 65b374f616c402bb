"""A structural simulator of a Swedish earnings register, independent of every forecaster."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from saga.synthetic.register.columns import CATEGORICAL, CONTINUOUS

if TYPE_CHECKING:
    from saga.synthetic.register.fit import moments
    from saga.synthetic.register.population import Register

__all__ = ["CATEGORICAL", "CONTINUOUS", "Register", "moments"]

_LAZY = {"Register": "population", "moments": "fit"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that reading the column names does not import pandas.
    if name in _LAZY:
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
