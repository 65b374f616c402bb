"""A forecaster that is shown a placebo's windows in place of the real ones."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from saga.forecasters.base import Sampler
from saga.noise import Noise
from saga.panel.data import Panel
from saga.study.placebos import Placebo


class Shown(Sampler):
    def __init__(self, sampler: Sampler, placebo: Placebo, seed: int) -> None:
        self.sampler, self.placebo, self.seed = sampler, placebo, seed
        self.converged, self.vocabulary = sampler.converged, sampler.vocabulary

    def together(self, paths: int) -> int:
        return self.sampler.together(paths)

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        return self.sampler.sample(self._shown(windows), horizon, noise)

    def marginals(self, windows: Panel, horizons: np.ndarray, noise: Noise) -> np.ndarray:
        return self.sampler.marginals(self._shown(windows), horizons, noise)

    def _shown(self, windows: Panel) -> Panel:
        return hide(self._shuffled(windows), self.placebo, windows.earnings.shape[1])

    def _shuffled(self, windows: Panel) -> Panel:
        """Move the records, while everyone keeps their own ages and years."""
        if not self.placebo.shuffle:
            return windows
        axis = 0 if self.placebo.shuffle == "people" else 1
        shape = (len(windows), windows.earnings.shape[1] if axis else 1)
        order = np.random.default_rng(self.seed).random(shape).argsort(axis=axis)
        return _change(windows, lambda values, _: np.take_along_axis(values, order, axis))


def hide(panel: Panel, placebo: Placebo, window: int) -> Panel:
    """Blank what the placebo hides in the panel's first `window` years."""
    column = np.arange(panel.earnings.shape[1])
    if placebo.years:
        early = column < window - placebo.years
        panel = _change(panel, lambda values, blank: np.where(early, blank, values))
    if placebo.hide_earnings:
        panel = replace(panel, earnings=np.where(column < window, np.nan, panel.earnings))
    return panel


def _change(panel: Panel, change: Callable[[np.ndarray, float], np.ndarray]) -> Panel:
    """`change` gets each array and the value that means "missing" in it."""
    return replace(
        panel,
        present=change(panel.present, False),
        earnings=change(panel.earnings, np.nan),
        continuous={name: change(x, np.nan) for name, x in panel.continuous.items()},
        categorical={name: change(x, 0) for name, x in panel.categorical.items()},
    )
