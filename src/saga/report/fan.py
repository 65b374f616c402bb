"""The fan chart of one person."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from saga.conformal.draws import value_at
from saga.conformal.scores import SCORES, RankScore
from saga.report.charts import BLUE, GREY, canvas, legend_below, styled

_OPACITY = {95: 0.12, 90: 0.15, 80: 0.2, 50: 0.3}
_SAME = 1.0001  # ends this close differ by rounding


def central_ends(annual: pd.DataFrame, draws: np.ndarray, score: str) -> pd.DataFrame:
    """Add `top_LEVEL`: where each interval would end if it were central. `draws` are (H, M).

    An interval that starts at zero spends its whole error above, so its upper end drops in the
    year that zeros fill the lower tail, though the forecast has hardly changed.
    """
    scorer, tops = SCORES[score](np.sort(draws)), {}
    for level in (x for x in _OPACITY if f"upper_{x}" in annual):
        top = annual[f"upper_{level}"].to_numpy()
        if isinstance(scorer, RankScore):
            rank = ((1 + scorer.of(top, level / 100)) / 2).clip(max=1 - 0.5 / draws.shape[1])
            central = value_at(scorer.draws, rank, scorer.zeros)
            top = np.where(central > top * _SAME, central, top)
        tops[f"top_{level}"] = top
    return annual.assign(**tops)


def draw_fan(
    axes: Axes,
    history: pd.Series,
    annual: pd.DataFrame,
    levels: Sequence[int],
    colour: str = BLUE,
    median: str = "Median",
) -> None:
    """Both are indexed by year or age. `annual` is from `central_ends`."""
    for level in levels:
        upper, top = annual[f"upper_{level}"], annual[f"top_{level}"]
        band = annual.index, annual[f"lower_{level}"], top
        label = f"{level}% band"
        axes.fill_between(*band, color=colour, alpha=_OPACITY[level], linewidth=0, label=label)
        if len(limit := upper[upper < top]):
            label = "End of a one-sided interval"
            axes.plot(limit.index, limit, "_", color=colour, markersize=3, label=label)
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
    """`history` holds earnings by year; `annual` is from `central_ends`."""
    figure = canvas(4, 7)
    axes = figure.subplots()
    draw_fan(axes, history, annual.set_index("year"), (95, 80, 50))
    axes.set(title=f"Person {person}", xlabel="Year", ylabel="Earnings")
    legend_below(figure, 3)
    return figure
