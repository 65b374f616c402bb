"""Refusals about how a panel is written, with the settings that would settle them."""

import datetime
import re
from collections.abc import Iterable

import numpy as np

from saga.errors import Doubt
from saga.panel.reading.cells import full_year

LEAST_ANNUAL, _MOST_ANNUAL = 5e3, 1e8  # median earnings in any usual currency
_LONGEST_COUNT = 31  # smaller numbers may count waves, months or cohorts
_ANNUAL_LOG = r"(?:log|ln).*(?:earn|inc|annual)|(?:earn|inc|annual).*(?:log|ln)"
_OTHER_SCALES = {"log10": r"(?:log|lg)[\W_]*10", "asinh": "asinh|arcsinh|ihs"}
_PART_OF_YEAR = re.compile(
    r"hour|hrly|hrs?(?:wage|pay|earn)|(?<![a-z])(?:hr|wk|mo|mth)(?![a-z])|wkly|week|month|daily"
    r"|perday|per_day|quarter|tim+l[oö]n|m[aå]nad|stunde|monat",
    re.IGNORECASE,
)


class Likely(Doubt):
    """A doubt whose first option is nearly certain, so that `saga check` may guess it."""


def about_century(
    message: str, short: Iterable[int], latest: int | None = None, dates: bool = False
) -> Doubt:
    """For the `short` years of a panel, whose `latest` year may be known in full."""
    short = list(short)
    latest = latest or max(full_year(year, datetime.date.today().year - 99) for year in short)
    first = max((latest - 90) // 10 * 10, 1900)
    kind = Likely if dates or max(short) > _LONGEST_COUNT else Doubt
    return kind(
        f"{message}; if two digits stand for a year from {first} to {first + 99}, "
        f"set panel.two_digit_years_from to {first}",
        {"panel.two_digit_years_from": [first]},
    )


def names_part_of_year(name: str) -> bool:
    return bool(_PART_OF_YEAR.search(name))


def annual_factors(name: str) -> list[dict[str, int]]:
    """Values of `panel.multiply` for full-time pay by the hour, week or month, or in thousands."""
    return [{name: factor} for factor in (2080, 52, 12, 1000, 1)]


def about_scale(values: np.ndarray, name: str) -> Doubt:
    """For earnings that look like logs. No values can tell one log from another, only a name."""
    median = float(np.median(values[values > 0]))
    named = [scale for scale, names in _OTHER_SCALES.items() if re.search(names, name.lower())]
    annual = np.log(LEAST_ANNUAL) < median < np.log(_MOST_ANNUAL)
    annual &= not names_part_of_year(name)
    message = (
        f"column '{name}' looks like log earnings; set panel.earnings_scale to 'log' (natural), "
        "'log10' or 'asinh', or to 'levels' if these are amounts"
    )
    options: dict[str, list[object]] = {
        "panel.earnings_scale": list(dict.fromkeys([*named, "log", *_OTHER_SCALES, "levels"]))
    }
    if annual and not named and re.search(_ANNUAL_LOG, name.lower()):
        return Likely(message, options)
    return Doubt(
        f"{message}. As natural logs they are typically {np.exp(median):,.0f}; hourly, weekly or "
        "monthly pay also needs a factor under panel.multiply to be annual",
        options | {"panel.multiply": annual_factors(name)},
    )
