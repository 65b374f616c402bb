"""Forecasts from within people's records, by which a fit can be checked or a setting chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from saga.config import Config
from saga.forecasters.base import Sampler
from saga.noise import Noise, keyed_uniform, person_keys
from saga.panel.data import Panel
from saga.panel.selection import Selection

_ORIGIN_STREAM = 2**41  # far from the streams of paths and of the split
_PEOPLE, _YEARS, _PATHS = 1_500, 20, 16  # behind a choice
_LEAST_PEOPLE = 100


@dataclass(frozen=True)
class Trials:
    """One random origin a person, whatever `window.origin` says: a fit serves every origin."""

    selection: Selection
    outcomes: np.ndarray  # (N, years) after the origin; NaN where unknown

    @classmethod
    def of(cls, people: Panel, config: Config, years: int) -> Self:
        seen = people.observed.cumsum(axis=1)
        in_window = seen - people.at(seen, people.years - config.window.years, 0)
        usable = people.observed & (in_window >= config.window.min_observed)
        usable &= seen < seen[:, -1:]
        luck = keyed_uniform(person_keys(people.ids, config.seed), _ORIGIN_STREAM)
        column = (usable.cumsum(axis=1) > (luck * usable.sum(axis=1))[:, None]).argmax(axis=1)
        origin = people.start + column
        outcomes = people.earnings_after(origin, np.arange(1, years + 1))
        kept = usable.any(axis=1) & ~np.isnan(outcomes).all(axis=1)
        return cls(Selection(people.take(kept), origin[kept]), outcomes[kept])

    @property
    def weights(self) -> np.ndarray:
        return self.selection.panel.latest_weight()

    @property
    def horizon(self) -> np.ndarray:
        """(N,) the last year ahead that is known."""
        return self.outcomes.shape[1] - (~np.isnan(self.outcomes))[:, ::-1].argmax(axis=1)


def best[Candidate: Sampler](
    candidates: Sequence[Candidate], validation: Panel, config: Config
) -> Candidate:
    """The one with the lowest CRPS on validation people, if it clearly beats the first."""
    trials = Trials.of(validation.thinned(_PEOPLE), config, _YEARS)
    if len(candidates) == 1 or len(trials.outcomes) < _LEAST_PEOPLE:
        return candidates[0]
    scores = np.array([_crps(x.rough(), trials, config) for x in candidates]) * trials.weights
    gains = scores[0] - scores
    clear = gains.sum(axis=1) > 2 * gains.std(axis=1) * np.sqrt(gains.shape[1])
    return candidates[int((gains.sum(axis=1) * clear).argmax())]


def _crps(sampler: Sampler, trials: Trials, config: Config) -> np.ndarray:
    """(N,) summed over the known years. In money, so that no choice depends on the unit."""
    windows = trials.selection.panel.window(trials.selection.origin, config.window.years)
    noise = Noise(windows.ids, _PATHS, config.seed)
    draws = sampler.marginals(windows, np.arange(1, _YEARS + 1), noise)
    spread = draws @ (2 * np.arange(_PATHS) + 1 - _PATHS) / _PATHS**2
    errors = draws - trials.outcomes[..., None]
    scores = np.abs(errors).mean(axis=2) - spread
    return np.nansum(scores, axis=1)
