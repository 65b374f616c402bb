"""Writing a table as CSV, LaTeX and Markdown.

The layouts and templates sit in this folder of their own so that editing one reruns no model.
"""

from pathlib import Path

import jinja2
import pandas as pd

from saga.outputs import write_csv
from saga.report import escaping
from saga.study.claims.reported import with_paper
from saga.study.printing.layouts import present
from saga.study.printing.typesetting import fit_to_page

_KEYS = ("model", "horizon", "scale", "variant", "group", "metric")


def write_table(name: str, table: pd.DataFrame, csv: Path, tex: Path, md: Path) -> None:
    long = with_paper(name, table)
    first = [column for column in long if column in _KEYS] + ["value", "se", "n"]
    last = [column for column in ("note", "data") if column in long]
    rest = [column for column in long if column not in first + last]
    write_csv(long.reindex(columns=first + rest + last), csv, float_format="%.8g")

    printed = present(name, table)
    for path, form, escape in [(tex, "tex", escaping.latex), (md, "md", escaping.markdown)]:
        environment = jinja2.Environment(
            loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
            finalize=escape,  # every value, so that a template cannot forget one
            trim_blocks=True,
            keep_trailing_newline=True,
            undefined=jinja2.StrictUndefined,
        )
        template = environment.get_template(f"table.{form}.j2")
        path.write_text(template.render(table=printed, fit_to_page=fit_to_page), "utf-8")
