"""Applying a schedule to annual earnings."""

from functools import cached_property
from pathlib import Path

import numpy as np
import numpy.typing as npt

from saga.tax.arrays import Careers, Flows
from saga.tax.checks import EARNINGS, check, evaluation_order
from saga.tax.definition import Definition, Rounding
from saga.tax.rules import Values, evaluate, whole_steps

_BLOCK = 8192  # values at a time, so that the intermediate arrays stay in cache
_TABLE_STEPS = 2**17


class Schedule:
    """The tax on one person's earnings in one year, in the money of the schedule's `year`."""

    def __init__(self, name: str, definition: Definition, files: tuple[Path, ...] = ()) -> None:
        """`files` are those that it was read from, which no output may replace."""
        check(definition)
        self.name, self.definition, self.files = name, definition, files
        self.currency, self.year = definition.currency, definition.year
        self.parameters = {key: given.value for key, given in definition.parameters.items()}
        self.columns: dict[str, bool] = {}
        self.assumptions: list[str] = []
        self.nominal, self.last_age, self.kind, self.memoryless = False, None, "tax", True
        self._rules = {key: definition.rules[key] for key in evaluation_order(definition)}

    def flows(self, careers: Careers) -> Flows:
        ages = careers.first_age + np.arange(careers.earnings.shape[1])
        revenue = self.tax(careers.earnings).astype(np.float32)
        if careers.last_alive is not None:
            revenue *= ages[:, None] <= careers.last_alive[:, None]
        return Flows(ages, revenue, np.zeros_like(revenue))

    def __repr__(self) -> str:
        return f"<Schedule {self.name}, in {self.currency} of {self.year}>"

    def tax(self, earnings: npt.ArrayLike) -> np.ndarray:
        """Taxes less credits, in float64 and in the shape of `earnings`. NaN stays NaN."""
        given = np.asarray(earnings)
        flat, total = given.reshape(-1), np.empty(given.size)
        rounding = self.definition.round_earnings
        for start in range(0, given.size, _BLOCK):
            block = flat[start : start + _BLOCK].astype(np.float64)
            taxed = self._looked_up(block, rounding) if rounding else self._computed(block)
            total[start : start + _BLOCK] = taxed
        return total.reshape(given.shape)

    def components(self, earnings: npt.ArrayLike) -> dict[str, np.ndarray]:
        """Each tax, and as a negative number the used part of each credit. They sum to `tax`."""
        return self._settle(self.amounts(earnings))

    def amounts(self, earnings: npt.ArrayLike) -> dict[str, np.ndarray]:
        """The value of every rule: allowances and bases, taxes, and credits before any limit."""
        given = np.asarray(earnings, np.float64)
        values, blank = self._evaluate(given), given * 0.0
        return {name: values[name] + blank for name in self.definition.rules}

    @property
    def unverified(self) -> dict[str, str]:
        """The points that the schedule's author could not confirm, by name."""
        notes = {name: given.unverified for name, given in self.definition.parameters.items()}
        notes |= {name: rule.unverified for name, rule in self.definition.rules.items()}
        return {name: note for name, note in notes.items() if note}

    def _evaluate(self, earnings: np.ndarray) -> Values:
        if rounding := self.definition.round_earnings:
            earnings = whole_steps(earnings, rounding) * rounding.to
        values = {**self.parameters, EARNINGS: earnings}
        for name, rule in self._rules.items():
            values[name] = evaluate(rule, values)
        return values

    def _settle(self, values: Values) -> dict[str, np.ndarray]:
        owed = {name: values[name] for name in self.definition.taxes}
        components = dict(owed)
        for name, credit in self.definition.credits.items():
            left = values[name]
            for tax in credit.against:
                used = np.minimum(left, np.maximum(owed[tax], 0))
                owed[tax], left = owed[tax] - used, left - used
            components[name] = (0 if credit.refundable else left) - values[name]
        return components

    def _computed(self, earnings: np.ndarray) -> np.ndarray:
        return sum(self._settle(self._evaluate(earnings)).values(), start=earnings * 0.0)

    def _looked_up(self, earnings: np.ndarray, rounding: Rounding) -> np.ndarray:
        """Rounded earnings take few values, so the tax on most of them is worked out once."""
        steps = whole_steps(earnings, rounding)
        outside = ~((steps >= 0) & (steps < _TABLE_STEPS))
        steps[outside] = 0
        total = self._table[steps.astype(np.intp)]
        if outside.any():
            total[outside] = self._computed(earnings[outside])
        return total

    @cached_property
    def _table(self) -> np.ndarray:
        assert self.definition.round_earnings
        return self._computed(np.arange(_TABLE_STEPS) * self.definition.round_earnings.to)
