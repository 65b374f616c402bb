"""What a summary measures, for everyone and for groups."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from saga.lives import FORECAST, IMPUTED, Lives
from saga.lives.population import (
    GROWTH,
    NUMBERS,
    Bins,
    Metric,
    Population,
    Tally,
    Totals,
    by_groups,
    metrics,
)

COLUMNS = ("decile", "unit")  # which the tables add to the estimator's

_SUM = "lifetime"


def measure(lives: Lives) -> dict[str, np.ndarray]:
    def years(source: int) -> np.ndarray:
        return np.broadcast_to((lives.source == source)[..., None], lives.alive.shape)

    return {
        _SUM: lives.present_value(),
        "earnings": lives.earnings,
        "employed": lives.earnings > 0,
        "alive": lives.alive,
        "imputed": years(IMPUTED),
        "forecast": years(FORECAST),
    }


def _quantile_ratio(upper: float, lower: float) -> Metric:
    def ratio(people: Population) -> np.ndarray:
        base = people.quantile(_SUM, lower)
        return people.quantile(_SUM, upper) / np.where(base > 0, base, np.nan)

    return Metric(ratio, min(lower, 1 - upper), undefined="the lower percentile is zero")


def _bottom_share(bottom: float) -> Metric:
    return Metric(lambda people: 100 * (1 - people.top_share(_SUM, 1 - bottom)), tail=bottom)


def _share(deciles: Totals) -> np.ndarray:
    totals = deciles.total(_SUM)
    everyone = totals.sum(axis=-1, keepdims=True)
    return 100 * totals / np.where(everyone > 0, everyone, np.nan)


def _of_the_living(amount: str, factor: float, touches: str | None = None) -> Metric:
    return Metric(metrics.ratio(amount, "alive", factor).of, 1, touches, "nobody alive")


# Each metric with its title and unit.
type Described = dict[str, tuple[str, str, Metric]]

_LIFETIME: Described = {"mean": ("Mean", "money", metrics.mean(_SUM))} | {
    f"p{k}": (
        "Median" if k == 50 else f"{k}th percentile",
        "money",
        metrics.quantile(_SUM, k / 100),
    )
    for k in (10, 25, 50, 75, 90, 99)
}
_DECILES: Described = {
    "mean": _LIFETIME["mean"],
    "share": ("Share of the total, %", "%", Metric(_share)),
}
_INEQUALITY: Described = {
    "gini": ("Gini", "0 to 1", metrics.gini(_SUM)),
    "top_1_share": ("Share of the top 1%, %", "%", metrics.top_share(_SUM, 0.01)),
    "top_10_share": ("Share of the top 10%, %", "%", metrics.top_share(_SUM, 0.1)),
    "bottom_50_share": ("Share of the bottom 50%, %", "%", _bottom_share(0.5)),
    "bottom_20_share": ("Share of the bottom 20%, %", "%", _bottom_share(0.2)),
    "p90_p10": ("P90 / P10", "ratio", _quantile_ratio(0.9, 0.1)),
    "p90_p50": ("P90 / median", "ratio", _quantile_ratio(0.9, 0.5)),
    "p50_p10": ("Median / P10", "ratio", _quantile_ratio(0.5, 0.1)),
}
_PROFILE: Described = {
    "employment_rate": ("Employed, %", "%", _of_the_living("employed", 100)),
    "mean_earnings": ("Mean earnings", "money", _of_the_living("earnings", 1, "earnings")),
    "mean_earnings_of_earners": (
        "Mean of earners",
        "money",
        Metric(metrics.ratio("earnings", "employed").of, touches="earnings"),
    ),
    "share_imputed": ("Imputed, %", "%", _of_the_living("imputed", 100)),
    "share_forecast": ("Forecast, %", "%", _of_the_living("forecast", 100)),
    "share_alive": ("Alive, %", "%", metrics.mean("alive", 100)),
}
TITLES = {name: x[0] for name, x in (_LIFETIME | _DECILES | _INEQUALITY | _PROFILE).items()}


def tables(tally: Tally, by: Sequence[str]) -> dict[str, pd.DataFrame]:
    # In one pass, so that each draw is ranked once.
    sums = _table(tally.sample.estimate, _LIFETIME | _INEQUALITY, by)
    return {
        "lifetime": sums[sums["metric"].isin(_LIFETIME)].reset_index(drop=True),
        "deciles": _table(partial(tally.sample.estimate, bins=Bins(_SUM)), _DECILES, by, "decile"),
        "inequality": sums[sums["metric"].isin(_INEQUALITY)].reset_index(drop=True),
        "by_age": _table(tally.profiles["age"].estimate, _PROFILE, by, "age"),
        "by_year": _table(tally.profiles["year"].estimate, _PROFILE, by, "year"),
    }


def _table(
    estimate: Callable[..., pd.DataFrame], described: Described, by: Sequence[str], *within: str
) -> pd.DataFrame:
    table = by_groups(estimate, {name: x[2] for name, x in described.items()}, by, *within)
    table["unit"] = table["metric"].map({name: unit for name, (_, unit, _) in described.items()})
    figures = [*NUMBERS[:2], *GROWTH, *NUMBERS[2:]]
    return table[["by", *by, *within, "metric", "unit", *figures, "n", "note"]]
