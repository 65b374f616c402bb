"""A table with everything that is printed around it, ready for any format."""

from functools import cache
from pathlib import Path

import pandas as pd

from saga.config import Section, read_yaml
from saga.report import content
from saga.study.claims.reported import SOURCE, with_paper
from saga.study.names import MODELS
from saga.study.printing.views import UNCONVERGED, Labels, View, lay_out

_PAPER = (
    f"Columns headed Paper hold figures for the Swedish register from {SOURCE}, or percentages "
    "worked out from them. They come from other data and are no target."
)


class _Layout(Section):
    title: str
    caption: str
    brackets: str = "Standard errors are in brackets."
    labels: Labels = {}
    views: list[View]


class _Layouts(Section):
    labels: Labels
    tables: dict[str, _Layout]


@cache
def _layouts() -> _Layouts:
    return _Layouts(**read_yaml(Path(__file__).parent / "data" / "layouts.yaml"))


def table_titles() -> dict[str, str]:
    """In the order of the report."""
    return {name: layout.title for name, layout in _layouts().tables.items()}


def skip_reason(table: pd.DataFrame) -> str:
    """Why the whole table was skipped; empty if it was not."""
    skipped = (table["metric"] == "skipped").all()
    return table["note"].iloc[0].removeprefix("skipped: ") if skipped else ""


def present(name: str, table: pd.DataFrame) -> content.Section:
    layout, data = _layouts().tables[name], "; ".join(table["data"].unique())
    if reason := skip_reason(table):
        return content.Section(name, layout.title, f"This table was skipped: {reason}.", data=data)

    shared = _layouts().labels | {"model": MODELS, "variant": MODELS}
    labels = {
        key: shared.get(key, {}) | layout.labels.get(key, {}) for key in shared | layout.labels
    }
    table = with_paper(name, table)
    grids = [grid for view in layout.views for grid in lay_out(table, view, labels)]
    cells = [cell for grid in grids for row in grid.rows for cell in row]
    notes = [layout.brackets] * any(cell.se for cell in cells)
    headings = [column.title for grid in grids for column in grid.columns]
    notes += [_PAPER] * any(heading.startswith("Paper") for heading in headings)
    marked = any(text.endswith(UNCONVERGED) for text in (*headings, *(cell.mark for cell in cells)))
    footnotes = [(UNCONVERGED, "Rests on a fit that had not converged.")] * marked
    return content.Section(
        name, layout.title, layout.caption, grids, data=data, notes=notes, footnotes=footnotes
    )
