import json
import re
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import saga
from saga import SagaError
from saga.forecasters.gbt import TreeForecaster
from saga.panel.reading.build import build_panel


@pytest.fixture(scope="module")
def people(simulate):
    return simulate(12, 7)


def test_tables_have_the_documented_columns_and_run_to_the_last_age(model, people):
    forecast = model.forecast(people, quantiles=[0.5, 0.1])
    bounds = [f"{side}_{level}" for level in (50, 80, 90, 95) for side in ("lower", "upper")]
    assert list(forecast.annual) == [
        *("person_id", "year", "horizon", "p_zero", "mean", "q0.1", "q0.5"),
        *(*bounds, "calibrated", "calibrated_within"),
    ]
    assert list(forecast.lifetime) == [
        *("person_id", "first_age", "last_age", "filled_share", "mean", "q0.1", "q0.5"),
        *("lower_90", "upper_90", "calibrated", "calibrated_within"),
        *("birth_year", "weight", "in_population", "school"),
    ]
    last_year = forecast.annual.groupby("person_id")["year"].max()
    birth_year = people.groupby("person_id")["birth_year"].first()
    assert set(last_year - birth_year[last_year.index]) == {55}
    assert (forecast.annual["calibrated"] == (forecast.annual["horizon"] <= 13)).all()
    nested = forecast.annual[[*bounds[-2::-2], *bounds[1::2]]]
    assert (nested.diff(axis=1).iloc[:, 1:] >= 0).all(axis=None)


def test_forecasts_are_accurate_and_cover_new_people(model, simulate):
    frame = simulate(1500, 3)
    annual = model.forecast(frame, origin=2010, horizon=5).annual.merge(frame)
    assert annual["p_zero"].mean() == pytest.approx(0.1, abs=0.01)
    assert annual["mean"].mean() == pytest.approx(annual["earnings"].mean(), rel=0.03)
    for level in (50, 80, 90, 95):
        covered = annual["earnings"].between(annual[f"lower_{level}"], annual[f"upper_{level}"])
        assert 100 * covered.mean() == pytest.approx(level, abs=2.5)


def test_lifetime_intervals_cover_where_sums_can_be_observed_and_are_marked_elsewhere(
    model, simulate
):
    frame = simulate(1500, 5).assign(birth_year=1980)  # seen from the first age on
    found = model.forecast(frame, origin=2009, horizon=6).lifetime.set_index("person_id")
    age = frame["year"] - frame["birth_year"]
    actual = (frame["earnings"] * 1.02 ** (20 - age)).groupby(frame["person_id"]).sum()
    assert found["calibrated"].all()
    assert actual.between(found["lower_90"], found["upper_90"]).mean() == pytest.approx(
        0.9, abs=0.03
    )
    assert not model.forecast(frame.head(32), horizon=14).lifetime["calibrated"].any()
    with_gap = model.forecast(frame.head(32).query("year != 2003"), origin=2009, horizon=6)
    assert not with_gap.lifetime["calibrated"].any()


def test_new_labels_count_as_missing_and_letter_case_does_not_matter(model, people, caplog):
    def annual(industry):
        confirmed = {"panel": {"confirmed": ["industry"]}}
        return model.forecast(people.assign(industry=industry), horizon=2, config=confirmed).annual

    assert_frame_equal(annual(people["industry"].str.upper()), annual(people["industry"]))
    assert not caplog.text
    assert_frame_equal(annual("space"), annual(None))
    assert "100% of the labels in 'industry' are new" in caplog.text


def test_paths_have_the_true_persistence(model, simulate):
    frame = simulate(400, 4)
    paths = model.forecast(frame, origin=2010, horizon=5, paths=40).paths

    def spread_of_changes(table, person):
        logs = np.log(
            table[table["earnings"] > 0].set_index([*person, "year"])["earnings"].unstack()
        )
        return [(logs[2015] - logs[year]).std() for year in (2014, 2011)]

    assert spread_of_changes(paths, ["person_id", "path"]) == pytest.approx(
        spread_of_changes(frame, ["person_id"]), rel=0.15
    )


