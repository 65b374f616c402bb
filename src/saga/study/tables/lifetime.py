"""The distribution of lifetime earnings under each model, and as observed."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from saga.conformal.draws import quantiles
from saga.disclosure import LEAST_PEOPLE
from saga.lives.inequality import Population
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables import Row, empty, mean, too_few

_RESAMPLES = 200
# Each statistic with the share of people in its thinner tail.
_STATISTICS: dict[str, tuple[Callable[[Population], np.ndarray], float]] = {
    "mean": (Population.mean, 1),
    "median": (lambda population: population.quantile(0.5), 0.5),
    "p10": (lambda population: population.quantile(0.1), 0.1),
    "p90": (lambda population: population.quantile(0.9), 0.1),
    "p99": (lambda population: population.quantile(0.99), 0.01),
    "gini": (Population.gini, 1),
    "top_1_share": (lambda population: 100 * population.top_share(0.01), 0.01),
}


def distribution(
    totals: np.ndarray, weight: np.ndarray, seed: int, names: Iterable[str] = _STATISTICS
) -> dict[str, Row]:
    """Statistics of (N, M) values, averaged over population draws.

    The standard error resamples people and takes one draw, as an observed population has.
    """
    chosen = {name: _STATISTICS[name] for name in names}
    totals, weight = totals[weight > 0], weight[weight > 0]
    if (n := len(totals)) < LEAST_PEOPLE:
        return dict.fromkeys(chosen, too_few(n))
    rng, whole = np.random.default_rng(seed), Population(totals, weight)
    found = np.array([statistic(whole) for statistic, _ in chosen.values()])
    deviations = []
    for draw in np.arange(_RESAMPLES) % totals.shape[1]:
        people = rng.integers(n, size=n)
        sample = Population(totals[people, draw, None], weight[people])
        deviations.append([f(sample)[0] for f, _ in chosen.values()] - found[:, draw])
    rows = zip(chosen.items(), found.mean(axis=1), np.std(deviations, axis=0), strict=True)
    return {
        name: {"value": value, "se": se, "n": n}
        if tail * n >= LEAST_PEOPLE
        else empty(n, f"rests on fewer than {LEAST_PEOPLE} people")
        for (name, (_, tail)), value, se in rows
    }


def _model(draws: LifetimeDraws, weight: np.ndarray, seed: int) -> dict[str, Row]:
    zeros = mean(draws.zero_share, weight * draws.years, 100)
    return distribution(draws.totals, weight, seed) | {"zero_share": zeros}


def build(runs: list[Run]) -> pd.DataFrame:
    columns: dict[tuple[str, str], dict[str, Row]] = {}
    converged = {"observed": True}
    for run in runs:
        draws, seed = LifetimeDraws.load(run.files["lifetime"]), run.config.seed
        converged[run.model] = draws.converged
        followed = draws.weight * ~np.isnan(draws.observed)
        lower, upper = quantiles(np.sort(draws.totals), (0.05, 0.95))
        covered = mean((lower <= draws.observed) & (draws.observed <= upper), followed, 100)
        columns[run.model, "all"] = _model(draws, draws.weight, seed)
        columns[run.model, "followed"] = _model(draws, followed, seed) | {"coverage_90": covered}
    zeros = mean(draws.observed_zero_share, followed * draws.years, 100)
    observed = distribution(draws.observed[:, None], followed, seed)
    columns["observed", "followed"] = observed | {"zero_share": zeros}
    return pd.DataFrame(
        {"model": model, "group": group, "metric": metric} | row | {"converged": converged[model]}
        for (model, group), rows in columns.items()
        for metric, row in rows.items()
    )
