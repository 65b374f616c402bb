"""Pooled conformal coverage under other calibration samples."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from saga.study.run import Run
from saga.study.tables import Row, empty
from saga.study.tables.resampling import SIZES, Coverage, Replicate, summarise

_LEAST_PEOPLE = 100

type Fold = tuple[np.ndarray, np.ndarray, Coverage, Coverage]  # a pool to draw from, and its test


def _fold(pool: pd.DataFrame, test: pd.DataFrame, column: str) -> Fold:
    lowest = test[test["group.income quintile"] == "1"]
    everyone, poorest = (Coverage(*x[[column, "weight"]].to_numpy().T) for x in (test, lowest))
    return pool[column].to_numpy(), pool["weight"].to_numpy(), everyone, poorest


def _draw(folds: list[Fold], size: int | None, rng: np.random.Generator, k: int) -> Replicate:
    scores, weights, everyone, lowest = folds[k % len(folds)]
    people = rng.integers(len(scores), size=size or len(scores))
    return scores[people], weights[people], everyone, lowest


def _rows(held_out: Run, tested: Run) -> Iterator[Row]:
    pool, test = (run.scores().query("weight > 0") for run in (held_out, tested))
    column, rng = (
        f"{tested.config.calibration.score}.score_90",
        np.random.default_rng(tested.config.seed),
    )
    cohorts = [
        (pool.drop(left_out.index), left_out)
        for _, left_out in pool.groupby("birth_year")
        if _LEAST_PEOPLE / 2 <= len(left_out) <= len(pool) - _LEAST_PEOPLE
    ]
    bootstrap = [(pool, test)] if min(len(pool), len(test)) >= _LEAST_PEOPLE else []
    for variant, pairs in {"leave_one_cohort_out": cohorts, "bootstrap": bootstrap}.items():
        folds = [_fold(*pair, column) for pair in pairs]
        available = min((len(fold[0]) for fold in folds), default=0)
        for size in (*SIZES, None):
            keys = {"variant": variant, "group": f"n = {size:,}" if size else "n = all"}
            found = {"marginal": empty(available, "too few calibration people")}
            if available >= (size or 1):
                found = summarise(partial(_draw, folds, size, rng))
            yield from (keys | {"metric": metric} | row for metric, row in found.items())


def build(runs: list[Run]) -> pd.DataFrame:
    """Each model's run on the calibration people, then each one's on the test people."""
    half = len(runs) // 2
    return pd.DataFrame(
        {"model": tested.model, "horizon": tested.config.evaluation.focus} | row
        for held_out, tested in zip(runs[:half], runs[half:], strict=True)
        for row in _rows(held_out, tested)
    )
