"""The paths of `saga_plus`: each follows the model exactly, and together they are balanced."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from saga.config import PanelConfig
from saga.forecasters.neural.mixture import OUTPUTS, ZERO, Mixture
from saga.forecasters.neural.plus.luck import OFFSETS, Luck
from saga.forecasters.neural.scales import Scale
from saga.forecasters.neural.waves import Waves
from saga.noise import Noise
from saga.panel.reading.build import build_panel


def balanced_scores(outputs, anchor, people, between=False):
    """(people, M) for people who all have the same M paths."""
    anchor = anchor.expand(people, -1)
    mixture = Mixture(outputs.expand(people, -1, -1), anchor)
    waiting = torch.full((people, 1), between)
    luck = Luck.balanced(mixture, anchor, torch.rand(OFFSETS, people, 1), waiting)
    return mixture.score(mixture.outcome(luck.choices), luck.level)


@pytest.mark.parametrize(("paths", "between"), [(1, False), (7, False), (7, True)])
def test_each_balanced_path_has_its_own_distribution(paths, between):
    torch.manual_seed(paths)
    outputs, anchor = torch.randn(paths, OUTPUTS), torch.randn(paths)
    scores = balanced_scores(outputs, anchor, 20_000, between)
    levels = torch.linspace(0.6, 0.99, 12).expand(paths, -1).contiguous()
    mixture = Mixture(outputs, anchor)
    assert (scores == ZERO).float().mean(0) == pytest.approx(
        mixture.zero_logit.sigmoid(), abs=0.012
    )
    below = (scores[..., None] <= mixture.quantiles(levels)).float().mean(0)
    assert below.numpy() == pytest.approx(levels.numpy(), abs=0.015)


def test_the_number_of_paths_at_zero_is_within_one_of_the_expected():
    torch.manual_seed(0)
    outputs, anchor = torch.randn(300, OUTPUTS), torch.randn(300)
    zeros = (balanced_scores(outputs, anchor, 50) == ZERO).sum(1)
    assert (zeros - Mixture(outputs, anchor).zero_logit.sigmoid().sum()).abs().max() < 1


def test_one_path_a_person_is_drawn_like_one_of_many(model, simulate):
    person = build_panel(simulate(1, 3), model.config.panel)
    copies = person.window(person.end, 6).take(np.zeros(2000, int))
    sampler = model.predictor.sampler
    alone = sampler.sample(copies, 12, Noise(pd.RangeIndex(2000), 1, 0))[..., 0].T
    together = sampler.sample(copies.take(slice(1)), 12, Noise(person.ids, 2000, 0))[0]
    for statistic in (lambda x: x.sum(0), lambda x: np.abs(np.diff(x, axis=0)).sum(0)):
        assert stats.ks_2samp(statistic(alone), statistic(together)).pvalue > 0.01


def test_a_simulated_year_has_the_distribution_that_training_would_give_it(
    model, simulate, monkeypatch
):
    network, people = (
        model.predictor.sampler.network,
        build_panel(simulate(3, 3), model.config.panel),
    )
    modes, next_year = [], network.next_year

    def noted(*inputs):
        modes.append((mixture := next_year(*inputs)).modes)
        return mixture

    monkeypatch.setattr(network, "next_year", noted)
    windows = people.window(np.full(3, 2007), 6)
    paths = model.predictor.sampler.sample(windows, 8, Noise(people.ids, 4, 0))
    whole = people.window(np.full(3, 2015), 14)
    whole.earnings[:, 6:] = paths[..., 2]
    with torch.no_grad():
        network.losses(network.encode(whole))
    simulated = torch.stack(modes[:-1], dim=-1)[:, :3, 2].flatten(1)
    torch.testing.assert_close(simulated, modes[-1][..., 0], atol=1e-3, rtol=0)


@pytest.mark.parametrize(("outliers", "slope"), [(0, 0.5), (100, 1.25)])
def test_the_scale_continues_the_tail_but_not_a_jump_to_outliers(outliers, slope):
    logs = stats.norm.ppf(np.linspace(0, 1, 50_002)[1:-1, None], scale=0.5)
    logs[len(logs) - outliers :] += 5
    beyond = Scale.of_log_earnings(logs).value(np.array([4.0, 5.0]))
    assert np.diff(beyond) == pytest.approx(slope, abs=0.03)


def test_waves_follow_the_calendar_inside_the_panel_and_the_age_outside(simulate):
    frame = simulate(400, 1).query("year < 2008 or year % 2 == 1").assign(birth_year=1970)
    panel = build_panel(frame, PanelConfig())
    forwards, backwards = Waves.learn(panel), Waves.learn(panel, backwards=True)
    years = np.array([2006, 2007, 2013, 2030, 2030])
    born = np.array([1970, 1990, 1970, 2000, 1970])
    assert forwards.stride(years, born).tolist() == [1, 2, 2, 1, 2]
    assert backwards.stride(np.array([2007, 2009]), born[:2]).tolist() == [1, 2]
