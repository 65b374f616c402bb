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


def verdict(estimates: Sequence[Estimate], low: float, high: float) -> str:
    """Judge the claim that every one of these quantities lies between `low` and `high`.

    One interval outside the range reverses the claim, so those are widened for their number.
    """
    if not estimates:
        return UNTESTABLE
    widened = (estimate.interval(_ALPHA / len(estimates)) for estimate in estimates)
    if any(end < low or start > high for start, end in widened):
        return REVERSED
    inside = all(low < start and end < high for start, end in map(Estimate.interval, estimates))
    return SAME if inside else UNDECIDED
