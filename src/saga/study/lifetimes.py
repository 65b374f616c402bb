"""Simulated lifetime earnings of held-out people, beside what they really earned."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np

from saga.errors import SagaError
from saga.forecasters.predictor import Block, Predictor
from saga.lives.sums import Lifetimes, interpolate
from saga.panel.data import Panel
from saga.panel.selection import select
from saga.tax import Schedule, load_schedule


@dataclass(frozen=True)
class LifetimeDraws:
    weight: np.ndarray  # (N,)
    totals: np.ndarray  # (N, M) present values
    years: np.ndarray  # (N,) simulated years in the sum
    zero_share: np.ndarray  # (N,) of those years, over all paths
    observed: np.ndarray  # (N,) NaN unless the person was followed to the last age
    observed_zero_share: np.ndarray  # (N,) of the same years, where they are known
    taxes: np.ndarray  # (N, schedules, M) present values
    observed_taxes: np.ndarray  # (N, schedules)
    converged: bool = field(default=True, kw_only=True)  # the fit behind the draws

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(**{**arrays, "converged": bool(arrays["converged"])})


def draw_lifetimes(predictor: Predictor, people: Panel, truth: Panel) -> LifetimeDraws:
    selection = select(people, predictor.config.window)
    if not len(selection.panel):
        raise SagaError("no test person has a full enough window; check the settings in 'window'")
    longest = predictor.last_age - int((selection.origin - selection.panel.birth_year).min())
    blocks = predictor.blocks(selection, longest, "drawing lifetimes")
    schedules = [load_schedule(name) for name in predictor.config.evaluation.schedules]
    parts = [_draw(predictor, block, truth.select(block.people.ids), schedules) for block in blocks]
    columns = map(np.concat, zip(*parts, strict=True))
    return LifetimeDraws(*columns, converged=predictor.sampler.converged)


def _draw(
    predictor: Predictor, block: Block, truth: Panel, schedules: list[Schedule]
) -> list[np.ndarray]:
    last_age = np.full(len(truth), predictor.last_age)
    lifetimes = Lifetimes(block.people, block.origin, last_age, predictor.config.lifetime)
    paths = predictor.paths(block, (last_age - lifetimes.origin_age).clip(1))
    horizons = np.arange(1, paths.shape[1] + 1)
    counted = lifetimes.factors(lifetimes.origin_age[:, None] + horizons) > 0

    filled = truth.at(interpolate(truth.earnings), block.origin[:, None] + horizons, 0)
    followed = (truth.last_observed - truth.birth_year >= last_age) & counted.any(axis=1)
    outcomes = truth.earnings_after(block.origin, horizons)
    known = counted & ~np.isnan(outcomes)
    taxes = np.zeros((len(truth), len(schedules), 1 + paths.shape[2]), np.float32)
    for k, schedule in enumerate(schedules):
        taxes[:, k] = lifetimes.total(np.dstack([filled.astype(np.float32), paths]), schedule.tax)
    columns = [
        block.windows.latest_weight(),
        lifetimes.total(paths),
        counted.sum(axis=1),
        ((paths == 0).mean(axis=2) * counted).sum(axis=1) / counted.sum(axis=1).clip(1),
        np.where(followed, lifetimes.total(filled[..., None])[:, 0], np.nan),
        (known & (outcomes == 0)).sum(axis=1) / known.sum(axis=1).clip(1),
        taxes[..., 1:],
        taxes[..., 0],
    ]
    return [column[~lifetimes.empty] for column in columns]
