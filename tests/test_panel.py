import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from saga import SagaError
from saga.config import PanelConfig, Window, load_config
from saga.panel.reading.build import build_panel
from saga.panel.reading.read import read_panel
from saga.panel.selection import SPLITS, assign_splits, backtests, origins, select

CLEAN = """person_id,year,birth_year,earnings,county
7,2000,1970,1000.5,Skåne
7,2001,1970,0,Skåne
7,2003,1970,,01
12,2001,1980,25000,01
12,2002,1980,1234567.25,
"""
CONFIG = PanelConfig(categorical=("county",))
NAN = np.nan


def read(tmp_path, text, config=CONFIG, encoding="utf-8"):
    path = tmp_path / "my panel.csv"
    path.write_bytes(text.encode(encoding))
    return read_panel(path, config)


def assert_is_clean(panel):
    assert panel.ids.tolist() == [7, 12]
    assert panel.start.tolist() == [2000, 2001]
    assert panel.birth_year.tolist() == [1970, 1980]
    assert_array_equal(panel.earnings, [[1000.5, 0, NAN, NAN], [25000, 1234567.25, NAN, NAN]])
    assert panel.present.tolist() == [[True, True, False, True], [True, True, False, False]]
    assert panel.levels == {"county": ["01", "Skåne"]}
    assert panel.categorical["county"].tolist() == [[2, 2, 0, 1], [1, 0, 0, 0]]


SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces after commas": CLEAN.replace(",", ", "),
    "capitals": CLEAN.replace("person_id,year", "Person ID,YEAR"),
    "title": "Earnings, extract of May\n\n" + CLEAN,
    "empty rows": CLEAN.replace("12,2001", ",,,,\n\n12,2001") + ",,,,\n \n",
    "thousands": CLEAN.replace("1234567.25", '"1,234,567.25"').replace("25000", "25 000"),
    "currency": CLEAN.replace("25000", "25 000 kr").replace("1000.5", "1000.50 kr"),
    "iso dates": CLEAN.replace(",2001,", ",2001-12-31,"),
    "local dates": CLEAN.replace(",1970,", ",03/02/1970,"),
    "floats for integers": CLEAN.replace("7,2000,1970", "7.0,2000.0,1970.0"),
    "missing as NA": CLEAN.replace(",,01", ",NA,01").replace("25,\n", "25,NA\n"),
}


@pytest.mark.parametrize("text", SAVED_AS.values(), ids=SAVED_AS)
def test_gaps_zeros_and_missing_values_survive_any_usual_way_of_saving(tmp_path, text):
    assert_is_clean(read(tmp_path, text))


def test_parquet_gives_the_same_panel(tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, "utf-8")
    frame = pd.read_csv(tmp_path / "a.csv", dtype={"county": "category"})
    frame.set_index("person_id").to_parquet(tmp_path / "a.parquet")
    assert_is_clean(read_panel(tmp_path / "a.parquet", CONFIG))


def test_own_column_names_and_age(tmp_path):
    text = CLEAN.replace("person_id,year,birth_year,earnings", "lopnr,ar,alder,lon")
    for year, birth in [(2000, 1970), (2001, 1970), (2003, 1970), (2001, 1980), (2002, 1980)]:
        text = text.replace(f"{year},{birth}", f"{year},{year - birth}")
    columns = {"person": "lopnr", "year": "ar", "age": "alder", "earnings": "lon"}
    assert_is_clean(read(tmp_path, text, PanelConfig(columns=columns, categorical=["county"])))


def test_latin_1_is_intact_or_names_the_setting(tmp_path):
    with pytest.raises(SagaError, match=r"panel\.encoding"):
        read(tmp_path, CLEAN, encoding="latin-1")
    config = CONFIG.model_copy(update={"encoding": "latin-1"})
    assert_is_clean(read(tmp_path, CLEAN, config, "latin-1"))


@pytest.mark.parametrize("ids", [["007", "7"], ["a", "b"], ["9" * 25, "9" * 24 + "8"]])
def test_ids_come_back_unchanged(tmp_path, ids):
    text = "person_id,year,birth_year,earnings\n" + "".join(f"{x},2000,1970,1\n" for x in ids)
    assert sorted(read(tmp_path, text, PanelConfig()).ids) == sorted(ids)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("25000", "lots", r"column 'earnings', person 12, year 2001: 'lots' is not a number"),
        ("12,2002", "12,2001", r"column 'year', person 12, year 2001: '2001' appears twice"),
        ("7,2003,1970", "7,2003,1971", r"column 'birth_year', person 7, .* contradicts"),
        ("12,2001,1980", "12,2001,2005", r"column 'birth_year', person 12, .* an age from 0"),
        ("12,2002", "12,02", r"column 'year', person 12, .* four-digit year; .*two_digit_years"),
        ("12,2002", ",2002", r"'person_id', data row 5, .* an empty cell is not an id"),
        ("12,2002,1980", "Total,,", r"person Total: .* remove totals and notes"),
        ("25000,01\n12,2002,1980,", "$25000,01\n12,2002,1980,€", "is in another currency"),
        ("earnings", "earning", r"no column 'earnings'; did you mean 'earning'\?"),
        ("county", "EARNINGS ", r"no column 'county'"),
        ("1234567.25,\n", "12", r"Expected 5 columns, got 4"),
        (CLEAN, "", "is empty"),
    ],
)
def test_a_fault_names_the_file_column_and_person(tmp_path, old, new, message):
    with pytest.raises(SagaError, match=rf"my panel\.csv: .*{message}"):
        read(tmp_path, CLEAN.replace(old, new))


