import bz2
import datetime
import gzip
import lzma
import os
import re
import subprocess
import sys
from compression import zstd
from dataclasses import asdict
from decimal import Decimal
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from saga import SagaError
from saga.check import check_panel
from saga.config import PanelConfig, load_config
from saga.panel.reading import build, table
from saga.panel.reading.build import build_panel
from saga.panel.reading.formats import delimited
from saga.panel.reading.read import open_table, read_panel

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
    "a.feather": lambda f, path: f.to_feather(path),
    "a.rds": lambda f, path: rdata.write_rds(path, for_r(f)),
    "a.RData": lambda f, path: rdata.write_rda(path, {"n": 5, "d": for_r(f)}, compression="xz"),
    "a.dta": pyreadstat.write_dta,
    "OLD.DTA": lambda f, path: f.dropna(axis=1, how="all").to_stata(path, version=114),
    "a.sas7bdat": pyreadstat.write_sas7bdat,
    "a.xpt": pyreadstat.write_xport,
    "a.sav": pyreadstat.write_sav,
    "a.xlsx": lambda f, path: f.to_excel(path, index=False, engine="openpyxl"),
}


def for_r(frame):
    return frame.astype({name: "string[python]" for name in frame if frame[name].dtype.kind == "O"})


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


LINES = FRAME.to_csv(index=False).splitlines()


def from_lines(folder, lines, config=CONFIG):
    (folder / "a.csv").write_text("\n".join(lines) + "\n", "utf-8", newline="")
    return read_panel(folder / "a.csv", config)


def noted(notes):
    """Twenty people, with a column of notes that is last, and one that is not."""
    rows = [
        f"{k},{notes.get(-k, 'a')},2000,1970,{500 + k},{notes.get(k, 'b')}" for k in range(1, 21)
    ]
    return ["person_id,job,year,birth_year,earnings,note", *rows]


