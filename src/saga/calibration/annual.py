"""Calibrating a forecaster on held-out people, and the intervals that result."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from saga.calibration.scope import Scope, Seen
from saga.config import MAX_HORIZON
from saga.conformal.scores import SCORES
from saga.conformal.thresholds import LEVELS, Thresholds
from saga.forecasters.predictor import Block, Predictor
from saga.panel.data import Panel
from saga.panel.selection import backtests
from saga.progress import log

_MAX_PEOPLE = 150_000  # they fix overall coverage to a tenth of a point
_MAX_DRAWS = 50_000_000  # years of paths from one origin, which leaves fewer people at far horizons


@dataclass(frozen=True)
class Intervals:
    """Shapes are those of annual intervals. For sums, all are (N,)."""

    lower: np.ndarray  # (LEVELS, N, H)
    upper: np.ndarray
    basis: np.ndarray  # (N, H) the kind of cell whose thresholds were used, or "none"
    calibrated: np.ndarray  # (N, H) true where the guarantee holds


class Calibration(BaseModel):
    """Thresholds by score and horizon. A horizon that could not be calibrated is absent."""

    scope: Scope = Scope()
    thresholds: dict[str, dict[int, Thresholds]] = {}

    @classmethod
    def fit(
        cls,
        predictor: Predictor,
        people: Panel,
        scores: Sequence[str],
        horizons: Sequence[int] = range(1, MAX_HORIZON + 1),
    ) -> Self:
        config, people = predictor.config, people.thinned(_MAX_PEOPLE)
        log.info("calibrating on %s people", f"{len(people):,}")
        thresholds: dict[str, dict[int, Thresholds]] = {name: {} for name in scores}
        scope = Scope.of(predictor)
        predictor, seen = scope.sampling(predictor), Seen(people, scope)
        for selection, ahead in backtests(people, config.window, horizons, people):
            selection = selection.thinned(_MAX_DRAWS // (scope.paths * int(ahead.max())))
            blocks = predictor.blocks(selection, int(ahead.max()), "calibrating")
            scored = (_score(predictor, block, ahead, scores, seen) for block in blocks)
            values, known, weights, groups, income = map(np.concat, zip(*scored, strict=True))
            for (k, horizon), (j, name) in product(enumerate(ahead.tolist()), enumerate(scores)):
                rows = known[:, k]
                about = weights[rows, k], groups[rows], income[rows]
                if fitted := Thresholds.fit(values[rows, k, j], *about):
                    thresholds[name][horizon] = fitted
        return cls(scope=seen.scope(), thresholds=thresholds)

    def table(self) -> pd.DataFrame:
        """One row for each score, horizon, cell and level."""
        return pd.DataFrame(
            {"score": score, "horizon": horizon, "cell": cell, "level": level, "threshold": value}
            for score, by_horizon in self.thresholds.items()
            for horizon, fitted in by_horizon.items()
            for cell, values in [
                ("all", fitted.pooled),
                *((x.name, x.values) for x in fitted.cells),
            ]
            if values
            for level, value in zip(LEVELS, values, strict=True)
        )

    def intervals(
        self, score: str, block: Block, horizons: np.ndarray, draws: np.ndarray
    ) -> Intervals:
        """From sorted draws (N, len(horizons), M). Without thresholds, the model's own."""
        scorer = SCORES[score](draws)
        values = np.tile([scorer.neutral(level) for level in LEVELS], (*draws.shape[:2], 1))
        basis = np.full(draws.shape[:2], "none", dtype=object)
        calibrated = self.scope.holds(block, horizons, draws.shape[2])
        groups, income = block.windows.latest_groups(self.scope.groups), block.income
        for k, horizon in enumerate(horizons):
            if fitted := self.thresholds.get(score, {}).get(horizon):
                rows = np.flatnonzero(calibrated[:, k])
                found = fitted.lookup(groups[rows], income[rows])
                values[rows, k], basis[rows, k], calibrated[rows, k] = found
            else:
                calibrated[:, k] = False
        bounds = [scorer.interval(values[..., k], level) for k, level in enumerate(LEVELS)]
        lower, upper = np.stack(bounds, axis=1)
        # Levels are calibrated one by one; widening keeps them nested and loses no coverage.
        lower, upper = np.minimum.accumulate(lower), np.maximum.accumulate(upper)
        return Intervals(lower, upper, basis, calibrated)


def _score(
    predictor: Predictor, block: Block, horizons: np.ndarray, names: Sequence[str], seen: Seen
) -> tuple[np.ndarray, ...]:
    """Scores (N, H, names, LEVELS), where they are known and their weights (N, H), and groups
    and income (N,)."""
    draws = predictor.marginals(block, horizons)
    outcomes = block.people.earnings_after(block.origin, horizons)
    scorers = [SCORES[name](draws) for name in names]
    values = np.array([[s.of(np.nan_to_num(outcomes), x) for x in LEVELS] for s in scorers])
    known = ~np.isnan(outcomes)
    return (
        values.transpose(2, 3, 0, 1),
        known,
        seen.weigh(block, horizons, known),
        block.windows.latest_groups(predictor.config.panel.groups),
        block.income,
    )
