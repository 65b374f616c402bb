from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from saga.errors import SagaError
from saga.tax import load_schedule

SWEDEN = load_schedule("sweden-2022")
SWEDISH = ["paper", "sweden-2022"]
EXAMPLES = Path(__file__).parents[1] / "examples" / "reforms"
WAGES = st.floats(0, 3e6) | st.floats(0, 1e9)

# An invented country with a tapered allowance, a capped contribution and both kinds of credit.
RURITANIA = """
currency: crowns
year: 2030
parameters:
  full_allowance: {value: 12000, unit: crowns a year}
amounts:
  taxable: {of: earnings, minus: allowance}
  allowance: {of: full_allowance, minus: taper}
  taper: {of: earnings, brackets: [{above: 100000, rate: 0.5}]}
taxes:
  income_tax:
    of: taxable
    brackets: [{above: 0, rate: 0.2}, {above: 40000, rate: 0.4}]
    round: {to: 0.01, direction: half_up}
  contribution: {of: earnings, zero_below: 5000, rate: 0.1, at_most: 6000}
credits:
  personal: {of: 500, against: income_tax}
  work:
    of: earnings
    brackets: [{above: 0, rate: 0.3}, {above: 4000, rate: -0.1}]
    refundable: true
"""


@pytest.fixture
def write(tmp_path):
    def written(text, name="file"):
        (tmp_path / f"{name}.yaml").write_text(text, "utf-8")
        return tmp_path / f"{name}.yaml"

    return written


def test_oecd_average_worker():
    """OECD Taxing Wages 2023, Sweden; derived from its shares of a labour cost of 649,888."""
    parts = SWEDEN.components(494_513)
    fees = parts["pension_fee"] + parts["burial_fee"] + parts["public_service_fee"]
    assert SWEDEN.tax(494_513) - fees == 85_395
    assert parts["pension_fee"] == 34_600


@pytest.mark.parametrize(
    ("wage", "name", "expected"),
    [
        (494_513, "basic_allowance", 14_200),  # OECD Taxing Wages 2023, the floor
        (140_000, "basic_allowance", 37_200),  # the same, the peak
        (394_000, "temporary_credit", 1_192),  # Björn Lundén's worked example
        (20_499, "pension_fee", 0),  # the rest follow from the rules as written
        (20_500, "pension_fee", 1_400),
        (25_000, "pension_fee", 1_700),  # exactly 1,750 goes down
        (900_000, "pension_fee", 40_100),
        (554_900, "state_tax", 0),
        (555_000, "state_tax", 20),
        (600_000, "earned_income_credit", 33_292),
        (1_763_800, "earned_income_credit", 0),
    ],
)
def test_single_amounts(wage, name, expected):
    assert SWEDEN.amounts(wage)[name] == expected


@pytest.mark.parametrize(
    ("wage", "total", "tolerance"),
    [
        (24_000, 1_744, 3),
        (36_000, 2_695, 3),
        (120_000, 15_004, 3),
        (150_000, 20_696, 3),
        (180_000, 28_246, 16),
        (240_000, 44_041, 16),
        (300_000, 60_868, 16),
        (360_000, 78_584, 16),
        (480_000, 117_700, 3),
        (540_000, 137_425, 3),
        (600_000, 165_946, 3),
        (1_200_000, 497_333, 3),
        (2_400_000, 1_144_257, 3),
    ],
)
def test_agrees_with_an_independent_calculator(wage, total, tolerance):
    """inthevidual/skattesnurra for 2022, which rounds differently and has 1.813 for our 1.812."""
    assert SWEDEN.tax(wage) == pytest.approx(total, abs=tolerance)


def test_totals_under_the_rules_are_exact():
    wages = np.array([100, 200, 300, 400, 500, 700, 1000, 2000], np.float32) * 1000
    expected = [11_222, 33_525, 60_883, 90_797, 124_423, 219_825, 386_328, 934_250]
    assert SWEDEN.tax(wages).tolist() == expected


