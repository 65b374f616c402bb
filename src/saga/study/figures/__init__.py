"""One module for each figure, with `draw(runs)`, and the style that they share."""

import io
import textwrap
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from saga.study.names import model_name
from saga.study.run import Run

WIDTH = 9.0  # inches
BLUE, VERMILION, GREY = "#0072B2", "#D55E00", "#777777"

_DPI = 130
# The Okabe-Ito colours. Markers and dashes keep the models apart in grey print too.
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
_STYLE = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#EBEBEB",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "text.parse_math": False,  # labels come from users' panels
    "pdf.fonttype": 42,
}


def styled() -> AbstractContextManager[None]:
    """Our style on matplotlib's defaults, whatever the user's own settings are."""
    return matplotlib.style.context(["default", _STYLE])


def canvas(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def look(model: str, markers: bool = True) -> dict[str, Any]:
    colour, marker, dashes = _LOOKS.get(model, (GREY, "x", "-"))
    line = {"color": colour, "linestyle": dashes, "label": model_name(model)}
    return line | ({"marker": marker} if markers else {})


def legend_below(figure: Figure) -> None:
    """One entry for each label in any panel."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        rows = -(-len(entries) // 6)
        columns = -(-len(entries) // rows)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def nothing(reason: str) -> Figure:
    figure = canvas(1.2)
    figure.text(0.5, 0.55, f"Nothing to draw: {reason}.", ha="center", color=GREY, wrap=True)
    return figure


def say_if_empty(axes: Axes, reason: str) -> None:
    if not axes.has_data():
        axes.text(0.5, 0.5, reason, ha="center", color=GREY, transform=axes.transAxes)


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
    pixels = io.BytesIO()
    figure.savefig(pixels, format="png", dpi=_DPI, bbox_inches="tight")
    # A palette cuts the file to a third, and a chart has few colours.
    image = Image.open(pixels).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    image.save(png, format="png", optimize=True)
    blank = dict.fromkeys(["Creator", "Producer", "CreationDate"])
    figure.savefig(pdf, format="pdf", bbox_inches="tight", metadata=blank)
