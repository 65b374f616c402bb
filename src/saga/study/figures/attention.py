"""Which years of the window the published model attends to, by forecast horizon."""

from typing import cast

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from saga.disclosure import LEAST_PEOPLE
from saga.forecasters.neural.published.forecaster import PublishedForecaster
from saga.forecasters.neural.published.network import PublishedNetwork
from saga.noise import Noise
from saga.report.charts import canvas
from saga.study.figures import look, nothing
from saga.study.figures.examples import some_test_people
from saga.study.interpretation import attention
from saga.study.run import Run

_PEOPLE, _PATHS, _YEARS = 256, 4, 20


def draw(runs: list[Run]) -> Figure:
    if not runs:
        return nothing("SAGA was not fitted")
    (run,) = runs
    predictor = run.predictor()
    windows = some_test_people(run, predictor, _PEOPLE).windows
    if len(windows) < LEAST_PEOPLE:
        return nothing("too few test people can be forecast")
    network = cast(PublishedNetwork, cast(PublishedForecaster, predictor.sampler).network)
    weights = attention(network, windows, _YEARS, Noise(windows.ids, _PATHS, run.config.seed))
    horizons, lags = np.arange(1, _YEARS + 1), np.arange(1 - network.window, 1)
    on_window = weights[:, :-1].sum(axis=1)

    figure = canvas(4)
    within, total = figure.subplots(1, 2, sharey=True, width_ratios=[2.2, 1])
    shares = 100 * weights[:, :-1] / on_window[:, None]
    mesh = within.pcolormesh(lags, horizons, shares, cmap="cividis", vmin=0, shading="nearest")
    figure.colorbar(mesh, ax=within, label="Share of the attention on the window, %")
    within.set(title=f"Within the window, mean of {len(windows)} people", ylabel="Years ahead")
    within.set_xlabel("Year of the window (0 is the origin)")
    within.grid(False)
    for axis in (within.xaxis, within.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    even = network.window / (network.window + horizons - 1)
    total.plot(100 * on_window, horizons, **look("saga"))
    total.plot(100 * even, horizons, ":", color="black", label="Even attention")
    total.set(title="On the window at all", xlabel="Share of all attention, %", xlim=(0, 103))
    total.legend(loc="lower left")
    return figure
