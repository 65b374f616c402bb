from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import integrate, stats

from saga import SagaError
from saga.config import ModelConfig, Training, load_config
from saga.forecasters.neural import checkpoint, training
from saga.forecasters.neural.mixture import OUTPUTS, ZERO, Mixture
from saga.forecasters.neural.optimiser import AdamW, Muon, optimisers
from saga.forecasters.neural.published.backbones import BACKBONES
from saga.forecasters.neural.published.tokens import embedding_width
from saga.forecasters.neural.schedule import History, Schedule
from saga.forecasters.neural.transformer import Packing, Transformer
from saga.forecasters.quantile_curve import LEVELS, read_curve
from saga.forecasters.registry import forecaster_class
from saga.noise import Noise
from saga.panel.reading.build import build_panel
from saga.study.workflow.settings import Settings
from saga.synthetic.register import Register

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("backbone", [*BACKBONES.values(), partial(Transformer, memory=3)])
@torch.no_grad()
def test_cached_steps_equal_the_uncached_forward_pass(backbone):
    torch.manual_seed(0)
    people, paths, window, years, width = 3, 5, 4, 9, 24
    network = backbone(ModelConfig(width=width, layers=3, heads=4), window).eval()
    history, later = torch.randn(people, window, width), torch.randn(people, paths, years, width)

    origin, caches = network.prefill(history, paths, years)
    cached = torch.stack([network.step(later[:, :, t], caches) for t in range(years)], dim=2)

    whole = torch.cat([history[:, None].expand(-1, paths, -1, -1), later], dim=2).flatten(0, 1)
    packing = Packing(torch.full((people * paths,), window + years))
    plain = packing.pad(network(packing.pack(whole), packing)).unflatten(0, (people, paths))
    torch.testing.assert_close(cached, plain[:, :, window:])
    torch.testing.assert_close(origin, plain[:, 0, window - 1])


@torch.no_grad()
def test_a_block_equals_the_stock_encoder_layer():
    torch.manual_seed(0)
    network = Transformer(ModelConfig(width=16, layers=1, heads=4), 7).eval()
    stock = torch.nn.TransformerEncoderLayer(
        16, 4, 64, 0, "gelu", batch_first=True, norm_first=True
    )
    block = network.blocks[0]
    stock.self_attn.in_proj_weight, stock.self_attn.in_proj_bias = block.project[1].parameters()
    stock.self_attn.out_proj = block.merge[0]
    stock.linear1, stock.linear2 = block.feed_forward[1], block.feed_forward[3]
    x, packing = torch.randn(2, 7, 16), Packing(torch.tensor([7, 7]))
    expected = network.norm(stock(x, torch.nn.Transformer.generate_square_subsequent_mask(7)))
    torch.testing.assert_close(packing.pad(network(packing.pack(x), packing)), expected)


def test_histories_of_unequal_length_get_the_states_and_slopes_that_they_would_alone():
    torch.manual_seed(0)
    network = Transformer(ModelConfig(width=16, layers=2, heads=4), 3)
    lengths, x = torch.randint(3, 30, (20,)), torch.randn(20, 29, 16, requires_grad=True)

    def states(rows):
        packing = Packing(lengths[rows])
        found = packing.pad(network(packing.pack(x[rows]), packing))
        return torch.cat([own[:n] for own, n in zip(found, lengths[rows], strict=True)])

    together, alone = states(torch.arange(20)), torch.cat([states([k]) for k in range(20)])
    torch.testing.assert_close(together, alone)
    torch.testing.assert_close(*(torch.autograd.grad(y[:, 0].sum(), x) for y in (together, alone)))


def scheduled(loss, planned, **recipe):
    """The rates and history of a fit whose loss is a function of the sum of its rates so far."""
    schedule = Schedule(Training(learning_rate=1, warmup_steps=0, **recipe), planned)
    history, rates = History(), []
    while True:
        step = len(rates) + 1
        rates.append(schedule.rate(step, history))
        if schedule.checks(step, history):
            history.steps.append(step)
            history.validation.append(loss(sum(rates)))
            schedule.review(history)
            if schedule.ended(history):
                return rates, history


