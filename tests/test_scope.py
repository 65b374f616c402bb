import numpy as np
import pandas as pd
import pytest

from saga.calibration.scope import Scope, Seen
from saga.forecasters.predictor import Block
from saga.panel.data import Panel


def marks(model, frame, odd, **arguments):
    """Whether the first person, changed by `odd`, is calibrated next year and in their sum."""
    first = frame["person_id"] == frame["person_id"].iloc[0]
    forecast = model.forecast(pd.concat([odd(frame[first]), frame[~first]]), horizon=1, **arguments)
    found = pd.concat([forecast.annual, forecast.lifetime]).set_index("person_id")["calibrated"]
    assert found.drop(frame["person_id"].iloc[0]).all()
    return set(found.loc[[frame["person_id"].iloc[0]]])


@pytest.mark.parametrize(
    ("odd", "expected"),
    [
        (lambda x: x, True),
        (lambda x: x.assign(earnings=2 * x["earnings"]), True),
        (lambda x: x.assign(birth_year=2000), False),
        (lambda x: x.assign(earnings=50 * x["earnings"]), False),
        (lambda x: x.assign(earnings=x["earnings"] / 200), False),
        (lambda x: x.assign(earnings=0.0), False),
        (lambda x: x.assign(school="unheard of"), False),
        (lambda x: x[x["year"] < 2010], False),
    ],
    ids=["usual", "well paid", "12 years old", "rich", "poor", "never paid", "new group", "left"],
)
def test_people_unlike_those_in_calibration_are_marked(model, simulate, odd, expected):
    seen_from_20 = simulate(12, 7).assign(birth_year=1980)
    assert marks(model, seen_from_20, odd, origin=2012) == {expected}


def test_a_sum_that_skips_simulated_years_is_not_calibrated(model, simulate):
    frame = simulate(12, 7).assign(birth_year=1975)
    for first_age, expected in [(41, True), (43, False)]:
        found = model.forecast(frame, horizon=5, config={"lifetime": {"first_age": first_age}})
        assert set(found.lifetime["calibrated"]) == {expected}


def heavy_tailed(people, rng):
    """Ages that thin out at both ends, and earnings with a power tail at both, or none."""
    earnings = np.exp(10 + rng.exponential(0.4, people) - rng.exponential(0.8, people))
    earnings = (earnings * (rng.random(people) > 0.03))[:, None]
    birth_year = rng.triangular(1955, 1980, 1995, people).astype(int)
    panel = Panel(pd.RangeIndex(people), birth_year, np.full(people, 2015), earnings >= 0, earnings)
    return Block(panel, panel)


@pytest.mark.parametrize("people", [300, 3000])
def test_nearly_all_exchangeable_people_are_within_the_scope(people):
    rng, horizons, shares = np.random.default_rng(0), np.array([1]), []
    for _ in range(20):
        block = heavy_tailed(people, rng)
        seen = Seen(block.people, Scope(oldest_age=100))
        seen.weigh(block, horizons, np.ones((people, 1), bool))
        shares.append(seen.scope().holds(heavy_tailed(20_000, rng), horizons, 100).mean())
        assert seen.scope().origin_ages[0] > 12
    assert np.mean(shares) > 0.998


def test_a_score_beyond_the_oldest_age_counts_in_no_cell():
    block = heavy_tailed(100, np.random.default_rng(0))
    seen = Seen(block.people, Scope(oldest_age=40))
    weights = seen.weigh(block, np.array([1, 5]), np.ones((100, 2), bool))
    assert (weights == (np.array([2016, 2020]) - block.people.birth_year[:, None] <= 40)).all()
