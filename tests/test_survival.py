import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import saga
from saga import SagaError
from saga.config import PanelConfig, load_config
from saga.forecasters import predictor
from saga.lives import OBSERVED
from saga.lives.gradient import rank_spans
from saga.lives.life_tables import life_table
from saga.lives.survival import Survival
from saga.panel.reading.build import build_panel

OLD = {"last_age": 110, "old_age": {"last_working_age": 67}}
FLAT = pd.DataFrame({"age": range(111), "qx": 0.05})


@pytest.fixture(scope="module")
def quick(simulate):
    """It supports ages 20 to 55."""
    settings = {"model": {"name": "ar1"}, "training": {"steps": 1}, "sampling": {"paths": 20}}
    return saga.fit(simulate(1200, 0), settings | {"economy": {"growth": 0.01}})


@pytest.fixture(scope="module")
def people(simulate):
    """Seen at ages 20 to 35."""
    return simulate(24, 7).assign(birth_year=1980)


def lives(model, panel, paths=20, **lifetime):
    (found,) = model.forecast(panel, paths=paths, config={"lifetime": lifetime}).lives()
    return found


def years_left(age, ranks=((0, 1),), sex="men", **lifetime):
    """The simulated life expectancy of a person at each span of rank."""
    config = load_config({"lifetime": lifetime})
    frame = pd.DataFrame({"person_id": range(len(ranks)), "year": 2020, "earnings": 0, "sex": sex})
    panel = build_panel(frame.assign(birth_year=2020 - age), PanelConfig(groups=["sex"]))
    survival = Survival(life_table(config), config, panel, (20, 110))
    return survival.last_ages(panel, panel.end, np.array(ranks), 10_000).mean(axis=1) - age + 0.5


@pytest.mark.parametrize(
    ("table", "sex", "at_birth", "at_65"),
    [
        ("sweden-2019", "men", 81.34, 19.52),
        ("sweden-2022", "Female", 84.73, 21.87),
        ("us-2019", "F", 81.28, 20.68),
        ("us-2022", "M", 74.74, 17.48),
    ],
)
def test_life_expectancy_is_the_published_one(table, sex, at_birth, at_65):
    assert years_left(0, sex=sex, life_table=table) == pytest.approx(at_birth, abs=0.02)
    assert years_left(65, sex=sex, life_table=table) == pytest.approx(at_65, abs=0.02)


@pytest.mark.parametrize("gradient", [{"gap": 10.9}, {"gap": 4.5, "share": 0.25, "age": 65}])
def test_a_gradient_gives_its_gap_and_keeps_the_average(gradient):
    age, share = gradient.get("age", 40), gradient.get("share", 0.01)
    settings = {"life_table": "sweden-2022", "income_gradient": gradient}
    low, high = years_left(age, [(0, share), (1 - share, 1)], **settings)
    assert high - low == pytest.approx(gradient["gap"], abs=0.05)
    tenths = np.column_stack([np.arange(10), np.arange(1, 11)]) / 10
    assert years_left(65, tenths, **settings).mean() == pytest.approx(19.48, abs=0.03)


def test_ranks_are_weighted_within_a_cell_and_ties_share_them():
    cell, income, weight = np.array([[0, 0, 1, 0, 2], [9, 0, 5, 0, 1], [2, 1, 3, 5, 0]])
    expected = [[0.75, 1], [0, 0.75], [0, 1], [0, 0.75], [0, 1]]
    assert rank_spans([cell], income, weight).tolist() == expected


def test_the_dead_earn_nothing_and_forecast_years_stay_conditional(quick, people, tmp_path):
    FLAT.to_csv(file := tmp_path / "table.csv", index=False)
    settings = {"lifetime": {"life_table": str(file)}}
    mortal, immortal = (quick.forecast(people, paths=400, config=x) for x in (settings, None))
    assert_frame_equal(mortal.annual, immortal.annual)
    (found,), (whole,) = mortal.lives(), immortal.lives()
    expected = 0.95 ** (found.ages - 35).clip(0)
    assert found.alive.mean(axis=(0, 2)) == pytest.approx(expected, abs=0.002)
    assert (found.earnings == whole.earnings * found.alive).all()
    ratio = found.earnings.sum(axis=(0, 2)) / whole.earnings.sum(axis=(0, 2))
    assert ratio == pytest.approx(expected, abs=0.015)  # so deaths are independent of pay
    assert mortal.assumptions["survival"]["life_table"] == "table.csv"
    short = [quick.forecast(people, horizon=3, config=x).lifetime for x in (settings, None)]
    assert [table["calibrated"].any() for table in short] == [False, True]


def test_higher_earners_live_longer_whatever_the_blocks(quick, people, monkeypatch):
    settings = OLD | {"life_table": "us-2022", "income_gradient": {"gap": 14}}
    whole = lives(quick, people, 100, **settings)
    income = people[people["year"] > 2005].groupby("person_id")["earnings"].mean()
    assert np.corrcoef(income.rank(), whole.alive.sum(axis=1).mean(axis=1))[0, 1] > 0.95
    monkeypatch.setattr(predictor, "_DRAWS_AT_ONCE", 7 * 110 * 100)
    blocks = list(quick.forecast(people, paths=100, config={"lifetime": settings}).lives())
    assert len(blocks) == 4
    assert (np.concat([x.alive for x in blocks]) == whole.alive).all()
    assert np.concat([x.earnings for x in blocks]) == pytest.approx(whole.earnings, rel=1e-4)


