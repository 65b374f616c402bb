"""What every forecaster implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE
from saga.forecasters.vocabulary import Vocabulary
from saga.noise import Noise
from saga.panel.data import Panel
from saga.progress import log

MOST_SHIFT = 8  # of the logit of having no earnings

_MANY_NEW_LABELS = 0.2


class Sampler(ABC):
    """Turns a window of a person's history into random paths of future earnings.

    Earnings go in and come out in levels, with economy-wide growth already divided out (see
    `saga.panel.economy`). Calibration, lifetime sums and scoring are built on `sample`.
    """

    converged = True  # whether a fit, if there was one, met its own stopping rule
    vocabulary = Vocabulary(labels={})

    def on(self, config: Config) -> Self:
        """This sampler on the device and at the precision of `config.compute`."""
        return self

    def rough(self) -> Self:
        """A quicker sampler with the same means, for checks that average over many people."""
        return self

    def together(self, paths: int) -> int:
        """`sample` is at its fastest with a multiple of this many people."""
        return 1

    def warn_of_new_labels(self, panel: Panel) -> None:
        for name, share in self.vocabulary.unknown_shares(panel).items():
            if share > _MANY_NEW_LABELS:
                known = self.vocabulary.labels[name][:3]
                log.warning(
                    "%.0f%% of the labels in '%s' are new to the model and count as missing; %s",
                    100 * share,
                    name,
                    f"it knows labels such as {known}"
                    if known
                    else f"it knows none, since no label had {LEAST_PEOPLE} people in training",
                )

    @abstractmethod
    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        """(N, horizon, M) float32 earnings in the years after `windows.end`.

        A person's paths must not depend on who else is in `windows`, and a longer horizon
        must only extend them.
        """

    def marginals(self, windows: Panel, horizons: np.ndarray, noise: Noise) -> np.ndarray:
        """(N, len(horizons), M) the draws of `sample` at these horizons, sorted within a year."""
        return np.sort(self.sample(windows, int(horizons.max()), noise)[:, horizons - 1])


class Forecaster(Sampler):
    """A sampler that learns from a panel and can be stored."""

    @classmethod
    @abstractmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        """Estimate on `train`. Use `validation` only to stop early or to choose settings."""

    @abstractmethod
    def save(self, directory: Path) -> None:
        """Write `forecaster.json`, and weights if any, into an existing directory."""

    @classmethod
    @abstractmethod
    def load(cls, directory: Path, config: Config) -> Self:
        """Read what `save` wrote, without running any stored code."""


@dataclass(frozen=True)
class Proposal:
    """A year of M paths of N people, before it is settled. Each array is (N, M)."""

    baseline: np.ndarray  # earnings, had nothing ever been shifted
    pay: np.ndarray  # earnings, if there are any
    margin: np.ndarray  # the most that the logit of zero may rise, from -MOST_SHIFT to below it

    def under(self, shifts: np.ndarray) -> np.ndarray:
        """Earnings under (N, 2) shifts: of the logit of zero, and of log earnings."""
        return self.pay * np.exp(shifts[:, 1:]) * (self.margin >= shifts[:, :1])


class Stepper(ABC):
    """The paths of `Sampler.sample`, a year at a time."""

    @abstractmethod
    def advance(self) -> np.ndarray:
        """(N, M) earnings in the next year, for as long as none has been proposed."""

    @abstractmethod
    def propose(self) -> Proposal:
        """The next year, which `settle` must then end."""

    @abstractmethod
    def settle(self, shifts: np.ndarray) -> None:
        """Let the paths remember the year that they have `Proposal.under` these shifts."""


class Stepping(ABC):
    """A sampler whose years can be aligned to targets."""

    @property
    @abstractmethod
    def can_step(self) -> bool:
        """False for a saved model that is too old for it."""

    @abstractmethod
    def steppers(self, windows: Panel, noise: Noise) -> Iterator[tuple[np.ndarray, Stepper]]:
        """One for each set of rows that are simulated together."""
