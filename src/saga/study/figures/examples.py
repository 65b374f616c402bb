"""Choosing test people to look at."""

from collections.abc import Sequence

import numpy as np

from saga.forecasters.predictor import Block, Predictor
from saga.panel.selection import select
from saga.study.run import Run

PRIVATE = "single people are shown only for a simulated panel"


def some_test_people(run: Run, predictor: Predictor, most: int) -> Block:
    """Evenly spaced among those who can be forecast, at their origins."""
    config = predictor.config
    selection = select(run.people("test")[0], config.window)
    rows = slice(None, None, max(-(-len(selection.panel) // most), 1))
    people = selection.panel.take(rows)
    windows = people.window(selection.origin[rows], config.window.years)
    return Block(people, predictor.economy.deflate(windows, config.economy.growth))


def at_percentiles(block: Block, percentiles: Sequence[int]) -> Block:
    """The people at these percentiles of mean earnings in the window."""
    rows = np.argsort(block.income, kind="stable")[np.array(percentiles) * len(block.people) // 100]
    return Block(block.people.take(rows), block.windows.take(rows))
