"""The choice of device and precision, on machines with a GPU that is of no use."""

import numpy as np
import pytest
import torch

import saga
from saga.config import Compute, ModelConfig, merge
from saga.forecasters.neural.hardware import Hardware
from saga.forecasters.neural.published.backbones import Recurrent
from saga.forecasters.neural.transformer import Packing


@pytest.fixture
def quick(simulate, small_settings):
    def fit(name="saga_plus", **compute):
        changes = {"model": {"name": name}, "training": {"steps": 10}, "compute": compute}
        short = simulate(100, 1).query("year > 2010")
        return saga.fit(short, merge(small_settings, changes, {"sampling": {"paths": 32}}))

    return fit


@pytest.fixture
def listed_gpu(monkeypatch):
    """The driver lists a GPU, and every use of it fails."""

    def fail(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available\nSearch for more")

    ones = torch.ones
    monkeypatch.setattr(
        torch, "ones", lambda *a, **k: (fail if k.get("device") == "cuda" else ones)(*a, **k)
    )
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    for name in ("_lazy_init", "set_device", "manual_seed_all"):
        monkeypatch.setattr(torch.cuda, name, fail)
    monkeypatch.setattr(torch.accelerator, "current_stream", fail)


@pytest.mark.parametrize("device", ["cpu", "auto"])
def test_an_unusable_gpu_stops_no_work_on_the_cpu(
    listed_gpu, quick, simulate, tmp_path, caplog, device
):
    quick(device=device).save(tmp_path)
    forecast = saga.load(tmp_path, {"device": device}).forecast(simulate(2, 2), horizon=2)
    assert (forecast.annual["mean"] > 0).all()
    said = "cannot use the GPU (CUDA error: no kernel image is available); using the CPU"
    assert (said in caplog.text) == (device == "auto")


def test_an_unusable_gpu_is_an_error_if_it_was_asked_for_or_is_shared(listed_gpu, monkeypatch):
    with pytest.raises(saga.SagaError, match=r"no kernel image.*compute\.device"):
        Hardware(Compute(device="cuda"), 64)
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "test")
    monkeypatch.setenv("WORLD_SIZE", "2")
    monkeypatch.setenv("LOCAL_RANK", "1")
    with pytest.raises(saga.SagaError, match="no kernel image"):
        Hardware(Compute(), 64)


def test_the_callers_random_numbers_and_settings_are_left_alone(quick, simulate, tmp_path):
    state = torch.get_rng_state()
    quick().save(tmp_path)
    saga.load(tmp_path).forecast(simulate(2, 2), horizon=2).save(tmp_path / "forecast")
    assert torch.equal(torch.get_rng_state(), state)
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.parametrize("name", ["saga_plus", "saga", "lstm", "mlp"])
def test_bfloat16_can_be_forced_on_any_processor(quick, simulate, tmp_path, name):
    quick(name, device="cpu", precision="bfloat16").save(tmp_path)
    rounded, exact = (
        saga.load(tmp_path, {"device": "cpu", "precision": precision})
        .forecast(simulate(4, 2), horizon=3)
        .annual["q0.75"]
        for precision in ("bfloat16", "float32")
    )
    assert np.allclose(rounded, exact, rtol=0.05)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_lstm_takes_either_type_under_bfloat16(dtype):
    torch.manual_seed(0)
    network, packing = Recurrent(ModelConfig(width=16), 4), Packing(torch.tensor([4, 4]))
    tokens = torch.randn(8, 16)
    with torch.autocast("cpu", torch.bfloat16):
        rounded = network(tokens.to(dtype), packing)
    torch.testing.assert_close(rounded.float(), network(tokens, packing), atol=0.1, rtol=0)
