"""What makes sampling fast must leave its results alone."""

import numpy as np
import pytest
import torch
from pandas.testing import assert_frame_equal
from scipy import stats

import saga
from saga.config import ModelConfig, merge
from saga.forecasters import predictor
from saga.forecasters.neural import hardware
from saga.forecasters.neural.integers import in_integers, input_peaks
from saga.forecasters.neural.transformer import Transformer

needs_integers = pytest.mark.skipif(not hardware.processor_has("avx2"), reason="needs AVX2")


@needs_integers
@torch.inference_mode()
def test_a_decoder_in_integers_is_close_to_the_exact_one():
    torch.manual_seed(0)
    network = Transformer(ModelConfig(width=48, layers=3, heads=4), 5).eval()
    history, later = torch.randn(2, 5, 48), torch.randn(6, 2, 40, 48)

    def decode(decoder):
        _, caches = network.prefill(history, 40, 6)
        return torch.stack([decoder.step(year, caches) for year in later])

    rounded = in_integers(network, input_peaks(network, lambda: decode(network)), torch.float32)
    assert 0 < (decode(rounded) - decode(network)).std() < 0.02


@needs_integers
def test_a_wide_saga_forecasts_alike_in_integers(simulate, small_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_WIDE", 0)
    quick = {"model": {"name": "saga"}, "training": {"steps": 60}, "sampling": {"paths": 20}}
    saga.fit(simulate(200, 1).query("year > 2007"), merge(small_settings, quick)).save(tmp_path)
    people = simulate(10, 2)

    def forecast(frame, **compute):
        model = saga.load(tmp_path, {"device": "cpu"} | compute)
        return model.forecast(frame, horizon=6, paths=200)

    plain, rounded = forecast(people, precision="float32"), forecast(people)
    assert not rounded.paths.equals(plain.paths)
    assert np.allclose(rounded.annual["q0.75"], plain.annual["q0.75"], rtol=0.05)
    alone = forecast(people[people["person_id"] == people["person_id"].max()])
    assert_frame_equal(alone.paths, rounded.paths.tail(len(alone.paths)).reset_index(drop=True))


@pytest.mark.parametrize("name", ["saga_plus", "saga"])
def test_threads_and_shards_do_not_change_a_forecast(name, simulate, small_settings, monkeypatch):
    quick = {"model": {"name": name}, "training": {"steps": 20}, "sampling": {"paths": 4}}
    model = saga.fit(simulate(200, 1), merge(small_settings, quick))
    people, threads = simulate(48, 2), torch.get_num_threads()
    try:
        torch.set_num_threads(1)
        expected = model.forecast(people, horizon=6, paths=500)
        paths, careers = expected.paths, expected.careers
        torch.set_num_threads(2)
        monkeypatch.setattr(predictor, "_DRAWS_AT_ONCE", 35 * 55 * 500)
        found = model.forecast(people, horizon=6, paths=500)
        assert_frame_equal(found.paths, paths)
        assert_frame_equal(found.careers, careers, rtol=1e-3)  # the imputer pads no block
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(threads)


def test_a_mean_varies_far_less_than_with_independent_paths_and_has_no_bias(model, simulate):
    people, sums = simulate(8, 2), []
    for seed in range(16):
        (part,) = model.forecast(people, horizon=10, paths=200, config={"seed": seed}).stream()
        sums.append(part.draws.sum(axis=1))
    means = np.mean(sums, axis=2)
    assert np.median(np.var(sums, axis=(0, 2)) / 200 / means.var(axis=0, ddof=1)) > 10

    (many,) = model.forecast(people, horizon=10, paths=10_000).stream()
    errors = means / many.draws.sum(axis=1).mean(axis=1) - 1
    assert stats.ttest_1samp(errors.ravel(), 0).pvalue > 0.001


def test_training_ignores_how_high_one_years_top_code_is(simulate, small_settings):
    frame = simulate(300, 1)
    quick = {"training": {"steps": 20}, "economy": {"wage_index": {2000: 1, 2015: 1}}}
    top = frame.loc[frame["year"] == 2015, "earnings"].nlargest(10).index
    networks = []
    for factor in (3, 5):
        coded = frame.copy()
        coded.loc[top, "earnings"] = factor * frame["earnings"].max()
        model = saga.fit(coded, merge(small_settings, quick))
        networks.append(model.predictor.sampler.network.state_dict())
    torch.testing.assert_close(*networks, rtol=0, atol=0)
