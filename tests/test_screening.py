import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import saga
from saga import SagaError
from saga.config import PanelConfig, load_config
from saga.panel.economy import Economy
from saga.panel.reading.build import build_panel
from saga.panel.screening import load_panel


@pytest.fixture(scope="module")
def clean(simulate):
    return simulate(600, 3)


def load(frame, **settings):
    return load_panel(frame, PanelConfig(**settings))


def scaled(frame, factor, where="year > 0"):
    return frame.assign(earnings=frame["earnings"] * np.where(frame.eval(where), factor, 1))


def with_cell(frame, column, value):
    row = frame.index[frame["earnings"] > 0][100]
    return frame.assign(**{column: frame[column].mask(frame.index == row, value)})


def new_sample_from_2008(frame):
    return frame.assign(person_id=frame["person_id"] + 1000 * (frame["year"] >= 2008))


FAULTS = {
    "half a last year": (lambda f: scaled(f, 0.5, "year == 2015"), r"in 2015 .* 0\.5\d* times"),
    "nine months": (lambda f: scaled(f, 0.75, "year == 2015"), "If 2015 is incomplete"),
    "half a first year": (lambda f: scaled(f, 0.5, "year == 2000"), "If 2000 is incomplete"),
    "a year in cents": (lambda f: scaled(f, 100, "year == 2007"), "in 2007 are typically"),
    "only zeros": (lambda f: scaled(f, 0, "year == 2015"), r"without earnings rises .* 2015"),
    "a third at zero": (
        lambda f: scaled(f, 0, "year == 2009 and person_id % 3 == 0"),
        "without earnings rises",
    ),
    "early rows": (
        lambda f: f.query("year < 2015 or person_id % 20 == 0"),
        r"only 30 rows are dated \[2015\].* panel\.skip_years",
    ),
    "schillings": (lambda f: scaled(f, 13.76, "year < 2002"), r"in 2002 .* panel\.currency"),
    "marks": (lambda f: scaled(f, 1.96, "year < 2002"), r"in 2002 .* panel\.currency"),
    "marks, then new people": (
        lambda f: scaled(new_sample_from_2008(f), 1.96, "year < 2008"),
        r"in 2008 .* other people's",
    ),
    "inflation": (lambda f: scaled(f, 1.08 ** (f["year"] - 2015)), r"\+10.* panel\.prices"),
    "high inflation": (lambda f: scaled(f, 1.4 ** (f["year"] - 2015)), r"panel\.prices"),
    "deflated twice": (lambda f: scaled(f, 0.9 ** (f["year"] - 2015)), r"-8.* panel\.prices"),
    "a stray year": (
        lambda f: pd.concat([f, f.query("birth_year == 1980").head(1).assign(year=2091)]),
        r"dated \[2091\]",
    ),
    "one amount": (lambda f: with_cell(f, "earnings", 9e9), r"person 300006, .* 'outliers'"),
    "one person": (lambda f: scaled(f, 1e4, "person_id == 300007"), "person 300007"),
    "a large code": (
        lambda f: f.assign(earnings=f["earnings"].mask(f.index % 101 == 0, 5e9)),
        "'outliers'",
    ),
    "no rows without pay": (lambda f: f.query("earnings > 0"), r"panel\.absent"),
    "blanks without pay": (lambda f: f.replace({"earnings": {0: np.nan}}), r"panel\.absent"),
    "no zeros since 2012": (
        lambda f: f.query("earnings > 0 or year < 2012"),
        r"zero earnings in \[2012, .* panel\.absent",
    ),
}


@pytest.mark.parametrize(("spoil", "message"), FAULTS.values(), ids=FAULTS)
def test_an_implausible_panel_is_refused_with_its_cause(clean, spoil, message):
    with pytest.raises(SagaError, match=message):
        load(spoil(clean))


