"""The synthetic register against the Swedish figures that it was calibrated to."""

import pandas as pd
import pyarrow.compute as pc

from saga.study.run import Run
from saga.synthetic.register import moments

_MAX_PEOPLE = 200_000


def build(runs: list[Run]) -> pd.DataFrame:
    (run,) = runs
    file, sizes = run.files["data"] / "panel.parquet", run.config.synthetic
    step = -(-sizes.people // _MAX_PEOPLE)
    person = pc.field("person_id")
    return moments(pd.read_parquet(file, filters=person / step * step == person))
