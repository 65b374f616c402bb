"""The register itself: who is in it, their rows, and their true distribution of futures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from saga.errors import SagaError
from saga.progress import track
from saga.synthetic.register import attrition, life
from saga.synthetic.register.chance import Dice
from saga.synthetic.register.columns import CATEGORICAL, CONTINUOUS
from saga.synthetic.register.economy import Times, times
from saga.synthetic.register.people import People
from saga.synthetic.register.records import CATEGORIES, Recorder
from saga.synthetic.register.tables import FIRST_AGE, FIRST_YEAR, LAST_AGE, LAST_YEAR

_SHARD_PEOPLE = 10_000  # part of the draw: another size gives other people
_ORACLE_LIVES = 32_768  # simulated together; small enough to stay in the processor's cache
_LIVES, _RECORDS, _ATTRITION, _ORACLE = range(4)  # independent streams


@dataclass(frozen=True)
class _Shard:
    """People with consecutive ids and one birth year, so that age and year are scalars."""

    birth_year: int
    part: int
    first_id: int
    size: int


class Register:
    """A synthetic population, fixed by its arguments.

    `cohorts` maps a birth year to a number of people; ids count from 1 in order of birth year.
    `growth` is the yearly real growth of the wage level after 2022.
    """

    def __init__(self, cohorts: Mapping[int, int], seed: int, growth: float) -> None:
        if seed < 0:
            raise SagaError(f"The register's seed must not be negative, but is {seed}.")
        if not -1 < growth < 1:
            raise SagaError(f"Growth is a yearly rate such as 0.015, but is {growth}.")
        self.seed, self.growth = seed, growth
        self._shards = _divide(cohorts)
        self._replayed: tuple[_Shard, list[People]] | None = None

    def shards(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """(observed, sealed) rows in order of id and year, with the same dtypes in every shard.

        Observed rows end in 2022. Sealed rows hold the earnings of the years after, to age 64.
        """
        for shard in track(self._shards, len(self._shards), "Simulating the register"):
            yield self._frames(shard)

    def oracle(self, ids: np.ndarray, origin: np.ndarray, horizon: int, paths: int) -> np.ndarray:
        """(N, horizon, paths) earnings after each origin year, drawn from the true state in it.

        Paths are independent and have no gaps or exits. The same call gives the same draws.
        """
        ids, origin = np.asarray(ids, np.int64), np.asarray(origin, np.int64)
        if ids.ndim != 1 or ids.shape != origin.shape:
            raise SagaError("The oracle needs one origin year for each id.")
        if horizon < 1 or paths < 1:
            raise SagaError("The oracle needs a horizon and a number of paths of at least 1.")
        owner = self._locate(ids, origin)
        earnings = np.empty((len(ids), horizon, paths), np.float32)
        at_once = max(1, _ORACLE_LIVES // paths)
        for index, year in np.unique(np.column_stack([owner, origin]), axis=0).tolist():
            shard, group = self._shards[index], ((owner == index) & (origin == year)).nonzero()[0]
            state = self._states(shard)[year - shard.birth_year - FIRST_AGE]
            for rows in np.array_split(group, -(-len(group) // at_once)):
                people = state.take((ids[rows] - shard.first_id).repeat(paths))
                dice = Dice(self.seed, _ORACLE, int(ids[rows[0]]), year)
                for step in range(horizon):
                    now = times(year + 1 + step, shard.birth_year, self.growth)
                    earnings[rows, step] = life.advance(people, now, dice).earnings.reshape(
                        -1, paths
                    )
        return earnings

    def _locate(self, ids: np.ndarray, origin: np.ndarray) -> np.ndarray:
        """(N,) index of each person's shard."""
        last_id = sum(shard.size for shard in self._shards)
        if (unknown := (ids < 1) | (ids > last_id)).any():
            raise SagaError(f"Person {ids[unknown][0]} is not in the register (ids 1-{last_id}).")
        owner = np.searchsorted([shard.first_id for shard in self._shards], ids, side="right") - 1
        age = origin - np.array([shard.birth_year for shard in self._shards])[owner]
        if (outside := (age < FIRST_AGE) | (age > LAST_AGE)).any():
            raise SagaError(
                f"Person {ids[outside][0]} is {age[outside][0]} in {origin[outside][0]}; "
                f"an origin must fall at ages {FIRST_AGE}-{LAST_AGE}."
            )
        return owner

    def _dice(self, shard: _Shard, stream: int) -> Dice:
        return Dice(self.seed, stream, shard.birth_year, shard.part)

    def _lives(self, shard: _Shard) -> Iterator[tuple[People, life.Outcome, Times]]:
        """The shard's one true history, an age at a time. `People` changes in place."""
        dice = self._dice(shard, _LIVES)
        people = life.begin(shard.size, dice)
        for age in range(FIRST_AGE, LAST_AGE + 1):
            now = times(shard.birth_year + age, shard.birth_year, self.growth)
            yield people, life.advance(people, now, dice), now

    def _states(self, shard: _Shard) -> list[People]:
        """The state at each age. Callers go through ids in order, so one shard is kept."""
        if self._replayed is None or self._replayed[0] != shard:
            everyone = np.arange(shard.size)
            self._replayed = shard, [people.take(everyone) for people, _, _ in self._lives(shard)]
        return self._replayed[1]

    def _frames(self, shard: _Shard) -> tuple[pd.DataFrame, pd.DataFrame]:
        recorder, records, earnings = Recorder(shard.size, self._dice(shard, _RECORDS)), [], []
        for people, outcome, now in self._lives(shard):
            earnings.append(outcome.earnings)
            if now.year <= LAST_YEAR:
                records.append(recorder.record(people, outcome, now))

        dice = self._dice(shard, _ATTRITION)
        resident, recorded = attrition.presence(people, dice)
        years = shard.birth_year + np.arange(FIRST_AGE, LAST_AGE + 1)
        seen = (recorded & (years >= FIRST_YEAR))[:, : len(records)]
        columns = {name: np.array([row[name] for row in records]).T[seen] for name in records[0]}
        attrition.blank(columns, dice)
        observed = _keys(shard, seen)
        observed |= {name: columns[name] for name in ("earnings", *CONTINUOUS)}
        for name in (*CATEGORICAL, "area"):
            observed[name] = pd.Categorical.from_codes(columns[name], dtype=CATEGORIES[name])
        employer = columns["employer_id"].astype(np.int32)
        observed["employer_id"] = pd.arrays.IntegerArray(employer, mask=employer < 0)

        future = resident & (years > LAST_YEAR)
        sealed = _keys(shard, future) | {"earnings": np.array(earnings).T[future]}
        return pd.DataFrame(observed), pd.DataFrame(sealed)


