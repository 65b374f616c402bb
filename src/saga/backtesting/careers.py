"""Whether simulated careers move like real ones. Plain arrays in, one long table out."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from saga.backtesting.estimates import Estimate, Sample
from saga.backtesting.told_apart import told_apart

OBSERVED = "observed"  # the `model` of the real careers
PATHS = 16  # of each person; more would add little to statistics over many people
SMALL_CHANGE = 0.1  # in logs
TITLES = {
    "told_apart": "Told apart, AUC",
    "volatility": "Standard deviation of log changes",
    "skewness": "Skewness of log changes",
    "kurtosis": "Kurtosis of log changes",
    "small_changes": "Share of changes under 10%",
    "zero_share": "Share of years without earnings",
    "becomes_zero": "Earnings stop",
    "zero_stays_zero": "Zero stays zero",
    "any_zero": "Share of people with a spell",
    "spell_length": "Mean length of a spell, waves",
    "rank_correlation": "Rank correlation",
}
_KEYS = ["metric", "years", "age", "from_quintile", "to_quintile"]

type _Found = Iterator[tuple[dict[str, object], Estimate]]


def career_table(
    real: np.ndarray,
    simulated: Mapping[str, np.ndarray],
    years: np.ndarray,
    ages: np.ndarray | None = None,
    weight: np.ndarray | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Statistics of `real` (N, K) earnings, NaN where unknown, and of each model's (N, K, M).

    `years` (K,) are rising calendar years or horizons, and `ages` (N, K) add profiles by age. A
    simulated year counts only where the real one is known. In the table, `years` is the span of
    a change, and `gap` is a model's value less the observed one.
    """
    sample = Sample(np.ones(len(real)) if weight is None else weight, seed)
    lags = usual_lags(~np.isnan(real), years)
    observed = list(_statistics(sample, real[..., None], years, ages, lags))
    rows = [{"model": OBSERVED, **key, **x.columns(), "people": x.people} for key, x in observed]
    for model, draws in simulated.items():
        careers = np.where(np.isnan(real)[..., None], np.nan, some_paths(draws, PATHS, seed))
        found = _statistics(sample, careers, years, ages, lags)
        for (key, own), (_, truth) in zip(found, observed, strict=True):
            gap = (own - truth).columns("gap", "gap_se")
            rows.append({"model": model, **key, **own.columns(), **gap, "people": own.people})
        auc = told_apart(real, careers, sample.weight, seed)
        gap = {"gap": auc["value"] - 0.5, "gap_se": auc["se"]}
        rows.append({"model": model, "metric": "told_apart", **auc, **gap})
    table = pd.DataFrame(rows, columns=["model", *_KEYS, "value", "se", "gap", "gap_se", "people"])
    return table.astype(dict.fromkeys([*_KEYS[1:], "people"], "Int64"))


def some_paths(draws: np.ndarray, count: int, seed: int) -> np.ndarray:
    """(N, K, at most `count`) at random for each person, since a sampler may order its paths."""
    chosen = np.random.default_rng(seed).random((len(draws), 1, draws.shape[2])).argsort()
    return np.take_along_axis(draws, chosen[..., :count], axis=2)


def usual_lags(known: np.ndarray, years: np.ndarray) -> list[int]:
    """The commonest step between a person's known years (N, K), and then its longest multiple
    that at least half as many people span. Nothing if nobody has two years."""
    person, column = known.nonzero()
    steps = np.diff(years[column])[np.diff(person) == 0]
    if not len(steps):
        return []
    step = int(np.bincount(steps).argmax())

    def people(lag: int) -> int:
        first, second = _pairs(years, lag)
        return int((known[:, first] & known[:, second]).any(axis=1).sum())

    lags = range(step, int(np.ptp(years)) + 1, step)
    return sorted({step, max(lag for lag in lags if 2 * people(lag) >= people(step))})


def _pairs(years: np.ndarray, lag: int) -> tuple[np.ndarray, ...]:
    """The earlier and the later columns that are `lag` years apart."""
    return (years - years[:, None] == lag).nonzero()


