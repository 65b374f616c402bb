import re

import numpy as np
import pytest

import saga
from saga.config import load_config, merge
from saga.disclosure import shared_quantiles
from saga.forecasters.gbt import TreeForecaster
from saga.panel.reading.build import build_panel


def test_shared_quantiles_are_near_the_true_ones_and_keep_common_values():
    values = np.random.default_rng(0).normal(size=5000)
    levels = [0.1, 0.5, 0.9]
    assert shared_quantiles(values, levels) == pytest.approx(np.quantile(values, levels), abs=0.005)
    assert shared_quantiles(np.repeat([0, 37.25], 10), [0, 1]).tolist() == [0, 37.25]


def test_a_person_counts_once_however_many_years_they_have():
    values = np.r_[np.zeros(50), 1_234_567][:, None].repeat(30, 1)
    assert shared_quantiles(values, [1]).tolist() == [100_000]


@pytest.mark.parametrize("name", ["saga_plus", "saga", "gbt", "gbt_two_part", "ar1", "gkos"])
def test_no_stored_number_is_one_persons_value(name, simulate, small_settings, tmp_path):
    """Most people keep one amount and one wealth, so a plain quantile lands on somebody's."""
    frame, rng = simulate(303, 1).query("year >= 2008"), np.random.default_rng(0)
    person = frame["person_id"].to_numpy() % 1000
    pay, wealth = rng.lognormal(10, 0.5, 303), rng.lognormal(12, 1, 303)
    frame = frame.assign(
        birth_year=np.where(person < 6, 1937, 1970),
        earnings=np.where(person % 4, pay[person], frame["earnings"]),
        wealth=wealth[person],
        prize=np.where(person % 75, 0, wealth[person] * (frame["year"] == 2008 + person // 75)),
    )
    quick = {
        "panel": {"continuous": ["wealth", "prize"]},
        "model": {"name": name},
        "training": {"steps": 2},
        "gbt": {"horizons": [1], "max_trees": 3},
        "gkos": {"max_iterations": 1, "bootstrap": 30, "particles": 32},
        "sampling": {"paths": 32},
        "economy": {"wage_index": {2000: 1, 2015: 1}},
    }
    saga.fit(frame, merge(small_settings, quick)).save(tmp_path)
    text = " ".join(x.read_text() for x in tmp_path.glob("*.json") if x.name != "model.json")
    stored = np.unique([float(x) for x in re.findall(r"\d+\.?\d*(?:e[-+]?\d+)?", text)])
    halfway = np.convolve(np.sort(wealth), [0.5, 0.5], "valid")  # where trees would split
    secrets = np.r_[pay, np.log(pay), wealth, halfway, 1937]
    assert not stored[np.isclose(stored[:, None], secrets, rtol=2e-7, atol=0).any(axis=1)].tolist()


def test_trees_learn_nothing_that_only_a_few_people_show(simulate):
    config = load_config({"model": {"name": "gbt"}, "gbt": {"horizons": [1], "max_trees": 50}})

    def median_forecast(rich):
        frame = simulate(120, 1).query("earnings > 0")
        apart = frame["person_id"] < 100_000 + rich
        people = build_panel(frame.assign(earnings=np.where(apart, 1e7, 1e4)), config.panel)
        windows = people.take(slice(1)).window(np.array([2012]), 10)
        forecaster = TreeForecaster.fit(people, people, config)
        return forecaster.boosters[1][3].predict(forecaster._features(windows)[0])[0]

    assert median_forecast(rich=20) == pytest.approx(np.log(1e7), abs=0.5)
    assert median_forecast(rich=9) < np.log(1e5)
