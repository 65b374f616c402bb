"""Which ages and people a lifetime covers."""

from typing import Literal, Self

from pydantic import Field, model_validator

from saga.config.panel import Year
from saga.config.section import Section

MAX_AGE = 120


class LifetimeConfig(Section):
    discount_rate: float = Field(0.02, gt=-0.2, lt=1)
    """Yearly discount rate."""
    first_age: int | None = Field(None, ge=0, le=MAX_AGE)
    """First age in the sum, and the age that it is discounted to. `null`: 20, or the youngest age
    that the training panel supports if that is higher."""
    last_age: int | None = Field(None, ge=0, le=MAX_AGE)
    """Last age in the sum. `null`: the oldest age that the training panel supports."""
    population: Literal["last", "all"] | Year = "last"
    """Whom population statistics describe: the people at the `last` wave or in a calendar year,
    with that wave's weights, or `all` people, with their weights at the origin."""

    def ages(self, youngest: int, oldest: int) -> tuple[int, int]:
        """The first and last age, given those that the training panel supports."""
        first = max(youngest, 20) if self.first_age is None else self.first_age
        return first, oldest if self.last_age is None else self.last_age

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.last_age is not None and self.last_age < (self.first_age or 0):
            raise ValueError("last_age is below first_age")
        return self
