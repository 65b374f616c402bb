"""Summarising the statistics of many population draws, with their uncertainty."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.noise import keyed_uniform, person_keys
from saga.progress import track
from saga.reform.statistics import NO_BASE, Draw, Statistics
from saga.reform.sums import Sums

REPLICATES = 100
RESAMPLED_DRAWS = 25  # using fewer than all saves time, and errs towards larger standard errors
NUMBERS = ["value", "se", "draw_q0.05", "draw_q0.95"]

_FIRST_STREAM = 1_000_000  # clear of the streams that drew the paths


def estimate(sums: Sums, reforms: Sequence[str], seed: int) -> pd.DataFrame:
    """One row for each scenario, metric and decile. Decile 0 stands for everyone."""
    weights = sums.people["weight"].to_numpy()
    reweighted = _bootstrap_weights(sums.people.index, weights, seed)
    draws, replicates, people = [], [], []
    affected = np.zeros((len(reforms), len(weights)), bool)
    for index in track(range(sums.draws), sums.draws, "comparing"):
        draw = Draw(drawn := sums.draw(index), reforms)
        affected |= drawn[2:] != 0
        statistics = draw.statistics(weights)
        draws.append(_flat(statistics))
        people.append(draw.people(weights))
        if index < RESAMPLED_DRAWS:
            replicates.append([_flat(draw.statistics(row.astype(float))) for row in reweighted])

    table = pd.DataFrame(
        [(*key, decile) for key, values in statistics.items() for decile in range(len(values))],
        columns=["scenario", "metric", "decile"],
    )
    se = np.mean(replicates, axis=0).std(axis=0, ddof=1)
    spread = np.quantile(draws, (0.05, 0.95), axis=0)
    table[NUMBERS] = np.column_stack([np.mean(draws, axis=0), se, *spread]) + 0.0  # no -0.0
    table.loc[table["value"].isna(), "se"] = np.nan  # it rests on fewer draws
    fewest = np.floor(np.min(people, axis=0) + 1e-6)
    table["n"] = pd.array(np.append(len(weights), fewest)[table["decile"]], "Int64")
    cause = table["metric"].map(NO_BASE)
    table["note"] = np.select(
        [table["value"].isna(), table["se"].isna()],
        [cause + " in some draws", "no standard error: " + cause + " in some resamples"],
        "",
    )
    hidden = [(table["decile"] == k, reason) for k, reason in suppressed(fewest).items()]
    hidden += [
        (table["scenario"] == name, f"affects fewer than {LEAST_PEOPLE} people")
        for name, count in zip(reforms, affected.sum(axis=1), strict=True)
        if 0 < count < LEAST_PEOPLE
    ]
    for cells, reason in hidden:
        table.loc[cells, [*NUMBERS, "n"]] = np.nan
        table.loc[cells, "note"] = reason
    return table


def suppressed(people: np.ndarray) -> dict[int, str]:
    """The deciles to leave empty and why, given the number of people (10,) in each."""
    small = np.flatnonzero(people < LEAST_PEOPLE)
    reasons = {int(k) + 1: f"fewer than {LEAST_PEOPLE} people" for k in small}
    if 0 < len(small) < len(people) and people[small].sum() < LEAST_PEOPLE:
        next_smallest = np.argsort(people, kind="stable")[len(small)]
        reasons[int(next_smallest) + 1] = "would reveal a smaller decile by subtraction"
    return reasons


def _bootstrap_weights(ids: pd.Index, weights: np.ndarray, seed: int) -> np.ndarray:
    """(REPLICATES, N) Bayesian bootstrap weights with the total of `weights`."""
    keys = person_keys(ids, seed)
    reweighted = np.empty((REPLICATES, len(ids)), np.float32)
    for replicate in range(REPLICATES):
        drawn = weights * -np.log1p(-keyed_uniform(keys, _FIRST_STREAM + replicate))
        reweighted[replicate] = drawn * (weights.sum() / drawn.sum())
    return reweighted


def _flat(statistics: Statistics) -> np.ndarray:
    return np.concatenate(list(statistics.values()))
