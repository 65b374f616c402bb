"""Frequency tables in which every cell stands for at least ten people."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE

type Facts = Mapping[str, np.ndarray]  # whole numbers, each (R,)

_RADIX = 1_000_003


def people_in(cell: np.ndarray, person: np.ndarray) -> np.ndarray:
    """The number of different people in each cell, from (R,) codes that count from 0."""
    pairs = np.sort(cell.astype(np.int64) << 32 | person)
    return np.bincount(pairs[np.diff(pairs, prepend=-1) > 0] >> 32)


def _key(facts: Facts, names: Sequence[str], rows: np.ndarray) -> np.ndarray:
    key = np.zeros(len(rows), np.int64)
    for name in names:
        key = key * _RADIX + facts[name][rows]
    return key


@dataclass(frozen=True)
class _Layer:
    names: Sequence[str]
    contexts: pd.Index  # keys of the combinations of `names` that have a cell
    context: np.ndarray  # (cells,) ascending positions in `contexts`
    outcome: np.ndarray  # (cells,)
    edge: np.ndarray  # (cells,) `context` plus the cumulative share within it


class Table:
    """The distribution of an outcome given some facts, in layers from fine to coarse.

    Rows in too small a cell are pooled in the next layer, and a draw passes to that layer as often
    as they occur. Dropping them would make rare events, such as a change of county, rarer still.
    """

    def __init__(
        self,
        outcome: np.ndarray,
        facts: Facts,
        layers: Sequence[Sequence[str]],
        person: np.ndarray,
        weight: np.ndarray,
    ) -> None:
        """Tabulate (R,) rows. `outcome` is a whole number from 0, and `weight` is positive."""
        common = np.flatnonzero(people_in(outcome, person) >= LEAST_PEOPLE)
        self._common, self._totals = common, np.bincount(outcome, weight)[common]
        self._layers: list[_Layer] = []
        rows, size = np.arange(len(outcome)), int(outcome.max(initial=0)) + 1
        for names in (*layers, ()):
            context, keys = pd.factorize(_key(facts, names, rows))
            cell, cells = pd.factorize(context * size + outcome[rows])
            large = people_in(cell, person[rows]) >= LEAST_PEOPLE
            if large.any():
                kept = np.flatnonzero(large)[cells[large].argsort()]
                owner, value = np.divmod(cells[kept], size)
                totals = np.bincount(context, weight[rows])
                shares = pd.Series(np.bincount(cell, weight[rows])[kept] / totals[owner])
                used, owner = np.unique(owner, return_inverse=True)
                edge = owner + shares.groupby(owner).cumsum().to_numpy().clip(max=1)
                self._layers.append(_Layer(names, pd.Index(keys[used]), owner, value, edge))
                rows = rows[~large[cell]]

    @property
    def empty(self) -> bool:
        return not len(self._common)

    def draw(self, facts: Facts, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count,) outcomes; 0 if no outcome is common enough to be drawn."""
        drawn, rows = np.zeros(count, np.int64), np.arange(count)
        for layer in self._layers:
            context = layer.contexts.get_indexer(_key(facts, layer.names, rows))
            level = context + rng.random(len(rows))
            cell = layer.edge.searchsorted(level, "right").clip(max=len(layer.edge) - 1)
            hit = (layer.context[cell] == context) & (level < layer.edge[cell])
            drawn[rows[hit]] = layer.outcome[cell[hit]]
            rows = rows[~hit]
            if not len(rows):
                return drawn
        if not self.empty:
            drawn[rows] = rng.choice(self._common, len(rows), p=self._totals / self._totals.sum())
        return drawn
