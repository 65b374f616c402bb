"""How close a synthetic register comes to published Swedish moments."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from saga.noise import keyed_uniform, person_keys
from saga.synthetic.register.economy import KPI, WAGE_LEVEL
from saga.synthetic.register.tables import (
    EDUCATION,
    FIRST_YEAR,
    LAST_YEAR,
    SEXES,
    SHORT_TERTIARY,
    read,
)

# About 1.5 months of retail minimum pay in 2022; it follows the wage level in other years.
THRESHOLD = 35_000
# A change counts if it ends above this part of the threshold, so that large falls stay in.
END_THRESHOLD = 1 / 3
PRIME_AGES = (25, 55)
DYNAMICS_YEARS = (2013, 2017)  # around 2015, the one year in which cohorts 1960-90 are 25-55
INCOME_YEARS = (2010, 2020)  # moved to the wages and prices of the last one
EDUCATION_YEAR = 2019
RANK_BAND = 0.05  # "P10" means permanent-earnings ranks from 5% to 15%
RANDOM_GROUPS = 10
MIN_SAMPLE = 10

_YEARS = np.arange(FIRST_YEAR, LAST_YEAR + 1)
_Estimates = Iterator[tuple[str, str, float, int]]  # metric, group, value, observations


@dataclass(frozen=True)
class _Wide:
    """(people, years) arrays, NaN where there is no value. Money is at the wage level of 2022."""

    age: np.ndarray
    woman: np.ndarray
    earnings: np.ndarray
    transfers: np.ndarray
    education: np.ndarray
    children: np.ndarray

    def take(self, rows: np.ndarray) -> _Wide:
        return _Wide(**{name: values[rows] for name, values in vars(self).items()})

    def within(self, ages: tuple[int, int], years: tuple[int, int]) -> np.ndarray:
        in_years = np.isin(_YEARS, range(years[0], years[1] + 1))
        return (self.age >= ages[0]) & (self.age <= ages[1]) & in_years

    def sexes(self) -> Iterator[tuple[str, np.ndarray]]:
        return ((sex, self.woman == code) for code, sex in enumerate(SEXES))

    def sample(self, values: np.ndarray, where: np.ndarray) -> _Sample:
        where = where & ~np.isnan(values)
        return _Sample(values[where], self.age[where])


class _Sample:
    """Sorted values, weighted so that every age counts equally whatever the cohort sizes."""

    def __init__(self, values: np.ndarray, age: np.ndarray) -> None:
        self.n = len(values)
        if self.n < MIN_SAMPLE:
            values, age = np.array([np.nan]), np.array([0])
        order = np.argsort(values)
        weights = 1 / np.bincount(age)[age[order]]
        self.values, self.weights = values[order].astype(float), weights / weights.sum()
        self.cumulative = np.cumsum(self.weights)
        self.mean = float(self.weights @ self.values)

    def quantile(self, level: float) -> float:
        return np.interp(level, self.cumulative - self.weights / 2, self.values)

    def spread(self, low: float, high: float) -> float:
        return self.quantile(high) - self.quantile(low)

    def central(self, power: int) -> float:
        return self.weights @ (self.values - self.mean) ** power

    def share(self, low: float, high: float) -> float:
        """Part of the total that goes to those between two ranks."""
        lorenz = np.cumsum(self.weights * self.values) / self.mean
        below, upto = np.interp([low, high], np.r_[0, self.cumulative], np.r_[0, lorenz])
        return upto - below


def moments(observed: pd.DataFrame) -> pd.DataFrame:
    """One row for each Swedish target: metric, group, value, se, n, target, its range, source.

    `n` counts person-years. `se` comes from random groups of people. Either figure is NaN where
    the sample is too thin.
    """
    row, ids = pd.factorize(observed["person_id"])
    wide = _widen(observed, row, len(ids))
    group = (keyed_uniform(person_keys(ids, 0), 0) * RANDOM_GROUPS).astype(int)
    fit = _estimate(wide)
    replicates = [_estimate(wide.take(group == g))["value"] for g in range(RANDOM_GROUPS)]
    fit.insert(3, "se", pd.concat(replicates, axis=1).std(axis=1) / RANDOM_GROUPS**0.5)
    targets = read("targets")
    table = targets.merge(fit, on=["metric", "group"], how="left", validate="1:1")
    return table[[*fit.columns, *targets.columns[2:]]]


def _widen(observed: pd.DataFrame, row: np.ndarray, people: int) -> _Wide:
    column = observed["year"].to_numpy() - FIRST_YEAR

    def spread(values: pd.Series) -> np.ndarray:
        wide = np.full((people, len(_YEARS)), np.nan, np.float32)
        wide[row, column] = values.to_numpy(np.float32, na_value=np.nan)
        return wide

    def coded(name: str, labels: tuple[str, ...]) -> np.ndarray:
        codes = observed[name].astype("category").cat.set_categories(labels).cat.codes
        return spread(codes.where(codes >= 0))

    birth_year = np.empty(people, np.int16)
    birth_year[row] = observed["birth_year"]
    level = WAGE_LEVEL.to_numpy(np.float32)
    return _Wide(
        age=_YEARS.astype(np.int16) - birth_year[:, None],
        woman=coded("sex", SEXES),
        earnings=spread(observed["earnings"]) / level,
        transfers=spread(observed["transfers"]) / level,
        education=coded("education", EDUCATION),
        children=coded("children", ("0", "1")),
    )


def _estimate(wide: _Wide) -> pd.DataFrame:
    parts = (_zeros, _levels, _changes, _changes_by_rank, _incomes, _education, _child_penalty)
    with np.errstate(divide="ignore", invalid="ignore"):  # thin samples give NaN
        rows = [row for part in parts for row in part(wide)]
    return pd.DataFrame(rows, columns=["metric", "group", "value", "n"])


def _zeros(wide: _Wide) -> _Estimates:
    n = np.sum(~np.isnan(wide.earnings))
    yield "Share of person-years with zero earnings", "all", np.sum(wide.earnings == 0) / n, int(n)


def _levels(wide: _Wide) -> _Estimates:
    attached = wide.within(PRIME_AGES, DYNAMICS_YEARS) & (wide.earnings > THRESHOLD)
    logs = np.log(wide.earnings)
    for sex, among in wide.sexes():
        sample = wide.sample(logs, attached & among)
        yield "Variance of log earnings", sex, sample.central(2), sample.n
        yield "Log earnings, P90-P50", sex, sample.spread(0.5, 0.9), sample.n
        yield "Log earnings, P50-P10", sex, sample.spread(0.1, 0.5), sample.n
    sample = wide.sample(wide.earnings, attached)
    for number, (low, high) in enumerate(pairwise(np.linspace(0, 1, 6)), start=1):
        yield "Share of earnings", f"quintile {number}", sample.share(low, high), sample.n
    for percent in (10, 5, 1):
        yield "Share of earnings", f"top {percent}%", sample.share(1 - percent / 100, 1), sample.n


def _shift(values: np.ndarray, years: int) -> np.ndarray:
    """Each cell's value `years` later, or earlier if negative; NaN beyond the register."""
    padded = np.pad(values, ((0, 0), (abs(years),) * 2), constant_values=np.nan)
    return padded[:, abs(years) + years :][:, : len(_YEARS)]


