"""The fan chart of one person."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

_BLUE = "#0072B2"


def fan_chart(history: pd.Series, annual: pd.DataFrame, person: str) -> Figure:
    """`history` holds earnings by year; `annual` the person's rows of a forecast."""
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for level, alpha in [(95, 0.12), (80, 0.2), (50, 0.35)]:
        band = annual["year"], annual[f"lower_{level}"], annual[f"upper_{level}"]
        axes.fill_between(*band, color=_BLUE, alpha=alpha, linewidth=0, label=f"{level}% interval")
    axes.plot(annual["year"], annual["q0.5"], color=_BLUE, label="Median")
    axes.plot(history.index, history, "o-", color="black", markersize=3, label="Observed")
    if len(raw := annual.loc[~annual["calibrated"], "year"]):
        axes.plot(raw, 0 * raw, "x", color="grey", clip_on=False, label="Not calibrated")
    axes.set_title(f"Person {person}", parse_math=False)
    axes.set(xlabel="Year", ylabel="Earnings", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure
