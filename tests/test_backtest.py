"""The backtest: career statistics, donor splicing, the two designs and the command."""

import numpy as np
import pandas as pd
import pytest
import scoringrules
from scipy import stats
from typer.testing import CliRunner

import saga
from saga.backtesting import designs
from saga.backtesting.careers import career_table, some_paths, usual_lags
from saga.backtesting.estimates import Sample
from saga.backtesting.tables import accuracy_table, coverage_table
from saga.backtesting.told_apart import told_apart
from saga.backtesting.trial import Trial
from saga.backtesting.verdict import rows
from saga.cli import app
from saga.config import Window, load_config
from saga.forecasters.splice import SpliceForecaster
from saga.panel.screening import load_panel
from saga.panel.selection import Sets

SETTINGS = {
    "model": {"name": "ar1"},
    "window": {"years": 6, "min_observed": 3},
    "sampling": {"paths": 8},
    "split": {"calibration": 0.3},
    "evaluation": {"horizons": [1, 3]},
}


def figure(table, **wanted):
    (row,) = rows(table.assign(by="everyone") if "by" not in table else table, **wanted).index
    return table.loc[row]


def walks(rng, shape, spread=0.2):
    """Positive random walks along the second axis."""
    return np.exp(10 + rng.normal(0, spread, shape).cumsum(axis=1))


def panel_of(earnings, birth_year=1970):
    people = len(earnings)
    years = np.full(people, birth_year), np.full(people, 2000)
    return saga.Panel(pd.RangeIndex(people), *years, ~np.isnan(earnings), earnings)


def test_statistics_of_changes_and_ranks_agree_with_scipy():
    rng = np.random.default_rng(0)
    real = np.exp(rng.gamma(2, 0.2, (90, 2)).cumsum(axis=1)) * (rng.random((90, 2)) > 0.3)
    table = career_table(real, {}, np.array([2001, 2003]), np.tile([30, 32], (90, 1)))
    earning = real[(real > 0).all(axis=1)]
    change = np.log(earning[:, 1] / earning[:, 0])
    expected = {
        "volatility": change.std(),
        "skewness": stats.skew(change),
        "kurtosis": stats.kurtosis(change, fisher=False),
        "small_changes": np.mean(np.abs(change) < 0.1),
        "zero_stays_zero": np.mean(real[real[:, 0] == 0, 1] == 0),
        "rank_correlation": stats.spearmanr(real).statistic,
    }
    for metric, value in expected.items():
        assert figure(table, metric=metric, years=2)["value"] == pytest.approx(value)
    mean = figure(table, metric="mean_earnings", age=32)
    assert mean["value"] == pytest.approx(real[:, 1].mean())
    assert mean["se"] == pytest.approx(stats.sem(real[:, 1]), rel=0.2)


def test_a_weight_counts_as_that_many_people():
    rng = np.random.default_rng(1)
    real, weight = walks(rng, (97, 4)) * (rng.random((97, 4)) > 0.2), rng.integers(1, 4, 97)
    weighted = career_table(real, {}, np.arange(4), weight=weight.astype(float))
    repeated = career_table(real.repeat(weight, axis=0), {}, np.arange(4))
    np.testing.assert_allclose(weighted["value"], repeated["value"])


def test_spells_and_moves_of_known_careers():
    spells = np.tile([[0, 0, np.nan, 0, 5, 0], [5, 5, 5, 5, 5, 5]], (10, 1))
    table = career_table(spells, {}, np.arange(6))
    expected = {"spell_length": 2, "any_zero": 0.5, "zero_share": 4 / 11, "zero_stays_zero": 0.5}
    assert {x: figure(table, metric=x)["value"] for x in expected} == pytest.approx(expected)
    upside_down = np.column_stack([np.arange(1.0, 51), np.arange(50.0, 0, -1)])
    moves = career_table(upside_down, {}, np.arange(2)).query("metric == 'transition'")
    np.testing.assert_allclose(moves["value"].to_numpy().reshape(5, 5), np.eye(5)[::-1])


