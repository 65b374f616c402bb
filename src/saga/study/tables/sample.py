"""Who is in each set."""

import numpy as np
import pandas as pd

from saga.config import Window
from saga.disclosure import LEAST_PEOPLE
from saga.panel.data import Panel
from saga.panel.selection import SPLITS, assign_splits, select
from saga.study.run import Run
from saga.study.tables import Row, mean, too_few


def _describe(panel: Panel, window: Window) -> dict[str, Row]:
    if len(panel) < LEAST_PEOPLE:
        return {"people": too_few(len(panel))}
    rows, known = panel.present.sum(axis=1), panel.observed.sum(axis=1)
    span = panel.present.shape[1] - panel.present[:, ::-1].argmax(axis=1)
    counts = {
        "people": len(panel),
        "forecastable": len(select(panel, window).panel),
        "person_years": rows.sum(),
    }

    def per_year(total: np.ndarray, years: np.ndarray, factor: float) -> Row:
        return mean(total / years.clip(1), years, factor)

    return {name: {"value": v, "se": np.nan, "n": len(panel)} for name, v in counts.items()} | {
        "birth_year": mean(panel.birth_year, np.ones(len(panel))),
        "mean_earnings": per_year(np.nansum(panel.earnings, axis=1), known, 1),
        "zero_share": per_year((panel.earnings == 0).sum(axis=1), known, 100),
        "missing_share": per_year(rows - known, rows, 100),
        "gap_share": per_year(span - rows, span, 100),
    }


def build(runs: list[Run]) -> pd.DataFrame:
    (run,) = runs
    config = run.config
    panel = run.panel()
    split = assign_splits(panel, config, with_test=True)
    groups = {
        name: panel.take(split == name) for name in dict.fromkeys([*SPLITS, *sorted(set(split))])
    }
    return pd.DataFrame(
        {"group": group, "metric": metric} | row
        for group, people in (groups | {"all": panel}).items()
        for metric, row in _describe(people, config.window).items()
    )
