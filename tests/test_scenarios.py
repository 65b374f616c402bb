import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import saga
from saga.cli import app
from saga.errors import SagaError
from saga.forecasters import predictor
from saga.lives import alignment
from saga.report.assumptions import in_words

SETTINGS = {
    "panel": {"weight": "weight"},
    "window": {"years": 6, "min_observed": 3},
    "model": {"width": 16, "layers": 1, "heads": 2, "match_level": False},
    "training": {"steps": 80, "batch_size": 64, "learning_rate": 0.02},
    "sampling": {"paths": 16},
    "lifetime": {"first_age": 30, "last_age": 50},
    "economy": {"growth": 0.01},
    "compute": {"precision": "float32"},
}
KEYS = ["person_id", "path", "year"]


def people(count, seed, every=1):
    """Up to 2015. Pay is a random walk. Of the idle 60% stay so; 2% or 15% of workers join them."""
    rng = np.random.default_rng(seed)
    years, secure = np.arange(2001, 2016), rng.random(count) < 0.5
    logs = 10 + secure[:, None] + rng.normal(0, 0.1, (count, len(years))).cumsum(axis=1)
    idle = [np.zeros(count, bool)]
    for _ in years:
        idle.append(rng.random(count) < np.where(idle[-1], 0.6, np.where(secure, 0.02, 0.15)))
    own = {
        "person_id": np.arange(count) + 100_000 * seed,
        "birth_year": rng.integers(1962, 1982, count),
        "weight": rng.uniform(1, 3, count),
        "sex": rng.choice(["Men", "Women"], count),
        "secure": secure,
    }
    frame = pd.DataFrame({name: x.repeat(len(years)) for name, x in own.items()})
    frame["year"] = np.tile(years, count)
    frame["earnings"] = (np.exp(logs) * ~np.array(idle[1:]).T).ravel()
    return frame[(2015 - frame["year"]) % every == 0]


@pytest.fixture(scope="module")
def plus():
    return saga.fit(people(600, 0), SETTINGS)


@pytest.fixture(scope="module")
def panel():
    """With a leaver, a thin record, a person with no earnings known, and a last year missing."""
    frame = people(150, 1)
    person, year = frame["person_id"] % 1000, frame["year"]
    frame.loc[(person == 2) | ((person == 3) & (year == 2015)), "earnings"] = np.nan
    return frame[~((person == 0) & (year > 2012)) & ~((person == 1) & (year < 2014))]


def targets(*rows, **columns):
    return {"targets": pd.DataFrame(list(rows) or columns)}


def careers(forecast, panel):
    """With the weights of 2015, taken from the panel."""
    latest = panel[panel["year"] == 2015][["person_id", "weight", "sex", "secure"]]
    return forecast.careers.merge(latest, how="left", on="person_id").fillna({"weight": 0})


def measures(rows):
    rows = rows[rows["alive"]]
    earners = rows["weight"][rows["earnings"] > 0].sum()
    return earners / rows["weight"].sum(), (rows["weight"] * rows["earnings"]).sum() / earners


def test_growth_moves_only_the_years_after_the_known_level(plus, panel):
    changes = {"lifetime": {"old_age": {"employment": {56: 1, 60: 0}}, "last_age": 60}}
    scenario = {"growth": {2017: 0.03, 2018: -0.02, "later": 0.0}}
    usual, moved = (plus.forecast(panel, config=changes, scenario=x) for x in (None, scenario))
    year = usual.careers["year"]
    ratio = np.where(year > 2017, 0.98, 1) * np.where(year > 2016, 1.03 / 1.01 ** (year - 2016), 1)
    np.testing.assert_allclose(moved.careers["earnings"], usual.careers["earnings"] * ratio, 1e-5)
    assert moved.careers[year < 2017].equals(usual.careers[year < 2017])
    level = moved.simulation.predictor.economy.level(np.array([2016, 2040]), 0.01)
    assert level[1] / level[0] == pytest.approx(1.03 * 0.98)