def _divide(cohorts: Mapping[int, int]) -> list[_Shard]:
    shards, next_id = [], 1
    earliest, latest = FIRST_YEAR - LAST_AGE, LAST_YEAR - FIRST_AGE
    for birth_year, count in sorted(cohorts.items()):
        if not earliest <= birth_year <= latest:
            raise SagaError(
                f"People born in {birth_year} never appear in the register; "
                f"use birth years {earliest}-{latest}."
            )
        if count < 0:
            raise SagaError(f"Cohort {birth_year} has a negative size, {count}.")
        for part, done in enumerate(range(0, count, _SHARD_PEOPLE)):
            shards.append(
                _Shard(birth_year, part, next_id + done, min(_SHARD_PEOPLE, count - done))
            )
        next_id += count
    if not shards:
        raise SagaError("The register needs at least one person; every cohort is empty.")
    return shards


def _keys(shard: _Shard, present: np.ndarray) -> dict[str, np.ndarray]:
    """The key columns for the true cells of an (n, ages) mask."""
    row, column = present.nonzero()
    return {
        "person_id": (shard.first_id + row).astype(np.int64),
        "year": (shard.birth_year + FIRST_AGE + column).astype(np.int32),
        "birth_year": np.full(len(row), shard.birth_year, np.int32),
    }
