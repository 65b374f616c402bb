"""The language of rules with memory."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saga.errors import SagaError
from saga.tax import Careers, load_schedule

HEAD = "currency: crowns\nyear: 2020\n"
INDICES = """
indices:
  prices: {values: {2019: [80, 100]}, growth: 0.1}
  wages: {values: {2020: 50}, growth: 0.2}
"""


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")

    def written(text, name="file"):
        (folder / f"{name}.yaml").write_text(text, "utf-8")
        return folder / f"{name}.yaml"

    return written


def career(earnings, first=2020, born=1990, **columns):
    years = first + np.arange(len(earnings))
    return pd.DataFrame(
        {"person_id": "a", "birth_year": born, "year": years, "earnings": earnings, **columns}
    )


def block(earnings, **rest):
    """One person born in 1990, from 2020 on."""
    return Careers(np.array(earnings, float)[None, :, None], 30, np.array([1990]), **rest)


def test_dated_values_hold_or_follow_their_index(write):
    text = """
parameters:
  held: {values: {2020: 1, 2022: [2, 3]}}
  indexed: {values: {2020: 100, 2022: 200}, uprate: prices}
  lagged: {value: 100, uprate: prices, lag: 1, round: {to: 10, direction: down}}
  by_age: {by: age, values: {0: 5, 32: 6}}
