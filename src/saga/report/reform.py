"""The figure of a reform comparison."""

from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

# The Okabe-Ito colours, each with its own marker for print in grey.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "s^DvPX*"
_PANELS = {
    "average_rate": "Average lifetime tax rate, %",
    "net_earnings_change": "Change in lifetime earnings after tax, %",
    "winners": "Winners, % of the decile",
    "losers": "Losers, % of the decile",
}


def decile_chart(deciles: pd.DataFrame, schedule: str) -> Figure:
    """One panel for each metric and one line for each scenario. The first is the baseline."""
    scenarios = list(deciles["scenario"].unique())
    looks = [("black", "o"), *zip(cycle(_COLOURS), (_MARKERS * len(scenarios)), strict=False)]
    styles: dict[str, dict[str, Any]] = {
        name: {"color": colour, "marker": marker, "markersize": 4}
        for name, (colour, marker) in zip(scenarios, looks, strict=False)
    }
    side = 2 if len(scenarios) > 1 else 1
    figure = Figure(figsize=(5 + 2.5 * side, 2 + 2.5 * side), layout="constrained")
    for axes, metric in zip(figure.subplots(side, side, squeeze=False).flat, _PANELS, strict=False):
        _panel(axes, deciles[deciles["metric"] == metric], styles)
        axes.set_title(_PANELS[metric], loc="left", fontsize=11)
        if metric in ("winners", "losers"):
            axes.set_ylim(-4, 104)
        elif metric == "net_earnings_change":
            axes.axhline(0, color="grey", linewidth=0.8, zorder=0)

    figure.suptitle(
        f"Lifetime tax under {schedule}\nBands: 95% intervals for the sampling of people",
        parse_math=False,
    )
    handles = [Line2D([], [], **style) for style in styles.values()]
    legend = figure.legend(handles, scenarios, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, styles: dict[str, dict[str, Any]]) -> None:
    for name, line in rows.groupby("scenario", sort=False):
        decile, value, margin = line["decile"], line["value"], 1.96 * line["se"]
        band = decile, value - margin, value + margin
        axes.fill_between(*band, color=styles[name]["color"], alpha=0.2, linewidth=0)
        axes.plot(decile, value, **styles[name])
    if rows["value"].isna().all():
        axes.text(0.5, 0.5, "Empty; see the tables", ha="center", transform=axes.transAxes)
    axes.set(xlabel="Decile of lifetime earnings before tax", xticks=range(1, 11), xlim=(0.5, 10.5))
    axes.spines[["top", "right"]].set_visible(False)
