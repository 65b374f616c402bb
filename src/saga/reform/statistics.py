"""Revenue, rates, inequality and gains within one draw of the population."""

from collections.abc import Sequence

import numpy as np

from saga.lives.inequality import Population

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

# Why a ratio is empty. Its base is earnings before tax, or else after tax.
_AFTER_TAX = ("gini_after_tax", "gini_after_tax_change", "net_earnings_change")
NO_BASE = {
    metric: "no positive earnings after tax" if metric in _AFTER_TAX else "no earnings"
    for metric in METRICS
}

# By scenario and metric: the value for everyone, then for each decile if the metric has them.
type Statistics = dict[tuple[str, str], np.ndarray]

_EDGES = np.linspace(0, 1, 11)
_ROUNDING = 1e-6  # of mean earnings; sums are in single precision, so a smaller base may be 0


class Draw:
    """One simulated lifetime for each person, ranked by lifetime earnings before tax."""

    def __init__(self, sums: np.ndarray, reforms: Sequence[str]) -> None:
        """`sums` (2 + reforms, N) holds earnings, the baseline's tax and each change in tax."""
        self._order = np.argsort(sums[0], kind="stable")
        self._earnings, self._tax, *changes = sums[:, self._order]
        self._changes = dict(zip(reforms, changes, strict=True))
        net = self._earnings - self._tax
        self._incomes = np.stack([self._earnings, net, *(net - change for change in changes)]).T

    def people(self, weights: np.ndarray) -> np.ndarray:
        """(10,) how many people each decile holds."""
        return _Deciles(weights[self._order]).sums(np.ones(len(weights)))

    @np.errstate(divide="ignore", invalid="ignore")  # the Gini of incomes that sum to 0
    def statistics(self, weights: np.ndarray) -> Statistics:
        weights = weights[self._order]
        means, size = _Deciles(weights).means, weights.sum()
        earnings, tax = means(self._earnings), means(self._tax)

        def base(amount: np.ndarray) -> np.ndarray:
            """A share of nothing is undefined, and a share of a loss has the wrong sign."""
            return np.where(amount > _ROUNDING * abs(earnings[0]), amount, np.nan)

        population = Population(self._incomes, weights)
        ginis = np.where(np.isnan(base(population.mean())), np.nan, population.gini())
        before, after, *reformed = ginis[:, None]

        def levels(tax: np.ndarray, gini: np.ndarray) -> dict[str, np.ndarray]:
            return {
                "mean_earnings": earnings,
                "mean_tax": tax,
                "total_tax": size * tax[:1],
                "average_rate": 100 * tax / base(earnings),
                "gini_before_tax": before,
                "gini_after_tax": gini,
            }

        found = {BASELINE: levels(tax, after)}
        for (name, changes), gini in zip(self._changes.items(), reformed, strict=True):
            change = means(changes)
            found[name] = levels(tax + change, gini) | {
                "mean_tax_change": change,
                "total_tax_change": size * change[:1],
                "average_rate_change": 100 * change / base(earnings),
                "net_earnings_change": -100 * change / base(earnings - tax),
                "gini_after_tax_change": gini - after,
                "winners": 100 * means(changes <= -NOTICEABLE),
                "losers": 100 * means(changes >= NOTICEABLE),
            }
        return {(name, metric): found[name][metric] for name in found for metric in found[name]}


class _Deciles:
    """Tenths of the weight of ranked people. A person on a boundary is split across it."""

    def __init__(self, weights: np.ndarray) -> None:
        self._shares = weights / weights.sum()
        self._ranks = np.append(0, self._shares.cumsum())

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.diff(np.interp(_EDGES, self._ranks, np.append(0, values.cumsum())))

    def means(self, values: np.ndarray) -> np.ndarray:
        """(11,) the weighted mean of everyone, then of each decile."""
        parts = self.sums(values * self._shares)
        return np.append(parts.sum(), 10 * parts)
