"""A whole distribution made to agree with held-out outcomes. Intervals alone cannot move a CRPS."""

from collections import defaultdict

import numpy as np

from saga.conformal.draws import level_of, value_at, zero_share
from saga.forecasters.predictor import Predictor
from saga.panel.data import Panel
from saga.panel.selection import backtests


def learn_levels(predictor: Predictor, people: Panel) -> dict[int, np.ndarray]:
    """For each horizon, M evenly spaced quantiles of the rank that outcomes have in a forecast."""
    config, ranks = predictor.config, defaultdict(list)
    rng = np.random.default_rng(config.seed)
    for selection, horizons in backtests(people, config.window, config.evaluation.horizons, people):
        for block in predictor.blocks(selection, int(horizons.max()), "recalibrating"):
            draws = predictor.marginals(block, horizons)
            outcomes = block.people.earnings_after(block.origin, horizons)
            rank = level_of(draws, np.nan_to_num(outcomes), zero_share(draws))
            rank = np.where(outcomes == 0, rank * rng.random(rank.shape), rank)
            for k, horizon in enumerate(horizons):
                ranks[int(horizon)].append(rank[~np.isnan(outcomes[:, k]), k])
    paths = config.sampling.paths
    even = (np.arange(paths) + 0.5) / paths
    return {h: np.quantile(np.concat(x), even).clip(max=even[-1]) for h, x in ranks.items()}


def recalibrate(draws: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Sorted draws (N, M), read at the learned `levels` instead of at even ones."""
    zeros = zero_share(draws)
    return np.column_stack([value_at(draws, level, zeros) for level in levels])
