"""The imputer's part of a life: gaps, the years before a record, and people with no history."""

from dataclasses import dataclass, replace

import numpy as np

from saga.forecasters.predictor import Predictor
from saga.lives.past import Imputer
from saga.noise import Noise
from saga.panel.data import Panel

_SEED = 0x5BD1E995  # keeps these draws independent of the forecaster's
_THIN = 3  # known years; with fewer, a path's past must also agree with its future
_LINKED_WAVES = 3
_LINKED_AT_ONCE = 8_192  # paths


@dataclass(frozen=True)
class Unseen:
    """Draws for `records`, which end at the origins. Earnings are in money."""

    predictor: Predictor
    imputer: Imputer
    records: Panel

    def future(self, horizon: np.ndarray) -> np.ndarray:
        """(N, max horizon, M) for people with nothing in their window, from the oldest age back."""
        records, age = self.records, self.records.end - self.records.birth_year
        later = np.maximum(horizon, self.predictor.oldest_age - age)
        extended = records.window(records.end + later, records.earnings.shape[1] + int(later.max()))
        drawn = self._drawn(extended, age + 1, self._luck(int((age + later).max())))
        ages = (age[:, None] + np.arange(1, horizon.max() + 1)).clip(max=drawn.shape[1] - 1)
        return np.nan_to_num(np.take_along_axis(drawn, ages[..., None], axis=1))

    def past(self, future: np.ndarray, horizon: np.ndarray) -> np.ndarray:
        """(N, ages, M) by age from 0; NaN where nothing is drawn. `future` is (N, H, M)."""
        records, paths = self.records, future.shape[2]
        age = (records.end - records.birth_year).clip(0)
        lowest = np.full(len(records), self.predictor.first_age)
        stride = np.take(self.imputer.network.statistics.waves.by_age, age + 1)
        ahead = min(int(_LINKED_WAVES * stride.max()), future.shape[1])
        luck = self._luck(int(age.max()) + ahead)
        linked = (records.observed.sum(axis=1) < _THIN) | ~records.observed[:, -1]
        drawn = self._drawn(records, np.where(linked, age + 1, lowest), luck)

        # Each path of a thin record becomes a record of its own, with that path's next waves.
        steps = np.arange(1, ahead + 1)
        wave = (steps % stride[:, None] == 0) & (steps <= horizon[:, None])
        wave &= steps <= _LINKED_WAVES * stride[:, None]
        together, thin = max(_LINKED_AT_ONCE // paths, 1), np.flatnonzero(linked)
        for first in range(0, len(thin), together):
            rows = thin[first : first + together]
            reach = (wave[rows] * steps).max(axis=1)
            own = records.take(rows).window(
                records.end[rows] + reach, records.earnings.shape[1] + ahead
            )
            step = own.years - records.end[rows, None]
            column = rows[:, None], (step - 1).clip(0)
            earnings = np.where(
                ((step > 0) & wave[column])[..., None], future[column], own.earnings[..., None]
            )
            each = own.take(np.arange(len(rows)).repeat(paths))
            each = replace(each, earnings=earnings.transpose(0, 2, 1).reshape(len(each), -1))
            own_luck = luck[:, rows].transpose(0, 1, 3, 2).reshape(2, len(each), -1, 1)
            found = self._drawn(each, lowest[rows].repeat(paths), own_luck)
            drawn[rows] = found.reshape(len(rows), paths, -1).transpose(0, 2, 1)
        return drawn

    def _luck(self, oldest: int) -> np.ndarray:
        """(2, N, ages, M) two uniforms for each age from 0, whichever of them are needed."""
        config = self.predictor.config
        noise = Noise(self.records.ids, config.sampling.paths, config.seed ^ _SEED)
        luck = np.empty((2, len(self.records), oldest + 1, noise.paths), np.float32)
        for age, kind in np.ndindex(oldest + 1, 2):
            luck[kind, :, age] = noise.uniform()
        return luck

    def _drawn(self, records: Panel, lowest: np.ndarray, luck: np.ndarray) -> np.ndarray:
        economy, growth = self.predictor.economy, self.predictor.config.economy.growth
        drawn = self.imputer.draw(economy.deflate(records, growth), lowest, luck)
        years = records.birth_year[:, None] + np.arange(drawn.shape[1])
        drawn *= economy.level(years, growth).astype(np.float32)[..., None]
        return drawn
