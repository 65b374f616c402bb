"""Checks that span the rules of a schedule."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from saga.errors import SagaError, suggest
from saga.tax.definition import MAX_AMOUNT, Definition, Product, Rule
from saga.tax.rules import Values, value

EARNINGS = "earnings"


def check(definition: Definition) -> None:
    """Refuse names that are ambiguous or unknown, and rates or thresholds that make no sense."""
    parameters = {name: parameter.value for name, parameter in definition.parameters.items()}
    names = Counter(
        [EARNINGS, *parameters, *definition.amounts, *definition.taxes, *definition.credits]
    )
    for name, count in names.items():
        if count > 1:
            raise SagaError(f"the name '{name}' is used for two things")
        if not name.isidentifier():
            raise SagaError(f"the name '{name}' may hold only letters, digits and underscores")
    for name, rule in definition.rules.items():
        for read in rule.names():
            if read not in names:
                raise SagaError(f"{name}: unknown name '{read}'; {suggest(read, names)}")
        _check_constants(name, rule, parameters)
        _check_limits(name, rule, parameters)
    for name, credit in definition.credits.items():
        for tax in credit.against:
            if tax not in definition.taxes:
                raise SagaError(f"{name}: '{tax}' is not a tax; {suggest(tax, definition.taxes)}")


def evaluation_order(definition: Definition) -> list[str]:
    """The names of the rules, each after those that it reads."""
    rules = definition.rules
    graph = TopologicalSorter({name: rule.names() for name, rule in rules.items()})
    try:
        return [name for name in graph.static_order() if name in rules]
    except CycleError as error:
        raise SagaError(f"rules depend on each other: {' -> '.join(error.args[1])}") from None


def _check_constants(name: str, rule: Rule, parameters: Values) -> None:
    for read in (read for term in rule.constants() for read in term.names):
        if read not in parameters:
            raise SagaError(f"{name}: rates and brackets take parameters, and '{read}' is not one")
    for term in filter(None, (rule.rate, *(bracket.rate for bracket in rule.brackets))):
        if abs(rate := value(term, parameters)) > 1:
            raise SagaError(
                f"{name}: a rate is a fraction; write {rate / 100:g} for {rate:g} percent"
            )
    for low, high in pairwise(value(bracket.above, parameters) for bracket in rule.brackets):
        if low >= high:
            raise SagaError(f"{name}: brackets must ascend, but {high:,g} follows {low:,g}")


def _check_limits(name: str, rule: Rule, parameters: Values) -> None:
    for term in rule.terms():
        size = value(term, dict.fromkeys(term.names, 1.0) | dict(parameters))
        if not abs(size) <= MAX_AMOUNT:
            raise SagaError(f"{name}: {size:g} passes the limit of {MAX_AMOUNT:g} for an amount")
    low, high = (_fixed(term, parameters) for term in (rule.at_least, rule.at_most))
    if low is not None and high is not None and low > high:
        raise SagaError(f"{name}: at_least ({low:,g}) is above at_most ({high:,g})")


def _fixed(term: Product | None, parameters: Values) -> float | None:
    """The value of a term that is the same for everyone."""
    return value(term, parameters) if term and parameters.keys() >= set(term.names) else None