def _log_change(wide: _Wide, years: int) -> np.ndarray:
    """Changes that start at prime ages in the years of the targets, net of age by sex."""
    later = _shift(wide.earnings, years)
    valid = wide.within(PRIME_AGES, DYNAMICS_YEARS)
    valid &= (wide.earnings > THRESHOLD) & (later > END_THRESHOLD * THRESHOLD)
    raw = np.log(later[valid] / wide.earnings[valid])
    cell = 2 * wide.age[valid] + wide.woman[valid].astype(int)
    change = np.full_like(later, np.nan)
    change[valid] = raw - (np.bincount(cell, raw) / np.bincount(cell))[cell]
    return change


def _changes(wide: _Wide) -> _Estimates:
    change = _log_change(wide, 1)
    for sex, among in wide.sexes():
        sample = wide.sample(change, among)
        variance, width = sample.central(2), sample.spread(0.1, 0.9)
        for name, value in {
            "standard deviation": variance**0.5,
            "P90-P10": width,
            "Kelley skewness": (sample.spread(0.5, 0.9) - sample.spread(0.1, 0.5)) / width,
            "skewness": sample.central(3) / variance**1.5,
            "kurtosis": sample.central(4) / variance**2,
            "Crow-Siddiqui kurtosis": sample.spread(0.025, 0.975) / sample.spread(0.25, 0.75),
        }.items():
            yield f"1-year change, {name}", sex, value, sample.n


