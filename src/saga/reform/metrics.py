"""Revenue, outlay, rates, inequality and gains, as metrics of the population."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from saga.lives.population import Bins, Metric, Sample, Value, by_groups
from saga.lives.population.metrics import gini, mean, ratio, total
from saga.lives.population.profile import Profile
from saga.reform import sums
from saga.reform.schedules import BASELINE
from saga.reform.sums import EARNINGS, FUTURE, OUTLAY, TAX, key

NOTICEABLE = 1.0  # a smaller change in lifetime tax makes nobody a winner or a loser

MONEY, PERCENT, POINTS, INDEX = "money", "percent", "percentage points", "index"
METRICS = {
    "mean_earnings": ("Earnings per person", MONEY),
    "mean_tax": ("Tax per person", MONEY),
    "total_tax": ("Total tax", MONEY),
    "average_rate": ("Average tax rate", PERCENT),
    "gini_before_tax": ("Gini before tax", INDEX),
    "gini_after_tax": ("Gini after tax", INDEX),
    "earnings": ("Earnings", MONEY),
    "revenue": ("Revenue", MONEY),
    "outlay": ("Outlay", MONEY),
    "net_revenue": ("Revenue less outlay", MONEY),
    "future_net_revenue": ("Net revenue from the value year on", MONEY),
    "mean_pension": ("First year's pension", MONEY),
    "replacement_rate": ("Replacement rate", PERCENT),
    "repaid_in_full": ("Borrowers who repay in full", PERCENT),
    "share_lost": ("Share of lending lost", PERCENT),
    "mean_tax_change": ("Change in tax per person", MONEY),
    "total_tax_change": ("Change in total tax", MONEY),
    "average_rate_change": ("Change in average tax rate", POINTS),
    "net_earnings_change": ("Change in earnings after tax", PERCENT),
    "gini_after_tax_change": ("Change in Gini after tax", INDEX),
    "revenue_change": ("Change in revenue", MONEY),
    "outlay_change": ("Change in outlay", MONEY),
    "net_revenue_change": ("Change in revenue less outlay", MONEY),
    "future_net_revenue_change": ("Change in net revenue from the value year on", MONEY),
    "mean_pension_change": ("Change in first year's pension", MONEY),
    "replacement_rate_change": ("Change in replacement rate", POINTS),
    "repaid_in_full_change": ("Change in borrowers who repay in full", POINTS),
    "share_lost_change": ("Change in share of lending lost", POINTS),
    "winners": ("Winners", PERCENT),
    "losers": ("Losers", PERCENT),
}

TOTALS = [
    *("earnings", "total_tax", "revenue", "outlay", "net_revenue", "future_net_revenue"),
    *("total_tax_change", "revenue_change", "outlay_change", "net_revenue_change"),
    "future_net_revenue_change",
]

_NOT_BY_DECILE = ("total_", "gini_")
_OF_OUTLAY = ("outlay", "net_revenue")
_OF_TAXES = ("total_tax", "average_rate")  # a pension or a loan has none
_NO_NET = "no positive earnings after tax"
_ROUNDING = 1e-6  # of earnings; sums are in single precision, so less than this after tax may be 0

type Numbers = Mapping[str, np.ndarray]
type Found = dict[str, Metric]


def titles(kind: str) -> dict[str, str]:
    """Under a pension or a loan, a person's tax is what they pay less what they get."""
    units = {PERCENT: ", %", POINTS: ", points"}
    found = {name: title + units.get(unit, "") for name, (title, unit) in METRICS.items()}
    if kind == "tax":
        return found
    found["mean_tax"] = "Paid less received, per person"
    return {name: title.replace(" tax", " net payments") for name, title in found.items()}


def main_rate(table: pd.DataFrame) -> str:
    """The metric that says most about the baseline."""
    own = set(table.loc[table["scenario"] == BASELINE, "metric"])
    return next(x for x in ("share_lost", "replacement_rate", "average_rate") if x in own)


