"""The arithmetic of one rule."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from saga.tax.definition import Bracket, Product, Rounding, Rule

type Values = Mapping[str, Any]  # a float for each parameter, an array for each rule

# In binary, 0.29 * 100 falls just short of 29, and must not be rounded down to 28.
_SLACK = 1e-7
_ROUNDERS = {
    "down": (np.floor, _SLACK),
    "up": (np.ceil, -_SLACK),
    "half_up": (np.floor, 0.5 + _SLACK),
    "half_down": (np.ceil, -0.5 - _SLACK),
}


def value(term: Product, values: Values) -> Any:
    factors = [values[name] for name in term.names]
    if term.number == 1 and len(factors) == 1:
        return factors[0]
    return math.prod(factors, start=term.number)


def whole_steps(amount: np.ndarray, rounding: Rounding) -> np.ndarray:
    """The rounded amount, counted in steps of `rounding.to`."""
    function, shift = _ROUNDERS[rounding.direction]
    return function(amount * (1 / rounding.to) + shift)


def evaluate(rule: Rule, values: Values) -> np.ndarray:
    amount = value(rule.of[0], values)
    for term in rule.of[1:]:
        amount = amount + value(term, values)
    for term in rule.minus:
        amount = amount - value(term, values)
    if rule.zero_below:
        amount = np.where(amount < value(rule.zero_below, values) - _SLACK, 0.0, amount)
    if rule.brackets:
        amount = _piecewise(amount, rule.brackets, values)
    if rule.rate:
        amount = amount * value(rule.rate, values)
    if rule.at_least or rule.at_most:
        low = value(rule.at_least, values) if rule.at_least else -np.inf
        amount = np.clip(amount, low, value(rule.at_most, values) if rule.at_most else np.inf)
    if rule.round:
        amount = whole_steps(amount, rule.round) * rule.round.to
    return amount


def _piecewise(base: np.ndarray, brackets: Sequence[Bracket], values: Values) -> np.ndarray:
    """A sum over brackets, which is faster than looking up each value's own bracket."""
    starts = [value(bracket.above, values) for bracket in brackets]
    total, reached = base * 0.0, 0.0
    for bracket, start, end in zip(brackets, starts, [*starts[1:], np.inf], strict=True):
        if bracket.amount and (jump := value(bracket.amount, values) - reached):
            total += jump * (base > start + _SLACK)
            reached += jump
        if rate := value(bracket.rate, values):
            total += rate * (np.clip(base, start, end) - start)
            reached += rate * (end - start)
    return total