def test_annual_and_lifetime_figures_come_from_the_paths(model, people):
    forecast = model.forecast(people, config={"lifetime": {"discount_rate": 0}})
    by_year = forecast.paths.groupby(["person_id", "year"])["earnings"]
    assert forecast.annual["mean"].to_numpy() == pytest.approx(by_year.mean().to_numpy(), rel=1e-5)
    expected = forecast.careers.groupby("person_id")["earnings"].sum() / 100
    assert forecast.lifetime["mean"].to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-5)


@pytest.mark.parametrize("name", ["saga_plus", "saga", "lstm", "gbt", "gbt_two_part", "ar1"])
def test_no_row_after_the_origin_reaches_a_forecast(name, simulate, small_settings, people):
    quick = {"model": {"name": name}, "training": {"steps": 10}, "window": {"origin": 2009}}
    quick["gbt"] = {"max_trees": 5}
    model = saga.fit(simulate(300, 1), saga.config.merge(small_settings, quick))
    people = people[people["year"] != 2009]
    changed = people.copy()
    changed.loc[changed["year"] > 2009, ["earnings", "hours", "school"]] = [1e7, 0.0, "a new one"]
    expected = model.forecast(people[people["year"] <= 2009], horizon=4)
    for frame in (people, changed):
        forecast = model.forecast(frame, horizon=4)
        assert_frame_equal(forecast.annual, expected.annual)
        assert_frame_equal(forecast.lifetime, expected.lifetime)


@pytest.mark.parametrize("precision", ["auto", "float32"])
def test_a_forecast_does_not_depend_on_the_order_or_on_other_people(
    model, people, precision, tmp_path
):
    model.save(tmp_path)
    model = saga.load(tmp_path, compute={"precision": precision})
    everyone = model.forecast(people.sample(frac=1, random_state=0).iloc[:, ::-1], paths=500)
    for person in (700_000, 700_008, 700_011):
        alone = model.forecast(people[people["person_id"] == person], paths=500)
        for table in ("annual", "lifetime"):
            theirs = getattr(everyone, table).query(f"person_id == {person}").reset_index(drop=True)
            assert_frame_equal(getattr(alone, table), theirs, rtol=1e-3)


def test_a_forecasts_own_compute_settings_are_applied(people, simulate, small_settings, tmp_path):
    quick = {"model": {"name": "mlp"}, "training": {"steps": 5}, "sampling": {"paths": 20}}
    model = saga.fit(simulate(100, 1), saga.config.merge(small_settings, quick))
    model.save(tmp_path)
    coarse = {"precision": "bfloat16"}
    found = model.forecast(people, horizon=2, config={"compute": coarse}).paths
    assert_frame_equal(found, saga.load(tmp_path, coarse).forecast(people, horizon=2).paths)
    assert not found.equals(model.forecast(people, horizon=2).paths)


def test_saving_harms_no_input(model, people, tmp_path):
    people.to_parquet(tmp_path / "part.parquet")
    with pytest.raises(SagaError, match="is the input"):
        model.forecast(tmp_path, horizon=1).save(tmp_path)


def test_growth_scales_only_the_years_after_the_panel(model, people):
    flat, growing = (
        model.forecast(people, origin=2013, horizon=4, config={"economy": {"growth": g}}).annual
        for g in (0, 0.1)
    )
    assert (growing["mean"] / flat["mean"]).tolist() == pytest.approx([1, 1, 1.1, 1.21] * 12, 1e-5)


def test_nobody_disappears_silently(model, people):
    frame = people[(people["person_id"] != 700_000) | (people["year"] < 2002)].copy()
    frame.loc[frame["person_id"] == 700_001, "birth_year"] = 1930
    frame["birth_year"] = frame["birth_year"].mask(frame["person_id"] == 700_002)
    forecast = model.forecast(frame)
    reasons = forecast.excluded.set_index("person_id")["reason"]
    assert 700_000 not in reasons  # a thin history is no reason
    assert reasons[700_002] == "no age in any year"
    assert "first seen well after age 55" in reasons[700_001]
    assert sorted([*reasons.index, *forecast.lifetime["person_id"]]) == sorted(
        set(frame["person_id"])
    )


