"""The charts of a comparison, drawn from its tables, so that a hidden cell is a gap here too."""

from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from saga.reform.metrics import main_rate
from saga.report.charts import (
    GREY,
    canvas,
    legend_below,
    look,
    say_if_empty,
    short,
    styled,
    thousands,
)

BANDS = "Bands are 95% intervals for the sampling of people."

_Z = 1.96


@styled()
def decile_chart(deciles: pd.DataFrame, titles: Mapping[str, str], schedule: str = "") -> Figure:
    """A panel for each metric and a line for each scenario, under the name of any `schedule`."""
    metrics = [main_rate(deciles), "net_earnings_change", "winners", "losers"]
    figure = _panels(deciles, "decile", metrics, titles)
    for axes, metric in zip(figure.axes, metrics, strict=False):
        axes.set(xlabel="Decile of lifetime earnings", xticks=range(1, 11), xlim=(0.5, 10.5))
        if metric in ("winners", "losers"):
            axes.set_ylim(-4, 104)
    if schedule:
        figure.suptitle(f"Lifetimes under {schedule}\n{BANDS}")
    return figure


def flow_chart(rows: pd.DataFrame, x: str, titles: Mapping[str, str]) -> Figure:
    """Everyone's `rows` by "age" or "year"."""
    metrics = ["revenue", "outlay", "revenue_change", "outlay_change"]
    moving = set(rows.loc[rows["value"].abs() > 0, "metric"])
    figure = _panels(rows, x, [name for name in metrics if name in moving] or metrics[:1], titles)
    for axes in figure.axes:
        axes.set_xlabel(x.capitalize())
        axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        thousands(axes.yaxis)
    return figure


def _panels(
    table: pd.DataFrame, x: str, metrics: Sequence[str], titles: Mapping[str, str]
) -> Figure:
    shown = [name for name in metrics if name in set(table["metric"])]
    rows, columns = (2, 2) if len(shown) > 2 else (1, len(shown))
    figure, scenarios = canvas(0.8 + 2.8 * rows), list(table["scenario"].unique())
    for k, metric in enumerate(shown, 1):
        axes = figure.add_subplot(rows, columns, k, title=titles[metric])
        _lines(axes, table[table["metric"] == metric].dropna(subset="value"), x, scenarios)
        say_if_empty(axes, "Empty; see the tables")
    legend_below(figure, 3)
    return figure


def _lines(axes: Axes, rows: pd.DataFrame, x: str, scenarios: list[str]) -> None:
    for name, own in rows.groupby("scenario", sort=False):
        line = own.set_index(x).reindex(range(own[x].min(), own[x].max() + 1))
        value, margin, style = line["value"], _Z * line["se"], look(scenarios.index(name))
        band = line.index, value - margin, value + margin
        axes.fill_between(*band, color=style["color"], alpha=0.2, linewidth=0)
        axes.plot(value, label=short(name), markevery=1 if x == "decile" else 5, **style)
