"""How close the released mirror is to its source, and whether it gives members away."""

import pandas as pd

from saga.evaluation.run import Run
from saga.mirror import assess


def build(runs: list[Run]) -> pd.DataFrame:
    (run,) = runs
    members, outsiders = run.people("train", "validation")
    mirror = pd.read_parquet(run.files["release"] / "mirror.parquet")
    return assess(members, outsiders, mirror, run.config)
