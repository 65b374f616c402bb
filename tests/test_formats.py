import datetime
from dataclasses import asdict
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from saga import SagaError
from saga.config import PanelConfig, load_config
from saga.panel import build, table
from saga.panel.build import build_panel
from saga.panel.read import read_panel

NAN = np.nan
FRAME = pd.DataFrame(
    {
        "person_id": [7, 7, 7, 12, 12],
        "year": [2000, 2001, 2003, 2001, 2002],
        "birth_year": [1970, 1970, 1970, 1980, 1980],
        "earnings": [1000.5, 0, NAN, 25000, 1234567.25],
        "hours": [37.5, NAN, 1.125, 40, 0],
        "county": ["Skåne", "Skåne", "01", "01", None],
        "level": [3, 10, NAN, 3, 3],
        "weight": [1.5, 1.5, 2, 1, 1],
    }
)
CONFIG = PanelConfig(weight="weight", continuous=["hours"], categorical=["county", "level"])
PLAIN = PanelConfig()
WRITERS = {
    "a.csv": lambda f, path: f.to_csv(path, index=False),
    "a.csv.gz": lambda f, path: f.to_csv(path),
    "a.parquet": lambda f, path: f.to_parquet(path),
    "a.dta": pyreadstat.write_dta,
    "OLD.DTA": lambda f, path: f.dropna(axis=1, how="all").to_stata(path, version=114),
    "a.sas7bdat": pyreadstat.write_sas7bdat,
    "a.xpt": pyreadstat.write_xport,
    "a.sav": pyreadstat.write_sav,
    "a.xlsx": lambda f, path: f.to_excel(path, index=False, engine="openpyxl"),
}


def assert_same(first, second):
    assert first.ids.dtype == second.ids.dtype
    assert_equal(*(asdict(panel) | {"ids": panel.ids.tolist()} for panel in (first, second)))


def saved(frame, folder, name, config=CONFIG):
    WRITERS[name](frame, folder / name)
    return read_panel(folder / name, config)


def widen(frame, pattern="{name}_{year}"):
    wide = frame.pivot(index=["person_id", "birth_year"], columns="year")
    wide.columns = [pattern.format(name=name, year=year) for name, year in wide.columns]
    return wide.reset_index()


def with_earnings(values):
    people = np.arange(len(values))
    return pd.DataFrame({"person_id": people, "year": 2000, "birth_year": 1970, "earnings": values})


def amounts(count=500):
    return np.random.default_rng(0).lognormal(10, 0.8, count).round()


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("shape", [pd.DataFrame, widen], ids=["long", "wide"])
def test_every_format_gives_the_same_panel(tmp_path, name, shape):
    panel = saved(shape(FRAME), tmp_path, name)
    assert_same(panel, build_panel(FRAME, CONFIG))
    assert panel.levels == {"county": ["01", "Skåne"], "level": ["10", "3"]}


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_index(["person_id", "year"]),
        FRAME.set_index("person_id", drop=False),
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.astype(object),
        FRAME.astype("category"),
        FRAME.assign(birth_year=FRAME["birth_year"] * 10_000 + 1231),
        FRAME.assign(year=pd.to_datetime(FRAME["year"].astype(str), format="%Y")),
        FRAME.assign(year=pd.PeriodIndex(FRAME["year"].astype(str), freq="Y")),
        FRAME.assign(birth_year=[NAN, 1970, 1970, 1980, NAN]),
        FRAME.pivot(index=["person_id", "birth_year"], columns="year"),
        widen(FRAME, "{name}{year}"),
        widen(FRAME, "{year} {name}"),
        widen(FRAME).rename(columns=lambda name: name.removeprefix("earnings_")),
    ],
)
def test_frames_as_they_come_are_read_and_left_unchanged(frame):
    before = frame.copy()
    assert_same(build_panel(frame, CONFIG), build_panel(FRAME, CONFIG))
    pd.testing.assert_frame_equal(frame, before)


