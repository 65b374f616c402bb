import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from saga import SagaError
from saga.conformal.draws import quantiles
from saga.conformal.scores import SCORES, PaperScore, RankScore
from saga.conformal.thresholds import (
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


def test_groups_get_their_own_thresholds_and_rare_ones_a_marked_fallback():
    groups = np.repeat(np.array(['["a"]', '["b"]', '["rare"]'], object), [2000, 300, 5])
    scores = np.repeat([1.0, 2.0, 0.0], [2000, 300, 5])[:, None].repeat(4, 1)
    income = np.random.default_rng(0).random(len(groups))
    fitted = Thresholds.fit(scores, np.ones(len(groups)), groups, income)
    asked = np.array(['["a"]', '["b"]', '["rare"]', '["new"]'], object)
    values, basis = fitted.lookup(asked, np.full(4, 0.5))
    assert basis.tolist() == ["group and quintile", "group", "quintile", "quintile"]
    assert values[:, 0].tolist() == [1, 2, 1, 1]


def test_a_second_group_column_does_not_cost_the_first_its_thresholds():
    groups = np.array([f'["{sex}", "{k % 10}"]' for sex in "fm" for k in range(200)], object)
    scores = np.repeat([1.0, 2.0], 200)[:, None].repeat(4, 1)
    income = np.random.default_rng(0).random(400)
    values, basis = Thresholds.fit(scores, np.ones(400), groups, income).lookup(groups, income)
    assert (values == scores).all()
    assert set(basis) == {"wider group"}


def test_too_few_people_give_no_thresholds():
    groups = np.full(18, "[]", object)
    assert Thresholds.fit(np.ones((18, 4)), np.ones(18), groups, np.ones(18)) is None