@pytest.fixture(params=[1, 2**22], ids="block={}".format)
def any_block(request, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", request.param)


TYPED_AS = {
    "trailing commas": [f"{line},," for line in LINES],
    "trailing commas in rows": [LINES[0], *(f"{line}," for line in LINES[1:])],
    "trailing comma in header": [f"{LINES[0]},", *LINES[1:]],
    "trailing commas here and there": [line + "," * (k % 3) for k, line in enumerate(LINES)],
    "row names": [LINES[0], *(f'"{k}",{line}' for k, line in enumerate(LINES[1:]))],
    "row names with a header": [f'"{k or ""}",{line}' for k, line in enumerate(LINES)],
    "wrapped header": ["Title", LINES[0].replace("birth_year", '"Birth\r\nyear"'), *LINES[1:]],
    "quoted after a space": [
        LINES[0].replace(",", ", "),
        LINES[1].replace(",", ", ").replace("Skåne", '"Skåne"').replace("1000.5", '"1,000.5"'),
        *(line.replace(",", ", ") for line in LINES[2:]),
    ],
    "old line ends": ["\r".join(LINES)],
    "padding": [LINES[0], LINES[1].replace("Skåne", "Skåne\0"), "", *LINES[2:], "\x1a"],
}


@pytest.mark.parametrize("lines", TYPED_AS.values(), ids=TYPED_AS)
def test_untidy_text_gives_the_clean_files_panel(tmp_path, any_block, lines):
    assert_same(from_lines(tmp_path, lines), build_panel(FRAME, CONFIG))


@pytest.mark.parametrize("used", [[], ["job", "note"]])
@pytest.mark.parametrize(
    "notes",
    [{9: '"x'}, {-9: '"x'}, {9: '"x', 10: 'y"'}, {9: '"x', 15: '"y'}, {-9: '"x', -15: '5"'}],
    ids=str,
)
def test_a_stray_quote_never_swallows_rows(tmp_path, any_block, monkeypatch, notes, used):
    monkeypatch.setattr(delimited, "SEARCH_LINES", 2)  # so that it is met while loading
    with pytest.raises(SagaError, match="line 10 opens a quote"):
        from_lines(tmp_path, noted(notes), PanelConfig(categorical=used))


def test_a_stray_quote_in_the_header_is_named(tmp_path):
    with pytest.raises(SagaError, match="line 1 opens a quote"):
        from_lines(tmp_path, [noted({})[0].replace("note", '"note'), *noted({})[1:]], PLAIN)


def test_cells_may_hold_line_breaks_and_quotes(tmp_path, any_block):
    notes = {3: '"Box 1,\n\nLund, 2"', 4: '5" nails', 9: '"a, ""b"""', -5: '"x\ny"'}
    panel = from_lines(tmp_path, noted(notes), PanelConfig(categorical=["note"]))
    assert panel.earnings[:, 0].tolist() == list(range(501, 521))
    assert panel.levels["note"] == ['5" nails', "Box 1,\n\nLund, 2", 'a, "b"', "b"]


@pytest.mark.parametrize("end", ["", ","])
@pytest.mark.parametrize("note", ["", "b"])
def test_a_comma_in_a_number_is_not_taken_for_a_trailing_one(tmp_path, any_block, end, note):
    lines = [line.replace(",509,", ",1,509,") + end for line in noted({9: note, 2: ""})]
    with pytest.raises(SagaError, match="line 10 does not fit"):
        from_lines(tmp_path, lines, PLAIN)


def zipped(path, **files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)


@pytest.mark.parametrize(
    ("inner", "name"),
    [
        *(("a.csv", name) for name in ("b.zip", "b.csv.bz2", "b.xz", "b.csv.zst", "B.CSV.GZ")),
        *((name, "b.zip") for name in ("a.dta", "a.xlsx", "a.parquet", "a.rds")),
        ("a.csv", "b.tsv.gz"),
        ("a.sav", "b.sav.gz"),
    ],
)
def test_packed_files_are_read_and_cut_ones_refused(tmp_path, inner, name):
    WRITERS[inner](FRAME, tmp_path / inner)
    data, path = (tmp_path / inner).read_bytes(), tmp_path / name
    if name == "b.zip":
        zipped(path, **{f"d/{inner}": data, "README.txt": "Notes", f"__MACOSX/._{inner}": ""})
    else:
        packer = {".gz": gzip, ".bz2": bz2, ".xz": lzma, ".zst": zstd}[path.suffix.lower()]
        path.write_bytes(packer.compress(data.replace(b",", b"\t") if "tsv" in name else data))
    assert_same(read_panel(path, CONFIG), build_panel(FRAME, CONFIG))
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(SagaError, match=f"{name}: .*cut short"):
        read_panel(path, CONFIG)


def test_one_of_several_tables_is_not_picked_by_chance(tmp_path):
    zipped(tmp_path / "a.zip", **dict.fromkeys(["1.csv", "2.csv"], "\n".join(LINES)))
    with pytest.raises(SagaError, match=r"one panel, but has \['1.csv', '2.csv'\]"):
        read_panel(tmp_path / "a.zip", PLAIN)
    rdata.write_rda(tmp_path / "a.rda", {"all": for_r(FRAME), "one": for_r(FRAME[:3])})
    with pytest.raises(SagaError, match=r"panel\.sheet .* \['all', 'one'\]"):
        read_panel(tmp_path / "a.rda", PLAIN)
    assert read_panel(tmp_path / "a.rda", PanelConfig(sheet="one")).ids.tolist() == [7]


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from saga import SagaError
from saga.config import PanelConfig
from saga.panel.reading.read import read_panel
for path in sys.argv[1:]:
    try:
        read_panel(path, PanelConfig())
    except SagaError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_bombs_and_endless_lines_are_refused_in_little_memory_and_time(tmp_path):
    endless, long_lines = b"x" * 10**7, (b"x" * 99_999 + b"\n") * 100
    bombs = {  # 20 GB each
        "a.csv.gz": (gzip.compress(endless, 6), "limit of 1 MB"),
        "a.csv.zst": (zstd.compress(long_lines), "over 600 times"),
        "a.dta.zst": (zstd.compress(endless), "over 600 times"),
        "a.rds": (zstd.compress(endless), "over 600 times"),
    }
    for name, (member, _) in bombs.items():
        (tmp_path / name).write_bytes(member * 2000)
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(10**9)
    with ZipFile(tmp_path / "a.xlsx", "w", ZIP_DEFLATED) as book:
        book.writestr("xl/sharedStrings.xml", endless * 11)
    expected = {name: said for name, (_, said) in bombs.items()}
    expected |= {"a.csv": "limit of 1 MB", "a.xlsx": "over 600 times"}
    command = [sys.executable, "-c", CAPPED, *expected]
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}  # every thread's stack counts as memory
    output = subprocess.check_output(command, cwd=tmp_path, env=one_thread, text=True)
    for line, said in zip(output.splitlines(), expected.values(), strict=True):
        assert said in line


