"""Taking people through the rules, a year at a time.

A value is a float, an array (N, 1) or an array (N, M): only what depends on earnings or survival
is as wide as the paths. After work, earnings are a single zero.
"""

from collections.abc import Callable, Mapping
from operator import is_
from typing import Any

import numpy as np

from saga.errors import SagaError
from saga.tax.checks import evaluation_order
from saga.tax.definition import AGE, ALIVE, EARNINGS, Definition, Rule
from saga.tax.memory import BestYears, Compounded
from saga.tax.people import People
from saga.tax.rules import check_rates, holds, rounded, shaped
from saga.tax.terms import ZERO, Values, parts, total, value

type Function = Callable[..., Any]

LANES = 100_000  # people times paths at a time: enough to hide the cost of Python


class Step:
    """One rule, with what it remembers of these people."""

    def __init__(self, name: str, rule: Rule, function: Function | None, fixed: Values) -> None:
        self.name, self._rule, self._function = name, rule, function
        self._best = BestYears(rule.best) if rule.best else None
        self._compounded = Compounded(rule.round)
        self._shaping = [read for term in rule.shaping() for read in term.reads]
        self._summed = [read for term in (*rule.of, *rule.minus) for read in term.reads]
        self._rates_vary = any(read not in fixed for t in rule.constants() for read in t.reads)
        self._may_fail = bool(function) or any(term.over for term in rule.terms())
        self._inputs: list[Any] | None = None
        self._output: Any = ZERO

    def __call__(self, values: Values, age: int) -> Any:
        rule = self._rule
        if self._best:
            self._best.add(self._sum(values))
        if (met := holds(rule, values)) is False:
            result = value(rule.otherwise, values)
        else:
            result = self._shaped(values)
            if rule.compound:
                result = self._compounded.raised(result)
            if met is not True:
                result = np.where(met, result, value(rule.otherwise, values))
        if rule.compound and age >= rule.compound.from_age:
            self._compounded.add(value(rule.compound.rate, values))
        if self._may_fail and not (np.isfinite(result) | np.isnan(values[EARNINGS])).all():
            raise SagaError(
                f"{self.name}: gives no number, as when dividing by zero; "
                "leave such cases out with 'when'"
            )
        return result

    def _shaped(self, values: Values) -> Any:
        """Last year's result serves again if it came from the very same arrays."""
        start = [self._best.sum()] if self._best else [values[read] for read in self._summed]
        inputs = [*start, *(values[read] for read in self._shaping)]
        if self._inputs is None or not all(map(is_, inputs, self._inputs, strict=True)):
            if self._rates_vary:
                check_rates(self.name, self._rule, values)
            amount = start[0] if self._best else self._sum(values)
            self._inputs, self._output = inputs, shaped(amount, self._rule, values)
        return self._output

    def _sum(self, values: Values) -> Any:
        if not self._function:
            return total(self._rule.of, values, self._rule.minus)
        # Views that cannot be written to, since other rules share these arrays.
        given = [np.broadcast_to(values[read], np.shape(values[read])) for read in self._summed]
        return np.asarray(self._function(*given), np.float64)


class Walk:
    """Call `year` for consecutive ages. Before the first, every rule was 0."""

    def __init__(
        self, definition: Definition, functions: Mapping[str, Function], people: People | None
    ) -> None:
        """Without `people`, the rules must be memoryless."""
        rules, self._fixed = definition.rules, definition.fixed
        self._steps = [
            Step(name, rules[name], functions.get(name), self._fixed)
            for name in evaluation_order(definition)
        ]
        self._rounding, self._people = definition.round_earnings, people
        self._others = definition.reads() - {*rules, *self._fixed, EARNINGS, ALIVE}
        self._last: dict[str, Any] = {}

    @np.errstate(divide="ignore", invalid="ignore")  # where `when` fails, anything goes
    def year(self, age: int, earnings: Any, alive: Any = 1.0) -> Values:
        values = {ALIVE: alive, **self._fixed, EARNINGS: rounded(earnings, self._rounding)}
        values |= {text: self._other(text, age) for text in self._others}
        for step in self._steps:
            values[step.name] = step(values, age)
        self._last = values
        return values

    def _other(self, text: str, age: int) -> Any:
        people, (name, previous, _) = self._people, parts(text)
        if people is None:
            assert text == AGE
            return float(age)
        if people.knows(text):
            return people[text]
        if name in people.tables:
            return people.tables[name].at(people.birth_year, age - previous)
        return people[name] if name in people else self._last.get(name, ZERO)
