"""Finding the shifts that take each target's people to it, from totals over their paths."""

import numpy as np

from saga.forecasters.base import MOST_SHIFT
from saga.lives.targets import MEASURES, Targets

TOLERANCE = 0.002
MOST_FACTOR = 2  # on earnings

_PER_UNIT = 256  # bins of the margin; a power of two, so that their edges are exact
_MIDDLE = MOST_SHIFT * _PER_UNIT


class Totals:
    """For each target, the weight and the earnings of its paths. Those that can be shifted are
    kept by their margin, so that the totals under every shift are known at once."""

    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self._wanted = targets.rows[list(MEASURES)].to_numpy()
        self.fixed = np.zeros((3, len(targets)))  # weight, that of earners, and earnings
        self._open = np.zeros((2, len(targets), 2 * _MIDDLE))  # weight, and pay

    def add_fixed(self, rows: np.ndarray, weight: np.ndarray, earnings: np.ndarray) -> None:
        """(N,) rows of the targets, and (N, M) of the rest."""
        for total, values in zip(self.fixed, (1, earnings > 0, earnings), strict=True):
            np.add.at(total, rows, (weight * values).sum(axis=1))

    def add_open(
        self, rows: np.ndarray, weight: np.ndarray, pay: np.ndarray, margin: np.ndarray
    ) -> None:
        places = np.floor(margin * _PER_UNIT).astype(np.int64) + (2 * rows[:, None] + 1) * _MIDDLE
        for total, values in zip(self._open, (weight, weight * pay), strict=True):
            np.add.at(total.reshape(-1), places.ravel(), values.ravel())

    def solve(self, row: int, strict: bool) -> tuple[np.ndarray, np.ndarray]:
        """The two shifts, and the two measures that they reach. Unless `strict`, a target that is
        out of reach gets the nearest shifts."""
        (rate, mean), (weight, earners, earnings) = self._wanted[row], self.fixed[:, row]
        working, pay = np.pad(self._open[:, row, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        if not working[0]:
            if strict:
                raise self._targets.refusal(row, _ALL_FIXED if weight else _NOBODY)
            return np.zeros(2), np.full(2, np.nan)
        rates, cut = (earners + working) / (weight + working[0]), _MIDDLE
        if not np.isnan(rate):  # of shifts that do equally well, the smallest
            cut = int((abs(rates - rate) + 1e-12 * abs(np.arange(len(rates)) - cut)).argmin())
        earners, factor = earners + working[cut], 1.0
        if pay[cut] and not np.isnan(mean):
            factor = np.clip((mean * earners - earnings) / pay[cut], 1 / MOST_FACTOR, MOST_FACTOR)
        with np.errstate(invalid="ignore"):
            usual, reached = (earnings + pay[cut] * np.array([1, factor])) / earners
        if strict and abs(rates[cut] - rate) > TOLERANCE:
            raise self._targets.refusal(row, _rate_missed(rate, rates, cut))
        if strict and not np.isnan(mean) and not abs(reached / mean - 1) < 1e-6:
            raise self._targets.refusal(row, _mean_missed(mean, usual))
        shifts = np.array([(cut - _MIDDLE) / _PER_UNIT, np.log(factor)])
        return shifts, np.array([rates[cut], reached])


_NOBODY = (
    "is for nobody: no one in the population has those labels, is alive and within the lifetime's "
    "ages, and has a life or horizon that reaches that year; correct or remove the row"
)
_NOT_SIMULATED = "observed, imputed or set by lifetime.old_age"
_ALL_FIXED = f"can move nobody, since their year is {_NOT_SIMULATED}; remove the row"


def _rate_missed(rate: float, rates: np.ndarray, cut: int) -> str:
    if rates[-1] <= rate <= rates[0]:
        return (
            f"cannot be met within {100 * TOLERANCE:g} points by so few people: the nearest "
            f"employment_rate to {rate:g} is {rates[cut]:.3f}; use more paths or wider groups"
        )
    return (
        f"is out of reach: people whose year is {_NOT_SIMULATED} leave an employment_rate from "
        f"{rates[-1]:.3f} to {rates[0]:.3f}, not {rate:g}"
    )


def _mean_missed(mean: float, usual: float) -> str:
    if np.isnan(usual):
        return "has mean_earnings, but leaves no earners"
    if 1 / MOST_FACTOR <= mean / usual <= MOST_FACTOR:
        return (
            f"is out of reach: to take mean_earnings from {usual:,.0f} to {mean:,.0f}, people "
            f"whose year is not {_NOT_SIMULATED} would have to earn less than half or over double"
        )
    return (
        f"has mean_earnings of {mean:,.6g}, but the model expects {usual:,.6g}; give yearly "
        "earnings of earners, in the panel's unit and constant prices"
    )
