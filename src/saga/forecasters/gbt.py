"""Gradient-boosted trees on the flattened window, one set for each of a few horizons."""

import re
from pathlib import Path
from typing import Any, Self

import lightgbm
import numpy as np
from pydantic import BaseModel
from scipy.special import ndtr, ndtri

from saga.config import MAX_WINDOW, Config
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
_PATIENCE, _LEAST_GAIN = 8, 1e-4  # trees, and what they must take off a quantile's loss
_BINS, _BINNED_PEOPLE, _BINNED_EXAMPLES = 63, 5_000, 15_000
_FEATURES_A_TREE = 20
# More examples bear longer steps and larger leaves, which keeps the cost of a fit level.
_FEW_AND_MANY, _RATES, _LEAF_SIZES = (30_000, 120_000), (0.1, 0.25), (80, 300)
_COVARIATE_YEARS, _LEAVES = (1, 3, MAX_WINDOW), (12, 31)  # what the search chooses from
_SEARCHED_HORIZON, _SEARCHED_EXAMPLES = 10, 20_000
_LOG_STEP = 0.02  # a leaf holds a quantile of the outcomes, which must be nobody's exact one
_SETTINGS: dict[str, Any] = {
    "max_bin": _BINS,
    "cat_smooth": 50,
    "lambda_l2": 10,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,  # one set of bins serves every size of leaf
    "verbosity": -1,
}


type _Examples = tuple[Panel, np.ndarray]  # windows, and (N,) later earnings


class _Saved(BaseModel):
    continuous: list[str]
    vocabulary: Vocabulary
    usual: float  # log of positive earnings
    highest: float
    covariate_years: int = MAX_WINDOW  # the latest years of the window whose covariates are read
    leaves: int = 24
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
        # The search runs on the first horizon that has examples, so a middling one goes first.
        horizons = sorted(config.gbt.horizons, key=lambda x: abs(x - _SEARCHED_HORIZON))
        for horizon in track(horizons, len(horizons), "growing trees"):
            sets = [
                _examples(people, horizon, config, count, rng)
                for people, count in [
                    (train, config.gbt.examples),
                    (validation, max(config.gbt.examples // 8, 100)),
                ]
            ]
            earners = [windows.ids[outcome > 0] for windows, outcome in sets]
            if min(map(len, earners)) < _LEAST_EXAMPLES or earners[0].nunique() < LEAST_PEOPLE:
                continue
            if not saved.models:
                saved = untrained._search(*sets)
                untrained = cls(saved, config)
            boosters = untrained._grow(sets)
            saved.models[horizon] = [_as_text(booster) for booster in boosters]
            # LightGBM also names a best iteration when it merely runs out of trees.
            latest = max(booster.best_iteration for booster in boosters)
            saved.converged &= latest + _PATIENCE <= config.gbt.max_trees
        if not saved.models:
            raise SagaError(f"too few people are seen {config.gbt.horizons} years on to grow trees")
        saved.persistence = cls(saved, config)._persistence(validation, rng)
        return cls(saved, config)

    def _search(self, train: _Examples, validation: _Examples) -> _Saved:
        """The covariate years and the size of tree whose median is best on validation people."""
        rows = slice(None, None, -(-len(train[0]) // _SEARCHED_EXAMPLES))
        sets, found = [(train[0].take(rows), train[1][rows]), validation], []
        for years in sorted({min(x, self.config.window.years) for x in _COVARIATE_YEARS}):
            saved = self.saved.model_copy(update={"covariate_years": years})
            trees = type(self)(saved, self.config)
            bins = trees._bins(sets[0][0])
            amounts = [trees._amounts(*trees._features(x), outcome) for x, outcome in sets]
            median = {"objective": "quantile", "alpha": 0.5, "learning_rate": _RATES[-1]}
            goals = [median | {"num_leaves": leaves} for leaves in _LEAVES]
            for leaves, booster in zip(_LEAVES, trees._boost(bins, amounts, goals), strict=True):
                loss = booster.best_score["valid_0"]["quantile"]
                found.append((loss, saved.model_copy(update={"leaves": leaves})))
        return min(found, key=lambda candidate: candidate[0])[1]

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
        recent = windows.window(windows.end, min(self.saved.covariate_years, len(years)))
        columns = [
            *(windows.ages[:, -1], windows.end, logs, np.diff(logs), *means, zeros),
            *(recent.continuous[name] for name in self.saved.continuous),
            self.vocabulary.encode(recent).reshape(len(windows), -1),
        ]
        level = np.nan_to_num(means[1], nan=self.saved.usual) * self.two_part
        return np.column_stack(columns).astype(np.float32), level

    def _bins(self, windows: Panel) -> lightgbm.Dataset:
        windows = windows.thinned(_BINNED_EXAMPLES)
        features = self._features(windows)[0]
        columns = features.shape[1]
        numeric = columns - len(self.vocabulary.labels) * self.saved.covariate_years
        return lightgbm.Dataset(
            _stand_ins(features, ~windows.ids.duplicated(), numeric),
            categorical_feature=list(range(numeric, columns)),
            params=_SETTINGS,
        ).construct()

    def _amounts(
        self, features: np.ndarray, level: np.ndarray, outcome: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows that quantiles are fitted to, and their targets."""
        rows = (outcome > 0) | (not self.two_part)
        logs = np.round((paper_scale(outcome) - level) / _LOG_STEP) * _LOG_STEP
        return features[rows], logs[rows]

    def _boost(
        self,
        bins: lightgbm.Dataset,
        examples: list[tuple[np.ndarray, np.ndarray]],
        goals: list[dict[str, Any]],
    ) -> list[lightgbm.Booster]:
        """A model for each goal, from the first `examples`, stopped early on the second."""
        train = bins.create_valid(*examples[0], params=_SETTINGS)
        check = [train.create_valid(*examples[1])]
        count = len(examples[0][1])
        settings = _SETTINGS | {
            "learning_rate": float(np.interp(count, _FEW_AND_MANY, _RATES)),
            "min_data_in_leaf": int(np.interp(count, _FEW_AND_MANY, _LEAF_SIZES)),
            "num_leaves": self.saved.leaves,
            "feature_fraction": min(_FEATURES_A_TREE / bins.num_feature(), 0.5),
            "seed": self.config.seed % 2**31,
        }
        gain = _LEAST_GAIN * (goals[0]["objective"] == "quantile")
        return [
            lightgbm.train(
                settings | goal,
                train,
                self.config.gbt.max_trees,
                valid_sets=check,
                callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False, min_delta=gain)],
            )
            for goal in goals
        ]

    def _grow(self, sets: list[_Examples]) -> list[lightgbm.Booster]:
        tables = [(*self._features(windows), outcome) for windows, outcome in sets]
        person, earned = sets[0][0].ids.factorize()[0], sets[0][1] > 0
        quantiles = [{"objective": "quantile", "alpha": q} for q in LEVELS]
        amounts = [self._amounts(*table) for table in tables]
        parts = [(amounts, quantiles, person[earned | (not self.two_part)])]
        if self.two_part:
            parts.append(([(x, y == 0) for x, _, y in tables], [{"objective": "binary"}], person))
        bins, boosters = self._bins(sets[0][0]), []
        for examples, goals, people in parts:
            for booster in self._boost(bins, examples, goals):
                _level_thin_leaves(booster, examples[0][0], people)
                boosters.append(booster)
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
) -> _Examples:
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
