"""One offline HTML page with the findings, every table and figure, and where they came from."""

import base64
from collections.abc import Mapping
from pathlib import Path

import jinja2
import pandas as pd

from saga.config import Section, read_yaml
from saga.study.claims.reported import SOURCE
from saga.study.page.findings import findings
from saga.study.page.provenance import Provenance
from saga.study.printing.layouts import present, table_titles

_HERE = Path(__file__).parent


class _Caption(Section):
    title: str
    table: str
    caption: str
    needs: str = ""


def render_page(
    tables: Mapping[str, pd.DataFrame], figures: Mapping[str, bytes], provenance: Provenance
) -> str:
    """`figures` holds PNG files by name."""
    listed = read_yaml(_HERE / "data" / "figures.yaml")
    captions = {name: _Caption(**fields) for name, fields in listed.items()}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    undrawn = {c.title: c.needs for name, c in captions.items() if name not in figures and c.needs}
    return environment.get_template("report.html.j2").render(
        source=SOURCE,
        data=next(iter(tables.values()))["data"].iloc[0],
        findings=findings(tables, undrawn),
        tables=[present(name, tables[name]) for name in table_titles() if name in tables],
        figures=[
            (name, caption, base64.b64encode(figures[name]).decode())
            for name, caption in captions.items()
            if name in figures
        ],
        provenance=provenance,
    )
