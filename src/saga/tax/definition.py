"""What a schedule file may say."""

from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from saga.config import MAX_AGE
from saga.config.panel import Year
from saga.config.section import Section
from saga.tax.terms import Product, product

MAX_AMOUNT = 1e15  # a float holds every whole number up to here
MAX_RULES = 200  # in each section
MAX_BRACKETS = 1_000
MAX_LOOKING_BACK = 10  # each keeps a whole life in memory
LAST_YEAR = 2200

EARNINGS, ALIVE, AGE, YEAR, BIRTH_YEAR = GIVEN = ("earnings", "alive", "age", "year", "birth_year")
PRICES, WAGES = "prices", "wages"
UPRATING = ("lag", "until", "unrounded", "round", "never_falls")
SECTIONS = ("amounts", "taxes", "credits", "benefits")


def _listed(given: object) -> object:
    return given if isinstance(given, list | tuple) else [given]


def dated(given: Any) -> Any:
    """A list under a date stands for that date and those that follow it."""
    if not isinstance(given, dict) or not all(type(key) is int for key in given):
        return given
    values: dict[int, Any] = {}
    for first, run in sorted(given.items()):
        if first in values:
            raise ValueError(f"{first} is given twice: the list before it runs to {max(values)}")
        values |= dict(enumerate(run if isinstance(run, list) else [run], first))
    return values


Term = Annotated[Product, PlainValidator(product)]
Terms = Annotated[tuple[Term, ...], BeforeValidator(_listed)]
Age = Annotated[int, Field(ge=0, le=MAX_AGE)]
Amount = Annotated[float, Field(ge=-MAX_AMOUNT, le=MAX_AMOUNT)]
Series = Annotated[dict[Annotated[int, Field(ge=0, le=LAST_YEAR)], Amount], BeforeValidator(dated)]


class Sourced(Section):
    source: str = ""
    unverified: str = ""
    """What about this has not been checked against a primary source."""


class Rounding(Section):
    to: float = Field(1, ge=1e-9, le=1e9)
    direction: Literal["down", "up", "half_up", "half_down"]


class Index(Sourced):
    values: Annotated[
        dict[Year, Annotated[float, Field(ge=1e-9, le=MAX_AMOUNT)]], BeforeValidator(dated)
    ] = Field(min_length=1)
    growth: float = Field(ge=-0.1, le=0.2)
    """A year, outside its dates."""
    follows_panel: bool = True
    """Whether `wages` follows the simulated wage level after its last date."""


class Parameter(Sourced):
    value: Amount | None = None
    values: Series = {}
    """Each holds until the next, and the first before its date too."""
    by: Literal["year", "birth_year", "age"] = "year"
    uprate: str | None = None
    """The index that moves each value away from its date."""
    lag: int = Field(0, ge=0, le=10)
    until: Year | None = None
    """The last year of uprating."""
    unrounded: Series = {}
    """What uprating starts from, where the value of that date is a rounded one."""
    round: Rounding | None = None
    never_falls: bool = False
    unit: str = ""

    @model_validator(mode="before")
    @classmethod
    def _bare_value(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"value": given}

    @model_validator(mode="after")
    def _one_reading(self) -> Self:
        if (self.value is None) == (not self.values):
            raise ValueError("give either 'value' or dated 'values'")
        for key in UPRATING:
            if getattr(self, key) and not self.uprate:
                raise ValueError(f"'{key}' needs 'uprate'")
        if self.uprate and self.by != YEAR:
            raise ValueError("only values by year can be uprated")
        if self.by == AGE and max(self.values, default=0) > MAX_AGE:
            raise ValueError(f"{max(self.values)} is no age")
        if self.by != AGE and min(self.values, default=LAST_YEAR) < 1800:
            raise ValueError(f"{min(self.values)} is no year; for ages, add 'by: age'")
        return self

    @property
    def fixed(self) -> float | None:
        """Its value, if that is the same for everyone in every year."""
        return None if self.uprate else self.value


