"""Totals by age or calendar year, added up as the blocks of people go by."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from saga.errors import SagaError
from saga.lives.population.bootstrap import REPLICATES
from saga.lives.population.draws import Totals
from saga.lives.population.metrics import Metrics, evaluate
from saga.lives.population.table import Found, counted, group_rows, hidden_cells, long_table

MAX_CELLS = 100_000  # groups times ages or years

type Amounts = Mapping[str, np.ndarray]
type Sums = dict[tuple[str, str], np.ndarray]  # by kind and amount; each (cells, columns)


class Profile:
    """Sums for each combination of the labels `by` and each age or year, as `column` says."""

    def __init__(self, column: str, by: Sequence[str]) -> None:
        self.column, self._by = column, tuple(by)
        self._cells: dict[tuple[object, ...], int] = {}
        self._sums: Sums = {}
        self._weight = np.zeros(1 + REPLICATES)  # of everyone: as given, then in each replicate

    def add(
        self,
        labels: pd.DataFrame,
        when: np.ndarray,
        inside: np.ndarray,
        weights: np.ndarray,
        amounts: Sequence[Amounts],
    ) -> None:
        """`when` and `inside` are (N, A), and `weights` (N, 1 + REPLICATES).

        `amounts` are (N, A, M), then their first draws under less and more growth.
        """
        person, age = inside.nonzero()
        keys = labels.iloc[person].assign(**{self.column: when[inside]})
        cells, rows = group_rows(keys)
        index = [self._cells.setdefault(x, len(self._cells)) for x in cells.itertuples(False, None)]
        if len(self._cells) > MAX_CELLS:
            raise SagaError(
                f"{', '.join(self._by)} and {self.column} make over {MAX_CELLS:,} cells; "
                "group by fewer or coarser columns"
            )
        cell, order = np.arange(len(rows)).repeat([len(x) for x in rows]), np.concat(rows)
        person, age = person[order], age[order]

        def by_person(values: np.ndarray) -> sparse.csr_array:
            return sparse.csr_array((values, (cell, person)), (len(rows), len(inside)))

        flat = (weights[person, 0], (cell, person * inside.shape[1] + age))
        weighted = sparse.csr_array(flat, (len(rows), inside.size))
        members = by_person(np.ones(len(cell)))
        found = {("weight", ""): members @ weights, ("people", ""): members.sum(axis=1)[:, None]}
        for name, values in amounts[0].items():
            found["replicates", name] = by_person(values.mean(axis=2)[person, age]) @ weights[:, 1:]
            found["touched", name] = np.bincount(cell, values.any(axis=2)[person, age])[:, None]
            for k, variant in enumerate(amounts):
                found[f"draws {k}", name] = weighted @ variant[name].reshape(inside.size, -1)
        for key, values in found.items():
            sums = self._sums.get(key, np.zeros((0, values.shape[1])))
            if len(sums) < len(self._cells):
                sums = self._sums[key] = np.pad(
                    sums, ((0, 2 * len(self._cells) - len(sums)), (0, 0))
                )
            sums[index] += values
        self._weight += weights.sum(axis=0)

    def estimate(self, metrics: Metrics, by: Sequence[str] = ()) -> pd.DataFrame:
        """A cell's weight includes its dead, whose amounts are 0."""
        every = pd.DataFrame(list(self._cells), columns=[*self._by, self.column])
        cells, groups = group_rows(every[[*by, self.column]])
        sums = {
            key: np.array([x[r].sum(axis=0) for r in groups]).T for key, x in self._sums.items()
        }
        weight, scale = sums["weight", ""], (self._weight[0] / self._weight[1:])[:, None]

        def found(kind: str, weight: np.ndarray, scale: np.ndarray | float = 1.0) -> np.ndarray:
            totals = Totals(
                lambda name: (scale * sums[kind, str(name)])[None], scale * weight[None]
            )
            return evaluate(metrics, totals)[0]

        kinds = sorted({kind for kind, _ in sums if kind.startswith("draws")})
        draws, *grown = (found(kind, weight[:1]) for kind in kinds)
        numbers = Found(draws, found("replicates", weight[1:], scale), grown).numbers()
        touched = {name: sums["touched", name][0] for name in counted(metrics)}
        people = sums["people", ""][0]
        hidden = hidden_cells(cells, metrics, people, touched)
        return long_table(cells, metrics, numbers, people, hidden)
