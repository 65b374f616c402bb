"""The published model's gain over GKOS under other choices."""

import numpy as np
import pandas as pd

from saga.backtesting.scoring import losses
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables import Row
from saga.study.tables.comparison import convergence, gain, skipped, variant_keys
from saga.study.tables.coverage import interval_mean


def _lifetime_gain(own: Run, rival: Run) -> dict[str, Row]:
    """The CRPS of the lifetime sum, in money, for people followed to the last age."""
    draws = [LifetimeDraws.load(run.files["lifetime"]) for run in (own, rival)]
    seen = draws[0].followed
    crps = (pd.Series(losses(np.sort(x.totals[seen]), x.observed[seen])["crps"]) for x in draws)
    row = gain(next(crps), next(crps), pd.Series(draws[0].weight[seen]))
    return {"crps_gain": row | {"converged": all(x.converged for x in draws)}}


def _annual_gain(own: Run, rival: Run) -> dict[str, Row]:
    scores, other = own.scores(), rival.scores()
    for name, labels in own.where.items():
        if (column := f"group.{name}") not in scores:
            return {"crps_gain": skipped(f"the config names no subgroup '{name}'")}
        scores = scores[scores[column].str.casefold().isin([x.casefold() for x in labels])]
        if scores.empty:
            return {"crps_gain": skipped(f"no test person has {name} = {labels[0]}")}
    rows = {
        name: gain(scores[f"{scale}.crps"], other[f"{scale}.crps"], scores["weight"])
        for name, scale in [("crps_gain", "paper"), ("positive_crps_gain", "positive")]
    }
    if scores["paper.covered_90"].notna().any():
        rows["coverage_90"] = interval_mean(scores, "paper.covered_90", 100)
    return {metric: row | convergence(scores, other) for metric, row in rows.items()}


def build(runs: list[Run]) -> pd.DataFrame:
    """Runs come in pairs: SAGA, then GKOS."""
    rows = []
    for own, rival in zip(runs[::2], runs[1::2], strict=True):
        measure = _lifetime_gain if "lifetime" in own.files else _annual_gain
        found = {"crps_gain": skipped(own.skipped)} if own.skipped else measure(own, rival)
        horizon = pd.NA if "lifetime" in own.files else own.config.evaluation.focus
        keys = {"model": own.model, "horizon": horizon} | variant_keys(own)
        rows += [keys | {"metric": metric} | row for metric, row in found.items()]
    return pd.DataFrame(rows).astype({"horizon": "Int64"})
