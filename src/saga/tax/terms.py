"""The values that a rule is made of: numbers and names, multiplied or divided."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

type Values = Mapping[str, Any]  # by reference; a float, or an array as wide as it needs to be

ZERO = 0.0  # known by its identity, so that what is zero for everyone costs no arithmetic

_REFERENCE = re.compile(r"(previous )?([^\W\d]\w*)(?: at (\d{1,2}))?")


class Reference(NamedTuple):
    """`balance`, `previous balance` or `wages at 60`."""

    name: str
    previous: bool
    age: int | None


@cache
def reference(text: str) -> Reference | None:
    if not (match := _REFERENCE.fullmatch(text)) or (match[1] and match[3]):
        return None
    return Reference(match[2], bool(match[1]), int(match[3]) if match[3] else None)


def parts(text: str) -> Reference:
    """Of a reference that has been read before."""
    return reference(text) or Reference(text, False, None)


class Product(NamedTuple):
    """A number times some references and over others, written as `0.5 * wages / prices`."""

    number: float
    names: tuple[str, ...] = ()
    over: tuple[str, ...] = ()

    @property
    def reads(self) -> tuple[str, ...]:
        return (*self.names, *self.over)


def product(given: object) -> Product:
    if isinstance(given, Product):
        return given
    number, names, over = 1.0, list[str](), list[str]()
    pieces = re.split(r"([*/])", f"*{given}")
    for sign, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        factor = " ".join(piece.split())
        if isinstance(given, str) and reference(factor):
            (names if sign == "*" else over).append(factor)
            continue
        try:
            number = number * float(factor) if sign == "*" else number / float(factor)
        except ValueError, ZeroDivisionError:
            number = math.nan
    if not math.isfinite(number):
        raise ValueError(
            f"cannot read '{given}'; write a number such as 0.2, a name, "
            "or a product such as 2.5 * name"
        )
    return Product(number, tuple(names), tuple(over))


def value(term: Product, values: Values) -> Any:
    if not term.reads:
        return term.number or ZERO
    factors = [values[name] for name in term.names]
    if any(factor is ZERO for factor in factors):
        return ZERO
    result: Any = term.number
    for name in term.over:
        result = np.divide(result, values[name])
    # Narrow arrays first, so that few products are as wide as the paths.
    for factor in sorted(factors, key=lambda factor: getattr(factor, "size", 1)):
        result = factor if isinstance(result, float) and result == 1 else result * factor
    return result


def total(plus: Sequence[Product], values: Values, minus: Sequence[Product] = ()) -> Any:
    result: Any = ZERO
    for term in plus:
        if (part := value(term, values)) is not ZERO:
            result = part if result is ZERO else result + part
    for term in minus:
        if (part := value(term, values)) is not ZERO:
            result = result - part
    return result
