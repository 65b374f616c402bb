"""What is left when the window is scrambled, shortened or hidden."""

import pandas as pd

from saga.study.run import Run
from saga.study.tables import mean
from saga.study.tables.comparison import convergence, gain, variant_keys


def build(runs: list[Run]) -> pd.DataFrame:
    """The first run is GKOS on intact windows, and the second the full model."""
    gkos, full = (run.scores()["paper.crps"] for run in runs[:2])
    rows = []
    for run in runs[1:]:
        scores = run.scores()
        crps, weight = scores["paper.crps"], scores["weight"]
        change = gain(crps, full, weight)
        found = {
            "crps": mean(crps, weight),
            "crps_ratio": change | {"value": 1 - change["value"] / 100, "se": change["se"] / 100},
            "crps_gain": gain(crps, gkos, weight),
        }
        keys = {"model": run.model, "horizon": run.config.evaluation.focus} | variant_keys(run)
        rows += [keys | {"metric": k} | row | convergence(scores) for k, row in found.items()]
    return pd.DataFrame(rows)
