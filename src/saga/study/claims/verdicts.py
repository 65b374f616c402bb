"""The one rule behind every verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

SAME = "same direction"
UNDECIDED = "not significant"
REVERSED = "reversed"
UNTESTABLE = "not testable on this data"
VERDICTS = (SAME, UNDECIDED, REVERSED, UNTESTABLE)

_ALPHA = 0.05
_WORST_FIRST = (REVERSED, UNTESTABLE, UNDECIDED, SAME)


@dataclass(frozen=True)
class Estimate:
    value: float
    se: float
    seed_noise: float = 0  # a further standard deviation, measured on a few seeds
    seeds: float = np.inf

    def interval(self, alpha: float = _ALPHA) -> tuple[float, float]:
        """Banerjee's interval, which unlike Welch's keeps its level with two or three seeds."""
        normal, student = stats.t.ppf(1 - alpha / 2, [np.inf, self.seeds - 1])
        margin = np.hypot(normal * self.se, student * self.seed_noise)
        return self.value - margin, self.value + margin


@dataclass(frozen=True)
class Judgement:
    """A verdict with the cell that decides it, whose interval alone gives the same verdict."""

    verdict: str
    cell: int
    interval: tuple[float, float]
    widened: bool = False  # for the number of cells


def _alone(interval: tuple[float, float], low: float, high: float) -> str:
    start, end = interval
    if end < low or start > high:
        return REVERSED
    if low < start and end < high:
        return SAME
    return UNTESTABLE if end - start >= high - low else UNDECIDED


def judgement(estimates: Sequence[Estimate], low: float, high: float) -> Judgement:
    """Judge the claim that every one of these quantities lies between `low` and `high`.

    One interval outside the range reverses the claim, so it must stay outside when widened for
    their number. One that is wider than the range could never bear the claim out.
    """
    found = []
    for cell, estimate in enumerate(estimates):
        interval = estimate.interval()
        if _alone(interval, low, high) == REVERSED and len(estimates) > 1:
            interval = estimate.interval(_ALPHA / len(estimates))
        widened = interval != estimate.interval()
        found.append(Judgement(_alone(interval, low, high), cell, interval, widened))

    def credit(x: Judgement) -> tuple[int, float]:
        value = estimates[x.cell].value
        return _WORST_FIRST.index(x.verdict), min(value - low, high - value)

    return min(found, key=credit)
