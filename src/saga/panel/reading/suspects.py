"""Recognising numbers that are not amounts: undeclared missing codes, and logs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

_REPEATED = [int(digit * length) for digit in "789" for length in range(2, 11)]
_NEAR_NINES = [10**length - less for length in range(2, 11) for less in (2, 3, 4, 5)]
_LARGE = [*_REPEATED, *_NEAR_NINES, *(round(10**length - 0.01, 2) for length in range(5, 8))]
_CODES = np.array([*range(-9, 0), *(-x for x in _LARGE), *(x for x in _LARGE if x > 990)], float)

_LOG_NAME = r"^(?:log|ln|l(?:wage|earn|inc))|[\W_](?:log(?:10)?|ln)(?:[\W_]|$)|sinh|(?<![a-z])ihs"

_CHANCE = 1e-5
_LEAST_REPEATS = 3
_LEAST_FOR_LOGS = 10
_SAMPLE = 200_000


@dataclass(frozen=True)
class Suspect:
    code: int | float
    count: int
    clear: bool  # false: it could well be an amount


def suspect_codes(values: np.ndarray, accepted: Sequence[float] = ()) -> list[Suspect]:
    """Usual survey codes that occur far more often than the amounts around them explain."""
    # Single precision stores 99999999 as 1e8. The last of equal codes wins: the all-nines one.
    codes = {float(values.dtype.type(code)): code for code in np.sort(np.abs(_CODES)).tolist()}
    is_code = pd.Series(values, copy=False).isin(_CODES.astype(values.dtype)).to_numpy()
    if not is_code.any():
        return []
    amounts = np.sort(values[~is_code & ~np.isnan(values)])
    found = []
    for stored, count in zip(*np.unique(values[is_code], return_counts=True), strict=True):
        code = math.copysign(codes[abs(float(stored))], stored)
        low, high = (-30, 0) if -10 < code < 0 else sorted([code / 2, code * 2])
        below, above, rank = np.searchsorted(amounts, np.array([low, high, code], values.dtype))
        gap = max(1.0, float(np.spacing(abs(stored))))
        if code not in accepted and _is_spike(int(count), (above - below) * gap / (high - low)):
            found.append((code, int(count), code < 0 or rank >= 0.99 * len(amounts)))
    repeated = sum(count for _, count, outside in found if outside) >= _LEAST_REPEATS
    return [
        Suspect(int(code) if code.is_integer() else code, count, bool(outside and repeated))
        for code, count, outside in found
    ]


def _is_spike(count: int, expected: float) -> bool:
    if count <= 5 * expected:
        return False
    return not expected or count * math.log(expected) - math.lgamma(count + 1) < math.log(_CHANCE)


def looks_like_logs(values: np.ndarray, name: str) -> bool:
    """Small numbers whose top is close to their middle, which earnings in any unit are not."""
    sample = values[:: len(values) // _SAMPLE + 1]
    positive = sample[sample > 0]
    if not len(positive):
        return False
    median, top = np.quantile(positive, [0.5, 0.9])
    named = re.search(_LOG_NAME, name, re.IGNORECASE)
    shaped = len(positive) >= _LEAST_FOR_LOGS and median > 2 and top < 1.4 * median
    return bool(top < 20 and (named or (shaped and (positive % 1).any())))