@pytest.mark.parametrize("decay", ["late", "cosine"])
def test_a_fit_that_only_its_falling_rate_stops_has_not_converged(decay):
    recipe = {"steps": 1000, "validate_every": 10, "decay": decay}
    rates, history = scheduled(lambda travelled: 2 - travelled / 5000, 1000, **recipe)
    assert len(rates) == 1000
    assert 0 < rates[-1] < 0.01
    assert history.validation[-10] - history.validation[-1] < 0.004  # it looks flat
    assert not history.converged


def test_the_rate_stays_up_until_the_loss_has_settled():
    # The last third of t steps gains 10/t of 1 + 20/t, which is under 1% from t = 980.
    rates, history = scheduled(lambda t: 1 + 20 / t, 5000, steps=5000, tolerance=0.01)
    assert history.converged
    assert (history.held, len(rates)) == (1000, 1250)
    assert set(rates[:1000]) == {1}


def test_a_pause_between_two_early_checks_does_not_end_a_fit():
    def loss(t):
        return 1 + 20 / (200 if t == 300 else t)

    assert scheduled(loss, 5000, steps=5000, tolerance=0.01)[1].held == 1000


@pytest.mark.parametrize(("slowness", "steps"), [(1, 400), (11, 750), (100, 1200)])
def test_steps_chosen_from_the_panel_are_outlasted_only_to_converge(slowness, steps):
    rates, history = scheduled(lambda t: 1 + slowness / t, 400)
    assert (len(rates), history.converged) == (steps, steps < 1200)


def fitted(name, simulate, settings, **recipe):
    config = load_config(settings).override({"model": {"name": name}, "training": recipe})
    train, validation = (build_panel(simulate(n, n), config.panel) for n in (500, 100))
    return forecaster_class(name).fit(train, validation, config), validation


def test_a_roll_out_sees_what_training_would_see_on_the_same_path(simulate, small_settings):
    settings = small_settings | {"model": small_settings["model"] | {"auxiliary": []}}
    forecaster, people = fitted("saga", simulate, settings, steps=30)
    network, people, origin = forecaster.network, people.take(slice(3)), np.full(3, 2007)
    states, step = [], network.backbone.step
    network.backbone.step = lambda *args: states.append(step(*args)) or states[-1]
    paths = forecaster.sample(people.window(origin, 6), 14, Noise(people.ids, 32, 0))

    whole = people.window(origin + 14, 20)
    whole = replace(whole, earnings=np.c_[whole.earnings[:, :6], paths[..., 5]])
    packing = Packing(network.tensor(np.full(3, 19)))
    with torch.no_grad():
        plain = packing.pad(network.states(network.encode(whole), packing))
    torch.testing.assert_close(torch.stack(states, 1)[:3, :, 5], plain[:, 6:], atol=1e-3, rtol=0)


def test_saga_learns_the_median_the_zeros_and_its_auxiliary_column(simulate, small_settings):
    forecaster, people = fitted("saga", simulate, small_settings, steps=300)
    assert forecaster.network.auxiliary.classes == [2, 4]
    origin = np.full(len(people), 2010)
    draws = forecaster.sample(people.window(origin, 6), 1, Noise(people.ids, 200, 0))[:, 0]
    outcome = people.earnings_after(origin, np.array([1]))[:, 0]
    assert stats.spearmanr(np.median(draws, 1)[outcome > 0], outcome[outcome > 0])[0] > 0.7
    assert 0.04 < np.mean(draws == 0) < 0.16


def test_training_stops_early_and_keeps_the_best_weights(simulate, small_settings):
    recipe = {"steps": 5000, "validate_every": 10, "patience": 4, "learning_rate": 0.03}
    forecaster, _ = fitted("saga_plus", simulate, small_settings, **recipe)
    history = forecaster.history
    assert history.stopped_early
    assert forecaster.converged
    assert np.argmin(history.validation) == len(history.steps) - 5


