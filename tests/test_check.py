import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

from saga import SagaError
from saga.check import check_panel
from saga.cli.check import check
from saga.config import load_config
from saga.errors import Doubt
from saga.panel.reading.build import build_panel
from saga.panel.reading.read import read_panel
from saga.panel.reading.table import frame_table

CORE = ["person_id", "year", "birth_year", "earnings"]


def test_the_counts_of_a_known_panel(simulate):
    frame = simulate(200, 0).assign(earnings=lambda f: 1000.0 + f.index, w=1.0)
    frame.loc[[0, 1, 2, 3], "earnings"] = [0, 0, -250, np.nan]
    frame.loc[frame["person_id"].between(190, 195) & (frame["year"] == 2005), "earnings"] = 1e4
    frame.loc[frame["person_id"] == 3, "earnings"] = np.nan
    frame.loc[frame["person_id"] == 4, "w"] = 0
    frame = frame.query("year != 2010 and (person_id != 2 or year < 2003)")
    report = check_panel(frame, {"panel": {"weight": "w", "continuous": ["hours"]}})

    assert (report.people, report.rows, report.gaps) == (200, 199 * 15 + 3, 199)
    assert (report.zeros, report.losses, report.top_ties) == (3, 1, {2005: 6})
    assert report.missing == {"earnings": 16, "hours": 0}
    assert (report.zero_weights, report.effective_people) == (1, 199)
    assert report.thin == {
        "earnings unknown in every year": 1,
        "fewer than 5 observed years in the 10-year window": 1,
    }
    assert (report.guesses, report.unused) == ({}, ["industry", "school"])
    assert "2000-2009, 2011-2015 (15 waves)" in str(report)


@pytest.mark.parametrize(("people", "horizons"), [(36, []), (38, list(range(1, 12)))])
def test_a_horizon_needs_19_calibration_people(simulate, people, horizons):
    one_cohort = simulate(people, 0).assign(birth_year=1970)  # so that every age is supported
    report = check_panel(one_cohort, {"split": {"calibration": 0.5}})
    assert report.horizons.query("calibrated")["horizon"].tolist() == horizons


def test_a_group_needs_100(simulate):
    frame = simulate(300, 0).assign(big=lambda f: f["person_id"] >= 30)
    report = check_panel(frame, {"panel": {"groups": ["big"]}, "split": {"calibration": 0.5}})
    assert report.horizons.iloc[0].tolist() == [1, 150, True, 2, 1]


def test_the_report_agrees_with_a_fit(simulate, small_settings, model):
    report = check_panel(simulate(4000, 0), small_settings)
    fitted = {h: found.people for h, found in model.calibration.thresholds["rank"].items()}
    assert dict(report.horizons.query("calibrated")[["horizon", "people"]].to_numpy()) == fitted
    assert report.oldest_age == model.predictor.oldest_age


@pytest.mark.parametrize(
    "names", [["LopNr", "År", "Födelseår", "Lön"], ["v1", "v2", "v3", "v4"], ["a", "b", "c", "d"]]
)
def test_own_names_are_guessed_and_the_starter_reads_the_file(simulate, tmp_path, names):
    frame = simulate(60, 1)
    if names[0] == "a":
        frame["birth_year"] = frame["year"] - frame["birth_year"]
    frame = frame.rename(columns=dict(zip(CORE, names, strict=True))).iloc[:, ::-1]
    text = "Earnings, by year\n\n" + frame.to_csv(sep=";", decimal=",", index=False)
    (tmp_path / "a.csv").write_text(text, "utf-8", newline="")
    report = check_panel(tmp_path / "a.csv", out=tmp_path / "starter.yaml")

    assert sorted(report.guesses.values()) == sorted(names)
    panel = read_panel(tmp_path / "a.csv", load_config(tmp_path / "starter.yaml").panel)
    assert panel.earnings.ravel().tolist() == frame[names[3]].tolist()
    assert panel.birth_year.tolist() == simulate(60, 1)["birth_year"][::16].tolist()


def test_a_wide_file_with_logs_and_codes_is_guessed(simulate):
    frame = simulate(60, 1).assign(pay=lambda f: np.log(f["earnings"].clip(1)))
    frame.loc[::50, "pay"] = -9
    wide = frame.pivot(index=["person_id", "birth_year"], columns="year", values=["pay", "hours"])
    report = check_panel(wide.rename(columns={"pay": "log_earnings"}))
    assert (report.wide, report.unused) == (True, ["hours"])
    assert report.guesses["panel.earnings_scale"] == "log"
    assert report.guesses["panel.missing"] == {"log_earnings": [-9]}


