"""Which years of the window the published model attends to, by horizon and kind of year."""

from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from saga.disclosure import LEAST_PEOPLE
from saga.forecasters.neural.published.forecaster import PublishedForecaster
from saga.forecasters.neural.published.network import PublishedNetwork
from saga.noise import Noise
from saga.report import charts
from saga.report.charts import canvas, say_if_empty
from saga.study.figures import look, nothing
from saga.study.figures.examples import some_test_people
from saga.study.interpretation import attention, attention_ratio, transitions
from saga.study.run import Run

_PEOPLE, _PATHS, _YEARS = 1_000, 2, 20
_AT_ONCE = 256


def draw(runs: list[Run]) -> Figure:
    if not runs:
        return nothing("SAGA was not fitted")
    (run,) = runs
    predictor = run.predictor()
    windows = some_test_people(run, predictor, _PEOPLE).windows
    if len(windows) < LEAST_PEOPLE:
        return nothing("too few test people can be forecast")
    network = cast(PublishedNetwork, cast(PublishedForecaster, predictor.sampler).network)
    by_person = np.concat(
        [
            attention(network, part, _YEARS, Noise(part.ids, _PATHS, run.config.seed))
            for _, part in windows.batches(_AT_ONCE)
        ]
    )
    weights = by_person.mean(axis=0)
    horizons, lags = np.arange(1, _YEARS + 1), np.arange(1 - network.window, 1)
    on_window = weights[:, :-1].sum(axis=1)

    figure = canvas(7)
    panels = figure.subplot_mosaic("ab\ncc", width_ratios=[2.2, 1], height_ratios=[1.4, 1])
    within, total = panels["a"], panels["b"]
    total.sharey(within)
    shares = 100 * weights[:, :-1] / on_window[:, None]
    mesh = within.pcolormesh(lags, horizons, shares, cmap="Blues", vmin=0, shading="nearest")
    figure.colorbar(mesh, ax=within, label="Share of the attention on the window, %")
    within.set(title=f"Within the window, mean of {len(windows):,} people", ylabel="Years ahead")
    within.set_xlabel("Year of the window (0 is the origin)")
    within.grid(False)
    for axis in (within.xaxis, within.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    even = network.window / (network.window + horizons - 1)
    total.plot(100 * on_window, horizons, **look("saga"))
    total.plot(100 * even, horizons, ":", color="black", label="Even")
    total.set(title="On the window at all", xlabel="Share of all attention, %", xlim=(0, 103))
    total.legend(loc="upper right")
    _draw_transitions(
        panels["c"], by_person[..., :-1], transitions(windows, run.config.model.auxiliary)
    )
    return figure


def _draw_transitions(axes: Axes, weights: np.ndarray, kinds: dict[str, np.ndarray]) -> None:
    horizons = np.arange(1, _YEARS + 1)
    for k, (name, changed) in enumerate(kinds.items()):
        people = [(changed == value).any(axis=1).sum() for value in (1, 0)]
        if min(people) >= LEAST_PEOPLE:
            ratio, error = attention_ratio(weights, changed)
            what = "Into or out of work" if name == "work" else f"New {name.replace('_', ' ')}"
            style = charts.look(k)
            axes.plot(horizons, ratio, label=f"{what} ({people[0]:,} people)", **style)
            band = ratio - 1.96 * error, ratio + 1.96 * error
            axes.fill_between(horizons, *band, color=style["color"], alpha=0.15, linewidth=0)
    say_if_empty(axes, "Too few people have a transition.")
    if axes.has_data():
        axes.axhline(1, color="black", linewidth=0.8)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22), ncols=2)
    axes.set(title="On years of transition", xlabel="Years ahead", ylabel="Times a steady year's")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
