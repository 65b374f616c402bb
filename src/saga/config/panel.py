"""Settings that say how to read a panel."""

from typing import Literal, Self

from pydantic import model_validator

from saga.config.section import Section


class Columns(Section):
    person: str = "person_id"
    """Column that identifies a person."""
    year: str = "year"
    """Column of the calendar year."""
    birth_year: str = "birth_year"
    """Column of the year of birth. Ignored when `age` is given."""
    age: str | None = None
    """Column of the age, for a panel without birth years."""
    earnings: str = "earnings"
    """Column of annual earnings, in levels and constant prices."""


class PanelConfig(Section):
    path: str | None = None
    """The workflow's panel file. `null`: a synthetic panel."""
    columns: Columns = Columns()
    weight: str | None = None
    """Column of survey weights, used in calibration and in population statistics."""
    continuous: tuple[str, ...] = ()
    """Numeric covariates."""
    categorical: tuple[str, ...] = ()
    """Categorical covariates."""
    groups: tuple[str, ...] = ()
    """Columns within which coverage must hold."""
    encoding: str = "utf-8"
    """Text encoding of a CSV file."""
    decimal: Literal[".", ","] | None = None
    """Decimal mark of a CSV file. `null`: whichever the numbers leave no doubt about."""

    @property
    def labelled(self) -> tuple[str, ...]:
        """Every column that is read as labels."""
        return tuple(dict.fromkeys(self.categorical + self.groups))

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        named = [self.columns.person, self.columns.earnings, *self.continuous, *self.categorical]
        for name in named:
            if named.count(name) > 1:
                raise ValueError(f"column '{name}' is named twice")
        return self
