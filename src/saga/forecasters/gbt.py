"""Gradient-boosted trees on the flattened window, one set for each of a few horizons."""

import re
from pathlib import Path
from typing import Any, Self

import lightgbm
import numpy as np
import pandas as pd
from pydantic import BaseModel
from scipy.special import ndtr, ndtri

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE, shared_quantiles
from saga.errors import SagaError
from saga.forecasters.base import Forecaster
from saga.forecasters.quantile_curve import LEVELS, log_ceiling, read_curve
from saga.forecasters.vocabulary import Vocabulary
from saga.noise import Noise
from saga.panel.data import Panel
from saga.progress import track
from saga.scales import paper_scale

_LEAST_EXAMPLES = 30
_PATIENCE = 15
_BINS, _BINNED_PEOPLE = 63, 5_000
_LOG_STEP = 0.02  # a leaf holds a quantile of the outcomes, which must be nobody's exact one
_SETTINGS = {
    "learning_rate": 0.1,
    "num_leaves": 24,
    "min_data_in_leaf": 80,
    "feature_fraction": 0.3,
    "max_bin": _BINS,
    "cat_smooth": 50,
    "lambda_l2": 10,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


class _Saved(BaseModel):
    continuous: list[str]
    vocabulary: Vocabulary
    usual: float  # log of positive earnings
    highest: float
    persistence: float = 0.0  # correlation of a person's rank from one year to the next
    models: dict[int, list[str]] = {}  # LightGBM's text: seven quantiles, then any classifier
    converged: bool = True


class TreeForecaster(Forecaster):
    """`gbt` forecasts quantiles of log(max(y, 1)), as in the paper. `gbt_two_part` forecasts the
    chance of zero, and quantiles of positive earnings. A normal copula joins the years."""

    def __init__(self, saved: _Saved, config: Config) -> None:
        self.saved, self.converged, self.config = saved, saved.converged, config
        self.vocabulary = saved.vocabulary
        self.two_part = config.model.name == "gbt_two_part"
        self.boosters = {
            horizon: [lightgbm.Booster(model_str=text) for text in texts]
            for horizon, texts in sorted(saved.models.items())
        }

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        saved = _Saved(
            continuous=list(config.panel.continuous),
            vocabulary=Vocabulary.learn(train, config.panel.categorical),
            usual=np.log(train.earnings[train.earnings > 0]).mean(),
            highest=log_ceiling(train),
        )
        untrained, rng = cls(saved, config), np.random.default_rng(config.seed)
        for horizon in track(config.gbt.horizons, len(config.gbt.horizons), "growing trees"):
            sets = [
                _examples(people, horizon, config, count, rng)
                for people, count in [
                    (train, config.gbt.examples),
                    (validation, config.gbt.examples // 4),
                ]
            ]
            earners = [windows.ids[outcome > 0] for windows, outcome in sets]
            if min(map(len, earners)) >= _LEAST_EXAMPLES and earners[0].nunique() >= LEAST_PEOPLE:
                boosters = untrained._grow(sets)
                saved.models[horizon] = [_as_text(booster) for booster in boosters]
                # LightGBM also names a best iteration when it merely runs out of trees.
                latest = max(booster.best_iteration for booster in boosters)
                saved.converged &= latest + _PATIENCE <= config.gbt.max_trees
        if not saved.models:
            raise SagaError(f"too few people are seen {config.gbt.horizons} years on to grow trees")
        saved.persistence = cls(saved, config)._persistence(validation, rng)
        return cls(saved, config)

    def _features(self, windows: Panel) -> tuple[np.ndarray, np.ndarray]:
        """The (N, F) table, categories last, and (N,) the level that quantiles are relative to."""
        logs = paper_scale(windows.earnings)
        positive, years = windows.earnings > 0, np.arange(logs.shape[1])
        means = []
        for decay in (1e-3, 0.6, 1.0):
            weights = positive * decay ** years[::-1]
            total = (weights * np.nan_to_num(logs)).sum(axis=1)
            means.append(
                np.where(positive.any(axis=1), total / weights.sum(axis=1).clip(1e-300), np.nan)
            )
        zeros = (windows.earnings == 0).sum(axis=1) / windows.observed.sum(axis=1).clip(1)
        columns = [
            *(windows.ages[:, -1], windows.end, logs, np.diff(logs), *means, zeros),
            *(windows.continuous[name] for name in self.saved.continuous),
            self.vocabulary.encode(windows).reshape(len(windows), -1),
        ]
        level = np.nan_to_num(means[1], nan=self.saved.usual) * self.two_part
        return np.column_stack(columns).astype(np.float32), level

    def _grow(self, sets: list[tuple[Panel, np.ndarray]]) -> list[lightgbm.Booster]:
        tables = [(*self._features(windows), outcome) for windows, outcome in sets]
        columns = tables[0][0].shape[1]
        categories = len(self.vocabulary.labels) * self.config.window.years
        settings, people = _SETTINGS | {"seed": self.config.seed % 2**31}, sets[0][0].ids
        categorical = list(range(columns - categories, columns))
        stand_ins = _stand_ins(tables[0][0], ~people.duplicated(), columns - categories)
        bins = lightgbm.Dataset(stand_ins, categorical_feature=categorical, params=settings)

        def grow(
            examples: list[tuple[np.ndarray, np.ndarray]], ids: pd.Index, *goals: dict[str, Any]
        ) -> list[lightgbm.Booster]:
            train = bins.create_valid(*examples[0], params=settings)
            check = [train.create_valid(*examples[1])]
            boosters = [
                lightgbm.train(
                    settings | goal,
                    train,
                    self.config.gbt.max_trees,
                    valid_sets=check,
                    callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)],
                )
                for goal in goals
            ]
            for booster in boosters:
                _level_thin_leaves(booster, examples[0][0], ids.factorize()[0])
            return boosters

        amounts, kept = [], [(outcome > 0) | (not self.two_part) for _, outcome in sets]
        for (features, level, outcome), rows in zip(tables, kept, strict=True):
            logs = np.round((paper_scale(outcome) - level) / _LOG_STEP) * _LOG_STEP
            amounts.append((features[rows], logs[rows]))
        quantiles = ({"objective": "quantile", "alpha": q} for q in LEVELS)
        boosters = grow(amounts, people[kept[0]], *quantiles)
        if self.two_part:
            boosters += grow([(x, y == 0) for x, _, y in tables], people, {"objective": "binary"})
        return boosters

    def _curves(self, windows: Panel, horizons: np.ndarray) -> np.ndarray:
        """(8, N, H, 1) seven quantiles and the chance of zero, interpolated between horizons."""
        features, level = self._features(windows)
        known = np.zeros((len(LEVELS) + 1, len(windows), len(self.boosters)))
        for k, boosters in enumerate(self.boosters.values()):
            known[: len(boosters), :, k] = [booster.predict(features) for booster in boosters]
        known[:-1] += level[:, None]
        shares = [np.interp(horizons, list(self.boosters), unit) for unit in np.eye(known.shape[2])]
        return (known @ np.array(shares)).astype(np.float32)[..., None]

    def _earnings(self, curves: np.ndarray, ranks: np.ndarray) -> np.ndarray:
        within = (ranks - curves[-1]) / (1 - curves[-1] + 1e-6)
        logs = read_curve(curves[:-1], ndtri(within.clip(1e-6, 1 - 1e-6))).clip(
            max=self.saved.highest
        )
        return np.exp(logs) * ((within > 0) & (logs > 0))

    def _persistence(self, validation: Panel, rng: np.random.Generator) -> float:
        """From the correlation of validation people's ranks at two middle horizons."""
        if len(self.boosters) < 2:
            return 0.0
        near, far = list(self.boosters)[:3][-2:]
        windows, late = _examples(validation, far, self.config, 2_000, rng)
        outcomes = np.c_[
            validation.select(windows.ids).earnings_after(windows.end, np.array([near])), late
        ]
        grid = (np.arange(50, dtype=np.float32) + 0.5) / 50
        draws = self._earnings(self._curves(windows, np.array([near, far])), grid)
        ranks = (
            (draws < outcomes[..., None]).sum(2) + (draws <= outcomes[..., None]).sum(2) + 1
        ) / 102
        seen = ndtri(ranks[~np.isnan(outcomes[:, 0])])
        correlation = np.corrcoef(seen.T)[0, 1] if len(seen) >= _LEAST_EXAMPLES else 0
        return float(np.clip(np.nan_to_num(correlation), 0, 1) ** (1 / (far - near)))

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        persistence, normals = self.saved.persistence, [noise.normal()]
        for _ in range(1, horizon):
            normals.append(persistence * normals[-1] + (1 - persistence**2) ** 0.5 * noise.normal())
        curves = self._curves(windows, np.arange(1, horizon + 1))
        return self._earnings(curves, ndtr(np.stack(normals, axis=1)))

    def save(self, directory: Path) -> None:
        (directory / "forecaster.json").write_text(self.saved.model_dump_json(), "utf-8")

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        return cls(_Saved.model_validate_json((directory / "forecaster.json").read_bytes()), config)