class Column(Sourced):
    """A number for each person, from their data."""

    column: str | None = None
    """Its name in the data. `null`: its name here."""
    default: Terms = ()
    """Their sum stands in for an absent column or an empty cell."""
    empty: Amount | None = None
    """The value of an empty cell."""
    at_least: Amount = -MAX_AMOUNT
    at_most: Amount = MAX_AMOUNT
    unit: str = ""


class Bracket(Section):
    above: Term
    rate: Term = Product(0)
    amount: Term | None = None
    """The value where the bracket starts. `null`: where the bracket before it ended."""


class Range(Section):
    at_least: Term | None = None
    above: Term | None = None
    at_most: Term | None = None
    below: Term | None = None

    @model_validator(mode="before")
    @classmethod
    def _bare_value(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"at_least": given, "at_most": given}

    @cached_property
    def bounds(self) -> dict[str, Product]:
        return {key: term for key in Range.model_fields if (term := getattr(self, key))}


class Compounding(Section):
    rate: Term
    from_age: Age


class Rule(Sourced):
    """One named value. Its steps apply in the order of these fields."""

    of: Terms = Field(min_length=1)
    minus: Terms = ()
    best: int | None = Field(None, ge=1, le=MAX_AGE)
    zero_below: Term | None = None
    brackets: tuple[Bracket, ...] = Field((), max_length=MAX_BRACKETS)
    rate: Term | None = None
    at_least: Term | None = Product(0)
    at_most: Term | None = None
    round: Rounding | None = None
    compound: Compounding | None = None
    when: dict[str, Range] = {}
    otherwise: Term = Product(0)

    def constants(self) -> Iterator[Product]:
        """The terms that may not depend on earnings."""
        in_brackets = (term for b in self.brackets for term in (b.above, b.rate, b.amount))
        return filter(None, (self.rate, *in_brackets))

    def terms(self) -> tuple[Product, ...]:
        bounds = (term for span in self.when.values() for term in span.bounds.values())
        rest = (self.compound.rate if self.compound else None, self.otherwise, *bounds)
        return (*self.of, *self.minus, *self.shaping(), *filter(None, rest))

    def shaping(self) -> tuple[Product, ...]:
        """The terms of the steps from `zero_below` to `at_most`."""
        return (*filter(None, (self.zero_below, self.at_least, self.at_most)), *self.constants())

    def reads(self) -> list[str]:
        """Every reference that the rule reads."""
        return [*(read for term in self.terms() for read in term.reads), *self.when]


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


class Pension(Sourced):
    """Marks the benefits as a pension."""

    first_age: Term


class Loan(Sourced):
    amount: Term
    first_year: Term
    years: Term
    interest_rate: Term
    due: Term
    """A year's repayment, if that much is owed."""

    @cached_property
    def rules(self) -> dict[str, Rule]:
        """The account, as ordinary rules."""
        rules = {
            "loan_years": {"of": YEAR, "minus": [self.first_year], "at_least": None},
            "lending": {"of": [_times(self.amount, ALIVE)], "when": {"loan_years": 0}},
            "interest": {"of": [_times(self.interest_rate, "previous balance")], "at_least": None},
            "owed": {"of": ["previous balance", "interest", "lending"]},
            "repayment": {"of": [_times(self.due, ALIVE)], "at_most": "owed"},
            "unpaid": {"of": "owed", "minus": "repayment", "at_least": None},
            "years_left": {"of": [self.years], "minus": ["loan_years", 1]},
            "balance": {"of": "unpaid * alive", "when": {"years_left": {"above": 0}}},
            "write_off": {"of": "unpaid", "minus": "balance", "at_least": None},
        }
        return {name: Rule.model_validate(rule) for name, rule in rules.items()}


def _times(term: Product, name: str) -> Product:
    return term._replace(names=(*term.names, name))


