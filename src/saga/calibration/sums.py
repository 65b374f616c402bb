"""Conformal intervals for discounted sums, over the spans that held-out people were seen for."""

from collections import defaultdict
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.calibration.annual import Intervals
from saga.calibration.scope import Scope, Seen
from saga.config import MAX_AGE
from saga.conformal.draws import quantiles
from saga.conformal.scores import RankScore
from saga.conformal.thresholds import LEVELS, Thresholds
from saga.forecasters.predictor import Block, Predictor
from saga.lives.sums import Lifetimes, interpolate
from saga.panel.data import Panel
from saga.panel.selection import Selection, latest_origin, observed_in_window, origins

LEVEL = 0.9

_MAX_PEOPLE = 5_000  # sums need whole paths, which cost far more than annual forecasts


class SumCalibration(BaseModel):
    """Thresholds by the number of years between the origin and the end of the sum."""

    scope: Scope = Scope()
    discount_rate: float = 0.0
    first_age: int | None = None  # format 1 did not keep it
    thresholds: dict[int, Thresholds] = {}

    @classmethod
    def fit(cls, predictor: Predictor, people: Panel) -> Self:
        scope = Scope.of(predictor)
        predictor = predictor.with_config(
            predictor.config.override({"sampling": {"paths": scope.paths}})
        )
        people = people.thinned(_MAX_PEOPLE)
        found, seen = defaultdict(list), Seen(people, scope)
        for selection, spans in _plans(people, predictor):
            for block in predictor.blocks(selection, spans[-1], "calibrating sums"):
                for span, columns in _score(predictor, block, spans, seen).items():
                    found[span].append(columns)
        fitted = {
            span: Thresholds.fit(*map(np.concat, zip(*parts, strict=True)))
            for span, parts in sorted(found.items())
        }
        return cls(
            scope=seen.scope(),
            discount_rate=predictor.config.lifetime.discount_rate,
            first_age=predictor.config.lifetime.first_age,
            thresholds={span: x for span, x in fitted.items() if x},
        )

    def interval(self, block: Block, lifetimes: Lifetimes, futures: np.ndarray) -> Intervals:
        """(N,) bounds for the simulated part of the sum, from its sorted draws (N, M).

        Without thresholds, they are central quantiles.
        """
        spans, threshold = lifetimes.last_age - lifetimes.origin_age, np.full(len(futures), np.nan)
        basis, calibrated = np.full(len(futures), "none", object), np.zeros(len(futures), bool)
        within = self.scope.holds(block, spans[:, None], futures.shape[1])[:, 0]
        within &= self._weighs_alike(lifetimes)
        groups, income = block.windows.latest_groups(self.scope.groups), block.income
        for span in self.thresholds.keys() & set(spans.tolist()):
            rows = within & (spans == span)
            found = self.thresholds[span].lookup(groups[rows], income[rows])
            values, basis[rows], calibrated[rows] = found
            threshold[rows] = values[:, LEVELS.index(LEVEL)]
        raw = quantiles(futures, ((1 - LEVEL) / 2, (1 + LEVEL) / 2))
        lower, upper = np.where(
            basis != "none", RankScore(futures).interval(np.nan_to_num(threshold), LEVEL), raw
        )
        return Intervals(lower, upper, basis, calibrated)

    def _weighs_alike(self, lifetimes: Lifetimes) -> np.ndarray:
        """(N,) true where the simulated years count as they would have in calibration."""
        config = lifetimes.config
        fitted = config.first_age if self.first_age is None else self.first_age
        then, now = (np.maximum(lifetimes.origin_age + 1, x) for x in (fitted, config.first_age))
        return (then == now) & (config.discount_rate == self.discount_rate)


def _plans(people: Panel, predictor: Predictor) -> list[tuple[Selection, range]]:
    """Origins with the spans to check from each. Under the rule `last`, origins step back from
    each person's last year by halves, so that a few simulations serve every span."""
    window, last = predictor.config.window, people.last_observed
    longest = int((last - people.first_observed).max()) - window.min_observed + 1
    if window.origin == "last":
        ends = sorted({longest // 2**k for k in range(7)} | {3 * longest // 4, 0})
        ends = [end for end in ends if end >= 0]
        starts = [
            (latest_origin(people, people.years <= last[:, None] - b), range(a + 1, b + 1))
            for a, b in pairwise(ends)
        ]
    else:
        origin = origins(people, window)
        starts = [(origin, range(1, int((last - origin).max()) + 1))]
    plans = []
    for origin, spans in starts:
        kept = (observed_in_window(people, origin, window) >= window.min_observed) & (origin < last)
        if kept.any() and spans:
            plans.append((Selection(people.take(kept), origin[kept]), spans))
    return plans


def _score(
    predictor: Predictor, block: Block, spans: range, seen: Seen
) -> dict[int, tuple[np.ndarray, ...]]:
    """By span, the arguments of `Thresholds.fit` for the people who were followed that long."""
    people, config, horizons = block.people, predictor.config, np.arange(1, spans[-1] + 1)
    followed = (people.last_observed - block.origin).clip(max=spans[-1])
    lifetimes = Lifetimes(people, block.origin, np.full(len(people), MAX_AGE), config.lifetime)
    paths = predictor.paths(block, followed)
    factors = lifetimes.factors(lifetimes.origin_age[:, None] + horizons)[:, : paths.shape[1]]
    actual = people.at(interpolate(people.earnings), block.origin[:, None] + horizons, 0)
    outcomes = (factors * actual[:, : paths.shape[1]]).cumsum(axis=1)
    sums = (factors[..., None] * paths).cumsum(axis=1)
    summed = horizons[: paths.shape[1]]
    known = (followed[:, None] >= summed) & (factors > 0) & (summed >= spans[0])
    weights = seen.weigh(block, summed, known)
    groups, income = block.windows.latest_groups(config.panel.groups), block.income
    found: dict[int, tuple[np.ndarray, ...]] = {}
    for span in summed[spans[0] - 1 :].tolist():
        rows = known[:, span - 1]
        score = RankScore(np.sort(sums[rows, span - 1]))
        values = np.column_stack([score.of(outcomes[rows, span - 1], x) for x in LEVELS])
        found[span] = values, weights[rows, span - 1], groups[rows], income[rows]
    return found
