"""Lifetime taxes under each model, and as observed."""

from pathlib import Path

import numpy as np
import pandas as pd

from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables import Row
from saga.study.tables.lifetime import distribution


def _statistics(
    taxes: np.ndarray, earnings: np.ndarray, weight: np.ndarray, seed: int
) -> dict[str, Row]:
    rates = 100 * taxes / np.maximum(earnings, 1e-9)
    amounts = distribution(taxes, weight, seed, ("mean", "gini"))
    rates_found = distribution(rates, weight, seed, ("mean", "p99"))
    return {f"tax_{k}": v for k, v in amounts.items()} | {
        f"rate_{k}": v for k, v in rates_found.items()
    }


def build(runs: list[Run]) -> pd.DataFrame:
    rows, seed = [], runs[0].config.seed
    drawn = {run.model: LifetimeDraws.load(run.files["lifetime"]) for run in runs}
    first = drawn[runs[0].model]
    followed = first.weight * ~np.isnan(first.observed)
    for k, schedule in enumerate(runs[0].config.evaluation.schedules):
        cases = [
            (model, group, draws.taxes[:, k], draws.totals, weight)
            for model, draws in drawn.items()
            for group, weight in [("all", first.weight), ("followed", followed)]
        ]
        observed = first.observed_taxes[:, k, None], first.observed[:, None]
        for model, group, *values in [*cases, ("observed", "followed", *observed, followed)]:
            keys = {"model": model, "variant": Path(schedule).stem, "group": group}
            found = _statistics(values[0], values[1], values[2], seed)
            done = {"converged": model == "observed" or drawn[model].converged}
            rows += [keys | {"metric": metric} | row | done for metric, row in found.items()]
    return pd.DataFrame(rows)