class Definition(Section):
    description: str = ""
    currency: str = Field(min_length=1)
    year: Year
    """The year whose money the results are in; without a price index, the amounts too."""
    average_wage: float | None = Field(None, gt=0, le=MAX_AMOUNT)
    """Used only to notice a panel that is in another unit."""
    assumed_age: Age | None = None
    """For `Schedule.tax`, which is given no age."""
    last_age: Age | None = None
    """Up to which the rules go on after work."""
    round_earnings: Rounding | None = None
    indices: dict[str, Index] = Field({}, max_length=MAX_RULES)
    parameters: dict[str, Parameter] = {}
    columns: dict[str, Column] = Field({}, max_length=MAX_RULES)
    amounts: dict[str, Rule] = Field({}, max_length=MAX_RULES)
    """Intermediate values, such as allowances and tax bases."""
    taxes: dict[str, Rule] = Field({}, max_length=MAX_RULES)
    credits: dict[str, Credit] = Field({}, max_length=MAX_RULES)
    """Applied in the order written."""
    benefits: dict[str, Rule] = Field({}, max_length=MAX_RULES)
    pension: Pension | None = None
    loan: Loan | None = None

    @model_validator(mode="after")
    def _has_effect(self) -> Self:
        if not (self.taxes or self.benefits or self.loan):
            raise ValueError("a schedule needs taxes, benefits or a loan")
        if self.pension and not (self.benefits and self.last_age):
            raise ValueError("a pension needs 'benefits', and a 'last_age' to pay them to")
        if sum(bool(x.best or x.compound) for x in self.rules.values()) > MAX_LOOKING_BACK:
            raise ValueError(f"at most {MAX_LOOKING_BACK} rules may have 'best' or 'compound'")
        if self.pension and self.loan:
            raise ValueError("a schedule holds a pension or a loan, not both")
        return self

    @property
    def rules(self) -> dict[str, Rule]:
        account = self.loan.rules if self.loan else {}
        return {**self.amounts, **self.taxes, **self.credits, **self.benefits, **account}

    @property
    def fixed(self) -> dict[str, float]:
        """The parameters that are the same for everyone in every year."""
        return {name: p.fixed for name, p in self.parameters.items() if p.fixed is not None}

    def lifelong_terms(self) -> Iterator[tuple[str, Product]]:
        """The terms that have one value for a whole life, each with its place in the file."""
        for name, column in self.columns.items():
            yield from ((name, term) for term in column.default)
        if self.pension:
            yield "pension.first_age", self.pension.first_age
        for key in ("amount", "first_year", "years") if self.loan else ():
            yield f"loan.{key}", getattr(self.loan, key)

    def reads(self) -> set[str]:
        """Every reference that the schedule reads."""
        lifelong = {read for _, term in self.lifelong_terms() for read in term.reads}
        return lifelong.union(*(rule.reads() for rule in self.rules.values()))


type Changes = dict[str, dict[str, Any] | None]


class Reform(Section):
    """Changes to a schedule. They are validated in full once they are merged into it."""

    description: str = ""
    extends: str | None = None
    """A built-in schedule, which with these changes makes a schedule of its own."""
    include: Annotated[tuple[str, ...], BeforeValidator(_listed)] = ()
    """Reform files, relative to this one, that apply first."""
    last_age: Age | None = None
    round_earnings: dict[str, Any] | None = None
    indices: dict[str, dict[str, Any]] = {}
    parameters: dict[str, Any] = {}
    columns: dict[str, dict[str, Any]] = {}
    amounts: Changes = {}
    taxes: Changes = {}
    credits: Changes = {}
    benefits: Changes = {}
    pension: dict[str, Any] = {}
    loan: dict[str, Any] = {}

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        """An empty file would be costed at zero, as if the intended change had no effect."""
        named = (getattr(self, section).values() for section in (*SECTIONS, "indices", "columns"))
        rounds = "round_earnings" in self.model_fields_set and self.round_earnings != {}
        whole = (self.extends, self.include, self.last_age, self.pension, self.loan)
        changes = any(entry != {} for entries in named for entry in entries)
        if not (changes or rounds or any(whole) or self.parameters or self.description):
            raise ValueError(
                "the reform is empty; list changes under parameters, amounts, taxes or credits"
            )
        return self