def test_simulated_years_count_only_where_real_ones_are_known():
    rng = np.random.default_rng(2)
    full = walks(rng, (60, 5))
    real = np.where(rng.random(full.shape) < 0.3, np.nan, full)
    same = np.where(np.isnan(real), 0, full)[..., None].repeat(3, axis=2)
    gaps = career_table(real, {"same": same}, np.arange(5)).dropna(subset="gap")
    assert len(gaps) > 20
    np.testing.assert_allclose(gaps[["gap", "gap_se"]], 0, atol=1e-9)


def test_the_usual_step_is_the_commonest_one():
    years = np.array([1990, 1992, *range(1993, 2010, 2)])
    assert usual_lags(np.ones((5, len(years)), bool), years) == [2, 16]


def test_paths_are_chosen_whole_and_at_random():
    chosen = some_paths(np.broadcast_to(np.arange(100), (400, 3, 100)), 2, seed=0)
    assert (chosen == chosen[:, :1]).all()
    assert stats.kstest(chosen[:, 0, 0], "uniform", (0, 100)).pvalue > 0.01


def test_trees_come_near_the_best_possible_auc():
    rng, weight = np.random.default_rng(3), np.ones(800)
    real = walks(rng, (800, 6))
    alike = told_apart(real, walks(rng, (800, 6, 1)), weight)
    assert alike["value"] == pytest.approx(0.5, abs=3 * alike["se"])
    assert alike["se"] == pytest.approx((6 * 800) ** -0.5, rel=0.15)  # Mann and Whitney's
    # The best test of twice the spread compares sums of squares, whose ratio is an F.
    restless = told_apart(real, walks(rng, (800, 6, 1), 0.4), weight)["value"]
    assert restless == pytest.approx(stats.f.cdf(4, 6, 6), abs=0.04)


def test_scores_and_gains_agree_with_scoringrules():
    rng = np.random.default_rng(4)
    real, good, bad = walks(rng, (80, 3)), walks(rng, (80, 3, 20)), walks(rng, (80, 3, 20), 0.6)
    real[::4, 1] = np.nan
    draws, sample = {"good": good, "bad": bad}, Sample(np.ones(80))
    table = accuracy_table(real, draws, np.array([1]), np.array([2]), sample)
    known = ~np.isnan(real)
    own, other = (
        scoringrules.crps_ensemble(
            np.nansum(real, 1), (x * known[..., None]).sum(1), estimator="nrg"
        )
        for x in (good, bad)
    )
    row = figure(table, model="bad", target="sum", metric="crps")
    assert row["value"] == pytest.approx(other.mean())
    assert row["gain"] == pytest.approx(100 * (1 - own.mean() / other.mean()))
    paired = 100 * stats.sem(own - other * own.mean() / other.mean()) / other.mean()
    assert row["gain_se"] == pytest.approx(paired, rel=0.25)
    logs = np.log(real[known[:, 1], 1]), np.log(good[known[:, 1], 1])
    row = figure(table, model="good", target="year", metric="log_crps")
    assert row["value"] == pytest.approx(scoringrules.crps_ensemble(*logs, estimator="nrg").mean())
    assert row["people"] == 60


def test_coverage_counts_the_outcomes_inside():
    real = np.arange(0.5, 100)[:, None]
    draws = np.broadcast_to(np.arange(0.25, 100, 0.5), (100, 1, 200))
    bounds = np.full((100, 1, 4), 10.0), np.full((100, 1, 4), 40.0)
    trials = {"even": Trial(draws, *bounds, real < 25)}
    table = coverage_table(real, trials, np.array([0]), np.array([1]), Sample(np.ones(100)))
    year = figure(table, target="year", level=0.9)
    assert [*year[["value", "width", "calibrated"]]] == pytest.approx([0.3, 30, 0.25])
    assert figure(table, target="sum", level=0.8)["value"] == pytest.approx(0.8)