def _stand_ins(features: np.ndarray, distinct: np.ndarray, numeric: int) -> np.ndarray:
    """A table for LightGBM to draw its bins from, since it splits halfway between two values.

    The first `numeric` columns hold shared quantiles of the `distinct` rows, one for each person.
    """
    table, levels = features.copy(), np.linspace(0, 1, _BINS - 2)  # zero and missing take a bin
    for column in table.T[:numeric]:
        known = ~np.isnan(column) & (column != 0)
        own = column[known & distinct][:_BINNED_PEOPLE]
        knots = shared_quantiles(own, levels) if len(own) >= LEAST_PEOPLE else 0
        column[known] = np.resize(knots, known.sum())
    return table


def _level_thin_leaves(booster: lightgbm.Booster, features: np.ndarray, person: np.ndarray) -> None:
    """A leaf whose examples come from a few people takes its tree's mean."""
    most = np.sort(np.bincount(person))[1 - LEAST_PEOPLE :].sum()  # examples in such a leaf
    for tree, counts in enumerate(re.findall(r"(?m)^leaf_count=(.*)$", booster.model_to_string())):
        if min(map(int, counts.split()), default=len(person)) > most:
            continue
        leaves = np.ravel(booster.predict(features, tree, num_iteration=1, pred_leaf=True))
        members = np.zeros((leaves.max() + 1, person.max() + 1), bool)
        members[leaves, person] = True
        outputs = np.array([booster.get_leaf_output(tree, k) for k in range(len(members))])
        for leaf in np.flatnonzero(members.sum(axis=1) < LEAST_PEOPLE).tolist():
            booster.set_leaf_output(tree, leaf, outputs[leaves].mean())


def _as_text(booster: lightgbm.Booster) -> str:
    """Without what describes the examples, such as each feature's smallest and largest value."""
    unknown = " ".join(["none"] * booster.num_feature())
    text = re.sub(r"(?m)^feature_infos=.*$", f"feature_infos={unknown}", booster.model_to_string())
    return re.sub(
        r"(?m)^(tree_sizes|split_gain|leaf_weight|leaf_count|internal_\w+)=.*\n", "", text
    )


def _examples(
    people: Panel, horizon: int, config: Config, count: int, rng: np.random.Generator
) -> tuple[Panel, np.ndarray]:
    """Up to `count` windows with known earnings `horizon` years on, the fuller windows first."""
    seen = people.observed.cumsum(axis=1)
    usable = (seen > 0) & people.at(people.observed, people.years + horizon, False)
    person, column = usable.nonzero()
    order = rng.random(len(person)) + (seen[usable] < config.window.min_observed)
    chosen = np.argsort(order)[:count]
    people = people.take(person[chosen])
    origin = people.start + column[chosen]
    return people.window(origin, config.window.years), people.earnings_after(
        origin, np.array([horizon])
    )[:, 0]
