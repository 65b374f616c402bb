from dataclasses import replace

import numpy as np
import pytest
import torch

from saga.config import load_config
from saga.forecasters.neural.published.forecaster import PublishedForecaster
from saga.forecasters.neural.transformer import Packing
from saga.noise import Noise
from saga.panel.reading.build import build_panel
from saga.study.interpretation import (
    attention,
    attention_ratio,
    head_weights,
    integrated_gradients,
    transitions,
)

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
    weights = attention(network, windows, 4, Noise(windows.ids, 2, 0))[7]
    visible = WINDOW + np.arange(4)
    assert weights[:, :-1] == pytest.approx(np.tile(1 / visible[:, None], WINDOW), abs=1e-6)
    assert weights[:, -1] == pytest.approx(np.arange(4) / visible, abs=1e-6)


def test_attention_is_each_persons_own(untrained):
    network, windows = untrained
    together, alone = (
        attention(network, x, 3, Noise(x.ids, 2, 0)) for x in (windows, windows.take(slice(7, 8)))
    )
    assert together[7] == pytest.approx(alone[0], abs=1e-5)


def test_a_transition_needs_two_known_years(untrained):
    one = replace(
        untrained[1].take(slice(1)),
        earnings=np.array([[5, 0, 0, np.nan, 5, 9]]),
        categorical={"industry": np.array([[1, 1, 2, 0, 3, 1]])},
    )
    found = transitions(one, ["industry", "county"])
    np.testing.assert_equal(
        found,
        {
            "work": [[np.nan, 1, 0, np.nan, np.nan, 0]],
            "industry": [[np.nan, 0, 1, np.nan, np.nan, 1]],
        },
    )


def test_attention_on_transitions_is_not_confused_with_recency():
    rng, recency = np.random.default_rng(0), np.arange(1, 7)
    changed = rng.random((2000, 6)) < recency / 10
    weights = recency * np.stack([1 + 0 * changed, 1 + changed / 2], axis=1)
    tries = [
        attention_ratio(weights * rng.gamma(4, size=weights.shape), changed) for _ in range(60)
    ]
    ratios, errors = np.stack(tries, axis=1)
    assert ratios.mean(axis=0) == pytest.approx([1, 1.5], abs=0.01)
    assert errors.mean(axis=0) == pytest.approx(ratios.std(axis=0), rel=0.25)


def test_attributions_add_up_to_the_networks_own_forecast(untrained):
    network, windows = untrained
    found = integrated_gradients(network, windows.take(slice(3)), windows.take(slice(3, 7)))
    batch = network.encode(windows.take(slice(7)))
    packing = Packing(batch["length"])
    state = packing.pad(network.states(batch, packing))[:, -1]
    points = (network.heads.point(state)[:, 0] + network.heads.centre).numpy(force=True)
    forecast = points[:3]
    assert found.forecast == pytest.approx(forecast)
    assert found.baseline == pytest.approx(points[3:].mean())
    assert np.abs(forecast - found.baseline).min() > 0.003
    assert found.values.sum(axis=(1, 2)) == pytest.approx(forecast - found.baseline, abs=1e-4)


def test_only_an_ignored_feature_gets_nothing(untrained):
    network, windows = untrained
    network.tokens.continuous.weight.data[:, 1] = 0
    found = integrated_gradients(network, windows.take(slice(3)), windows.take(slice(3, 7)))
    sizes = dict(zip(found.features, np.abs(found.values).sum(axis=(0, 1)), strict=True))
    assert sizes["hours"] == 0
    assert min(sizes["earnings"], sizes["industry"], sizes["school"], sizes["age"]) > 0
