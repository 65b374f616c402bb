"""Single-precision draws, and the curves and tables that their rates are read from."""

import numpy as np
from numpy.typing import ArrayLike

_SLOTS = 512  # resolution of a Lottery's probabilities


class Dice:
    """One stream of random numbers, named by a few integers."""

    def __init__(self, *name: int) -> None:
        self._rng = np.random.Generator(np.random.SFC64(name))

    def uniform(self, n: int) -> np.ndarray:
        return self._rng.random(n, dtype=np.float32)

    def normal(self, n: int) -> np.ndarray:
        return self._rng.standard_normal(n, dtype=np.float32)

    def exponential(self, n: int) -> np.ndarray:
        return self._rng.standard_exponential(n, dtype=np.float32)

    def lognormal(self, n: int, spread: float) -> np.ndarray:
        """(n,) factors with median one."""
        return np.exp(spread * self.normal(n))

    def below(self, n: int, limit: int) -> np.ndarray:
        """(n,) integers from 0 to limit - 1."""
        return (self.uniform(n) * limit).astype(np.intp)

    def strike(self, probability: np.ndarray) -> np.ndarray:
        """Positions at which an event happens, given (n,) probabilities."""
        return (self.uniform(len(probability)) < probability).nonzero()[0]

    def some(self, who: np.ndarray, probability: float | np.ndarray) -> np.ndarray:
        """Those of the positions `who` at which an event happens."""
        return who[self.uniform(len(who)) < probability]


class Curve:
    """A function of age or birth year: linear between the given points and flat beyond them."""

    def __init__(self, points: dict[int, float]) -> None:
        self._first, self._last = min(points), max(points)
        grid = range(self._first, self._last + 1)
        self._values: list[float] = np.interp(grid, list(points), list(points.values())).tolist()

    def __call__(self, at: int) -> float:
        return self._values[min(max(at, self._first), self._last) - self._first]


class Lottery:
    """Draws along the last axis of a table of weights, by one look-up a draw."""

    def __init__(self, weights: ArrayLike) -> None:
        edges = np.cumsum(weights, axis=-1)
        marks = (np.arange(_SLOTS) + 0.5) / _SLOTS
        self._slots = (marks[:, None] > (edges / edges[..., -1:])[..., None, :]).sum(axis=-1)

    def draw(self, dice: Dice, n: int, *rows: np.ndarray) -> np.ndarray:
        """(n,) outcomes; `rows` holds (n,) indices for each leading axis of the weights."""
        return self._slots[(*rows, dice.below(n, _SLOTS))]


def table(*values: float) -> np.ndarray:
    """Parameters to be indexed by an integer state, in the simulator's precision."""
    return np.array(values, dtype=np.float32)
