"""Average lifetime tax rates along the distribution of lifetime earnings."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from saga.report.charts import canvas, legend_below
from saga.study.figures import look, nothing
from saga.study.figures.populations import populations
from saga.study.names import model_name
from saga.study.run import Run


def draw(runs: list[Run]) -> Figure:
    found, who = populations(runs)
    if not found or not (schedules := runs[0].config.evaluation.schedules):
        return nothing("no model has lifetime taxes for enough people")
    benchmark = "observed" if "observed" in found else next(iter(found))
    bins = found[benchmark].bins(25)
    percentile = 100 * (np.arange(bins) + 0.5) / bins
    figure = canvas(5.4)
    panels = figure.subplots(2, len(schedules), sharex=True, sharey="row", squeeze=False)
    for k, (schedule, (above, below)) in enumerate(zip(schedules, panels.T, strict=True)):
        rates = {
            model: 100 * x.by_rank(x.taxes[:, k], bins) / x.by_rank(x.earnings, bins).clip(1e-9)
            for model, x in found.items()
        }
        for model, rate in rates.items():
            above.plot(percentile, rate, **look(model, markers=False))
            below.plot(percentile, rate - rates[benchmark], **look(model, markers=False))
        above.set_title(f"Schedule: {Path(schedule).stem}")
        below.set(xlabel="Percentile of lifetime earnings", xlim=(0, 100))
    panels[0, 0].set_ylabel("Lifetime tax over earnings, %")
    panels[1, 0].set_ylabel(f"Gap to {model_name(benchmark)}, points")
    figure.suptitle(who, x=0.005, ha="left", size=9)
    legend_below(figure)
    return figure
