from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from saga.errors import SagaError
from saga.lives import FORECAST, OBSERVED, Lives
from saga.lives.growth import Growth
from saga.lives.population import NUMBERS, Bins, Population, Sample, Tally, metrics, pooled_paths
from saga.lives.population.table import suppressed
from saga.noise import person_keys

MEAN = {"mean": metrics.mean("x")}


def sample(x, weight=None, labels=None, **numbers):
    keys = person_keys(pd.RangeIndex(len(x)), 0)
    numbers = {name: np.column_stack([v]) for name, v in (numbers | {"x": x}).items()}
    return Sample(keys, np.ones(len(x)) if weight is None else weight, numbers, labels or {})


def lives(people=120, paths=3):
    """Ages 30 to 34, observed to 2020. A tenth are outside the population, and some die."""
    rng = np.random.default_rng(0)
    birth_year, present = rng.integers(1988, 1991, people), np.arange(people) % 10 > 0
    alive = (rng.random((people, 5, paths)) < 0.95).cumprod(axis=1).astype(bool)
    return Lives(
        ids=pd.RangeIndex(people),
        birth_year=birth_year,
        in_population=present,
        weight=rng.uniform(1, 3, people) * present,
        labels={"sex": rng.choice(["f", "m"], people).astype(object)},
        earnings=(rng.lognormal(3, 0.5, alive.shape) * alive).astype(np.float32),
        source=np.where(birth_year[:, None] + np.arange(30, 35) > 2020, FORECAST, OBSERVED),
        alive=alive,
        first_age=30,
        discount_rate=0.0,
    )


def measure(block):
    return {"x": block.present_value(), "pay": block.earnings, "one": np.ones(block.alive.shape)}


