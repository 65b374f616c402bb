"""Comparing two runs on the same people."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from saga.study.run import Run
from saga.study.tables import Row, empty, mean


def gain(loss: pd.Series, rival: pd.Series, weight: pd.Series) -> Row:
    """How far a mean loss lies below the rival's, in percent. The error is paired by person."""
    loss, rival = loss.reindex(weight.index), rival.reindex(weight.index)
    weight = weight.where(loss.notna() & rival.notna(), 0)
    base = mean(rival, weight)
    if np.isnan(base["value"]):
        return base
    ratio = mean(loss, weight)["value"] / base["value"]
    return mean(loss - ratio * rival, weight, 100 / base["value"]) | {"value": 100 * (1 - ratio)}


def excess(loss: pd.Series, rival: pd.Series, weight: pd.Series) -> Row:
    """The same, counted upwards."""
    row = gain(loss, rival, weight)
    return row | {"value": -row["value"]}


def groups(scores: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    yield "all", scores
    for column in scores.filter(regex=r"^group\."):
        for label, members in scores.groupby(column):
            yield f"{column.removeprefix('group.')}: {label or 'unknown'}", members


def variant_keys(run: Run) -> Row:
    return {"variant": run.variant, "title": run.title}


def skipped(reason: str) -> Row:
    return empty(0, f"skipped: {reason}")


def convergence(*scores: pd.DataFrame) -> Row:
    return {"converged": all(frame["converged"].all() for frame in scores)}
