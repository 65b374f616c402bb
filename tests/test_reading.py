"""The settings that say what a table's cells, and the cells that it lacks, mean."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from saga import SagaError
from saga.config import PanelConfig
from saga.panel.reading.build import build_panel
from saga.panel.reading.money import to_real
from saga.panel.reading.read import read_panel

NAN = np.nan
CORE = ["person_id", "year", "birth_year", "earnings"]


def read(frame, **settings):
    return build_panel(frame, PanelConfig(**settings))


def table(rows, *more):
    return pd.DataFrame(rows, columns=[*CORE, *more])


def by_year(panel, first, last):
    return panel.at(panel.earnings, np.arange(first, last + 1)[None].repeat(len(panel), 0))


def widen(frame, name="earnings_{}"):
    wide = frame.pivot(index=["person_id", "birth_year"], columns="year", values="earnings")
    return wide.rename(columns=name.format).reset_index()


@pytest.fixture(scope="module")
def register(simulate):
    """Ages 25 to 50 in every second year, with nobody unpaid throughout."""
    frame = simulate(600, 0)[CORE].query("25 <= year - birth_year <= 50 and year % 2 == 0")
    return frame.reset_index(drop=True)


@pytest.mark.parametrize("shape", ["rows", "blanks", "wide", "wide blanks"])
def test_absent_years_are_zeros_in_the_waves_and_ages_of_the_file(register, shape):
    paid = register.query("earnings > 0")
    frame = register.replace({"earnings": {0: NAN}}) if shape == "blanks" else paid
    frame = widen(paid).assign(earnings_2001=NAN) if "wide" in shape else frame
    panel = read(frame, absent="zero_if_blank" if "blanks" in shape else "zero")
    assert_array_equal(
        by_year(panel, 1999, 2016),
        widen(register)
        .iloc[:, 2:]
        .rename(columns=lambda name: int(name[-4:]))
        .reindex(columns=range(1999, 2017)),
    )
    assert panel.present.sum() == len(register)
    assert panel.notes[0].startswith(f"{len(register) - len(paid):,} ")
    assert not (read(frame, absent="unknown").earnings == 0).any()


def test_one_stray_age_gives_nobody_else_zeros(register):
    stray = table([[0, 2000, register["birth_year"][0], 5.0]]).assign(person_id=-1, birth_year=1980)
    many = pd.concat(
        [register.assign(person_id=register["person_id"] + k) for k in range(0, 6000, 600)]
    )
    panel = read(pd.concat([many, stray]), absent="zero").take(slice(1, None))
    assert panel.ages[panel.observed].min() == 25


@pytest.mark.parametrize(
    ("absent", "expected"),
    [
        ("zero", [[10, 0, 0, NAN, NAN, 0], [0, 20, 0, 0, NAN, 30]]),
        ("zero_if_blank", [[10, NAN, 0, NAN, NAN, NAN], [NAN, 20, NAN, NAN, NAN, 30]]),
    ],
)
def test_codes_and_skipped_years_stay_unknown_in_a_small_file(absent, expected):
    rows = [[1, 2000, 10, 2], [1, 2002, None, None], [1, 2003, -9, 3], [2, 2001, 20, 5]]
    frame = pd.DataFrame([*rows, [2, 2005, 30, 7]], columns=["person_id", "year", "earnings", "w"])
    settings = {"absent": absent, "missing": [-9], "skip_years": [2004]}
    panel = read(frame.assign(birth_year=1970), weight="w", **settings)
    assert_array_equal(by_year(panel, 2000, 2005), expected)
    assert panel.weight[0, :5].tolist() == [2, 2, 2, 3, 3]
    wide = read(widen(frame.assign(birth_year=1970)), **settings)
    assert_array_equal(by_year(wide, 2000, 2003), [[10, 0, 0, NAN], [0, 20, 0, 0]])


def test_a_special_missing_value_is_not_a_blank():
    frame = table([[1, 2000 + k, 1970, x] for k, x in enumerate(["5", "", "NA", ".a", "null"])])
    panel = read(frame, absent="zero_if_blank", missing=["null"])
    assert_array_equal(panel.earnings, [[5, 0, 0, NAN, NAN]])


JOBS = table(
    [
        [1, 2000, 1970, 300, "shop", 1],
        [1, 2000, 1970, 900, "mine", 2],
        [1, 2000, 1970, -200, "farm", 3],
        [1, 2001, 1970, 100, "shop", 4],
        [1, 2001, 1970, -400, "farm", 5],
        [1, 2002, 1970, 50, "shop", 6],
        [1, 2002, 1970, 50, "farm", 6],
        [1, 2003, 1970, 70, "shop", 8],
        [1, 2003, 1970, None, "farm", 9],
    ],
    "industry",
    "w",
)


@pytest.mark.parametrize("seed", range(4))
def test_rows_of_one_year_are_summed_in_any_order(seed):
    frame = JOBS.sample(frac=1, random_state=seed)
    panel = read(frame, duplicates="sum", categorical=["industry"], weight="w")
    assert_array_equal(panel.earnings, [[1000, 0, 100, NAN]])
    labels = [panel.levels["industry"][k - 1] for k in panel.categorical["industry"][0]]
    assert (labels, panel.weight.tolist()) == (["mine", "shop", "shop", "shop"], [[2, 4, 6, 8]])
    assert panel.notes == ("9 rows were summed into 4 person-years",)
    assert read(frame, duplicates="sum", absent="zero").earnings[0, 3] == 70
    with pytest.raises(SagaError, match=r"appears twice .* panel\.duplicates"):
        read(frame)


@pytest.mark.parametrize(
    ("scale", "log"), [("log", np.log), ("log10", np.log10), ("asinh", np.arcsinh)]
)
def test_logs_are_summed_as_levels(scale, log):
    frame = table([[1, 2000, 1970, log(300)], [1, 2000, 1970, log(900)], [1, 2001, 1970, 0]])
    assert_allclose(read(frame, duplicates="sum", earnings_scale=scale).earnings, [[1200, 0]])


def test_skipped_years_are_not_checked():
    frame = table([[1, 2000, 1970, "5"], [None, 2001, "?", "lots"], [2, 2001, 1, "x"]])
    panel = read(frame, skip_years=[2001])
    assert (panel.earnings.tolist(), panel.notes) == ([[5]], ("2 rows from 2001 were left out",))
    with pytest.raises(SagaError, match="leaves no rows"):
        read(frame, skip_years=[2000, 2001])
    wide = pd.DataFrame(
        {"person_id": [1], "age_2001": 31, "earnings_2000": 5, "earnings_2001": "x"}
    )
    panel = read(wide, columns={"age": "age"}, skip_years=[2001])
    assert (panel.earnings.tolist(), panel.birth_year.tolist()) == ([[5]], [1970])


@pytest.mark.parametrize(
    ("years", "born"),
    [
        ([99, 0, 1], 41),
        (["99", "00", "01"], 1941),
        ([1999, 2000, 2001], "41"),
        (["31/12/99", "31/12/00", "31/12/01"], "3.2.41"),
        (["31dec99", "Dec-00", "1-Jan-01"], "41-02-03"),
    ],
)
def test_two_digit_years_need_their_century(years, born):
    frame = table([[1, year, born, k] for k, year in enumerate(years)])
    panel = read(frame, two_digit_years_from=1930)
    assert (panel.start[0], panel.birth_year[0], panel.earnings.tolist()) == (
        1999,
        1941,
        [[0, 1, 2]],
    )
    with pytest.raises(SagaError, match=r"set panel\.two_digit_years_from to 1910"):
        read(frame)


def test_a_date_whose_year_could_be_at_either_end_is_refused():
    with pytest.raises(SagaError, match="'05-12-31' is not a four-digit year"):
        read(table([[1, "05-12-31", 1970, 1]]), two_digit_years_from=1930)


@pytest.mark.parametrize("names", [["inc99", "inc00"], ["inc99", "inc2000"], ["99", "00"]])
def test_two_digit_years_in_wide_names(names):
    frame = pd.DataFrame([[1, 1970, 5, 6]], columns=["person_id", "birth_year", *names])
    panel = read(frame, columns={"earnings": "inc"}, two_digit_years_from=1930)
    assert (panel.start[0], panel.earnings.tolist()) == (1999, [[5, 6]])
    with pytest.raises(SagaError, match=r"panel\.two_digit_years_from"):
        read(frame, columns={"earnings": "inc"})


@pytest.mark.parametrize("year", ["2e3", "2.000E+03", "2,0e3", "2 000", 2e3])
def test_a_year_may_be_written_as_any_number(year):
    assert read(table([[1, year, "1.97e3", 1]])).ages.tolist() == [[30]]


def test_years_follow_from_ages():
    frame = pd.DataFrame(
        [[1, 32, 1970, 7], [1, 30, None, 5], [2, 41, 1960, 6], [3, None, 1950, 1]],
        columns=["person_id", "age", "birth_year", "earnings"],
    )
    panel = read(frame)
    assert_array_equal(by_year(panel, 2000, 2002), [[5, NAN, 7], [NAN, 6, NAN]])
    assert panel.ageless == (3,)
    alone = frame.drop(columns="birth_year")
    panel = read(alone, age_year=1990)
    assert (panel.start.tolist(), panel.birth_year.tolist()) == ([1990, 1990], [1960, 1949])
    for faulty, message in [
        (alone, r"panel\.age_year"),
        (frame.assign(yr=2000), "no column 'year'"),
        (frame.assign(person_id=[1, 1, 2, 2]), "person 2: .* without a year"),
    ]:
        with pytest.raises(SagaError, match=message):
            read(faulty)


def test_the_one_age_of_a_wide_table_needs_its_year():
    frame = pd.DataFrame({"person_id": [1], "age": 35, "earnings_2000": 5, "earnings_2001": 6})
    assert read(frame, columns={"age": "age"}, age_year=2005).ages.tolist() == [[30, 31]]
    with pytest.raises(SagaError, match=r"panel\.age_year"):
        read(frame, columns={"age": "age"})


def test_units_and_currencies_come_before_prices():
    frame = table([[1, year, 1970, 60, 30, 8] for year in (2000, 2001, 2002)], "rent", "hours")
    settings = {
        "continuous": ["rent", "hours"],
        "multiply": {"Earnings": 1000},
        "currency": {"changes": {2001: 3, 2002: 2}, "columns": ["rent"]},
        "prices": {"index": {2000: 50, 2001: 100, 2002: 100}, "base_year": 2002},
    }
    panel = read(frame, **settings)
    assert_allclose(panel.earnings, [[20_000, 30_000, 60_000]])
    assert_allclose([panel.continuous[x][0] for x in ("rent", "hours")], [[5, 15, 30], [8, 8, 8]])
    assert "2 amounts of 'rent' from before 2002 were divided by 2" in panel.notes
    assert_allclose(to_real(PanelConfig(**settings), np.array([2001, 2003])), [500, NAN])
    for wrong in (
        {"multiply": {"earning": 2}},
        {"currency": {"changes": {2001: 2}, "columns": ["rnt"]}},
    ):
        with pytest.raises(SagaError, match=r"no column .* did you mean"):
            read(frame, **settings | wrong)
    with pytest.raises(SagaError, match="for all years"):
        read(widen(frame), multiply={"earnings_2000": 2})


def test_a_person_without_an_age_is_left_out():
    frame = table([["a", 2000, None, 1], ["b", 2000, None, 2], ["b", 2001, 1970, 3]])
    panel = read(frame)
    assert (panel.ids.tolist(), panel.earnings.tolist(), panel.ageless) == (["b"], [[2, 3]], ("a",))
    with pytest.raises(SagaError, match="everyone's age unknown"):
        read(frame[:2])


def test_na_is_a_label_where_the_format_has_nulls(tmp_path):
    rows = [["NA", "NA", "NA"], ["b", "1", ""], ["c", "2", None], ["d", "3", "SE"]]
    frame = table([[person, 2000, 1970, pay, country] for person, pay, country in rows], "country")
    frame.to_parquet(tmp_path / "a.parquet")
    frame.assign(person_id=range(4)).to_csv(tmp_path / "a.csv")
    config = PanelConfig(categorical=["country"])
    typed, text = (read_panel(tmp_path / name, config) for name in ("a.parquet", "a.csv"))
    assert (typed.ids[0], typed.latest_label("country").tolist()) == ("NA", ["NA", "", "", "SE"])
    assert text.latest_label("country").tolist() == ["", "", "", "SE"]
    assert_array_equal(typed.earnings[:, 0], [NAN, 1, 2, 3])


def test_a_row_of_totals_is_not_a_person_without_an_age():
    frame = pd.DataFrame({"person_id": ["1", "2", "Total"], "birth_year": [1970, 1980, None]})
    with pytest.raises(SagaError, match="person Total has no age; remove totals"):
        build_panel(frame.assign(earnings_2000=[10, 20, 30]), PanelConfig())


def test_labels_differ_by_leading_zeros_but_not_by_the_kind_of_space():
    county = ["0114", "114", "Malmö stad", "Malmö\xa0stad"]
    frame = pd.DataFrame({"person_id": range(4), "county": county})
    config = PanelConfig(categorical=["county"], missing={"county": ["0114"]})
    panel = build_panel(frame.assign(year=2000, birth_year=1970, earnings=500), config)
    assert panel.latest_label("county").tolist() == ["", "114", "Malmö stad", "Malmö stad"]
