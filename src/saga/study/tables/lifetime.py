"""The distribution of lifetime earnings under each model, and as observed."""

from collections import defaultdict

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population import Metric, Sample
from saga.lives.population.metrics import gini, mean, quantile, ratio, top_share
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables import Row, too_few
from saga.study.tables.seeds import across_seeds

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


def within_central_90(totals: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """(N,) how far each outcome counts as inside the model's own 90% interval.

    The quantiles of M paths (N, M) hold too little. An outcome's rank puts it in one of M + 1
    equally likely spans instead, so a true model gets 90% however few paths there are.
    """
    rank, spans = (totals < outcome[:, None]).sum(axis=1), totals.shape[1] + 1
    return (np.minimum(rank + 1, 0.95 * spans) - np.maximum(rank, 0.05 * spans)).clip(0)


def _one_seed(runs: list[Run]) -> pd.DataFrame:
    """A calibrated run gives the coverage that users get, and the others everything else."""
    columns: dict[tuple[str, str], dict[str, Row]] = defaultdict(dict)
    converged = {"observed": True}
    for run in runs:
        draws = LifetimeDraws.load(run.files["lifetime"])
        converged[run.model], followed = draws.converged, draws.followed
        if run.calibrated:
            name = "coverage_90"
            covered = (draws.lower <= draws.observed) & (draws.observed <= draws.upper)
        else:
            name, covered = "path_coverage_90", within_central_90(draws.totals, draws.observed)
            for group, people in {"all": np.ones_like(followed), "followed": followed}.items():
                columns[run.model, group] |= _column(draws, people, draws.totals, draws.zero_share)
        coverage = {name: mean("covered", 100)}
        columns[run.model, "followed"] |= estimates(coverage, draws, followed, covered=covered)
    if not runs[0].replicate:
        observed = _column(draws, followed, draws.observed, draws.observed_zero_share)
        columns["observed", "followed"] = observed
    return pd.DataFrame(
        {"model": model, "group": group, "metric": metric} | row | {"converged": converged[model]}
        for (model, group), rows in columns.items()
        for metric, row in rows.items()
    )


def build(runs: list[Run]) -> pd.DataFrame:
    return across_seeds(_one_seed, runs, paired=False)
