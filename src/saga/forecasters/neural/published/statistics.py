"""What `saga` reads off the training panel before it learns anything."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE, people_with, shared_quantiles
from saga.forecasters.quantile_curve import log_ceiling
from saga.forecasters.vocabulary import Vocabulary
from saga.panel.data import Panel
from saga.panel.selection import supported_ages
from saga.scales import paper_scale

_MAX_PEOPLE = 200_000


def numbers(panel: Panel, names: list[str]) -> np.ndarray:
    """(N, T, 1 + C) log earnings and the continuous covariates."""
    columns = [paper_scale(panel.earnings), *(panel.continuous[name] for name in names)]
    return np.stack(columns, axis=-1, dtype=np.float32)


class Statistics(BaseModel):
    continuous: list[str]
    vocabulary: Vocabulary
    demographics: list[str]  # categorical covariates that hardly ever change within a person
    ages: tuple[int, int]
    first_year: int
    means: list[list[float]]  # by year and column of `numbers`
    spreads: list[list[float]]
    target_mean: float
    target_max: float
    peaks: list[float] = []  # of a wide transformer, set after training; see `input_peaks`
    # The ablations' own rules. Models saved in formats 1 and 2 were fitted without them.
    ageless: bool = False  # the auxiliary network gets no age
    work_apart: bool = False  # the head forecasts only those in work, and a network says who is

    @classmethod
    def learn(cls, panel: Panel, config: Config) -> Self:
        panel = panel.thinned(_MAX_PEOPLE)
        names = list(config.panel.continuous)
        columns = (_trimmed(x)[panel.present] for x in np.moveaxis(numbers(panel, names), -1, 0))
        values = pd.DataFrame(dict(enumerate(columns)), dtype=np.float64)
        years = panel.years[panel.present]
        people = np.bincount(years)
        common = np.flatnonzero(people >= people.max().clip(max=LEAST_PEOPLE))
        by_year = values.groupby(years)
        means, spreads = (
            statistic.where(by_year.count() >= LEAST_PEOPLE)
            .reindex(range(common[0], common[-1] + 1))
            .interpolate(limit_direction="both")
            .fillna(pooled)
            .fillna(0)
            for statistic, pooled in [
                (by_year.mean(), values.mean()),
                (by_year.std(), values.std()),
            ]
        )
        if "year" in config.model.omit:  # a mean for each year would tell the network the year
            means[:], spreads[:] = values.mean().fillna(0), values.std().fillna(0)
        return cls(
            continuous=names,
            vocabulary=Vocabulary.learn(panel, config.panel.categorical),
            demographics=[n for n in config.panel.categorical if _is_fixed(panel.categorical[n])],
            ages=supported_ages(panel),
            first_year=common[0],
            means=means.to_numpy().tolist(),
            spreads=spreads.where(spreads > 0, 1).to_numpy().tolist(),
            target_mean=np.nanmean(paper_scale(panel.earnings)),
            target_max=log_ceiling(panel),
            ageless="age" in config.model.omit,
            work_apart=config.model.head == "point",
        )


def _trimmed(values: np.ndarray) -> np.ndarray:
    """(N, T) without the extremes, since a mean and a spread would give a lone outlier away."""
    if people_with(values) < LEAST_PEOPLE:
        return np.full_like(values, np.nan)
    return values.clip(*shared_quantiles(values, [0, 1]))


def _is_fixed(codes: np.ndarray) -> bool:
    varies = ((codes > 0) & (codes < codes.max(axis=1, keepdims=True))).any(axis=1)
    return bool(varies.mean() < 0.01)