def test_growth_cannot_change_a_year_that_the_new_panel_shows(plus, panel):
    newer = panel.assign(year=panel["year"] + 2, birth_year=panel["birth_year"] + 2)
    with pytest.raises(SagaError, match="known up to 2017; start at 2018"):
        plus.forecast(newer, scenario={"growth": {2017: 0.0}})
    usual, moved = (plus.forecast(newer, horizon=1, scenario=x) for x in (None, {"growth": 0.05}))
    ratio = np.where(usual.paths["year"] == 2018, 1.05 / 1.01, 1)
    np.testing.assert_allclose(moved.paths["earnings"], usual.paths["earnings"] * ratio, 1e-6)


def test_each_draw_of_the_population_has_its_own_wages(plus, panel, monkeypatch):
    few = panel[panel["person_id"] % 1000 > 140]
    usual = plus.forecast(few, horizon=4, paths=400).paths
    monkeypatch.setattr(predictor, "_DRAWS_AT_ONCE", 80_000)
    risky = plus.forecast(few, horizon=4, paths=400, scenario={"growth_sd": 0.02}).paths
    ratio = (risky["earnings"] / usual["earnings"]).groupby([usual["year"], usual["path"]])
    assert (ratio.max() - ratio.min()).max() < 1e-6
    by_year = np.log(ratio.mean()).groupby("year").std()
    np.testing.assert_allclose(by_year, 0.02 * np.sqrt([1, 2, 3, 4]), rtol=0.12)


@pytest.mark.parametrize(("pilot", "paths"), [(10**6, 24), (1_000, 24), (100, 24)])
def test_targets_are_met_in_the_output(plus, panel, monkeypatch, pilot, paths):
    monkeypatch.setattr(alignment, "_PILOT_PATHS", pilot)
    old_age = {"employment": {46: 1, 54: 0.5, 55: 0}, "last_working_age": 54}
    life = {"last_age": 54, "old_age": old_age, "life_table": "us-2022"}
    scenario = {"growth": {2016: 0.0}, "growth_sd": 0.02} | targets(
        {"year": 2016, "sex": "men", "employment_rate": 0.7},
        {"year": 2016, "sex": "women", "mean_earnings": 40_000},
        {"year": 2018, "age": "30-44", "employment_rate": 0.9, "mean_earnings": 42_000},
        {"year": 2018, "age": "45+", "employment_rate": 0.65, "mean_earnings": 39_000},
    )
    options = {"paths": paths, "horizon": 4, "config": {"lifetime": life}}
    forecast = plus.forecast(panel, scenario=scenario, **options)
    assert forecast.assumptions["old_age_profile_after"] < 54
    rows = careers(forecast, panel)
    cells = ["2016 and sex == 'Men'", "2016 and sex == 'Women'", "2018 and age < 45"]
    found = [measures(rows.query(f"year == {x}")) for x in (*cells, "2018 and age >= 45")]
    for (rate, mean), target in zip(
        found, forecast.assumptions["scenario"]["targets"], strict=True
    ):
        assert rate == pytest.approx(target.get("employment_rate", rate), abs=0.002)
        assert mean == pytest.approx(target.get("mean_earnings", mean), rel=1e-5)
        assert (rate, mean) == pytest.approx(tuple(target["reached"].values()), rel=1e-5)


def test_one_path_of_many_people_is_aligned_whatever_the_block_size(plus, monkeypatch):
    many = people(1_500, 2).query("year > 2011")
    scenario = targets(year=[2016, 2017], employment_rate=[0.75, 0.7], mean_earnings=[40e3, 41e3])
    monkeypatch.setattr(alignment, "_PILOT_PATHS", 500)
    whole = plus.forecast(many, paths=1, horizon=3, scenario=scenario).paths
    monkeypatch.setattr(predictor, "_DRAWS_AT_ONCE", 20_000)
    assert plus.forecast(many, paths=1, horizon=3, scenario=scenario).paths.equals(whole)
    rows = whole.merge(many.query("year == 2015")[["person_id", "weight", "birth_year"]])
    rate, mean = measures(rows.query("year == 2017 and birth_year >= 1967").assign(alive=True))
    assert (rate, mean / 41e3) == pytest.approx((0.7, 1), abs=0.002)


