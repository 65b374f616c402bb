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
    freedom: float = np.inf

    def with_noise(self, spread: float, freedom: float = np.inf) -> "Estimate":
        """Add independent noise whose spread is itself estimated (Welch and Satterthwaite)."""
        variance = self.se**2 + spread**2
        doubt = self.se**4 / self.freedom + spread**4 / freedom
        return Estimate(self.value, variance**0.5, variance**2 / doubt if doubt else np.inf)

    def interval(self, alpha: float = _ALPHA) -> tuple[float, float]:
        margin = self.se * stats.t.ppf(1 - alpha / 2, self.freedom)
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