def test_a_short_panel_gets_a_window_that_it_can_fill(simulate):
    report = check_panel(simulate(200, 0).query("year < 2004"))
    assert (report.config.window.min_observed, report.excluded) == (2, {})
    assert report.horizons["horizon"].tolist() == [1, 2]


def test_an_unclear_role_is_left_to_the_user(simulate, tmp_path):
    frame = simulate(30, 0).rename(columns={"earnings": "wage_a"}).assign(wage_b=5000)
    with pytest.raises(SagaError, match="cannot tell which column holds earnings"):
        check_panel(frame, out=(out := tmp_path / "starter.yaml"))
    out.write_text(out.read_text().replace("earnings: null", "earnings: wage_a"))
    assert check_panel(frame, out).people == 30


def test_warnings_name_a_tiny_panel_and_codes_in_covariates(simulate):
    frame = simulate(2, 0).assign(hours=lambda f: f["hours"].mask(f.index < 5, -9))
    text = str(check_panel(frame, {"panel": {"continuous": ["hours"]}}))
    assert "'hours' holds [-9]" in text
    assert "a fit is impossible" in text


def test_any_column_name_survives_the_starter(simulate, tmp_path):
    odd = ["no", "1", "a: b # c", "[bold]x[/]", "two\nlines", "null", 'it\'s "so"', "\x1b[2J"]
    frame = simulate(30, 0)[CORE].assign(**dict.fromkeys(odd, np.arange(480) / 7))
    report = check_panel(frame)
    (tmp_path / "all.yaml").write_text(report.starter.replace("    # ", "    "), "utf-8")
    assert list(load_config(tmp_path / "all.yaml").panel.continuous) == odd
    assert "[bold]x[/]" in str(report)
    assert "\x1b" not in str(report)


def test_the_starter_keeps_given_settings(simulate, small_settings, tmp_path):
    prices = {"base_year": 2015, "index": dict.fromkeys(range(2000, 2016), 1e-7)}
    config = load_config(small_settings | {"seed": 1}).override({"panel": {"prices": prices}})
    check_panel(simulate(30, 0), config, tmp_path / "starter.yaml")
    assert load_config(tmp_path / "starter.yaml") == config


def test_the_command_shows_no_ids_and_overwrites_nothing(simulate, tmp_path):
    app = typer.Typer()
    app.command()(check)
    simulate(30, 7).iloc[:-14].to_parquet(tmp_path / "a.parquet")
    arguments = [str(tmp_path / "a.parquet"), "--out", str(out := tmp_path / "starter.yaml")]
    shown = CliRunner().invoke(app, arguments).output
    assert "1 (3.3%)  fewer than 5 observed years" in shown
    assert "700029" not in shown
    again = CliRunner().invoke(app, [arguments[0], "--config", str(out)]).output
    assert again.endswith(f"'saga fit' will read the same with --config {out}.\n")
    out.write_text("mine")
    assert "exists already" in str(CliRunner().invoke(app, arguments).exception)
    assert out.read_text() == "mine"


def test_checking_needs_no_torch():
    code = "import sys, saga.check; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_panel_without_known_earnings_is_refused(simulate):
    with pytest.raises(SagaError, match="missing in every row"):
        check_panel(simulate(3, 0).assign(earnings=pd.NA))
    with pytest.raises(SagaError, match="no rows"):
        check_panel(pd.DataFrame())


def settle(frame, folder, *lines):
    """Expect a doubt, and read the frame with these lines of the starter uncommented."""
    with pytest.raises(Doubt):
        check_panel(frame, out=(out := folder / "starter.yaml"))
    text = out.read_text("utf-8")
    for line in lines:
        assert text.count(f"# {line}\n") == 1
        text = text.replace(f"# {line}\n", f"{line}\n")
    out.write_text(text, "utf-8")
    return build_panel(frame, check_panel(frame, out).config.panel)


def test_two_digit_years_are_guessed_and_log_hourly_wages_are_doubted(simulate, tmp_path):
    truth = simulate(40, 0).query("earnings > 0")
    frame = pd.DataFrame(
        {
            "idcode": truth["person_id"],
            "year": truth["year"] - 1930,
            "birth_yr": truth["birth_year"] - 1930,
            "ln_wage": np.log(truth["earnings"] / 2080),
        }
    )
    panel = settle(
        frame, tmp_path, "earnings_scale: log", "multiply: {ln_wage: 2080}", "absent: zero"
    )
    assert "two_digit_years_from: 1900  # a guess" in (tmp_path / "starter.yaml").read_text()
    assert (
        panel.birth_year.tolist() == (truth.groupby("person_id")["birth_year"].min() - 30).tolist()
    )
    assert panel.years[panel.earnings > 0].tolist() == (truth["year"] - 30).tolist()
    assert panel.earnings[panel.earnings > 0] == pytest.approx(truth["earnings"])