def test_sex_is_read_from_words_or_given_codes_and_is_otherwise_unisex(quick, people):
    def alive(panel, **more):
        return lives(quick, panel, 200, **OLD, life_table="us-2022", **more).alive

    men, women, unisex = (alive(x) for x in (*(people.assign(Sex=s) for s in "MF"), people))
    assert (men <= unisex).all()
    assert (unisex <= women).all()
    assert men.sum() < unisex.sum() < women.sum()
    coded = people.assign(kon=people["person_id"].map({700_000: 2, 700_001: 1}))
    found = alive(coded, sex={"column": "kon", "men": 1, "women": 2})
    assert (found == np.concat([women[:1], men[1:2], unisex[2:]])).all()
    assert (alive(coded, sex="none") == unisex).all()
    with pytest.raises(SagaError, match="in column 'kon' a man or a woman"):
        alive(coded)


def test_a_file_as_users_save_it_gives_each_group_its_own_rates(quick, people, tmp_path):
    table = pd.concat([FLAT.assign(school="low"), FLAT.assign(school="high", qx=0.0)])
    table.to_parquet(tmp_path / "clean.parquet")
    messy = table.assign(school=table["school"].str.upper(), lx=range(222), year=2022, land="SE")
    messy = messy.assign(age=messy["age"].astype(str).replace("110", "110+")).iloc[::-1]
    messy = messy.rename(columns=str.title)
    text = messy.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "messy.csv").write_text(f"Life table, both groups\n\n{text};;;;;\n")
    messy.to_excel(tmp_path / "messy.xlsx", index=False, startrow=2)
    clean, *others = (lives(quick, people, life_table=str(x)) for x in sorted(tmp_path.iterdir()))
    expected = np.where(clean.labels["school"] == "low", 0.95**20, 1)
    assert clean.alive[:, -1].mean(axis=1) == pytest.approx(expected, abs=0.05)
    assert [(x.alive == clean.alive).all() for x in others] == [True, True]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (FLAT.assign(qx=50), "row 1: '50' is not a probability"),
        (FLAT[::5], "lacks age 1"),
        (pd.concat([FLAT, FLAT]), "has age 0 twice"),
        (FLAT[:41], "covers ages 0 to 40, but these lives need 20 to 54"),
        (FLAT[30:], "covers ages 30 to 110"),
        (FLAT.rename(columns={"qx": "rate"}), "one 'qx'"),
        (FLAT.assign(school="low"), "no rows for school 'high'"),
        (pd.concat([FLAT.assign(town=x) for x in "ab"]), "by 'town', but the panel has no such"),
        (pd.concat([FLAT.assign(year=x) for x in (2019, 2022)]), "several years"),
    ],
)
def test_a_faulty_table_is_refused(quick, people, table, message, tmp_path):
    table.to_csv(file := tmp_path / "table.csv", index=False)
    with pytest.raises(SagaError, match=message):
        quick.forecast(people, config={"lifetime": {"life_table": str(file)}})


@pytest.mark.parametrize(
    ("lifetime", "message"),
    [
        ({"life_table": "sweden2022"}, "did you mean 'sweden-2022'"),
        ({"life_table": "us-2022", "sex": {"column": "s"}}, "no column 's'"),
        ({"income_gradient": {"gap": 5}}, "needs a life_table"),
        ({"life_table": "us-2022", "income_gradient": {"gap": 30, "age": 90}}, "no room"),
        ({"last_age": 70}, r"describe the later ages under lifetime\.old_age"),
        ({"last_age": 70, "old_age": {"employment": {65: 0.5}}}, "ends at age 65"),
        ({"old_age": {"employment": {60: 0.5, 65: 0.6}}}, "rises at age 65"),
        ({"old_age": {"employment": {50: 0}}}, "is 0 at age 55"),
    ],
)
def test_impossible_settings_are_refused(quick, people, lifetime, message):
    with pytest.raises(SagaError, match=message):
        quick.forecast(people, config={"lifetime": lifetime})


def test_a_model_keeps_its_table_and_outputs_spare_the_file(quick, people, simulate, tmp_path):
    FLAT.to_csv(file := tmp_path / "excluded.csv", index=False)
    settings = {"lifetime": {"life_table": str(file), "first_age": 25, "last_age": 45}}
    with pytest.raises(SagaError, match="is the input"):
        quick.forecast(people, config=settings).save(tmp_path)
    expected = lives(quick, people, **settings["lifetime"]).alive
    saga.fit(simulate(200, 0), quick.config.override(settings)).save(tmp_path / "model")
    file.unlink()
    forecast = saga.load(tmp_path / "model").forecast(people)
    assert (next(forecast.lives()).alive == expected).all()
    assert "qx" not in json.dumps(forecast.assumptions)


