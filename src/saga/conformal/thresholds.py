"""Split-conformal thresholds for one horizon, within groups that have enough people."""

import json
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from saga.errors import SagaError

LEVELS = (0.5, 0.8, 0.9, 0.95)
LEAST_IN_GROUP = 100


def conformal_threshold(
    scores: np.ndarray, level: float, weights: np.ndarray | None = None
) -> float:
    """The score of rank ceil((n + 1) level), or infinity if there are too few scores.

    With weights, ranks are sums of weights and the new person has a typical weight.
    """
    if np.isnan(scores).any():
        raise SagaError("a conformal score is NaN")
    weights = np.ones(len(scores)) if weights is None else weights.astype(np.float64)
    if not weights.any():
        return np.inf
    order = np.argsort(scores)
    wanted = level * (weights.sum() + weights @ weights / weights.sum())
    rank = np.searchsorted(weights[order].cumsum(), wanted * (1 - 1e-12))
    return float(scores[order[rank]]) if rank < len(scores) else np.inf


def quintile_edges(income: np.ndarray) -> list[float]:
    return np.quantile(income, [0.2, 0.4, 0.6, 0.8]).tolist()


def quintile(income: np.ndarray, edges: Sequence[float]) -> np.ndarray:
    """1 to 5. Equal incomes share a quintile, so a higher one can be empty."""
    return np.searchsorted(edges, income) + 1


class Thresholds(BaseModel):
    """A person takes the thresholds of the finest cell that calibration saw often enough."""

    people: int
    edges: list[float]  # of window income
    cells: dict[str, list[float]]  # one threshold for each of LEVELS

    @classmethod
    def fit(
        cls, scores: np.ndarray, weights: np.ndarray, groups: np.ndarray, income: np.ndarray
    ) -> Self | None:
        """From scores (N, LEVELS). None if these people cannot bound every level."""
        if not len(scores):
            return None
        edges, cells = quintile_edges(income), {}
        for name, keys in _cells(groups, quintile(income, edges)):
            for key, rows in pd.Series(keys).groupby(keys).indices.items():
                found = [
                    conformal_threshold(scores[rows, k], level, weights[rows])
                    for k, level in enumerate(LEVELS)
                ]
                large = name == "pooled" or np.count_nonzero(weights[rows]) >= LEAST_IN_GROUP
                if large and np.isfinite(found).all():
                    cells[key] = found
        return cls(people=len(scores), edges=edges, cells=cells) if "all" in cells else None

    def lookup(self, groups: np.ndarray, income: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Thresholds (N, LEVELS), and (N,) the kind of cell that each person's come from."""
        known, table = pd.Index(list(self.cells)), np.array(list(self.cells.values()))
        row, kind = np.zeros(len(income), int), np.empty(len(income), object)
        for name, keys in _cells(groups, quintile(income, self.edges)):
            found = known.get_indexer(keys)
            row[found >= 0], kind[found >= 0] = found[found >= 0], name
        return table[row], kind


def _cells(groups: np.ndarray, fifth: np.ndarray) -> list[tuple[str, np.ndarray]]:
    """Each kind of cell with every person's key in it, from coarse to fine."""
    income = np.array([f"q{k}" for k in range(6)], dtype=object)[fifth]
    kinds = [("pooled", np.full(len(fifth), "all", dtype=object)), ("quintile", income)]
    codes, distinct = pd.factorize(groups)
    labels = [json.loads(key) for key in distinct]
    columns = max(map(len, labels), default=0)
    for count in range(1, columns + 1):  # a wider group leaves out the last columns
        keys = np.array([json.dumps(own[:count]) for own in labels], dtype=object)[codes]
        name = "group" if count == columns else "wider group"
        kinds += [(name, keys), (f"{name} and quintile", keys + income)]
    return kinds
