"""The rhythm in which a panel saw people. A network is sampled in the steps that it learned."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.forecasters.neural.splines import DOMAIN
from saga.panel.data import Panel

_USUAL_SHARE, _USUAL_PEOPLE = 0.2, 10


class Waves(BaseModel):
    """The shortest step between two known years that training often saw, by where it starts."""

    first_year: int
    by_year: list[int]
    by_age: list[int]

    @classmethod
    def learn(cls, panel: Panel, backwards: bool = False) -> Self:
        person, column = panel.observed.nonzero()
        linked = np.flatnonzero(np.diff(person) == 0)
        steps, start = np.diff(column)[linked], linked + backwards
        years, ages = (x[person, column][start] for x in (panel.years, panel.ages))
        common = _common(years)
        known = np.arange(common.min(), common.max() + 1) if len(common) else np.arange(0)
        return cls(
            first_year=int(known.min(initial=9999)),
            by_year=_usual(steps, years, known),
            by_age=_usual(steps, ages, np.arange(DOMAIN)),
        )

    def stride(self, year: np.ndarray, birth_year: np.ndarray) -> np.ndarray:
        """The panel's own from one of its years, and elsewhere that of the age."""
        index = year - self.first_year
        inside = (index >= 0) & (index < len(self.by_year))
        own = np.take([*self.by_year, 1], index, mode="clip")
        return np.where(inside, own, np.take(self.by_age, year - birth_year, mode="clip"))


def _common(starts: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.bincount(starts) >= _USUAL_PEOPLE)


def _usual(steps: np.ndarray, starts: np.ndarray, wanted: np.ndarray) -> list[int]:
    common = _common(starts)
    usual = [np.quantile(steps[starts == x], _USUAL_SHARE, method="lower") for x in common]
    found = np.interp(wanted, common, usual) if usual else np.ones(len(wanted))
    return found.round().astype(int).tolist()
