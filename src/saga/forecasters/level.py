"""The level correction that every fitted forecaster gets: a factor on its draws, by horizon."""

from collections.abc import Callable, Sequence
from itertools import pairwise, product
from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE
from saga.forecasters.trials import Trials
from saga.panel.data import Panel

PATHS = 2  # people's own luck is most of the error, so more people beat more paths

_PEOPLE = 5_000
_EDGES = (0, 1, 3, 6, 10, 15, 21, 30, 45)  # the horizons between two of these are pooled
_LEAST_EARNERS = 100  # in a band; with fewer its standard error means little
_SPREADS = (0, *np.geomspace(0.001, 1, 19))  # of the log factor, and of its yearly change
_EVIDENCE = 2.5  # log likelihood that each must add, which chance does once in a hundred fits
_ROUNDS = 30


class Level(BaseModel):
    """Factors are joined by straight lines, and held level beyond the last horizon."""

    horizons: list[float] = [1.0]
    factors: list[float] = [1.0]

    def at(self, horizons: np.ndarray) -> np.ndarray:
        return np.interp(horizons, self.horizons, self.factors)

    @classmethod
    def estimate(
        cls, sets: Sequence[Panel], config: Config, draw: Callable[[Trials], np.ndarray]
    ) -> Self:
        """`draw` gives uncorrected paths (N, H, M), in the unit of the people in `sets`."""
        step = -(-sum(map(len, sets)) // _PEOPLE)
        parts = [Trials.of(x.take(slice(None, None, step)), config, _EDGES[-1]) for x in sets]
        outcomes = np.concat([part.outcomes for part in parts])
        bands = [
            band
            for band in (slice(*edges) for edges in pairwise(_EDGES))
            if (outcomes[:, band] > 0).any(axis=1).sum() >= _LEAST_EARNERS
        ]
        if not bands:
            return cls()
        draws = np.concat([draw(part) for part in parts if len(part.outcomes)])
        counts = np.concat([part.weights for part in parts])[:, None] * ~np.isnan(outcomes)
        outcomes = np.nan_to_num(outcomes)
        cap = np.sort(outcomes.max(axis=1))[-LEAST_PEOPLE]  # so that no few people decide
        found = [
            (np.average(np.arange(x.start, x.stop) + 1, weights=counts[:, x].sum(axis=0)), *ratio)
            for x in bands
            if (ratio := _log_ratio(outcomes[:, x], draws[:, x], counts[:, x], cap))
        ]
        if not found:
            return cls()
        horizons, logs, influence = map(np.array, zip(*found, strict=True))
        factors = np.exp(_shrunk(horizons, logs, influence @ influence.T))
        return cls(horizons=horizons.round(1).tolist(), factors=factors.round(3).tolist())


def _log_ratio(
    outcomes: np.ndarray, draws: np.ndarray, counts: np.ndarray, cap: float
) -> tuple[float, np.ndarray] | None:
    """The log factor that equates the capped means, and (N,) each person's part in its error.

    Draws are capped as outcomes are, so the cap costs a correct forecaster nothing.
    None if no factor would do, as when nearly every draw is zero.
    """
    real, factor = (counts * outcomes.clip(max=cap)).sum(axis=1), 1.0
    if (counts * (draws > 0).mean(axis=2)).sum() * cap <= real.sum():
        return None
    for _ in range(_ROUNDS):
        forecast = (counts * (factor * draws).clip(max=cap).mean(axis=2)).sum(axis=1)
        factor *= float(real.sum() / forecast.sum())
    slope = (counts * (factor * draws * (factor * draws < cap)).mean(axis=2)).sum()
    return (np.log(factor), (real - forecast) / slope) if slope else None


def _shrunk(horizons: np.ndarray, logs: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The posterior mean of a constant plus a random walk, with the spreads that fit best.

    Either spread is zero unless the data show otherwise, so a right level is left alone.
    """
    walk = np.minimum.outer(horizons, horizons) - 1
    errors = errors + 1e-8 * np.eye(len(logs))  # a forecaster may be exact

    def misfit(spreads: tuple[float, ...]) -> float:
        total = spreads[0] ** 2 + spreads[1] ** 2 * walk + errors
        deviance = logs @ np.linalg.solve(total, logs) + np.linalg.slogdet(total).logabsdet
        return float(deviance / 2 + _EVIDENCE * np.count_nonzero(spreads))

    constant, yearly = min(product(_SPREADS, repeat=2), key=misfit)
    prior = constant**2 + yearly**2 * walk
    return prior @ np.linalg.solve(prior + errors, logs)