def splice(donors, windows, horizon, paths=64):
    forecaster = SpliceForecaster.fit(panel_of(donors), None, load_config(SETTINGS))
    windows = panel_of(windows)
    return forecaster.sample(windows, horizon, saga.Noise(windows.ids, paths, 0))


def test_splice_gives_the_futures_of_the_nearest_donors():
    level = np.arange(1000, 1400.0) ** 2  # even steps on the scale of the match
    donors = np.column_stack([*[level] * 6, level + 1, level + 2])
    paths = splice(donors, np.full((1, 6), 1200.5**2), 2)[0]
    np.testing.assert_array_equal(paths[1], paths[0] + 1)
    assert len(set(paths[0]) & set(level[169:233] + 1)) >= 60  # ties are broken at random


def test_splice_carries_a_path_through_short_records_and_between_waves():
    rng = np.random.default_rng(5)
    careers = rng.choice([1e4, 9e4], (3000, 1)) * 1.05 ** np.arange(30)
    since = np.arange(30) - 2 * rng.integers(0, 11, (3000, 1))
    donors = np.where((since >= 0) & (since <= 8) & (since % 2 == 0), careers, np.nan)
    windows = np.array([[1e4], [9e4]]) * 1.05 ** np.arange(-1, 5)
    windows = np.roll(np.where(np.arange(6) % 2, windows, np.nan), -1, axis=1)[:, :5]
    paths = splice(donors, windows, 40)
    expected = windows[:, -1:] * 1.05 ** np.arange(2, 25, 2)
    np.testing.assert_allclose(paths[:, 1:24:2].mean(axis=2), expected, rtol=0.02)
    assert np.isfinite(paths).all()  # beyond every donor's age too
    np.testing.assert_array_equal(splice(donors, windows[:1], 9), paths[:1, :9])


def test_splice_is_never_saved(simulate, tmp_path):
    (tmp_path / "splice.yaml").write_text("model: {name: splice}")
    arguments = ["fit", "absent.csv", "--out", f"{tmp_path}/model"]
    result = CliRunner().invoke(app, [*arguments, "--config", f"{tmp_path}/splice.yaml"])
    assert "holds people's own records" in str(result.exception)
    with pytest.raises(saga.SagaError, match="holds people's own records"):
        SpliceForecaster.fit(panel_of(np.ones((99, 2))), None, load_config()).save(tmp_path)
    with pytest.raises(saga.SagaError, match=r"evaluation\.models: splice holds"):
        load_config({"evaluation": {"models": ["splice"]}})
    assert "splice" not in load_config().evaluation.models


@pytest.fixture(scope="module")
def frame(simulate):
    frame = simulate(450, 3)
    person = frame["person_id"] % 1000
    region = np.select([person < 15, person < 150], ["isle", "<b>=north"], "south")
    return frame.assign(region=region, weight=1.0 + person % 3)


@pytest.fixture(scope="module")
def weighted():
    return SETTINGS | {"panel": {"weight": "weight"}}


@pytest.fixture(scope="module")
def result(frame, weighted):
    return saga.backtest(frame, weighted, against=[], by="region")


def test_the_cut_off_design_sees_no_later_year(frame, weighted, result):
    config = load_config(weighted)
    test = Sets.divide(load_panel(frame, config.panel), config, with_test=True)["test"].ids
    later = (frame["year"] > result.about["origin"]) & ~frame["person_id"].isin(test)
    changed = frame.copy()
    changed.loc[later, "earnings"] *= 1.06 ** (frame["year"] - result.about["origin"])
    changed.loc[later, "weight"] = 1.0 + frame["person_id"] % 5
    again = saga.backtest(changed, weighted, against=[])
    for name in ("accuracy", "coverage"):
        for design, same in {"cut_off": True, "held_out": False}.items():
            before, after = (
                rows(x.tables[name], design=design, model="ar1")["value"] for x in (result, again)
            )
            assert np.array_equal(before, after) == same
    assert figure(again.accuracy, design="held_out", target="sum", metric="bias")["value"] > 10