taxes: {a: {of: held}, b: {of: indexed}, c: {of: lagged}, d: {of: by_age}, e: {of: wages at 31}}
"""
    found = load_schedule(write(HEAD + INDICES + text)).apply(career([0] * 6, 2019))
    assert found.a.tolist() == [1, 1, 1, 2, 3, 3]
    assert found.b.tolist() == pytest.approx([80, 100, 110, 200, 220, 242])
    assert found.c.tolist() == [90, 100, 120, 130, 150, 160]
    assert found.d.tolist() == [5, 5, 5, 6, 6, 6]
    assert found.e.tolist() == pytest.approx([60] * 6)


def test_a_nominal_threshold_loses_its_real_value(write):
    schedule = load_schedule(write(HEAD + INDICES + "taxes: {tax: {of: earnings, minus: 110}}"))
    flows = schedule.flows(block([160] * 3, price_year=2019))
    assert flows.scale == 1.25
    assert flows.revenue.ravel() == pytest.approx([90, 100, 200 - 110 / 1.21])
    nominal = schedule.apply(career([160] * 3), price_year=2019).tax
    assert nominal.tolist() == pytest.approx([90, 110, 132])
    with pytest.raises(SagaError, match="need the price year"):
        schedule.flows(block([160]))
    with pytest.raises(SagaError, match="price year is 2010, but the schedule's prices run from"):
        schedule.flows(block([160], price_year=2010))


def test_wages_follow_the_simulated_level_and_then_their_own_rate(write):
    file = write(HEAD + INDICES + "taxes: {tax: {of: wages}}")
    careers = block([0] * 4, price_year=2020, wage_level={2019: 1, 2020: 7, 2021: 14, 2022: 7})
    assert load_schedule(file).flows(careers).revenue.ravel() == pytest.approx(
        [50, 100, 50, 50 * 1.2 / 1.1]
    )
    own = load_schedule(file, write("indices: {wages: {follows_panel: false}}", "reform"))
    assert own.flows(careers).revenue.ravel() == pytest.approx(50 * (1.2 / 1.1) ** np.arange(4))


@pytest.fixture(scope="module")
def best_three(write):
    rule = "taxes: {tax: {of: earnings, best: 3, when: {age: {at_least: start}}}}"
    return load_schedule(write(f"{HEAD}columns: {{start: {{}}}}\n{rule}"))


@given(seed=st.integers(0, 999), paths=st.sampled_from([1, 3, 40]), start=st.integers(30, 37))
def test_the_best_years_are_those_that_sorting_finds(best_three, seed, paths, start):
    earnings = np.random.default_rng(seed).integers(-3, 9, (2, 8, paths)).astype(float)
    earnings[:, seed % 8] = 0
    careers = Careers(earnings, 30, np.array([1990, 1991]), columns={"start": np.full(2, start)})
    found = best_three.flows(careers).revenue
    for k in range(8):
        best = np.sort(earnings[:, : k + 1].clip(0), axis=1)[:, -3:].sum(axis=1)
        np.testing.assert_equal(found[:, k], best * (30 + k >= start))


SAVINGS = """
last_age: 35
amounts: {pot: {of: [1.5 * previous pot, earnings]}}
benefits: {payout: {of: pot, rate: 0.5, when: {age: {at_least: 33}}}}
pension: {first_age: 33}
"""


def test_a_balance_carries_over_and_pays_the_living_after_work(write):
    schedule = load_schedule(write(HEAD + SAVINGS))
    earnings = np.array([[[16.0, 32.0], [8.0, 16.0]]])
    flows = schedule.flows(Careers(earnings, 30, np.array([1990]), np.array([[34, 99]])))
    assert flows.ages.tolist() == [*range(30, 36)]
    assert flows.outlay[0].T.tolist() == [[0, 0, 0, 36, 54, 0], [0, 0, 0, 72, 108, 162]]
    assert (flows.pension.first_year.tolist(), flows.revenue.any()) == ([2023], False)


def test_rows_in_any_order_with_gaps_paths_and_deaths(write, monkeypatch):
    monkeypatch.setattr("saga.tax.frames.LANES", 2)
    one = career([16, 8, 0, 0, 0], alive=True).drop(index=2)
    lives = [one, one.assign(earnings=one.earnings * 2), one.assign(alive=one.year < 2024)]
    frame = pd.concat([x.assign(path=k) for k, x in enumerate(lives)]).sample(12, random_state=0)
    found = load_schedule(write(HEAD + SAVINGS)).apply(frame)
    pd.testing.assert_frame_equal(found.drop(columns=["pot", "payout"]), frame)
    by_path = found.pivot_table("payout", "path", "year").to_numpy()
    assert by_path.tolist() == [[0, 0, 36, 54], [0, 0, 72, 108], [0, 0, 36, 0]]


def test_no_rows_give_no_rows():
    assert load_schedule("us-social-security").apply(career([])).pia.empty


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"year": 2020}, "person a, year 2020: the year has two rows"),
        ({"earnings": [1, None]}, "person a, year 2021: earnings is empty"),
        ({"earnings": ["1", "much"]}, "year 2021: earnings is not a number"),
        ({"birth_year": [1990, 1980]}, "birth_year differs"),
        ({"birth_year": 2030}, "the age is not from 0 to 120"),
        ({"loan_amount": [5, 6]}, "loan_amount differs"),
        ({"loan_amount": -5}, "'loan_amount' holds -5"),
        ({"loan_year": None}, "loan_year is 0 for a borrower born in 1990"),
        ({"loan_year": 22}, "needs the calendar year"),
    ],
)
def test_faulty_careers_are_refused(change, message):
    frame = career([1, 2], loan_amount=5, loan_year=2020).assign(**change)
    with pytest.raises(SagaError, match=message):
        load_schedule("england-plan-5").apply(frame)


def test_a_missing_column_is_named():
    with pytest.raises(SagaError, match="needs the column 'loan_amount'"):
        load_schedule("england-plan-5").apply(career([1]))
    with pytest.raises(SagaError, match="no column 'earnings'; did you mean 'Earnings'"):
        load_schedule("paper").apply(career([1]).rename(columns={"earnings": "Earnings"}))


def test_a_python_function_joins_the_rules(write):
    def pot(previous_pot, earnings, age):
        return np.hypot(previous_pot, earnings) * (age < 34)

    schedule = load_schedule(write(HEAD + SAVINGS)).with_function("pot", pot)
    schedule = schedule.with_function("fee", lambda earnings: np.sqrt(earnings), "taxes")
    flows = schedule.flows(block([9, 0, 12]))
    assert flows.outlay.ravel().tolist() == [0, 0, 0, 7.5, 0, 0]
    assert schedule.apply(career([9, 16])).fee.tolist() == [3, 4]
    with pytest.raises(SagaError, match="pot: unknown name 'earning'"):
        schedule.with_function("pot", lambda earning: earning)
    with pytest.raises(SagaError, match="did you mean 'pot'"):
        schedule.with_function("pott", pot)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("{of: previous earnings}", "tax reads 'previous earnings'"),
        ("{of: earnings, when: {age: 30}}", "tax reads 'age'"),
        ("{of: earnings, best: 2}", "tax looks back"),
    ],
)
def test_one_years_earnings_are_refused_where_they_are_not_enough(write, rule, cause):
    with pytest.raises(SagaError, match=f"needs more than one year's earnings .{cause}"):
        load_schedule(write(f"{HEAD}taxes: {{tax: {rule}}}")).tax(1)


def test_a_simple_tax_may_use_the_names_of_the_calendar(write):
    text = "parameters: {age: 3}\namounts: {year: {of: 2}}\ntaxes: {alive: {of: age * year}}"
    schedule = load_schedule(write(HEAD + text))
    assert schedule.tax(1) == schedule.apply(career([1])).alive.item() == 6


def test_a_reform_keeps_a_series_up_to_its_first_date(write):
    text = """
