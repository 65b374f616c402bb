"""Reducing a forecast's paths to lifetime earnings and taxes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.forecast import Forecast, Part
from saga.tax import Schedule


@dataclass(frozen=True)
class Sums:
    """Present values for N people in M population draws, in the schedule's money."""

    people: pd.DataFrame  # indexed by id
    blocks: list[np.ndarray]  # each (M, 2 + reforms, some people)
    weighted: bool
    weightless: int = 0  # further people, left out for a weight of 0

    @property
    def draws(self) -> int:
        return len(self.blocks[0])

    def draw(self, index: int) -> np.ndarray:
        """(2 + reforms, N) earnings, the baseline's tax, and each reform's change in tax."""
        return np.concatenate([block[index] for block in self.blocks], axis=1, dtype=np.float64)


def lifetime_sums(forecast: Forecast, schedules: Sequence[Schedule], scale: float) -> Sums:
    """Apply every schedule to the same paths. The first schedule is the baseline."""
    people, blocks, weighted, weightless = [], [], False, 0
    for part in forecast.stream():
        weighted = part.block.windows.weight is not None
        facts = pd.DataFrame(
            {
                "weight": part.block.windows.latest_weight().astype(np.float64),
                "first_age": part.lifetimes.first_age,
                "last_age": part.lifetimes.last_age,
                "latest_earnings": part.lifetimes.history[:, -1] * scale,
            },
            index=part.block.people.ids,
        )
        counted = ~part.lifetimes.empty & (facts["weight"].to_numpy() > 0)
        weightless += int((~part.lifetimes.empty & ~counted).sum())
        earnings = part.lifetimes.total(part.draws) * scale
        baseline, *reformed = (_taxes(part, schedule.tax, scale) for schedule in schedules)
        # Changes are stored, not levels, so that single precision does not swallow small ones.
        values = np.stack([earnings, baseline, *(tax - baseline for tax in reformed)])
        blocks.append(np.ascontiguousarray(values[:, counted].transpose(2, 0, 1), np.float32))
        people.append(facts[counted])
    if sum(map(len, people)) < LEAST_PEOPLE:
        raise SagaError(
            f"a comparison needs at least {LEAST_PEOPLE} people with a lifetime sum and a "
            f"positive weight, and the panel has {sum(map(len, people))}"
        )
    return Sums(pd.concat(people), blocks, weighted, weightless)


def _taxes(part: Part, tax: Callable[[np.ndarray], np.ndarray], scale: float) -> np.ndarray:
    return part.lifetimes.total(part.draws, of=lambda earnings: tax(earnings * scale))
