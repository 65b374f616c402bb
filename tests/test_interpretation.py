import numpy as np
import pytest
import torch

from saga.config import load_config
from saga.forecasters.neural.published.forecaster import PublishedForecaster
from saga.forecasters.neural.transformer import Packing
from saga.noise import Noise
from saga.panel.reading.build import build_panel
from saga.study.interpretation import attention, head_weights, integrated_gradients

WINDOW = 6


@pytest.fixture
def untrained(simulate, small_settings):
    config = load_config(small_settings).override({"model": {"name": "saga"}})
    panel = build_panel(simulate(60, 1), config.panel)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        network = PublishedForecaster.build(PublishedForecaster.describe(panel, config), config)
    network.to(network.hardware.device).eval()
    return network, panel.window(np.full(len(panel), 2008), WINDOW)


def test_head_weights_are_those_that_the_network_uses(untrained):
    network, windows = untrained
    block, batch, seen = network.backbone.blocks[1], network.encode(windows), {}
    block.project.register_forward_hook(lambda _, x, out: seen.update(projected=out))
    block.merge.register_forward_pre_hook(lambda _, x: seen.update(mixed=x[0]))
    packing = Packing(batch["length"])
    network.states(batch, packing)
    projected = packing.pad(seen["projected"])
    values = network.backbone.split(projected)[2].transpose(1, 2)
    mixed = (head_weights(network.backbone, projected) @ values).transpose(1, 2).flatten(2)
    torch.testing.assert_close(mixed, packing.pad(seen["mixed"]))


def test_attention_is_even_when_every_query_is_zero(untrained):
    network, windows = untrained
    for block in network.backbone.blocks:
        for parameter in block.project[1].parameters():
            parameter.data[:16] = 0
    weights = attention(network, windows, 4, Noise(windows.ids, 2, 0))
    visible = WINDOW + np.arange(4)
    assert weights[:, :-1] == pytest.approx(np.tile(1 / visible[:, None], WINDOW), abs=1e-6)
    assert weights[:, -1] == pytest.approx(np.arange(4) / visible, abs=1e-6)


def test_attributions_add_up_to_the_networks_own_forecast(untrained):
    network, windows = untrained
    few = windows.take(slice(3))
    found = integrated_gradients(network, few, windows)
    batch = network.encode(few)
    packing = Packing(batch["length"])
    state = packing.pad(network.states(batch, packing))[:, -1]
    forecast = (network.heads.point(state)[:, 0] + network.heads.centre).numpy(force=True)
    assert found.forecast == pytest.approx(forecast)
    assert np.abs(forecast - found.baseline).min() > 0.003
    assert found.values.sum(axis=(1, 2)) == pytest.approx(forecast - found.baseline, abs=1e-4)


def test_only_an_ignored_feature_gets_nothing(untrained):
    network, windows = untrained
    network.tokens.continuous.weight.data[:, 1] = 0
    found = integrated_gradients(network, windows.take(slice(3)), windows)
    sizes = dict(zip(found.features, np.abs(found.values).sum(axis=(0, 1)), strict=True))
    assert sizes["hours"] == 0
    assert min(sizes["earnings"], sizes["industry"], sizes["school"], sizes["age"]) > 0
