"""Each model's CRPS by horizon, in levels and relative to a benchmark."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from saga.report.charts import canvas, legend_below
from saga.study.figures import known_rows, look, nothing
from saga.study.names import model_name
from saga.study.run import Run

_SCALES = {
    "paper": "Log earnings, zeros at 0",
    "positive": "Log positive earnings",
    "money": "Money",
}


def draw(runs: list[Run]) -> Figure:
    rows = known_rows(runs, "accuracy").query("metric == 'crps'")
    if rows.empty:
        return nothing("no model has a score")
    models = list(rows["model"].unique())
    benchmark = "gkos" if "gkos" in models else models[0]
    figure = canvas(5.8)
    panels = figure.subplots(2, len(_SCALES), sharex=True)
    for (above, below), (scale, title) in zip(panels.T, _SCALES.items(), strict=True):
        crps = rows[rows["scale"] == scale].pivot(index="horizon", columns="model", values="value")
        crps = crps.reindex(columns=models)
        for model in models:
            above.plot(crps[model], **look(model))
            below.plot(100 * (crps[model] / crps[benchmark] - 1), **look(model))
        above.set_title(title)
        below.set_xlabel("Years ahead")
        below.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    panels[0, 0].set_ylabel("CRPS")
    panels[1, 0].set_ylabel(f"Against {model_name(benchmark)}, %")
    legend_below(figure)
    return figure