@pytest.mark.parametrize("loss", ["-250", "\u2212250", "(250)", "250-"])
def test_a_loss_counts_as_zero_however_it_is_written(tmp_path, loss):
    assert_is_clean(read(tmp_path, CLEAN.replace(",0,", f",{loss},")))


def test_one_missing_value_leaves_other_people_alone(simulate):
    frame, config = simulate(3, 0), PanelConfig(continuous=["hours"])
    frame.loc[0, "hours"] = NAN
    hours = build_panel(frame, config).continuous["hours"]
    assert_array_equal(hours.ravel(), frame["hours"].astype(np.float32))


def test_an_ambiguous_number_is_not_guessed(tmp_path):
    text = "person_id;year;birth_year;earnings\n1;2000;1970;250.000\n"
    with pytest.raises(SagaError, match=r"'250\.000' could have .* panel\.decimal"):
        read(tmp_path, text, PanelConfig())
    assert read(tmp_path, text, PanelConfig(decimal=",")).earnings[0, 0] == 250_000


@given(st.randoms(use_true_random=False))
def test_row_and_column_order_do_not_matter(simulate, random):
    frame = simulate(5, 1).sample(frac=0.7, random_state=0)
    rows, columns = (random.sample(list(axis), len(axis)) for axis in frame.axes)
    config = PanelConfig(categorical=("industry",))
    first, second = build_panel(frame, config), build_panel(frame.loc[rows, columns], config)
    assert_array_equal(first.earnings, second.earnings)
    assert_array_equal(first.categorical["industry"], second.categorical["industry"])


def test_origins_windows_and_exclusions(tmp_path):
    panel = read(tmp_path, CLEAN)
    assert origins(panel, Window(origin="last")).tolist() == [2001, 2002]
    assert origins(panel, Window(years=5, min_observed=1, origin="first")).tolist() == [2004, 2005]
    assert origins(panel, Window(years=5, origin="first")).tolist() == [2001, 2002]  # thin records
    selection = select(panel, Window(years=3, min_observed=2, origin=2001))
    assert_array_equal(selection.panel.window(selection.origin, 3).earnings, [[NAN, 1000.5, 0]])
    assert selection.excluded.to_numpy().tolist() == [
        [12, "1 observed years in 1999-2001; window.min_observed is 2"]
    ]


def test_the_last_rule_backs_off_by_the_horizon(simulate):
    panel = build_panel(simulate(3, 1), PanelConfig())
    found = {h[0]: s.origin[0] for s, h in backtests(panel, Window(), [1, 11, 12], panel)}
    assert found == {1: 2014, 11: 2004}


def test_backtests_start_and_end_in_years_that_were_observed(simulate):
    frame = simulate(3, 1).query("year < 2008 or year % 2 == 1")
    panel = build_panel(frame, PanelConfig())
    found = {h[0]: s.origin[0] for s, h in backtests(panel, Window(), [1, 2, 3], panel)}
    assert found == {1: 2006, 2: 2013, 3: 2006}
    biennial = build_panel(frame.query("year % 2 == 1"), PanelConfig())
    assert [h[0] for _, h in backtests(biennial, Window(), [1, 2, 3], biennial)] == [2]


def test_splits_have_their_sizes_and_follow_cohorts(simulate):
    panel = build_panel(simulate(1000, 1), PanelConfig())
    split = assign_splits(panel, load_config(), with_test=True)
    assert [(split == name).sum() for name in SPLITS] == [612, 68, 120, 200]
    assert "test" not in assign_splits(panel, load_config(), with_test=False)

    cohorts = {"train": [1960, 1970], "calibration": [1971, 1974], "test": [1975, 1978]}
    split = assign_splits(panel, load_config({"split": {"cohorts": cohorts}}), with_test=True)
    assert panel.birth_year[split == "validation"].max() <= 1970
    assert_array_equal(split == "test", (panel.birth_year >= 1975) & (panel.birth_year <= 1978))


def test_only_the_papers_rules_drop_people_who_leave(simulate):
    frame = simulate(100, 0).query("person_id != 3 or year < 2013")
    panel = build_panel(frame, PanelConfig())
    assert assign_splits(panel, load_config(), True)[3] in SPLITS
    assert assign_splits(panel, load_config({"split": {"rules": "paper"}}), True)[3] not in SPLITS
