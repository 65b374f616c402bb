"""Every model against the true one, in a world that follows the GKOS process."""

import pandas as pd

from saga.study.run import Run
from saga.study.tables import mean
from saga.study.tables.comparison import convergence, excess


def build(runs: list[Run]) -> pd.DataFrame:
    """The first run is the true model's."""
    rows = []
    for run in runs:
        for horizon in run.config.evaluation.horizons:
            scores, true = run.scores(horizon), runs[0].scores(horizon)["paper.crps"]
            found = {"crps": mean(scores["paper.crps"], scores["weight"])}
            if run is not runs[0]:
                found["crps_gap"] = excess(scores["paper.crps"], true, scores["weight"])
            keys = {"model": run.model, "horizon": horizon, "scale": "paper"}
            rows += [keys | {"metric": k} | row | convergence(scores) for k, row in found.items()]
    return pd.DataFrame(rows).assign(data=runs[0].data)
