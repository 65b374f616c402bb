import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from saga import SagaError
from saga.conformal.draws import quantiles
from saga.conformal.scores import SCORES, PaperScore, RankScore
from saga.conformal.thresholds import (
    LEAST_IN_GROUP,
    LEVELS,
    Thresholds,
    conformal_threshold,
    quintile,
    quintile_edges,
)


@pytest.mark.parametrize(
    ("count", "level", "expected"),
    [(8, 0.9, np.inf), (9, 0.9, 9), (99, 1 - 0.45, 55), (0, 0.5, np.inf)],
)
def test_threshold_has_the_exact_rank(count, level, expected):
    assert conformal_threshold(np.arange(count, 0, -1.0), level) == expected


@given(st.integers(1, 400), st.integers(1, 99), st.floats(0.001, 1e6))
def test_equal_weights_give_the_rank_of_integer_arithmetic(count, percent, weight):
    rank = -(-(count + 1) * percent // 100)
    found = conformal_threshold(np.arange(1.0, count + 1), percent / 100, np.full(count, weight))
    assert found == (rank if rank <= count else np.inf)


def test_weights_shift_the_threshold_to_the_population():
    scores = np.linspace(0, 1, 20_000)
    assert conformal_threshold(scores, 0.81, weights=scores) == pytest.approx(0.9, abs=0.001)


def test_a_nan_score_is_an_error():
    with pytest.raises(SagaError, match="NaN"):
        conformal_threshold(np.array([1.0, np.nan]), 0.5)


def zero_heavy(people, rng, spread=1.0):
    """Stratified draws from each person's distribution, and one outcome each."""
    p_zero = rng.uniform(0, 0.4, (people, 1))
    levels = np.c_[(np.arange(200) + rng.random((people, 1))) / 200, rng.random(people)]
    normal = stats.norm.ppf(((levels - p_zero) / (1 - p_zero)).clip(1e-9))
    normal[:, :-1] *= spread
    values = np.exp(10 + normal) * (levels > p_zero)
    return values[:, :-1], values[:, -1]


def coverage(kind, level, spread):
    rng = np.random.default_rng(0)
    draws, outcome = zero_heavy(10_000, rng, spread)
    threshold = conformal_threshold(kind(draws).of(outcome, level), level)
    draws, outcome = zero_heavy(10_000, rng, spread)
    lower, upper = kind(draws).interval(np.array(threshold), level)
    return np.mean((lower <= outcome) & (outcome <= upper))


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("spread", [0.5, 1.0, 2.0])
def test_rank_score_covers_at_the_nominal_rate_despite_zeros_and_a_wrong_model(level, spread):
    error = np.sqrt(2 * level * (1 - level) / 10_000)
    assert coverage(RankScore, level, spread) == pytest.approx(level, abs=3 * error)


def test_the_papers_score_ties_at_zero_and_over_covers():
    assert coverage(PaperScore, 0.8, 1.0) > 0.85


@given(st.sampled_from(list(SCORES)), st.sampled_from(LEVELS), st.integers(0, 10**6))
def test_an_interval_holds_exactly_the_outcomes_within_its_threshold(name, level, seed):
    draws, outcome = zero_heavy(50, np.random.default_rng(seed), spread=0.4)
    score = SCORES[name](draws)
    values = score.of(outcome, level)
    threshold = np.quantile(values, 0.7, method="higher") + 1e-7
    lower, upper = score.interval(np.array(threshold), level)
    assert (((lower <= outcome) & (outcome <= upper)) == (values <= threshold)).all()


def test_unforeseen_zeros_leave_the_interval_bounded():
    score = RankScore(np.tile(np.linspace(10, 20, 50), (100, 1)))
    threshold = conformal_threshold(score.of(np.repeat([0, 15.0], [20, 80]), 0.9), 0.9)
    lower, upper = score.interval(np.array(threshold), 0.9)
    assert (lower[0], upper[0]) == pytest.approx((0, 40))


def test_a_shrunk_interval_never_has_negative_width():
    lower, upper = PaperScore(np.exp(np.linspace(10, 10.2, 50))[None]).interval(np.array(-0.5), 0.9)
    assert lower == pytest.approx(np.exp(10.1))
    assert upper >= lower


@pytest.mark.parametrize("kind", SCORES.values())
def test_a_certain_zero_is_covered_by_zero_to_zero(kind):
    score = kind(np.zeros((1, 50)))
    assert score.of(np.zeros(1), 0.9) <= score.neutral(0.9)
    assert score.interval(np.array(score.neutral(0.9)), 0.9) == (0, 0)


def test_quantiles_match_numpy_and_invent_no_earnings_inside_the_zeros():
    draws = np.sort(np.random.default_rng(0).lognormal(size=(4, 37)))
    levels = (0.001, 0.1, 0.5, 0.9, 0.999)
    assert quantiles(draws, levels) == pytest.approx(np.quantile(draws, levels, 1, method="hazen"))
    assert quantiles(np.array([[0, 0, 9.0, 9.0]]), (0.5,)) == 0


def test_equal_incomes_share_a_quintile():
    income = np.r_[np.zeros(400), np.arange(1, 601)]
    fifths = quintile(income, quintile_edges(income))
    assert set(fifths[:400]) == {1}
    assert set(fifths[400:]) == {3, 4, 5}


def sample(sizes, rng):
    """`sizes` maps a group to its people and their spread. The poorest tenth's is doubled."""
    people, spread = np.array(list(sizes.values())).T
    groups = np.fromiter(sizes, object).repeat(people)
    income = rng.random(len(groups))
    scores = rng.exponential(spread.repeat(people) * (1 + (income < 0.1)))
    return scores[:, None].repeat(4, 1), np.ones(len(groups)), groups, income


def test_a_rare_group_gets_its_own_thresholds_and_a_rarer_one_the_marked_pooled_ones():
    sizes = {("a",): (1900, 1), ("b",): (80, 2), ("few",): (15, 3), ("rare",): (5, 3)}
    scores, *about = sample(sizes, np.random.default_rng(0))
    fitted = Thresholds.fit(scores, *about)
    values, basis, calibrated = fitted.lookup(np.fromiter([*sizes, ("new",)], object), np.ones(5))
    assert basis.tolist() == ["group and quintile", "group", "pooled", "pooled", "pooled"]
    assert calibrated.tolist() == [True, True, False, False, False]
    assert values[1, 2] == pytest.approx(np.sort(scores[1900:1980, 0])[72], abs=0.01)
    assert values[2:, 2] == pytest.approx(np.sort(scores[:, 0])[1800], abs=0.01)
    assert "rare" not in fitted.model_dump_json()


MIXED = {
    ("f", "a"): (900, 1),
    ("f", "b"): (330, 2),
    ("f", "c"): (12, 4),
    ("f", "d"): (12, 3),
    ("m", "a"): (80, 2),
    ("m", "c"): (10, 5),
    ("x", "a"): (11, 6),
    ("x", "rare"): (4, 9),
}


@given(st.integers(0, 10**6))
def test_each_score_counts_in_just_the_cell_where_its_person_is_looked_up(seed):
    rng = np.random.default_rng(seed)
    sizes = {group: (rng.integers(1, 2 * n), spread) for group, (n, spread) in MIXED.items()}
    scores, weights, groups, income = sample(sizes, rng)
    values, _, calibrated = Thresholds.fit(scores, weights, groups, income).lookup(groups, income)
    for cell in np.unique(values[calibrated], axis=0):
        own = np.sort(scores[calibrated & (values == cell).all(axis=1), 0])
        exact = own[[-(-(len(own) + 1) * percent // 100) - 1 for percent in (50, 80, 90, 95)]]
        assert ((exact <= cell) & (cell <= exact + 0.001)).all()


def test_new_people_are_covered_within_every_marked_cell():
    rng, found = np.random.default_rng(0), []
    for _ in range(60):
        fitted = Thresholds.fit(*sample(MIXED, rng))
        scores, _, groups, income = sample(MIXED, rng)
        values, basis, calibrated = fitted.lookup(groups, income)
        people = pd.DataFrame({"basis": basis, "covered": scores[:, 2] <= values[:, 2]})
        people["group"] = np.where(np.isin(basis, ["wider group", "pooled"]), "", groups)
        people["fifth"] = quintile(income, fitted.edges) * (basis == "group and quintile")
        found.append(people[calibrated])
    cells = pd.concat(found).groupby(["basis", "group", "fifth"], sort=False)["covered"]
    assert cells.size().sum() == 60 * (1359 - 4)
    assert {basis for basis, *_ in cells.groups} >= {"group", "wider group", "pooled"}
    assert cells.mean()[cells.size() > 1000].between(0.88, 0.94).all()


def test_a_second_group_column_does_not_cost_the_first_its_thresholds():
    groups = np.fromiter(((sex, str(k % 18)) for sex in "fm" for k in range(180)), object)
    scores = np.repeat([1.0, 2.0], 180)[:, None].repeat(4, 1)
    income = np.random.default_rng(0).random(360)
    fitted = Thresholds.fit(scores, np.ones(360), groups, income)
    values, basis, calibrated = fitted.lookup(groups, income)
    assert (values == scores).all()
    assert set(basis) == {"wider group"}
    assert calibrated.all()


def test_a_group_without_finite_thresholds_is_not_calibrated_by_the_others():
    scores, *about = sample({("a",): (2000, 1), ("b",): (30, 1)}, np.random.default_rng(0))
    scores[-5:] = np.inf
    _, basis, calibrated = Thresholds.fit(scores, *about).lookup(*about[1:])
    assert calibrated.tolist() == [True] * 2000 + [False] * 30
    assert set(basis[2000:]) == {"pooled"}


def test_rounding_keeps_a_rank_threshold_below_one():
    scores, *about = sample({(): (30, 1)}, np.random.default_rng(0))
    assert 0.99995 <= Thresholds.fit(0 * scores + 0.99995, *about).pooled[3] < 1


def test_too_few_people_give_no_thresholds():
    rng = np.random.default_rng(0)
    assert Thresholds.fit(*sample({(): (LEAST_IN_GROUP - 1, 1)}, rng)) is None
    assert Thresholds.fit(*sample({(): (LEAST_IN_GROUP, 1)}, rng))


def test_nested_cells_of_format_1_keep_their_thresholds_and_get_honest_marks():
    keys = ["all", "q1", "q2", '["f"]', '["m"]', '["f"]q1', '["f", "a"]', '["f", "b"]']
    cells = {key: [k] * 4 for k, key in enumerate([*keys, '["f", "a"]q1'])}
    stored = Thresholds.model_validate({"people": 9, "edges": [1, 2, 3, 4], "cells": cells})
    asked = {
        ("f", "a", 1): (8, "group and quintile", True),
        ("f", "a", 2): (6, "group", False),
        ("f", "b", 1): (7, "group", True),
        ("f", "c", 1): (5, "wider group and quintile", False),
        ("f", "c", 2): (3, "wider group", False),
        ("m", "a", 1): (4, "wider group", True),
        ("x", "a", 2): (2, "quintile", False),
        ("x", "a", 3): (0, "pooled", False),
    }
    about = np.fromiter((x[:2] for x in asked), object), np.array([x[2] for x in asked])
    for thresholds in (stored, Thresholds.model_validate_json(stored.model_dump_json())):
        values, basis, calibrated = thresholds.lookup(*about)
        assert list(zip(values[:, 0], basis, calibrated, strict=True)) == list(asked.values())
