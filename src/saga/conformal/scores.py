"""Conformal scores. An interval holds exactly the outcomes whose score is within a threshold."""

from typing import Protocol

import numpy as np

from saga.conformal.draws import level_of, quantiles, value_at, zero_share
from saga.scales import paper_scale


class Score(Protocol):
    """Built on sorted draws (..., M); `level` is the nominal coverage."""

    def __init__(self, draws: np.ndarray) -> None: ...

    def of(self, outcome: np.ndarray, level: float) -> np.ndarray: ...

    def neutral(self, level: float) -> float:
        """The threshold that gives the model's own, uncalibrated interval."""

    def interval(self, threshold: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]: ...


class RankScore:
    """The model's probability of the smallest interval that holds the outcome.

    Intervals are central, unless the chance of zero fills the lower tail. Zero is then covered
    anyway, so the interval starts there and the whole error is spent on the upper end.
    """

    def __init__(self, draws: np.ndarray) -> None:
        self.draws, self.zeros = draws, zero_share(draws)
        # An unforeseen zero must pull the lower end to zero, not push the upper one to infinity.
        self.lowest = 0.25 / draws.shape[-1]

    def _from_zero(self, level: float) -> np.ndarray:
        return self.zeros >= round((1 - level) / 2, 9)

    def of(self, outcome: np.ndarray, level: float) -> np.ndarray:
        rank = np.maximum(level_of(self.draws, outcome, self.zeros), self.lowest)
        score = np.where(self._from_zero(level), rank * (outcome > 0), np.abs(2 * rank - 1))
        return np.where((self.zeros == 1) & (outcome > 0), np.inf, score)

    def neutral(self, level: float) -> float:
        return level

    def interval(self, threshold: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        from_zero = self._from_zero(level)
        lower = (1 - threshold) / 2
        lower = np.where(from_zero | (lower <= self.lowest + 1e-9), 0, lower)
        upper = np.where(from_zero, threshold, (1 + threshold) / 2)
        return value_at(self.draws, lower, self.zeros), value_at(self.draws, upper, self.zeros)


class PaperScore:
    """The paper's: how far log(max(y, 1)) lies outside the central interval."""

    def __init__(self, draws: np.ndarray) -> None:
        self.draws = draws

    def _bounds(self, level: float) -> np.ndarray:
        return paper_scale(quantiles(self.draws, ((1 - level) / 2, (1 + level) / 2)))

    def of(self, outcome: np.ndarray, level: float) -> np.ndarray:
        (lower, upper), logs = self._bounds(level), paper_scale(outcome)
        return np.maximum(lower - logs, logs - upper)

    def neutral(self, level: float) -> float:
        return 0.0

    def interval(self, threshold: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = self._bounds(level)
        widening = np.maximum(threshold, (lower - upper) / 2)  # shrinks at most to a point
        lower, upper = np.exp(lower - widening), np.exp(upper + widening)
        return lower * (lower > 1), np.maximum(upper, lower) * (upper > 1)


SCORES: dict[str, type[Score]] = {"rank": RankScore, "paper": PaperScore}
