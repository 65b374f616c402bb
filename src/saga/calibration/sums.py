"""Conformal intervals for discounted sums, over the spans that held-out people were seen for."""

from collections import defaultdict
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.calibration.annual import Intervals
from saga.calibration.scope import Scope, Seen
from saga.conformal.draws import quantiles
from saga.conformal.scores import RankScore
from saga.conformal.thresholds import LEVELS, Thresholds
from saga.forecasters.predictor import Block, Predictor
from saga.lives import FORECAST, Lives, discounts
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
        predictor, people = scope.sampling(predictor), people.thinned(_MAX_PEOPLE)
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
            first_age=predictor.first_age,
            thresholds={span: x for span, x in fitted.items() if x},
        )

    def interval(self, block: Block, lives: Lives, totals: np.ndarray) -> Intervals:
        """(N,) bounds for the sorted (N, M) present values of these lives.

        Outcomes can check only a sum with a known past and no deaths. Others get central quantiles.
        """
        origin_age = block.origin - lives.birth_year
        spans, threshold = lives.last_age - origin_age, np.full(len(lives), np.nan)
        basis, calibrated = np.full(len(lives), "none", object), np.zeros(len(lives), bool)
        within = self.scope.holds(block, spans[:, None], totals.shape[1])[:, 0]
        within &= self._weighs_alike(lives, origin_age) & (lives.filled_share == 0)
        within &= lives.alive[:, -1].all(axis=1) & (not lives.mortal)
        groups, income = block.windows.latest_groups(self.scope.groups), block.income
        for span in self.thresholds.keys() & set(spans[within].tolist()):
            rows = within & (spans == span)
            found = self.thresholds[span].lookup(groups[rows], income[rows])
            values, basis[rows], calibrated[rows] = found
            threshold[rows] = values[:, LEVELS.index(LEVEL)]
        lower, upper = quantiles(totals, ((1 - LEVEL) / 2, (1 + LEVEL) / 2))
        if (rows := basis != "none").any():
            own = lives.take(rows)
            future = own.earnings * (own.source == FORECAST)[..., None]
            past = own.present_value(own.earnings - future)[:, 0]
            score = RankScore(np.sort(own.present_value(future)))
            lower[rows], upper[rows] = past + np.array(score.interval(threshold[rows], LEVEL))
        return Intervals(lower, upper, basis, calibrated)

    def _weighs_alike(self, lives: Lives, origin_age: np.ndarray) -> np.ndarray:
        """(N,) true where the simulated years count as they would have in calibration."""
        fitted = lives.first_age if self.first_age is None else self.first_age
        then, now = (np.maximum(origin_age + 1, x) for x in (fitted, lives.first_age))
        return (then == now) & (lives.discount_rate == self.discount_rate)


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
    """By span, the arguments of `Thresholds.fit` for the people seen in each of its years."""
    people, config, horizons = block.people, predictor.config, np.arange(1, spans[-1] + 1)
    actual = people.earnings_after(block.origin, horizons)
    followed = np.logical_and.accumulate(~np.isnan(actual), axis=1).sum(axis=1)
    paths = predictor.paths(block, followed * (followed >= spans[0]), 1)
    ages = (block.origin - people.birth_year)[:, None] + horizons[: paths.shape[1]]
    factors = discounts(ages, predictor.first_age, config.lifetime.discount_rate)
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
