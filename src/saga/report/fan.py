"""The fan chart of one person."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from saga.report.charts import BLUE, GREY, canvas, legend_below, styled

_OPACITY = {95: 0.12, 90: 0.15, 80: 0.2, 50: 0.3}


def draw_fan(
    axes: Axes,
    history: pd.Series,
    annual: pd.DataFrame,
    levels: Sequence[int],
    colour: str = BLUE,
    median: str = "Median",
) -> None:
    """Both are indexed by year or age. `annual` has the person's rows of a forecast."""
    for level in levels:
        band = annual.index, annual[f"lower_{level}"], annual[f"upper_{level}"]
        label = f"{level}% interval"
        axes.fill_between(*band, color=colour, alpha=_OPACITY[level], linewidth=0, label=label)
    axes.plot(annual.index, annual["q0.5"], color=colour, label=median)
    axes.plot(history.index, history, ".-", color="black", label="Observed")
    if len(raw := annual.index[~annual["calibrated"]]):
        top = axes.get_xaxis_transform()
        axes.plot(raw, [0.985] * len(raw), "|", color=GREY, transform=top, label="Not calibrated")
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))


@styled()
def fan_chart(history: pd.Series, annual: pd.DataFrame, person: str) -> Figure:
    """`history` holds earnings by year; `annual` the person's rows of a forecast."""
    figure = canvas(4, 7)
    axes = figure.subplots()
    draw_fan(axes, history, annual.set_index("year"), (95, 80, 50))
    axes.set(title=f"Person {person}", xlabel="Year", ylabel="Earnings")
    legend_below(figure, 3)
    return figure
