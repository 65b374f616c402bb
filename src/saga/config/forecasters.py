"""The registry: every built-in forecaster, with its own settings. A new one is added here alone."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field

from saga.config.horizons import Horizons
from saga.config.section import Section
from saga.errors import suggest

CUSTOM = "custom:"  # before its name, `model.name` says that the class is a user's own


class Gkos(Section):
    bootstrap: int = Field(200, ge=20, le=100_000)
    """Resamples of people behind the covariance of the moments."""
    max_iterations: int = Field(40, ge=1, le=10_000)
    """Most steps of the search."""
    particles: int = Field(256, ge=8, le=65_536)
    """Mixture components that the filter keeps for each person."""


class Trees(Section):
    horizons: Horizons = (1, 5, 10, 20, 30)
    """Horizons that get their own trees. Others are interpolated."""
    examples: int = Field(120_000, ge=100, le=200_000_000)
    """Most training windows for each horizon."""
    max_trees: int = Field(1_000, ge=1, le=100_000)
    """Most trees in a model. Early stopping usually ends it sooner."""


class ForecasterSections(Section):
    """The part of `Config` in which each section belongs to one family of forecasters."""

    gkos: Gkos = Gkos()
    gbt: Trees = Trees()


@dataclass(frozen=True)
class Entry:
    title: str  # in tables, figures and text
    path: str  # MODULE:CLASS, imported on first use, since loading torch takes seconds
    settings: tuple[str, ...] = ()  # the sections or keys that it reads, besides the shared ones
    after_fit: tuple[str, ...] = ()  # those of their keys that only sampling reads
    network: bool = False  # it can use GPUs, and train in several processes
    covariates: bool = True
    shareable: bool = True  # it holds no person's record, so it can be saved

    @property
    def module(self) -> str:
        return self.path.partition(":")[0]


def _network(title: str, path: str) -> Entry:
    return Entry(title, path, ("model", "training", "compute"), network=True)


_PUBLISHED = "saga.forecasters.neural.published.forecaster:PublishedForecaster"
_TREES = "saga.forecasters.gbt:TreeForecaster"

FORECASTERS = {
    "saga_plus": _network("SAGA+", "saga.forecasters.neural.plus.forecaster:PlusForecaster"),
    "saga": _network("SAGA", _PUBLISHED),
    "lstm": _network("LSTM", _PUBLISHED),
    "mlp": _network("Feed-forward", _PUBLISHED),
    "gbt": Entry("Trees", _TREES, ("gbt",)),
    "gbt_two_part": Entry("Two-part trees", _TREES, ("gbt",)),
    "gkos": Entry(
        "GKOS",
        "saga.forecasters.gkos:GkosForecaster",
        ("gkos",),
        after_fit=("gkos.particles",),
        covariates=False,
    ),
    "ar1": Entry("AR(1)", "saga.forecasters.ar1:Ar1Forecaster", covariates=False),
    "splice": Entry(
        "Donor splicing",
        "saga.forecasters.splice:SpliceForecaster",
        covariates=False,
        shareable=False,
    ),
}
SHAREABLE = tuple(name for name, entry in FORECASTERS.items() if entry.shareable)


def unshareable(name: str) -> str:
    """Why this forecaster cannot be saved, or "" if it can."""
    if name in SHAREABLE or name not in FORECASTERS:
        return ""
    return (
        f"{name} holds people's own records, so it cannot be saved as a model; "
        f"compare with it by 'saga backtest --against {name}'"
    )


def _saved(name: str) -> str:
    if reason := unshareable(name):
        raise ValueError(reason)
    return name


def _built_in(name: str) -> str:
    if name not in FORECASTERS:
        raise ValueError(f"unknown forecaster '{name}'; {suggest(name, FORECASTERS)}")
    return name


ForecasterName = Annotated[str, AfterValidator(_built_in), AfterValidator(_saved)]
AnyForecasterName = Annotated[
    str, AfterValidator(lambda name: name if name.startswith(CUSTOM) else _built_in(name))
]
