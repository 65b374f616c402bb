"""Tests of equal accuracy. Each person gives one loss difference, so errors are paired."""

from itertools import product

import pandas as pd
from scipy.special import ndtr

from saga.study.run import Run
from saga.study.tables import mean
from saga.study.tables.comparison import convergence, gain


def build(runs: list[Run]) -> pd.DataFrame:
    """`model` is tested against the rival in `variant`; a positive value favours `model`."""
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
            statistic = difference["value"] / (difference["se"] or float("nan"))
            test = {"value": statistic, "se": float("nan"), "p": 2 * ndtr(-abs(statistic))}
            done = convergence(scores[model], scores[rival])
            keys = {"model": model, "variant": rival, "horizon": horizon, "scale": "paper"}
            rows.append(keys | {"metric": f"{loss}_statistic"} | difference | test | done)
            rows.append(keys | {"metric": f"{loss}_gain"} | gain(own, other, weight) | done)
    return pd.DataFrame(rows)
