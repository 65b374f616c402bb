"""Revenue, rates, inequality and gains, as metrics of the population."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from saga.lives.population import Bins, Metric, Sample, Value
from saga.lives.population.metrics import gini, mean, ratio, total
from saga.reform.sums import EARNINGS, TAX, change_of

BASELINE = "baseline"
NOTICEABLE = 1.0  # a smaller change in lifetime tax makes nobody a winner or a loser

MONEY, PERCENT, POINTS, INDEX = "money", "percent", "percentage points", "index"
METRICS = {
    "mean_earnings": ("Earnings per person", MONEY),
    "mean_tax": ("Tax per person", MONEY),
    "total_tax": ("Total tax", MONEY),
    "average_rate": ("Average tax rate", PERCENT),
    "gini_before_tax": ("Gini before tax", INDEX),
    "gini_after_tax": ("Gini after tax", INDEX),
    "mean_tax_change": ("Change in tax per person", MONEY),
    "total_tax_change": ("Change in total tax", MONEY),
    "average_rate_change": ("Change in average tax rate", POINTS),
    "net_earnings_change": ("Change in earnings after tax", PERCENT),
    "gini_after_tax_change": ("Change in Gini after tax", INDEX),
    "winners": ("Winners", PERCENT),
    "losers": ("Losers", PERCENT),
}

_NOT_BY_DECILE = ("total_", "gini_")
_NO_NET = "no positive earnings after tax"
_ROUNDING = 1e-6  # of earnings; sums are in single precision, so less than this after tax may be 0

type Numbers = Mapping[str, np.ndarray]


def estimate(sample: Sample, reforms: Sequence[str], by_decile: bool = False) -> pd.DataFrame:
    """One row for each scenario and metric, and if asked each decile of earnings before tax."""
    metrics = scenario_metrics(reforms)
    if by_decile:
        metrics = {key: x for key, x in metrics.items() if not key[1].startswith(_NOT_BY_DECILE)}
    table = sample.estimate(metrics, bins=Bins(EARNINGS) if by_decile else None)
    keys = pd.DataFrame(table.pop("metric").tolist(), columns=["scenario", "metric"])
    return keys.join(table)


def scenario_metrics(reforms: Sequence[str]) -> dict[tuple[str, str], Metric]:
    net = _after(TAX)
    found = {BASELINE: _levels(TAX, net)} | {name: _reform(name, net) for name in reforms}
    return {(name, key): metric for name in found for key, metric in found[name].items()}


def _levels(tax: Value, net: Value) -> dict[str, Metric]:
    return {
        "mean_earnings": mean(EARNINGS),
        "mean_tax": mean(tax),
        "total_tax": total(tax),
        "average_rate": ratio(tax, EARNINGS, 100),
        "gini_before_tax": gini(EARNINGS),
        "gini_after_tax": replace(gini(net), undefined=_NO_NET),
    }


def _reform(name: str, before: Value) -> dict[str, Metric]:
    change = change_of(name)
    net = _after(TAX, change)
    found = _levels(lambda own: own[TAX] + own[change], net) | {
        "mean_tax_change": mean(change),
        "total_tax_change": total(change),
        "average_rate_change": ratio(change, EARNINGS, 100),
        "net_earnings_change": replace(ratio(change, before, -100), undefined=_NO_NET),
        "gini_after_tax_change": Metric(lambda x: x.gini(net) - x.gini(before), undefined=_NO_NET),
        "winners": mean(lambda own: own[change] <= -NOTICEABLE, 100),
        "losers": mean(lambda own: own[change] >= NOTICEABLE, 100),
    }
    return {key: replace(metric, touches=change) for key, metric in found.items()}


def _after(*taxes: str) -> Value:
    def net(own: Numbers) -> np.ndarray:
        left = own[EARNINGS] - sum(own[tax] for tax in taxes)
        return np.where(abs(left) > _ROUNDING * own[EARNINGS], left, 0)

    return net
