"""What goes into a schedule, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Careers:
    """N people at the same A ages, on M paths. They earn nothing at other ages."""

    earnings: np.ndarray  # (N, A, M) in constant prices, and in the schedule's currency
    first_age: int
    birth_year: np.ndarray  # (N,)
    last_alive: np.ndarray | None = None
    """(N, M) the last age alive, which may lie beyond the A ages. None: nobody dies."""
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Each (N,), by the names in `Schedule.columns`. NaN is an empty cell."""
    price_year: int | None = None
    """Whose prices `earnings` are in. A schedule without prices takes them to be in its own."""
    wage_level: Mapping[int, float] | None = None
    """The real wage level that was simulated, by year and on any scale. The schedule's wage index
    follows it after the index's last date, and grows at its own stated rate beyond both."""


@dataclass(frozen=True)
class LoanFlows:
    """Each (N, B, M). Someone who repays in full has lending, and a write-off of exactly 0."""

    lending: np.ndarray
    repayments: np.ndarray
    balance: np.ndarray  # at the end of the year
    write_off: np.ndarray  # at the end of the term, or in the first year not alive


@dataclass(frozen=True)
class PensionFlows:
    benefit: np.ndarray  # (N, B, M) a year
    first_year: np.ndarray  # (N,) the calendar year of the claim, whether or not one lives to it


@dataclass(frozen=True)
class Flows:
    """Yearly amounts in float32, in the prices of the schedule's year. The dead pay and get none.

    The B `ages` are consecutive and include those of the careers. A pension's go on to
    `Schedule.last_age`. A loan's cover the terms of these people, so they differ between blocks.
    """

    ages: np.ndarray  # (B,)
    revenue: np.ndarray  # (N, B, M) taxes less credits, and a loan's repayments
    outlay: np.ndarray  # (N, B, M) benefits, and a loan's lending
    scale: float = 1.0  # turns the careers' earnings into the same prices
    loan: LoanFlows | None = None
    pension: PensionFlows | None = None
