"""The built-in pensions, loans and US tax, against published values and plain recalculation."""

import math
from fractions import Fraction
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import saga
from saga.errors import SagaError
from saga.tax import Careers, built_in, load_schedule

ROOT = Path(__file__).parents[1]
REFORMS = ROOT / "examples" / "reforms"
CASES = ROOT.parent / "shared" / "data" / "us_benefit_checks.csv"
US, SWEDEN, PLAN_5, PLAN_2 = (
    "us-social-security",
    "sweden-pension",
    "england-plan-5",
    "england-plan-2",
)

schedule = cache(load_schedule)


def life(born, first, earnings, **columns):
    years = first + np.arange(len(earnings))
    given = {"person_id": 1, "birth_year": born, "year": years, "earnings": earnings}
    return pd.DataFrame(given | columns)


def applied(rules, *given, **columns):
    return rules.apply(life(*given, **columns)).set_index("year")


@pytest.fixture
def reformed(tmp_path):
    def loaded(name, text):
        (tmp_path / "reform.yaml").write_text(text, "utf-8")
        return load_schedule(name, tmp_path / "reform.yaml")

    return loaded


@cache
def series(name):
    definition = schedule(US).definition
    values = (definition.indices | definition.parameters)[name].values
    return {year: Fraction(str(value)) for year, value in values.items()}


def nearest(amount, step=1):
    return math.floor(amount / step + Fraction(1, 2)) * step


@pytest.mark.skipif(not CASES.exists(), reason="needs the SSA's worked cases")
def test_the_ssas_cases_are_exact():
    cases = pd.read_csv(CASES).set_index("case")
    lives = (
        life(x.birth_year, x.first_earnings_year, [*map(float, x.earnings.split()), 0]).assign(
            person_id=x.Index, claim_age_months=x.claim_age_months
        )
        for x in cases.itertuples()
    )
    found = schedule(US).apply(pd.concat(lives)).groupby("person_id", sort=False).last()
    assert len(found) == 11
    names = {"year": "claim_year", "aime": "aime", "pia": "pia_at_claim"}
    for ours, theirs in (names | {"monthly_benefit": "monthly_benefit"}).items():
        published = cases[theirs].dropna()
        assert found[ours][published.index].tolist() == published.tolist()


