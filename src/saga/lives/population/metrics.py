"""The usual statistics. Those of totals and means also work in bins and profiles."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from saga.lives.population.draws import Totals, Value


@dataclass(frozen=True)
class Metric:
    of: Callable[[Any], np.ndarray]  # given a `Population`, or `Totals`
    tail: float = 1.0  # the share of a cell's people that the number rests on
    touches: str | None = None  # a measured number; hidden if it is not 0 for only a few people
    undefined: str = "no earnings"  # why it may be NaN
    among: str | None = None  # as `touches`, and in bins too: whom alone the metric is about


type Metrics = Mapping[Any, Metric]


def total(value: Value) -> Metric:
    return Metric(lambda people: people.total(value))


def mean(value: Value, factor: float = 1) -> Metric:
    return Metric(lambda people: factor * people.mean(value))


def quantile(value: Value, level: float) -> Metric:
    return Metric(lambda people: people.quantile(value, level), tail=min(level, 1 - level))


def gini(value: Value) -> Metric:
    return Metric(lambda people: people.gini(value))


def top_share(value: Value, top: float) -> Metric:
    """In percent."""
    return Metric(lambda people: 100 * people.top_share(value, top), tail=top)


def ratio(
    part: Value, whole: Value, factor: float = 1, of: Literal["totals", "people"] = "totals"
) -> Metric:
    """The ratio of totals, or the mean of people's own ratios."""
    if of == "people":
        return mean(own_ratio(part, whole, factor))
    return Metric(lambda people: factor * people.total(part) / people.base(whole))


def own_ratio(part: Value, whole: Value, factor: float = 1) -> Value:
    """Each person's ratio, and 0 for someone with nothing to divide by."""

    def value(numbers: Mapping[str, np.ndarray]) -> np.ndarray:
        above, below = (numbers[x] if isinstance(x, str) else x(numbers) for x in (part, whole))
        return factor * above / np.where(below > 0, below, np.inf)

    return value


def evaluate(metrics: Mapping[Hashable, Metric], cells: Totals) -> np.ndarray:
    """(R, D, C, metrics)"""
    return np.stack(np.broadcast_arrays(*(x.of(cells) for x in metrics.values())), axis=-1)
