"""Split-conformal thresholds for one horizon, in cells that do not overlap."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, model_validator

from saga.conformal.cells import Group, by_group, by_income, common_labels, is_common
from saga.conformal.format_1 import from_nested_cells
from saga.disclosure import shared_quantiles
from saga.errors import SagaError

LEVELS = (0.5, 0.8, 0.9, 0.95)
LEAST_IN_GROUP = 19  # to be `bounded`, with equal weights

_FIFTHS = (0.2, 0.4, 0.6, 0.8)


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


def bounded(weights: np.ndarray) -> bool:
    """Whether people with these weights are enough for a finite threshold at every level."""
    return conformal_threshold(np.zeros(len(weights)), max(LEVELS), weights) < np.inf


def quintile_edges(income: np.ndarray) -> list[float]:
    return np.quantile(income, _FIFTHS).tolist()


def quintile(income: np.ndarray, edges: Sequence[float]) -> np.ndarray:
    """1 to 5. Equal incomes share a quintile, so a higher one can be empty."""
    return np.searchsorted(edges, income) + 1


class Cell(BaseModel):
    group: Group = ()  # the first labels of its people, who are in no cell with more labels
    quintiles: tuple[int, int] = (1, 5)  # first and last
    values: list[float] | None  # one threshold for each of LEVELS; None if any is infinite
    calibrated: bool = True  # whether they come from just the people who are looked up here

    @property
    def name(self) -> str:
        return "{}q{}-{}".format(json.dumps(self.group), *self.quintiles)

    def kind(self, columns: int) -> str:
        """What the guarantee holds within. Merged quintiles keep it for their group alone."""
        single = self.quintiles[0] == self.quintiles[1]
        if not self.group:
            return "quintile" if single else "pooled"
        return "wider " * (len(self.group) < columns) + "group" + " and quintile" * single


class Thresholds(BaseModel):
    """A person in none of the cells takes the pooled thresholds, and is not calibrated."""

    people: int
    edges: list[float]  # of window income
    labels: list[list[str]] | None  # by column, those in the cells; format 1 did not keep them
    pooled: list[float]
    cells: list[Cell]

    @model_validator(mode="before")
    @classmethod
    def _current(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return stored if "pooled" in stored else from_nested_cells(stored)

    @classmethod
    def fit(
        cls, scores: np.ndarray, weights: np.ndarray, groups: np.ndarray, income: np.ndarray
    ) -> Self | None:
        """From scores (N, LEVELS). None if these people cannot bound every level."""
        people = len(scores)
        scores, weights, groups, income = (
            x[weights > 0] for x in (scores, weights, groups, income)
        )
        if not (pooled := _thresholds(scores, weights)):
            return None

        def enough(rows: np.ndarray) -> bool:
            return bounded(weights[rows])

        edges, labels = shared_quantiles(income, _FIFTHS).tolist(), common_labels(groups)
        fifth = quintile(income, edges)
        cells = [
            Cell(group=group, quintiles=run, values=_thresholds(scores[rows], weights[rows]))
            for group, members in by_group(groups, labels, enough)
            for run, rows in by_income(members, fifth, enough)
        ]
        return cls(people=people, edges=edges, labels=labels, pooled=pooled, cells=cells)

    def lookup(
        self, groups: np.ndarray, income: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Thresholds (N, LEVELS), (N,) the kind of their cell, and (N,) if the guarantee holds."""
        codes, distinct = pd.factorize(groups)
        row, keys = pd.factorize(5 * codes + quintile(income, self.edges) - 1)
        cells = [self._cell(distinct[key // 5], key % 5 + 1) for key in keys.tolist()]
        return (
            np.array([cell.values for cell in cells]).reshape(-1, len(LEVELS))[row],
            np.array([cell.kind(len(distinct[0])) for cell in cells], object)[row],
            np.array([cell.calibrated for cell in cells], bool)[row],
        )

    def _cell(self, group: Group, fifth: int) -> Cell:
        if self.labels is None or is_common(group, self.labels):
            keys = ((group[:count], fifth) for count in range(len(group), -1, -1))
            cell = next(filter(None, map(self._index.get, keys)), None)
            if cell and cell.values:
                return cell
        return Cell(values=self.pooled, calibrated=False)

    @cached_property
    def _index(self) -> dict[tuple[Group, int], Cell]:
        return {
            (cell.group, fifth): cell
            for cell in self.cells
            for fifth in range(cell.quintiles[0], cell.quintiles[1] + 1)
        }


def _thresholds(scores: np.ndarray, weights: np.ndarray) -> list[float] | None:
    found = [conformal_threshold(scores[:, k], level, weights) for k, level in enumerate(LEVELS)]
    return [_rounded_up(value) for value in found] if np.isfinite(found).all() else None


def _rounded_up(score: float) -> float:
    """So that it is nobody's own score. Finer near 1, where a rank's interval is unbounded."""
    scale = 10.0 ** max(3, 2 - np.floor(np.log10(abs(1 - score) or 1)))
    return float(np.ceil(score * scale) / scale)
