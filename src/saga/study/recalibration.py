"""A conformal correction at every quantile, since intervals alone cannot move a CRPS.

Only positive earnings are moved. Were all ranks moved together, a forecast that is too high would
be mended by giving everyone more zeros, which costs more than it gains.
"""

from collections import defaultdict

import numpy as np

from saga.forecasters.predictor import Predictor
from saga.panel.data import Panel
from saga.panel.selection import backtests


def learn_levels(predictor: Predictor, people: Panel) -> dict[int, np.ndarray]:
    """For each horizon, the `factors` that the outcomes of `people` call for."""
    config, found = predictor.config, defaultdict(list)
    for selection, horizons in backtests(people, config.window, config.evaluation.horizons, people):
        for block in predictor.blocks(selection, int(horizons.max()), "recalibrating"):
            draws = predictor.marginals(block, horizons)
            outcomes = block.people.earnings_after(block.origin, horizons)
            for k, horizon in enumerate(horizons):
                if len(own := misses(draws[:, k], outcomes[:, k])):
                    found[int(horizon)].append(own)
    return {horizon: factors(np.concat(parts)) for horizon, parts in found.items()}


def misses(draws: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """(n, M) each positive outcome over M evenly spaced quantiles of its sorted positive draws."""
    kept, count = (outcomes > 0) & (draws[:, -1] > 0), draws.shape[1]
    zeros = np.count_nonzero(draws[kept] == 0, axis=1, keepdims=True)
    columns = zeros + ((count - zeros) * _even(count)).astype(int)
    return outcomes[kept, None] / np.take_along_axis(draws[kept], columns, axis=1)


def factors(missed: np.ndarray) -> np.ndarray:
    """(M,) what each quantile must be multiplied by to have its share of outcomes below it."""
    ranks = (len(missed) * _even(missed.shape[1])).astype(int)
    return np.take_along_axis(np.sort(missed, axis=0), ranks[None], axis=0)[0]


def recalibrate(draws: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Sorted draws (N, M), each times the factor for its rank among the positive ones."""
    zeros, count = np.count_nonzero(draws == 0, axis=1, keepdims=True), draws.shape[1]
    levels = (np.arange(count) + 0.5 - zeros) / (count - zeros).clip(1)
    return np.sort(draws * np.interp(levels, _even(len(by)), by))


def _even(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count