class Estimates:
    """Long tables by scenario, with the metrics that each has a role for."""

    def __init__(self, sample: Sample, reforms: Sequence[str]) -> None:
        self._sample, self._scenarios = sample, (BASELINE, *reforms)
        numbers = sample.numbers
        pays = any(numbers[key(OUTLAY, name)].any() for name in self._scenarios)
        taxes = sums.LENT not in numbers and sums.PENSION not in numbers
        self._absent = _OF_OUTLAY * (not pays) + _OF_TAXES * (not taxes)

    def lifetimes(self, by: Sequence[str] = ()) -> pd.DataFrame:
        return self._table(self._sample.estimate, self._of_lifetimes, by)

    def deciles(self) -> pd.DataFrame:
        """Of everyone's lifetime earnings before tax."""
        estimate = partial(self._sample.estimate, bins=Bins(EARNINGS))
        return self._table(estimate, self._of_lifetimes, (), "decile", without=_NOT_BY_DECILE)

    def profile(self, profile: Profile, by: Sequence[str]) -> pd.DataFrame:
        """Totals that are not discounted."""
        return self._table(profile.estimate, _of_years, by, profile.column)

    def _table(
        self,
        estimate: Callable[..., pd.DataFrame],
        metrics_of: Callable[[str], Found],
        by: Sequence[str],
        *within: str,
        without: tuple[str, ...] = (),
    ) -> pd.DataFrame:
        found = [
            (scenario, name, metric)
            for scenario in self._scenarios
            for name, metric in metrics_of(scenario).items()
            if not name.startswith(self._absent + without)
        ]
        table = by_groups(estimate, {k: x[2] for k, x in enumerate(found)}, by, *within)
        table.insert(0, "scenario", [found[k][0] for k in table["metric"]])
        return table.assign(metric=[found[k][1] for k in table["metric"]])

    def _of_lifetimes(self, scenario: str) -> Found:
        before = _levels(BASELINE, self._sample.numbers)
        if scenario == BASELINE:
            return before
        after, change = _levels(scenario, self._sample.numbers), key(TAX, scenario)
        outlay, net = key(OUTLAY, scenario), _net(BASELINE)
        found = after | {
            "mean_tax_change": mean(change),
            "total_tax_change": total(change),
            "average_rate_change": ratio(change, EARNINGS, 100),
            "net_earnings_change": replace(ratio(change, net, -100), undefined=_NO_NET),
            "revenue_change": _at_value_year(change, outlay),
            "outlay_change": _at_value_year(outlay),
            "net_revenue_change": _at_value_year(change),
            "future_net_revenue_change": _at_value_year(key(FUTURE, scenario)),
            "winners": mean(lambda own: own[change] <= -NOTICEABLE, 100),
            "losers": mean(lambda own: own[change] >= NOTICEABLE, 100),
        }
        for name in after.keys() & before.keys():
            if f"{name}_change" in METRICS:
                found.setdefault(f"{name}_change", _difference(after[name], before[name]))
        # With its level, a change would give away the baseline's figure for a few borrowers.
        among = before["mean_tax"].among
        found = {k: replace(x, touches=change, among=x.among or among) for k, x in found.items()}
        return {name: found[name] for name in METRICS if name in found}


def _levels(scenario: str, numbers: Numbers) -> Found:
    tax, outlay, future = (_parts(x, scenario) for x in (TAX, OUTLAY, FUTURE))
    lent, repaid, cleared, pension, wage = (
        key(x, scenario) for x in (sums.LENT, sums.REPAID, sums.CLEARED, sums.PENSION, sums.WAGE)
    )
    found = {
        "mean_tax": mean(_sum(*tax)),
        "total_tax": total(_sum(*tax)),
        "average_rate": ratio(_sum(*tax), EARNINGS, 100),
        "gini_after_tax": replace(gini(_net(scenario)), undefined=_NO_NET),
        "revenue": _at_value_year(*tax, *outlay),
        "outlay": _at_value_year(*outlay),
        "net_revenue": _at_value_year(*tax),
        "future_net_revenue": _at_value_year(*future),
    }
    if pension in numbers:
        rates = {
            "mean_pension": ratio(pension, lambda own: own[pension] > 0),
            "replacement_rate": ratio(pension, wage, 100),
        }
        found |= {k: replace(x, undefined="no pension", among=pension) for k, x in rates.items()}
    if lent in numbers:
        rates = {
            "repaid_in_full": ratio(cleared, lambda own: own[lent] > 0, 100),
            "share_lost": ratio(lambda own: own[lent] - own[repaid], lent, 100),
        }
        found |= {name: replace(x, undefined="no lending") for name, x in rates.items()}
        found = {name: replace(x, among=lent) for name, x in found.items()}
    found |= {"mean_earnings": mean(EARNINGS), "gini_before_tax": gini(EARNINGS)}
    return {name: found[name] for name in METRICS if name in found}


def _of_years(scenario: str) -> Found:
    """A reform has only changes, since its level would give away a hidden one of the baseline."""
    revenue, outlay = (key(x, scenario) for x in (sums.YEARLY_REVENUE, sums.YEARLY_OUTLAY))
    taken, paid, earned = (
        replace(total(x), among=x) for x in (revenue, outlay, sums.YEARLY_EARNINGS)
    )
    found = {"revenue": taken, "outlay": paid}
    found["net_revenue"] = replace(_difference(taken, paid), touches=outlay)
    if scenario == BASELINE:
        return {"earnings": earned} | found
    return {f"{name}_change": metric for name, metric in found.items()}


def _parts(number: str, scenario: str) -> list[str]:
    """The measured numbers that add up to a scenario's own."""
    return list(dict.fromkeys([number, key(number, scenario)]))


def _sum(*names: str) -> Callable[[Numbers], np.ndarray]:
    return lambda own: np.sum([own[name] for name in names], axis=0)


def _at_value_year(*names: str) -> Metric:
    return total(lambda own: own[sums.TO_YEAR] * _sum(*names)(own))


def _difference(first: Metric, second: Metric) -> Metric:
    return replace(first, of=lambda people: first.of(people) - second.of(people))


def _net(scenario: str) -> Value:
    def net(own: Numbers) -> np.ndarray:
        left = own[EARNINGS] - _sum(*_parts(TAX, scenario))(own)
        return np.where(abs(left) > _ROUNDING * own[EARNINGS], left, 0)

    return net