@pytest.mark.parametrize(
    ("fault", "settings", "last_year"),
    [
        ("half a last year", {"skip_years": [2015]}, 2014),
        ("early rows", {"skip_years": [2015]}, 2014),
        ("a stray year", {"skip_years": [2091]}, 2015),
        ("schillings", {"currency": {"changes": {2002: 13.76}}}, 2015),
        ("no rows without pay", {"absent": "zero"}, 2015),
        ("blanks without pay", {"absent": "zero_if_blank"}, 2015),
    ],
)
def test_the_named_setting_gives_the_clean_panel(clean, fault, settings, last_year):
    mended, expected = load(FAULTS[fault][0](clean), **settings), clean.query(f"year<={last_year}")
    adult = (expected["year"] - expected["birth_year"]).to_numpy() > 20
    years = expected["year"].to_numpy().reshape(len(mended), -1)
    assert_allclose(mended.at(mended.earnings, years).ravel()[adult], expected["earnings"][adult])


@pytest.mark.parametrize(
    ("fault", "confirmed"),
    [
        ("a year in cents", 2007),
        ("schillings", 2002),
        ("early rows", 2015),
        ("high inflation", "trend"),
        ("one amount", "outliers"),
    ],
)
def test_what_is_confirmed_is_read_as_it_stands(clean, fault, confirmed):
    frame = FAULTS[fault][0](clean)
    total = np.nansum(load(frame, confirmed=[confirmed]).earnings)
    assert total == pytest.approx(frame["earnings"].sum())


def test_one_weight_cannot_stand_for_everyone(clean):
    with pytest.raises(SagaError, match=r"column 'w', person 300006, .* 'outliers'"):
        load(with_cell(clean.assign(w=2.0), "w", 9e9), weight="w")


@given(st.integers(1, 300), st.integers(2, 16), st.integers(0, 15), st.booleans())
def test_recessions_growing_samples_and_small_panels_pass(clean, people, years, slump, growing):
    frame = clean.query(f"person_id < {300_000 + people} and year < {2000 + years}")
    if growing:
        frame = frame[frame["person_id"] % 16 <= frame["year"] - 2000]
    frame = scaled(frame, 0.9, f"year == {2000 + slump}")
    assert np.nansum(load(frame).earnings) == pytest.approx(frame["earnings"].sum())


def test_a_year_of_a_few_people_sets_no_wage_level(clean):
    late = scaled(clean.query("year == 2015").head(9).assign(year=2016), 0.1)
    config = load_config()
    with_them, without = (
        Economy.estimate(build_panel(x, config.panel), config)
        for x in (pd.concat([clean, late]), clean)
    )
    assert_allclose(with_them.log_level, without.log_level, atol=1e-6)


def test_every_interface_refuses_before_it_fits_or_samples(clean, model, small_settings, tmp_path):
    FAULTS["half a last year"][0](clean).to_csv(path := tmp_path / "half.csv")
    for call in (
        lambda: saga.check_panel(path),
        lambda: saga.fit(path, small_settings),
        lambda: model.forecast(path),
        lambda: saga.compare(model, path, "sweden-2022"),
    ):
        with pytest.raises(SagaError, match=r"half\.csv: earnings in 2015"):
            call()


@pytest.mark.parametrize(
    ("change", "message", "settled"),
    [
        (
            {"earnings": lambda f: f["earnings"] / 1000},
            r"typically 0\.00[01]",
            {"multiply": {"earnings": 1e3}},
        ),
        (
            {"earnings": lambda f: f["earnings"] * 100},
            r"multiply",
            {"multiply": {"earnings": 0.01}},
        ),
        ({"earnings": lambda f: f["earnings"] / 12}, "'unit'", {"multiply": {"earnings": 12}}),
        ({"hours": lambda f: f["hours"] * 52}, "'hours' is", {"multiply": {"hours": 1 / 52}}),
        ({"hours": np.nan}, "'hours' is empty", {"confirmed": ["hours"]}),
        ({"industry": "47"}, "'industry' holds labels", {"confirmed": ["industry"]}),
        ({"birth_year": 1935}, "fitted on ages 2", {"confirmed": ["ages"]}),
    ],
)
def test_new_people_unlike_the_fitted_ones_are_refused(model, simulate, change, message, settled):
    people = simulate(40, 5)
    with pytest.raises(SagaError, match=message):
        model.forecast(people.assign(**change), horizon=1)
    found = model.forecast(people.assign(**change), horizon=1, config={"panel": settled}).annual
    expected = model.forecast(people, horizon=1).annual["mean"].mean()
    assert found["mean"].mean() == pytest.approx(
        expected, rel=1e-3 if "multiply" in settled else 0.3
    )


