"""The distribution of lifetime earnings under each model, and as observed."""

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population import Metric, Sample
from saga.lives.population.metrics import gini, mean, quantile, ratio, top_share
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables import Row, too_few

_DISTRIBUTION = {
    "mean": mean("sum"),
    "median": quantile("sum", 0.5),
    "p10": quantile("sum", 0.1),
    "p90": quantile("sum", 0.9),
    "p99": quantile("sum", 0.99),
    "gini": gini("sum"),
    "top_1_share": top_share("sum", 0.01),
}
_ZEROS = {"zero_share": ratio("zeros", "years", 100)}
_COVERAGE = {"coverage_90": mean("covered", 100)}


def estimates(
    metrics: dict[str, Metric], draws: LifetimeDraws, people: np.ndarray, **numbers: np.ndarray
) -> dict[str, Row]:
    """By metric, for the (N,) chosen `people`, from (N,) or (N, M) `numbers`."""
    if people.sum() < LEAST_PEOPLE:
        return dict.fromkeys(metrics, too_few(people.sum()))
    own = {name: np.column_stack([values[people]]) for name, values in numbers.items()}
    table = Sample(draws.keys[people], draws.weight[people], own).estimate(metrics)
    return {
        row["metric"]: {key: row[key] for key in ("value", "se", "n", "note") if row[key] != ""}
        for row in table.to_dict("records")
    }


def _column(
    draws: LifetimeDraws, people: np.ndarray, sums: np.ndarray, zero_share: np.ndarray
) -> dict[str, Row]:
    zeros = estimates(_ZEROS, draws, people, zeros=zero_share * draws.years, years=draws.years)
    return estimates(_DISTRIBUTION, draws, people, sum=sums) | zeros


def build(runs: list[Run]) -> pd.DataFrame:
    columns: dict[tuple[str, str], dict[str, Row]] = {}
    converged = {"observed": True}
    for run in runs:
        draws = LifetimeDraws.load(run.files["lifetime"])
        converged[run.model], followed = draws.converged, draws.followed
        for group, people in {"all": np.ones_like(followed), "followed": followed}.items():
            columns[run.model, group] = _column(draws, people, draws.totals, draws.zero_share)
        covered = (draws.lower <= draws.observed) & (draws.observed <= draws.upper)
        columns[run.model, "followed"] |= estimates(_COVERAGE, draws, followed, covered=covered)
    observed = _column(draws, followed, draws.observed, draws.observed_zero_share)
    return pd.DataFrame(
        {"model": model, "group": group, "metric": metric} | row | {"converged": converged[model]}
        for (model, group), rows in (columns | {("observed", "followed"): observed}).items()
        for metric, row in rows.items()
    )