def _permanent_rank(wide: _Wide) -> np.ndarray:
    """Rank within age and sex of mean earnings in the last three years, two of them attached."""
    past = np.array([_shift(wide.earnings, -lag) for lag in (1, 2, 3)])
    valid = wide.within(PRIME_AGES, DYNAMICS_YEARS) & (wide.earnings > THRESHOLD)
    valid &= (past > THRESHOLD).sum(axis=0) >= 2
    permanent = pd.Series(np.nanmean(past[:, valid], axis=0))
    rank = np.full_like(wide.earnings, np.nan)
    rank[valid] = permanent.groupby([wide.age[valid], wide.woman[valid]]).rank(pct=True)
    return rank


def _changes_by_rank(wide: _Wide) -> _Estimates:
    rank = _permanent_rank(wide)
    bands = {p: np.abs(rank - p / 100) <= RANK_BAND for p in (10, 50, 90)}
    for years in (1, 5):
        change = _log_change(wide, years)
        metric = f"{years}-year change, P90-P10, by permanent earnings"
        for young, old in ((25, 34), (35, 44), (45, 55)):
            aged = wide.within((young, old), DYNAMICS_YEARS)
            for percentile, band in bands.items():
                sample = wide.sample(change, aged & band)
                yield (
                    metric,
                    f"ages {young}-{old}, P{percentile}",
                    sample.spread(0.1, 0.9),
                    sample.n,
                )


def _incomes(wide: _Wide) -> _Estimates:
    # Statistics Sweden's concept includes taxable benefits and pensions.
    year = INCOME_YEARS[1]
    income = (wide.earnings + wide.transfers) * WAGE_LEVEL[year] * KPI[year] / KPI[LAST_YEAR] / 1000
    unit = f"earnings and benefits, thousand {year} SEK"
    for sex, among in wide.sexes():
        for young in range(20, 60, 5):
            sample = wide.sample(income, among & wide.within((young, young + 4), INCOME_YEARS))
            group = f"{sex}, {young}-{young + 4}"
            yield f"Mean {unit}", group, sample.mean, sample.n
            yield f"Median {unit}", group, sample.quantile(0.5), sample.n


def _education(wide: _Wide) -> _Estimates:
    known = ~np.isnan(wide.education)
    adults = known & wide.within((20, 64), (EDUCATION_YEAR, EDUCATION_YEAR))
    prime = known & wide.within(PRIME_AGES, DYNAMICS_YEARS)
    for sex, among in wide.sexes():
        for code, level in enumerate(EDUCATION):
            sample = wide.sample(wide.education == code, adults & among)
            yield "Education share", f"{sex}, {level}", sample.mean, sample.n
        sample = wide.sample(wide.education >= SHORT_TERTIARY, prime & among)
        yield "Share with tertiary education", sex, sample.mean, sample.n


def _child_penalty(wide: _Wide) -> _Estimates:
    """Shortfall of mothers' earnings against fathers', each relative to the year before a birth."""
    first_birth = (wide.children == 1) & (_shift(wide.children, -1) == 0)
    before = _shift(wide.earnings, -1)
    for group, lags in (("year 1", [1]), ("years 5-10", range(5, 11))):
        after = np.mean([_shift(wide.earnings, lag) for lag in lags], axis=0)
        parents = first_birth & ~np.isnan(before + after)
        fathers, mothers = (
            after[parents & among].sum() / before[parents & among].sum()
            for _, among in wide.sexes()
        )
        yield "Child penalty", group, float(1 - mothers / fathers), int(parents.sum())
