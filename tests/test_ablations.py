"""Each ablation takes away what its row says, and nothing else."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy import stats

from saga import SagaError
from saga.config import load_config, read_yaml
from saga.forecasters.neural.published.forecaster import PublishedForecaster
from saga.forecasters.neural.transformer import Packing
from saga.noise import Noise
from saga.panel.reading.build import build_panel
from saga.study.recalibration import factors, misses, recalibrate

VARIANTS = read_yaml(Path(__file__).parents[1] / "workflow" / "experiments.yaml")["variants"]


@pytest.fixture(scope="module")
def people(simulate, small_settings):
    return build_panel(simulate(400, 1), load_config(small_settings).panel)


@pytest.fixture(scope="module")
def fit(people, small_settings):
    def fitted(row, steps):
        config = load_config(small_settings).override(
            {"model": {"name": "saga", "layers": 1}, "training": {"steps": steps, "batch_size": 32}}
        )
        config = config.override(VARIANTS[row].get("config", {}))
        return PublishedForecaster.fit(
            people.take(slice(350)), people.take(slice(350, 400)), config
        )

    return fitted


def paths(forecaster, people, years=4, count=64, seed=0):
    windows = people.window(people.start + 5, 6)
    return forecaster.sample(windows, years, Noise(people.ids, count, seed))


@pytest.mark.parametrize(("row", "blind"), [("full", []), ("A6", ["year"]), ("A10", ["age"])])
def test_a_forecast_ignores_the_year_or_the_age_only_where_its_row_says(row, blind, fit, people):
    forecaster, few = fit(row, 3), people.take(slice(16))
    moved = {
        "year": replace(few, start=few.start + 4, birth_year=few.birth_year + 4),
        "age": replace(few, birth_year=few.birth_year - 9),
    }
    expected = paths(forecaster, few)
    assert [k for k, x in moved.items() if np.array_equal(paths(forecaster, x), expected)] == blind


def test_the_static_network_learns_from_the_window_and_never_sees_a_later_year(fit, people):
    forecaster = fit("A4", 100)
    logs = np.log(paths(forecaster, people.take(slice(64)), count=256).clip(1))
    usual = np.nanmedian(people.earnings[:64, :6], axis=1)
    assert stats.spearmanr(np.median(logs[:, 3], axis=1), usual)[0] > 0.6
    network, batch = forecaster.network, forecaster.network.encode(people.take(slice(8)))
    batch["numbers"].nan_to_num_().requires_grad_()
    packing = Packing(batch["length"])
    (slope,) = torch.autograd.grad(network.states(batch, packing)[:, 0].sum(), batch["numbers"])
    assert slope[..., 0].any(dim=0).tolist() == [True] * 6 + [False] * 10


def test_the_static_network_is_not_scored_on_years_of_its_own_window(fit, people):
    network = fit("A4", 1).network
    windows = people.window(people.start + 5, 6)
    assert network.losses(network.encode(windows))[1] == 0


def test_only_the_feed_forward_network_can_be_static():
    with pytest.raises(SagaError, match="static needs"):
        load_config({"model": {"name": "saga", "static": True}})


def test_paths_from_the_point_head_keep_the_level_and_the_zeros_of_real_ones(fit, people):
    drawn = paths(fit("A11", 150), people.take(slice(128)), years=10, count=32)
    late, real = drawn[:, -1], people.earnings[:128, -1]
    assert np.mean(late == 0) == pytest.approx(0.1, abs=0.03)
    assert np.log(late[late > 0]).mean() == pytest.approx(np.log(real[real > 0]).mean(), abs=0.15)
    assert np.log(late[late > 0]).std() == pytest.approx(np.log(real[real > 0]).std(), rel=0.3)


def crps(draws, outcomes):
    """On the paper's scale, by the energy form."""
    x, y = np.log(draws.clip(1)), np.log(outcomes.clip(1))
    return np.abs(x - y[:, None]).mean() - np.abs(x[:, None] - x[..., None]).mean() / 2


@pytest.mark.parametrize(("shift", "spread"), [(0, 0.4), (0.4, 0.4), (-0.2, 0.1)])
def test_recalibrated_draws_score_as_well_as_true_ones_and_keep_their_zeros(shift, spread):
    rng, size = np.random.default_rng(0), (6000, 31)
    level, risk = rng.normal(12, 0.5, (6000, 1)), rng.beta(0.3, 4, (6000, 1))
    luck, works = rng.normal(size=size), rng.random(size) > risk
    true, drawn = (np.exp(level + x) * works for x in (0.4 * luck, shift + spread * luck))
    outcomes, true, drawn = true[:, 0], np.sort(true[:, 1:]), np.sort(drawn[:, 1:])

    mended = recalibrate(drawn[4000:], factors(misses(drawn[:4000], outcomes[:4000])))
    assert crps(mended, outcomes[4000:]) < 1.002 * crps(true[4000:], outcomes[4000:])
    assert np.array_equal(mended == 0, drawn[4000:] == 0)
