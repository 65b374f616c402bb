import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from saga.config import LifetimeConfig, PanelConfig
from saga.lives.inequality import Population
from saga.lives.sums import Lifetimes, interpolate
from saga.panel.reading.build import build_panel
from saga.study.tables.lifetime import distribution


def lifetimes(earnings_by_age, origin_age, last_age, rate):
    ages = np.array(list(earnings_by_age))
    frame = pd.DataFrame({"year": 1970 + ages, "earnings": earnings_by_age.values()})
    panel = build_panel(frame.assign(person_id=1, birth_year=1970), PanelConfig())
    config = LifetimeConfig(discount_rate=rate)
    return Lifetimes(panel, np.array([1970 + origin_age]), np.array([last_age]), config)


def test_constant_earnings_are_an_annuity_from_the_first_age():
    found = lifetimes(dict.fromkeys(range(17, 31), 100.0), 30, 64, 0.02)
    annuity = 100 * (1 - 1.02**-45) / (1 - 1 / 1.02)
    assert found.total(np.full((1, 40, 2), 100.0)) == pytest.approx(annuity)
    assert (found.first_age, found.filled_share) == (20, 0)


def test_gaps_are_interpolated_from_years_up_to_the_origin_alone():
    found = lifetimes({25: 10.0, 28: 40.0, 31: 1e9}, origin_age=29, last_age=32, rate=0)
    assert found.total(np.ones((1, 3, 1))) == 10 + 20 + 30 + 40 + 40 + 3
    assert (found.first_age, found.filled_share) == (25, 3 / 8)


@given(
    st.lists(st.floats(0, 1e6) | st.just(np.nan), min_size=1).filter(lambda x: np.isfinite(x).any())
)
def test_interpolation_matches_pandas(values):
    expected = pd.Series(values).interpolate(limit_direction="both")
    assert interpolate(np.array([values]))[0] == pytest.approx(expected, abs=1e-6)


def test_statistics_of_a_lognormal_match_the_closed_forms():
    values = np.exp(0.6 * stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000))
    population = Population(values[:, None], np.ones(len(values)))
    assert population.gini() == pytest.approx(2 * stats.norm.cdf(0.6 / 2**0.5) - 1, abs=1e-4)
    assert population.top_share(0.01) == pytest.approx(stats.norm.sf(2.3263 - 0.6), abs=1e-4)
    assert population.quantile(0.9) == pytest.approx(np.exp(0.6 * 1.28155), rel=1e-3)


@given(st.lists(st.tuples(st.floats(1, 1e6), st.integers(1, 5)), min_size=1))
def test_a_weight_counts_as_that_many_people(people):
    values, weights = map(np.array, zip(*people, strict=True))
    weighted = Population(values[:, None], weights)
    repeated = Population(values.repeat(weights)[:, None], np.ones(weights.sum()))
    assert weighted.gini() == pytest.approx(repeated.gini(), abs=1e-9)
    assert weighted.top_share(0.3) == pytest.approx(repeated.top_share(0.3))
    assert weighted.quantile(0.5) == repeated.quantile(0.5)


def test_inequality_includes_luck_when_everyone_has_the_same_prospects():
    totals = np.random.default_rng(0).exponential(size=(2000, 30))
    found = distribution(totals, np.ones(2000), seed=0)
    assert found["gini"]["value"] == pytest.approx(0.5, abs=0.005)
    assert found["mean"]["se"] == pytest.approx(2000**-0.5, rel=0.15)
