"""One module for each figure, with `draw(runs)`, and what they share."""

import textwrap
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from saga.report import charts
from saga.report.charts import BLUE, GREY, VERMILION, canvas
from saga.study.names import model_name
from saga.study.run import Run

# Markers and dashes keep the models apart in grey print too.
_LOOKS = {
    "saga_plus": (BLUE, "o", "-"),
    "saga": (VERMILION, "s", "-"),
    "lstm": ("#E69F00", "^", "-"),
    "mlp": ("#CC79A7", "v", "-"),
    "gbt": ("#56B4E9", "P", "-"),
    "gbt_two_part": ("#332288", "X", "-"),
    "gkos": ("#009E73", "D", "-"),
    "ar1": ("#999933", "<", "-"),
    "oracle": (GREY, "*", "--"),
    "observed": ("black", ".", ":"),
}


def look(model: str, markers: bool = True) -> dict[str, Any]:
    colour, marker, dashes = _LOOKS.get(model, (GREY, "x", "-"))
    line = {"color": colour, "linestyle": dashes, "label": model_name(model)}
    return line | ({"marker": marker} if markers else {})


def nothing(reason: str) -> Figure:
    figure = canvas(1.2)
    figure.text(0.5, 0.55, f"Nothing to draw: {reason}.", ha="center", color=GREY, wrap=True)
    return figure


def known_rows(runs: list[Run], table: str) -> pd.DataFrame:
    """The rows of a table that have a value."""
    (path,) = (run.files[table] for run in runs if table in run.files)
    return pd.read_parquet(path).dropna(subset="value")


def save(figure: Figure, data_note: str, png: Path, pdf: Path) -> None:
    """Write both files without dates or versions, so that the same figure gives the same bytes."""
    lines = textwrap.wrap(f"Data: {data_note}", 140)
    # Hanging below the canvas, the note cannot collide with a legend.
    figure.text(0.005, -0.03 / figure.get_figheight(), "\n".join(lines), va="top", size=7, c=GREY)
    FigureCanvasAgg(figure)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    for legend in figure.legends:  # or they would follow the canvas as it grows for the note
        legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    png.write_bytes(charts.png(figure))
    blank = dict.fromkeys(["Creator", "Producer", "CreationDate"])
    figure.savefig(pdf, format="pdf", bbox_inches="tight", metadata=blank)
