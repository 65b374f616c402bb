"""A schedule, and the ways to apply it."""

import inspect
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
import numpy.typing as npt
lazy import pandas as pd

from saga.config import MAX_AGE
from saga.errors import SagaError, suggest
from saga.tax import wording
from saga.tax.arrays import Careers, Flows
from saga.tax.checks import check
from saga.tax.definition import AGE, EARNINGS, PRICES, SECTIONS, Definition, Rounding, Rule, Sourced
from saga.tax.flows import flows
from saga.tax.rules import settled, whole_steps
from saga.tax.terms import Product, Values
from saga.tax.walk import Function, Walk
lazy from saga.tax.frames import apply

_BLOCK = 32_768  # values at a time, so that the intermediate arrays stay in cache
_TABLE_STEPS = 2**17


class Schedule:
    """One person's taxes, benefits or loan, from what they earn."""

    def __init__(
        self,
        name: str,
        definition: Definition,
        files: tuple[Path, ...] = (),
        functions: Mapping[str, Function] | None = None,
    ) -> None:
        """`files` are those that it was read from, which no output may replace."""
        check(definition)
        self.name, self.definition, self.files = name, definition, files
        self.currency, self.year = definition.currency, definition.year
        self.parameters, self.functions = definition.fixed, dict(functions or {})
        self.columns = {x.column or key: not x.default for key, x in definition.columns.items()}
        self.nominal = PRICES in definition.indices
        self.last_age = MAX_AGE if definition.loan else definition.last_age
        self.kind = "loan" if definition.loan else "pension" if definition.pension else "tax"

    def __repr__(self) -> str:
        return f"<Schedule {self.name}, in {self.currency} of {self.year}>"

    def apply(self, frame: pd.DataFrame, *, price_year: int | None = None) -> pd.DataFrame:
        """The rows of long careers, with a column for each rule.

        `frame` has `person_id`, `birth_year` (or `age`), `year`, `earnings` and the schedule's
        `columns`, and may have `path` and `alive`. A year without a row has no earnings. With a
        price index, amounts are in each year's money, and so are earnings unless `price_year`
        says whose constant prices they are in.
        """
        return apply(self.definition, self.functions, frame, price_year)

    def flows(self, careers: Careers) -> Flows:
        """Revenue and outlay by person, age and path, in the prices of `year`."""
        given = self.definition
        if not self.memoryless or given.benefits or given.last_age or given.assumed_age is not None:
            return flows(given, self.functions, careers)
        ages = careers.first_age + np.arange(careers.earnings.shape[1])
        revenue = self.tax(careers.earnings).astype(np.float32)
        if careers.last_alive is not None:
            revenue *= ages[:, None] <= careers.last_alive[:, None]
        return Flows(ages, revenue, np.zeros(revenue.shape, np.float32))

    def tax(self, earnings: npt.ArrayLike) -> np.ndarray:
        """Taxes less credits and benefits, in float64 and in the shape of `earnings`.

        NaN stays NaN. The schedule must be `memoryless`.
        """
        self.require_memoryless()
        given = np.asarray(earnings)
        flat, total = given.reshape(-1), np.empty(given.size)
        rounding = self.definition.round_earnings
        for start in range(0, given.size, _BLOCK):
            block = flat[start : start + _BLOCK].astype(np.float64)
            taxed = self._looked_up(block, rounding) if rounding else self._computed(block)
            total[start : start + _BLOCK] = taxed
        return total.reshape(given.shape)

    def components(self, earnings: npt.ArrayLike) -> dict[str, np.ndarray]:
        """Each tax and, as negative numbers, benefits and used credits. They sum to `tax`."""
        return self._settle(self.amounts(earnings))

    def amounts(self, earnings: npt.ArrayLike) -> dict[str, np.ndarray]:
        """The value of every rule: allowances and bases, taxes, and credits before any limit."""
        self.require_memoryless()
        given = np.asarray(earnings, np.float64)
        values, blank = self._evaluate(given), given * 0.0
        return {name: values[name] + blank for name in self.definition.rules}

    def with_function(
        self,
        name: str,
        function: Function,
        section: Literal["amounts", "taxes", "benefits"] | None = None,
    ) -> Schedule:
        """A copy in which `function` gives the rule `name`; a new rule needs its `section`.

        The function is called with a year's arrays. Its arguments name what it reads, and
        `previous_x` is last year's `x`.
        """
        given = self.definition
        home = next((key for key in SECTIONS if name in getattr(given, key)), section)
        if home not in SECTIONS:
            known = suggest(name, [x for key in SECTIONS for x in getattr(given, key)])
            raise SagaError(f"'{name}' is no rule; {known} A new rule needs a section")
        arguments = inspect.signature(function).parameters.values()
        reads = [
            f"previous {x.name[9:]}" if x.name.startswith("previous_") else x.name
            for x in arguments
            if x.default is x.empty
        ]
        # The rule only tells the checks and the order of evaluation what the function reads.
        rule = Rule(of=(Product(1, tuple(reads)),), at_least=None, source="A Python function")
        rules = getattr(given, home)
        if name in rules:
            rule = rules[name].model_copy(update=dict(rule))
        changed = given.model_copy(update={home: rules | {name: rule}})
        functions = self.functions | {name: function}
        return Schedule(f"{self.name} + {name}", changed, self.files, functions)

    @property
    def memoryless(self) -> bool:
        """Whether one year's earnings are all that it needs."""
        return not self._needs

    def require_memoryless(self) -> None:
        if self._needs:
            raise SagaError(
                f"{self.name} needs more than one year's earnings ({self._needs}); "
                "cost it with `saga tax`, or give whole careers to `schedule.apply`"
            )

    @property
    def unverified(self) -> dict[str, str]:
        """The points that the schedule's author could not confirm, by name."""
        given = self.definition
        named: dict[str, Sourced | None] = {**given.indices, **given.parameters, **given.columns}
        notes = (*named.items(), *given.rules.items(), (self.kind, given.loan or given.pension))
        return {name: entry.unverified for name, entry in notes if entry and entry.unverified}

    @property
    def assumptions(self) -> list[str]:
        """What its results take for granted beyond the law, as sentences."""
        return list(wording.assumptions(self.definition))

    def changes(self, baseline: Schedule) -> list[str]:
        """How it differs from `baseline`, as phrases."""
        return list(wording.changes(baseline.definition, self.definition))

    @cached_property
    def _needs(self) -> str:
        given = self.definition
        if self.kind != "tax":
            return f"it is a {self.kind}"
        known = {EARNINGS, *self.parameters, *given.rules, *[AGE] * (given.assumed_age is not None)}
        for name, rule in given.rules.items():
            if rule.best or rule.compound:
                return f"{name} looks back over earlier years"
            if other := [read for read in rule.reads() if read not in known]:
                return f"{name} reads '{other[0]}'"
        return "it is in each year's own money" * self.nominal

    def _evaluate(self, earnings: np.ndarray) -> Values:
        walk = Walk(self.definition, self.functions, None)
        return walk.year(self.definition.assumed_age or 0, earnings)

    def _settle(self, values: Values) -> dict[str, np.ndarray]:
        benefits = {name: -values[name] for name in self.definition.benefits}
        return settled(self.definition, values) | benefits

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
