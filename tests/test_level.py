"""The level correction, and choices on validation people."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from saga.config import load_config
from saga.forecasters.base import Forecaster
from saga.forecasters.predictor import Predictor
from saga.forecasters.trials import best
from saga.panel.data import Panel
from saga.panel.selection import select

CONFIG = load_config(
    {
        "window": {"years": 3, "min_observed": 2},
        "economy": {"wage_index": {1990: 1, 2030: 1}},
        "sampling": {"paths": 200},
    }
)
YEARS, STEP, MEAN = 16, 0.1, 30_000
HORIZONS = np.array([1, 6, 12, 40])


def people(count, seed=0):
    """A random walk in logs whose mean stays at `MEAN`."""
    steps = np.random.default_rng(seed).normal(-(STEP**2) / 2, STEP, (count, YEARS))
    earnings, born = MEAN * np.exp(steps.cumsum(axis=1)), np.full(count, 1970)
    return Panel(pd.RangeIndex(count) + 10**6 * seed, born, born + 30, earnings > 0, earnings)


def wrong_by(factor):
    """The true model, times `factor(horizons)`."""

    class Walk(Forecaster):
        @classmethod
        def fit(cls, train, validation, config):
            return cls()

        def sample(self, windows, horizon, noise):
            steps = np.stack([STEP * noise.normal() - STEP**2 / 2 for _ in range(horizon)], axis=1)
            paths = windows.earnings[:, -1:, None] * np.exp(steps.cumsum(axis=1))
            return paths * np.reshape(factor(np.arange(1, horizon + 1)), (-1, 1))

        def save(self, directory):
            pass

        @classmethod
        def load(cls, directory, config):
            return cls()

    return Walk


def fitted(factor, train=None, config=CONFIG):
    return Predictor.fit(train or people(4000), people(400, 99), config, wrong_by(factor))


def ratio_to_truth(predictor):
    (block,) = predictor.blocks(select(people(200, 50), CONFIG.window), 40, "")
    paths = predictor.paths(block, np.full(200, 40))[:, HORIZONS - 1]
    assert np.sort(paths) == pytest.approx(predictor.marginals(block, HORIZONS))
    return paths.mean(axis=(0, 2)) / block.people.earnings[:, -1].mean()


def test_a_known_factor_is_removed_and_stays_removed_after_saving(tmp_path):
    fitted(lambda _: 1.25).save(tmp_path)
    loaded = Predictor.load(tmp_path, CONFIG, wrong_by(lambda _: 1.25))
    assert ratio_to_truth(loaded) == pytest.approx(1, abs=0.015)


def test_a_drift_is_followed_and_held_level_beyond_the_horizons_seen():
    predictor = fitted(lambda horizon: 0.98**horizon)
    assert ratio_to_truth(predictor)[:3] == pytest.approx(1, abs=0.03)
    assert predictor.level.at(40) == predictor.level.at(YEARS) > 1.2


def test_a_right_model_is_nearly_always_left_exactly_alone():
    sets = [(people(600, seed), people(100, seed + 100)) for seed in range(20)]
    levels = [Predictor.fit(*x, CONFIG, wrong_by(lambda _: 1)).level for x in sets]
    assert sum(set(level.factors) != {1} for level in levels) <= 1


def test_a_few_huge_earners_do_not_move_it():
    train = people(4000)
    train.earnings[:5, -1] *= 10_000
    assert fitted(lambda _: 1.25, train).level.at(HORIZONS) == pytest.approx(0.8, abs=0.01)


def test_it_follows_the_weights():
    train = people(4000)
    train.earnings[::2] *= 1.05 ** np.arange(YEARS)
    weight = np.ones(train.earnings.shape)
    weight[::2] = 1e-6
    assert fitted(lambda _: 1, train).level.at(6) > 1.1
    weighted = fitted(lambda _: 1, replace(train, weight=weight))
    assert weighted.level.at(6) == pytest.approx(1, abs=0.01)


def test_there_is_none_if_switched_off_or_for_few_people_or_without_earnings_to_scale():
    off = CONFIG.override({"model": {"match_level": False}})
    assert ratio_to_truth(fitted(lambda _: 1.25, config=off)) == pytest.approx(1.25, abs=0.015)
    assert fitted(lambda _: 0).level.factors == [1]
    few = Predictor.fit(people(80), people(10, 1), CONFIG, wrong_by(lambda _: 1.25))
    assert few.level.factors == [1]


def test_validation_people_choose_the_true_model_and_otherwise_the_first():
    high, true, low, twin = (wrong_by(lambda _, x=x: x)() for x in (1.2, 1, 0.8, 1))
    assert best([high, true, low], people(500), CONFIG) is true
    assert best([twin, true], people(500), CONFIG) is twin
    assert best([high, true], people(20), CONFIG) is high