@pytest.mark.parametrize("name", ["13.dta", "a.dta", "a.sav", "a.sas7bdat", "a.xpt", "a.rds"])
def test_text_follows_the_encoding_setting(tmp_path, name):
    path, frame = tmp_path / name, with_earnings([500.0]).assign(town="Malmö")

    def town(**settings):
        return read_panel(path, PanelConfig(categorical=["town"], **settings)).levels["town"]

    if name == "13.dta":
        pyreadstat.write_dta(frame, path, version=13)
    elif name == "a.rds":
        rdata.write_rds(path, for_r(frame), compression=None)
    else:
        WRITERS[name](frame, path)
    assert town() == town(encoding="utf-8") == ["Malmö"]
    if name in ("a.dta", "a.sav", "a.sas7bdat", "a.rds"):  # they say that they are UTF-8, and are
        assert town(encoding="cp1252") == ["Malmö"]
    # In R, the flag of a UTF-8 string goes too.
    data = path.read_bytes().replace(b"\x80\x09\0\0\0\x06Malm", b"\0\x09\0\0\0\x06Malm")
    path.write_bytes(data.replace("Malmö".encode(), "Malmö ".encode("cp1252")))
    assert town(encoding="latin-1") == ["Malmö"]
    assert len(read_panel(path, PLAIN)) == 1
    if name == "13.dta":
        assert town() == ["Malmö"]
    else:
        with pytest.raises(SagaError, match=r"set panel\.encoding"):
            town()


@pytest.mark.parametrize(("version", "town"), [(117, "Malmö"), (118, "Malmö"), (118, "Łódź")])
def test_statas_long_strings_names_and_labels_are_decoded(tmp_path, version, town):
    frame = with_earnings([500.0]).assign(town=town, län=pd.Categorical([town]))
    frame = frame if version == 118 else frame.rename(columns={"län": "lan"})
    frame.to_stata(tmp_path / "a.dta", version=version, convert_strl=["town"])
    panel = read_panel(tmp_path / "a.dta", PanelConfig(categorical=list(frame)[-2:]))
    assert list(panel.levels.values()) == [[town], [town]]


DATES = pd.Series(pd.to_datetime(["1959-12-31", "2001-01-01", "2001-12-31"]))
DAYS = (DATES - pd.Timestamp("1960-01-01")).dt.days
SPSS_SECONDS = (DAYS + 137_775) * 86_400  # from 14 October 1582


@pytest.mark.parametrize(
    ("name", "displays", "counts"),
    [
        ("a.dta", "%td %tdDD/NN/CCYY %-tdCCYY %d %dD_m_Y", DAYS),
        ("a.dta", "%tc %tCHH:MM", DAYS * 86_400_000),
        ("a.dta", "%tw", [-1, 41 * 52, 41 * 52 + 51]),
        ("a.dta", "%tm %tmCCYY!mNN", [-1, 492, 503]),
        ("a.dta", "%tq", [-1, 164, 167]),
        ("a.dta", "%th", [-1, 82, 83]),
        ("a.dta", "%ty %9.0g", [1959, 2001, 2001]),
        ("a.sas7bdat", "YEAR4. MONYY7. YYQ6. DATE9. YYMMDDN8. NLDATE20. E8601DA10.", DAYS),
        ("a.sas7bdat", "DATETIME20. DTYEAR4. E8601DT19.", DAYS * 86_400),
        ("a.sas7bdat", "BEST12. YEARFMT.", [1959, 2001, 2001]),
        ("a.xpt", "YEAR4. MONYY7.", DAYS),
        ("a.sav", "MOYR8 QYR8 WKYR10 EDATE10 DATETIME20", SPSS_SECONDS),
    ],
)
def test_dates_give_their_year_in_any_display_format(tmp_path, name, displays, counts):
    frame = with_earnings([500.0] * 3).assign(birth_year=1940, year=np.array(counts, float))
    for display in displays.split():
        WRITERS[name](frame, tmp_path / name, variable_format={"year": display})
        assert read_panel(tmp_path / name, PLAIN).start.tolist() == [1959, 2001, 2001], display


def test_rs_classes_of_dates_long_integers_and_labels(tmp_path):
    def classed(values, name, **attributes):
        vector = to_r(np.array(values, float))
        pairs = {"class": to_r(np.array([name]))} | attributes
        vector.attributes = rdata.conversion.to_r.build_r_list(
            [
                (rdata.conversion.to_r.build_r_object(symbol, value=to_r(k).value[0]), v)
                for k, v in pairs.items()
            ]
        )
        vector.info.object, vector.info.attributes = name != "numeric", True
        return vector

    to_r, symbol = rdata.conversion.convert_python_to_r_object, rdata.parser.RObjectType.SYM
    new_year = pd.Timestamp("2001-01-01", tz="Europe/Stockholm").timestamp()
    for zone in ("Europe/Stockholm", ""):
        data = rdata.conversion.convert_python_to_r_data(with_earnings([500.0, 600]).assign(job=1))
        labels = classed([1], "numeric", names=to_r("Nurse"))
        data.object.value[:3] = [
            classed(np.array([2**60, 2**60 + 1]).view(float), "integer64"),
            classed([new_year] * 2, "POSIXct", tzone=to_r(zone)),
            classed([-1, 0], "Date"),
        ]
        data.object.value[4] = classed([1, 2], "haven_labelled", labels=labels)
        rdata.unparser.unparse_file(tmp_path / "a.rds", data)
        panel = read_panel(tmp_path / "a.rds", PanelConfig(categorical=["job"]))
        assert panel.ids.tolist() == [2**60, 2**60 + 1]
        assert (panel.start.tolist(), panel.birth_year.tolist()) == ([2001, 2001], [1969, 1970])
        assert panel.latest_label("job").tolist() == ["Nurse", "2"]


