"""The aggregate path that everybody shares: real wages and unemployment."""

from dataclasses import dataclass

import numpy as np

from saga.synthetic.register.tables import FIRST_YEAR, LAST_YEAR, SEXES, read

EARLY_GROWTH = 0.01  # assumed before the register starts; it only shapes unobserved years

_MACRO = read("macro").set_index("year")
KPI = _MACRO["kpi"]
_REAL_INDEX = _MACRO["income_index"] / KPI
WAGE_LEVEL = _REAL_INDEX / _REAL_INDEX[LAST_YEAR]

_RATES = _MACRO[[f"unemployment_{sex}_pct" for sex in SEXES]]
_SLACK = (_RATES / _RATES.mean()).bfill().to_numpy(np.float32)


@dataclass(frozen=True)
class Times:
    """One year as one birth cohort meets it."""

    year: int
    age: int
    wage_level: float  # real, 1 in the register's last year
    slack: np.ndarray  # (2,) unemployment by sex, relative to its mean over the register's years

    @property
    def birth_year(self) -> int:
        return self.year - self.age


def times(year: int, birth_year: int, growth: float) -> Times:
    """After the register ends, wages grow by `growth` and unemployment stays at its mean."""
    if year > LAST_YEAR:
        level, slack = (1 + growth) ** (year - LAST_YEAR), np.ones(2, np.float32)
    else:
        known = max(year, FIRST_YEAR)
        level = WAGE_LEVEL[known] * (1 + EARLY_GROWTH) ** (year - known)
        slack = _SLACK[known - FIRST_YEAR]
    return Times(year, year - birth_year, float(level), slack)