def test_a_recession_hits_those_at_risk_and_scars_them(plus, panel):
    usual = careers(plus.forecast(panel, horizon=5, paths=40), panel)
    rate, _ = measures(usual.query("year == 2017"))
    scenario = targets(year=[2017], employment_rate=[rate - 0.04])
    forecast = plus.forecast(panel, horizon=5, paths=40, scenario=scenario)
    both = usual.assign(new=forecast.careers["earnings"]).set_index(KEYS)
    before, after = (both[x].unstack() for x in ("earnings", "new"))
    assert after.loc[:, :2016].equals(before.loc[:, :2016])  # imputed years too
    hit = (before[2017] > 0) & (after[2017] == 0)
    assert after[~hit].equals(before[~hit])
    assert 0.02 < hit.mean() < 0.05
    for year in (2018, 2019, 2020):
        assert after[hit][year].mean() < 0.97 * before[hit][year].mean()
    secure = both["secure"].xs(2017, level="year").astype(bool)
    assert hit[secure.index[~secure]].mean() > 1.5 * hit[secure.index[secure]].mean()
    marked = forecast.annual.groupby("year")["calibrated"].any()
    assert marked[2016]
    assert not marked.loc[2017:].any()


def test_a_pay_cut_lasts(plus, panel):
    usual = careers(plus.forecast(panel, horizon=4), panel)
    scenario = targets(year=[2016], mean_earnings=[0.9 * measures(usual.query("year == 2016"))[1]])
    cut = careers(plus.forecast(panel, horizon=4, scenario=scenario), panel)
    assert (
        0.88
        < measures(cut.query("year == 2018"))[1] / measures(usual.query("year == 2018"))[1]
        < 0.96
    )


def test_a_year_between_two_waves_is_aligned_and_scars():
    model, new = saga.fit(people(400, 0, every=2), SETTINGS), people(100, 1, every=2)
    usual = careers(model.forecast(new, horizon=4, paths=60), new)
    scenario = targets(year=[2016], employment_rate=[0.6])
    moved = careers(model.forecast(new, horizon=4, paths=60, scenario=scenario), new)
    before, after = (
        np.array([measures(x[x["year"] == year])[0] for year in (2016, 2017, 2019)])
        for x in (usual, moved)
    )
    assert after[0] == pytest.approx(0.6, abs=0.002)
    loss = before - after
    assert loss[0] > loss[1] > loss[2] > 0.005


def test_observed_years_count_but_stay(plus, panel):
    """Every other person is forecast from 2013."""
    late = panel.assign(
        earnings=panel["earnings"].mask((panel["person_id"] % 2 == 0) & (panel["year"] > 2013))
    )
    forecast = plus.forecast(late, horizon=2, scenario=targets(year=[2014], employment_rate=[0.7]))
    rows = careers(forecast, late).query("year == 2014")
    assert measures(rows)[0] == pytest.approx(0.7, abs=0.002)
    seen = rows.query("source == 'observed'").merge(late, on=["person_id", "year"])
    np.testing.assert_allclose(seen["earnings_x"], seen["earnings_y"], rtol=1e-6)
    with pytest.raises(SagaError, match=r"out of reach.*from 0\.[34]\d+ to 0\.9\d+, not 0\.2"):
        plus.forecast(late, horizon=2, scenario=targets(year=[2014], employment_rate=[0.2]))


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ({"growth": {2015: 0.0}}, "known up to 2015"),
        ({"growth": {2020: 2}}, "growth: .*less than 0.2"),
        ({"grwoth": {}}, "unknown key 'grwoth'.*growth"),
        (targets(year=[2016], employment_rate=[78]), "'78' is not a share from 0 to 1"),
        (targets(year=[2016], mean_earnings=[3_500]), "the model expects.*unit"),
        (targets(year=[2016], mean_earnings=[np.nan]), "has no target"),
        (targets(year=[2016], jobs=[1]), "one 'employment_rate' or 'mean_earnings'"),
        (targets(year=[2090], employment_rate=[0.7]), "2090 is for nobody"),
        (targets(year=[2010], employment_rate=[0.7]), "can move nobody"),
        (targets(year=[2016], sex=["x"], employment_rate=[0.7]), "2016, sex x is for nobody"),
        (targets(year=[2016], town=["x"], employment_rate=[0.7]), "no such column"),
        (targets(year=[2016], age=["old"], employment_rate=[0.7]), "not an age or a band"),
        (targets(year=2016, employment_rate=[0.7, 0.8]), "repeats or overlaps"),
        (targets(year=2016, age=["30-40", "40+"], employment_rate=0.7), "age 40\\+ repeats or"),
        (targets(year=2016, sex=["men", None], employment_rate=0.7), "repeats or overlaps"),
        (targets(year=[2016], age=[40], employment_rate=[0.707]), "use more paths"),
    ],
)
def test_an_impossible_scenario_is_refused(plus, panel, scenario, message):
    with pytest.raises(SagaError, match=message):
        plus.forecast(panel, paths=2, horizon=2, scenario=scenario)


