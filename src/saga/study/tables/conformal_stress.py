"""Pooled conformal coverage where the errors have a known shape."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import ndtri

from saga.study.run import Run
from saga.study.tables.resampling import LEVEL, SIZES, Coverage, Replicate, summarise

_PAPERS_SIZE = 14_107
_TEST_PEOPLE = 500_000

type Errors = Callable[[np.random.Generator, np.ndarray], np.ndarray]  # for (N,) income ranks

_GENERATORS: dict[str, Errors] = {
    "gaussian": lambda rng, rank: rng.normal(size=len(rank)),
    "student_t5": lambda rng, rank: rng.standard_t(5, len(rank)),
    "skewed_mixture": lambda rng, rank: np.where(
        rng.random(len(rank)) < 0.2,
        rng.normal(-1.2, 1.5, len(rank)),
        rng.normal(0.3, 0.5, len(rank)),
    ),
    # Not the paper's: without it, no row could fail the lowest quintile.
    "heteroskedastic": lambda rng, rank: rng.normal(size=len(rank)) * (1.2 - 0.4 * rank),
}


def _people(errors: Errors, rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Scores of a standard normal forecast, and income ranks."""
    rank = rng.random(n)
    return np.abs(errors(rng, rank)) - ndtri((1 + LEVEL) / 2), rank


def _draw(
    errors: Errors, rng: np.random.Generator, size: int, tests: list[Coverage], _: int
) -> Replicate:
    return _people(errors, rng, size)[0], None, tests[0], tests[1]


def build(runs: list[Run]) -> pd.DataFrame:
    seed, rows = runs[0].config.seed, []
    rng = np.random.default_rng(seed)
    for name, errors in _GENERATORS.items():
        scores, rank = _people(errors, rng, _TEST_PEOPLE)
        tests = [Coverage(scores, 1.0 * (rank <= top)) for top in (1, 0.2)]
        for size in (*SIZES, _PAPERS_SIZE):
            found = summarise(partial(_draw, errors, rng, size, tests))
            keys = {"variant": name, "group": f"n = {size:,}"}
            rows += [keys | {"metric": metric} | row for metric, row in found.items()]
    return pd.DataFrame(rows).assign(data=f"Simulated errors (seed {seed})")