def test_a_wide_table_treats_coded_years_as_gaps_and_loses_nobody():
    frame = pd.DataFrame(
        {"person_id": [1, 2], "age_2000": [-5, 40], "age_2001": [31, 41]}
        | {"earnings_2000": [-5, -5], "earnings_2001": [100, -5]}
    )
    panel = build_panel(frame, PanelConfig(columns={"age": "age"}, missing=[-5]))
    assert (panel.start.tolist(), panel.birth_year.tolist()) == ([2001, 2001], [1970, 1960])
    assert_array_equal(panel.earnings, [[100], [NAN]])
    with pytest.raises(SagaError, match="column 'earnings_2001', person 2, year 2001: 'x' is not"):
        build_panel(frame.assign(birth_year=1970, earnings_2001=[1, "x"]), PLAIN)
    with pytest.raises(SagaError, match=r"for a wide panel, .* one of \['pay'"):
        build_panel(widen(FRAME.rename(columns={"earnings": "pay"})), PLAIN)
    with pytest.raises(SagaError, match="does not say in which year"):
        build_panel(frame.assign(old=30), PanelConfig(columns={"age": "old"}))


def test_a_wide_table_keeps_a_weight_and_an_age_from_a_year_without_earnings():
    frame = pd.DataFrame(
        {"person_id": [1, 2], "age_2000": [30, 40], "w_2000": [7, 9]}
        | {"earnings_2000": [NAN, 50], "earnings_2001": [100, 60]}
    )
    panel = build_panel(frame, PanelConfig(columns={"age": "age"}, weight="w"))
    assert (panel.latest_weight().tolist(), panel.birth_year.tolist()) == ([7, 9], [1970, 1960])


def test_a_parquet_folder_may_be_partitioned_and_differ_in_types(tmp_path):
    frame = FRAME.fillna({"county": "01"})
    for (year, county), part in frame.groupby(["year", "county"]):
        folder = tmp_path / f"year={year}" / f"county={county}"
        folder.mkdir(parents=True)
        part.drop(columns=["year", "county"]).convert_dtypes().to_parquet(folder / "0.parquet")
    (tmp_path / "README.txt").write_text("An extract")
    assert_same(read_panel(tmp_path, CONFIG), build_panel(frame, CONFIG))


def test_database_decimals_are_numbers(tmp_path):
    exact = {name: [Decimal(str(x)) for x in FRAME[name]] for name in ("person_id", "weight")}
    assert_same(saved(FRAME.assign(**exact), tmp_path, "a.parquet"), build_panel(FRAME, CONFIG))


@pytest.mark.parametrize("name", ["a.parquet", "a.csv"])
def test_a_category_absent_from_one_chunk_keeps_its_coding(tmp_path, name):
    county = np.repeat(["7", "07", "A"], [79_998, 1, 1])
    frame = with_earnings(np.full(len(county), 500.0)).assign(county=county)
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=10_000)
    frame.to_csv(tmp_path / "a.csv", index=False)
    panel = read_panel(tmp_path / name, PanelConfig(categorical=["county"]))
    assert_array_equal(panel.latest_label("county"), county)


