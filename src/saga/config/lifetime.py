"""Which ages and people a lifetime covers, who survives, and who works in old age."""

from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from saga.config.panel import Code, Year
from saga.config.section import Section

MAX_AGE = 120
LIFE_TABLES = ("sweden-2019", "sweden-2022", "us-2019", "us-2022")

Age = Annotated[int, Field(ge=0, le=MAX_AGE)]
Probability = Annotated[float, Field(ge=0, le=1)]


class Deaths(Section):
    """One group's death probabilities, at consecutive ages."""

    labels: tuple[str, ...]
    first_age: Age
    qx: tuple[Probability, ...] = Field(min_length=1, max_length=MAX_AGE + 1)


class LifeTable(Section):
    """The numbers of a life table. A fit puts them in place of a file's name."""

    name: str
    columns: tuple[str, ...]
    groups: tuple[Deaths, ...] = Field(min_length=1)


class Sex(Section):
    column: str = "sex"
    """The panel's column of sex."""
    men: Code | None = None
    """Its label for men. `null`: a word such as `men`, `male` or `M`."""
    women: Code | None = None
    """Its label for women. `null`: a word such as `women`, `female` or `F`."""

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.men is not None and str(self.men) == str(self.women):
            raise ValueError("men and women have the same label")
        return self


class IncomeGradient(Section):
    gap: float = Field(ge=0, le=30)
    """Years of life expectancy by which the highest earners outlive the lowest."""
    share: float = Field(0.01, ge=0.01, le=0.5)
    """The share of people in each of those two groups, such as 0.25 for quartiles."""
    age: int = Field(40, ge=0, le=90)
    """The age at which the gap is measured."""


class OldAge(Section):
    employment: dict[Age, Probability] = {}
    """By age, the share of people with earnings, relative to the panel's last supported age."""
    earnings: dict[Age, Annotated[float, Field(gt=0, le=1e15)]] = {}
    """By age, the earnings of those who work, relative to that age and before wage growth."""
    last_working_age: Age | None = None
    """Nobody earns after this age. `null`: `employment` must reach 0 or the last age."""

    @property
    def end(self) -> int:
        """The last age whose employment is described."""
        return max(self.employment) if self.last_working_age is None else self.last_working_age

    @field_validator("employment", "earnings")
    @classmethod
    def _by_age(cls, given: dict[int, float]) -> dict[int, float]:
        return dict(sorted(given.items()))

    @model_validator(mode="after")
    def _people_retire(self) -> Self:
        if not self.employment and self.last_working_age is None:
            raise ValueError("give employment by age, or last_working_age")
        for (_, before), (age, share) in pairwise(self.employment.items()):
            if share > before:
                raise ValueError(f"employment rises at age {age}, but nobody returns to work")
        return self


class LifetimeConfig(Section):
    discount_rate: float = Field(0.02, gt=-0.2, lt=1)
    """Yearly discount rate."""
    first_age: int | None = Field(None, ge=0, le=MAX_AGE)
    """First age in the sum, and the age that it is discounted to. `null`: 20, or the youngest age
    that the training panel supports if that is higher."""
    last_age: int | None = Field(None, ge=0, le=MAX_AGE)
    """Last age in the sum. `null`: the oldest age that the training panel supports, or that
    `old_age` describes."""
    population: Literal["last", "all"] | Year = "last"
    """Whom population statistics describe: the people at the `last` wave or in a calendar year,
    with that wave's weights, or `all` people, with their weights at the origin."""
    life_table: str | LifeTable | None = None
    """A file with `age`, `qx` and any group columns of the panel, or `sweden-2019`, `sweden-2022`,
    `us-2019` or `us-2022`. `null`: results are conditional on survival."""
    sex: Literal["auto", "none"] | Sex = "auto"
    """Who is a man or a woman in a built-in life table. `auto`: by a column such as `sex` or
    `gender`, if the panel has one. `none`: the table is unisex."""
    income_gradient: IncomeGradient | None = None
    """Longer lives for higher earners, around the life table's average. `null`: none."""
    old_age: OldAge | None = None
    """Work at ages beyond the training panel. `null`: a lifetime may not reach far into them."""

    def ages(self, youngest: int, oldest: int) -> tuple[int, int]:
        """The first and last age, given those that the training panel supports."""
        first = max(youngest, 20) if self.first_age is None else self.first_age
        described = max(oldest, self.old_age.end) if self.old_age else oldest
        return first, described if self.last_age is None else self.last_age

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.last_age is not None and self.last_age < (self.first_age or 0):
            raise ValueError("last_age is below first_age")
        if self.income_gradient and not self.life_table:
            raise ValueError("income_gradient needs a life_table")
        return self
