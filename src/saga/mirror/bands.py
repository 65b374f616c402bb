"""Turning a number into one of a few states, and a state back into a number that is nobody's."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.mirror.cells import people_in

_BLOCKS_IN_BAND = 8
_HEAP_SHARE = 0.01


@dataclass(frozen=True)
class Bands:
    """State 0 is unknown. Then come the heaps, such as 0 or 52 weeks, then equally filled bands.

    Within the bands, the quantile function runs through means of ten or more people's values.
    """

    heaps: np.ndarray  # ascending
    means: np.ndarray  # ascending
    count: int  # of bands

    @classmethod
    def learn(cls, values: np.ndarray, count: int, heaps: np.ndarray | None = None) -> Self:
        """From (N, T) `values`, NaN where unknown. Without `heaps`, these are found too."""
        known = ~np.isnan(values)
        person, sample = known.nonzero()[0], values[known]
        if heaps is None:
            code, distinct = pd.factorize(sample)
            frequent = np.bincount(code) >= _HEAP_SHARE * len(sample)
            heaps = np.sort(distinct[frequent & (people_in(code, person) >= LEAST_PEOPLE)])
        between = ~np.isin(sample, heaps)
        ordered = np.sort(sample[between])
        # A block this long holds ten people even if each of them has all their years in it.
        shortest = LEAST_PEOPLE * int(np.bincount(person[between]).max(initial=1))
        blocks = min(len(ordered) // shortest, count * _BLOCKS_IN_BAND)
        parts = np.array_split(ordered, blocks) if blocks else []
        return cls(heaps, np.array([part.mean(dtype=float) for part in parts]), min(count, blocks))

    def state(self, values: np.ndarray) -> np.ndarray:
        state = np.zeros(values.shape, np.int64)
        if self.count:
            edges = self._quantile(np.arange(1, self.count) / self.count).astype(values.dtype)
            state = (1 + len(self.heaps) + edges.searchsorted(values)) * ~np.isnan(values)
        if len(self.heaps):
            heap = self.heaps.searchsorted(values).clip(max=len(self.heaps) - 1)
            state = np.where(self.heaps[heap] == values, 1 + heap, state)
        return state

    def value(self, state: np.ndarray, place: np.ndarray) -> np.ndarray:
        """The number at `place`, from 0 to 1, within the band of each `state`."""
        band = state - 1 - len(self.heaps)
        heaped = np.r_[np.nan, self.heaps][state.clip(max=len(self.heaps))]
        if not self.count:
            return heaped
        return np.where(band < 0, heaped, self._quantile((band + place) / self.count))

    def _quantile(self, level: np.ndarray) -> np.ndarray:
        return np.interp(level * len(self.means) - 0.5, np.arange(len(self.means)), self.means)
