"""Training examples: a window at a random origin, followed by the rest of that person's record."""

import numpy as np

from saga.config import Config
from saga.errors import SagaError
from saga.panel.data import Panel

_THIN_WINDOW_ODDS = 0.25


class Examples:
    def __init__(self, panel: Panel, config: Config, name: str) -> None:
        window = config.window
        self.panel, self.config = panel, config
        seen = panel.observed.cumsum(axis=1, dtype=np.int16)
        in_window = seen - np.pad(seen, ((0, 0), (window.years, 0)))[:, : -window.years]
        usable = (in_window > 0) & (seen < seen[:, -1:])
        if not usable.any():
            raise SagaError(f"nobody in the {name} set has earnings in two different years")
        # Windows too thin to forecast from still teach the dynamics, so they are only rarer.
        odds = usable * np.where(in_window < window.min_observed, _THIN_WINDOW_ODDS, 1.0)
        self._cumulative_odds = odds.cumsum()
        self._last = panel.last_observed

    def draw(self, count: int, rng: np.random.Generator) -> Panel:
        """`count` examples. The origin is column `window - 1` of each."""
        odds = self._cumulative_odds
        cell = odds.searchsorted((np.arange(count) + rng.random(count)) * odds[-1] / count)
        person, column = np.unravel_index(rng.permutation(cell), self.panel.earnings.shape)
        origin = self.panel.start[person] + column
        later = int((self._last[person] - origin).max())
        return self.panel.take(person).window(origin + later, self.config.window.years + later)
