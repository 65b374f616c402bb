"""From a name in `saga.config.forecasters` to its class."""

from pkgutil import resolve_name

from saga.config.forecasters import CUSTOM, FORECASTERS
from saga.errors import SagaError
from saga.forecasters.base import Forecaster


def custom_name(own: type[Forecaster]) -> str:
    """`model.name` for a user's class. It labels results, and is never imported."""
    if not (isinstance(own, type) and issubclass(own, Forecaster)):
        raise SagaError(
            f"forecaster takes a subclass of saga.Forecaster, not {own!r}; "
            "a built-in one is chosen by model.name"
        )
    if missing := sorted(own.__abstractmethods__):
        raise SagaError(f"{own.__name__} must define {', '.join(missing)}")
    return CUSTOM + own.__name__


def forecaster_class(name: str, own: type[Forecaster] | None = None) -> type[Forecaster]:
    """The built-in class of this name, or the user's `own` if the name is that one's."""
    if own is not None:
        if custom_name(own) != name:
            raise SagaError(f"this model's forecaster is '{name}', not {own.__name__}")
        return own
    if name not in FORECASTERS:
        raise SagaError(
            f"'{name}' is not built in, and no code is loaded by name; in Python, pass "
            f"forecaster={name.removeprefix(CUSTOM)} to saga.fit or saga.load"
        )
    return resolve_name(FORECASTERS[name].path)
