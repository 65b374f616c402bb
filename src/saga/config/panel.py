"""Settings that say how to read a panel."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from saga.config.section import Section

Code = int | float | str
Positive = Annotated[float, Field(gt=0, le=1e18)]
Year = Annotated[int, Field(ge=1800, le=2200)]


def plain_name(name: object) -> str:
    """The form in which column names are compared."""
    return "_".join(str(name).casefold().split())


class Columns(Section):
    person: str = "person_id"
    """Column that identifies a person."""
    year: str = "year"
    """Column of the calendar year. A panel without it is wide, or is dated by its ages."""
    birth_year: str = "birth_year"
    """Column of the year of birth. Ignored when `age` is given and the panel has years."""
    age: str | None = None
    """Column of the age, for a panel without birth years."""
    earnings: str = "earnings"
    """Column of annual earnings. In a wide panel, the name without its year."""


class Prices(Section):
    index: dict[Year, Positive]
    """The price level by year. Every year that has an amount must be listed."""
    base_year: Year
    """The year whose prices all amounts, and so all forecasts, are expressed in."""
    columns: tuple[str, ...] = ()
    """Continuous covariates that are nominal too. Earnings are always converted."""

    @model_validator(mode="after")
    def _base_is_listed(self) -> Self:
        if self.base_year not in self.index:
            raise ValueError(f"the index lacks its base_year {self.base_year}")
        return self


class Currency(Section):
    changes: dict[Year, Positive] = Field(min_length=1)
    """By the first year of each new currency, the old units that make one new one."""
    columns: tuple[str, ...] = ()
    """Continuous covariates that changed currency too. Earnings are always converted."""


class PanelConfig(Section):
    path: str | None = None
    """The workflow's panel file. `null`: a synthetic panel."""
    columns: Columns = Columns()
    weight: str | None = None
    """Column of survey weights, used in calibration and in population statistics."""
    death_year: str | None = None
    """Column of the year or date of death, blank for the living."""
    continuous: tuple[str, ...] = ()
    """Numeric covariates."""
    categorical: tuple[str, ...] = ()
    """Categorical covariates."""
    groups: tuple[str, ...] = ()
    """Columns within which coverage must hold, the most important first."""
    earnings_scale: Literal["levels", "log", "log10", "asinh"] | None = None
    """`log` or `log10`: the column holds that log of max(earnings, 1), so 0 is no earnings.
    `asinh`: the inverse hyperbolic sine. `null`: levels, but what looks like logs is refused."""
    prices: Prices | None = None
    """A price index for nominal amounts. `null`: the panel is in constant prices."""
    currency: Currency | None = None
    """Changes of currency within the panel. Amounts are converted to the latest."""
    multiply: dict[str, Positive] = {}
    """By column, a factor for earnings or a covariate, such as 1000 for a file in thousands."""
    top_code: Literal["auto", "none"] | Positive | dict[Year, Positive] = "auto"
    """Earnings from this amount up, as the file has them, are top-coded: one amount, or amounts
    by year. `auto`: where many people tie at a year's top. `none`: nowhere."""
    absent: Literal["unknown", "zero", "zero_if_blank"] | None = None
    """What a year without a row, or with blank earnings, means: `unknown`, `zero`, or
    `zero_if_blank` and otherwise unknown. `null`: unknown, but a panel that has such years and
    no zeros is refused."""
    duplicates: Literal["refuse", "sum"] = "refuse"
    """Several rows for one person and year: `refuse` them, or `sum` their earnings."""
    skip_years: tuple[Year, ...] = ()
    """Years whose rows are left out, such as an incomplete last one."""
    two_digit_years_from: Year | None = None
    """The first of the hundred years that two digits stand for: with 1930, 68 is 1968 and 05 is
    2005."""
    age_year: Year | None = None
    """For ages without a year: the year of a wide panel's one age column, or of each person's
    first row in a long panel that has ages alone."""
    confirmed: tuple[Annotated[Year | str, Field(union_mode="left_to_right")], ...] = ()
    """What looks like a fault but is real: a year, `trend`, `outliers`, `unit`, `ages`, or the
    name of a covariate."""
    missing: dict[str, tuple[Code, ...]] = {}
    """Codes that mean "missing": one list for all columns, or lists by column name, where the
    names `all` and `categorical` stand for several columns. Never applied to ids and years."""
    not_missing: tuple[float, ...] = ()
    """Values of earnings that look like missing codes, such as -1 or 999999, but are amounts."""
    value_labels: bool = True
    """Name the categories of a Stata or SPSS file by their value labels. `false`: by code."""
    sheet: str | Annotated[int, Field(ge=1)] | None = None
    """Sheet of a workbook or frame of an R file, by name or by number from 1.
    `null`: the one with the panel."""
    encoding: str = "utf-8"
    """Text encoding of a file that states none, or the wrong one."""
    decimal: Literal[".", ","] | None = None
    """Decimal mark of numbers stored as text. `null`: whichever they leave no doubt about."""

    @property
    def labelled(self) -> tuple[str, ...]:
        """Every column that is read as labels."""
        return tuple(dict.fromkeys(self.categorical + self.groups))

    @property
    def needed(self) -> tuple[str, ...]:
        """Every column that is read."""
        columns = self.columns
        core = [columns.person, columns.year, columns.age or columns.birth_year, columns.earnings]
        optional = filter(None, (self.weight, self.death_year))
        return tuple(dict.fromkeys([*core, *optional, *self.continuous, *self.labelled]))

    @property
    def blank_is_zero(self) -> bool:
        return self.absent in ("zero", "zero_if_blank")

    def missing_codes(self, name: str) -> tuple[Code, ...]:
        keys = {"all", plain_name(name), *(["categorical"] if name in self.labelled else [])}
        return tuple(
            code for key, codes in self.missing.items() if plain_name(key) in keys for code in codes
        )

    @field_validator("missing", mode="before")
    @classmethod
    def _by_column(cls, given: Any) -> Any:
        by_column = given if isinstance(given, Mapping) else {"all": given} if given != [] else {}
        return {
            str(name): [codes] if isinstance(codes, Code) else codes
            for name, codes in by_column.items()
            if codes is not None
        }

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            codecs.lookup(name)
        except LookupError:
            raise ValueError(f"'{name}' is unknown; try utf-8, cp1252 or utf-16") from None
        return name

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        named = [self.columns.person, self.columns.earnings, *self.continuous, *self.categorical]
        for name in named:
            if named.count(name) > 1:
                raise ValueError(f"column '{name}' is named twice")
        for code in {*self.not_missing} & {*self.missing_codes(self.columns.earnings)}:
            raise ValueError(f"{code:g} is under both missing and not_missing")
        return self