def test_rounding_matches_integer_arithmetic_at_every_wage():
    amounts = SWEDEN.amounts(np.arange(0, 5_000_000, 100))
    taxable = amounts["taxable_income"].astype(np.int64)
    assert (amounts["municipal_tax"] == taxable * 3224 // 10_000).all()
    assert (amounts["burial_fee"] == taxable * 261 // 100_000).all()
    assert (amounts["income_credit"] == (taxable - 40_000).clip(0, 200_000) * 75 // 10_000).all()


def test_the_papers_schedule():
    expected = [0, 0.324 * 485_800, 0.324 * 985_800 + 0.2 * 445_100]
    assert load_schedule("paper").tax([20_000, 500_000, 1_000_000]) == pytest.approx(expected)


@pytest.mark.parametrize("schedule", [*map(load_schedule, SWEDISH)], ids=SWEDISH)
@given(wage=WAGES)
def test_components_sum_to_a_tax_below_the_wage(schedule, wage):
    tax = schedule.tax(wage)
    assert sum(schedule.components(wage).values()) == pytest.approx(tax, rel=1e-12)
    assert 0 <= tax <= 0.56 * wage


@given(wage=WAGES, extra=st.floats(3_000, 1e6))
def test_a_raise_increases_both_tax_and_take_home_pay(wage, extra):
    assert 0 <= SWEDEN.tax(wage + extra) - SWEDEN.tax(wage) < extra


@given(wage=WAGES)
def test_credits_never_reduce_the_fees(wage):
    parts = SWEDEN.components(wage)
    assert SWEDEN.tax(wage) >= sum(parts[name] for name in parts if name.endswith("_fee"))


@pytest.mark.parametrize("name", SWEDISH)
def test_any_shape_and_layout(name):
    schedule = load_schedule(name)
    wages = np.random.default_rng(0).lognormal(13, 2, (7, 50, 60)).astype(np.float32).T
    wages[0, 0, :2] = np.nan, -5
    taxes = schedule.tax(wages)
    np.testing.assert_allclose(taxes, sum(schedule.components(wages).values()))
    np.testing.assert_equal(taxes[0, 0, :2], [np.nan, 0])
    assert (schedule.tax(1).shape, schedule.tax(np.ones((0, 3))).shape) == ((), (0, 3))


def test_another_country_needs_only_yaml(write):
    expected = {
        4_000: -1_200,  # the refundable credit is paid out
        13_000: 200 - 200 + 1_300 - 300,  # the other one stops at the income tax
        60_000: 8_000 + 3_200 - 500 + 6_000,
        110_000: 8_000 + 0.4 * 63_000 - 500 + 6_000,
    }
    taxes = load_schedule(write(RURITANIA)).tax(list(expected))
    assert taxes == pytest.approx(list(expected.values()))


def test_reforms_stack_in_order_and_through_include(write):
    rate = write("parameters: {state_rate: 0.25, state_threshold: 1}", "rate")
    threshold = write("parameters: {state_threshold: 600000}", "threshold")
    both = write("include: [rate.yaml, threshold.yaml]", "both")
    for reforms in [(rate, threshold), (both,)]:
        schedule = load_schedule("sweden-2022", *reforms)
        assert schedule.amounts(1_014_200)["state_tax"] == 100_000
        assert schedule.definition.parameters["state_rate"].source == ""


def test_a_reform_can_remove_a_rule(write):
    schedule = load_schedule("sweden-2022", write("credits: {temporary_credit: null}"))
    assert schedule.tax(250_000) - SWEDEN.tax(250_000) == 2_250


def test_a_reform_may_restate_the_present_or_only_end_the_rounding(write):
    same = load_schedule("sweden-2022", write("parameters: {state_rate: 0.2}"))
    assert same.tax(700_000) == 219_825
    exact = load_schedule("sweden-2022", write("round_earnings: null"))
    assert exact.amounts(500_050)["taxable_income"] == 500_050 - 14_200


def test_yes_and_grouped_digits_keep_their_meaning(write):
    gift = write("credits: {gift: {of: 1_000, refundable: yes}}")
    assert load_schedule("paper", gift).tax(0) == -1_000


def test_includes_are_limited_in_number_and_depth(write):
    files = [write("parameters: {state_rate: 0.3}", "0")]
    files += [write(f"include: {k}.yaml", str(k + 1)) for k in range(21)]
    deepest = load_schedule("paper", files[20])
    assert (deepest.parameters["state_rate"], list(deepest.files[1:])) == (0.3, files[:21])
    with pytest.raises(SagaError, match="include: nested past the limit of 20"):
        load_schedule("paper", files[21])
    assert load_schedule("paper", write(f"include: {['0.yaml'] * 100}"))
    with pytest.raises(SagaError, match="include: past the limit of 100"):
        load_schedule("paper", write(f"include: {['0.yaml'] * 101}"))


def test_the_example_reforms_do_what_they_say():
    top = load_schedule("sweden-2022", EXAMPLES / "top-bracket.yaml")
    assert (top.tax([764_200, 864_200]) - SWEDEN.tax([764_200, 864_200])).tolist() == [0, 5_000]
    low = load_schedule("sweden-2022", EXAMPLES / "low-wage-credit.yaml")
    credit = low.components([20_000, 150_000, 320_000])["low_wage_credit"]
    assert credit == pytest.approx([-1_000, -6_000, 0])


@pytest.mark.parametrize(
    ("reform", "message"),
    [
        ("paramters: {}", "did you mean 'parameters'"),
        ("parameters: {state_rat: 0.3}", "no rule uses it; did you mean 'state_rate'"),
        ("parameters: {state_rate: 25}", "write 0.25 for 25 percent"),
        ("parameters: {state_rate: 25%}", "parameters.state_rate.value"),
        ("taxes: {stat_tax: {rate: 0.5}}", "did you mean 'state_tax'"),
        ("taxes: {state_tax: {rates: 0.5}}", "taxes.state_tax: unknown key 'rates'; did you mean"),
        ("taxes: {state_tax: {of: taxable_incme}}", "did you mean 'taxable_income'"),
        ("taxes: {state_tax: {of: earnings + 1}}", "cannot read 'earnings \\+ 1'"),
        ("taxes: {state_tax: {rate: earnings}}", "'earnings' is not one"),
        ("taxes: {state_tax: {brackets: [{above: 2}, {above: 1}]}}", "must ascend"),
        ("taxes: {state_tax: null}", "pension_credit: 'state_tax' is not a tax"),
        ("taxes: {price_base: {of: earnings}}", "used for two things"),
        ("amounts: {basic_allowance: {of: taxable_income}}", "depend on each other"),
        ("credits: {gift: {of: 5}}", "needs 'against' or 'refundable: true'"),
        ("currency: EUR", "unknown key 'currency'"),
        ("include: file.yaml", "includes itself"),
        ("parameters: {state_rate: true}", "parameters.state_rate.value: takes a number"),
        ("parameters: {state_rate: yes}", "parameters.state_rate.value: .* valid number"),
        ("taxes: {state_tax: {rate: true}}", "taxes.state_tax.rate: cannot read"),
        ("taxes: {state_tax: {rate: yes}}", "state_tax: unknown name 'yes'"),
        ("round_earnings: {to: true}", "round_earnings.to: takes a number"),
        ("round_earnings: {to: 1e-320}", "round_earnings.to: .* greater than"),
        ("parameters: {state_threshold: 1e300}", "state_threshold.value: .* less than"),
        ("credits: {gift: {of: 1e12 * price_base, refundable: yes}}", "gift: .* passes the limit"),
        ("taxes: {state_tax: {at_least: price_base, at_most: 9}}", "48,300.* is above at_most"),
        ("taxes: {state_tax: {at_most: -1}}", r"at_least \(0\) is above at_most"),
        ("parameters: {state_rate: 0.3}\nparameters: {}", "line 2: the key 'parameters' repeats"),
        ("", "the reform is empty"),
        ("# parameters: {state_rate: 0.3}", "the reform is empty"),
        ("{parameters: {}, include: [], taxes: {state_tax: {}}}", "the reform is empty"),
    ],
)
def test_a_faulty_reform_is_named_with_its_cause(write, reform, message):
    with pytest.raises(SagaError, match=f"file.yaml: .*{message}"):
        load_schedule("sweden-2022", write(reform))


def test_a_faulty_schedule_is_refused(write):
    with pytest.raises(SagaError, match="did you mean 'sweden-2022'"):
        load_schedule("sweden2022")
    with pytest.raises(SagaError, match="currency: Field required"):
        load_schedule(write(RURITANIA.replace("currency: crowns", "")))
