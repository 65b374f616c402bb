"""Checks that span the rules of a schedule."""

from collections import Counter
from graphlib import CycleError, TopologicalSorter

import numpy as np

from saga.errors import SagaError, suggest
from saga.tax.definition import (
    AGE,
    ALIVE,
    BIRTH_YEAR,
    EARNINGS,
    GIVEN,
    MAX_AMOUNT,
    SECTIONS,
    YEAR,
    Definition,
    Rule,
)
from saga.tax.rules import check_rates
from saga.tax.terms import Product, Values, parts, value


@np.errstate(divide="ignore", invalid="ignore")  # the limits refuse what that gives
def check(definition: Definition) -> None:
    """Refuse names that are ambiguous or unknown, and rates or thresholds that make no sense."""
    _check_names(definition)
    fixed, earned = definition.fixed, _depending_on_earnings(definition)
    for name, rule in definition.rules.items():
        reads = [read for term in rule.constants() for read in term.reads]
        for read in reads:
            if parts(read).name in earned:
                raise SagaError(
                    f"{name}: rates and brackets take values that do not depend on earnings, "
                    f"and '{read}' is not one; multiply by it under 'of'"
                )
        if fixed.keys() >= set(reads):  # the others are checked year by year
            check_rates(name, rule, fixed)
        _check_limits(name, rule, fixed)
    for name, credit in definition.credits.items():
        for tax in credit.against:
            if tax not in definition.taxes:
                raise SagaError(f"{name}: '{tax}' is not a tax; {suggest(tax, definition.taxes)}")
    for name, parameter in definition.parameters.items():
        if (index := parameter.uprate) and index not in definition.indices:
            hint = suggest(index, definition.indices) if definition.indices else "list it there"
            raise SagaError(f"{name}: '{index}' is not among the indices; {hint}")
    _check_lifelong(definition)


def evaluation_order(definition: Definition) -> list[str]:
    """The names of the rules, each after those that it reads in the same year."""
    rules = definition.rules
    graph = TopologicalSorter({name: rule.reads() for name, rule in rules.items()})
    try:
        return [name for name in graph.static_order() if name in rules]
    except CycleError as error:
        raise SagaError(
            f"rules depend on each other: {' -> '.join(error.args[1])}; "
            "last year's value is 'previous name'"
        ) from None


def _check_names(definition: Definition) -> None:
    sections = ("indices", "parameters", "columns", *SECTIONS)
    own = [name for section in sections for name in getattr(definition, section)]
    # A simple tax may call a parameter `age`; whatever looks back in time needs the real one.
    plain = {*definition.fixed, *definition.amounts, *definition.taxes, *definition.credits}
    given = [name for name in GIVEN if name == EARNINGS or definition.loan or name not in plain]
    names = Counter([*given, *own, *(definition.loan.rules if definition.loan else ())])
    for name, count in names.items():
        if count > 1:
            raise SagaError(f"the name '{name}' is used for two things")
        if not name.isidentifier():
            raise SagaError(f"the name '{name}' may hold only letters, digits and underscores")
    dated = {AGE, YEAR, *definition.indices, *definition.parameters} - plain
    places = [(place, term.reads) for place, term in definition.lifelong_terms()]
    for place, reads in (*places, *((k, rule.reads()) for k, rule in definition.rules.items())):
        for name, _, age in map(parts, reads):
            if name not in names:
                raise SagaError(f"{place}: unknown name '{name}'; {suggest(name, names)}")
            if age is not None and name not in dated:
                raise SagaError(
                    f"{place}: 'at' takes an index or a dated parameter, and '{name}' is not one"
                )


def _depending_on_earnings(definition: Definition) -> set[str]:
    reads = {k: {parts(x).name for x in rule.reads()} for k, rule in definition.rules.items()}
    found = {EARNINGS, ALIVE} - definition.fixed.keys() - reads.keys()
    while more := {name for name in reads.keys() - found if reads[name] & found}:
        found |= more
    return found


def _check_lifelong(definition: Definition) -> None:
    by_cohort = (name for name, given in definition.parameters.items() if given.by == BIRTH_YEAR)
    known = {BIRTH_YEAR, *definition.fixed, *by_cohort} - definition.rules.keys()
    known |= {read for read in definition.reads() if parts(read).age is not None}
    personal = known | definition.columns.keys()
    derived, rules = set(personal), definition.rules
    for name in evaluation_order(definition):
        if derived >= set(rules[name].reads()) and not (rules[name].best or rules[name].compound):
            derived.add(name)
    # Columns and a loan's term are needed before any rule is worked out.
    allowed = dict.fromkeys(definition.columns, known) | {"pension.first_age": derived}
    for place, term in definition.lifelong_terms():
        for read in term.reads:
            if read not in allowed.get(place, personal):
                raise SagaError(
                    f"{place}: takes values that hold for a whole life, and '{read}' is not one"
                )


def _check_limits(name: str, rule: Rule, parameters: Values) -> None:
    for term in rule.terms():
        size = value(term, dict.fromkeys(term.reads, 1.0) | dict(parameters))
        if not abs(size) <= MAX_AMOUNT:
            raise SagaError(f"{name}: {size:g} passes the limit of {MAX_AMOUNT:g} for an amount")
    low, high = (_fixed(term, parameters) for term in (rule.at_least, rule.at_most))
    if low is not None and high is not None and low > high:
        raise SagaError(f"{name}: at_least ({low:,g}) is above at_most ({high:,g})")


def _fixed(term: Product | None, parameters: Values) -> float | None:
    """The value of a term that is the same for everyone."""
    return value(term, parameters) if term and parameters.keys() >= set(term.reads) else None
