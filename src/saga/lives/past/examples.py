"""The imputer's training examples: a record up to a random year, with some years hidden."""

from dataclasses import replace

import numpy as np

from saga.config import Config
from saga.forecasters.neural.examples import Examples
from saga.panel.data import Panel

_LONGEST = 36  # years
_WHOLE = 0.6  # of examples end in the person's last year, as most forecasts start there
_HIDDEN, _WITH_SPELL, _LONGEST_SPELL = 0.04, 0.15, 6


class Records(Examples):
    def __init__(self, panel: Panel, config: Config) -> None:
        self.panel, self.config = panel, config
        self._person, self._column = panel.observed.nonzero()
        self._last = panel.last_observed

    def draw(self, count: int, rng: np.random.Generator) -> Panel:
        cell = rng.integers(len(self._person), size=count)
        person = self._person[cell]
        end = self.panel.start[person] + self._column[cell]
        end = np.where(rng.random(count) < _WHOLE, self._last[person], end)
        years = min(self.panel.earnings.shape[1], _LONGEST)
        records = self.panel.take(person).window(end, years)

        into_spell = np.arange(years) - rng.integers(years, size=(count, 1))
        spell = rng.integers(1, _LONGEST_SPELL + 1, (count, 1))
        hidden = (into_spell >= 0) & (into_spell < spell) & (rng.random((count, 1)) < _WITH_SPELL)
        hidden |= rng.random((count, years)) < _HIDDEN
        hidden[:, -1] = False
        return replace(records, earnings=np.where(hidden, np.nan, records.earnings))