@pytest.mark.parametrize(
    ("name", "scale", "transform"),
    [
        ("log_earnings", "log10", np.log10),
        ("log10_earnings", "log10", np.log10),
        ("ihs_earnings", "asinh", np.arcsinh),
        ("earnings", "asinh", np.arcsinh),
        ("ln_wage", "log", np.log),
    ],
)
def test_logs_are_left_to_the_user_unless_name_and_level_agree(
    simulate, tmp_path, name, scale, transform
):
    frame = simulate(30, 0)[CORE]
    levels = frame.pop("earnings").to_numpy()
    frame[name] = np.where(levels > 0, transform(levels.clip(1)), 0)
    panel = settle(frame, tmp_path, f"earnings_scale: {scale}")
    assert panel.earnings.ravel() == pytest.approx(levels)


@pytest.mark.parametrize(
    ("name", "factor"), [("wage", 2080), ("hourly_earnings", 2080), ("pay", 12), ("Månadslön", 12)]
)
def test_a_rate_of_pay_is_not_taken_for_annual_earnings(simulate, tmp_path, name, factor):
    frame = simulate(30, 0)[CORE]
    levels = frame.pop("earnings").to_numpy()
    frame[name] = levels / factor
    panel = settle(frame, tmp_path, f"earnings: {name}", f"multiply: {{{name}: {factor}}}")
    assert panel.earnings.ravel() == pytest.approx(levels)


def test_wide_names_with_two_digits_are_guessed(simulate):
    wide = simulate(30, 0).pivot(
        index=["person_id", "birth_year"], columns="year", values="earnings"
    )
    report = check_panel(wide.rename(columns=lambda year: f"inc{(year - 5) % 100:02}"))
    assert report.waves == list(range(1995, 2011))


def test_numbers_that_may_count_waves_are_not_guessed_to_be_years(simulate, tmp_path):
    frame = simulate(30, 0).assign(year=lambda f: f["year"] - 2000)
    assert settle(frame, tmp_path, "two_digit_years_from: 1920").start.min() == 2000


def test_ages_without_years(simulate, tmp_path):
    frame = simulate(30, 0).assign(age=lambda f: f["year"] - f["birth_year"]).drop(columns="year")
    assert check_panel(frame).waves == list(range(2000, 2016))
    panel = settle(frame.drop(columns="birth_year"), tmp_path, "age_year: 2000")
    assert panel.birth_year.tolist() == frame["birth_year"][::16].tolist()


def test_jobs_are_summed_but_copies_are_doubted(simulate, tmp_path):
    frame = simulate(30, 0)
    jobs = pd.concat([frame.assign(job=k, earnings=frame["earnings"] * k / 3) for k in (1, 2)])
    assert check_panel(jobs).guesses["panel.duplicates"] == "sum"
    with pytest.raises(Doubt, match="repeat the amount"):
        check_panel(pd.concat([frame.assign(job=k) for k in (1, 2)]))
    panel = settle(jobs.drop(columns="job"), tmp_path, "duplicates: sum")
    assert panel.earnings.ravel() == pytest.approx(frame["earnings"])


def test_a_doubt_of_the_screening_is_offered_with_what_the_setting_holds(simulate, tmp_path):
    frame = simulate(300, 0)
    frame.loc[frame["year"] == 2015, "earnings"] /= 2
    with pytest.raises(Doubt):
        check_panel(frame, {"panel": {"skip_years": [2000]}}, out := tmp_path / "starter.yaml")
    assert "  # skip_years: [2000, 2015]  # in place of the line above" in out.read_text()


def test_few_unused_columns_are_loaded_and_a_broken_one_is_ignored(simulate, monkeypatch):
    frame = simulate(30, 0)[CORE].assign(broken=1.5, nested=[[1]] * 480)
    extra = pd.DataFrame(np.arange(480 * 2000).reshape(480, -1) / 7).add_prefix("x")
    table, asked = frame_table(frame.join(extra)), set()

    def load(positions):
        asked.update(positions)
        return lambda k: int(np.inf) if table.names[k] == "broken" else table.load([k])(k)

    monkeypatch.setattr("saga.check.frame_table", lambda _: replace(table, load=load))
    assert check_panel(frame).unused == list(extra)
    assert len(asked) < 100


def test_a_wide_table_past_the_limit_is_refused_unread(monkeypatch):
    frame = pd.DataFrame(columns=["id", "born", *(f"pay{year}" for year in range(1990, 2020))])
    table = replace(frame_table(frame), height=10**7, load=lambda _: pytest.fail("it was loaded"))
    monkeypatch.setattr("saga.check.frame_table", lambda _: table)
    with pytest.raises(SagaError, match="at least 300,000,000 rows"):
        check_panel(frame)
