"""The charts of a summary. They are drawn from its tables, so a hidden cell is a gap here too."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from saga.lives.population import EVERYONE
from saga.report.charts import (
    BLUE,
    COLOURS,
    GREY,
    VERMILION,
    canvas,
    legend_below,
    look,
    short,
    thousands,
)

MOST_BANDS, MOST_LINES, MOST_ROWS = 4, len(COLOURS), 60  # groups in a chart

_Z = 1.96
_BAND = "95% interval for the sampling of people"
_GROWTH = "Wage growth half a point lower or higher"
_PROFILES = {"mean_earnings": "Mean earnings, zeros included", "employment_rate": "Employed, %"}
_COHORTS = ListedColormap(colormaps["viridis"](range(225)))  # without the palest yellow


def ranges(rows: pd.DataFrame) -> Figure:
    """`rows` of the lifetime table, with a `label` for each line."""
    wide = _wide(rows.assign(line=rows.groupby(["by", "label"], sort=False).ngroup()), "line")
    figure, axes, lines = _ladder(rows.drop_duplicates(["by", "label"])["label"])
    for low, high, opacity in [(10, 90, 0.25), (25, 75, 0.6)]:
        start, label = wide[f"p{low}"], f"{low}th to {high}th percentile"
        axes.barh(lines, wide[f"p{high}"] - start, 0.55, start, fc=BLUE, alpha=opacity, label=label)
    axes.plot(wide["p50"], lines, "k|", ms=13, mew=2, label="Median")
    axes.plot(wide["mean"], lines, "D", color=VERMILION, mec="white", ms=6, label="Mean")
    axes.use_sticky_edges = False
    axes.set(xlabel="Lifetime earnings", xlim=(0, None))
    thousands(axes.xaxis)
    legend_below(figure)
    return figure


def ginis(rows: pd.DataFrame) -> Figure:
    """`rows` of the Gini, with a `label` each."""
    figure, axes, lines = _ladder(rows["label"])
    axes.barh(lines, rows["value"], 0.55, color=BLUE, alpha=0.6)
    axes.errorbar(rows["value"], lines, xerr=_Z * rows["se"], fmt="none", c="black", label=_BAND)
    axes.set(xlabel="Gini of lifetime earnings", xlim=(0, None))
    legend_below(figure)
    return figure


def deciles(rows: pd.DataFrame) -> Figure:
    """Everyone's `rows` of the decile table."""
    means, shares = (rows[rows["metric"] == name] for name in ("mean", "share"))
    axes = (figure := canvas(3.8)).subplots()
    axes.bar(means["decile"], means["value"], color=BLUE, alpha=0.6)
    errors = means["decile"], means["value"], _Z * means["se"]
    axes.errorbar(*errors, fmt="none", c="black", label=_BAND)
    tops = means["value"] + _Z * means["se"].fillna(0)
    for decile, top, share in zip(means["decile"], tops, shares["value"], strict=True):
        if pd.notna(share):
            place: dict[str, Any] = {"textcoords": "offset points", "ha": "center"}
            axes.annotate(f"{share:.1f}%", (decile, top), (0, 4), **place)
    axes.set(title="Mean lifetime earnings, and share of the total", xticks=range(1, 11))
    axes.set(xlabel="Decile of lifetime earnings", xlim=(0.4, 10.6), ymargin=0.1)
    axes.grid(False, axis="x")
    thousands(axes.yaxis)
    legend_below(figure)
    return figure


def profile(rows: pd.DataFrame, x: str, by: str) -> Figure:
    """Earnings and employment over `x`, which is "age" or "year"."""
    panels = (figure := canvas(3.8)).subplots(1, 2)
    crowded = by != EVERYONE and rows[by].nunique() > MOST_BANDS
    cohorts = crowded and by == "birth_year"
    scale = ScalarMappable(Normalize(rows[by].min(), rows[by].max()), _COHORTS) if cohorts else None
    for axes, (metric, title) in zip(panels, _PROFILES.items(), strict=True):
        for k, (name, line) in enumerate(_lines(rows[rows["metric"] == metric], x, by)):
            value, margin = line["value"], _Z * line["se"]
            if scale:
                axes.plot(value, color=scale.to_rgba(name), linewidth=1)
                continue
            band: dict[str, Any] = {"color": look(k)["color"], "alpha": 0.2, "linewidth": 0}
            if by == EVERYONE:
                axes.plot(value, color=BLUE)
                axes.fill_between(line.index, value - margin, value + margin, label=_BAND, **band)
                for change in ("slower_growth", "faster_growth"):
                    moved = line[change].fillna(0) != 0
                    joined = (value + line[change]).where(moved | moved.shift(-1, fill_value=False))
                    axes.plot(joined, "--", color=VERMILION, linewidth=1, label=_GROWTH)
            else:
                axes.plot(value, label=short(name), markevery=5, **look(k))
                if not crowded:
                    axes.fill_between(line.index, value - margin, value + margin, **band)
        _over(axes, x, title)
    panels[0].set_ylim(0, 1.05 * panels[0].get_ylim()[1])
    panels[1].set_ylim(0, 102)
    thousands(panels[0].yaxis)
    if scale:
        figure.colorbar(scale, ax=panels, label="Birth year", ticks=MaxNLocator(integer=True))
    legend_below(figure, 4)
    return figure


def sources(rows: pd.DataFrame, x: str) -> Figure:
    """How much of everyone's profile was observed, and how many are alive if some die."""
    wide = _wide(rows, x)
    mortal = bool((wide["share_alive"] < 100 - 1e-6).any())
    first, *others = (figure := canvas(3)).subplots(1, 1 + mortal, squeeze=False)[0]
    imputed, forecast = wide["share_imputed"], wide["share_forecast"]
    shares = {"Observed": 100 - imputed - forecast, "Imputed": imputed, "Forecast": forecast}
    below = 0 * imputed
    for (label, share), colour in zip(shares.items(), (BLUE, "#A6CEE3", "#E69F00"), strict=True):
        first.bar(wide.index, share, 0.9, below, color=colour, label=label)
        below = below + share
    _over(first, x, "Where earnings come from, % of the living")
    first.set(ylim=(0, 100), xmargin=0.005)
    first.grid(False)
    for axes in others:
        axes.plot(wide["share_alive"], color=GREY)
        _over(axes, x, "Alive, %")
        axes.set_ylim(0, 102)
    legend_below(figure)
    return figure


def _lines(rows: pd.DataFrame, x: str, by: str) -> Iterator[tuple[Any, pd.DataFrame]]:
    for name, line in rows.groupby("by" if by == EVERYONE else by):
        yield name, line.set_index(x).reindex(range(line[x].min(), line[x].max() + 1))


def _wide(rows: pd.DataFrame, index: str) -> pd.DataFrame:
    return rows.pivot(index=index, columns="metric", values="value")


def _ladder(labels: pd.Series) -> tuple[Figure, Axes, range]:
    """A line for each label, from the top."""
    axes = (figure := canvas(1.1 + 0.32 * len(labels))).subplots()
    axes.set_yticks(range(len(labels)), list(map(short, labels)))
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(False, axis="y")
    return figure, axes, range(len(labels))


def _over(axes: Axes, x: str, title: str) -> None:
    axes.set(title=title, xlabel=x.capitalize())
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
