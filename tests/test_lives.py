"""Whole lives: the same ages for everyone, with unseen years drawn."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import saga
from saga.lives import FORECAST, OBSERVED, Lives


@pytest.fixture(scope="module")
def truth(simulate):
    return simulate(600, 11)


def imputed(model, shown, truth, paths=40):
    """True earnings (N, K) in the imputed years that `truth` has, and their draws (N, K, M)."""
    careers = model.forecast(shown, horizon=1, paths=paths).careers.query("source == 'imputed'")
    both = careers.merge(truth, on=["person_id", "year"], suffixes=("", "_true"))
    both = both.sort_values(["person_id", "year", "path"])
    shape = both["person_id"].nunique(), -1, paths
    real, drawn = (both[x].to_numpy().reshape(shape) for x in ("earnings_true", "earnings"))
    return real[..., 0], drawn


def covered(real, drawn):
    lower, upper = np.quantile(drawn, [0.05, 0.95], axis=-1, method="hazen")
    return np.mean((lower <= real) & (real <= upper))


def test_constant_earnings_are_an_annuity_from_the_first_age():
    one, earnings = np.ones(1), np.full((1, 45, 2), 100.0)
    source = np.where(np.arange(45) < 10, OBSERVED, FORECAST)[None]
    lives = Lives(pd.Index([1]), one, one > 0, one, {}, earnings, source, earnings > 0, 20, 0.02)
    assert lives.present_value() == pytest.approx(100 * (1 - 1.02**-45) / (1 - 1 / 1.02))


def test_careers_hold_every_age_and_keep_what_was_observed(model, truth):
    shown = truth.head(160).query("year != 2007")
    forecast = model.forecast(shown, paths=3)
    careers = forecast.careers
    assert list(careers) == ["person_id", "path", "year", "age", "earnings", "source", "alive"]
    assert careers["age"].tolist() == list(range(20, 56)) * 30
    seen = careers.merge(shown, on=["person_id", "year"], how="left", suffixes=("", "_true"))
    known = seen["earnings_true"].notna()
    expected = np.select([known, seen["year"] > 2015], ["observed", "forecast"], "imputed")
    assert seen["source"].tolist() == expected.tolist()
    assert seen["earnings"][known].to_numpy() == pytest.approx(seen["earnings_true"][known], 1e-6)
    later = careers.query("source == 'forecast'").merge(forecast.paths, on=list(careers)[:3])
    assert (later["earnings_x"] == later["earnings_y"]).all()
    share = (careers["source"] == "imputed").groupby(careers["person_id"]).mean()
    assert forecast.lifetime["filled_share"].to_numpy() == pytest.approx(share.to_numpy())


def test_the_unseen_past_has_the_true_mean_and_spread(model, truth):
    real, drawn = imputed(model, truth.query("year >= 2008"), truth)
    real, drawn = real.sum(axis=1), drawn.sum(axis=1)
    assert drawn.mean() == pytest.approx(real.mean(), rel=0.04)
    assert drawn.std() == pytest.approx(real.std(), rel=0.12)
    assert covered(real, drawn) == pytest.approx(0.9, abs=0.04)


def test_a_gap_is_drawn_from_both_its_sides(model, truth):
    real, gap = imputed(model, truth.query("year != 2008"), truth)
    _, one_side = imputed(model, truth.query("year > 2008"), truth.query("year == 2008"))
    earning = real > 0

    def error(drawn):
        return np.std(np.log(np.quantile(drawn, 0.6, axis=2)[earning] / real[earning]))

    # Given the level, an AR(1) of 0.8 leaves 78% of the one-sided error.
    assert error(gap) < 0.92 * error(one_side)
    assert (gap == 0).mean() == pytest.approx(0.1, abs=0.02)


def test_people_without_a_history_are_forecast_from_age_and_covariates(model, truth):
    new = truth.query("year == 2010").head(200).assign(earnings=np.nan)
    shown = pd.concat([new, truth.query("year <= 2010").tail(110)])
    annual = model.forecast(shown, horizon=5, paths=20).annual.merge(truth)
    annual = annual[annual["person_id"].isin(new["person_id"])]
    assert len(annual) == 1000
    assert not annual["calibrated"].any()
    found, true = annual.groupby("school")["mean"].mean(), truth.query("year > 2010")
    assert found.to_numpy() == pytest.approx(true.groupby("school")["earnings"].mean(), rel=0.1)


def test_a_thin_records_past_moves_with_its_future(model, truth):
    shown = truth.query("year == 2010 and birth_year == 1970").head(4)
    (lives,) = model.forecast(shown, horizon=5, paths=400).lives()
    past, future = (lives.earnings[:, ages].sum(axis=1) for ages in (np.s_[15:20], np.s_[21:26]))
    assert np.mean([np.corrcoef(a, b)[0, 1] for a, b in zip(past, future, strict=True)]) > 0.1


def test_a_model_without_an_imputer_asks_for_a_refit_and_still_forecasts(model, truth):
    old, shown = replace(model, imputer=None), truth.head(32).assign(birth_year=1970)
    forecast = old.forecast(shown, horizon=2)
    assert_frame_equal(forecast.annual, model.forecast(shown, horizon=2).annual)
    assert forecast.lifetime.empty
    assert forecast.excluded["reason"].str.contains("fit it again").all()
    with pytest.raises(saga.SagaError, match="fit it again"):
        forecast.lives()


def test_nobody_dies_before_the_wave_that_they_are_counted_at(model, truth):
    changes = {"lifetime": {"life_table": "us-2022"}}
    shown = truth.head(160).assign(birth_year=1965)
    careers = model.forecast(shown, origin="first", paths=200, config=changes).careers
    alive = careers.groupby("year")["alive"].mean()
    assert alive[2015] == 1 > alive[2016]


def test_a_block_is_freed_without_waiting_for_the_collector(model, truth):
    (part,) = model.forecast(truth.head(32), paths=2).stream()
    gc.disable()
    try:
        earnings = weakref.ref(part.lives.earnings)
        del part
        assert earnings() is None
    finally:
        gc.enable()
