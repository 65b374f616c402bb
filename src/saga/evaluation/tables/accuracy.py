"""Mean scores of every model at every horizon, on three scales."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from saga.evaluation.scoring import paper_scale
from saga.evaluation.tables import Result, Row, mean
from saga.evaluation.tables.coverage import interval_mean


def _metrics(scores: pd.DataFrame, conformal_score: str) -> Iterator[tuple[str, str, Row]]:
    for scale in ("paper", "positive", "money"):
        for metric in ("crps", "mae", "pinball"):
            yield scale, metric, mean(scores[f"{scale}.{metric}"], scores["weight"])
        squared = mean(scores[f"{scale}.mse"], scores["weight"])
        root = np.sqrt(squared["value"])
        yield scale, "rmse", squared | {"value": root, "se": squared["se"] / (2 * root)}
    outcomes = paper_scale(scores["outcome"].to_numpy())
    spread = np.ptp(outcomes) if len(outcomes) else np.nan
    yield "paper", "coverage_90", interval_mean(scores, f"{conformal_score}.covered_90", 100)
    yield "paper", "width_90", interval_mean(scores, f"{conformal_score}.width_90", 1 / spread)


def build(results: list[Result]) -> pd.DataFrame:
    rows = []
    for result in results:
        scores, config = pd.read_parquet(result.path), result.config
        rows += [
            {"model": result.label, "horizon": horizon, "scale": scale, "metric": metric} | row
            for horizon in config.evaluation.horizons
            for scale, metric, row in _metrics(
                scores[scores["horizon"] == horizon], config.calibration.score
            )
        ]
    return pd.DataFrame(rows)
