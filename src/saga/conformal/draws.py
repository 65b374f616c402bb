"""Sorted draws read as a continuous distribution with a mass at zero.

Of M draws, the j-th sits at level (j + 1/2)/M, with straight lines between them. The line to the
smallest positive draw starts from zero at the share of zeros. A Pareto tail follows the largest.
"""

import numpy as np

_ROUNDING = 1e-9


def zero_share(draws: np.ndarray) -> np.ndarray:
    """(..., M) -> (...)"""
    return np.count_nonzero(draws == 0, axis=-1) / draws.shape[-1]


def _segment(draws: np.ndarray, upper: np.ndarray, zeros: np.ndarray) -> tuple[np.ndarray, ...]:
    """Level and value at the start and at the end of the line that leads to draw `upper`."""
    count = draws.shape[-1]
    low, high = (
        np.take_along_axis(draws, j.clip(0, count - 1)[..., None], -1)[..., 0].astype(np.float64)
        for j in (upper - 1, upper)
    )
    start = np.maximum((upper - 0.5) / count, zeros)
    return start, np.where(upper > 0, low, 0), (upper + 0.5) / count, high


def value_at(draws: np.ndarray, level: np.ndarray | float, zeros: np.ndarray) -> np.ndarray:
    """(...) the quantile function, given `zero_share(draws)`. Infinite from level 1 upwards."""
    count = draws.shape[-1]
    level = np.broadcast_to(level, zeros.shape).clip(0, 1)
    upper = np.ceil(level * count - 0.5).astype(int)
    start, low, end, high = _segment(draws, upper, zeros)
    with np.errstate(divide="ignore", invalid="ignore"):
        line = low + (high - low) * (level - start) / (end - start)
        value = np.where(upper < count, line, high / (2 * count * (1 - level)))
    return np.select([level >= 1, level <= zeros + _ROUNDING], [np.inf, 0], value)


def level_of(draws: np.ndarray, value: np.ndarray, zeros: np.ndarray) -> np.ndarray:
    """(...) the distribution function, the inverse of `value_at` for positive values."""
    count = draws.shape[-1]
    upper = np.count_nonzero(draws < value[..., None], axis=-1)
    start, low, end, high = _segment(draws, upper, zeros)
    with np.errstate(divide="ignore", invalid="ignore"):
        line = start + (end - start) * (value - low) / (high - low)
        level = np.where(upper < count, line, 1 - high / (2 * count * value))
    return np.where(value == 0, zeros, level)


def quantiles(draws: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """(len(levels), ...) quantiles, kept within the range of the draws."""
    edge, zeros = 0.5 / draws.shape[-1], zero_share(draws)
    distinct, which = np.unique(np.clip(levels, edge, 1 - edge), return_inverse=True)
    return np.stack([value_at(draws, level, zeros) for level in distinct])[which]
