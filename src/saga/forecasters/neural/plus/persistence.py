"""Making simulated luck last as long as real luck does.

Small errors in the one-year step compound, so that years far apart end up too independent and
lifetimes too equal. One number, the pull of a path's own average on its rank, corrects that.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from saga.config import Config
from saga.noise import Noise
from saga.panel.data import Panel
from saga.panel.selection import early_windows

_PEOPLE, _PATHS = 4_000, 32
_DOUBT = 500  # people at whom an estimate counts half
_TRIAL, _RANGE = 0.04, (-0.04, 0.12)

type Sample = Callable[[float, Panel, int, Noise], np.ndarray]  # pull, then as `Forecaster.sample`


def estimate_pull(sample: Sample, panel: Panel, reach: int, config: Config) -> float:
    """The pull at which sums of ranks vary as much over paths as over the people's own futures."""
    panel, origin = early_windows(panel.thinned(25 * _PEOPLE), config.window)
    followed = (panel.last_observed - origin).clip(max=reach)
    chosen = np.flatnonzero(followed >= max(followed.max(initial=0) / 2, 2))
    chosen = np.random.default_rng(config.seed).permutation(chosen)[:_PEOPLE]
    if not len(chosen):
        return 0.0
    people, origin, years = panel.take(chosen), origin[chosen], int(followed[chosen].max())
    windows = people.window(origin, config.window.years)
    outcomes = people.earnings_after(origin, np.arange(1, years + 1))
    without, at_trial = (
        _shortfall(sample(pull, windows, years, Noise(people.ids, _PATHS, config.seed)), outcomes)
        for pull in (0.0, _TRIAL)
    )
    if not without > at_trial:
        return 0.0
    pull = np.clip(_TRIAL * without / (without - at_trial), *_RANGE)
    return float(pull * len(chosen) / (len(chosen) + _DOUBT))


def _shortfall(paths: np.ndarray, outcomes: np.ndarray) -> float:
    """The outcomes' dependence between years less that of the paths (N, H, M).

    Dependence is the variance of a sum of normal scores over the sum of their variances.
    """
    known = ~np.isnan(outcomes)[..., None]
    ranks = rankdata(np.dstack([np.nan_to_num(outcomes), paths]), axis=2)
    scores = ndtri((ranks - 0.5) / ranks.shape[2]) * known
    dependence = scores.sum(axis=1).var(axis=0) / (scores.var(axis=0).sum(axis=0) + 1e-12)
    return float(dependence[0] - dependence[1:].mean())
