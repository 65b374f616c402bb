"""How close the released mirror is to its source, and whether it gives members away."""

import pandas as pd

from saga.mirror import assess
from saga.study.run import Run


def build(runs: list[Run]) -> pd.DataFrame:
    (run,) = runs
    members, outsiders = run.people("train", "validation")
    mirror = pd.read_parquet(run.files["release"] / "mirror.parquet")
    return assess(members, outsiders, mirror, run.config)
