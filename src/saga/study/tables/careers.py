"""Whether simulated careers move like real ones, by the statistics of `saga backtest`."""

from typing import Any

import numpy as np
import pandas as pd

from saga.backtesting.careers import TITLES, career_table
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run
from saga.study.tables.comparison import skipped

_GROUPS = {
    "age": "age {}",
    "from_quintile": "from quintile {}",
    "to_quintile": "to quintile {}",
    "years": "{}-year step",
}


def _group(row: dict[Any, Any]) -> str:
    return ", ".join(text.format(row[key]) for key, text in _GROUPS.items() if pd.notna(row[key]))


def build(runs: list[Run]) -> pd.DataFrame:
    drawn = {run.model: LifetimeDraws.load(run.files["lifetime"]) for run in runs}
    first = drawn[runs[0].model]
    real, careers = first.observed_careers, {model: x.careers for model, x in drawn.items()}
    if np.isnan(real).all():
        reason = "no year after the origin is observed; set window.origin to a year or 'first'"
        return pd.DataFrame([{"metric": "skipped"} | skipped(reason)])
    years, seed = np.arange(real.shape[1]) + 1, runs[0].config.seed
    table = career_table(real, careers, years, first.career_ages, first.weight, seed)
    groups = [_group(row) for row in table.to_dict("records")]
    return (
        table.drop(columns=list(_GROUPS))
        .rename(columns={"people": "n"})
        .assign(
            group=[group or "all" for group in groups],
            statistic=[
                ", ".join(filter(None, [TITLES.get(metric, metric), group]))
                for metric, group in zip(table["metric"], groups, strict=True)
            ],
            printed=table["metric"].isin(TITLES),
            converged=~table["model"].isin(
                [model for model, x in drawn.items() if not x.converged]
            ),
        )
    )
