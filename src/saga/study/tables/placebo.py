"""What is left when the window is scrambled, shortened or hidden."""

import pandas as pd

from saga.study.run import Run
from saga.study.tables import mean
from saga.study.tables.comparison import convergence, gain, variant_keys


def build(runs: list[Run]) -> pd.DataFrame:
    """Each run is set against its model and GKOS, both on intact windows at the same origin."""
    named, rows = {(run.model, run.variant): run for run in runs}, []
    for run in runs:
        if run.model == "gkos":
            continue
        gkos, full = (
            named[model, run.against or "full"].scores()["paper.crps"]
            for model in ("gkos", run.model)
        )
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
