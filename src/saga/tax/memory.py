"""The steps of a rule that look back over a life."""

from typing import Any

import numpy as np

from saga.tax.definition import Rounding
from saga.tax.rules import rounded
from saga.tax.terms import ZERO


class BestYears:
    """The sum of the highest amounts so far, padded with zeros. Nothing is sorted until asked."""

    def __init__(self, count: int) -> None:
        self._count, self._waiting = count, list[np.ndarray]()
        self._kept: np.ndarray | None = None  # (..., count)
        self._sum: Any = ZERO

    def add(self, amount: Any) -> None:
        if np.any(amount > 0):
            self._waiting.append(amount)

    def sum(self) -> Any:
        if not self._waiting:
            return self._sum
        shape = np.broadcast_shapes(*map(np.shape, (self._sum, *self._waiting)))
        if self._kept is not None and self._kept.shape[:-1] == shape and len(self._waiting) == 1:
            lowest = self._kept.argmin(axis=-1, keepdims=True)
            old = np.take_along_axis(self._kept, lowest, axis=-1)
            new = np.maximum(old, np.expand_dims(self._waiting[0], -1))
            np.put_along_axis(self._kept, lowest, new, axis=-1)
            self._sum = self._sum + (new - old)[..., 0]
        else:
            earlier = [] if self._kept is None else [*np.moveaxis(self._kept, -1, 0)]
            years = np.zeros((max(len(earlier + self._waiting), self._count), *shape))
            for k, amount in enumerate(earlier + self._waiting):
                np.maximum(amount, 0, out=years[k, ...])
            ranked = np.moveaxis(years, 0, -1).copy()
            ranked.sort()
            self._kept = ranked[..., -self._count :].copy()
            self._sum = self._kept.sum(axis=-1)
        self._waiting = []
        return self._sum


class Compounded:
    """An amount raised by each past year's rate in turn, and rounded each time.

    A new amount goes through all those years again, as when a late year of work raises a pension.
    """

    def __init__(self, rounding: Rounding | None) -> None:
        self._rounding, self._factors = rounding, list[Any]()
        self._start: Any = None
        self._reached: Any = ZERO
        self._years = 0

    def add(self, rate: Any) -> None:
        self._factors.append(1 + rate)

    def raised(self, amount: Any) -> Any:
        if amount is not self._start:
            self._start, self._reached, self._years = amount, amount, 0
        for factor in self._factors[self._years :]:
            self._reached = rounded(self._reached * factor, self._rounding)
        self._years = len(self._factors)
        return self._reached