def _statistics(
    sample: Sample, careers: np.ndarray, years: np.ndarray, ages: np.ndarray | None, lags: list[int]
) -> _Found:
    """Of (N, K, M) careers whose paths are all NaN in the same places."""
    for lag in lags[:1]:
        first, second = _pairs(years, lag)
        for name, found in _changes(sample, careers[:, first], careers[:, second]).items():
            yield {"metric": name, "years": lag}, found
    for name, found in _spells(sample, careers).items():
        yield {"metric": name}, found
    for lag in lags:
        first, second = _pairs(years, lag)
        for key, found in _mobility(sample, careers[:, first], careers[:, second]):
            yield {**key, "years": lag}, found
    if ages is not None:
        known = ~np.isnan(careers[..., 0])
        means = {"mean_earnings": careers.mean(axis=2), "employment": (careers > 0).mean(axis=2)}
        for name, values in means.items():
            for age in np.unique(ages[known]).tolist():
                yield {"metric": name, "age": age}, sample.mean(values, known & (ages == age))


def _changes(sample: Sample, before: np.ndarray, after: np.ndarray) -> dict[str, Estimate]:
    earning = (before > 0) & (after > 0)
    change = np.log(np.divide(after, before, np.ones(after.shape), where=earning))
    square = change * change
    raw = [sample.mean(x, earning) for x in (change, square, square * change, square * square)]
    m1, m2, m3, m4 = (x.values for x in raw)
    variance = m2 - m1**2
    with np.errstate(divide="ignore", invalid="ignore"):
        moments = {
            "volatility": np.sqrt(variance),
            "skewness": (m3 - 3 * m1 * m2 + 2 * m1**3) / variance**1.5,
            "kurtosis": (m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4) / variance**2,
        }
    return {name: Estimate(values, raw[0].people) for name, values in moments.items()} | {
        "small_changes": sample.mean(np.abs(change) < SMALL_CHANGE, earning),
        "becomes_zero": sample.mean(after == 0, (before > 0) & (after >= 0)),
        "zero_stays_zero": sample.mean(after == 0, (before == 0) & (after >= 0)),
    }


def _spells(sample: Sample, careers: np.ndarray) -> dict[str, Estimate]:
    """A spell is a run of zeros among a person's known years."""
    zero, known = careers == 0, ~np.isnan(careers)
    spells, idle = np.zeros(zero[:, 0].shape), np.zeros_like(zero[:, 0])
    for now, seen in zip(zero.swapaxes(0, 1), known.swapaxes(0, 1), strict=True):
        spells += now & ~idle
        idle = np.where(seen, now, idle)
    return {
        "zero_share": sample.mean(zero, known),
        "any_zero": sample.mean(spells > 0, known.any(axis=1)),
        "spell_length": sample.ratio(zero.sum(axis=(1, 2)), spells.sum(axis=1)),
    }


def _mobility(sample: Sample, before: np.ndarray, after: np.ndarray) -> _Found:
    """Ranks are among the people known in both years, with zeros tied at the bottom."""
    both = ~np.isnan(before + after) & (sample.weight > 0)[:, None, None]
    x, y = (_ranks(values, both[..., 0], sample.weight) - 0.5 for values in (before, after))
    mx, my, xx, yy, xy = (sample.mean(v, both) for v in (x, y, x * x, y * y, x * y))
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = np.sqrt((xx.values - mx.values**2) * (yy.values - my.values**2))
        correlation = (xy.values - mx.values * my.values) / spread
    yield {"metric": "rank_correlation"}, Estimate(correlation, xy.people)
    start, end = ((5 * (ranks + 0.5)).astype(np.int8) + 1 for ranks in (x, y))
    for origin in range(1, 6):
        there = both & (start == origin)
        for target in range(1, 6):
            key = {"metric": "transition", "from_quintile": origin, "to_quintile": target}
            yield key, sample.mean(end == target, there)


def _ranks(values: np.ndarray, counted: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """(N, K, M) weighted mid-ranks in (0, 1) among the `counted` (N, K), by year and path."""
    ranks = np.zeros(values.shape)
    for column, path in np.ndindex(values.shape[1:]):
        rows = counted[:, column]
        tie = np.unique(values[rows, column, path], return_inverse=True)[1]
        mass = np.bincount(tie, weight[rows])
        ranks[rows, column, path] = (mass.cumsum() - mass / 2)[tie] / mass.sum()
    return ranks