def by_the_law(born, claim, earnings):
    """AIME, PIA and benefit in exact fractions, for earnings from age 22."""
    wages, cap, cola = series("wages"), series("taxable_maximum"), series("past_cola")
    indexed = [
        min(x, cap[year]) * wages[born + 60] / wages[min(year, born + 60)]
        for year, x in enumerate(earnings, born + 22)
    ]
    aime = sum(sorted(indexed)[-35:]) // 420
    low, high = (min(aime, nearest(x * wages[born + 60] / wages[1977])) for x in (180, 1085))
    dimes = (90 * low + 32 * (high - low) + 15 * (aime - high)) // 10
    for year in range(born + 62, born + claim):
        dimes = math.floor(dimes * (1 + cola[year]))
    early = 792 + 2 * max(born - 1954, 0) - 12 * claim
    cut = Fraction(5, 900) * min(early, 36) + Fraction(5, 1200) * max(early - 36, 0)
    factor = 1 - (cut if early > 0 else Fraction(2, 300) * early)
    return [aime, dimes / 10, dimes * factor // 10, dimes * factor // 10 * 12]


def test_the_us_benefit_equals_the_law_in_exact_fractions():
    random, lives, expected = np.random.default_rng(0), [], []
    for k, (born, claim) in enumerate(product(range(1943, 1957), range(62, 71))):
        wages = [float(series("wages")[min(born + age, 2024)]) for age in range(22, claim)]
        earnings = (wages * random.uniform(0.3, 1, len(wages)) * random.uniform(0.2, 3)).astype(int)
        columns = {"person_id": k, "claim_age_months": 12 * claim}
        lives.append(life(born, born + 22, [*earnings, 0], **columns))
        expected.append(by_the_law(born, claim, earnings.tolist()))
    found = schedule(US).apply(pd.concat(lives)).groupby("person_id").last()
    assert found[["aime", "pia", "monthly_benefit", "annual_benefit"]].values.tolist() == expected


def test_the_maximum_earner_of_2026():
    """SSA's table: born in 1964, at the maximum from 22, claiming at 62 and a month."""
    row = applied(schedule(US), 1964, 1986, [1e6] * 40 + [0], claim_age_months=745).loc[2026]
    assert (row.aime, row.pia, row.monthly_benefit) == (14_358, 4_216.90, 2_969)
    assert (row.bend_point_1, row.bend_point_2) == (1_286, 7_749)


def test_claiming_ages_and_eligibility():
    factors = applied(schedule(US), 1960, 2022, [0] * 9, claim_age_months=840).claim_factor
    assert factors[[2022, 2027, 2030]].tolist() == pytest.approx([0.7, 1, 1.24])
    enough, short = ([50_000] * years + [0] * (50 - years) for years in (10, 9))
    paid = applied(schedule(US), 1960, 1980, enough)
    assert paid.monthly_benefit.gt(0).idxmax() == 2022
    assert paid.annual_benefit.gt(0).idxmax() == 2027
    assert not applied(schedule(US), 1960, 1980, short).monthly_benefit.any()


def test_the_maximum_and_the_quarter_follow_their_formulas(reformed):
    wages, cap, quarter = series("wages"), series("taxable_maximum"), series("quarter_of_coverage")
    for year in range(1995, 2027):
        due = max(nearest(60_600 * wages[year - 2] / wages[1992], 300), cap[year - 1])
        assert cap[year] == (due if series("past_cola")[year - 1] else cap[year - 1])
    for year in range(1979, 2027):
        due = nearest(250 * wages[year - 2] / wages[1976], 10)
        assert quarter[year] == max(due, quarter[year - 1])
    later = reformed(US, "indices: {wages: {values: {2025: [72000, 60000, 80000]}}}")
    projected = applied(later, 1990, 2027, [1e6] * 3).taxable_earnings
    expected = [nearest(60_600 * x / wages[1992], 300) for x in (72_000, 72_000, 80_000)]
    assert projected.tolist() == expected


def test_the_payroll_tax_of_each_side():
    taxes = applied(schedule(US), 1950, 1974, [10_000] * 40).loc[[1974, 1980, 1989, 2011, 2013]]
    assert taxes.employer_tax.tolist() == pytest.approx([495, 508, 606, 620, 620])
    assert taxes.employee_tax.tolist() == pytest.approx([495, 508, 606, 420, 620])


def test_us_federal_tax_agrees_with_tax_calculator_and_the_irs():
    federal = schedule("us-federal-2022")
    found = federal.amounts([30_000, 60_000, 460_000])
    own = sum(found[f"{x}_tax"] for x in ("social_security", "medicare", "additional_medicare"))
    assert found["income_tax"].tolist() == [1_840.50, 5_968, 130_220.50]
    assert own + found["employer_payroll_tax"] == pytest.approx([4_590, 9_180, 33_908], abs=1e-9)
    assert federal.tax(30_000) == 1_840.50 + 4_590 / 2
    edges = np.array([10_275, 41_775, 89_075, 170_050, 215_950, 539_900]) + 12_950
    irs = [1_027.50, 4_807.50, 15_213.50, 34_647.50, 49_335.50, 162_718]
    assert federal.amounts(edges)["income_tax"].tolist() == irs
    credit = federal.amounts([5_000, 8_000, 12_000, 16_481])["eitc"]
    assert credit.tolist() == [382.50, 560, 342.74, 0]
    by_age = applied(federal, 1960, 1984, [5_000] * 42).eitc
    assert by_age[by_age > 0].index[[0, -1]].tolist() == [1960 + 25, 1960 + 64]


def test_swedish_pension_rights():
    rights = applied(schedule(SWEDEN), 1980, 2026, [1_500_000]).iloc[0]
    assert rights[["pension_base", "income_right", "premium_right"]].tolist() == [
        625_500,
        100_080,
        15_637,
    ]
    bases = [
        applied(schedule(SWEDEN), 1980, 2022, [x]).pension_base.item() for x in (20_400, 20_500)
    ]
    assert bases == [0, 20_500 - 1_400]


@pytest.mark.parametrize(
    ("age", "before", "gain", "after"),
    [(44, 2_675_318, 1.00051328736809, 2_776_073), (66, 4_979_557, 1.00401574578772, 5_098_754)],
)
def test_a_year_of_the_agencys_workbook(reformed, age, before, gain, after):
    reform = f"""
indices: {{wages: {{growth: 0}}}}
parameters: {{inheritance_gain: {gain}}}
amounts: {{income_balance: {{when: {{year: 2027}}, otherwise: {before}}}}}
"""
    found = applied(reformed(SWEDEN, reform), 2027 - age, 2026, [1_500_000, 0])
    assert found.income_balance.tolist() == [before, after]


def test_swedish_divisors_and_gains_come_from_the_life_table():
    table = pd.read_csv(Path(saga.__file__).parent / "lives/data/sweden-2022.csv", skiprows=1)
    survivors = sum(
        share * np.r_[1, np.cumprod(1 - table.qx[table.sex == sex]), 0]
        for sex, share in (("men", 0.5145), ("women", 0.4855))
    )
    given, months = schedule(SWEDEN).definition.parameters, np.arange(720) / 12
    for name, norm in (("income_divisor", 1.016), ("premium_divisor", 1.0165)):
        for age, divisor in given[name].values.items():
            living = np.interp(age + months, np.arange(len(survivors)), survivors) / survivors[age]
            assert divisor == round((living * norm**-months).sum() / 12, 2)
    assert [given["income_divisor"].values[x] for x in (65, 67, 70)] == [17.26, 16.07, 14.28]
    for age, gain in given["inheritance_gain"].values.items():
        assert gain == pytest.approx(survivors[age - 1] / survivors[age], abs=1e-6)


def test_the_swedish_pension_is_capital_over_the_divisor_and_then_indexed():
    found = applied(schedule(SWEDEN), 1980, 2005, [400_000] * 40 + [0] * 5)
    assert found.income_pension.gt(0).idxmax() == 2047
    assert found.income_pension[2047] == pytest.approx(found.income_capital[2047] / 16.07)
    assert found.income_pension[2048] == pytest.approx(found.income_pension[2047] * 1.036 / 1.016)
    growth = found.premium_pension[2048] / found.premium_pension[2047]
    assert growth == pytest.approx(1.02 * 1.017 / 1.0165)


def test_repayments_by_the_year_and_by_payroll(reformed):
    loan = {"loan_amount": 40_000, "loan_year": 2022}
    annual = applied(schedule(PLAN_2), 2000, 2022, [28_800], **loan)
    assert annual.repayment.item() == pytest.approx(135.45, abs=1e-9)
    payroll = """
amounts:
  monthly_threshold: {of: threshold / 12, round: {direction: down}}
  monthly: {of: earnings / 12, minus: monthly_threshold, rate: 0.09, round: {direction: down}}
loan: {due: 12 * monthly}
"""
    row = applied(reformed(PLAN_2, payroll), 2000, 2022, [28_800], **loan).iloc[0]
    assert (row.monthly_threshold, row.monthly, row.repayment) == (2_274, 11, 132)


def test_plan_2_interest_rises_with_earnings_up_to_its_cap():
    loan = {"loan_amount": 40_000, "loan_year": 2024}
    for earnings, margin in (
        (28_470, 0),
        ((28_470 + 51_245) / 2, 0.015),
        (51_245, 0.03),
        (1e5, 0.03),
    ):
        found = applied(schedule(PLAN_2), 2000, 2024, [0, earnings, 60_000], **loan)
        assert found.interest[2025] == pytest.approx(40_000 * (0.0413 + margin), abs=4)
        assert found.interest_rate[2026] == 0.06


@pytest.mark.parametrize(
    ("name", "term", "threshold"), [(PLAN_5, 40, 25_000), (PLAN_2, 30, 29_385)]
)
def test_thresholds_and_terms(name, term, threshold):
    found = applied(
        schedule(name), 2000, 2026, [50_000] + [0] * 50, loan_amount=1e5, loan_year=2026
    )
    assert found.repayment[2026] == pytest.approx(0.09 * (50_000 - threshold))
    assert found.index[found.write_off > 0].tolist() == [2026 + term - 1]


@pytest.mark.parametrize("name", [PLAN_5, PLAN_2])
def test_every_loans_account_balances(name):
    random, shape = np.random.default_rng(0), (500, 65)
    person, years = np.indices(shape) + np.array([0, 2015])[:, None, None]
    amount = random.uniform(-2e4, 2e5, (500, 1)).clip(0)
    start, death = random.integers(2015, 2036, (500, 1)), random.integers(2030, 2120, (500, 1))
    earnings = random.lognormal(11, 1, (500, 1)) * random.lognormal(0, 0.5, shape)
    columns = {"person_id": person, "year": years, "earnings": earnings, "alive": years < death}
    columns |= {"birth_year": 1995, "loan_amount": amount, "loan_year": start}
    frame = pd.DataFrame({key: np.broadcast_to(x, shape).ravel() for key, x in columns.items()})
    found = schedule(name).apply(frame)[
        ["lending", "interest", "repayment", "write_off", "balance"]
    ]
    lent, interest, repaid, lost, balance = found.to_numpy().T.reshape(5, *shape)
    np.testing.assert_allclose(balance, (lent + interest - repaid - lost).cumsum(axis=1), atol=1e-6)
    np.testing.assert_equal(lent.sum(axis=1, keepdims=True), amount * (start < death))
    assert (found.to_numpy() >= 0).all()
    assert (repaid <= 0.09 * earnings * (years < death)).all()
    assert not balance[:, -1].any()
    assert set(np.count_nonzero(lost, axis=1)[amount[:, 0] > 0]) == {0, 1}


def people(paths=3):
    random = np.random.default_rng(0)
    born, last = random.integers(1955, 2005, 6), random.integers(40, 105, (6, paths))
    earnings = random.lognormal(11, 1, (6, 45, paths)) * (random.random((6, 45, paths)) > 0.1)
    earnings *= np.arange(20, 65)[:, None] <= last[:, None]
    columns = {
        "loan_amount": np.arange(6) * 2e4,
        "loan_year": np.add(born, [22, 18, 22, 30, 50, 22]),
    }
    return Careers(earnings, 20, born, last, columns, 2022)


@pytest.mark.parametrize(("name", "paths"), [*product(built_in(), [2]), (US, 33)])
def test_blocks_of_paths_agree_with_long_careers(name, paths, monkeypatch):
    monkeypatch.setattr("saga.tax.flows.LANES", 3 * paths)
    rules, careers = schedule(name), people(paths)
    flows = rules.flows(careers)
    person, column, path = np.indices(flows.revenue.shape).reshape(3, -1)
    age = flows.ages[column]
    frame = pd.DataFrame({name: x[person] for name, x in careers.columns.items()}).assign(
        person_id=person,
        path=path,
        age=age,
        year=careers.birth_year[person] + age,
        earnings=np.pad(careers.earnings, [(0, 0), (20, 60), (0, 0)])[person, age, path],
        alive=age <= careers.last_alive[person, path],
    )
    found, given, real = rules.apply(frame, price_year=2022), rules.definition, 1
    if rules.nominal:
        prices, last = given.indices["prices"], max(given.indices["prices"].values)
        dates = frame.year.clip(min(prices.values), last)
        level = dates.map(prices.values) * (1 + prices.growth) ** (frame.year - dates)
        real = prices.values[rules.year] / level
    roles = {"outlay": [*given.benefits], "revenue": [*given.taxes]}
    if given.loan:
        roles = {"outlay": ["lending"], "revenue": ["repayment"]}
        np.testing.assert_allclose(flows.loan.write_off.ravel(), found.write_off * real, 1e-6, 1e-6)
    expected = {role: found[names].sum(axis=1) * real for role, names in roles.items()}
    if name == "sweden-2022":
        expected["revenue"] = rules.tax(frame.earnings)
    elif given.credits:
        expected["revenue"] -= found.eitc
    for role, amounts in expected.items():
        np.testing.assert_allclose(getattr(flows, role).ravel(), amounts, 1e-6, 1e-6)
    assert flows.revenue.sum() > 0


@pytest.mark.parametrize("name", [US, SWEDEN, PLAN_5, PLAN_2, "us-federal-2022"])
def test_a_reform_that_changes_nothing_changes_nothing(name, reformed):
    same = reformed(name, f"description: As it is.\nparameters: {schedule(name).parameters}")
    before, after = schedule(name).flows(people()), same.flows(people())
    np.testing.assert_equal((before.revenue, before.outlay), (after.revenue, after.outlay))
    assert same.changes(schedule(name)) == []


@pytest.mark.parametrize(
    ("name", "file", "role", "sign", "first_year"),
    [
        (US, "raise-taxable-maximum", "revenue", 1, 2028),
        ("us-federal-2022", "larger-eitc", "revenue", -1, 0),
        (SWEDEN, "later-pension", "outlay", None, 1970 + 67),
        (PLAN_5, "plan-5-higher-threshold", "revenue", None, 2028),
        (PLAN_2, "plan-2-no-margin", "revenue", -1, 2027),
    ],
)
def test_the_example_reforms_start_when_they_say(name, file, role, sign, first_year):
    careers = people(20)
    before, after = (
        x.flows(careers) for x in (schedule(name), schedule(name, REFORMS / f"{file}.yaml"))
    )
    change = getattr(after, role) - getattr(before, role)
    assert change.any()
    assert not change[careers.birth_year[:, None] + before.ages < first_year].any()
    assert sign is None or (sign * change >= 0).all()


def test_a_schedule_can_give_everyone_a_loan():
    rules, careers = load_schedule(ROOT / "examples" / "graduates.yaml"), people()
    assert rules.columns == {"loan_amount": False, "loan_year": False}
    bare = Careers(careers.earnings, 20, careers.birth_year, price_year=2026)
    np.testing.assert_allclose(rules.flows(bare).loan.lending[:, 25 - 20], 42_800, 1e-6)


@pytest.mark.parametrize(("name", "kind"), [(US, "pension"), (PLAN_5, "loan")])
def test_a_pension_or_loan_is_no_tax_on_one_year(name, kind):
    with pytest.raises(SagaError, match=f"{name} needs more .*it is a {kind}"):
        schedule(name).tax(1)
