"""Estimates from numbers that each person has once on every path."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population.bootstrap import REPLICATES, RESAMPLED_DRAWS, factors
from saga.lives.population.draws import Bins, Draws, Population
from saga.lives.population.metrics import Metrics, evaluate
from saga.lives.population.table import Found, counted, group_rows, hidden_cells, long_table

type Numbers = Mapping[str, np.ndarray]

_AT_ONCE = 2**18  # people times draws times replicates, unless one draw is more


@dataclass(frozen=True)
class Sample:
    """N people, at least one, in M draws."""

    keys: np.ndarray  # (N,) from `person_keys`
    weight: np.ndarray  # (N,) positive
    numbers: Numbers  # each (N, M)
    labels: Mapping[str, np.ndarray] = field(default_factory=dict)  # each (N,)
    grown: Sequence[Numbers] = ()  # the first draws again, under less and more growth

    def __len__(self) -> int:
        return len(self.keys)

    def estimate(
        self, metrics: Metrics, by: Sequence[str] = (), bins: Bins | None = None
    ) -> pd.DataFrame:
        """For each combination of the labels `by`, or for the `bins` of the people in each."""
        labels = pd.DataFrame({name: self.labels[name] for name in by}, index=range(len(self)))
        cells, groups = group_rows(labels)
        people = np.array([len(rows) for rows in groups])
        touched = {
            name: np.array([self.numbers[name][rows].any(axis=1).sum() for rows in groups])
            for name in counted(metrics)
        }
        hidden = hidden_cells(cells, metrics, people, touched)
        numbers = np.concat([self._numbers(metrics, rows, bins) for rows in groups])
        if bins:
            own = pd.DataFrame({bins.column: np.arange(bins.count) + 1})
            each = {key: replace(metric, touches=None) for key, metric in metrics.items()}
            fewest, small = [self._fewest(rows, bins) for rows in groups], []
            for rows, counts in zip(groups, fewest, strict=True):
                among = {name: self._fewest(rows, bins, name) for name in counted(each)}
                small.append(hidden_cells(own, each, counts, among))
            hidden = hidden.repeat(bins.count, axis=0)
            hidden, people = np.where(hidden == "", np.concat(small), hidden), np.concat(fewest)
            cells = cells.merge(own, how="cross")
        return long_table(cells, metrics, numbers, people, hidden)

    def _numbers(self, metrics: Metrics, rows: np.ndarray, bins: Bins | None) -> np.ndarray:
        weight, keys = self.weight[rows][None].astype(float), self.keys[rows]
        if len(rows) < LEAST_PEOPLE:
            shape = bins.count if bins else 1, len(metrics), 4 + len(self.grown)
            return np.full(shape, np.nan)

        def found(draws: Draws, weights: np.ndarray) -> np.ndarray:
            population = Population(draws, weights)
            return evaluate(metrics, population.binned(bins) if bins else population)

        def each_draw(numbers: Numbers) -> np.ndarray:
            return np.concat([found(draws, weight)[0] for draws in _draws(numbers, rows)])

        step = max(_AT_ONCE // (len(rows) * min(self._paths, RESAMPLED_DRAWS)), 1)
        batches = [range(REPLICATES)[k : k + step] for k in range(0, REPLICATES, step)]
        replicates = [
            np.concat([found(draws, weight * factors(keys, x) * self._scale[x]) for x in batches])
            for draws in _draws(self.numbers, rows, RESAMPLED_DRAWS)
        ]
        resampled = np.concat(replicates, axis=1).mean(axis=1)
        return Found(each_draw(self.numbers), resampled, [*map(each_draw, self.grown)]).numbers()

    def _fewest(self, rows: np.ndarray, bins: Bins, among: str | None = None) -> np.ndarray:
        """(bins,) the fewest people in any draw."""
        weight = self.weight[rows][None].astype(float)
        draws = _draws(self.numbers, rows)
        people = np.concat([Population(x, weight).people(bins, among)[0] for x in draws])
        # A bin that holds some only now and then must not pass for one that holds nobody.
        return np.maximum(np.floor(people.min(axis=0) + 1e-6), people.max(axis=0) > 1e-6)

    @property
    def _paths(self) -> int:
        return next(iter(self.numbers.values())).shape[1]

    @cached_property
    def _scale(self) -> np.ndarray:
        """(REPLICATES, 1) gives each replicate the sample's total weight."""
        totals = [factors(self.keys, range(k, k + 1)) @ self.weight for k in range(REPLICATES)]
        return self.weight.sum(dtype=float) / np.array(totals)


def _draws(numbers: Numbers, rows: np.ndarray, most: int | None = None) -> Iterator[Draws]:
    """These people's first draws, a few at a time."""
    first = {name: values[:, :most] for name, values in numbers.items()}
    step = max(_AT_ONCE // len(rows), 1)
    for k in range(0, next(iter(first.values())).shape[1], step):
        yield Draws({name: x[rows, k : k + step].T.astype(float, "C") for name, x in first.items()})
