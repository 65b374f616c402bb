"""Mean scores of every model at every horizon, on three scales."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from saga.backtesting.scoring import SCALES
from saga.scales import paper_scale
from saga.study.run import Run
from saga.study.tables import Row, mean
from saga.study.tables.comparison import convergence
from saga.study.tables.coverage import interval_mean


def _metrics(scores: pd.DataFrame, conformal_score: str) -> Iterator[tuple[str, str, Row]]:
    for scale in SCALES:
        for metric in ("crps", "mae", "pinball"):
            yield scale, metric, mean(scores[f"{scale}.{metric}"], scores["weight"])
        squared = mean(scores[f"{scale}.mse"], scores["weight"])
        root = np.sqrt(squared["value"])
        yield scale, "rmse", squared | {"value": root, "se": squared["se"] / (2 * root)}
    outcomes = paper_scale(scores["outcome"].to_numpy())
    spread = np.ptp(outcomes) if len(outcomes) else np.nan
    yield "paper", "coverage_90", interval_mean(scores, f"{conformal_score}.covered_90", 100)
    yield "paper", "width_90", interval_mean(scores, f"{conformal_score}.width_90", 1 / spread)


def build(runs: list[Run]) -> pd.DataFrame:
    rows = []
    for run, horizon in product(runs, runs[0].config.evaluation.horizons):
        scores = run.scores(horizon)
        keys = {"model": run.model, "horizon": horizon}
        rows += [
            keys | {"scale": scale, "metric": metric} | row | convergence(scores)
            for scale, metric, row in _metrics(scores, run.config.calibration.score)
        ]
    return pd.DataFrame(rows)