def test_too_few_paths_are_not_called_calibrated(model, people):
    assert not model.forecast(people, horizon=2, paths=1).annual["calibrated"].any()


def test_thinner_windows_and_older_ages_than_in_the_fit_are_not_called_calibrated(model, people):
    thin = model.forecast(people[people["year"] == 2015], config={"window": {"min_observed": 1}})
    assert not thin.annual["calibrated"].any()
    old = model.forecast(people.assign(birth_year=1962), horizon=3)
    assert old.annual["calibrated"].tolist() == [True, True, False] * 12


def test_a_fit_or_forecast_that_could_give_nothing_is_refused(model, people):
    with pytest.raises(SagaError, match=r"nobody can be forecast.*min_observed"):
        saga.fit(people[people["year"] % 5 == 0])
    with pytest.raises(SagaError, match="nobody can be forecast"):
        model.forecast(people, origin=1990)


def test_years_between_biennial_waves_move_with_their_neighbours(simulate, small_settings):
    frame = simulate(600, 1).query("year % 2 == 1 and earnings > 0")
    model = saga.fit(
        frame, small_settings | {"training": {"steps": 100}, "panel": {"absent": "unknown"}}
    )
    paths = model.forecast(frame[frame["person_id"] == 100_001], horizon=4, paths=500).paths
    ranks = paths.pivot(index="path", columns="year", values="earnings").corr("spearman")
    assert np.diag(ranks, 1).min() > 0.25


@pytest.mark.parametrize("name", ["saga_plus", "saga", "gbt_two_part"])
def test_a_saved_model_does_not_give_away_an_outlier(name, simulate, small_settings, tmp_path):
    frame = simulate(300, 1).assign(hours=np.nan)
    rich = frame["person_id"].between(100_000, 100_004)
    frame.loc[rich, ["earnings", "hours"]] = [7_654_321, 123_456]
    quick = {"model": {"name": name}, "training": {"steps": 5}, "gbt": {"max_trees": 3}}
    quick["economy"] = {"wage_index": {2000: 1, 2015: 1}}
    saga.fit(frame, saga.config.merge(small_settings, quick)).save(tmp_path)
    stored = (tmp_path / "forecaster.json").read_text()
    assert not re.search(r"\b(123456|7654321|15\.8507)", stored)


def test_a_saved_model_forecasts_the_same_and_holds_no_ids(simulate, small_settings, tmp_path):
    frame = simulate(300, 1).assign(person_id=lambda f: "secret-" + f["person_id"].astype(str))
    model = saga.fit(frame, small_settings | {"training": {"steps": 10}})
    model.save(tmp_path)
    loaded = saga.load(tmp_path, compute={"precision": "float32"})
    assert_frame_equal(*(m.forecast(frame.head(64), horizon=3).annual for m in (model, loaded)))
    assert not any(b"secret" in file.read_bytes() for file in tmp_path.iterdir())


def test_damaged_and_newer_models_are_refused(model, tmp_path):
    model.save(tmp_path)
    weights, manifest = tmp_path / "weights.safetensors", tmp_path / "model.json"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(SagaError, match=r"damaged: weights\.safetensors"):
        saga.load(tmp_path)
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(SagaError, match="upgrade"):
        saga.load(tmp_path)


