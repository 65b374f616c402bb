"""Reducing blocks of lives to what population statistics need."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.lives import OUTSIDE, Lives
from saga.lives.growth import Growth
from saga.lives.population.bootstrap import RESAMPLED_DRAWS, factors
from saga.lives.population.profile import Profile
from saga.lives.population.sample import Numbers, Sample
from saga.lives.population.table import GROWTH, NUMBERS
from saga.noise import person_keys

type Measure = Callable[[Lives], Mapping[str, np.ndarray]]

AGES = "ages"
MAX_LIFETIMES = 200_000_000  # people times paths; their sums are kept, to be ranked

_PATHS_IN_ALL = 8_000_000
_FEWEST_PATHS = 4
_COLUMNS = ("age", "year", "metric", "n", "note", *NUMBERS, *GROWTH)


def pooled_paths(people: int, paths: int, chosen: bool) -> int:
    """Luck averages out over people, so unless `paths` were `chosen`, many people get fewer."""
    paths = paths if chosen else min(max(_PATHS_IN_ALL // people, _FEWEST_PATHS), paths)
    if people * paths > MAX_LIFETIMES:
        raise SagaError(
            f"that makes {people * paths:,} lifetimes, and the limit for population statistics "
            f"is {MAX_LIFETIMES:,}; use fewer paths"
        )
    return paths


@dataclass(frozen=True)
class Tally:
    sample: Sample
    profiles: dict[str, Profile]  # by "age" or "year"
    outside: int  # people who are not at the population's wave
    weightless: int  # people who are, with no weight or a weight of 0

    @classmethod
    def of(
        cls,
        blocks: Iterable[Lives],
        measure: Measure,
        seed: int,
        by: Sequence[str] = (),
        growth: Growth | None = None,
        *,
        grown: Sequence[Measure] = (),
        over: Sequence[str] = ("age", "year"),
    ) -> Self:
        """`measure` gives (N, M) numbers for `sample`, and (N, A, M) amounts for the `profiles`
        `over` age or year. If it gives `AGES` too, its amounts are at those ages and need no life.

        `grown` takes its place for the variants of `growth`, if it depends on wages itself.
        """
        if taken := [name for name in by if name in _COLUMNS]:
            raise SagaError(f"cannot group by '{taken[0]}': the results have a column of that name")
        profiles = {column: Profile(column, by) for column in over}
        measures = [measure, *(grown or [measure] * 2)]
        parts, outside, weightless = [], 0, 0
        for block in blocks:
            counted = block.in_population & (block.weight > 0)
            outside += int((~block.in_population).sum())
            weightless += int((block.in_population & ~counted).sum())
            if counted.any():
                lives = block if counted.all() else block.take(counted)
                parts.append(_reduce(lives, measures, seed, by, growth, profiles))
        if (people := sum(map(len, parts))) < LEAST_PEOPLE:
            raise SagaError(
                f"population statistics need at least {LEAST_PEOPLE} people with a lifetime and a "
                f"positive weight at the wave of lifetime.population, and the panel has {people}"
            )
        sample = Sample(
            np.concat([part.keys for part in parts]),
            np.concat([part.weight for part in parts]),
            _joined([part.numbers for part in parts]),
            _joined([part.labels for part in parts]),
            [_joined(x) for x in zip(*(part.grown for part in parts), strict=True)],
        )
        return cls(sample, profiles, outside, weightless)

    @property
    def assumptions(self) -> dict[str, Any]:
        """Who was counted."""
        return {
            "by": list(self.sample.labels),
            "people": len(self.sample),
            "total_weight": float(self.sample.weight.sum(dtype=float)),
            "outside_population": self.outside,
            "weightless": self.weightless,
        }


def _reduce(
    lives: Lives,
    measures: Sequence[Measure],
    seed: int,
    by: Sequence[str],
    growth: Growth | None,
    profiles: Mapping[str, Profile],
) -> Sample:
    first = np.s_[..., :RESAMPLED_DRAWS]
    few = replace(lives, earnings=lives.earnings[first], alive=lives.alive[first])
    numbers, amounts = [], []
    variants = (lives, *(growth.variants(few) if growth else ()))
    for variant, measure in zip(variants, measures, strict=False):
        found = measure(variant)
        numbers.append({name: x.astype(np.float32) for name, x in found.items() if x.ndim == 2})
        yearly = {name: x for name, x in found.items() if x.ndim == 3}
        own_ages = AGES in found
        amounts.append(yearly if own_ages else {k: x * variant.alive for k, x in yearly.items()})
    keys, known = person_keys(lives.ids, seed), lives.labels | {"birth_year": lives.birth_year}
    labels = {name: known[name] for name in by}
    if amounts[0]:
        weights = lives.weight[:, None] * np.column_stack([np.ones(len(lives)), factors(keys).T])
        frame = pd.DataFrame(labels, index=range(len(lives)))
        ages, inside = lives.ages, lives.source != OUTSIDE
        if own_ages:  # beyond their lifetime, people count only where they have an amount
            ages = found[AGES]
            inside = np.any([x.any(axis=2) for x in amounts[0].values()], axis=0)
            inside |= (ages >= lives.first_age) & (ages <= lives.last_age[:, None])
        when = {
            "age": np.broadcast_to(ages, inside.shape),
            "year": lives.birth_year[:, None] + ages,
        }
        for column, profile in profiles.items():
            profile.add(frame, when[column], inside, weights, amounts)
    return Sample(keys, lives.weight, numbers[0], labels, numbers[1:])


def _joined(parts: Sequence[Numbers]) -> Numbers:
    return {name: np.concat([part[name] for part in parts]) for name in parts[0]}
