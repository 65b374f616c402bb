"""Training and validation loss of each network."""

import json

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from saga.forecasters.neural.training import History
from saga.report.charts import GREY, canvas
from saga.study.figures import look, nothing
from saga.study.names import model_name
from saga.study.run import Run


def draw(runs: list[Run]) -> Figure:
    if not runs:
        return nothing("no network was fitted")
    figure = canvas(3.2)
    panels = figure.subplots(1, len(runs), squeeze=False)[0]
    for axes, run in zip(panels, runs, strict=True):
        stored = json.loads((run.files["fit"] / "forecaster.json").read_bytes())
        history, colour = History(**stored["history"]), look(run.model)["color"]
        best = int(np.argmin(history.validation))
        axes.plot(history.steps, history.training, "--", color=colour, linewidth=1)
        axes.plot(history.steps, history.validation, color=colour)
        axes.plot(history.steps[best], history.validation[best], "o", color="black")
        state = "" if history.converged else "\nnot converged"
        axes.set(title=model_name(run.model) + state, xlabel="Step")
    panels[0].set_ylabel("Loss")
    handles = [
        Line2D([], [], color=GREY, linestyle="--", linewidth=1, label="Training"),
        Line2D([], [], color=GREY, label="Validation"),
        Line2D([], [], color="black", linestyle="", marker="o", label="Weights that were kept"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles))
    return figure
