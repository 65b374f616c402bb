"""Densities and Lorenz curves of lifetime earnings."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from saga.disclosure import LEAST_PEOPLE
from saga.report.charts import canvas, legend_below, say_if_empty
from saga.study.figures import look, nothing
from saga.study.figures.populations import Sums, populations
from saga.study.names import model_name
from saga.study.run import Run

_FINE_FROM = 2_000  # people


def density(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
    """Centres and heights on a fixed grid in log10, so that no edge comes from a person."""
    people, draws = sums.earnings.shape
    step = 0.05 if people >= _FINE_FROM else 0.125
    edges = np.arange(-3, 15, step)
    logs = np.log10(sums.earnings.clip(1e-9))
    weights = np.broadcast_to(sums.weight[:, None], logs.shape)
    shown = np.histogram(logs, edges)[0] >= LEAST_PEOPLE * draws
    heights = np.histogram(logs, edges, weights=weights)[0] / (draws * step)
    return np.where(shown, 10 ** (edges[:-1] + step / 2), np.nan), np.where(shown, heights, np.nan)


def lorenz(sums: Sums) -> tuple[np.ndarray, np.ndarray]:
    """Shares of people and of earnings, in percent."""
    bins = sums.bins(50)
    parts = sums.by_rank(sums.earnings / (sums.weight @ sums.earnings).clip(1e-9), bins)
    return np.linspace(0, 100, bins + 1), 100 * np.r_[0, parts.cumsum()]


def draw(runs: list[Run]) -> Figure:
    found, who = populations(runs)
    if not found:
        return nothing("no model has lifetime sums for enough people")
    figure = canvas(3.7)
    densities, curves, gaps = figure.subplots(1, 3)
    benchmark = "observed" if "observed" in found else next(iter(found))
    reference = lorenz(found[benchmark])[1]
    for model, sums in found.items():
        style = look(model, markers=False)
        centres, heights = density(sums)
        if not np.isnan(heights).all():
            densities.plot(centres, heights, **style)
        people, shares = lorenz(sums)
        curves.plot(people, shares, **style)
        gaps.plot(people, shares - reference, **style)
    say_if_empty(densities, "Too few people")
    densities.set(title="Density", xlabel="Lifetime earnings", xscale="log", ylim=(0, None))
    densities.set_ylabel("Share of people per factor of 10")
    densities.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    densities.xaxis.set_major_formatter(EngFormatter(sep=""))
    densities.xaxis.set_minor_formatter(NullFormatter())
    curves.plot([0, 100], [0, 100], color="#BBBBBB", linewidth=0.8)
    poorest = "Poorest people, %"
    curves.set(title="Lorenz curve", xlabel=poorest, ylabel="Their share of earnings, %")
    gaps.set(title=f"Lorenz gap to {model_name(benchmark)}", xlabel=poorest, ylabel="Points")
    figure.suptitle(who, x=0.005, ha="left", size=9)
    legend_below(figure)
    return figure
