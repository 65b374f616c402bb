"""Every model against the true one, in a world that follows the GKOS process."""

import pandas as pd

from saga.evaluation.tables import Result, mean


def build(results: list[Result]) -> pd.DataFrame:
    """The first result is the true model's. Gaps are paired by person."""
    scores = [pd.read_parquet(r.path).set_index(["horizon", "person_id"]) for r in results]
    rows = []
    for result, own in zip(results, scores, strict=True):
        for horizon, people in own.groupby("horizon"):
            keys = {"model": result.label, "horizon": horizon, "scale": "paper"}
            crps, weight = people["paper.crps"], people["weight"]
            rows.append(keys | {"metric": "crps"} | mean(crps, weight))
            if own is not scores[0]:
                true = scores[0].loc[people.index, "paper.crps"]
                percent = 100 / mean(true, weight)["value"]
                rows.append(keys | {"metric": "crps_gap"} | mean(crps - true, weight, percent))
    return pd.DataFrame(rows)
