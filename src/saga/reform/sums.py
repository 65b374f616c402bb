"""Reducing lives to lifetime earnings and taxes."""

from collections.abc import Mapping

import numpy as np

from saga.lives import Lives
from saga.tax import Schedule

EARNINGS, TAX = "earnings", "tax"


def change_of(reform: str) -> str:
    return f"change under {reform}"


def lifetime_tax(lives: Lives, schedule: Schedule, scale: float = 1.0) -> np.ndarray:
    """(N, M) present values in the schedule's money. Only the living pay."""
    return lives.present_value(schedule.tax(lives.earnings * scale))


def lifetime_sums(
    lives: Lives, baseline: Schedule, reforms: Mapping[str, Schedule], scale: float
) -> dict[str, np.ndarray]:
    """Every schedule applied to the same paths."""
    tax = lifetime_tax(lives, baseline, scale)
    # Changes are kept, not levels, so that single precision does not swallow small ones.
    changes = {change_of(name): lifetime_tax(lives, x, scale) - tax for name, x in reforms.items()}
    return {EARNINGS: lives.present_value() * scale, TAX: tax} | changes
