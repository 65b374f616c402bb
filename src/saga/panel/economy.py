"""What a calendar year does to everyone, and the rule for years outside the panel."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import BaseModel, Field
from scipy import linalg, sparse

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.panel.data import Panel

_MAX_ROWS = 600_000  # enough to fix a year's level to about 0.3%
_MAX_PEOPLE = 100_000
_COVARIATE_PEOPLE = 10_000  # enough to tell whether a covariate moves with wages
_YEARLY_STEP = 0.05  # prior spread of a year's change; it bridges years that nobody is seen in
_USELESS_MARGIN = 0.02  # a yearly trend this uncertain says nothing
_STEPS = 10
_HUBER_LOG_POINTS = 0.6


@dataclass(frozen=True)
class YearEffects:
    first_year: int
    effects: np.ndarray  # one a year, zero in the last
    trend: float


def year_effects(panel: Panel, values: np.ndarray, clip: float = np.inf) -> YearEffects:
    """Regress (N, T) `values`, NaN where unknown, on year and age.

    Residuals count up to `clip` (Huber). With few cohorts the linear trend is barely told apart
    from the age profile, so it is shrunk, to zero when it is within two standard errors.
    Each person's own level is then taken out, so that entry and attrition barely move a year.
    """
    years = panel.years[_in_waves(panel, panel.observed)]
    first_year = int(years.min() if len(years) else panel.last_observed.max())
    count = int(years.max(initial=first_year)) - first_year + 1
    known = ~np.isnan(values) & panel.observed
    known[np.arange(len(panel)) % max(-(-known.sum() // _MAX_ROWS), 1) > 0] = False
    known = _in_waves(panel, known)
    if count < 2 or not known.any():
        return YearEffects(first_year, np.zeros(count), 0.0)
    target, age, person = values[known], panel.ages[known], known.nonzero()[0]
    columns = np.column_stack([panel.years[known] - first_year, count + age]).ravel()
    design = sparse.csr_array((np.ones(len(columns)), columns, np.arange(0, len(columns) + 1, 2)))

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

    def improve(target: np.ndarray) -> np.ndarray:
        """Take a step, and return the residuals after it."""
        residual = (target - design @ fitted).clip(-clip, clip)
        fitted[:] += linalg.cho_solve(solver, weighted @ residual - penalty @ fitted)
        return (target - design @ fitted).clip(-clip, clip)

    for _ in range(_STEPS):
        residual = improve(target)

    time = np.arange(count) - (count - 1) / 2
    slope = np.pad(time / (time @ time), (0, len(fitted) - count))
    influence = weighted.T @ linalg.cho_solve(solver, slope) * residual
    error = np.linalg.norm(np.bincount(person, influence))
    error /= max(np.mean(np.abs(residual) < clip), 0.1)

    share = 1 / (variance[age] * np.bincount(person, 1 / variance[age])[person])
    for _ in range(_STEPS):
        target = target - np.bincount(person, share * residual)[person]
        residual = improve(target)
    raw = float(slope @ fitted)
    told_apart = 2 * error < min(abs(raw), _USELESS_MARGIN)
    trend = raw * (1 - (2 * error / raw) ** 2) if told_apart else 0.0
    effects = fitted[:count] - (raw - trend) * time
    return YearEffects(first_year, effects - effects[-1], float(trend))


def _in_waves(panel: Panel, known: np.ndarray) -> np.ndarray:
    """`known` without the years of so few people that their effect would be those people's."""
    years = panel.years
    return known & (np.bincount(years[known], minlength=years.max() + 1) >= LEAST_PEOPLE)[years]


def _from_index(index: dict[int, float], first_year: int, last_year: int) -> YearEffects:
    listed = sorted(index)
    if listed[0] > first_year or listed[-1] < last_year:
        raise SagaError(
            f"economy.wage_index covers {listed[0]}-{listed[-1]}, "
            f"but the panel runs from {first_year} to {last_year}"
        )
    years = np.arange(listed[0], listed[-1] + 1)
    logs = np.interp(years, listed, np.log([index[year] for year in listed]))
    trend = np.polyfit(years, logs, 1)[0] if len(years) > 1 else 0.0
    return YearEffects(listed[0], logs - logs[last_year - listed[0]], float(trend))


class Economy(BaseModel):
    """The wage level of each year, at a constant age; 1 in the training panel's last year."""

    first_year: int = 0
    log_level: list[float] = [0.0]
    trend: float = 0.0  # in logs
    money: list[str] = []  # covariates that move with the wage level
    path: dict[int, float] = Field({}, exclude=True)  # a scenario's growth, in later years

    @classmethod
    def estimate(cls, panel: Panel, config: Config) -> Self:
        def in_logs(people: Panel, values: np.ndarray) -> YearEffects:
            logs = np.log(np.where(values > 0, values, np.nan), dtype=np.float64)
            return year_effects(people, logs, _HUBER_LOG_POINTS)

        panel, few = panel.thinned(_MAX_PEOPLE), panel.thinned(_COVARIATE_PEOPLE)
        wages, rough = in_logs(panel, panel.earnings), in_logs(few, few.earnings).effects
        own = {name: in_logs(few, few.continuous[name]).effects for name in config.panel.continuous}
        money = [name for name, x in own.items() if np.var(x - rough) < x.var() / 2]
        if index := config.economy.wage_index:
            wages = _from_index(index, wages.first_year, wages.first_year + len(wages.effects) - 1)
        return cls(
            first_year=wages.first_year,
            log_level=wages.effects.tolist(),
            trend=wages.trend,
            money=money,
        )

    @property
    def last_year(self) -> int:
        return self.first_year + len(self.log_level) - 1

    def level(self, years: np.ndarray, growth: float | None) -> np.ndarray:
        """The level in `years`. Later ones follow `path`, or else `growth`, or else the trend."""
        inside = years.clip(self.first_year, self.last_year)
        later = self.trend if growth is None else np.log1p(growth)
        rate = np.where(years > inside, later, self.trend)
        logs = np.take(self.log_level, inside - self.first_year) + rate * (years - inside)
        listed = sorted(self.path)
        extra = np.cumsum([0, *(np.log1p([self.path[year] for year in listed]) - later)])
        return np.exp(logs + extra[np.searchsorted(listed, years, side="right")])

    def deflate(self, panel: Panel, growth: float | None) -> Panel:
        starts, row = np.unique(panel.start, return_inverse=True)
        level = self.level(starts[:, None] + np.arange(panel.earnings.shape[1]), growth)[row]
        money = {name: (panel.continuous[name] / level).astype(np.float32) for name in self.money}
        return replace(panel, earnings=panel.earnings / level, continuous=panel.continuous | money)
