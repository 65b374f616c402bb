"""A distribution of log earnings from the paper's seven quantiles."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtri

from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.panel.data import Panel
from saga.scales import paper_scale

LEVELS = (0.05, 0.10, 0.25, 0.50, 0.75, 0.90, 0.95)

_PROBITS = ndtri(LEVELS).tolist()
_LOST_TO_THE_FLOOR = 0.005  # share of positive earnings, at most
_TAIL_SLOPE = 1.0  # at most, in log points a probit: a gap between zero and work is no tail


def read_curve(quantiles: Any, normal: Any) -> Any:
    """Order the quantiles (7, ...) and read them at probits (...), in straight lines.

    Takes NumPy arrays or tensors alike.
    """
    ordered = list(quantiles)
    for turn in range(len(ordered)):  # a sorting network is far quicker than many tiny sorts
        for k in range(turn % 2, len(ordered) - 1, 2):
            low, high = ordered[k : k + 2]
            ordered[k : k + 2] = low.clip(max=high), high.clip(min=low)
    value, slopes = ordered[0], []
    for (low, high), (start, end) in zip(pairwise(ordered), pairwise(_PROBITS), strict=True):
        slopes.append((high - low) / (end - start))
        value = value + slopes[-1] * (normal - start).clip(0, end - start)
    value = value + slopes[0].clip(max=_TAIL_SLOPE) * (normal - _PROBITS[0]).clip(max=0)
    return value + slopes[-1].clip(max=_TAIL_SLOPE) * (normal - _PROBITS[-1]).clip(min=0)


def log_ceiling(train: Panel) -> float:
    """A cap on drawn log earnings: a round number above all but a few, so that it is nobody's."""
    positive = train.earnings[train.earnings > 0]
    if np.mean(positive < 1) > _LOST_TO_THE_FLOOR:
        raise SagaError(
            "this model works on log(max(earnings, 1)), and many positive earnings are below 1; "
            "give them in a smaller unit, or use saga_plus"
        )
    highest = np.sort(np.nan_to_num(train.earnings).max(axis=1))[-LEAST_PEOPLE:][0]
    return float(np.ceil(paper_scale(highest) + 0.5))
