"""The synthetic register against the Swedish figures that it was calibrated to."""

import pandas as pd
import pyarrow.compute as pc

from saga.evaluation.tables import Result
from saga.synthetic.register import moments

_MAX_PEOPLE = 200_000


def build(results: list[Result]) -> pd.DataFrame:
    (result,) = results
    file, sizes = result.path / "panel.parquet", result.config.synthetic
    step = -(-(sizes.train + sizes.calibration + sizes.test + sizes.holdout) // _MAX_PEOPLE)
    person = pc.field("person_id")
    return moments(pd.read_parquet(file, filters=person / step * step == person))
