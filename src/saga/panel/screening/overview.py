"""The little that the checks need to know of a panel, gathered in two passes over it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from saga.panel.data import Panel

_LEAST_SAMPLE, _THINNING = 1_000, 50
_HIGHEST = 5  # of the sample, in each year
_AT_ONCE = 1_024  # people, which stay in the processor's cache


@dataclass(frozen=True)
class Overview:
    """Counts and the highest cells cover everyone. The rest is a sample of n people in Y years."""

    years: np.ndarray  # (Y,) in which anyone's earnings are known
    rows: np.ndarray  # (Y,) people with known earnings
    earnings: np.ndarray  # (n, Y)
    present: np.ndarray  # (n, Y)
    ages: np.ndarray  # (n, Y)
    highest: tuple[np.ndarray, np.ndarray]  # people and columns of each year's highest earnings

    @classmethod
    def of(cls, panel: Panel) -> Self:
        first, width = int(panel.start.min()), panel.earnings.shape[1]
        offset = (panel.start - first).astype(np.int16)
        order = offset.argsort(kind="stable")
        starts = np.flatnonzero(np.diff(offset[order], prepend=-1))
        rows, observed = np.zeros(offset.max() + width, int), panel.observed
        for people in np.split(order, starts[1:]):
            rows[offset[people[0]] :][:width] += observed.take(people, 0).sum(0, dtype=np.int32)
        waves = np.flatnonzero(rows)

        sample = panel.thinned(max(_LEAST_SAMPLE, len(panel) // _THINNING))
        years = np.broadcast_to(first + waves, (len(sample), len(waves)))
        earnings = sample.at(sample.earnings, years)
        least = np.full(len(rows), np.inf)
        least[waves] = np.sort(np.fmax(earnings, 1e-300), axis=0)[-_HIGHEST:][0]
        by_start, high = sliding_window_view(least, width).copy(), observed
        for k in range(0, len(panel), _AT_ONCE):
            block = slice(k, k + _AT_ONCE)
            high[block] = panel.earnings[block] >= by_start.take(offset[block], 0)
        return cls(
            years=first + waves,
            rows=rows[waves],
            earnings=earnings,
            present=sample.at(sample.present, years, False),
            ages=years - sample.birth_year[:, None],
            highest=np.divmod(np.flatnonzero(high), width),
        )
