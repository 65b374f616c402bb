"""Lifetime taxes under each model, and as observed."""

from pathlib import Path

import numpy as np
import pandas as pd

from saga.lives.population.metrics import gini, mean, own_ratio, quantile, ratio
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables.lifetime import estimates
from saga.study.tables.seeds import across_seeds

_METRICS = {
    "tax_mean": mean("tax"),
    "tax_gini": gini("tax"),
    "rate_mean": ratio("tax", "earnings", 100, of="people"),  # the paper's average rate
    "rate_p99": quantile(own_ratio("tax", "earnings", 100), 0.99),
    "rate_of_totals": ratio("tax", "earnings", 100),  # that of `saga tax`
}


def _one_seed(runs: list[Run]) -> pd.DataFrame:
    drawn = {run.model: LifetimeDraws.load(run.files["lifetime"]) for run in runs}
    cases = [
        (model, group, draws, people, draws.totals, draws.taxes)
        for model, draws in drawn.items()
        for group, people in [("all", np.ones_like(draws.followed)), ("followed", draws.followed)]
    ]
    if not runs[0].replicate:
        first = drawn[runs[0].model]
        observed = first.followed, first.observed, first.observed_taxes
        cases += [("observed", "followed", first, *observed)]
    rows = []
    for k, schedule in enumerate(runs[0].config.evaluation.schedules):
        for model, group, draws, people, earnings, taxes in cases:
            keys = {"model": model, "variant": Path(schedule).stem, "group": group}
            found = estimates(_METRICS, draws, people, tax=taxes[:, k], earnings=earnings)
            done = {"converged": model == "observed" or draws.converged}
            rows += [keys | {"metric": metric} | row | done for metric, row in found.items()]
    return pd.DataFrame(rows)


def build(runs: list[Run]) -> pd.DataFrame:
    return across_seeds(_one_seed, runs, paired=False)
