"""What a schedule file may say."""

import math
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from saga.config.panel import Year
from saga.config.section import Section

MAX_AMOUNT = 1e15  # a float holds every whole number up to here
MAX_RULES = 200  # in each section
MAX_BRACKETS = 1_000


class Product(NamedTuple):
    """A number times named values, written as `8.07 * income_base`."""

    number: float
    names: tuple[str, ...] = ()


def _product(given: object) -> Product:
    number, names = 1.0, []
    for factor in map(str.strip, str(given).split("*")):
        if isinstance(given, str) and factor.isidentifier():
            names.append(factor)
            continue
        try:
            number *= float(factor)
        except ValueError:
            number = math.nan
    if not math.isfinite(number):
        raise ValueError(
            f"cannot read '{given}'; write a number such as 0.2, a name, "
            "or a product such as 2.5 * name"
        )
    return Product(number, tuple(names))


def _listed(given: object) -> object:
    return given if isinstance(given, list) else [given]


Term = Annotated[Product, PlainValidator(_product)]
Terms = Annotated[tuple[Term, ...], BeforeValidator(_listed)]


class Parameter(Section):
    value: float = Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)
    unit: str = ""
    source: str = ""
    unverified: str = ""
    """What about this value has not been checked against a primary source."""

    @model_validator(mode="before")
    @classmethod
    def _bare_value(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}


class Rounding(Section):
    to: float = Field(1, ge=1e-9, le=1e9)
    direction: Literal["down", "up", "half_up", "half_down"]


class Bracket(Section):
    above: Term
    rate: Term = Product(0)
    amount: Term | None = None
    """The value where the bracket starts. `null`: where the bracket before it ended."""


class Rule(Section):
    """One named value. Its steps apply in the order of these fields."""

    of: Terms = Field(min_length=1)
    minus: Terms = ()
    zero_below: Term | None = None
    brackets: tuple[Bracket, ...] = Field((), max_length=MAX_BRACKETS)
    rate: Term | None = None
    at_least: Term | None = Product(0)
    at_most: Term | None = None
    round: Rounding | None = None
    source: str = ""
    unverified: str = ""

    def constants(self) -> Iterator[Product]:
        """The terms that may name only parameters."""
        in_brackets = (term for b in self.brackets for term in (b.above, b.rate, b.amount))
        return filter(None, (self.rate, *in_brackets))

    def terms(self) -> tuple[Product, ...]:
        limits = filter(None, (self.zero_below, self.at_least, self.at_most))
        return (*self.of, *self.minus, *limits, *self.constants())

    def names(self) -> list[str]:
        """Every name that the rule reads."""
        return [name for term in self.terms() for name in term.names]


class Credit(Rule):
    against: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """The taxes that it reduces, in this order."""
    refundable: bool = False
    """Whether what is left of it is paid out."""

    @model_validator(mode="after")
    def _has_effect(self) -> Self:
        if not (self.against or self.refundable):
            raise ValueError("a credit needs 'against' or 'refundable: true'")
        return self


class Definition(Section):
    description: str = ""
    currency: str = Field(min_length=1)
    year: Year
    """The year whose money the amounts are in."""
    average_wage: float | None = Field(None, gt=0, le=MAX_AMOUNT)
    """Used only to notice a panel that is in another unit."""
    round_earnings: Rounding | None = None
    parameters: dict[str, Parameter] = {}
    amounts: dict[str, Rule] = Field({}, max_length=MAX_RULES)
    """Intermediate values, such as allowances and tax bases."""
    taxes: dict[str, Rule] = Field(min_length=1, max_length=MAX_RULES)
    credits: dict[str, Credit] = Field({}, max_length=MAX_RULES)
    """Applied in the order written."""

    @property
    def rules(self) -> dict[str, Rule]:
        return {**self.amounts, **self.taxes, **self.credits}


class Reform(Section):
    """Changes to a schedule. They are validated in full once they are merged into it."""

    description: str = ""
    include: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """Reform files, relative to this one, that apply first."""
    round_earnings: dict[str, Any] | None = None
    parameters: dict[str, Any] = {}
    amounts: dict[str, dict[str, Any] | None] = {}
    taxes: dict[str, dict[str, Any] | None] = {}
    credits: dict[str, dict[str, Any] | None] = {}

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        """An empty file would be costed at zero, as if the intended change had no effect."""
        rules = (*self.amounts.values(), *self.taxes.values(), *self.credits.values())
        rounds = "round_earnings" in self.model_fields_set and self.round_earnings != {}
        changes = self.include or self.parameters or rounds or any(rule != {} for rule in rules)
        if not (changes or self.description):
            raise ValueError(
                "the reform is empty; list changes under parameters, amounts, taxes or credits"
            )
        return self