@pytest.mark.parametrize("name", ["saga", "saga_plus"])
def test_interrupted_training_resumes_to_the_same_weights(
    name, simulate, small_settings, tmp_path, monkeypatch
):
    settings = small_settings | {"compute": {"checkpoints": str(tmp_path)}}
    settings["model"] = settings["model"] | {"dropout": 0.1, "stochastic_depth": 0.1}
    expected, _ = fitted(name, simulate, settings, steps=50, validate_every=10)
    taken, learn = [], training._Trainer.learn

    def interrupt_once(trainer, batch, step):
        taken.append(step)
        if len(taken) == 45:
            raise KeyboardInterrupt
        return learn(trainer, batch, step)

    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(training._Trainer, "learn", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        fitted(name, simulate, settings, steps=50, validate_every=10)
    resumed, _ = fitted(name, simulate, settings, steps=50, validate_every=10)
    assert taken[45:] == list(range(41, 51))
    assert resumed.history == expected.history
    torch.testing.assert_close(
        resumed.network.state_dict(), expected.network.state_dict(), rtol=0, atol=0
    )


def test_adamw_equals_pytorchs():
    torch.manual_seed(0)
    ours = [torch.randn(shape, requires_grad=True) for shape in [(3, 4), (4,), (2, 2)]]
    theirs = [weight.detach().clone().requires_grad_() for weight in ours]
    groups = [{"params": theirs[::2]}, {"params": theirs[1], "weight_decay": 0}]
    optimiser, stock = AdamW(ours, 0.3), torch.optim.AdamW(groups, 0.05, weight_decay=0.3)
    for step in range(6):
        for weights in (ours, theirs):  # the last one has a gradient only every other step
            sum(weight.sin().sum() for weight in weights[: 2 + step % 2]).backward()
        optimiser.step(0.05)
        stock.step()
        for weight in (*ours, *theirs):
            weight.grad = None
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_equals_pytorchs_up_to_its_bfloat16(shape):
    torch.manual_seed(0)
    start = torch.randn(shape)
    ours, theirs = (start.clone().requires_grad_() for _ in range(2))
    optimiser = Muon([ours], 0.3)
    stock = torch.optim.Muon([theirs], 0.05, weight_decay=0.3, adjust_lr_fn="match_rms_adamw")
    for gradient in torch.randn(6, *shape):
        ours.grad, theirs.grad = gradient.clone(), gradient.clone()
        optimiser.step(0.05)
        stock.step()
    moved = theirs - start * (1 - 0.05 * 0.3) ** 6
    assert (ours - theirs).norm() < 0.03 * moved.norm()


@pytest.mark.parametrize(("name", "matrices"), [("muon", 3), ("adamw", 0)])
def test_muon_takes_hidden_matrices_alone_and_adamw_the_rest(name, matrices):
    layers = [torch.nn.Embedding(20, 16), torch.nn.LSTM(16, 16)]
    network = torch.nn.ModuleList([*layers, torch.nn.Linear(16, 32), torch.nn.Linear(32, 1)])
    muon, adamw = optimisers(network, Training(optimiser=name))
    assert len(muon.weights) == matrices
    assert sorted(map(id, muon.weights + adamw.weights)) == sorted(map(id, network.parameters()))


def test_diverged_training_is_an_error(simulate, small_settings, monkeypatch):
    step = AdamW.step
    monkeypatch.setattr(AdamW, "step", lambda self, _: step(self, 1e30))
    with pytest.raises(SagaError, match=r"diverged.*learning_rate"):
        fitted("saga", simulate, small_settings, steps=10)


def test_the_paper_size_network_has_the_stated_size_and_trains_and_samples():
    changes = {"model": {"name": "saga"}, "training": {"steps": 3, "batch_size": 4}}
    config = Settings(ROOT, {"preset": "paper"}, ROOT).resolve(changes)
    shards = Register({1960: 1500, 1974: 1500}, 1, 0.0).shards()
    panel = build_panel(pd.concat(observed for observed, _ in shards), config.panel)
    few = panel.take(slice(2))
    forecaster = forecaster_class("saga").fit(panel, few, config)

    size = sum(parameter.numel() for parameter in forecaster.network.parameters())
    assert size == pytest.approx(10_872_960, rel=0.02)
    assert forecaster.network.tokens.project.in_features == 252
    draws = forecaster.sample(few.window(np.full(2, 1999), 10), 3, Noise(few.ids, 4, 0))
    assert draws.shape == (2, 3, 4)
    assert np.isfinite(draws).all()


def test_embedding_widths_are_the_papers():
    assert [embedding_width(n) for n in (2, 8, 21, 48, 100)] == [4, 4, 8, 16, 24]


def test_crossed_quantiles_are_ordered_before_use():
    found = read_curve(np.array([9.0, 10, 12, 11, 13, 14, 15])[:, None], stats.norm.ppf(LEVELS))
    assert found.tolist() == pytest.approx([9, 10, 11, 12, 13, 14, 15])


@pytest.mark.parametrize("name", ["lstm", "mlp"])
@pytest.mark.parametrize(("width", "layers"), [(64, 2), (384, 6)])
def test_the_other_backbones_match_the_transformers_size(name, width, layers):
    config = ModelConfig(width=width, layers=layers)
    own, target = (
        sum(p.numel() for p in BACKBONES[k](config, 10).parameters()) for k in (name, "saga")
    )
    assert own == pytest.approx(target, rel=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_mixtures_density_quantiles_and_draws_agree(seed):
    torch.manual_seed(seed)
    outputs, anchor = torch.randn(1, OUTPUTS), torch.randn(1)
    mixture = Mixture(outputs, anchor)
    grid = torch.linspace(-15, 15, 60_001)
    cumulative = integrate.cumulative_trapezoid(
        torch.exp(-sum(mixture.losses(grid))), grid, initial=0
    )
    cumulative += float(torch.exp(-mixture.losses(torch.tensor([ZERO]))[0]))
    assert cumulative[-1] == pytest.approx(1, abs=1e-3)

    levels = torch.linspace(float(cumulative[0]) + 0.001, 0.999, 50)
    assert np.interp(mixture.quantiles(levels[None])[0], grid, cumulative) == pytest.approx(
        levels.numpy(), abs=0.004
    )
    many = Mixture(outputs.expand(40_000, -1), anchor.expand(40_000))
    draws = many.draw(torch.rand(40_000), torch.rand(40_000))
    assert (draws[:, None] <= grid[::500]).float().mean(0) == pytest.approx(
        cumulative[::500], abs=0.01
    )


def test_pooled_quantiles_are_those_of_all_the_paths_draws():
    torch.manual_seed(0)
    outputs, anchor = torch.randn(2, 30, OUTPUTS), torch.randn(2, 30)
    levels = torch.linspace(0.3, 0.999, 40).expand(2, -1)
    found = Mixture(outputs, anchor).pooled_quantiles(levels)
    many = Mixture(outputs.repeat(1, 4000, 1), anchor.repeat(1, 4000))
    draws = many.draw(torch.rand(2, 120_000), torch.rand(2, 120_000))
    shares = (draws[:, None] <= found[..., None]).float().mean(2)
    assert shares.numpy() == pytest.approx(levels.numpy(), abs=0.005)


@pytest.mark.parametrize("outlier", [-3.0, 3.0])
def test_a_lone_far_path_gives_pooled_quantiles_near_its_own(outlier):
    outputs, anchor = torch.zeros(1, 500, OUTPUTS), torch.zeros(1, 500)
    outputs[..., 0], outputs[..., 1], anchor[0, 0] = -30, 30, outlier  # one narrow component
    found = Mixture(outputs, anchor).pooled_quantiles(torch.tensor([[0.0005, 0.9995]]))
    assert 1 < found.abs().max() < 4
