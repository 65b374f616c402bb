"""Taking information out of windows, to show that a forecaster was using it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from saga.config import Config
from saga.panel.data import Panel


def hide(panel: Panel, config: Config) -> Panel:
    """Blank what the placebo hides in the window, which is the panel's first years."""
    placebo, window = config.placebo, config.window.years
    column = np.arange(panel.earnings.shape[1])
    if placebo.years:
        early = column < window - placebo.years
        panel = _change(panel, lambda values, blank: np.where(early, blank, values))
    if placebo.hide_earnings:
        panel = replace(panel, earnings=np.where(column < window, np.nan, panel.earnings))
    return panel


def shuffle(windows: Panel, config: Config) -> Panel:
    """Move the records, while everyone keeps their own ages and years."""
    if not config.placebo.shuffle:
        return windows
    axis = 0 if config.placebo.shuffle == "people" else 1
    shape = (len(windows), windows.earnings.shape[1] if axis else 1)
    order = np.random.default_rng(config.seed).random(shape).argsort(axis=axis)
    return _change(windows, lambda values, _: np.take_along_axis(values, order, axis))


def _change(panel: Panel, change: Callable[[np.ndarray, float], np.ndarray]) -> Panel:
    """`change` gets each array and the value that means "missing" in it."""
    return replace(
        panel,
        present=change(panel.present, False),
        earnings=change(panel.earnings, np.nan),
        continuous={name: change(x, np.nan) for name, x in panel.continuous.items()},
        categorical={name: change(x, 0) for name, x in panel.categorical.items()},
    )
