"""Pensions, loans and calendar years, against the same sums made by hand from the careers."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import saga
from saga.errors import SagaError

LOAN = """
currency: crowns
year: 2015
parameters: {share: 0.1}
columns: {debt: {empty: 0}, start: {empty: 0}}
amounts: {due: {of: earnings, rate: share}}
loan: {amount: debt, first_year: start, years: 10, interest_rate: 0, due: due}
"""
PENSION = """
currency: USD
year: 2015
last_age: 100
parameters: {pay: 9000}
taxes: {fee: {of: earnings, rate: 0.1}}
benefits: {pension: {of: pay, when: {age: {at_least: 65}}}}
pension: {first_age: 65}
"""
RETIRING = {"lifetime": {"old_age": {"last_working_age": 64}}}


@pytest.fixture(scope="module")
def fitted(simulate):
    settings = {"model": {"name": "ar1"}, "training": {"steps": 10}, "sampling": {"paths": 3}}
    return saga.fit(simulate(300, 1), settings)


@pytest.fixture(scope="module")
def people(simulate):
    """Two in three borrow, at 38."""
    frame = simulate(60, 2)
    borrows = frame["person_id"] % 3 > 0
    return frame.assign(debt=np.where(borrows, 25_000.5, np.nan), start=frame["birth_year"] + 38)


@pytest.fixture
def written(tmp_path):
    def write(name, text):
        (file := tmp_path / f"{name}.yaml").write_text(text)
        return file

    return write


def values(table, scenario="baseline", *keys):
    return table[table["scenario"] == scenario].set_index([*keys, "metric"])["value"]


def test_a_loan_costs_what_its_repayments_leave_unpaid(fitted, people, written):
    reform = written("more", "parameters: {share: 0.2}")
    result = saga.compare(fitted, people, written("loan", LOAN), [reform], by=["school", "year"])
    rows = fitted.forecast(people).careers.merge(
        people.groupby("person_id").last()["school"].reset_index()
    )
    rows = rows.query("person_id % 3 > 0 and 38 <= age < 48").reset_index(drop=True)
    lives = [rows["person_id"], rows["path"]]

    def repayments(share):
        repaid = (share * rows["earnings"].astype(float)).groupby(lives).cumsum().clip(0, 25_000.5)
        return repaid.groupby(lives).diff().fillna(repaid)

    def lost(paid):
        return (
            100 - 100 * (paid * 1.02 ** (38 - rows["age"])).groupby(lives).sum().mean() / 25_000.5
        )

    paid, found = repayments(0.1), values(result.summary)
    assert found["share_lost"] == pytest.approx(lost(paid), 1e-5)
    assert found["repaid_in_full"] == pytest.approx(
        100 * (paid.groupby(lives).sum() > 25_000.4).mean()
    )
    assert 10 < found["repaid_in_full"] < 90
    worth = paid * 1.02 ** (2016 - rows["year"]) / 3
    assert found["revenue"] == pytest.approx(worth.sum(), 1e-5)
    lent = (25_000.5 * 1.02 ** (2016 - rows["year"]) / 3)[rows["age"] == 38]
    assert found["outlay"] == pytest.approx(lent.sum(), 1e-5)
    later = worth.sub(lent, fill_value=0)[rows["year"] >= 2016].sum()
    assert found["future_net_revenue"] == pytest.approx(later, 1e-4)
    change = values(result.summary, "more")["share_lost_change"]
    assert change == pytest.approx(lost(repayments(0.2)) - lost(paid), 1e-4)
    assert not {"replacement_rate", "average_rate"} & {*result.summary["metric"]}

    groups = values(result.groups, "baseline", "school")
    assert groups["high", "revenue"] == pytest.approx(worth[rows["school"] == "high"].sum(), 1e-5)
    years = values(result.by_year.query("by == 'everyone'"), "baseline", "year")[:, "revenue"]
    expected = (paid / 3).groupby(rows["year"]).sum()
    shown = years[years > 0]
    assert len(shown) > 10
    assert shown.tolist() == pytest.approx(expected[shown.index].tolist(), 1e-5)
    payers = rows[paid > 0].groupby("year")["person_id"].nunique()
    assert years[payers.index[payers < 10]].isna().all()


def test_a_few_borrowers_are_hidden_among_many_people(fitted, simulate, written):
    frame = simulate(150, 2).assign(start=lambda x: x["birth_year"] + 38)
    loan = written("loan", LOAN)
    few = saga.compare(fitted, frame.assign(debt=1e4 * (frame["person_id"] % 30 == 0)), loan)
    assert {*values(few.summary).dropna().index} == {"mean_earnings", "gini_before_tax"}
    some = saga.compare(fitted, frame.assign(debt=1e4 * (frame["person_id"] % 5 == 0)), loan)
    assert values(some.summary).notna().all()
    assert values(some.deciles, "baseline", "decile")[:, "share_lost"].isna().all()


def test_a_pension_is_paid_to_the_living_under_a_stated_life_table(fitted, people, written):
    rules, reform = written("pension", PENSION), written("up", "parameters: {pay: 9900}")
    result = saga.compare(fitted, people, rules, [reform], value_year=2030, config=RETIRING)
    whole = {"lifetime": RETIRING["lifetime"] | {"last_age": 100, "life_table": "us-2019"}}
    rows = fitted.forecast(people, config=whole).careers
    drawing = rows.query("alive and age >= 65")
    found = values(result.summary)
    assert found["outlay"] == pytest.approx(3000 * (1.02 ** (2030 - drawing["year"])).sum(), 1e-5)
    assert found["mean_pension"] == pytest.approx(9000)
    wages = rows.query("earnings > 0").groupby(["path", "person_id"])["earnings"].mean()
    wages = wages[pd.MultiIndex.from_frame(drawing.query("age == 65")[["path", "person_id"]])]
    rate = (900_000 / wages.groupby("path").mean()).mean()
    assert found["replacement_rate"] == pytest.approx(rate, 1e-5)
    up = values(result.summary, "up")
    assert up[["outlay_change", "revenue_change"]].tolist() == pytest.approx(
        [found["outlay"] / 10, 0], 1e-5
    )
    assert "so us-2019 is used" in result.markdown()
    assert "share_lost" not in found


def test_growth_moves_the_rules_that_follow_wages(fitted, people):
    def run(growth):
        config = RETIRING | {"economy": {"growth": growth}}
        result = saga.compare(fitted, people, "us-social-security", price_year=2015, config=config)
        return result.summary.set_index("metric").loc["mean_pension"]

    base = run(0.01)
    assert base["faster_growth"] == pytest.approx(run(0.015)["value"] - base["value"], 0.01)


@pytest.mark.parametrize(
    ("rules", "options", "cause"),
    [
        (PENSION, {}, "up to age 64, but .*last_working_age: 64"),
        (PENSION.replace("USD", "EUR"), {"config": RETIRING}, "set lifetime.life_table"),
        (PENSION, {"config": {"lifetime": {"last_age": 50}}}, "lifetime.last_age is 50"),
        (LOAN.replace("years: 10", "years: 40").replace("0.1", "0.01"), {}, "up to age 77"),
        (LOAN.replace("first_year: start", "first_year: 1990"), {}, "set lifetime.first_age"),
        (LOAN.replace("debt", "credit"), {}, "needs a column 'credit'"),
        (LOAN, {"price_year": 2010}, "no price index"),
        (LOAN, {"by": ["scenario"]}, "cannot group by 'scenario'"),
        ("extends: us-social-security\ndescription: The same.", {}, "--price-year"),
    ],
    ids=range(9),
)
def test_what_cannot_be_derived_is_refused(fitted, people, written, rules, options, cause):
    with pytest.raises(SagaError, match=cause):
        saga.compare(fitted, people, written("rules", rules), **options)


def test_a_python_function_is_costed_under_a_scenario_and_saved(fitted, people, written, tmp_path):
    base = saga.load_schedule(written("loan", LOAN))
    reforms = {"<b>none": base.with_function("due", lambda earnings: 0 * earnings)}
    people.to_csv(file := tmp_path / "people.csv", sep=";", decimal=",", index=False)
    slump = {"growth": {2016: -0.1}}
    result = saga.compare(fitted, file, base, reforms, by=["year"], scenario=slump)
    assert values(result.summary, "<b>none")["share_lost"] == pytest.approx(100)
    usual = values(saga.compare(fitted, people, base).summary)
    assert values(result.summary)["outlay"] == pytest.approx(usual["outlay"])
    assert values(result.summary)["share_lost"] > usual["share_lost"] + 1

    result.save(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text("utf-8")
    for words in (
        "under a scenario",
        "-10.00% in 2016",
        "only the panel&#39;s cohorts",
        "&lt;b&gt;",
    ):
        assert words in page
    book = openpyxl.load_workbook(tmp_path / "out/report.xlsx", read_only=True)
    assert book.sheetnames == ["summary", "deciles", "by_year", "assumptions"]


def test_the_handover_page_runs_and_agrees_with_the_built_in_tax(fitted, people, tmp_path):
    python = os.environ.get("TAXCALC_PYTHON", sys.executable)
    absent = "import importlib.util as x; raise SystemExit(not x.find_spec('taxcalc'))"
    if subprocess.run([python, "-c", absent]).returncode:
        pytest.skip("Tax-Calculator is absent; name its interpreter in TAXCALC_PYTHON")
    spread = 10 ** (people["person_id"] % 7 / 3 - 1)  # from the credit to the top bracket
    frame = people.assign(earnings=people["earnings"] * spread).query("birth_year > 1965")
    late = {"lifetime": {"old_age": {"last_working_age": 64}}}
    fitted.forecast(frame, config=late).save(tmp_path / "forecast", careers=True)
    page = (Path(__file__).parents[1] / "docs/handover.md").read_text("utf-8")
    code = re.search(r"```python.*\n([\s\S]*?)```", page)[1]
    subprocess.run(
        [python, "-c", code], cwd=tmp_path, env=os.environ | {"NOTAXCALCJIT": "1"}, check=True
    )
    theirs = pd.read_parquet(tmp_path / "taxes.parquet")
    wages = 1.342 * theirs["earnings"].astype(float)
    assert theirs["income_tax"].min() < -300 and wages.max() > 200_000
    rules = saga.load_schedule("us-federal-2022")
    ours = rules.tax(wages) + rules.amounts(wages)["employer_payroll_tax"]
    # Ours rounds each of five amounts to the cent.
    assert ours == pytest.approx(theirs["income_tax"] + theirs["payroll_tax"], abs=0.025)


def test_years_and_cohorts_are_asked_for_in_any_case_or_by_the_panels_own_names(
    fitted, people, written
):
    loan = written("loan", LOAN)
    plain = saga.compare(fitted, people, loan, by=["year", "birth_year"])
    found = saga.compare(fitted, people.rename(columns=str.title), loan, by=["Year", "Birth_Year"])
    pd.testing.assert_frame_equal(found.by_year, plain.by_year)
    own = {"year": "wave", "birth_year": "born"}
    renamed, config = people.rename(columns=own), {"panel": {"columns": own}}
    found = saga.compare(fitted, renamed, loan, by=["wave", "born"], config=config)
    pd.testing.assert_frame_equal(found.by_year, plain.by_year)


@pytest.mark.parametrize("column", ["person_id", "earnings"])
def test_no_result_lists_ids_or_amounts_as_groups(fitted, people, column):
    with pytest.raises(SagaError, match="value of their own"):
        saga.compare(fitted, people, "sweden-2022", by=[column])
    with pytest.raises(SagaError, match="value of their own"):
        saga.summarize(fitted, people, by=[column])


def test_a_quoted_last_age_is_read_as_a_number(fitted, people, written):
    config = {"lifetime": RETIRING["lifetime"] | {"last_age": "70"}}
    with pytest.raises(SagaError, match=r"last_age is 70, but .* run to 100"):
        saga.compare(fitted, people, written("pension", PENSION), config=config)


def test_a_population_after_the_origin_is_refused_as_such(fitted, people):
    with pytest.raises(SagaError, match="nothing after the origin, 2010"):
        saga.summarize(fitted, people, origin=2010, config={"lifetime": {"population": 2015}})
