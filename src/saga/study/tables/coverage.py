"""How often intervals hold the outcome, before and after calibration."""

import pandas as pd

from saga.conformal.thresholds import LEVELS
from saga.study.run import Run
from saga.study.tables import Row, empty, mean
from saga.study.tables.comparison import convergence, groups

# By the run's variant: the columns of its scores, and what the table calls each.
_INTERVALS = {
    "base": {"raw": "raw", "rank": "calibrated", "paper": "paper_score", "pooled": "pooled"},
    "last_origin": {"rank": "last_origin"},
}


def interval_mean(scores: pd.DataFrame, column: str, factor: float) -> Row:
    if len(scores) and scores[column].isna().all():
        return empty(
            len(scores), "not calibrated: too few calibration people are seen this far ahead"
        )
    return mean(scores[column], scores["weight"], factor)


def build(runs: list[Run]) -> pd.DataFrame:
    rows = []
    for run in runs:
        for horizon in run.config.evaluation.horizons:
            for group, members in groups(run.scores(horizon)):
                done = convergence(members)
                rows += [
                    {"model": run.model, "horizon": horizon, "variant": variant, "group": group}
                    | {"metric": f"coverage_{level * 100:.0f}"}
                    | interval_mean(members, f"{prefix}.covered_{level * 100:.0f}", 100)
                    | done
                    for prefix, variant in _INTERVALS[run.variant].items()
                    for level in LEVELS
                ]
    return pd.DataFrame(rows)
