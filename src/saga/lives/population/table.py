"""The long table of estimates, with small cells left empty."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population.metrics import Metrics

NUMBERS = ["value", "se", "draw_q0.05", "draw_q0.95"]
GROWTH = ["slower_growth", "faster_growth"]

FEW = f"fewer than {LEAST_PEOPLE} people"
AFFECTS_FEW = f"affects {FEW}"


@dataclass(frozen=True)
class Found:
    """K metrics in C cells."""

    draws: np.ndarray  # (M, C, K)
    replicates: np.ndarray  # (R, C, K)
    grown: Sequence[np.ndarray]  # the first draws again, under less and more growth

    def numbers(self) -> np.ndarray:
        """(C, K, columns) `NUMBERS`, and `GROWTH` if it is known."""
        value = self.draws.mean(axis=0)
        se = np.where(np.isnan(value), np.nan, self.replicates.std(axis=0, ddof=1))
        changes = [(x - self.draws[: len(x)]).mean(axis=0) + 0 * value for x in self.grown]
        spread = np.quantile(self.draws, (0.05, 0.95), axis=0)
        return np.stack([value, se, *spread, *changes], axis=-1) + 0.0  # no -0.0


def long_table(
    cells: pd.DataFrame,
    metrics: Metrics,
    numbers: np.ndarray,
    people: np.ndarray,
    hidden: np.ndarray,
) -> pd.DataFrame:
    """By metric and cell, from (C, K, columns) `numbers` and (C, K) reasons to hide them."""
    value, se = numbers[..., 0], numbers[..., 1]
    cause = np.array([metric.undefined for metric in metrics.values()], object)
    thin = np.outer(people, [metric.tail for metric in metrics.values()]) < LEAST_PEOPLE - 1e-6
    note = np.select(
        [hidden != "", thin, np.isnan(value), np.isnan(se)],
        [
            hidden,
            f"rests on {FEW}",
            cause + " in some draws",
            "no standard error: " + cause + " in some resamples",
        ],
        "",
    )
    shown = np.where(((hidden != "") | thin)[..., None], np.nan, numbers)
    columns = dict(zip([*NUMBERS, *GROWTH], shown.T.reshape(shown.shape[2], -1), strict=False))
    table = pd.concat([cells] * len(metrics), ignore_index=True)
    return table.assign(
        metric=[name for name in metrics for _ in range(len(cells))],
        **{name: columns.pop(name) for name in NUMBERS},
        n=pd.array(np.where(hidden == "", people[:, None], np.nan).T.ravel(), "Int64"),
        note=note.T.ravel(),
        **columns,
    )


def hidden_cells(
    cells: pd.DataFrame, metrics: Metrics, people: np.ndarray, touched: Mapping[str, np.ndarray]
) -> np.ndarray:
    """(C, K) why a metric is hidden in a cell, or "". `touched` counts by `counted`."""
    small = suppressed(cells, people)
    reasons: dict[str | None, np.ndarray] = {None: small}
    for name, counts in touched.items():
        rows, own = counts > 0, np.full(len(cells), "", object)
        own[rows] = suppressed(cells[rows], counts[rows], AFFECTS_FEW)
        reasons[name] = np.where(small == "", own, small)
    pairs = ((reasons[metric.among], reasons[metric.touches]) for metric in metrics.values())
    return np.column_stack([np.where(first == "", second, first) for first, second in pairs])


def counted(metrics: Metrics) -> set[str]:
    """The measured numbers that must not be a few people's."""
    return {name for x in metrics.values() for name in (x.touches, x.among) if name}


def suppressed(cells: pd.DataFrame, people: np.ndarray, reason: str = FEW) -> np.ndarray:
    """(C,) why a cell is left empty, or "".

    The sum over any one column may be published, so it hides no cell or several, and then
    enough people.
    """
    reasons = np.where(people < LEAST_PEOPLE, reason, "").astype(object)
    lines = [
        (name, rows)
        for name in cells
        for rows in group_rows(cells.drop(columns=name))[1]
        if len(rows) > 1
    ]
    changed = True
    while changed:
        changed = False
        for name, rows in lines:
            shown = reasons[rows] == ""
            hidden = people[rows[~shown]]
            if shown.any() and len(hidden) and (len(hidden) == 1 or hidden.sum() < LEAST_PEOPLE):
                smallest = rows[shown][people[rows[shown]].argmin()]
                reasons[smallest] = f"would reveal a smaller {name} by subtraction"
                changed = True
    return reasons


def group_rows(labels: pd.DataFrame) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Each combination of labels that occurs, in order, and its rows. No columns make one group."""
    if labels.empty:
        return pd.DataFrame(index=range(1)), [np.arange(len(labels))]
    group = labels.groupby(list(labels)).ngroup().to_numpy()
    rows = np.split(group.argsort(kind="stable"), np.bincount(group).cumsum()[:-1])
    return labels.iloc[[x[0] for x in rows]].reset_index(drop=True), rows