def pareto_panel(people=4000):
    """Everyone keeps their place in a Pareto distribution of index 3."""
    level = 20_000 * ((np.arange(people) + 0.5) / people) ** (-1 / 3)
    frame = pd.DataFrame({"person_id": np.arange(people), "birth_year": 1960, "earnings": level})
    return frame.merge(pd.DataFrame({"year": range(2000, 2004)}), how="cross")


@pytest.mark.parametrize(
    ("code", "setting"), [(50_000, "auto"), (6_590_000, "auto"), (None, 50_000), (None, "by year")]
)
def test_a_top_code_counts_as_the_mean_of_the_tail_that_it_hides(code, setting):
    frame = pareto_panel()
    top = (frame["earnings"] >= 50_000) & ((frame["year"] == 2002) | (setting == 50_000))
    coded = frame.assign(earnings=frame["earnings"].mask(top, code or frame["earnings"]))
    panel = load(coded, top_code={2002: 50_000} if setting == "by year" else setting)
    assert panel.earnings.ravel()[top] == pytest.approx(75_000, rel=0.01)
    assert_array_equal(panel.earnings.ravel()[~top], frame["earnings"][~top])
    assert panel.top_codes[2002].people == 256


def test_a_code_that_is_the_tails_published_mean_is_kept():
    frame = pareto_panel().assign(
        earnings=lambda f: f["earnings"].mask(f["earnings"] > 5e4, 80_000)
    )
    assert load(frame).top_codes[2001] == (80_000, 80_000, 256)


def test_a_declared_top_code_is_in_the_files_own_money():
    prices = {"base_year": 2000, "index": {2000: 1, 2001: 1, 2002: 1, 2003: 1.05}}
    codes = load(pareto_panel(), top_code=50_000, prices=prices).top_codes
    assert (codes[2003].amount, codes[2003].people) == (pytest.approx(50_000 / 1.05), 256)


def test_uncensored_heaped_and_flat_earnings_are_left_alone(clean):
    capped = pareto_panel().assign(earnings=lambda f: f["earnings"].clip(upper=50_000))
    for frame, setting in [
        (clean, "auto"),
        (clean.round({"earnings": -4}), "auto"),
        (clean.assign(earnings=30_000 + 1000 * (clean["person_id"] % 8)), "auto"),
        (capped, "none"),
    ]:
        assert_array_equal(load(frame, top_code=setting).earnings.ravel(), frame["earnings"])


def test_a_model_keeps_its_top_codes_and_every_report_states_them(clean, tmp_path):
    top = clean.query("year == 2010")["earnings"].nlargest(20).index
    coded = clean.assign(earnings=clean["earnings"].mask(clean.index.isin(top), 6_590_000))
    settings = {
        "model": {"name": "ar1"},
        "sampling": {"paths": 8},
        "training": {"steps": 5},
        "window": {"origin": 2013},
    }
    saga.fit(coded, settings).save(tmp_path / "model")
    model, stated = saga.load(tmp_path / "model"), "20 amounts in 2010 are top-coded"

    person = clean.loc[top[0], "person_id"]
    alone = model.forecast(coded.query(f"person_id == {person}")).lifetime
    model.forecast(coded).save(tmp_path)
    together = pd.read_parquet(tmp_path / "lifetime.parquet").query(f"person_id == {person}")
    assert alone["mean"].item() == pytest.approx(together["mean"].item())
    assert alone["mean"].item() < 2_000_000
    assert stated in json.loads((tmp_path / "forecast.json").read_text())["top_codes"]
    assert stated in str(saga.check_panel(coded))
    assert stated in saga.compare(model, coded, "sweden-2022", earnings_scale=15).markdown()
