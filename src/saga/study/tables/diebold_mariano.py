"""Tests of equal accuracy. Each person gives one loss difference, so errors are paired."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import stdtr

from saga.study.run import Run
from saga.study.tables import mean
from saga.study.tables.comparison import convergence, gain
from saga.study.tables.seeds import across_seeds


def _one_seed(runs: list[Run]) -> pd.DataFrame:
    """The rows of the statistics hold the mean difference in loss."""
    rows = []
    for horizon in runs[0].config.evaluation.horizons:
        scores = {run.model: run.scores(horizon) for run in runs}
        tested = [name for name in ("saga", "saga_plus") if name in scores] or list(scores)[:1]
        for model, rival, loss in product(tested, scores, ("crps", "mae")):
            if rival == model:
                continue
            own, other = (scores[name][f"paper.{loss}"] for name in (model, rival))
            weight = scores[model]["weight"]
            difference = mean(other.reindex(own.index) - own, weight)
            done = convergence(scores[model], scores[rival])
            keys = {"model": model, "variant": rival, "horizon": horizon, "scale": "paper"}
            rows.append(keys | {"metric": f"{loss}_statistic"} | difference | done)
            rows.append(keys | {"metric": f"{loss}_gain"} | gain(own, other, weight) | done)
    return pd.DataFrame(rows)


def build(runs: list[Run]) -> pd.DataFrame:
    """`model` is tested against the rival in `variant`; a positive value favours `model`."""
    if (table := across_seeds(_one_seed, runs)).empty:
        return table
    tests, se = table["metric"].str.endswith("_statistic"), table["se"].replace(0, np.nan)
    # Satterthwaite's, as the spread is measured on few seeds.
    freedom = ((table["seeds"] - 1) * (se / table["seed_se"]) ** 4).fillna(np.inf)
    table["p"] = (2 * stdtr(freedom, -(table["value"] / se).abs())).where(tests)
    scaled = ["value", *table.filter(like="seed_")]
    table.loc[tests, scaled] = table.loc[tests, scaled].div(se[tests], axis=0)
    return table.assign(se=table["se"].mask(tests))