@pytest.mark.parametrize(
    ("name", "display"),
    [("a.dta", "%td"), ("a.sas7bdat", "DATE9."), ("a.sav", "DATE11"), ("a.xlsx", "yyyy-mm-dd")],
)
def test_an_impossible_date_matters_only_where_it_is_used(tmp_path, name, display):
    frame, path = with_earnings(amounts(30)).assign(died=99_999_999.0), tmp_path / name
    if name == "a.xlsx":
        with pd.ExcelWriter(path, engine="openpyxl") as writer:
            frame.to_excel(writer, index=False)
            writer.book.active["E2"].number_format = display
    else:
        WRITERS[name](frame, path, variable_format={"died": display})
    assert_same(read_panel(path, PLAIN), build_panel(frame, PLAIN))
    assert "30" in str(check_panel(path))
    with pytest.raises(SagaError, match=r"'died', person 0, .*'99999999"):
        read_panel(path, PanelConfig(columns={"birth_year": "died"}))


def test_no_file_of_a_parquet_folder_is_skipped(tmp_path, caplog):
    extras = {
        "0.parquet": (1, [1]),
        "1.PARQ": ("x", 2),
        "part-2": (DATES[0], "y"),
        "3.c0": (2.5, 1),
    }
    for (name, (note, nested)), rows in zip(extras.items(), [[0], [1], [2], [3, 4]], strict=True):
        FRAME.iloc[rows].assign(note=note, nested=[nested] * len(rows)).to_parquet(tmp_path / name)
    for name in ("_SUCCESS", "notes.txt"):
        (tmp_path / name).touch()
    assert_same(read_panel(tmp_path, CONFIG), build_panel(FRAME, CONFIG))
    assert "not read, such as ['notes.txt']" in caplog.text
    opened = open_table(tmp_path, CONFIG)
    note = opened.names.index("note")
    assert opened.load([note])(note)[:2].tolist() == ["1", "x"]
    (tmp_path / "4.csv").write_text(LINES[0])
    with pytest.raises(SagaError, match=r"'4\.csv' is not Parquet"):
        read_panel(tmp_path, CONFIG)


def test_many_columns_are_read_in_few_passes_and_any_order(tmp_path):
    frame = pd.DataFrame(np.arange(600).reshape(3, 200)).add_prefix("x")
    frame.to_parquet(tmp_path / "a.parquet")
    column_at = open_table(tmp_path / "a.parquet", PLAIN).load(list(range(200)))
    for k in (0, 199, 13, 12, 11):
        assert column_at(k).tolist() == [k, 200 + k, 400 + k]


@pytest.mark.parametrize(
    ("cell", "saved_as", "result"),
    [
        ("D3", "<v></v>", "cell D3"),
        ("D3", "", "cell D3"),
        ("D3", "<v>0</v>", "cell D3"),  # as XlsxWriter leaves it
        ("A4", "<v></v>", "cell A4"),
        ("E1", "<v></v>", "cell E1"),
        ("E3", "<v></v>", [500, 600]),
        ("D3", "<v>700</v>", [500, 700]),
    ],
)
def test_a_formula_needs_a_saved_value_if_its_column_is_used(tmp_path, cell, saved_as, result):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx", engine="openpyxl") as writer:
        with_earnings([500, 600]).assign(note="x").to_excel(writer, index=False)
        writer.book.active[cell] = "=D2+200"
    with ZipFile(path) as book:
        parts = {name: book.read(name).decode() for name in book.namelist()}
    value = re.compile(r"(?<=</f>)(<v ?/>|<v></v>)")
    zipped(path, **{name: value.sub(saved_as, xml) for name, xml in parts.items()})
    if isinstance(result, str):
        with pytest.raises(SagaError, match=f"{result} is a formula with no saved value"):
            read_panel(path, PLAIN)
    else:
        assert read_panel(path, PLAIN).earnings[:, 0].tolist() == result
