"""Lifetime earnings and taxes of the same people under each model, and as observed."""

from dataclasses import dataclass

import numpy as np

from saga.disclosure import LEAST_PEOPLE
from saga.lives.population import Bins, Population
from saga.study.lifetimes import LifetimeDraws
from saga.study.run import Run

_DRAWS = 40  # of the whole population; more would not change a curve
_LEAST_FOLLOWED = 5 * LEAST_PEOPLE


@dataclass(frozen=True)
class Sums:
    weight: np.ndarray  # (N,) summing to 1
    earnings: np.ndarray  # (N, M)
    taxes: np.ndarray  # (N, schedules, M)

    def by_rank(self, values: np.ndarray, bins: int) -> np.ndarray:
        """(bins,) each bin's weighted part of the mean of (N, M) `values`, averaged over draws.

        People are ranked by earnings within a draw. A bin with too few of them is NaN.
        """
        population = Population.of(self.weight, earnings=self.earnings, values=values)
        ranks = Bins("earnings", bins)
        people = population.people(ranks)[0].min(axis=0) + 1e-6
        parts = population.binned(ranks).total("values")[0].mean(axis=0)
        return np.where(people >= LEAST_PEOPLE, parts, np.nan)

    def bins(self, most: int) -> int:
        """As many equal parts of the weight as leave enough people in each."""
        heaviest = np.sort(self.weight)[-LEAST_PEOPLE - 1 :].sum()
        return int(np.clip(1 / heaviest, 1, most))


def populations(runs: list[Run]) -> tuple[dict[str, Sums], str]:
    """By model, with words for who is in them. Empty if there are too few people."""
    drawn = {run.model: LifetimeDraws.load(run.files["lifetime"]) for run in runs}
    if not drawn:
        return {}, ""
    first = next(iter(drawn.values()))
    compare = first.followed.sum() >= _LEAST_FOLLOWED
    people = first.followed | ~compare
    if people.sum() < 3 * LEAST_PEOPLE:
        return {}, ""
    weight = first.weight[people] / first.weight[people].sum(dtype=float)
    found = {
        model: Sums(weight, draws.totals[people, :_DRAWS], draws.taxes[people, :, :_DRAWS])
        for model, draws in drawn.items()
    }
    if compare:
        observed = first.observed[people, None], first.observed_taxes[people, :, None]
        found["observed"] = Sums(weight, *observed)
    return found, f"{people.sum():,} test people" + " followed to the last age" * bool(compare)
