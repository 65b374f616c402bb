"""Earnings at ages beyond the training panel, from a profile that the user gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from saga.config.lifetime import OldAge
from saga.errors import SagaError
from saga.forecasters.predictor import Predictor
from saga.noise import Noise
from saga.panel.data import Panel

_SEED = 0x68E31DA4  # keeps these draws independent of all others


@dataclass(frozen=True)
class Retirement:
    """Each path keeps its earnings at the age `handover`, until it leaves work for good."""

    profile: OldAge
    handover: int  # the last age that a forecaster simulates

    @classmethod
    def of(cls, profile: OldAge, oldest: int, needed: int) -> Self:
        """For a panel that supports ages to `oldest`, and lives that run to `needed`."""
        stop = profile.last_working_age
        made = cls(profile, oldest if stop is None else min(oldest, stop))
        if not made.employment(np.array(made.handover)):
            raise SagaError(
                f"lifetime.old_age.employment is 0 at age {made.handover}, which the training "
                "panel supports; to end work earlier, set lifetime.old_age.last_working_age"
            )
        if needed > max(profile.end, oldest) and made.employment(np.array(needed)):
            raise SagaError(
                f"lifetime.old_age.employment ends at age {profile.end}, but these lives run to "
                f"{needed}; end it with a 0, or set lifetime.old_age.last_working_age"
            )
        return made

    def employment(self, ages: np.ndarray) -> np.ndarray:
        stop = self.profile.last_working_age
        return self._between(self.profile.employment, ages) * (stop is None or ages <= stop)

    def simulated(self, records: Panel, horizon: np.ndarray) -> np.ndarray:
        """(N,) the years of a `horizon` that need a forecaster.

        One year stands in for the handover of a person who passed it unseen.
        """
        age = records.end - records.birth_year
        stand_in = ~self._seen_since(records) & (self.employment(age + 1) > 0)
        return np.minimum(horizon, np.maximum(self.handover - age, stand_in))

    def base_step(self, records: Panel) -> np.ndarray:
        """(N,) the simulated year, from 0, whose earnings a path keeps, unless they were seen."""
        return (records.birth_year + self.handover - records.end - 1).clip(0)

    def complete(self, predictor: Predictor, records: Panel, draws: np.ndarray) -> None:
        """Fill the ages after the handover in `draws` (N, H, M), from its simulated years."""
        base = draws[np.arange(len(draws)), self.base_step(records).clip(max=draws.shape[1] - 1)]
        earnings = self.following(predictor, records, base)
        for step in range(draws.shape[1]):
            years = records.end + step + 1
            late = years - records.birth_year > self.handover
            draws[late, step] = earnings(years, late)

    def following(
        self, predictor: Predictor, records: Panel, base: np.ndarray
    ) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """Earnings in (N,) years for the people under a mask, from (N, M) at the `base_step`."""
        config, born, seen = predictor.config, records.birth_year, self._seen_since(records)
        year = np.where(seen, records.last_observed, records.end + 1 + self.base_step(records))
        age = np.where(seen, year - born, self.handover)
        known = records.at(records.earnings, year[:, None]).astype(base.dtype)
        base = np.where(seen[:, None], known, base)

        def pay(ages: np.ndarray, years: np.ndarray) -> np.ndarray:
            level = predictor.economy.level(years, config.economy.growth)
            return level * self._between(self.profile.earnings, ages)

        # One number a path decides when it leaves, so that it stays out.
        luck = Noise(records.ids, config.sampling.paths, config.seed ^ _SEED).uniform()
        bar, unit = luck * self.employment(age)[:, None], base / pay(age, year)[:, None]

        def earnings(years: np.ndarray, late: np.ndarray) -> np.ndarray:
            ages = (years - born)[late]
            working = bar[late] < self.employment(ages)[:, None]
            return working * unit[late] * pay(ages, years[late])[:, None]

        return earnings

    def _seen_since(self, records: Panel) -> np.ndarray:
        """(N,) true for those with known earnings at the handover or later."""
        return (records.observed & (records.ages >= self.handover)).any(axis=1)

    def _between(self, points: dict[int, float], ages: np.ndarray) -> np.ndarray:
        """Straight lines through `points`, from 1 at the handover unless they start by then."""
        if not points or min(points) > self.handover:
            points = {self.handover: 1.0} | points
        return np.interp(ages, list(points), list(points.values()))