def test_a_missing_file_or_an_edited_config_is_damage(model, tmp_path):
    model.save(tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    manifest["config"]["model"]["width"] = 32
    (tmp_path / "model.json").write_text(json.dumps(manifest))
    with pytest.raises(SagaError, match=r"damaged: the config in model\.json was edited"):
        saga.load(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps(manifest | {"format_version": 1}))
    with pytest.raises(SagaError, match="damaged: its weights do not fit"):
        saga.load(tmp_path)
    (tmp_path / "sums.json").unlink()
    with pytest.raises(SagaError, match=r"damaged: .*sums\.json"):
        saga.load(tmp_path)


@pytest.mark.parametrize(
    ("target", "fault"),
    [
        ("torch.nn.Module.to", RuntimeError("CUDA out of memory")),
        ("saga.forecasters.registry.resolve_name", OSError("libomp.dylib not loaded")),
        ("saga.forecasters.registry.resolve_name", ValueError("numpy.dtype size changed")),
    ],
)
def test_a_fault_of_the_machine_is_not_called_damage(model, tmp_path, monkeypatch, target, fault):
    model.save(tmp_path)
    monkeypatch.setattr(target, Mock(side_effect=fault))
    with pytest.raises(type(fault)) as raised:
        saga.load(tmp_path)
    assert raised.value is fault


def test_trees_have_converged_only_if_early_stopping_ended_them(simulate):
    def grown(max_trees):
        trees = {"horizons": [1], "examples": 2000, "max_trees": max_trees}
        config = saga.Config(model={"name": "gbt_two_part"}, gbt=trees)
        sets = (build_panel(simulate(300, seed), config.panel) for seed in (1, 2))
        forecaster = TreeForecaster.fit(*sets, config)
        return forecaster.converged, max(x.num_trees() for x in forecaster.boosters[1])

    converged, needed = grown(1000)
    assert converged
    assert grown(needed + 1) == (False, needed)  # the same trees, but nothing showed them the best
    assert grown(needed + 15) == (True, needed)


def test_saved_tables_equal_those_in_memory_and_leave_no_stale_paths(model, people, tmp_path):
    forecast = model.forecast(people, horizon=3)
    forecast.save(tmp_path, paths=True)
    for name in ("annual", "lifetime", "paths"):
        assert_frame_equal(pd.read_parquet(tmp_path / f"{name}.parquet"), getattr(forecast, name))
    (tmp_path / "notes.txt").write_text("mine")
    forecast.save(tmp_path)
    assert not (tmp_path / "paths.parquet").exists()
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_foreign_file_is_never_overwritten(model, people, tmp_path):
    (tmp_path / "excluded.csv").write_text("mine")
    with pytest.raises(SagaError, match="not written by saga"):
        model.forecast(people).save(tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"horizon": 0}, "horizon must be from 1"),
        ({"paths": 10**6}, r"sampling\.paths"),
        ({"quantiles": [5]}, "between 0 and 1"),
        ({"origin": 1950}, "nobody can be forecast"),
        ({"origin": "latest"}, r"window\.origin"),
        ({"config": {"window": {"years": 8}}}, "needs a new fit"),
        ({"config": {"gkos": {"particles": 9}}}, "'gkos' differs"),
        ({"config": {"training": {"steps": 9}}}, r"'training\.steps' differs"),
        ({"config": {"lifetime": {"discount": 0}}}, "did you mean 'discount_rate'"),
    ],
)
def test_bad_requests_are_refused(model, people, arguments, message):
    with pytest.raises(SagaError, match=message):
        model.forecast(people, **arguments)


def test_requests_beyond_the_limits_are_refused_before_any_sampling(model, simulate):
    with pytest.raises(SagaError, match="limit in memory"):
        _ = model.forecast(simulate(300, 1), horizon=80, paths=10_000).paths
    crowd = simulate(1, 1).head(1).iloc[[0] * 200_001].assign(person_id=range(200_001))
    with pytest.raises(SagaError, match="2,000,010,000 paths"):
        model.forecast(crowd, paths=10_000)


def test_the_plot_shows_the_history_and_the_median(model, people):
    forecast = model.forecast(people, horizon=3)
    lines = {line.get_label(): line.get_ydata() for line in forecast.plot(700_002).axes[0].lines}
    assert list(lines["Observed"]) == people.query("person_id == 700_002")["earnings"].tolist()
    median = forecast.annual.query("person_id == 700_002")["q0.5"]
    assert list(lines["Median"]) == pytest.approx(median.tolist(), rel=1e-4)
