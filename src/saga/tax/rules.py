"""The arithmetic of one rule in one year."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from saga.errors import SagaError
from saga.tax.definition import Bracket, Definition, Rounding, Rule
from saga.tax.terms import ZERO, Values, value

# In binary, 0.29 * 100 falls just short of 29, and must not be rounded down to 28.
_SLACK = 1e-7
_ROUNDERS = {
    "down": (np.floor, _SLACK),
    "up": (np.ceil, -_SLACK),
    "half_up": (np.floor, 0.5 + _SLACK),
    "half_down": (np.ceil, -0.5 - _SLACK),
}
_BOUNDS = {
    "at_least": (np.greater_equal, -_SLACK),
    "above": (np.greater, _SLACK),
    "at_most": (np.less_equal, _SLACK),
    "below": (np.less, -_SLACK),
}


def whole_steps(amount: np.ndarray, rounding: Rounding) -> np.ndarray:
    """The rounded amount, counted in steps of `rounding.to`."""
    function, shift = _ROUNDERS[rounding.direction]
    steps = np.asarray(amount + shift if rounding.to == 1 else amount * (1 / rounding.to) + shift)
    return function(steps, out=steps)


def rounded(amount: Any, rounding: Rounding | None) -> Any:
    if not rounding or amount is ZERO:
        return amount
    steps = whole_steps(amount, rounding)
    if rounding.to < 1:  # 26098 / 10 is the float 2609.8, and 26098 * 0.1 is not
        steps /= float(f"{1 / rounding.to:.15g}")
    elif rounding.to > 1:
        steps *= rounding.to
    return steps


def shaped(amount: Any, rule: Rule, values: Values) -> Any:
    """The steps from `zero_below` to `round`."""
    if rule.zero_below:
        amount = np.where(amount < value(rule.zero_below, values) - _SLACK, 0.0, amount)
    if rule.brackets:
        amount = _piecewise(amount, rule.brackets, values)
    if rule.rate and amount is not ZERO:
        amount = amount * value(rule.rate, values)
    if rule.at_least:
        low = value(rule.at_least, values)
        # Looking is cheaper than copying, and an untouched array spares the rules that read it.
        if low is not ZERO or not np.asarray(amount).min(initial=0) >= 0:
            amount = np.maximum(amount, low)
    if rule.at_most:
        high = value(rule.at_most, values)
        if amount is not ZERO or not np.asarray(high).min(initial=0) >= 0:
            amount = np.minimum(amount, high)
    return rounded(amount, rule.round)


def holds(rule: Rule, values: Values) -> Any:
    """Where its `when` is met; True or False if that is so for everyone."""
    met: Any = True
    for name, span in rule.when.items():
        for key, term in span.bounds.items():
            compare, shift = _BOUNDS[key]
            here = compare(values[name], value(term, values) + shift)
            if not here.any():
                return False
            if not here.all():
                met = here if met is True else met & here
    return met


def check_rates(name: str, rule: Rule, values: Values) -> None:
    for term in filter(None, (rule.rate, *(bracket.rate for bracket in rule.brackets))):
        if (rate := np.abs(value(term, values)).max()) > 1:
            raise SagaError(
                f"{name}: a rate is a fraction; write {rate / 100:g} for {rate:g} percent"
            )
    for pair in pairwise(value(bracket.above, values) for bracket in rule.brackets):
        low, high = np.broadcast_arrays(*pair)
        if (wrong := low >= high).any():
            raise SagaError(
                f"{name}: brackets must ascend, but {high[wrong][0]:,g} follows {low[wrong][0]:,g}"
            )


def settled(definition: Definition, values: Values) -> dict[str, Any]:
    """Each tax, and as a negative number the used part of each credit."""
    owed = {name: values[name] for name in definition.taxes}
    components = dict(owed)
    for name, credit in definition.credits.items():
        left = values[name]
        for tax in credit.against:
            used = np.minimum(left, np.maximum(owed[tax], 0))
            owed[tax], left = owed[tax] - used, left - used
        components[name] = (0 if credit.refundable else left) - values[name]
    return components


def _piecewise(base: Any, brackets: Sequence[Bracket], values: Values) -> Any:
    """A sum over brackets, which is faster than looking up each value's own bracket."""
    starts = [value(bracket.above, values) for bracket in brackets]
    total, reached = base * 0.0, 0.0
    for bracket, start, end in zip(brackets, starts, [*starts[1:], math.inf], strict=True):
        if bracket.amount and np.any(jump := value(bracket.amount, values) - reached):
            total = total + jump * (base > start + _SLACK)
            reached = reached + jump
        if np.any(rate := value(bracket.rate, values)):
            total = total + rate * (np.clip(base, start, end) - start)
            reached = reached + rate * (end - start)
    return total
