"""The fixed-effects AR(1) baseline."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from saga.config import Config
from saga.errors import SagaError
from saga.forecasters.ar1 import Ar1Forecaster
from saga.noise import Noise
from saga.panel.data import Panel

RHO, SD_SHOCK, SD_ALPHA = 0.7, 0.3, 0.5
STAY_ZERO, BECOME_ZERO = 0.6, 0.1  # a zero share of 0.2
NAN = np.nan


def as_panel(earnings, first_age=25):
    earnings = np.asarray(earnings, dtype=float)
    born = np.full(len(earnings), 1960)
    return Panel(pd.RangeIndex(len(born)), born, born + first_age, ~np.isnan(earnings), earnings)


def level(age):
    return 10 + 0.06 * (age - 25) - 0.001 * (age - 25) ** 2


def simulate(people, seed):
    """(people, 24) earnings from age 25."""
    rng = np.random.default_rng(seed)
    alpha = rng.normal(0, SD_ALPHA, people)
    u, zero = rng.normal(0, SD_SHOCK / np.sqrt(1 - RHO**2), people), rng.random(people) < 0.2
    columns = []
    for age in range(25, 49):
        u = RHO * u + rng.normal(0, SD_SHOCK, people)
        zero = rng.random(people) < np.where(zero, STAY_ZERO, BECOME_ZERO)
        columns.append(np.exp(level(age) + alpha + u) * ~zero)
    return np.stack(columns, axis=1)


def fit(panel):
    return Ar1Forecaster.fit(panel, panel, Config())


def draw(forecaster, windows, horizon, paths=50):
    return forecaster.sample(windows, horizon, Noise(windows.ids, paths, seed=3))


@pytest.fixture(scope="module")
def fitted():
    return fit(as_panel(simulate(20_000, seed=0)))


@pytest.mark.parametrize("pattern", ["annual", "gaps", "biennial"])
def test_estimation_recovers_the_parameters(pattern):
    earnings = simulate(20_000, seed=0)
    if pattern == "gaps":
        earnings[np.random.default_rng(0).random(earnings.shape) < 0.25] = NAN
    if pattern == "biennial":
        earnings[:, 1::2] = NAN
    forecaster = fit(as_panel(earnings))
    table = forecaster.parameters()
    assert forecaster.converged
    assert list(table) == ["parameter", "value", "se", "published"]
    assert (abs(table.value - [RHO, SD_SHOCK, SD_ALPHA]) < 3 * table.se).all(), table.to_string()
    assert table.se.max() < 0.02
    zero = draw(forecaster, as_panel([[0], [30_000]], 35), 1, 2000)[:, 0] == 0
    assert zero.mean(axis=1) == pytest.approx([STAY_ZERO, BECOME_ZERO], abs=0.03)


def test_forecast_matches_the_joint_normal_and_the_chain(fitted):
    rho, sd_shock, sd_alpha = fitted.parameters().value
    ages, seen = np.arange(30, 41), np.array([0, 1, 4])
    residual = np.array([0.9, 0.2, 0.8])
    window = np.array([NAN, NAN, NAN, 0, NAN, NAN])
    window[seen] = np.exp(level(ages[seen]) + residual)
    covariance = sd_alpha**2 + sd_shock**2 / (1 - rho**2) * rho ** abs(ages - ages[:, None])
    slopes = np.linalg.solve(covariance[np.ix_(seen, seen)], covariance[seen, 6:])
    variance = covariance[0, 0] - (slopes * covariance[seen, 6:]).sum(axis=0)

    paths = draw(fitted, as_panel([window], 30), 5, 40_000)[0]
    logs = np.log(np.where(paths > 0, paths, NAN))
    assert np.nanmean(logs, 1) == pytest.approx(level(ages[6:]) + residual @ slopes, abs=0.015)
    assert np.nanvar(logs, 1) == pytest.approx(variance, rel=0.03)
    # Last seen employed, a year before the origin.
    chance = 0.2 * (1 - (STAY_ZERO - BECOME_ZERO) ** np.arange(2, 7))
    assert (paths == 0).mean(axis=1) == pytest.approx(chance, abs=0.01)


def test_student_jobs_count_only_as_far_as_they_predict():
    unrelated = np.random.default_rng(0).lognormal(8, 1, (5000, 6))
    forecaster = fit(as_panel(np.hstack([unrelated, simulate(5000, seed=2)]), 19))
    low, high = draw(forecaster, as_panel([[1000] * 6, [10_000] * 6], 19), 15, 2000)[:, -1]
    assert np.median(high) == pytest.approx(np.median(low), rel=0.1)


def test_weights_choose_the_population():
    earnings = np.vstack([simulate(2000, seed=3), simulate(2000, seed=4) ** 2])
    weight = np.repeat([1.0, 1e-9], 2000)[:, None] * np.ones(24)
    earnings[2000:] /= np.exp(level(np.arange(25, 49)))
    table = fit(replace(as_panel(earnings), weight=weight)).parameters()
    assert table.value[1] == pytest.approx(SD_SHOCK, abs=0.01)


def test_paths_ignore_the_batch_and_extend_with_the_horizon(fitted):
    panel = as_panel(simulate(30, seed=5))
    windows = panel.window(panel.start + np.arange(30), 10)
    paths = draw(fitted, windows, 70)
    assert paths.shape == (30, 70, 50)
    assert paths.dtype == np.float32
    assert np.isfinite(paths).all()
    for people in (np.array([7]), np.arange(30)[::-3]):
        assert np.array_equal(draw(fitted, windows.take(people), 5), paths[people, :5])


def test_save_and_load(fitted, tmp_path):
    with pytest.raises(SagaError, match="Cannot read"):
        Ar1Forecaster.load(tmp_path, Config())
    fitted.save(tmp_path)
    loaded, windows = Ar1Forecaster.load(tmp_path, Config()), as_panel(simulate(10, seed=6))
    assert np.array_equal(draw(loaded, windows, 5), draw(fitted, windows, 5))
    assert loaded.parameters().equals(fitted.parameters())


def test_unusable_panels_are_refused():
    with pytest.raises(SagaError, match="Use more people"):
        fit(as_panel(simulate(20, seed=0)))
    every_third = np.where(np.arange(24) % 3 == 0, simulate(500, seed=0), NAN)
    for earnings in (every_third, np.full((100, 20), 500.0)):
        with pytest.raises(SagaError, match="runs of three"):
            fit(as_panel(earnings))
