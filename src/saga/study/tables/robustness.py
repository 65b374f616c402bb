"""The gain over GKOS under other choices, on every scale."""

import numpy as np
import pandas as pd

from saga.backtesting.scoring import SCALES, losses_on_all_scales
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables import Row, too_few
from saga.study.tables.comparison import convergence, gain, skipped, variant_keys
from saga.study.tables.coverage import interval_mean
from saga.study.tables.seeds import across_seeds


def _lifetime_scores(run: Run) -> pd.DataFrame:
    """The CRPS of the lifetime sum at the run's rate, for people followed to the last age."""
    draws = LifetimeDraws.load(run.files["lifetime"])
    seen, rate = draws.followed, draws.rates.tolist().index(run.discount_rates[0])
    totals, observed = draws.totals_by_rate[seen, rate], draws.observed_by_rate[seen, rate]
    scores = pd.DataFrame({"weight": draws.weight[seen], "converged": draws.converged})
    if seen.any():
        found = losses_on_all_scales(np.sort(totals), observed, float(observed.mean()))
        scores = scores.assign(**{f"{scale}.crps": found[scale]["crps"] for scale in SCALES})
    return scores


def _rows(own: Run, rival: Run) -> list[Row]:
    gains = {"metric": "crps_gain", "scale": "paper"}
    if own.skipped:
        return [gains | skipped(own.skipped)]
    scores, other = (_lifetime_scores(x) if x.discount_rates else x.scores() for x in (own, rival))
    if scores.empty:
        return [gains | too_few(0)]
    for name, labels in own.where.items():
        if (column := f"group.{name}") not in scores:
            return [gains | skipped(f"the config names no subgroup '{name}'")]
        scores = scores[scores[column].str.casefold().isin([x.casefold() for x in labels])]
        if scores.empty:
            return [gains | skipped(f"no test person has {name} = {labels[0]}")]
    rows = [
        gains | {"scale": x} | gain(scores[f"{x}.crps"], other[f"{x}.crps"], scores["weight"])
        for x in SCALES
    ]
    if own.calibrated:
        covered = interval_mean(scores, "pooled.covered_90", 100)
        rows.append({"metric": "coverage_90", "scale": "paper"} | covered)
    return [row | convergence(scores, other) for row in rows]


def _one_seed(runs: list[Run]) -> pd.DataFrame:
    rivals, rows = {run.variant: run for run in runs if run.model == "gkos"}, []
    for run in runs:
        if run.model != "gkos":
            horizon = pd.NA if run.discount_rates else run.config.evaluation.focus
            keys = {"model": run.model, "horizon": horizon} | variant_keys(run)
            rows += [keys | row for row in _rows(run, rivals[run.variant])]
    return pd.DataFrame(rows).astype({"horizon": "Int64"}) if rows else pd.DataFrame()


def build(runs: list[Run]) -> pd.DataFrame:
    return across_seeds(_one_seed, runs)