def test_the_command_reads_files_as_they_are_saved(plus, panel, tmp_path):
    plus.save(tmp_path / "model")
    panel.to_csv(tmp_path / "panel.csv", index=False)
    (tmp_path / "slump.yaml").write_text("growth: {2016: -0.02, later: 0.012}\ntargets: jobs.csv")
    (tmp_path / "jobs.csv").write_text(
        "Official projection\n\nYear;Sex;Employment rate\n2016;MEN;0,75\n;;\n2016;Women;0,7\n"
    )
    model, data, scenario, out = (
        str(tmp_path / x) for x in ("model", "panel.csv", "slump.yaml", "out")
    )
    arguments = [model, data, "--scenario", scenario, "--out", out, "--horizon", "2"]
    assert CliRunner().invoke(app, ["forecast", *arguments]).exit_code == 0
    assumptions = json.loads((tmp_path / "out/forecast.json").read_text())
    reached = {
        x["sex"]: x["reached"]["employment_rate"] for x in assumptions["scenario"]["targets"]
    }
    assert reached == pytest.approx({"men": 0.75, "women": 0.7}, abs=0.002)
    words = in_words(assumptions)
    assert "-2.00% in 2016, 1.20% a year after that" in words["Scenario"]
    assert words["Targets"].startswith("2 targets for 2016.")
    inputs = plus.forecast(panel, horizon=1, scenario=scenario).inputs
    assert {*inputs} == {Path(scenario), tmp_path / "jobs.csv"}


def test_a_model_that_cannot_step_takes_growth_but_no_targets(plus, panel):
    model = saga.fit(
        people(300, 0), SETTINGS | {"model": {"name": "ar1"}, "training": {"steps": 5}}
    )
    usual, moved = (model.forecast(panel, horizon=1, scenario=x) for x in (None, {"growth": 0.03}))
    ratio = np.where(usual.paths["year"] == 2016, 1.03 / 1.01, 1)
    np.testing.assert_allclose(moved.paths["earnings"], usual.paths["earnings"] * ratio, 1e-6)
    with pytest.raises(SagaError, match=r"fit a new one with model\.name: saga_plus"):
        model.forecast(panel, scenario=targets(year=[2016], employment_rate=[0.7]))


def test_a_model_of_format_2_refuses_targets():
    folder = Path(__file__).with_name("stored_models") / "format-2"
    scenario = targets(year=[2030], employment_rate=[0.7])
    with pytest.raises(SagaError, match="cannot be aligned"):
        saga.load(folder / "saga_plus").forecast(folder / "people.csv", scenario=scenario)


def test_a_summary_shows_no_figure_for_the_people_of_a_target(plus, panel):
    scenario = targets({"year": 2016, "employment_rate": 0.8})
    (target,) = saga.summarize(plus, panel, scenario=scenario).assumptions["scenario"]["targets"]
    reached = {"employment_rate": pytest.approx(0.8, abs=0.002)}
    assert target == {"year": 2016, "employment_rate": 0.8, "reached": reached}
