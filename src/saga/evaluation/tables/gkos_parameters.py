"""The GKOS estimates on each panel."""

from typing import cast

import pandas as pd

from saga.evaluation.tables import Result
from saga.forecasters.gkos import GkosForecaster
from saga.forecasters.predictor import Predictor


def build(results: list[Result]) -> pd.DataFrame:
    frames = []
    for result in results:
        config = result.config
        predictor = Predictor.load(result.path, config)
        forecaster = cast(GkosForecaster, predictor.sampler)
        world = "panel" if config.panel.path else config.synthetic.world
        estimates = forecaster.parameters().rename(columns={"parameter": "metric"})
        note = None if forecaster.converged else "the search had not converged"
        frames.append(
            estimates.assign(variant=world, n=predictor.people, note=note, data=result.data)
        )
    return pd.concat(frames)[["variant", "metric", "value", "se", "n", "published", "note", "data"]]
