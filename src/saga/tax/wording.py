"""A schedule's assumptions and a reform's changes, in words."""

from collections.abc import Iterator

from saga.tax.definition import PRICES, UPRATING, WAGES, Definition, Parameter
from saga.tax.terms import Product


def assumptions(definition: Definition) -> Iterator[str]:
    if PRICES in definition.indices:
        yield (
            "The rules apply in each year's own money, and results are turned into "
            f"{definition.currency} of {definition.year} by the index `prices`."
        )
    for name, index in definition.indices.items():
        follows = name == WAGES and index.follows_panel
        yield (
            f"The index `{name}` is given for {min(index.values)} to {max(index.values)}. "
            + "After that it follows the simulated wage level and prices. " * follows
            + f"In other years it grows by {100 * index.growth:.3g}% a year."
        )
    for name, parameter in definition.parameters.items():
        if parameter.uprate:
            last = max(parameter.values, default=definition.year)
            end = f", and stays as it is after {parameter.until}" if parameter.until else ""
            yield f"After {last}, `{name}` follows `{parameter.uprate}`{end}."
    for name, column in definition.columns.items():
        if column.default:
            default = " + ".join(map(_written, column.default))
            yield f"Where the data have no `{column.column or name}`, it is `{default}`."
    if definition.last_age or definition.loan:
        yield "Nobody earns before or after the ages that are simulated."
    if definition.last_age:
        yield f"The rules apply to the living, up to age {definition.last_age}."
    if definition.loan:
        yield "A loan is lent in its first year of repayment, and written off at death."


def changes(before: Definition, after: Definition) -> Iterator[str]:
    for name, new in after.parameters.items():
        old = before.parameters.get(name)
        if old and (was := _parameter(old, new)) != (now := _parameter(new, old)):
            yield f"`{name}` from {was} to {now}"
        elif old and any(getattr(old, key) != getattr(new, key) for key in UPRATING):
            yield f"the uprating of `{name}`"
    old_named, new_named = (
        {**x.indices, **x.columns, **x.amounts, **x.taxes, **x.credits, **x.benefits}
        for x in (before, after)
    )
    for name in old_named | new_named:
        if old_named.get(name) != new_named.get(name):
            how = "added" if name not in old_named else "changed"
            yield f"`{name}` {how if name in new_named else 'removed'}"
    for key, words in (
        ("round_earnings", "the rounding of earnings"),
        ("last_age", "the last age"),
        ("pension", "the pension's first age"),
        ("loan", "the terms of the loan"),
    ):
        if getattr(before, key) != getattr(after, key):
            yield words


def _parameter(parameter: Parameter, other: Parameter) -> str:
    """Only the dates that set it apart from the `other`."""
    own = [f"{x:,.10g} in {k}" for k, x in parameter.values.items() if other.values.get(k) != x]
    if parameter.value is not None:
        words = f"{parameter.value:,.10g}"
    elif own:
        words = ", ".join(own if len(own) <= 3 else [own[0], "...", own[-1]])
    else:
        words = "its dated values"
    if parameter.uprate != other.uprate:
        words += f" (following `{parameter.uprate}`)" if parameter.uprate else " (not uprated)"
    return words


def _written(term: Product) -> str:
    number = [f"{term.number:.10g}"] if term.number != 1 or not term.names else []
    return " / ".join([" * ".join([*number, *term.names]), *term.over])