def test_a_trial_gives_what_a_forecast_gives(frame):
    config = load_config(SETTINGS)
    sets = Sets.divide(load_panel(frame, config.panel), config, with_test=True)
    design = designs.held_out(sets, 2010, config)
    trial = Trial.run(design, "ar1")
    predictor = saga.model.Predictor.fit(design.train, design.validation, design.config)
    model = saga.Model.calibrated(predictor, None, design.calibration)
    forecast = model.forecast(frame[frame["person_id"].isin(design.test.panel.ids)], horizon=3)
    annual = forecast.annual.query("horizon == 3").set_index("person_id").loc[design.test.panel.ids]
    np.testing.assert_allclose(trial.draws[:, 2].mean(axis=1), annual["mean"], rtol=1e-5)
    np.testing.assert_allclose(trial.upper[:, 1, 1], annual["upper_80"], rtol=1e-5)
    assert trial.calibrated.mean() > 0.9


def test_a_small_group_is_hidden_with_the_one_that_would_reveal_it(result):
    for table in result.tables.values():
        assert set(table.loc[table["group"] == "isle", "note"]) == {"fewer than 10 people"}
        assert table.loc[table["group"] == "isle", ["value", "people"]].isna().all(axis=None)
    sums = rows(result.accuracy, by="region", design="held_out", model="ar1", target="sum")
    shown = sums.groupby("group")["value"].count().to_dict()
    assert shown == {"isle": 0, "<b>=north": 0, "south": 3}
    assert sums["people"].count() == 3


def test_the_command_says_when_the_model_loses(frame, tmp_path, monkeypatch):
    def hopeful(self, windows, horizon, noise):
        return np.full((len(windows), horizon, noise.paths), 1e5, np.float32)

    monkeypatch.setattr(SpliceForecaster, "sample", hopeful)
    frame.to_parquet(tmp_path / "panel.parquet")
    (tmp_path / "c.yaml").write_text(
        "model: {name: splice, match_level: false}\nsplit: {test: 0.3}"
    )
    options = f"--origin 2012 --against ar1 --by region --paths 1 --config {tmp_path}/c.yaml"
    done = CliRunner().invoke(app, f"backtest {tmp_path}/panel.parquet --out {tmp_path} {options}")
    assert done.stdout.count("Donor splicing is less accurate than AR(1)") == 2, done.exception
    assert "With nothing known after 2012" in done.stdout
    assert "can easily tell its careers from real ones" in done.stdout
    assert "% too high" in done.stdout
    page = (tmp_path / "report.html").read_text()
    assert page.index("less accurate") < page.index("Findings")
    assert "&lt;b&gt;=north" in page
    careers = pd.read_csv(tmp_path / "careers.csv")
    assert set(careers["model"]) == {"observed", "splice", "ar1"}


def test_the_default_origin_leaves_a_third_of_the_years(frame):
    panel = load_panel(frame, load_config().panel)
    assert designs.choose_origin(panel, Window()) == 2010
    assert designs.choose_origin(panel.until(2005), Window()) == 2004  # the history comes first


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"origin": 2015}, "only from a year of 2002-2014"),
        ({"against": ["gkso"]}, "unknown baseline 'gkso'.*gkos"),
        ({"by": ["hours"]}, "'hours' makes .* groups"),
    ],
)
def test_refusals_come_before_any_fit(frame, options, message, monkeypatch):
    monkeypatch.delattr(Trial, "run")
    with pytest.raises(saga.SagaError, match=message):
        saga.backtest(frame, SETTINGS | {"split": {"test": 0.6}}, **options)


def test_ids_are_no_groups_even_among_few_test_people(simulate):
    with pytest.raises(saga.SagaError, match="value of their own"):
        saga.backtest(simulate(300, 1), SETTINGS, by=["person_id"])
