"""The lifetimes that users would get for held-out people, beside what these really earned."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from saga.lives import FORECAST, Lives
from saga.noise import person_keys
from saga.panel.data import Panel
from saga.tax import Schedule, load_schedule
lazy from saga.forecast.tables import lifetime_table
lazy from saga.model import Model
lazy from saga.reform.sums import lifetime_tax

type Columns = dict[str, np.ndarray]

_CAREER_YEARS, _CAREER_PATHS = 20, 5


@dataclass(frozen=True)
class LifetimeDraws:
    """The N people of the population who have a positive weight."""

    weight: np.ndarray  # (N,)
    totals: np.ndarray  # (N, M) present values
    years: np.ndarray  # (N,) forecast years in the sum
    zero_share: np.ndarray  # (N,) of those years, over all paths
    observed: np.ndarray  # (N,) NaN unless the person was followed to the last age
    observed_zero_share: np.ndarray  # (N,) of the same years, where they are known
    taxes: np.ndarray  # (N, schedules, M) present values
    observed_taxes: np.ndarray  # (N, schedules)
    keys: np.ndarray  # (N,) for the bootstrap
    lower: np.ndarray  # (N,) of the 90% interval
    upper: np.ndarray
    rates: np.ndarray  # (R,) other discount rates
    totals_by_rate: np.ndarray  # (N, R, M)
    observed_by_rate: np.ndarray  # (N, R)
    careers: np.ndarray  # (N, K, a few paths) the first forecast years
    observed_careers: np.ndarray  # (N, K) NaN where unknown, or past the last age
    career_ages: np.ndarray  # (N, K)
    converged: bool = True  # the fit behind the draws

    @property
    def followed(self) -> np.ndarray:
        return ~np.isnan(self.observed)

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**{**arrays, "converged": bool(arrays["converged"])})


def draw_lifetimes(
    model: Model, people: Panel, truth: Panel, rates: Sequence[float] = ()
) -> LifetimeDraws:
    """Conditional on survival, since only survivors have a lifetime to compare with."""
    immortal = model.predictor_with({"lifetime": {"life_table": None, "income_gradient": None}})
    model = replace(model, predictor=immortal)
    schedules = [load_schedule(name) for name in model.config.evaluation.schedules]
    parts = []
    for part in model.forecast(people).stream():
        lives, table = part.lives, lifetime_table(part, model.sums, (0.5,), ())
        known = truth.select(lives.ids)
        outcomes = known.at(known.earnings, lives.years)
        columns = _sums(lives, schedules, rates)
        columns |= _zeros(lives, outcomes) | _careers(lives, outcomes)
        columns |= {side: table[f"{side}_90"].to_numpy() for side in ("lower", "upper")}
        columns |= {"weight": lives.weight, "keys": person_keys(lives.ids, model.config.seed)}
        parts.append({name: values[lives.weight > 0] for name, values in columns.items()})
    drawn = _joined(parts)

    ids = pd.Index(drawn.pop("ids"))
    observed, taxes = np.full(len(ids), np.nan), np.full((len(ids), len(schedules)), np.nan)
    by_rate = np.full((len(ids), len(rates)), np.nan)
    truth = truth.select(ids)
    followed = truth.last_observed - truth.birth_year >= model.predictor.last_age
    if (followed := followed & (drawn["years"] > 0)).any():
        lived = _as_lived(model, people.select(ids[followed]), truth.take(followed))
        real = _joined(_sums(lives, schedules, rates) for lives in lived)
        rows = ids.get_indexer(pd.Index(real["ids"]))
        observed[rows], taxes[rows] = real["totals"][:, 0], real["taxes"][..., 0]
        by_rate[rows] = real["totals_by_rate"][..., 0]
    drawn |= {"observed": observed, "observed_taxes": taxes, "observed_by_rate": by_rate}
    converged = model.predictor.sampler.converged
    return LifetimeDraws(**drawn, rates=np.array(rates, float), converged=converged)


def _as_lived(model: Model, people: Panel, truth: Panel) -> Iterable[Lives]:
    """One path. Ages that even the whole record lacks are imputed, alike for every forecaster."""
    record = people.window(truth.end, truth.earnings.shape[1])
    record = replace(record, earnings=truth.earnings, present=truth.present)
    # Under the forecast's seed, an imputed year would repeat the luck of its first path.
    changes = {"seed": model.config.seed ^ 1, "lifetime": {"population": "all"}}
    return model.forecast(record, origin="last", paths=1, config=changes).lives()


def _sums(lives: Lives, schedules: Sequence[Schedule], rates: Sequence[float]) -> Columns:
    totals = lives.present_value().astype(np.float32)
    taxes = np.zeros((len(lives), len(schedules), totals.shape[1]), np.float32)
    for k, schedule in enumerate(schedules):
        taxes[:, k] = lifetime_tax(lives, schedule)
    by_rate = np.zeros((len(lives), len(rates), totals.shape[1]), np.float32)
    for k, rate in enumerate(rates):
        by_rate[:, k] = replace(lives, discount_rate=rate).present_value()
    ids = lives.ids.to_numpy()
    return {"ids": ids, "totals": totals, "taxes": taxes, "totals_by_rate": by_rate}


def _careers(lives: Lives, outcomes: np.ndarray) -> Columns:
    forecast, person = lives.source == FORECAST, np.arange(len(lives))[:, None]
    wanted = forecast.argmax(axis=1)[:, None] + np.arange(_CAREER_YEARS)
    column = wanted.clip(max=len(lives.ages) - 1)
    counted = (column == wanted) & forecast[person, column]
    return {
        "careers": lives.earnings[..., :_CAREER_PATHS][person, column],
        "observed_careers": np.where(counted, outcomes[person, column], np.nan),
        "career_ages": lives.ages[column],
    }


def _zeros(lives: Lives, outcomes: np.ndarray) -> Columns:
    forecast = lives.source == FORECAST
    years, known = forecast.sum(axis=1), forecast & ~np.isnan(outcomes)
    return {
        "years": years,
        "zero_share": ((lives.earnings == 0).mean(axis=2) * forecast).sum(axis=1) / years.clip(1),
        "observed_zero_share": (known & (outcomes == 0)).sum(axis=1) / known.sum(axis=1).clip(1),
    }


def _joined(blocks: Iterable[Columns]) -> Columns:
    parts = list(blocks)
    return {name: np.concat([part[name] for part in parts]) for name in parts[0]}
