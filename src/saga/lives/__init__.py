"""Whole lives: the one thing that sums, statistics, policy and files are made from."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd

SOURCES = ("observed", "imputed", "forecast")
OBSERVED, IMPUTED, FORECAST, OUTSIDE = range(4)  # the last is for ages after a person's `last_age`


def discounts(ages: np.ndarray, first_age: int, rate: float) -> np.ndarray:
    """What a unit earned at these ages adds to a lifetime sum."""
    return (ages >= first_age) * (1 + rate) ** (first_age - ages.astype(np.float64))


@dataclass(frozen=True)
class Lives:
    """N people at the same A ages, on M paths. One path of everyone is a draw of the population."""

    ids: pd.Index
    birth_year: np.ndarray  # (N,)
    in_population: np.ndarray  # (N,) present at the wave that population statistics describe
    weight: np.ndarray  # (N,) at that wave, and 0 for everyone else
    labels: dict[str, np.ndarray]  # each (N,): the latest label in a column, or ""
    earnings: np.ndarray  # (N, A, M); 0 for the dead, and at ages `OUTSIDE`
    source: np.ndarray  # (N, A)
    alive: np.ndarray  # (N, A, M)
    first_age: int
    discount_rate: float
    mortal: bool = False  # deaths were drawn; else all is conditional on survival

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def ages(self) -> np.ndarray:
        """(A,)"""
        return self.first_age + np.arange(self.source.shape[1])

    @property
    def years(self) -> np.ndarray:
        """(N, A) calendar years."""
        return self.birth_year[:, None] + self.ages

    @property
    def last_age(self) -> np.ndarray:
        """(N,) the same for everyone, unless a forecast was given a horizon."""
        return self.first_age + (self.source != OUTSIDE).sum(axis=1) - 1

    @property
    def filled_share(self) -> np.ndarray:
        """(N,) the share of ages that were imputed."""
        return (self.source == IMPUTED).sum(axis=1) / (self.source != OUTSIDE).sum(axis=1)

    def present_value(self, amounts: np.ndarray | None = None) -> np.ndarray:
        """(N, M) the sum of (N, A, M) `amounts`, by default earnings, over the years alive."""
        factors = discounts(self.ages, self.first_age, self.discount_rate) * (
            self.source != OUTSIDE
        )
        amounts = self.earnings if amounts is None else amounts * self.alive
        return (factors[:, None] @ amounts)[:, 0]

    def take(self, people: np.ndarray | slice) -> Self:
        own = (f.name for f in fields(self) if isinstance(getattr(self, f.name), np.ndarray))
        arrays = {name: getattr(self, name)[people] for name in own}
        labels = {name: values[people] for name, values in self.labels.items()}
        return replace(self, ids=self.ids[people], labels=labels, **arrays)
