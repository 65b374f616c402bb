"""Imputing a covariate year by year from age, earnings, fixed traits and its own last value."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from saga.mirror.bands import Bands
from saga.mirror.cells import Table
from saga.mirror.population import AGE_BAND
from saga.panel.data import Panel

EARNINGS_BANDS = 8

_BANDS = 16
_FIRST_LAYERS = (("age", "pay", "kind"), ("band", "pay", "kind"), ("band", "pay"), ("band",))
_LATER_LAYERS = (
    ("last", "age", "pay", "kind"),
    ("last", "band", "pay"),
    ("last", "pay"),
    ("last",),
    ("band", "pay"),
)
_UNCHANGED = 0  # an outcome of later years; the others are a state plus 1


@dataclass(frozen=True)
class Circumstances:
    """What covariates are imputed from, for N people over T years."""

    seen: np.ndarray  # (N, T)
    grids: dict[str, np.ndarray]  # each (N, T)

    @classmethod
    def of(cls, panel: Panel, kind: np.ndarray, pay: Bands) -> Self:
        ages = panel.ages
        kinds = np.broadcast_to(kind[:, None], ages.shape)
        grids = {"age": ages, "band": ages // AGE_BAND, "pay": pay.state(panel.earnings)}
        return cls(panel.observed, grids | {"kind": kinds})

    def at(self, where: np.ndarray | tuple[np.ndarray, int]) -> dict[str, np.ndarray]:
        return {name: grid[where] for name, grid in self.grids.items()}


class Feature:
    """One covariate as a chain of states: the codes of a label, or the bands of a number."""

    def __init__(self, values: np.ndarray, source: Circumstances, weight: np.ndarray) -> None:
        """`values` (N, T) are floats for a number and codes for a label; `weight` is (N,)."""
        self._bands = Bands.learn(values, _BANDS) if values.dtype.kind == "f" else None
        self._whole = not (np.abs(values - values.round()) > 0).any()
        state = values.astype(np.int64) if self._bands is None else self._bands.state(values)
        state *= source.seen

        # The column of the last known value before each year, or of an unknown one if none.
        latest = np.maximum.accumulate(np.where(state > 0, np.arange(state.shape[1]), 0), axis=1)
        before = np.pad(latest, ((0, 0), (1, 0)))[:, :-1]
        last, last_value = (np.take_along_axis(x, before, axis=1) for x in (state, values))
        outcome = np.where((state > 0) & (values == last_value), _UNCHANGED, state + 1)

        first = source.seen & (source.seen.cumsum(axis=1) == 1)
        later = source.seen & ~first
        person = later.nonzero()[0]
        facts = source.at(later) | {"last": last[later]}
        self._later = Table(outcome[later], facts, _LATER_LAYERS, person, weight[person])
        everyone = np.arange(len(weight))
        self._first = Table(state[first], source.at(first), _FIRST_LAYERS, everyone, weight)

    def start(self, entrants: Circumstances, rng: np.random.Generator) -> np.ndarray:
        """(N,) states in the first year."""
        return self._first.draw(entrants.at(entrants.seen), len(entrants.seen), rng)

    def follow(
        self, start: np.ndarray, people: Circumstances, rng: np.random.Generator
    ) -> np.ndarray:
        """(N, T) states that go on from (N,) `start`."""
        states, last = np.zeros(people.seen.shape, np.int64), start.copy()
        states[:, 0] = start
        for column in range(1, people.seen.shape[1]):
            rows = np.flatnonzero(people.seen[:, column])
            facts = people.at((rows, column)) | {"last": last[rows]}
            outcome = self._later.draw(facts, len(rows), rng)
            states[rows, column] = state = np.where(outcome == _UNCHANGED, last[rows], outcome - 1)
            last[rows[state > 0]] = state[state > 0]
        return states

    def values(self, states: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """(N, T) codes or numbers. A person keeps one place in every band, so adds no churn."""
        if self._bands is None:
            return states.astype(np.int16)
        numbers = self._bands.value(states, rng.random((len(states), 1)))
        return (numbers.round() if self._whole else numbers).astype(np.float32)
