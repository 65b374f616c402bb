"""How coverage at 90% varies with the calibration sample."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import stats

from saga.conformal.thresholds import conformal_threshold
from saga.study.tables import Row, empty

LEVEL = 0.9
REPLICATES = 1_000
SIZES = (1_000, 5_000)

_DELTA = 0.05  # a 95% statement


class Coverage:
    """The weighted share of some test scores within any threshold, in percent."""

    def __init__(self, scores: np.ndarray, weights: np.ndarray) -> None:
        order = np.argsort(scores)
        self.scores = scores[order]
        self.shares = np.r_[0, weights[order].cumsum()] / (weights.sum() or np.nan)

    def __call__(self, threshold: float) -> float:
        return 100 * self.shares[self.scores.searchsorted(threshold, side="right")]

    @cached_property
    def lipschitz(self) -> float:
        """The steepest slope of the scores' distribution function between neighbouring deciles.

        Narrower spans would measure noise. If a tenth of the scores tie, there is no constant.
        """
        deciles = self.scores[self.shares[1:].searchsorted(np.arange(10) / 10 + 1e-12)]
        narrowest = np.diff(deciles[np.isfinite(deciles)]).min(initial=np.inf)
        return 0.1 / narrowest if narrowest > 0 else np.inf


type Replicate = tuple[np.ndarray, np.ndarray | None, Coverage, Coverage]


def summarise(replicate: Callable[[int], Replicate]) -> dict[str, Row]:
    """`replicate(k)` gives calibration scores and weights, and everyone and the lowest quintile.

    `se` is the standard deviation between replicates.
    """
    found, sizes, slopes = [], [], []
    for k in range(REPLICATES):
        scores, weights, everyone, lowest = replicate(k)
        threshold = conformal_threshold(scores, LEVEL, weights)
        found.append([everyone(threshold), lowest(threshold)])
        sizes.append(len(scores))
        slopes.append(everyone.lipschitz)
    marginal, lowest_quintile = np.transpose(found)
    n = round(float(np.mean(sizes)))
    rank = min(np.ceil((n + 1) * LEVEL - 1e-9), n)
    beta = 100 * stats.beta.ppf([_DELTA / 2, 1 - _DELTA / 2], rank, n + 1 - rank)
    lipschitz = max(slopes)
    bound = 1 / (n + 1) + lipschitz * np.sqrt(np.log(2 / _DELTA) / (2 * n))
    rows = {
        "marginal": (marginal.mean(), marginal.std()),
        "lowest_quintile": (lowest_quintile.mean(), lowest_quintile.std()),
        "gap_p95": (np.quantile(np.abs(marginal - 100 * LEVEL), 1 - _DELTA), np.nan),
        "lipschitz": (lipschitz, np.nan),
        "theorem_2": (100 * bound, np.nan),
        "beta_low": (beta[0], np.nan),
        "beta_high": (beta[1], np.nan),
    }
    tied = empty(n, "scores tie, so their distribution has no Lipschitz constant")
    return {
        name: tied if np.isinf(value) else {"value": value, "se": se, "n": n}
        for name, (value, se) in rows.items()
    }
