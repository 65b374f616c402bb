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


def draw_lifetimes(model: Model, people: Panel, truth: Panel) -> LifetimeDraws:
    """Conditional on survival, since only survivors have a lifetime to compare with."""
    immortal = model.predictor_with({"lifetime": {"life_table": None, "income_gradient": None}})
    model = replace(model, predictor=immortal)
    schedules = [load_schedule(name) for name in model.config.evaluation.schedules]
    parts = []
    for part in model.forecast(people).stream():
        lives, table = part.lives, lifetime_table(part, model.sums, (0.5,), ())
        columns = _sums(lives, schedules) | _zeros(lives, truth.select(lives.ids))
        columns |= {side: table[f"{side}_90"].to_numpy() for side in ("lower", "upper")}
        columns |= {"weight": lives.weight, "keys": person_keys(lives.ids, model.config.seed)}
        parts.append({name: values[lives.weight > 0] for name, values in columns.items()})
    drawn = _joined(parts)

    ids = pd.Index(drawn.pop("ids"))
    observed, taxes = np.full(len(ids), np.nan), np.full((len(ids), len(schedules)), np.nan)
    truth = truth.select(ids)
    followed = truth.last_observed - truth.birth_year >= model.predictor.last_age
    if (followed := followed & (drawn["years"] > 0)).any():
        lived = _as_lived(model, people.select(ids[followed]), truth.take(followed))
        real = _joined(_sums(lives, schedules) for lives in lived)
        rows = ids.get_indexer(pd.Index(real["ids"]))
        observed[rows], taxes[rows] = real["totals"][:, 0], real["taxes"][..., 0]
    converged = model.predictor.sampler.converged
    return LifetimeDraws(**drawn, observed=observed, observed_taxes=taxes, converged=converged)


def _as_lived(model: Model, people: Panel, truth: Panel) -> Iterable[Lives]:
    """One path. Ages that even the whole record lacks are imputed, alike for every forecaster."""
    record = people.window(truth.end, truth.earnings.shape[1])
    record = replace(record, earnings=truth.earnings, present=truth.present)
    # Under the forecast's seed, an imputed year would repeat the luck of its first path.
    changes = {"seed": model.config.seed ^ 1, "lifetime": {"population": "all"}}
    return model.forecast(record, origin="last", paths=1, config=changes).lives()


def _sums(lives: Lives, schedules: Sequence[Schedule]) -> Columns:
    totals = lives.present_value().astype(np.float32)
    taxes = np.zeros((len(lives), len(schedules), totals.shape[1]), np.float32)
    for k, schedule in enumerate(schedules):
        taxes[:, k] = lifetime_tax(lives, schedule)
    return {"ids": lives.ids.to_numpy(), "totals": totals, "taxes": taxes}


def _zeros(lives: Lives, truth: Panel) -> Columns:
    forecast, outcomes = lives.source == FORECAST, truth.at(truth.earnings, lives.years)
    years, known = forecast.sum(axis=1), forecast & ~np.isnan(outcomes)
    return {
        "years": years,
        "zero_share": ((lives.earnings == 0).mean(axis=2) * forecast).sum(axis=1) / years.clip(1),
        "observed_zero_share": (known & (outcomes == 0)).sum(axis=1) / known.sum(axis=1).clip(1),
    }


def _joined(blocks: Iterable[Columns]) -> Columns:
    parts = list(blocks)
    return {name: np.concat([part[name] for part in parts]) for name in parts[0]}
