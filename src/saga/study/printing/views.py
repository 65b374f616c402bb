"""The grids of a table: its figures, with the paper's and its own extra columns beside them."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from saga.config import Section
from saga.report.content import Cell, Column, Grid, Tone
from saga.report.grids import decimals, number, pivot
from saga.study.claims.verdicts import REVERSED, SAME
from saga.study.names import variant_name

type Labels = dict[str, dict[str, str]]

UNCONVERGED = "\u2020"

_TONES: dict[str, Tone] = {SAME: "good", REVERSED: "bad"}
_PAPERS_HORIZON = 10
_MOST_PLACES = 10


class View(Section):
    """data/layouts.yaml explains each field."""

    title: str = ""
    where: dict[str, Any] = {}
    each: str | None = None
    rows: list[str]
    first: list[str] = []
    columns: str | None = None
    paper: list[Any] = []
    extra: dict[str, str] = {}
    text: dict[str, str] = {}
    widths: list[int] = []


def focus(table: pd.DataFrame) -> int:
    """The horizon nearest to the paper's, among those with a figure if any has one."""
    known = table.dropna(subset=["value", "horizon"])
    horizons = (known if len(known) else table)["horizon"].dropna().unique()
    return int(min(horizons, key=lambda h: abs(h - _PAPERS_HORIZON), default=_PAPERS_HORIZON))


def lay_out(table: pd.DataFrame, view: View, labels: Labels) -> Iterator[Grid]:
    """Nothing if no row of the table belongs to the view."""
    horizon = focus(table) if "horizon" in table else None
    for key, wanted in view.where.items():
        wanted = horizon if wanted == "focus" else wanted
        table = table[table[key].isin(wanted if isinstance(wanted, list) else [wanted])]
    if table.empty:
        return
    for part, rows in table.groupby(view.each, sort=False) if view.each else [("", table)]:
        title = view.title.format(h=horizon, each=_label(labels, view.each or "", part))
        yield _grid(title, rows, view, labels)


def _grid(title: str, table: pd.DataFrame, view: View, labels: Labels) -> Grid:
    optional = [name for name in ("paper", "converged", *view.extra) if name not in table]
    table = table.assign(
        **dict.fromkeys(optional, np.nan), column=table[view.columns] if view.columns else "value"
    )
    if "title" in table:
        titled = map(variant_name, table["variant"], table["title"], strict=True)
        labels = labels | {"variant": dict(zip(table["variant"], titled, strict=True))}
    keys = [*view.rows, view.columns] if view.columns else view.rows
    named = {key: {x: _label(labels, key, x) for x in table[key].unique()} for key in keys}
    reported = set(table["column"][table["paper"].notna()])
    compared = [c for c in view.paper if c in reported]
    extra = {name: text for name, text in view.extra.items() if table[name].notna().any()}
    added = [f"Paper, {named[view.columns][c]}" if view.columns else "Paper" for c in compared]
    # The mark goes where the model is named.
    if in_heading := view.columns == "model":
        for model in set(table["model"][table["converged"].eq(False)]):
            named["model"][model] += UNCONVERGED

    lines, digits = _lines(table, view), decimals(table)
    order, shown = pd.concat(lines), list(table["column"].unique())
    grid = pivot(order, view.rows, view.columns, title, labels | named, shown)
    for cells, line in zip(grid.rows, lines, strict=True):
        if not in_heading and line["converged"].eq(False).any():
            cells[grid.stub - 1] = replace(cells[grid.stub - 1], mark=UNCONVERGED)
        paper = dict(zip(line["column"], line["paper"], strict=True))
        cells += [_quoted(paper.get(c, np.nan)) for c in compared]
        cells += [_quoted(line[name].max()) for name in extra]
        cells += [_text(line.iloc[0], name, digits) for name in view.text]
    columns = [*grid.columns, *map(Column, [*added, *extra.values()])]
    columns += [Column(heading, True) for heading in view.text.values()]
    for k, width in enumerate(view.widths[: len(columns)]):
        columns[k] = replace(columns[k], width=width)
    return replace(grid, columns=columns)


def _lines(table: pd.DataFrame, view: View) -> list[pd.DataFrame]:
    ordered = []
    for _, block in table.groupby(view.rows[0], sort=False):
        lines = list(block.groupby(view.rows, sort=False))
        ordered += sorted(lines, key=lambda line: line[0][-1] not in view.first)
    return [rows for _, rows in ordered]


def _label(labels: Labels, key: str, value: Any) -> str:
    return f"h = {value}" if key == "horizon" else labels.get(key, {}).get(value, str(value))


def _quoted(value: float) -> Cell:
    """With the digits that its source gives."""
    return Cell("" if pd.isna(value) else f"{round(value, 4):,.10g}")


def _text(row: pd.Series, name: str, digits: dict[str, int]) -> Cell:
    if name == "verdict":
        return Cell(row[name], tone=_TONES.get(row[name], "quiet"))
    if name != "interval":
        return Cell(re.sub(r"-(?=\d)", "\u2212", row[name]))
    ends, edges = row[["low", "high"]].dropna(), row[["claimed_from", "claimed_to"]]
    places = digits[row["metric"]]
    # Rounding must not move an end onto an edge of the claimed range, or across it.
    while places < _MOST_PLACES and any(
        np.sign(round(end, places) - edge) != np.sign(end - edge) for end in ends for edge in edges
    ):
        places += 1
    return Cell(" to ".join(number(end, places) for end in ends).replace("-", "\u2212"))
