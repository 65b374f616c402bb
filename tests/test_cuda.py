"""What only a GPU can show. The other tests use it too, if there is one."""

import subprocess
import sys

import pytest
import torch
from pandas.testing import assert_frame_equal

import saga
from saga.config import merge

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(scope="module", params=["saga_plus", "saga", "lstm", "mlp"])
def settings(request, small_settings):
    return merge(
        small_settings,
        {
            "model": {"name": request.param, "dropout": 0.1, "stochastic_depth": 0.1},
            "training": {"steps": 60, "batch_size": 256},
            "compute": {"device": "cuda", "precision": "auto"},
        },
    )


@pytest.fixture(scope="module")
def saved(settings, simulate, tmp_path_factory):
    saga.fit(simulate(600, 1), settings).save(folder := tmp_path_factory.mktemp("model"))
    return folder


def test_a_fit_repeats_exactly_and_keeps_the_callers_state(settings, saved, simulate, tmp_path):
    torch.rand(1, device="cuda")
    state = torch.cuda.get_rng_state()
    saga.fit(simulate(600, 1), settings).save(tmp_path)
    assert (tmp_path / "model.json").read_text() == (saved / "model.json").read_text()  # hashes
    assert torch.equal(torch.cuda.get_rng_state(), state)
    assert not torch.are_deterministic_algorithms_enabled()


def test_a_forecast_repeats_exactly_in_any_company(saved, simulate):
    people = simulate(300, 2)
    last = people[people["person_id"] == people["person_id"].max()]
    together, alone = (saga.load(saved).forecast(x, horizon=20).paths for x in (people, last))
    expected = together.tail(len(alone)).reset_index(drop=True)
    assert_frame_equal(alone, expected, check_exact=True)


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 0.002), ("bfloat16", 0.02)])
def test_a_model_from_a_gpu_forecasts_alike_on_a_cpu(saved, simulate, precision, tolerance):
    on_gpu, on_cpu = (
        saga.load(saved, compute).forecast(simulate(40, 2), horizon=10).annual
        for compute in ({"precision": precision}, {"device": "cpu", "precision": "float32"})
    )
    assert (on_gpu["q0.75"] / on_cpu["q0.75"] - 1).abs().mean() < tolerance
    assert (on_gpu["p_zero"] - on_cpu["p_zero"]).abs().mean() < tolerance


def test_work_on_the_cpu_does_not_open_the_gpu(simulate, tmp_path):
    simulate(100, 1).to_parquet(tmp_path / "panel.parquet")
    program = """
import saga, torch
cpu = {"device": "cpu"}
saga.fit("panel.parquet", {"training": {"steps": 5}, "compute": cpu}).save("model")
saga.load("model", cpu).forecast("panel.parquet", horizon=2).save("out")
assert not torch.cuda.is_initialized()
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
