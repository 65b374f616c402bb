"""The Bayesian bootstrap. A person's factors follow from their id, so none need be stored."""

import numpy as np

from saga.noise import keyed_uniform

REPLICATES = 100
RESAMPLED_DRAWS = 10  # using fewer than all saves time, and errs towards larger standard errors

_FIRST_STREAM = 1_000_000  # clear of the streams that drew the paths


def factors(keys: np.ndarray, replicates: range = range(REPLICATES)) -> np.ndarray:
    """(replicates, N) what each weight is multiplied by, before the total is restored."""
    return -np.log1p(-np.array([keyed_uniform(keys, _FIRST_STREAM + k) for k in replicates]))
