"""What moves the published model's forecast for a few simulated people."""

from typing import cast

import numpy as np
from matplotlib.figure import Figure

from saga.forecasters.neural.published.forecaster import PublishedForecaster
from saga.forecasters.neural.published.network import PublishedNetwork
from saga.report.charts import BLUE, VERMILION, canvas
from saga.study.figures import nothing
from saga.study.figures.examples import PRIVATE, at_percentiles, some_test_people
from saga.study.interpretation import integrated_gradients
from saga.study.run import Run

_PERCENTILES = (10, 30, 50, 70, 90)
_REFERENCES = range(2, 100, 4)  # percentiles too, so that 25 earners stand for all
_FEATURES = 12


def draw(runs: list[Run]) -> Figure:
    if not runs or runs[0].config.panel.path:
        return nothing(PRIVATE)
    (run,) = runs
    predictor = run.predictor()
    everyone = some_test_people(run, predictor, 1_000)
    # On the log scale, a few years without earnings would pull the mean far below everyone else.
    earners = everyone.take(everyone.windows.earnings[:, -1] > 0)
    if len(earners.people) < 100 // _PERCENTILES[0]:
        return nothing("too few test people can be forecast")
    network = cast(PublishedNetwork, cast(PublishedForecaster, predictor.sampler).network)
    windows = at_percentiles(everyone, _PERCENTILES).windows
    found = integrated_gradients(network, windows, at_percentiles(earners, _REFERENCES).windows)

    by_feature = found.values.sum(axis=1)
    order = np.argsort(-np.abs(by_feature).sum(axis=0), kind="stable")
    names = [found.features[k].replace("_", " ") for k in order[:_FEATURES]]
    bars = by_feature[:, order[:_FEATURES]]
    if len(order) > _FEATURES:
        names.append("all others")
        bars = np.column_stack([bars, by_feature[:, order[_FEATURES:]].sum(axis=1)])

    figure = canvas(5.2)
    top, bottom = figure.subplots(
        2, len(_PERCENTILES), sharex="row", sharey="row", height_ratios=[2.4, 1]
    )
    for k, percentile in enumerate(_PERCENTILES):
        years = found.values[k].sum(axis=1)
        top[k].barh(names, bars[k], color=np.where(bars[k] > 0, BLUE, VERMILION))
        total = found.forecast[k] - found.baseline
        top[k].set_title(f"Income percentile {percentile}\nTotal {total:+.2f}", size=9)
        top[k].axvline(0, color="black", linewidth=0.8)
        lags = np.arange(1 - len(years), 1)
        bottom[k].bar(lags, years, color=np.where(years > 0, BLUE, VERMILION))
        bottom[k].axhline(0, color="black", linewidth=0.8)
    top[0].invert_yaxis()
    middle = len(_PERCENTILES) // 2
    top[middle].set_xlabel("Effect on next year's log earnings, against reference people")
    bottom[middle].set_xlabel("Year of the window (0 is the origin)")
    bottom[0].set_ylabel("Effect")
    return figure
