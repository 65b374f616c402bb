"""Statistics of the population, computed within each draw of it and then averaged.

Ranking people by their own mean or median would leave out the inequality that luck adds.

    from saga.lives.growth import Growth
    from saga.lives.population import Bins, Tally, metrics

    def measure(lives):  # (N, M) numbers for a lifetime, (N, A, M) for each of its years
        return {"lifetime": lives.present_value(), "pay": lives.earnings, "alive": lives.alive}

    forecast = model.forecast(panel, by=["sex"], pooled=True)
    tally = Tally.of(forecast.lives(), measure, seed, ["sex"], Growth.of(forecast.simulation))

    found = {"mean": metrics.mean("lifetime"), "gini": metrics.gini("lifetime")}
    tally.sample.estimate(found)  # everyone
    tally.sample.estimate(found, by=["sex"])
    tally.sample.estimate({"mean": metrics.mean("lifetime")}, bins=Bins("lifetime", 10, "decile"))
    tally.profiles["age"].estimate({"pay": metrics.ratio("pay", "alive")}, by=["sex"])  # or "year"

Each call gives a long table: the cell's keys, `metric`, then

    value                           the mean over draws
    se                              its Bayesian-bootstrap error, for the sampling of people
    draw_q0.05, draw_q0.95          the spread over draws
    n, note                         the people in the cell, and why a number is empty
    slower_growth, faster_growth    with `Growth`: the change in `value` under half a point less
                                    or more of wage growth a year

`by_groups` stacks such tables for everyone and for each group.

A missing label is "". `birth_year` can be grouped by; for other derived groups, add to
`Lives.labels`. A `Metric` is any function of a `Population`, or in bins and profiles of `Totals`.
"""

from saga.lives.population import metrics
from saga.lives.population.draws import Bins, Population, Totals, Value
from saga.lives.population.groups import EVERYONE, by_groups, group_columns
from saga.lives.population.metrics import Metric
from saga.lives.population.sample import Sample
from saga.lives.population.table import GROWTH, NUMBERS
from saga.lives.population.tally import AGES, Tally, pooled_paths

__all__ = [
    "AGES",
    "EVERYONE",
    "GROWTH",
    "NUMBERS",
    "Bins",
    "Metric",
    "Population",
    "Sample",
    "Tally",
    "Totals",
    "Value",
    "by_groups",
    "group_columns",
    "metrics",
    "pooled_paths",
]
