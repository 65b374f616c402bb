"""What a calendar year does to everyone, and the rule for years outside the panel."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy import linalg, sparse

from saga.panel.data import Panel

_MAX_ROWS = 600_000  # enough to fix a year's level to about 0.3%
_MAX_CONTROL_LEVELS = 500
_YEARLY_STEP = 0.05  # prior spread of a year's change; it bridges years that nobody is seen in
_HUBER_STEPS = 10
_HUBER_LOG_POINTS = 0.6


@dataclass(frozen=True)
class YearEffects:
    first_year: int
    effects: np.ndarray  # one a year, zero in the last
    trend: float


def year_effects(
    panel: Panel, values: np.ndarray, controls: tuple[str, ...] = (), clip: float = np.inf
) -> YearEffects:
    """Regress (N, T) `values`, NaN where unknown, on year, age and categorical `controls`.

    Residuals count up to `clip` (Huber). With few cohorts the linear trend is barely told apart
    from the age profile, so it is shrunk, to zero when it is within two standard errors.
    """
    years = panel.years[panel.observed]
    first_year, count = int(years.min()), int(np.ptp(years)) + 1
    known = ~np.isnan(values) & panel.observed
    if count < 2 or not known.any():
        return YearEffects(first_year, np.zeros(count), 0.0)
    known[np.arange(len(panel)) % -(-known.sum() // _MAX_ROWS) > 0] = False
    target, age = values[known], panel.ages[known]
    factors = [panel.years[known] - first_year, age]
    factors += [panel.categorical[name][known] for name in controls]
    design = _indicators(factors, [count, *(int(codes.max()) + 1 for codes in factors[1:])])

    people = np.bincount(age).clip(1)
    centred = target - (np.bincount(age, target) / people)[age]
    variance = (np.bincount(age, centred**2) + 10 * target.var() + 1e-6) / (people + 10)
    weighted = sparse.csr_array(design.T.multiply(1 / variance[age]))

    normal = (weighted @ design).toarray()
    steps = np.diff(np.eye(count, len(normal)), axis=0) / _YEARLY_STEP
    penalty = steps.T @ steps + 1e-9 * normal.max() * np.eye(len(normal))
    solver = linalg.cho_factor(normal + penalty)
    target = target - target.mean()
    fitted = linalg.cho_solve(solver, weighted @ target)
    for _ in range(_HUBER_STEPS):
        residual = (target - design @ fitted).clip(-clip, clip)
        fitted += linalg.cho_solve(solver, weighted @ residual - penalty @ fitted)

    time = np.arange(count) - (count - 1) / 2
    slope = np.pad(time / (time @ time), (0, len(fitted) - count))
    influence = weighted.T @ linalg.cho_solve(solver, slope) * residual
    error = np.linalg.norm(np.bincount(known.nonzero()[0], influence))
    error /= max(np.mean(np.abs(residual) < clip), 0.1)
    raw = float(slope @ fitted)
    trend = raw * (1 - (2 * error / raw) ** 2) if abs(raw) > 2 * error else 0.0
    effects = fitted[:count] - (raw - trend) * time
    return YearEffects(first_year, effects - effects[-1], float(trend))


def _indicators(factors: list[np.ndarray], sizes: list[int]) -> sparse.csr_array:
    columns = np.stack(factors, axis=1) + np.cumsum([0, *sizes[:-1]])
    starts = np.arange(0, columns.size + 1, len(factors))
    return sparse.csr_array(
        (np.ones(columns.size), columns.ravel(), starts), shape=(len(columns), sum(sizes))
    )


class Economy(BaseModel):
    """The wage level of each year at constant age and composition; 1 in the panel's last year."""

    first_year: int = 0
    log_level: list[float] = [0.0]
    trend: float = 0.0  # in logs
    money: list[str] = []  # covariates that move with the wage level

    @classmethod
    def estimate(
        cls, panel: Panel, continuous: tuple[str, ...], categorical: tuple[str, ...]
    ) -> Self:
        def in_logs(values: np.ndarray, controls: tuple[str, ...] = ()) -> YearEffects:
            logs = np.log(np.where(values > 0, values, np.nan), dtype=np.float64)
            return year_effects(panel, logs, controls, _HUBER_LOG_POINTS)

        controls = tuple(c for c in categorical if len(panel.levels[c]) <= _MAX_CONTROL_LEVELS)
        wages = in_logs(panel.earnings, controls)
        own = {name: in_logs(panel.continuous[name]).effects for name in continuous}
        return cls(
            first_year=wages.first_year,
            log_level=wages.effects.tolist(),
            trend=wages.trend,
            money=[n for n, level in own.items() if np.var(level - wages.effects) < level.var() / 2],
        )

    @property
    def last_year(self) -> int:
        return self.first_year + len(self.log_level) - 1

    def level(self, years: np.ndarray, growth: float | None) -> np.ndarray:
        """The level in `years`. After the panel it grows at `growth`, or at the trend if None."""
        inside = years.clip(self.first_year, self.last_year)
        later = self.trend if growth is None else np.log1p(growth)
        rate = np.where(years > inside, later, self.trend)
        return np.exp(np.take(self.log_level, inside - self.first_year) + rate * (years - inside))

    def deflate(self, panel: Panel, growth: float | None) -> Panel:
        level = self.level(panel.years, growth)
        money = {name: (panel.continuous[name] / level).astype(np.float32) for name in self.money}
        return replace(panel, earnings=panel.earnings / level, continuous=panel.continuous | money)
