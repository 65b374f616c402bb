"""Coverage against its nominal level, overall and by group."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from saga.conformal.thresholds import LEVELS
from saga.report.charts import canvas, legend_below, say_if_empty
from saga.study.figures import known_rows, look, nothing
from saga.study.run import Run

_VARIANTS = {"raw": "Raw", "calibrated": "Calibrated", "pooled": "Paper's, pooled"}
_MOST_GROUPS = 30
_MOST_MODELS = 3
_NONE = "Not calibrated"


def draw(runs: list[Run]) -> Figure:
    rows = known_rows(runs, "coverage")
    if rows.empty:
        return nothing("no coverage could be measured")
    horizon = min(rows["horizon"].unique(), key=lambda h: abs(h - 10))
    rows = rows[rows["horizon"] == horizon]
    rows = rows.assign(level=rows["metric"].str.removeprefix("coverage_").astype(int))
    sizes = rows.groupby("group", sort=False)["n"].max()
    groups = list(sizes.index[sizes.index.isin(sizes.nlargest(_MOST_GROUPS).index)])
    present = list(rows["model"].unique())
    chosen = [m for m in present if m in ("saga_plus", "saga", "gkos")] or present[:_MOST_MODELS]

    heights = [2.2, 0.5 + 0.22 * len(groups)]
    figure = canvas(sum(heights) + 1.4)
    top, bottom = figure.subplots(2, len(_VARIANTS), sharey="row", height_ratios=heights)
    for above, below, (variant, title) in zip(top, bottom, _VARIANTS.items(), strict=True):
        own = rows[rows["variant"] == variant]
        _by_level(above, own[own["group"] == "all"])
        above.set_title(f"{title}, h = {horizon}")
        _by_group(below, own[(own["level"] == 90) & own["model"].isin(chosen)], groups)
        if below is not bottom[0]:
            below.sharex(bottom[0])
    top[0].set_ylabel("Coverage less nominal, points")
    labels = [textwrap.fill(group, 32, max_lines=1, placeholder="...") for group in groups]
    bottom[0].set_yticks(range(len(groups)), labels)
    bottom[0].set_ylim(len(groups) - 0.5, -0.5)
    bottom[0].autoscale(axis="x")
    legend_below(figure)
    return figure


def _by_level(axes: Axes, rows: pd.DataFrame) -> None:
    for model, line in rows.groupby("model", sort=False):
        axes.plot(line["level"], line["value"] - line["level"], **look(model))
    say_if_empty(axes, _NONE)
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="Nominal level, %", xticks=[round(100 * x) for x in LEVELS], xlim=(46, 99))


def _by_group(axes: Axes, rows: pd.DataFrame, groups: list[str]) -> None:
    models = rows.groupby("model", sort=False)
    for k, (model, line) in enumerate(models):
        line = line.set_index("group").reindex(groups)
        position = np.arange(len(groups)) + 0.26 * (k - (len(models) - 1) / 2)
        style = look(model)
        style.update(linestyle="", label=None, markersize=3)
        axes.errorbar(line["value"], position, xerr=1.96 * line["se"], elinewidth=0.7, **style)
    say_if_empty(axes, _NONE)
    axes.axvline(90, color="black", linewidth=0.8)
    axes.set_xlabel("Coverage at 90%")