def test_a_workbook_may_have_notes_a_title_empty_rows_and_numbers_as_text(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Earnings in kronor"])
    sheet = book.create_sheet("Data")
    rows = FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()
    rows[0][3], rows[2][3], rows[0][2] = "1 000,5", "#N/A", datetime.date(1970, 5, 1)
    for row in [["Extract", "May"], [], list(FRAME), *rows[:2], [], *rows[2:]]:
        sheet.append([None, *row])
    book.save(path := tmp_path / "a.xlsx")
    assert_same(read_panel(path, CONFIG), build_panel(FRAME, CONFIG))

    book.copy_worksheet(sheet)["E4"] = "#DIV/0!"
    book.save(path)
    assert len(read_panel(path, PanelConfig(sheet=2))) == 2
    for chosen, message in [
        (None, r"set panel\.sheet .* \['Data', 'Data Copy'\]"),
        ("Dta", "no sheet 'Dta'"),
        ("data copy", "person 7, year 2000: '#DIV/0!' is not a number"),
    ]:
        with pytest.raises(SagaError, match=message):
            read_panel(path, PanelConfig(sheet=chosen))


@pytest.mark.parametrize("name", ["a.dta", "a.sav"])
def test_value_labels_name_categories_and_shared_labels_stay_distinct(tmp_path, name):
    def labels(codes, **settings):
        frame = with_earnings([500.0] * len(codes)).assign(job=codes)
        named = {"job": {1: "Nurse", 8: "Other", 9: "Other"}, "earnings": {500: "top code"}}
        WRITERS[name](frame, tmp_path / name, variable_value_labels=named)
        panel = read_panel(tmp_path / name, PanelConfig(categorical=["job"], **settings))
        return panel.latest_label("job").tolist()

    assert labels([1, 2, 8, 9]) == ["Nurse", "2", "Other (8)", "Other (9)"]
    assert labels([8]) == ["Other (8)"]
    assert labels([1, 8, 9], missing=[9, "nurse"]) == ["", "Other (8)", ""]
    assert labels([1, 8], value_labels=False) == ["1", "8"]


def test_each_formats_own_missing_values_are_missing(tmp_path):
    tagged = FRAME.astype({"earnings": object}).fillna({"earnings": "a"})
    pyreadstat.write_dta(tagged, tmp_path / "a.dta", missing_user_values={"earnings": ["a"]})
    pyreadstat.write_sas7bdat(
        tagged.replace("a", "A"), tmp_path / "a.sas7bdat", missing_user_values={"earnings": ["A"]}
    )
    tagged.replace("a", ".a").to_csv(tmp_path / "a.csv")
    ranges = {"earnings": [{"lo": -9, "hi": -1}], "level": [99]}
    coded = FRAME.fillna({"earnings": -3, "level": 99})
    pyreadstat.write_sav(coded, tmp_path / "a.sav", missing_ranges=ranges)
    for name in ("a.dta", "a.sas7bdat", "a.csv", "a.sav"):
        assert_same(read_panel(tmp_path / name, CONFIG), build_panel(FRAME, CONFIG))


@pytest.mark.parametrize("name", ["a.csv", "a.parquet", "a.dta"])
def test_declared_codes_are_missing_but_never_in_ids(tmp_path, name):
    coded = FRAME.fillna({"earnings": 9999999, "hours": 7, "county": "Refused", "level": 0})
    missing = {"all": [7], "Earnings": 9999999, "categorical": [0, "refused"]}
    config = PanelConfig(**CONFIG.model_dump() | {"missing": missing})
    assert_same(saved(coded, tmp_path, name, config), build_panel(FRAME, CONFIG))


@pytest.mark.parametrize("code", [-1, -5, -9, -99, 999_998, 9_999_999, 99_999_999])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_undeclared_codes_are_refused(code, dtype):
    frame = with_earnings(np.append(amounts(), [code] * 4).astype(dtype))
    with pytest.raises(SagaError, match=rf"person 500, .* \(4 such cells\); list \[{code}\]"):
        build_panel(frame, PLAIN)
    assert np.isnan(build_panel(frame, PanelConfig(missing=[code])).earnings).sum() == 4
    kept = build_panel(frame, PanelConfig(not_missing=[code])).earnings[-1, 0]
    assert kept == pytest.approx(max(code, 0))


def test_a_lone_code_is_named(caplog):
    build_panel(with_earnings(np.append(amounts(), 9_999_999)), PLAIN)
    assert "may be missing codes; list [9999999]" in caplog.text


def test_business_losses_count_as_zero_even_where_they_equal_a_code(caplog):
    panel = build_panel(with_earnings(np.r_[amounts(), -np.arange(1, 3001).repeat(3)]), PLAIN)
    assert (panel.earnings == 0).sum() == 9000
    assert caplog.messages == ["9000 negative values of 'earnings' count as zero"]


def test_the_papers_files_hold_logs_with_zero_for_no_earnings(tmp_path):
    levels = np.append(amounts(), [0, NAN])
    frame = with_earnings(np.log(np.maximum(levels, 1))).assign(age=30, county=[4] * 501 + [0])
    frame = frame.rename(columns={"person_id": "individual_id", "earnings": "log_labor_earnings"})
    columns = {"person": "individual_id", "earnings": "log_labor_earnings"}
    settings = {"columns": columns, "categorical": ["county"], "missing": {"categorical": [0]}}
    panel = saved(frame, tmp_path, "a.parquet", PanelConfig(**settings, earnings_scale="log"))
    assert_allclose(panel.earnings[:, 0], levels)
    assert panel.levels == {"county": ["4"]}
    with pytest.raises(SagaError, match="looks like log earnings"):
        build_panel(frame[:1], PanelConfig(**settings))


def test_logs_and_levels_are_not_confused():
    logs = with_earnings(np.log(amounts()))
    with pytest.raises(SagaError, match=r"looks like log earnings; set panel\.earnings_scale"):
        build_panel(logs, PLAIN)
    assert build_panel(logs, PanelConfig(earnings_scale="levels")).earnings.max() < 15
    assert build_panel(with_earnings(amounts() / 5000), PLAIN).earnings.max() < 100
    with pytest.raises(SagaError, match=r"person 0, .* too large for a log"):
        build_panel(with_earnings(amounts()), PanelConfig(earnings_scale="log"))


def test_nominal_amounts_are_converted_to_the_base_year():
    def read(**prices):
        prices = {"index": {2000: 50, 2001: 100, 2002: 200}, "base_year": 2001} | prices
        return build_panel(FRAME, PanelConfig(continuous=["hours", "weight"], prices=prices))

    assert_array_equal(read().earnings[:, :2], [[2001, 0], [25000, 1234567.25 / 2]])
    panel = read(index={2000: 1, 2001: 2, 2002: 2, 2003: 4}, columns=["hours"])
    assert (panel.continuous["hours"][0, 0], panel.continuous["weight"][0, 0]) == (75, 1.5)
    with pytest.raises(SagaError, match=r"'hours', person 7, .* add 2003 to panel\.prices\.index"):
        read(columns=["hours"])
    with pytest.raises(SagaError, match="no column 'huors'"):
        read(columns=["huors"])


def test_settings_survive_json_and_dropped_columns():
    settings = {
        "prices": {"index": dict.fromkeys(range(2000, 2004), 1), "base_year": 2000}
        | {"columns": ["hours"]},
        "missing": {"all": [-9, "x", "01"], "weight": [0.5]},
        "sheet": "2",
    }
    config = PanelConfig(**CONFIG.model_dump() | settings)
    assert PanelConfig.model_validate_json(config.model_dump_json()) == config
    bare = config.model_copy(update={"continuous": (), "categorical": (), "weight": None})
    assert_same(build_panel(FRAME, bare), build_panel(FRAME, PLAIN))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"prices": {"index": {2000: 1}, "base_year": 2001}}, "lacks its base_year 2001"),
        ({"encoding": "ansi-1"}, "'ansi-1' is unknown"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(SagaError, match=message):
        load_config({"panel": settings})


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize("ids", [[2**63 - 2, 2**63 - 1], [2**63, 2**63 + 1], ["1.0", "1.1"]])
def test_large_and_dotted_ids_are_unchanged(tmp_path, name, ids):
    frame = with_earnings([500, 600]).assign(person_id=ids)
    assert saved(frame, tmp_path, name, PLAIN).ids.tolist() == ids


def test_digits_stored_as_text_stay_text():
    frame = with_earnings([500, 600]).assign(person_id=["1", "2"])
    assert build_panel(frame, PLAIN).ids.tolist() == ["1", "2"]


@pytest.mark.parametrize(
    ("name", "ids"), [("OLD.DTA", np.float32([197001011234])), ("a.csv", ["1.97001E+11"])]
)
def test_rounded_ids_are_refused(tmp_path, name, ids):
    with pytest.raises(SagaError, match="store ids as text"):
        saved(with_earnings([500]).assign(person_id=ids), tmp_path, name, PLAIN)


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "a.csv"])
def test_a_truncated_file_is_an_error_that_names_it(tmp_path, name):
    WRITERS[name](with_earnings(amounts()), path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    with pytest.raises(SagaError, match=name):
        read_panel(path, PLAIN)


@pytest.mark.parametrize(
    ("module", "limit"), [(table, "MAX_ROWS"), (build, "MAX_CELLS"), (build, "MAX_CATEGORIES")]
)
def test_limits_are_enforced(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(SagaError, match=r"a\.parquet: .*limit (is|of) 1"):
        saved(FRAME, tmp_path, "a.parquet")
