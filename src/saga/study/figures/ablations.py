"""The change in CRPS under each ablation, against what a change of seed does."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator

from saga.report.charts import canvas, legend_below
from saga.study.claims.verdicts import Estimate
from saga.study.figures import known_rows, look, nothing
from saga.study.names import variant_name
from saga.study.run import Run

_SCALES = {"paper": "Log earnings, zeros at 0", "positive": "Log positive earnings"}


def draw(runs: list[Run]) -> Figure:
    rows = known_rows(runs, "ablations").query("metric == 'crps_change'")
    if rows.empty or (rows := rows[rows["model"] == "saga"]).empty:
        return nothing("no ablation has a score")
    titles = rows[rows["variant"] != "seed_spread"].groupby("variant", sort=False)["title"].first()
    figure = canvas(1.4 + 0.24 * len(titles))
    panels = figure.subplots(1, len(_SCALES), sharey=True)
    for axes, (scale, title) in zip(panels, _SCALES.items(), strict=True):
        _panel(axes, rows[rows["scale"] == scale].set_index("variant"), titles.index)
        axes.set(title=title, xlabel=f"Change in CRPS at h = {rows['horizon'].iloc[0]}, %")
    panels[0].set_yticks(range(len(titles)), [variant_name(*item) for item in titles.items()])
    panels[0].invert_yaxis()
    legend_below(figure)
    return figure


def _panel(axes: Axes, rows: pd.DataFrame, variants: pd.Index) -> None:
    if "seed_spread" in rows.index:
        spread, seeds = rows.loc["seed_spread", ["value", "n"]]
        band = Estimate(0, 0, spread * np.sqrt(1 + 1 / seeds), seeds).interval()
        label = f"95% range of a new seed, from {seeds:.0f} seeds"
        axes.axvspan(*band, color="#DDDDDD", linewidth=0, zorder=0, label=label)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_xscale("symlog", linthresh=5)  # the point head would dwarf every other change
    axes.xaxis.set_major_locator(FixedLocator([-20, -5, 0, 5, 20, 100, 500]))
    axes.xaxis.set_major_formatter("{x:g}")
    rows = rows.reindex(variants).assign(position=range(len(variants)))
    unconverged = rows["converged"].eq(False)
    for part, label, fill in [
        (rows[~unconverged], "Change, with 95% interval", None),
        (rows[unconverged], "Fit had not converged", "white"),
    ]:
        if part["value"].notna().any():
            style = look("saga")
            style.update(linestyle="", label=label, markerfacecolor=fill)
            axes.errorbar(part["value"], part["position"], xerr=1.96 * part["se"], **style)
