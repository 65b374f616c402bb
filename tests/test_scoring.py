import numpy as np
import pandas as pd
import pytest
import scoringrules
from scipy import stats

from saga import SagaError
from saga.backtesting.scoring import PINBALL_LEVELS, losses, losses_on_all_scales
from saga.noise import Noise
from saga.study.tables import mean


def test_losses_match_another_library():
    rng = np.random.default_rng(0)
    draws, outcome = np.sort(rng.normal(size=(30, 41))), rng.normal(size=30)
    found = losses(draws, outcome)
    assert found["crps"] == pytest.approx(
        scoringrules.crps_ensemble(outcome, draws, estimator="nrg")
    )
    levels = np.quantile(draws, PINBALL_LEVELS, axis=1, method="hazen").T
    pinball = scoringrules.quantile_score(outcome[:, None], levels, PINBALL_LEVELS)
    assert found["pinball"] == pytest.approx(pinball.mean(axis=1))
    assert found["mae"] == pytest.approx(np.abs(outcome - np.median(draws, axis=1)))
    assert found["mse"] == pytest.approx((outcome - draws.mean(axis=1)) ** 2)


def test_a_perfect_normal_forecast_scores_one_over_root_pi():
    draws = np.sort(Noise(pd.RangeIndex(2000), 500, 1).normal())
    outcome = stats.norm.ppf((np.arange(2000) + 0.5) / 2000)
    assert losses(draws, outcome)["crps"].mean() == pytest.approx(0.564, abs=0.001)


def test_the_positive_scale_ignores_zeros_on_both_sides():
    draws = np.array([[0, 0, 10.0, 20.0, 40.0]] * 2)
    found = losses_on_all_scales(draws, np.array([15.0, 0.0]), usual=1.0)["positive"]["crps"]
    assert found[0] == pytest.approx(losses(np.log(draws[:1, 2:]), np.log([15.0]))["crps"][0])
    assert np.isnan(found[1])


def test_a_nan_forecast_is_an_error():
    with pytest.raises(SagaError, match="NaN"):
        losses(np.array([[1.0, np.nan]]), np.ones(1))


def test_a_table_mean_has_the_usual_error_and_hides_small_cells():
    values = np.random.default_rng(0).normal(size=50)
    assert mean(values, np.ones(50))["se"] == pytest.approx(stats.sem(values))
    assert np.isnan(mean(values[:9], np.ones(9))["value"])


def test_noise_is_stratified_within_a_person_and_independent_between_people():
    noise = Noise(pd.RangeIndex(5000), 20, 1)
    first, second = noise.uniform(), noise.uniform()
    assert np.mean(np.sort((first * 20).astype(int)) == np.arange(20)) > 0.999
    assert stats.kstest(first[:, 0], "uniform").pvalue > 0.01
    assert abs(np.corrcoef(first[:, 0], second[:, 0])[0, 1]) < 0.04
    assert abs(np.corrcoef(first[1:, 0], first[:-1, 0])[0, 1]) < 0.04
