"""What `saga_plus` reads off the training panel before it learns anything."""

from typing import Self

import numpy as np

from saga.config import Config
from saga.forecasters.neural.scales import MAX_PEOPLE, Scales
from saga.forecasters.neural.waves import Waves
from saga.panel.data import Panel
from saga.panel.economy import year_effects

_USUAL_YEARS = 10
_FALL = 0.75
_SLACK_UNIT = 0.025
_REACH_SHARE, _REACH_PEOPLE = 0.1, 200


class Outlook(Scales):
    reach: int  # the longest horizon that training saw often
    first_year: int
    # The business cycle: by year, the shares without earnings and with a sharp fall, above usual.
    slack: list[list[float]]

    def slack_in(self, years: np.ndarray) -> np.ndarray:
        """(..., 2), of about unit size. Years outside the panel are usual ones."""
        known = self.first_year + np.arange(len(self.slack[0]))
        shares = [np.interp(years, known, x, left=0, right=0) for x in self.slack]
        return np.stack(shares, axis=-1) / _SLACK_UNIT


class Statistics(Outlook):
    waves: Waves

    @classmethod
    def learn(cls, panel: Panel, config: Config) -> Self:
        panel = panel.thinned(MAX_PEOPLE)
        before = panel.at(panel.earnings, panel.years - 1)
        idle = year_effects(panel, 1.0 * (panel.earnings == 0))
        falls = year_effects(panel, np.where(before > 0, panel.earnings < _FALL * before, np.nan))

        enough = panel.observed.cumsum(axis=1) >= config.window.min_observed
        earliest_origin = panel.start + enough.argmax(axis=1)
        spans = np.sort((panel.last_observed - earliest_origin) * enough[:, -1])[::-1]
        needed = max(_REACH_SHARE * len(spans), min(_REACH_PEOPLE, len(spans) / 2))
        return cls(
            **dict(Scales.of(panel, config.panel)),
            reach=max(int(spans[int(needed)]), 1),
            waves=Waves.learn(panel),
            first_year=idle.first_year,
            slack=[(x.effects - x.effects[-_USUAL_YEARS:].mean()).tolist() for x in (idle, falls)],
        )
