"""The GKOS process, its world, its estimator and its filter."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from saga.config import Config
from saga.config.forecasters import Gkos
from saga.errors import SagaError
from saga.forecasters.gkos import GkosForecaster, moments
from saga.forecasters.gkos.filter import condition, draw_states
from saga.forecasters.gkos.quadrature import Chain, model_sums
from saga.forecasters.log_earnings import LogEarnings
from saga.gkos_process import AGES, PUBLISHED, Process, published_process, simulate_earnings
from saga.noise import Noise
from saga.panel.data import Panel
from saga.synthetic.gkos_world import simulate

QUICK = Config(gkos=Gkos(bootstrap=20, max_iterations=2, particles=32))
NAN = np.nan


def as_panel(earnings, first_age=25):
    earnings = np.asarray(earnings, dtype=float)
    born = np.full(len(earnings), 1960)
    return Panel(pd.RangeIndex(len(born)), born, born + first_age, ~np.isnan(earnings), earnings)


def world(people, seed):
    return as_panel(simulate(people, seed).earnings.to_numpy().reshape(people, -1))


def draw(forecaster, windows, horizon, paths=50):
    return forecaster.sample(windows, horizon, Noise(windows.ids, paths, seed=3))


def extended_process():
    """Part-year spells at every age, and young years that say little about later ones."""
    profile, young = published_process().profile, AGES < 25
    return Process(
        PUBLISHED.model_copy(update={"youth_rho": 0.8}),
        profile._replace(
            spell_rate=np.full(len(AGES), 0.7),
            on_alpha=np.where(young, -0.5, 1.0),
            on_z=np.where(young, 0.6, 1.0),
            noise=np.where(young, 0.4, 0.0),
        ),
    )


@pytest.fixture(scope="module")
def messy():
    """Ages 18-50: annual to 34 and biennial after, with a tenth of the years missing."""
    rng, ages = np.random.default_rng(5), np.arange(18, 51)
    earnings = simulate_earnings(extended_process(), 3000, ages, rng)
    off_wave = (ages > 34) & ((ages + rng.integers(2, size=(3000, 1))) % 2 == 1)
    earnings[off_wave | (rng.random(earnings.shape) < 0.1)] = NAN
    return as_panel(earnings, 18)


@pytest.fixture(scope="module")
def fitted(messy):
    return GkosForecaster.fit(messy, messy, QUICK)


def test_shocks_have_the_published_skewness_and_kurtosis():
    process, age, uniform = published_process(), np.array([30]), (np.arange(10**6) + 0.5) / 10**6
    eta, eps = process.eta(age).draw(uniform), process.eps(age).draw(uniform)
    assert [eta.mean(), eps.mean()] == pytest.approx([0, 0], abs=1e-5)
    assert [stats.skew(eta), stats.kurtosis(eta) + 3] == pytest.approx([-0.87, 6.3], rel=0.02)
    assert [stats.skew(eps), stats.kurtosis(eps) + 3] == pytest.approx([3.2, 15.4], rel=0.02)


def test_world_is_a_balanced_panel_in_dollars():
    frame = simulate(40_000, seed=1)
    assert list(frame) == ["person_id", "year", "birth_year", "earnings"]
    by_age = frame.assign(age=frame.year - frame.birth_year).pivot(
        index="person_id", columns="age", values="earnings"
    )
    assert list(by_age) == list(range(25, 61))
    some = by_age[[25, 35, 45, 55]]
    assert list((some == 0).mean()) == pytest.approx([0.21, 0.26, 0.29, 0.30], abs=0.012)
    assert list(some[some >= 1500].median()) == pytest.approx([17500, 35400, 46800, 41700], 0.025)
    assert simulate(10, seed=2).equals(simulate(10, seed=2))


def test_a_gap_makes_no_annual_change():
    data = LogEarnings.of(as_panel(np.exp(np.tile([10.0, 11, 11, 15, 15], (40, 1)))), "GKOS")
    seen = np.array([[True, True, False, True, False]])
    one = replace(data, x=np.array([[10.0, 11, 0, 15, 0]]), positive=seen, zero=seen & False)
    one = replace(one, weight=np.ones(1))
    design = moments.design_for(one)
    sums = moments.bootstrap_sums(one, design, 0, np.random.default_rng(0))
    change = moments.Pairs.unstack(sums.pairs[0]).change
    assert list(design.lag[:2]) == [1, 3]
    assert change[:2, :2].tolist() == [[1, 1], [1, 5]]  # one change of 1, and one of 5


def test_biennial_waves_use_even_lags(messy):
    design = moments.design_for(LogEarnings.of(messy, "GKOS"))
    assert list(design.lag[:3]) == [1, 3, 5]
    assert list(design.lag[9:12]) == [2, 4, 6]


def test_quadrature_matches_simulation_under_gaps():
    process, rng = extended_process(), np.random.default_rng(0)
    earnings = simulate_earnings(process, 30_000, np.arange(20, 46), rng)
    earnings[rng.random(earnings.shape) < np.linspace(0, 0.5, 26)] = NAN
    data = LogEarnings.of(as_panel(earnings, 20), "GKOS")
    design = moments.design_for(data)
    measured = moments.moments(moments.bootstrap_sums(data, design, 100, rng), design)
    sums = model_sums(process, Chain.of(process, data.ages), data.centre, design)
    errors = (moments.moments(sums, design) - measured[0]) / measured.std(axis=0)
    errors = errors[np.isfinite(measured[0])]
    assert len(errors) > 200
    assert np.abs(errors).max() < 4.5
    assert 0.7 < np.sqrt(np.mean(errors**2)) < 1.3


def test_estimation_recovers_the_published_parameters():
    panel = world(30_000, seed=1)
    forecaster = GkosForecaster.fit(panel, panel, Config())
    table = forecaster.parameters()
    assert forecaster.converged
    assert list(table) == ["parameter", "value", "se", "published"]
    assert table.published.notna().sum() == 21
    assert ((table.value - table.published).abs() < 3 * table.se).all(), table.to_string()
    # Precise enough to mean something: all but lambda and the transitory shock within 10%.
    sharp = table[~table.parameter.str.contains("lambda|Transitory")]
    assert (sharp.se < 0.1 * sharp.published.abs()).all(), table.to_string()
    assert table.se.max() < 0.2
    # The true lambda is next to zero, and every other parameter well inside its bounds.
    assert forecaster.at_bounds == ["Non-employment: rate of the spell length, lambda"]


def brute_force(process, window, first_age):
    """Prior paths weighted by their likelihood: (3, S) final states and (S,) weights."""
    p, rng, size = process.parameters, np.random.default_rng(0), 1_000_000

    def mixture(share, mean, wide, narrow, extra=0.0):
        other = -share * mean / (1 - share)
        return (share, mean, np.hypot(wide, extra)), (1 - share, other, np.hypot(narrow, extra))

    alpha, beta = rng.multivariate_normal([0, 0], process.fixed_covariance, size).T
    z, weight = rng.normal(0, p.sd_z0, size), np.ones(size)
    for age in range(min(first_age, 25), first_age + len(window)):
        if age < 25:
            z = p.youth_rho * z + rng.normal(0, p.sd_z0 * np.sqrt(1 - p.youth_rho**2), size)
        else:
            wide, narrow = mixture(p.p_eta, p.mean_eta1, p.sd_eta1, p.sd_eta2)
            first = rng.random(size) < p.p_eta
            z = p.rho * z + rng.normal(*np.where(first, np.c_[wide[1:]].T, np.c_[narrow[1:]].T))
        if age < first_age or np.isnan(earned := window[age - first_age]):
            continue
        now = process.at(np.array(age))
        risk = expit(now.spell_intercept + now.spell_slope * z)
        if earned == 0:
            weight *= risk
            continue
        gap = np.log(earned) - now.level - now.on_alpha * alpha - now.on_beta * beta - now.on_z * z
        left = np.maximum(1 - rng.exponential(1 / now.spell_rate, size), 1e-300)
        parts = mixture(p.p_eps, p.mean_eps1, p.sd_eps1, p.sd_eps2, now.noise)
        weight *= sum(
            chance * share / sd * np.exp(-(((error - mean) / sd) ** 2) / 2)
            for chance, error in ((1 - risk, gap), (risk, gap - np.log(left)))
            for share, mean, sd in parts
        )
    return np.stack([alpha, beta, z]), weight / weight.sum()


@pytest.mark.parametrize(
    ("process", "first_age", "window"),
    [
        (published_process(), 25, [20_000, 23_000, 22_000]),
        (published_process(), 25, [0, 0, 0, 0, 0, 0]),
        (published_process(), 30, [0, 0, NAN, 15_000, NAN]),
        (extended_process(), 23, [0, 12_000, 4_000]),
    ],
    ids=["employed", "never employed", "zero and gaps", "young, with a part year"],
)
def test_filter_matches_importance_sampling(process, first_age, window):
    states, weight = brute_force(process, window, first_age)
    assert 1 / (weight @ weight) > 2000
    windows = as_panel([window], first_age)
    noise = Noise(windows.ids, 20_000, seed=0)
    belief = condition(process, windows.earnings, windows.ages, noise, particles=8192)
    drawn = np.concatenate(draw_states(belief, noise))
    levels = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    for direction in [*np.eye(3), np.ones(3)]:
        below = direction @ states < np.quantile(direction @ drawn, levels)[:, None]
        assert below @ weight == pytest.approx(levels, abs=0.03)


def test_true_model_is_calibrated_in_its_world():
    panel, horizons = world(4000, seed=2), np.array([1, 5, 10, 20])
    windows = panel.window(panel.start + 9, 10)
    forecaster = GkosForecaster.published(Config())
    paths = np.concatenate([draw(forecaster, part, 20, 200) for _, part in windows.batches(250)])
    tie_break = np.random.default_rng(0).random(len(panel))
    for h in horizons:
        drawn, outcome = paths[:, h - 1], panel.earnings[:, [9 + h]]
        rank = (drawn < outcome).sum(1) + tie_break * ((drawn == outcome).sum(1) + 1)
        assert stats.kstest(rank / 201, "uniform").pvalue > 0.002
        chance, zero = (drawn == 0).mean(axis=1), outcome[:, 0] == 0
        for group in (chance < 0.1, (chance >= 0.1) & (chance < 0.6), chance >= 0.6):
            spread = np.sqrt((chance * (1 - chance))[group].sum())
            assert abs((zero - chance)[group].sum()) < 3.5 * spread
    # One path across people is a population draw, whatever its number.
    assert (paths[:, 0] == 0).mean(axis=0).std() < 0.01


def test_paths_ignore_the_batch_and_extend_with_the_horizon(fitted, messy):
    some = messy.take(slice(0, 40))
    windows = some.window(some.start + 3 + np.arange(40) % 25, 10)
    paths = draw(fitted, windows, 8)
    assert paths.shape == (40, 8, 50)
    assert paths.dtype == np.float32
    for people in (np.array([7]), np.arange(40)[::-3]):
        assert np.array_equal(draw(fitted, windows.take(people), 5), paths[people, :5])


def test_extreme_windows_and_unseen_ages_give_sane_paths(fitted):
    rows = [[NAN] * 4, [0] * 4, [1e-9] * 4, [3e4, 3e4, 1e15, 3e4], [3e4] * 4]
    for first_age in (10, 22, 40, 70, 110):
        paths = draw(fitted, as_panel(rows, first_age), 40, 200)
        assert paths.min() >= 0
        assert paths.mean(axis=2).max() < 1e6
    paths = draw(fitted, as_panel(rows, 40), 5, 400)
    assert np.median(paths[3]) == pytest.approx(np.median(paths[4]), rel=0.2)


def test_the_money_unit_only_scales_the_fit(fitted, messy):
    scaled = replace(messy, earnings=messy.earnings / 1e6)
    profile = GkosForecaster.fit(scaled, scaled, QUICK).process.profile
    assert profile.level + np.log(1e6) == pytest.approx(fitted.process.profile.level, abs=1e-3)


def test_a_search_cut_short_is_not_converged(fitted):
    assert not fitted.converged


def test_a_panel_without_zeros_forecasts_almost_none():
    panel = world(1000, seed=3)
    panel = replace(panel, earnings=np.where(panel.earnings > 0, panel.earnings, NAN))
    forecaster = GkosForecaster.fit(panel, panel, QUICK)
    assert (draw(forecaster, panel.window(panel.start + 9, 10), 5) == 0).mean() < 0.002


def test_save_and_load(fitted, messy, tmp_path):
    windows = messy.window(messy.start + 9, 10).take(slice(0, 20))
    for forecaster in (fitted, GkosForecaster.published(QUICK)):
        forecaster.save(tmp_path)
        loaded = GkosForecaster.load(tmp_path, QUICK)
        assert np.array_equal(draw(loaded, windows, 5), draw(forecaster, windows, 5))
        assert loaded.parameters().equals(forecaster.parameters())
        assert loaded.converged == forecaster.converged
    (tmp_path / "forecaster.json").write_text("{}")
    with pytest.raises(SagaError, match="not a saved GKOS"):
        GkosForecaster.load(tmp_path, QUICK)


@pytest.mark.parametrize(
    ("panel", "message"),
    [
        (world(20, seed=0), "Use more people"),
        (as_panel(np.full((100, 20), 500.0)), "varying earnings"),
        (as_panel(world(200, seed=0).earnings[:, :8], 16), "cover ages 16-23"),
    ],
)
def test_unusable_panels_are_refused(panel, message):
    with pytest.raises(SagaError, match=message):
        GkosForecaster.fit(panel, panel, QUICK)
