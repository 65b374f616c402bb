"""Mean scores of every model at every horizon, on three scales, and without look-ahead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from saga.backtesting.scoring import SCALES
from saga.scales import paper_scale
from saga.study.run import Run
from saga.study.tables import Row, mean
from saga.study.tables.comparison import convergence, gain, skipped
from saga.study.tables.coverage import interval_mean
from saga.study.tables.seeds import across_seeds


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


def _headline(run: Run, rival: Run | None) -> Iterator[tuple[str, str, Row]]:
    """At the focus. The names of metrics without look-ahead start with `cut_off_`."""
    prefix = "cut_off_" * (run.variant == "cut_off")
    if run.skipped:
        yield "paper", f"{prefix}crps", skipped(run.skipped)
        return
    scores = run.scores()
    for scale in SCALES if prefix else ():
        row = mean(scores[f"{scale}.crps"], scores["weight"])
        yield scale, f"{prefix}crps", row | convergence(scores)
    if rival and run.model in ("saga_plus", "saga"):
        other = rival.scores()
        for scale in SCALES:
            row = gain(scores[f"{scale}.crps"], other[f"{scale}.crps"], scores["weight"])
            yield scale, f"{prefix}crps_gain", row | convergence(scores, other)


def _one_seed(runs: list[Run]) -> pd.DataFrame:
    rivals, rows = {run.variant: run for run in runs if run.model == "gkos"}, []
    for run in runs:
        evaluation = run.config.evaluation
        for horizon in () if run.variant == "cut_off" else evaluation.horizons:
            scores = run.scores(horizon)
            keys = {"model": run.model, "horizon": horizon}
            rows += [
                keys | {"scale": scale, "metric": metric} | row | convergence(scores)
                for scale, metric, row in _metrics(scores, run.config.calibration.score)
            ]
        rows += [
            {"model": run.model, "horizon": evaluation.focus, "scale": scale, "metric": metric}
            | row
            for scale, metric, row in _headline(run, rivals.get(run.variant))
        ]
    return pd.DataFrame(rows)


def build(runs: list[Run]) -> pd.DataFrame:
    return across_seeds(_one_seed, runs)