def test_known_deaths_end_lives_forecasts_and_membership(quick, people):
    died = people["person_id"].map({700_000: "2010-06-30", 700_001: "2013", 700_002: "2018"})
    gone = (people["year"] > 2010) & (people["person_id"] <= 700_001)
    panel = people.assign(died=died, earnings=people["earnings"] + 1)[~gone]
    settings = {"panel": {"death_year": "died", "absent": "zero"}}
    forecast = quick.forecast(panel, config=settings)
    (found,) = forecast.lives()
    assert (found.alive.sum(axis=1)[:4] + 1999 == [[2010], [2012], [2017], [2035]]).all()
    assert not found.earnings[~found.alive].any()
    assert found.in_population[:4].tolist() == [False, False, True, True]
    assert forecast.annual.query("person_id < 700_003")["year"].tolist() == [2016, 2017]
    assert forecast.assumptions["known_deaths"] == 3
    earlier = quick.forecast(panel, origin=2010, horizon=3, config=settings)
    assert earlier.annual["person_id"].min() == 700_001  # whose death is not known by then
    assert not earlier.lifetime["calibrated"][0]
    with pytest.raises(SagaError, match="contradicts another row"):
        quick.forecast(panel.assign(died=panel["year"] + 20), config=settings)
    with pytest.raises(SagaError, match="most of the dead have earnings"):
        quick.forecast(panel.assign(died=2005), config=settings)


def test_old_age_follows_the_profile_in_every_table(quick, people):
    profile = {"employment": {50: 1, 55: 0.8, 65: 0.4, 68: 0}, "earnings": {65: 0.5}}
    forecast = quick.forecast(people, paths=200, config={"lifetime": {"old_age": profile}})
    (found,) = forecast.lives()
    assert found.ages[-1] == 68
    late = found.earnings[:, 35:]  # from age 55
    assert (np.diff((late > 0).astype(int), axis=1) <= 0).all()
    employed = (late > 0).sum(axis=(0, 2)) / (late[:, 0] > 0).sum()
    assert employed[[5, 10, 13]] == pytest.approx([0.75, 0.5, 0], abs=0.01)
    working = late[:, 10] > 0
    assert late[:, 10][working] == pytest.approx(late[:, 0][working] * 0.5 * 1.01**10, rel=1e-5)
    assert (forecast.paths.query("year >= 2035")["earnings"] == late.ravel()).all()
    annual = forecast.annual.query("year >= 2035")
    assert annual["mean"].to_numpy() == pytest.approx(late.mean(axis=2).ravel())


def test_those_past_the_panels_ages_start_from_their_own_earnings(quick, people):
    panel = people.assign(birth_year=1955, earnings=people["earnings"] + 1)
    found = lives(quick, panel, 100, old_age={"employment": {65: 0}})
    last = panel.query("year == 2015")["earnings"].to_numpy()
    assert found.earnings[:, 41].mean(axis=1) == pytest.approx(last * 1.01 * 0.8, rel=0.02)


def test_old_age_holds_for_people_who_are_unseen_at_its_start(quick, people):
    born = np.where(people["person_id"] % 2, 1955, 1970)
    panel = people.assign(birth_year=born, earnings=people["earnings"].where(people["year"] < 2003))
    (found,) = quick.forecast(panel, origin=2015, config={"lifetime": OLD}).lives()
    working = found.earnings.any(axis=2)
    assert (working == (found.ages <= 67))[found.source != OBSERVED].all()


def test_years_after_the_handover_need_no_forecaster_and_are_not_calibrated(
    quick, people, monkeypatch
):
    sampler, spans = type(quick.predictor.sampler), []
    sample = sampler.sample
    monkeypatch.setattr(sampler, "sample", lambda *x: spans.append(x[2]) or sample(*x))
    found = lives(quick, people, **OLD)
    assert spans == [20]
    assert (found.earnings.any(axis=(0, 2)) == (found.ages <= 67)).all()
    early = {"lifetime": {"old_age": {"last_working_age": 38}}}
    forecast = quick.forecast(people, horizon=5, config=early)
    assert set(forecast.annual.query("calibrated")["horizon"]) == {1, 2, 3}
    assert set(forecast.annual.query("upper_95 == 0")["horizon"]) == {4, 5}
    assert not forecast.lifetime["calibrated"].any()


def test_a_horizon_far_past_the_panels_ages_is_flagged(quick, people, caplog):
    assert (
        quick.forecast(people, horizon=30).assumptions["people_extrapolated_past_oldest_age"] == 24
    )
    assert "lifetime.old_age" in caplog.text


def test_a_new_profile_of_old_age_replaces_the_old_one(quick):
    first = {"employment": {64: 0.85, 66: 0.4, 70: 0}, "earnings": {66: 0.7}}
    config = quick.config.override({"lifetime": {"old_age": first}})
    changed = config.override({"lifetime": {"old_age": {"employment": {60: 0.9, 72: 0}}}})
    assert changed.lifetime.old_age.employment == {60: 0.9, 72: 0}
    assert changed.lifetime.old_age.earnings == {66: 0.7}
