"""Conformal intervals for discounted sums, over the spans that held-out people were seen for."""

from collections import defaultdict
from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.config import MAX_AGE
from saga.conformal.calibration import Scope
from saga.conformal.draws import quantiles
from saga.conformal.scores import RankScore
from saga.conformal.thresholds import LEVELS, Thresholds
from saga.forecasters.predictor import Block, Predictor
from saga.lifetime.sums import Lifetimes, interpolate
from saga.panel.data import Panel
from saga.panel.selection import Selection, latest_origin, observed_in_window, origins

LEVEL = 0.9

_MAX_PEOPLE = 5_000  # sums need whole paths, which cost far more than annual forecasts


class SumCalibration(BaseModel):
    """Thresholds by the number of years between the origin and the end of the sum."""

    scope: Scope = Scope()
    discount_rate: float = 0.0
    thresholds: dict[int, Thresholds] = {}

    @classmethod
    def fit(cls, predictor: Predictor, people: Panel) -> Self:
        scope = Scope.of(predictor)
        predictor = predictor.with_config(
            predictor.config.override({"sampling": {"paths": scope.paths}})
        )
        people = people.thinned(_MAX_PEOPLE)
        found = defaultdict(list)
        for selection, spans in _plans(people, predictor):
            for block in predictor.blocks(selection, spans[-1], "calibrating sums"):
                for span, columns in _score(predictor, block, spans).items():
                    found[span].append(columns)
        fitted = {
            span: Thresholds.fit(*map(np.concat, zip(*parts, strict=True)))
            for span, parts in sorted(found.items())
        }
        return cls(
            scope=scope,
            discount_rate=predictor.config.lifetime.discount_rate,
            thresholds={span: x for span, x in fitted.items() if x},
        )

    def interval(
        self, block: Block, lifetimes: Lifetimes, futures: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(N,) bounds for the simulated part of the sum, from its sorted draws (N, M), and
        the kind of cell that calibrated them. With "none", they are central quantiles."""
        spans, threshold = lifetimes.last_age - lifetimes.origin_age, np.full(len(futures), np.nan)
        basis = np.full(len(futures), "none", dtype=object)
        if lifetimes.config.discount_rate == self.discount_rate:
            within = self.scope.holds(block, spans, futures.shape[1])
            labels, income = block.groups(self.scope.groups), block.income
            for span in self.thresholds.keys() & set(spans.tolist()):
                rows = within & (spans == span)
                values, basis[rows] = self.thresholds[span].lookup(labels[rows], income[rows])
                threshold[rows] = values[:, LEVELS.index(LEVEL)]
        raw = quantiles(futures, ((1 - LEVEL) / 2, (1 + LEVEL) / 2))
        lower, upper = np.where(
            basis != "none", RankScore(futures).interval(np.nan_to_num(threshold), LEVEL), raw
        )
        return lower, upper, basis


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


def _score(predictor: Predictor, block: Block, spans: range) -> dict[int, tuple[np.ndarray, ...]]:
    """By span, the arguments of `Thresholds.fit` for the people who were followed that long."""
    people, config, horizons = block.people, predictor.config, np.arange(1, spans[-1] + 1)
    followed = (people.last_observed - block.origin).clip(max=spans[-1])
    lifetimes = Lifetimes(people, block.origin, np.full(len(people), MAX_AGE), config.lifetime)
    paths = predictor.paths(block, followed)
    factors = lifetimes.factors(lifetimes.origin_age[:, None] + horizons)[:, : paths.shape[1]]
    actual = people.at(interpolate(people.earnings), block.origin[:, None] + horizons, 0)
    outcomes = (factors * actual[:, : paths.shape[1]]).cumsum(axis=1)
    sums = (factors[..., None] * paths).cumsum(axis=1)
    about = block.windows.latest_weight(), block.groups(config.panel.groups), block.income
    found = {}
    for span in spans[: max(paths.shape[1] - spans[0] + 1, 0)]:
        rows = (followed >= span) & (factors[:, span - 1] > 0)
        score = RankScore(np.sort(sums[rows, span - 1]))
        values = np.column_stack([score.of(outcomes[rows, span - 1], x) for x in LEVELS])
        found[span] = (values, *(column[rows] for column in about))
    return found
