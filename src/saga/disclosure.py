"""What may be stored or shown, since it is no one person's value."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from saga.errors import SagaError

LEAST_PEOPLE = 10  # behind anything that is shared; fewer could identify someone


def people_with(values: np.ndarray) -> int:
    """The people, in (N,) or (N, T) values with NaN for unknown, who have any."""
    return int(np.count_nonzero(~np.isnan(np.column_stack([values])).all(axis=1)))


def require_groups(name: str, labels: np.ndarray) -> None:
    """Results show the label even of an empty cell, so (N,) ids or amounts may not be labels."""
    alone = int((pd.Series(labels).value_counts() == 1).sum())
    if alone >= LEAST_PEOPLE and 2 * alone > np.count_nonzero(labels != ""):
        raise SagaError(
            f"cannot group by '{name}': {alone:,} people have a value of their own, which the "
            "results would show; put the values into bands"
        )


def shared_quantiles(values: np.ndarray, levels: ArrayLike) -> np.ndarray:
    """At each rising level, the mean of the `LEAST_PEOPLE` people nearest to that quantile.

    `values` are (N,) or (N, T), with NaN for unknown. A person counts once, with their nearest
    value. The mean keeps only the digits in which these people differ much, so that two means
    cannot be differenced. A value that they all share is kept as it is.
    """
    values = np.column_stack([values])
    known = ~np.isnan(values)
    rows = np.where(known, values, np.inf)[known.any(axis=1)]
    count, found = min(LEAST_PEOPLE, len(rows)), []
    for quantile in np.quantile(values[known], np.asarray(levels)).tolist():
        own = rows[np.arange(len(rows)), np.abs(rows - quantile).argmin(axis=1)]
        near = own[np.abs(own - quantile).argpartition(count - 1)[:count]].astype(np.float64)
        span = np.ptp(near)
        found.append(near.mean().round(-int(np.log10(span / 3) // 1)) if span else near[0])
    return np.sort(found)
