"""Writing a table as CSV, LaTeX and Markdown.

The layouts sit in this folder of their own so that editing one reruns no model.
"""

from pathlib import Path

import pandas as pd

from saga.outputs import write_csv
from saga.report.rendering import render_table
from saga.study.claims.reported import with_paper
from saga.study.printing.layouts import present

_KEYS = ("model", "horizon", "scale", "variant", "group", "metric")


def write_table(name: str, table: pd.DataFrame, csv: Path, tex: Path, md: Path) -> None:
    long = with_paper(name, table)
    first = [column for column in long if column in _KEYS] + ["value", "se", "n"]
    last = [column for column in ("note", "data") if column in long]
    rest = [column for column in long if column not in first + last]
    write_csv(long.reindex(columns=first + rest + last), csv, float_format="%.8g")

    printed = present(name, table)
    tex.write_text(render_table(printed, "tex"), "utf-8")
    md.write_text(render_table(printed, "md"), "utf-8")
