"""The style of every chart. Draw and save inside `with styled():`."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter
from PIL import Image

WIDTH = 9.0  # inches
# The Okabe-Ito colours, and two of Paul Tol's.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288", "#999933")
BLUE, VERMILION, GREY = *COLOURS[:2], "#777777"

_MARKERS = "os^DvPX<"
_DPI = 130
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


@contextmanager
def styled() -> Iterator[None]:
    """Our style on matplotlib's defaults, whatever the user's own settings are."""
    with matplotlib.style.context(["default", _STYLE]):
        yield


def canvas(height: float, width: float = WIDTH) -> Figure:
    return Figure(figsize=(width, height), layout="constrained")


def look(series: int) -> dict[str, Any]:
    """A colour, with a marker that keeps it apart in grey print too."""
    return {"color": COLOURS[series % len(COLOURS)], "marker": _MARKERS[series % len(_MARKERS)]}


def legend_below(figure: Figure, most_columns: int = 6) -> None:
    """One entry for each label in any panel."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        rows = -(-len(entries) // most_columns)
        columns = -(-len(entries) // rows)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)


def thousands(axis: Axis) -> None:
    axis.set_major_formatter(StrMethodFormatter("{x:,.12g}"))


def short(label: object) -> str:
    """A leading underscore would keep it out of a legend, so it gets a space before it."""
    text = "\n".join(textwrap.wrap(str(label), 28, max_lines=2, placeholder="\u2026"))
    return " " * text.startswith("_") + text


def say_if_empty(axes: Axes, reason: str) -> None:
    if not axes.has_data():
        axes.text(0.5, 0.5, reason, ha="center", color=GREY, transform=axes.transAxes)


def png(figure: Figure) -> bytes:
    """Without dates or versions, so that the same figure gives the same bytes."""
    pixels, file = io.BytesIO(), io.BytesIO()
    figure.savefig(pixels, format="png", dpi=_DPI, bbox_inches="tight")
    # A palette cuts the file to a third, and a chart has few colours.
    image = Image.open(pixels).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
    image.save(file, format="png", optimize=True)
    return file.getvalue()
