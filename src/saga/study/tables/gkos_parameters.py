"""The GKOS estimates on each panel."""

from typing import cast

import pandas as pd

from saga.forecasters.gkos import GkosForecaster
from saga.study.run import Run

_AT_BOUND = "at a bound of the search, where a standard error is only a rough guide"


def build(runs: list[Run]) -> pd.DataFrame:
    frames = []
    for run in (run for run in runs if not run.skipped):
        config = run.config
        predictor = run.predictor()
        forecaster = cast(GkosForecaster, predictor.sampler)
        world = "panel" if config.panel.path else config.synthetic.world
        estimates = forecaster.parameters().rename(columns={"parameter": "metric"})
        held = estimates["metric"].isin(forecaster.at_bounds)
        bounds = held.map({True: _AT_BOUND, False: None})
        note = bounds if forecaster.converged else "the search had not converged"
        frames.append(estimates.assign(variant=world, n=predictor.people, note=note, data=run.data))
    return pd.concat(frames)[["variant", "metric", "value", "se", "n", "published", "note", "data"]]
