"""The in-memory panel: one row a person, one column a year."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

LIVING = 9999  # the year of death of a person with no known one


class TopCode(NamedTuple):
    """One year's, in the panel's prices."""

    amount: float
    mean: float  # what each counts as
    people: int


@dataclass(frozen=True)
class Panel:
    """N people over T consecutive years, each row starting at that person's own `start`.

    Three states of a year are kept apart. A gap has `present` false. A missing value has
    `present` true and NaN (code 0 for a category). A year without earnings holds 0.
    """

    ids: pd.Index  # (N,) as the user gave them
    birth_year: np.ndarray  # (N,)
    start: np.ndarray  # (N,) calendar year of column 0
    present: np.ndarray  # (N, T)
    earnings: np.ndarray  # (N, T) levels, never negative; NaN in gaps too
    weight: np.ndarray | None = None  # (N, T); None: everyone counts the same
    continuous: dict[str, np.ndarray] = field(default_factory=dict)  # each (N, T)
    categorical: dict[str, np.ndarray] = field(default_factory=dict)  # each (N, T) of codes
    levels: dict[str, list[str]] = field(default_factory=dict)  # code k is levels[name][k - 1]
    top_codes: dict[int, TopCode] = field(default_factory=dict)  # by year, already replaced
    ageless: tuple[object, ...] = ()  # ids in the source that are left out, for want of an age
    notes: tuple[str, ...] = ()  # what reading changed or left out, in counts
    death_year: np.ndarray | None = None  # (N,); None: deaths were not read

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def years(self) -> np.ndarray:
        """(N, T) calendar years."""
        return self.start[:, None] + np.arange(self.earnings.shape[1])

    @property
    def ages(self) -> np.ndarray:
        """(N, T) ages, as year minus birth year."""
        return self.years - self.birth_year[:, None]

    @property
    def end(self) -> np.ndarray:
        """(N,) year of the last column. In a window, this is the forecast origin."""
        return self.start + self.earnings.shape[1] - 1

    @property
    def observed(self) -> np.ndarray:
        """(N, T) true where earnings are known, zeros included."""
        return ~np.isnan(self.earnings)

    @property
    def first_observed(self) -> np.ndarray:
        """(N,) first year with known earnings."""
        return self.start + self.observed.argmax(axis=1)

    @property
    def last_observed(self) -> np.ndarray:
        """(N,) last year with known earnings."""
        return self.end - self.observed[:, ::-1].argmax(axis=1)

    @property
    def first_present(self) -> np.ndarray:
        """(N,) first year with a row, or a year after the last column."""
        return self.start + np.where(self.present.any(axis=1), self.present.argmax(axis=1), 9999)

    @property
    def last_present(self) -> np.ndarray:
        """(N,) last year with a row."""
        return self.end - self.present[:, ::-1].argmax(axis=1)

    def take(self, people: np.ndarray | slice) -> Self:
        """The people at these positions, or under this mask."""
        return replace(
            self,
            ids=self.ids[people],
            birth_year=self.birth_year[people],
            start=self.start[people],
            present=self.present[people],
            earnings=self.earnings[people],
            weight=None if self.weight is None else self.weight[people],
            continuous={name: values[people] for name, values in self.continuous.items()},
            categorical={name: codes[people] for name, codes in self.categorical.items()},
            death_year=None if self.death_year is None else self.death_year[people],
        )

    def evenly_spaced(self, most: int) -> slice:
        return slice(None, None, max(-(-len(self) // most), 1))

    def thinned(self, most: int) -> Self:
        """At most `most` people, without a copy."""
        return self.take(self.evenly_spaced(most))

    def reorder(self, order: np.ndarray) -> Self:
        """`take`, for a panel too large to hold twice. It overwrites this one."""
        optional = [x for x in (self.weight, self.death_year) if x is not None]
        covariates = (*self.continuous.values(), *self.categorical.values(), *optional)
        for values in (self.birth_year, self.start, self.present, self.earnings, *covariates):
            values[:] = values[order]
        return replace(self, ids=self.ids[order])

    def select(self, ids: pd.Index) -> Self:
        return self.take(self.ids.get_indexer(ids))

    def batches(self, size: int) -> Iterator[tuple[slice, Self]]:
        """Consecutive blocks of at most `size` people, each with its positions."""
        for first in range(0, len(self), size):
            rows = slice(first, first + size)
            yield rows, self.take(rows)

    def at(self, values: np.ndarray, years: np.ndarray, fill: float = np.nan) -> np.ndarray:
        """Read an (N, T) array of this panel at (N, K) calendar years; `fill` outside it."""
        return self._reader(years)(values, fill)

    def _reader(self, years: np.ndarray) -> Callable[[np.ndarray, float], np.ndarray]:
        """`at`, with the positions worked out once for many arrays."""
        column, width = years - self.start[:, None], self.earnings.shape[1]
        inside = column.clip(0, width - 1)
        within, cells = column == inside, inside + width * np.arange(len(self))[:, None]
        return lambda values, fill: np.where(within, values.take(cells), fill)

    def earnings_after(self, origin: np.ndarray, horizons: np.ndarray) -> np.ndarray:
        """(N, len(horizons)) earnings that many years after each `origin`; NaN where unknown."""
        return self.at(self.earnings, origin[:, None] + horizons)

    def window(self, end: np.ndarray, length: int) -> Self:
        """The `length` years up to each person's `end`. Later years are not carried over."""
        years = end[:, None] + np.arange(1 - length, 1)
        read = self._reader(years)
        return replace(
            self,
            start=years[:, 0],
            present=read(self.present, False),
            earnings=read(self.earnings, np.nan),
            weight=None if self.weight is None else read(self.weight, np.nan),
            continuous={name: read(v, np.nan) for name, v in self.continuous.items()},
            categorical={name: read(c, 0) for name, c in self.categorical.items()},
        )

    def hiding_after(self, year: int | np.ndarray) -> Self:
        """Everyone, without the years after one `year`, or after their own (N, 1)."""
        known = self.years <= year
        return replace(
            self,
            present=self.present & known,
            earnings=np.where(known, self.earnings, np.nan),
            continuous={name: np.where(known, x, np.nan) for name, x in self.continuous.items()},
            categorical={name: codes * known for name, codes in self.categorical.items()},
        )

    def until(self, year: int) -> Self:
        """The people seen by `year`, without their later years, weights or deaths."""
        cut = self.hiding_after(year)
        weight = None if self.weight is None else np.where(self.years > year, np.nan, self.weight)
        cut = replace(cut, weight=weight, death_year=None)
        return cut.take(cut.observed.any(axis=1))

    def latest_weight(self) -> np.ndarray:
        """(N,) each person's most recent weight."""
        if self.weight is None:
            return np.ones(len(self))
        return _latest(self.weight, ~np.isnan(self.weight))

    def latest_label(self, name: str) -> np.ndarray:
        """(N,) each person's most recent label in a categorical column; "" if there is none."""
        codes = self.categorical[name]
        return np.array(["", *self.levels[name]], dtype=object)[_latest(codes, codes > 0)]

    def latest_groups(self, names: Sequence[str]) -> np.ndarray:
        """(N,) tuples of each person's most recent labels in these columns."""
        labels = [self.latest_label(name) for name in names]
        return np.fromiter((tuple(x[k] for x in labels) for k in range(len(self))), object)


def _latest(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    return values[np.arange(len(values)), -1 - known[:, ::-1].argmax(axis=1)]
