"""Writing a table as CSV, LaTeX and Markdown."""

from pathlib import Path

import jinja2
import pandas as pd

from saga.config import Section, read_yaml
from saga.outputs import write_csv
from saga.report import escaping
from saga.report.views import Labels, View, lay_out

_HERE = Path(__file__).parent
_ERRORS = "Standard errors are in brackets."
_PAPER = (
    "Columns headed Paper hold figures that the SAGA paper reports for the Swedish register. "
    "They come from other data and are no target."
)


class _Layout(Section):
    title: str
    caption: str
    views: list[View]


class _Layouts(Section):
    labels: Labels
    tables: dict[str, _Layout]


def with_paper(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """Add the paper's figure, where it reports one, as the column `paper`."""
    reported = pd.read_csv(_HERE / "data" / "paper.csv", comment="#")
    reported = reported[reported["table"] == name].drop(columns="table").dropna(axis=1, how="all")
    return table if reported.empty else table.merge(reported, how="left", validate="m:1")


def write_table(name: str, table: pd.DataFrame, csv: Path, tex: Path, md: Path) -> None:
    layouts = _Layouts(**read_yaml(_HERE / "data" / "layouts.yaml"))
    layout, table = layouts.tables[name], with_paper(name, table)
    last = [column for column in ("paper", "note", "data") if column in table]
    write_csv(table[[*table.columns.drop(last), *last]], csv, float_format="%.8g")

    views = [grid for view in layout.views if (grid := lay_out(table, view, layouts.labels))]
    notes = [_ERRORS]
    if any(title.startswith("Paper,") for grid in views for title in grid.header):
        notes.append(_PAPER)
    if "note" in table and (reasons := "; ".join(table["note"].dropna().unique())):
        notes.append(f"The CSV marks cells as follows: {reasons}.")
    for path, form, escape in [(tex, "tex", escaping.latex), (md, "md", escaping.markdown)]:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(_HERE / "templates"),
            finalize=escape,  # every value, so that a template cannot forget one
            trim_blocks=True,
            keep_trailing_newline=True,
            undefined=jinja2.StrictUndefined,
        )
        text = environment.get_template(f"table.{form}.j2").render(
            title=layout.title,
            caption=layout.caption,
            data="; ".join(table["data"].unique()),
            views=views,
            notes=[" ".join(notes)],
        )
        path.write_text(text, "utf-8")
