"""Random numbers that belong to a person, not to a position in a file."""

import copy

import numpy as np
import pandas as pd
from scipy.special import ndtri

_EDGE = 2.0**-24  # keeps single-precision uniforms strictly inside (0, 1)


def person_keys(ids: pd.Index, seed: int) -> np.ndarray:
    """(N,) 64-bit keys that depend on the seed and the text of each id alone."""
    text = np.asarray(ids.astype(str), dtype=object)
    return pd.util.hash_array(pd.util.hash_array(text, categorize=False) ^ np.uint64(seed))


def keyed_uniform(keys: np.ndarray, stream: int | np.ndarray) -> np.ndarray:
    """(N,) or (streams, N) uniforms on [0, 1), independent between keys and between streams."""
    salt = pd.util.hash_array(np.atleast_1d(stream + 1).astype(np.uint64))
    hashed = pd.util.hash_array((keys ^ salt[:, None]).ravel())
    return (hashed >> np.uint64(11)).reshape(*np.shape(stream), len(keys)) * 2.0**-53


class Noise:
    """Draws for M paths of N people. Each call returns a fresh, independent dimension.

    Within a person the draws form a Latin hypercube, which cuts Monte Carlo error. Each person
    has a random rotation of it, so one path taken across people is an independent population
    draw. A person's numbers depend on the seed, the id and the order of the calls: make the
    same calls for a given forecast year whoever is in the batch.
    """

    def __init__(self, ids: pd.Index, paths: int, seed: int) -> None:
        self.paths = paths
        self.keys = person_keys(ids, seed)
        self._strata = np.random.default_rng(seed)
        self._dimension = 0

    def take(self, people: slice | np.ndarray) -> Noise:
        """The draws that these people would get next, leaving this object as it is."""
        part = copy.copy(self)
        part.keys, part._strata = self.keys[people], copy.deepcopy(self._strata)
        return part

    def with_paths(self, paths: int) -> Noise:
        other = self.take(slice(None))
        other.paths = paths
        return other

    def offset(self) -> np.ndarray:
        """(N, 1) one uniform a person."""
        return self.offsets(1)[0]

    def offsets(self, count: int) -> np.ndarray:
        """(count, N, 1) that many calls of `offset`."""
        self._dimension += count
        streams = self._dimension + np.arange(1 - count, 1)
        return keyed_uniform(self.keys, streams).astype(np.float32)[..., None]

    def uniform(self) -> np.ndarray:
        """(N, M) uniforms, one in each of M equal strata for every person."""
        strata = self._strata.permutation(self.paths).astype(np.float32) / self.paths
        draws = strata + self.offset()
        draws -= np.floor(draws)
        return draws.clip(_EDGE, 1 - _EDGE, out=draws)

    def normal(self) -> np.ndarray:
        """(N, M) standard normals."""
        return ndtri(self.uniform())
