"""Piecewise linear functions of a whole number, such as an age."""

import numpy as np

from saga.config import MAX_AGE

DOMAIN = 2 * MAX_AGE  # holds any age plus any horizon

_YEARS_BETWEEN_KNOTS = 3
_HORIZON_KNOTS = (2, 3, 5, 8, 12, 17, 23, 30, 40, 60)


def hats(knots: np.ndarray) -> np.ndarray:
    """(DOMAIN, knots) the basis. It continues one piece past each end, and is flat from there."""
    inputs, unit = np.arange(DOMAIN), np.eye(len(knots))
    left = (np.searchsorted(knots, inputs) - 1).clip(0, len(knots) - 2)
    along = ((inputs - knots[left]) / np.diff(knots)[left]).clip(-1, 2)[:, None]
    return unit[left] * (1 - along) + unit[left + 1] * along


def age_knots(youngest: int, oldest: int) -> np.ndarray:
    span = max(oldest - youngest, 1)
    return np.linspace(youngest, youngest + span, -(-span // _YEARS_BETWEEN_KNOTS) + 1)


def horizon_knots(reach: int) -> np.ndarray:
    return np.array([1, *(k for k in _HORIZON_KNOTS if k < reach), reach + 1])
