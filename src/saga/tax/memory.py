"""The steps of a rule that look back over a life."""

from typing import Any

import numpy as np

from saga.tax.definition import Rounding
from saga.tax.rules import rounded
from saga.tax.terms import ZERO

_SORTED_AT_ONCE = 2048  # lives, whose years then stay in cache


class BestYears:
    """The sum of the highest amounts so far, padded with zeros. Nothing is sorted until asked."""

    def __init__(self, count: int) -> None:
        self._count, self._waiting = count, list[np.ndarray]()
        self._kept: np.ndarray = np.zeros((1, 1, count))  # (N, M, count), as wide as the amounts
        self._sum: Any = ZERO

    def add(self, amount: Any) -> None:
        if np.max(amount) > 0:
            self._waiting.append(np.atleast_2d(amount))

    def sum(self) -> Any:
        if self._waiting:
            shape = np.broadcast_shapes(self._kept.shape[:2], *(x.shape for x in self._waiting))
            if len(self._waiting) == 1 and self._kept.shape[:2] == shape:
                self._sum = self._sum + self._swap(self._waiting[0])
            else:
                self._sort(shape)
                self._sum = np.einsum("ijk->ij", self._kept)
            if self._waiting[-1].flags.fnc:  # mixed layouts slow every later rule
                self._sum = np.asfortranarray(self._sum)
            self._waiting = []
        return self._sum

    def _swap(self, amount: np.ndarray) -> np.ndarray:
        """Put `amount` in place of the lowest where it is higher, and give the gain."""
        lowest = self._kept.argmin(axis=-1, keepdims=True)
        old = np.take_along_axis(self._kept, lowest, axis=-1)
        new = np.maximum(old, amount[..., None])
        np.put_along_axis(self._kept, lowest, new, axis=-1)
        return (new - old)[..., 0]

    def _sort(self, shape: tuple[int, ...]) -> None:
        waiting = [np.broadcast_to(amount, shape) for amount in self._waiting]
        earlier = np.broadcast_to(self._kept, (*shape, self._count))
        self._kept, step = np.empty(earlier.shape), max(_SORTED_AT_ONCE // shape[1], 1)
        for rows in (slice(start, start + step) for start in range(0, shape[0], step)):
            amounts = [amount[rows] for amount in waiting]
            years = np.moveaxis(np.array(amounts), 0, -1)
            if self._sum is not ZERO or len(waiting) < self._count:
                years = np.concat([years, earlier[rows]], axis=-1)
            years = years.copy()
            years.sort()
            np.maximum(years[..., -self._count :], 0, out=self._kept[rows])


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
