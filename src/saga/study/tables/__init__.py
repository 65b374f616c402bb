"""One module for each table, with `build(runs)` giving its long frame.

A frame has key columns, then `value`, `se` and `n`, and may say in `note` why a value is empty.
"""

from typing import Any

import numpy as np
import numpy.typing as npt

from saga.disclosure import LEAST_PEOPLE

type Row = dict[str, Any]


def empty(n: int, note: str) -> Row:
    return {"value": np.nan, "se": np.nan, "n": n, "note": note}


def too_few(n: int) -> Row:
    if n == 0:
        return empty(0, "no outcome is observed")
    return empty(np.nan, f"fewer than {LEAST_PEOPLE} people")  # type: ignore[arg-type]


def mean(values: npt.ArrayLike, weights: npt.ArrayLike, factor: float = 1) -> Row:
    """The weighted mean of one value a person, skipping NaN, with its standard error."""
    values, weights = np.asarray(values, float), np.asarray(weights, float)
    used = ~np.isnan(values) & (weights > 0)
    if (n := int(used.sum())) < LEAST_PEOPLE:
        return too_few(n)
    if np.isinf(values[used]).any():
        return empty(n, "unbounded")
    shares = weights[used] / weights[used].sum()
    value = shares @ values[used]
    se = np.linalg.norm(shares * (values[used] - value)) * np.sqrt(n / (n - 1))
    return {"value": factor * value, "se": factor * se, "n": n}