def test_statistics_match_their_definitions():
    rng = np.random.default_rng(0)
    x, y, weight = rng.lognormal(size=(200, 2)), rng.random((200, 2)), rng.integers(1, 5, 200)
    chosen = MEAN | {
        "p90": metrics.quantile("x", 0.9),
        "gini": metrics.gini("x"),
        "top": metrics.top_share("x", 0.1),
        "totals": metrics.ratio("y", "x"),
        "people": metrics.ratio("y", "x", of="people"),
    }
    found = sample(x, weight.astype(float), y=y).estimate(chosen)
    x, y = (v.repeat(10 * weight, axis=0) for v in (x, y))
    expected = [
        x.mean(axis=0),
        np.quantile(x, 0.9, axis=0, method="inverted_cdf"),
        abs(x[::10, None] - x[::10]).mean(axis=(0, 1)) / (2 * x.mean(axis=0)),
        100 * np.sort(x, axis=0)[-len(x) // 10 :].sum(axis=0) / x.sum(axis=0),
        y.sum(axis=0) / x.sum(axis=0),
        (y / x).mean(axis=0),
    ]
    assert found["value"].tolist() == pytest.approx(np.mean(expected, axis=1))


def test_ties_share_their_bins_whatever_their_order():
    x = np.repeat([0.0, 1.0], [60, 40])
    table = sample(x, y=np.arange(100.0)).estimate({"y": metrics.mean("y")}, bins=Bins("x", 4))
    assert table["value"].tolist() == pytest.approx([29.5, 29.5, 0.4 * 29.5 + 0.6 * 79.5, 79.5])
    assert table["n"].tolist() == [25] * 4


def test_inequality_from_luck_alone_is_kept():
    lucky = np.arange(200) % 2
    table = sample(np.column_stack([lucky, 1 - lucky])).estimate(MEAN | {"g": metrics.gini("x")})
    assert table["value"].tolist() == pytest.approx([0.5, 0.5])
    assert table.loc[0, "se"] == pytest.approx(0, abs=1e-9)


def test_sampling_error_and_spread_measure_different_things():
    people = np.random.default_rng(0).normal(100, 10, 400)
    mean = sample(np.column_stack([people - 10, people + 10])).estimate(MEAN).loc[0]
    assert mean["se"] == pytest.approx(10 / np.sqrt(400), rel=0.2)
    assert mean["draw_q0.95"] - mean["draw_q0.05"] == pytest.approx(18)


def test_a_bin_without_earnings_takes_no_rounding_error_for_its_base():
    for people in range(100, 400, 30):
        found = sample(np.arange(people) // (people // 10) * 1e6, y=np.full(people, 5))
        table = found.estimate({"rate": metrics.ratio("y", "x")}, bins=Bins("x"))
        assert table["value"].isna().tolist() == [True, *[False] * 9]
        assert table.loc[0, "note"] == "no earnings in some draws"


def test_small_groups_and_thin_tails_are_hidden():
    labels = {"g": np.repeat(["a", "b", "c"], [3, 120, 150])}
    found = sample(np.arange(273.0), labels=labels)
    table = found.estimate(MEAN | {"p99": metrics.quantile("x", 0.99)}, by=["g"])
    assert table["value"].notna().tolist() == [False, False, True, False, False, False]
    assert table["n"].isna().tolist() == [True, True, False] * 2
    assert table.loc[5, "note"] == "rests on fewer than 10 people"
    binned = found.estimate(MEAN, by=["g"], bins=Bins("x"))
    assert set(binned.dropna(subset=NUMBERS, how="all")["g"]) == {"c"}


def test_a_small_cell_cannot_be_recovered_from_a_total():
    def hidden(cells, people):
        return np.flatnonzero(suppressed(pd.DataFrame(cells), np.array(people)) != "").tolist()

    assert hidden({"k": range(4)}, [30, 12, 30, 3]) == [1, 3]
    assert hidden({"k": range(4)}, [30, 12, 7, 3]) == [2, 3]
    assert hidden({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}, [3, 20, 30, 40]) == [0, 1, 2, 3]


@pytest.mark.parametrize("size", [7, 120])
def test_streamed_totals_are_those_of_the_living_population(size):
    whole = lives()
    blocks = [whole.take(slice(k, k + size)) for k in range(0, 120, size)]
    tally = Tally.of(blocks, measure, 0, ["sex"])
    assert (len(tally.sample), tally.outside) == (108, 12)
    long = pd.DataFrame(
        {
            "sex": whole.labels["sex"].repeat(5),
            "year": whole.years.ravel(),
            "pay": (whole.weight[:, None] * whole.earnings.mean(axis=2)).ravel(),
            "one": (whole.weight[:, None] * whole.alive.mean(axis=2)).ravel(),
        }
    )
    totals = {name: metrics.total(name) for name in ("pay", "one")}
    for by in ([], ["sex"]):
        table = tally.profiles["year"].estimate(totals, by).set_index(["metric", *by, "year"])
        table = table.sort_index()
        for name in totals:
            expected = long.groupby([*by, "year"])[name].sum()
            assert table.loc[name, "value"].to_dict() == pytest.approx(expected.to_dict())


def test_a_profile_has_the_errors_of_the_same_numbers_kept_by_person():
    def both(block):
        return {"x": block.earnings[:, 4], "pay": block.earnings}

    tally = Tally.of([lives()], both, 0, ["sex"], Growth(0.01, 2020))
    for metric in (metrics.mean, metrics.total):
        kept = tally.sample.estimate({"m": metric("x")}, ["sex"])
        streamed = tally.profiles["age"].estimate({"m": metric("pay")}, ["sex"]).query("age == 34")
        streamed = streamed.drop(columns="age").reset_index(drop=True)
        pd.testing.assert_frame_equal(streamed, kept, rtol=1e-5)


def test_growth_compounds_from_the_last_known_wage_level():
    whole = replace(lives(), birth_year=np.full(120, 1990))
    whole = replace(whole, source=np.where(whole.years > 2020, FORECAST, OBSERVED))
    _, faster = Growth(0.02, 2022).variants(whole)
    expected = (1.025 / 1.02) ** np.array([0, 0, 0, 1, 2])
    np.testing.assert_allclose(faster.earnings, whole.earnings * expected[:, None], rtol=1e-6)


def test_too_few_people_are_refused_and_many_need_few_paths():
    with pytest.raises(SagaError, match="at least 10 people"):
        Tally.of([lives(10)], measure, 0)
    assert [pooled_paths(n, 500, False) for n in (5_000, 80_000, 2_100_000)] == [500, 100, 4]


def test_statistics_of_a_lognormal_match_the_closed_forms():
    values = np.exp(0.6 * stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000))
    found = Population.of(np.ones(len(values)), x=values[:, None])
    assert found.gini("x") == pytest.approx(2 * stats.norm.cdf(0.6 / 2**0.5) - 1, abs=1e-4)
    assert found.top_share("x", 0.01) == pytest.approx(stats.norm.sf(2.3263 - 0.6), abs=1e-4)
    assert found.quantile("x", 0.9) == pytest.approx(np.exp(0.6 * 1.28155), rel=1e-3)


@given(st.lists(st.tuples(st.floats(1, 1e6), st.integers(1, 5)), min_size=1))
def test_a_weight_counts_as_that_many_people(people):
    values, weights = map(np.array, zip(*people, strict=True))
    weighted = Population.of(weights, x=values[:, None])
    repeated = Population.of(np.ones(weights.sum()), x=values.repeat(weights)[:, None])
    assert weighted.gini("x") == pytest.approx(repeated.gini("x"), abs=1e-9)
    assert weighted.top_share("x", 0.3) == pytest.approx(repeated.top_share("x", 0.3))
    assert weighted.quantile("x", 0.5) == repeated.quantile("x", 0.5)