parameters: {sum: {values: {2020: 100, 2023: 7}, uprate: prices}, flat: 1}
taxes: {a: {of: sum}, b: {of: flat}}
"""
    file = write(HEAD + INDICES + text)
    first = write("parameters: {sum: {values: {2022: 200}}, flat: {values: {2022: 2}}}", "first")
    second = write("indices: {prices: {growth: 0}}", "second")
    found = load_schedule(file, first).apply(career([0] * 4))
    assert found.a.tolist() == pytest.approx([100, 110, 200, 220])
    assert found.b.tolist() == [1, 1, 2, 2]
    frozen = load_schedule(file, write("parameters: {sum: {until: 2021}}", "freeze"))
    assert frozen.apply(career([0] * 5)).a.tolist() == pytest.approx([100, 110, 110, 7, 7])
    both = load_schedule(file, first, second)
    assert both.apply(career([0] * 4)).a.tolist() == pytest.approx([100, 100, 200, 200])
    assert both.changes(load_schedule(file)) == [
        "`sum` from 7 in 2023 to 200 in 2022",
        "`flat` from 1 to 1 in 2021, 2 in 2022",
        "`prices` changed",
    ]


@pytest.mark.parametrize(
    ("reform", "message"),
    [
        ("parameters: {threshold: 30000}", "threshold follows rpi, so a new amount needs its date"),
        ("parameters: {threshold: {uprate: rip}}", "'rip' is not among the indices; did you mean"),
        ("parameters: {threshold: {values: {2028: [1, 2], 2029: 3}}}", "2029 is given twice"),
        ("parameters: {threshold: {values: {soon: 1}}}", "parameters.threshold.values.soon"),
        ("parameters: {threshold: {values: {28: 1}}}", "28 is no year"),
        ("parameters: {threshold: {values: 5}}", "parameters.threshold.values"),
        ("indices: {prices: {growth: 2}}", "indices.prices.growth"),
        ("indices: {price: {values: {2020: 1}, growth: 0}}", "no rule uses it; did you mean"),
        ("amounts: {due: {of: balance}}", "depend on each other"),
        ("amounts: {due: {of: earnings at 30}}", "due: 'at' takes an index"),
        ("amounts: {due: {of: previous balanse}}", "did you mean 'balance'"),
        ("amounts: {due: {of: __import__('os')}}", "cannot read"),
        ("amounts: {due: {of: earnings / 0}}", "cannot read"),
        ("amounts: {due: {when: {agee: 3}}}", "due: unknown name 'agee'"),
        ("amounts: {balance: {of: 1}}", "used for two things"),
        ("loan: {years: age}", "loan.years: takes values that hold for a whole life"),
        (f"amounts: { ({f'a{k}': {'of': 1, 'best': 2} for k in range(11)}) }", "at most 10 rules"),
        ("extends: england-plan-2", "'extends' makes it a schedule"),
    ],
)
def test_a_faulty_reform_is_named_with_its_cause(write, reform, message):
    with pytest.raises(SagaError, match=f"file.yaml: .*{message}"):
        load_schedule("england-plan-5", write(reform))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("taxes: {tax: {of: 1 / earnings}}", "tax: gives no number"),
        ("parameters: {r: {values: {2020: 9}}}\ntaxes: {tax: {of: 1, rate: r}}", "write 0.09"),
        ("taxes: {tax: {of: 1, brackets: [{above: age}, {above: 31}]}}", "31 follows 31"),
    ],
)
def test_a_fault_that_shows_only_in_some_year_names_its_rule(write, text, message):
    with pytest.raises(SagaError, match=message):
        load_schedule(write(HEAD + text)).apply(career([1, 0]))


def test_the_manuals_examples_give_what_it_says(write):
    manual = (Path(__file__).parents[1] / "docs" / "rules.md").read_text("utf-8")
    python, yaml = (re.findall(f"```{x}\n(.*?)```", manual, re.DOTALL) for x in ("python", "yaml"))
    names = {}
    exec("".join(python), names)
    assert names["rows"][["aime", "pia", "monthly_benefit"]].iloc[-1].tolist() == [
        14358,
        4216.9,
        2951,
    ]
    repaid = names["loan"].apply(career([100, 100], loan_amount=502, loan_year=2020)).repayment
    assert repaid.tolist() == [2, 7]

    tax, dates, columns, pension, loan = yaml[:5]
    assert load_schedule(write(tax + "assumed_age: 40")).tax(22_000) == 2_000 + 2_200 - 500
    saved = load_schedule(write(HEAD + dates + pension)).apply(career([1_200, 0, 0], 2056))
    assert saved.annuity.tolist() == [0, 10, 10]
    owing = career([26_000, 26_000], 2012, student_debt=100)
    repaid = load_schedule(write(HEAD + columns + loan)).apply(owing).repayment
    assert repaid.tolist() == pytest.approx([90, 10.3])
