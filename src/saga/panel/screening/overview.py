"""The little that the checks need to know of a panel, gathered in two passes over it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from saga.panel.data import Panel

_LEAST_SAMPLE, _THINNING = 2_000, 40
_HIGHEST = 20  # of the sample, in each year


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
        offset = panel.start - first
        rows = np.zeros(offset.max() + width, int)
        for column, known in enumerate(np.ascontiguousarray(panel.observed.T)):
            rows[column:] += np.bincount(offset[known], minlength=len(rows) - column)
        waves = np.flatnonzero(rows)

        sample = panel.thinned(max(_LEAST_SAMPLE, len(panel) // _THINNING))
        years = np.broadcast_to(first + waves, (len(sample), len(waves)))
        earnings = sample.at(sample.earnings, years)
        least = np.full(len(rows), np.inf)
        least[waves] = np.sort(np.nan_to_num(earnings), axis=0)[-_HIGHEST:][0].clip(1e-300)
        highest = np.flatnonzero(panel.earnings >= sliding_window_view(least, width)[offset])
        return cls(
            years=first + waves,
            rows=rows[waves],
            earnings=earnings,
            present=sample.at(sample.present, years, False),
            ages=years - sample.birth_year[:, None],
            highest=np.divmod(highest, width),
        )
