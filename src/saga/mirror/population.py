"""Who is in the mirror, when they are seen, and what they earn in their first year."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.mirror.bands import Bands
from saga.mirror.cells import Table
from saga.panel.data import Panel

AGE_BAND = 5

_CHANGING_SHARE = 0.01  # of people; below it, changes of a label are taken for coding errors
_RARE_SHARE = 0.02  # of people may lose their combination of traits to suppression
_EARNINGS_BANDS = 16


@dataclass(frozen=True)
class Traits:
    """The labels that never change, such as sex, as one kind for each combination."""

    codes: dict[str, np.ndarray]  # each (kinds,)
    kind: np.ndarray  # (N,) of the source's people


def find_traits(source: Panel, names: tuple[str, ...]) -> Traits:
    """Fixed columns are taken in order, unless they would leave many people in rare kinds."""
    kind, columns = np.zeros(len(source), np.int64), {}
    for name in names:
        codes = source.categorical[name]
        code = codes.max(axis=1)
        changing = ((codes > 0) & (codes != code[:, None])).any(axis=1)
        finer = pd.factorize(kind * (int(code.max()) + 1) + code)[0]
        rare = np.bincount(finer)[finer] < LEAST_PEOPLE
        if changing.mean() < _CHANGING_SHARE and rare.mean() < _RARE_SHARE:
            kind, columns[name] = finer, code
    example = np.unique(kind, return_index=True)[1]
    return Traits({name: code[example] for name, code in columns.items()}, kind)


class Population:
    """Tables of a source in which everyone has a positive weight and some known earnings."""

    def __init__(self, source: Panel, traits: Traits) -> None:
        self._source, self._traits = source, traits
        self._weight = source.latest_weight().astype(float)
        self._facts = _facts(source.birth_year, source.first_observed, traits.kind)
        self._waves = _common(source.years[source.observed])
        self._ages = _common(source.ages[source.observed])

    def _table(self, outcome: np.ndarray, *layers: tuple[str, ...]) -> Table:
        table = Table(outcome, self._facts, layers, np.arange(len(outcome)), self._weight)
        if table.empty:
            raise SagaError(
                f"{len(outcome):,} people are too few for a mirror: birth years, first and last "
                f"years and first earnings are drawn only from cells of {LEAST_PEOPLE} or more"
            )
        return table

    def entrants(self, count: int, rng: np.random.Generator) -> tuple[Panel, np.ndarray]:
        """A panel of each new person's first year, without covariates, and their (count,) kinds."""
        source = self._source
        birth = self._table(source.birth_year).draw({}, count, rng)
        kind = self._table(self._traits.kind, ("birth",)).draw({"birth": birth}, count, rng)
        ages = self._table(self._facts["age"], ("birth", "kind"), ("birth",))
        entry = birth + ages.draw({"birth": birth, "kind": kind}, count, rng)

        first = source.at(source.earnings, source.first_observed[:, None])
        bands = Bands.learn(first, _EARNINGS_BANDS, heaps=np.zeros(1))
        layers = ("age", "kind"), ("band", "kind"), ("age",), ("band",)
        states = self._table(bands.state(first[:, 0]), *layers)
        entry = self._waves[self._waves.searchsorted(entry).clip(max=len(self._waves) - 1)]
        state = states.draw(_facts(birth, entry, kind), count, rng)
        earnings = np.nan_to_num(bands.value(state, rng.random(count)))[:, None]
        present = np.ones((count, 1), bool)
        return Panel(pd.RangeIndex(count), birth, entry, present, earnings), kind

    def follow(self, entrants: Panel, kind: np.ndarray, rng: np.random.Generator) -> Panel:
        """`entrants` with their later years: `present` is drawn, and earnings are still unknown."""
        source, count = self._source, len(entrants)
        layers = ("entry", "birth", "kind"), ("entry", "birth"), ("entry",), ("birth",)
        last = self._table(source.last_observed, *layers).draw(
            _facts(entrants.birth_year, entrants.start, kind), count, rng
        )
        last = np.minimum(last, entrants.birth_year + self._ages[-1])
        last = self._waves[(self._waves.searchsorted(last, "right") - 1).clip(0)]
        length = int((last - entrants.start).max(initial=0)) + 1
        people = entrants.window(entrants.start + length - 1, length)

        attendance, present = self._attendance(), people.present.copy()
        before = np.ones(count, np.int64)
        for column, year in enumerate(people.years.T[1:], start=1):
            rows = np.flatnonzero((year < last) & np.isin(year, self._waves))
            facts = {"year": year[rows], "before": before[rows]}
            present[rows, column] = before[rows] = attendance.draw(facts, len(rows), rng)
            present[year == last, column] = True
        return replace(people, present=present)

    def _attendance(self) -> Table:
        """Whether a person is seen in a wave between their first and their last."""
        source = self._source
        waves = np.broadcast_to(self._waves, (len(source), len(self._waves)))
        seen = source.at(source.observed, waves, False).astype(np.int64)
        inside = (waves > source.first_observed[:, None]) & (waves < source.last_observed[:, None])
        facts = {"year": waves[inside], "before": np.roll(seen, 1, axis=1)[inside]}
        person = inside.nonzero()[0]
        layers = ("year", "before"), ("before",)
        return Table(seen[inside], facts, layers, person, self._weight[person])


def _facts(birth: np.ndarray, entry: np.ndarray, kind: np.ndarray) -> dict[str, np.ndarray]:
    age = entry - birth
    return {"birth": birth, "entry": entry, "kind": kind, "age": age, "band": age // AGE_BAND}


def _common(values: np.ndarray) -> np.ndarray:
    """The years or ages that enough people have; nobody has one twice."""
    return np.flatnonzero(np.bincount(values) >= LEAST_PEOPLE)
