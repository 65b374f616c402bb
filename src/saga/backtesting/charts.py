"""The charts of a backtest. They are drawn from its tables, so a hidden cell is a gap here too."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from saga.backtesting.careers import OBSERVED
from saga.backtesting.verdict import rows, title
from saga.report.charts import canvas, legend_below, look, say_if_empty

_Z = 1.96
_PROFILES = {"mean_earnings": "Mean earnings, zeros included", "employment": "Share with earnings"}


def profiles(careers: pd.DataFrame, models: list[str]) -> Figure:
    """Of one design's table."""
    panels = (figure := canvas(3.4)).subplots(1, 2)
    for axes, (metric, name) in zip(panels, _PROFILES.items(), strict=True):
        real = rows(careers, model=OBSERVED, metric=metric)
        ages, margin = real["age"].to_numpy(int), _Z * real["se"]
        axes.plot(ages, real["value"], color="black", label="Observed")
        band = real["value"] - margin, real["value"] + margin
        axes.fill_between(ages, *band, color="black", alpha=0.12, lw=0, label="95% interval")
        for k, model in enumerate(models):
            own = rows(careers, model=model, metric=metric)["value"]
            axes.plot(ages, own, label=title(model), markevery=3, **look(k))
        axes.set(title=name, xlabel="Age")
        axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        say_if_empty(axes, "Too few people at any one age")
    panels[0].yaxis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))
    panels[1].yaxis.set_major_formatter(PercentFormatter(1))
    legend_below(figure)
    return figure
