"""Reducing lives to what each scenario takes from them and pays them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from saga.config import MAX_AGE
from saga.lives import Lives
from saga.lives.growth import Growth
from saga.lives.population import AGES
from saga.reform.schedules import BASELINE
from saga.reform.span import Span
from saga.tax import Careers, Flows, LoanFlows, PensionFlows, Schedule

type Arrays = dict[str, np.ndarray]

# Present values at the person's own first age. `TAX` is net of `OUTLAY`.
EARNINGS, TAX, OUTLAY, FUTURE = "earnings", "tax", "outlay", "tax from the value year"
LENT, REPAID, CLEARED = "lent", "repaid", "repaid in full"
TO_YEAR = "factor"  # takes those to the value year
PENSION, WAGE = "first pension", "mean earnings before it"
YEARLY_EARNINGS, YEARLY_REVENUE, YEARLY_OUTLAY = (
    "yearly earnings",
    "yearly revenue",
    "yearly outlay",
)


def key(number: str, scenario: str) -> str:
    """For a reform, `TAX`, `OUTLAY`, `FUTURE` and yearly amounts are changes from the baseline."""
    return number if scenario == BASELINE else f"{number} under {scenario}"


def lifetime_tax(lives: Lives, schedule: Schedule, scale: float = 1.0) -> np.ndarray:
    """(N, M) present values of a schedule without memory. Only the living pay."""
    return lives.present_value(schedule.tax(lives.earnings * scale))


@dataclass(frozen=True)
class Costing:
    """Every schedule applied to the same paths; a measure for a `Tally`."""

    schedules: Mapping[str, Schedule]
    span: Span
    columns: pd.DataFrame  # by person
    scale: float
    price_year: int | None
    value_year: int
    wage_level: pd.Series  # by year
    yearly: bool

    def with_growth(self, growth: Growth, step: float) -> Self:
        """Rules that follow wages must move with the earnings."""
        years = (self.wage_level.index.to_numpy() - growth.after).clip(0)
        return replace(self, wage_level=self.wage_level * growth.factor(step, years))

    def __call__(self, lives: Lives) -> Arrays:
        careers = self._careers(lives)
        flows = {name: schedule.flows(careers) for name, schedule in self.schedules.items()}
        ends = [lives.ages[[0, -1]], *(x.ages[[0, -1]] for x in flows.values())]
        ages, base = np.arange(np.min(ends), np.max(ends) + 1), flows[BASELINE]
        discount = ((1 + lives.discount_rate) ** (lives.first_age - ages)).astype(np.float32)
        future = lives.birth_year[:, None] + ages >= self.value_year
        factors = discount * np.stack([np.ones_like(future), future], axis=1)
        to_year = (1 + lives.discount_rate) ** (self.value_year - lives.years[:, :1])
        found = {EARNINGS: lives.present_value() * (self.scale * base.scale)}
        found[TO_YEAR] = np.broadcast_to(to_year, found[EARNINGS].shape)
        before = [_at(ages, base.ages[0], x) for x in (base.revenue, base.outlay)]
        for name, flow in flows.items():
            self.span.require_covered(self.schedules[name], lives, flow)
            revenue, outlay = before
            if name != BASELINE:  # changes, so that single precision does not swallow small ones
                revenue = _at(ages, flow.ages[0], flow.revenue) - revenue
                outlay = _at(ages, flow.ages[0], flow.outlay) - outlay
            paid = factors @ outlay
            net = factors @ revenue - paid
            own = {TAX: net[:, 0], FUTURE: net[:, 1], OUTLAY: paid[:, 0]}
            if flow.loan:
                own |= _loan(flow.loan, discount[flow.ages - ages[0]])
            if flow.pension:
                own |= _pension(flow.pension, flow, careers)
            if self.yearly:
                own |= {YEARLY_REVENUE: revenue, YEARLY_OUTLAY: outlay}
            found |= {key(number, name): values for number, values in own.items()}
        if self.yearly:
            earnings = _at(ages, lives.first_age, careers.earnings) * np.float32(base.scale)
            found |= {AGES: ages, YEARLY_EARNINGS: earnings}
        return found

    def _careers(self, lives: Lives) -> Careers:
        # Later earnings can only be observed ones, which every path has.
        until = lives.ages[lives.earnings[..., 0].any(axis=0)].max(initial=self.span.last_earning)
        earning = lives.earnings[:, : until - lives.first_age + 1]
        last = lives.first_age - 1 + lives.alive.sum(axis=1, dtype=np.int16)
        # Without a life table, lives end with work, and a loan may run on.
        last = np.where(last == lives.ages[-1], MAX_AGE, last)
        return Careers(
            earning * np.float32(self.scale),
            lives.first_age,
            lives.birth_year,
            last,
            {name: x.to_numpy() for name, x in self.columns.reindex(lives.ids).items()},
            self.price_year,
            self.wage_level.to_dict(),
        )


def _loan(loan: LoanFlows, discount: np.ndarray) -> Arrays:
    lent = discount @ loan.lending
    cleared = (lent > 0) & ~loan.write_off.any(axis=1)
    return {LENT: lent, REPAID: discount @ loan.repayments, CLEARED: cleared}


def _pension(pension: PensionFlows, flows: Flows, careers: Careers) -> Arrays:
    """Both are 0 for those who do not live to claim."""
    assert careers.last_alive is not None
    claim, earnings = pension.first_year - careers.birth_year, careers.earnings
    before = careers.first_age + np.arange(earnings.shape[1]) < claim[:, None]
    summed = before[:, None].astype(np.float32)
    years = (summed @ (earnings > 0).astype(np.float32))[:, 0]
    wage = flows.scale * (summed @ earnings)[:, 0] / years.clip(1)
    first = pension.benefit[np.arange(len(claim)), claim - flows.ages[0]]
    return {PENSION: first, WAGE: wage * (careers.last_alive >= claim[:, None])}


def _at(ages: np.ndarray, first: int, amounts: np.ndarray) -> np.ndarray:
    """(N, B, M) `amounts` from age `first`, with zeros at the other `ages`."""
    around = first - ages[0], ages[-1] - first + 1 - amounts.shape[1]
    return np.pad(amounts, ((0, 0), around, (0, 0))) if any(around) else amounts
