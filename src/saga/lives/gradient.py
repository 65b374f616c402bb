"""Mortality that falls with the earnings rank, and averages to a life table's at every age."""

import numpy as np
import pandas as pd
from scipy.optimize import brentq

from saga.config.lifetime import IncomeGradient
from saga.errors import SagaError

_CLASSES = 200
_STEEPEST = 10.0  # log of the ratio of the lowest class's hazard to the highest's


def graded(survivors: np.ndarray, gradient: IncomeGradient) -> np.ndarray:
    """(classes, ages) survivors of equal classes from poor to rich; their mean is `survivors`."""

    def excess(slope: float) -> float:
        return _gap(_classes(survivors, slope), gradient) - gradient.gap

    if excess(0) >= 0:
        return survivors[None]
    if not excess(_STEEPEST) >= 0:
        raise SagaError(
            f"the life table leaves no room for a gap of {gradient.gap:g} years at age "
            f"{gradient.age}; lower lifetime.income_gradient.gap"
        )
    return _classes(survivors, brentq(excess, 0, _STEEPEST, xtol=1e-4))


def rank_spans(cells: list[np.ndarray], income: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """(N, 2) the lowest and highest rank of each person among those alike in all `cells`.

    People who tie share their span, and one who is alone has all of it, so ranks are uniform.
    """
    weights = pd.Series(weight)
    cell = weights.groupby(cells).ngroup().to_numpy()
    by_tie = weights.groupby([cell, income])
    tied = by_tie.sum()
    upto, total = tied.groupby(level=0).cumsum(), tied.groupby(level=0).transform("sum")
    spans = np.column_stack([((upto - tied) / total).fillna(0), (upto / total).fillna(1)])
    return spans[by_tie.ngroup()]


def _classes(survivors: np.ndarray, slope: float) -> np.ndarray:
    """Each age's level of hazard is solved for, since the frail die first."""
    risk = np.exp(-slope * np.linspace(0, 1, _CLASSES))
    classes = np.zeros((_CLASSES, len(survivors)))
    classes[:, 0] = survivors[0]

    def surplus(level: float, alive: np.ndarray, target: float) -> float:
        return alive @ np.exp(-level * risk) / _CLASSES - target

    for age in range(1, np.count_nonzero(survivors)):
        known = classes[:, age - 1], survivors[age]
        enough = (1 + np.log(survivors[age - 1] / survivors[age])) / risk[-1]
        level = brentq(surplus, 0, enough, known) if surplus(0, *known) > 0 else 0
        classes[:, age] = classes[:, age - 1] * np.exp(-level * risk)
    return classes


def _gap(classes: np.ndarray, gradient: IncomeGradient) -> float:
    """In life expectancy, between the highest and lowest ranks of those alive at the age."""
    alive, years = classes[:, gradient.age], classes[:, gradient.age + 1 :].sum(axis=1)
    ranks, lived = (np.append(0, x.cumsum()) / alive.sum() for x in (alive, years))
    bottom, below_top = np.interp([gradient.share, 1 - gradient.share], ranks, lived)
    return (lived[-1] - below_top - bottom) / gradient.share
