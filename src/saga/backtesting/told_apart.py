"""How well boosted trees tell real careers from simulated ones. An AUC of 0.5 is perfect."""

import numpy as np
import pandas as pd
lazy import lightgbm

from saga.scales import paper_scale

LEAST_CAREERS = 100  # with fewer, the trees learn nothing, and any model would pass
PATHS, FOLDS = 5, 5

# Survey answers are rounded and top-coded, which would give the real careers away.
_NOISE, _CAP = 0.03, 0.97
_ROUNDS = 50
_TREES = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 8,
    "min_data_in_leaf": 30,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}


def told_apart(
    real: np.ndarray, simulated: np.ndarray, weight: np.ndarray, seed: int = 0
) -> dict[str, float]:
    """The cross-validated AUC as `value`, with its `se` and `people`.

    `real` is (N, K) with NaN for unknown. `simulated` is (N, K, M), NaN in the same places, with
    its paths in random order. The AUC is the mean over the first few of them.
    """
    rows = ((~np.isnan(real)).sum(axis=1) > 1) & (weight > 0)
    if (people := int(rows.sum())) < LEAST_CAREERS:
        return {"value": np.nan, "se": np.nan, "people": people}
    real, weight, rng = real[rows], weight[rows] / weight[rows].mean(), np.random.default_rng(seed)
    cap = pd.DataFrame(real).where(real > 0).quantile(_CAP).fillna(np.inf).to_numpy()
    wins = []
    for path in np.moveaxis(simulated[rows, :, :PATHS], 2, 0):
        careers = np.minimum(np.vstack([real, path]), cap)
        features = _features(careers * np.exp(rng.normal(0, _NOISE, careers.shape)))
        # A person's two careers share a fold, or one would give the other away.
        fold = np.tile(rng.permutation(people) % FOLDS, 2)
        own, other = _held_out_scores(features, fold, np.tile(weight, 2)).reshape(2, people)
        wins.append(_share_below(own, other, weight) + 1 - _share_below(other, own, weight))
    # DeLong's terms, added within a person.
    terms = np.mean(wins, axis=0)
    mean = np.average(terms, weights=weight)
    se = np.linalg.norm(weight * (terms - mean)) / people
    return {"value": float(mean / 2), "se": float(se), "people": people}


def _features(careers: np.ndarray) -> np.ndarray:
    """Level, spread, zeros, and the sorted changes between a person's known years."""
    logs = pd.DataFrame(paper_scale(careers))
    positive = logs.where(careers > 0)
    changes = np.sort((logs - logs.ffill(axis=1).shift(axis=1)).to_numpy())
    # A career with fewer changes repeats some, so that a column is one quantile for everyone.
    count = (~np.isnan(changes)).sum(axis=1, keepdims=True)
    places = ((np.arange(count.max()) + 0.5) / count.max() * count).astype(int)
    zeros = (careers == 0).sum(axis=1) / logs.count(axis=1)
    summaries = [positive.mean(axis=1), positive.std(axis=1), zeros]
    return np.column_stack([*summaries, np.take_along_axis(changes, places, axis=1)])


def _held_out_scores(features: np.ndarray, fold: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """(2N,) how real each career looks to trees that never saw its person. The first N are real."""
    is_real, scores = np.arange(len(fold)) < len(fold) / 2, np.empty(len(fold))
    for held in (fold == k for k in range(FOLDS)):
        train = lightgbm.Dataset(features[~held], is_real[~held], weight=weight[~held])
        scores[held] = lightgbm.train(_TREES, train, _ROUNDS).predict(features[held])
    return scores


def _share_below(values: np.ndarray, others: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """(N,) the weighted share of `others` below each value. A tie counts half."""
    order = others.argsort()
    total = np.pad(weight[order].cumsum(dtype=np.float64), (1, 0)) / weight.sum()
    below, up_to = (total[others[order].searchsorted(values, side)] for side in ("left", "right"))
    return (below + up_to) / 2
