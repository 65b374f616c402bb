"""Turning the long rows of a table into grids of formatted cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from saga.config import Section

Labels = dict[str, dict[str, str]]

_EMPTY = "\u2013"


class View(Section):
    title: str = ""
    where: dict[str, Any] = {}
    rows: list[str]
    columns: str | None = None
    paper: list[Any] = []
    extra: dict[str, str] = {}


@dataclass(frozen=True)
class Cell:
    text: str
    se: str = ""


@dataclass(frozen=True)
class Grid:
    title: str
    header: list[str]
    rows: list[list[Cell]]
    stub: int  # leading columns that hold labels

    @property
    def widths(self) -> list[float]:
        """Shares of a line: one for each label column, and last the one for every figure."""
        stubs = [max(len(row[k].text) for row in self.rows) / 110 + 0.03 for k in range(self.stub)]
        stubs = [min(width, 0.45, 1.4 / len(self.header)) for width in stubs]
        figure = min((0.97 - sum(stubs)) / (len(self.header) - self.stub), 0.18)
        return [round(width, 3) for width in [*stubs, figure]]


def lay_out(table: pd.DataFrame, view: View, labels: Labels) -> Grid | None:
    """None if no row of the table belongs to the view."""
    for key, value in view.where.items():
        table = table[table[key] == value]
    if table.empty:
        return None

    def label(key: str, value: Any) -> str:
        return f"h = {value}" if key == "horizon" else labels.get(key, {}).get(value, str(value))

    table = table.assign(
        column=table[view.columns] if view.columns else "Value",
        decimals=table["metric"].map(table.groupby("metric")[["value", "se"]].apply(_decimals)),
    )
    columns = {value: label(view.columns or "", value) for value in table["column"].unique()}
    compared = [c for c in view.paper if table["paper"][table["column"] == c].notna().any()]
    header = [key.capitalize() for key in view.rows] + list(columns.values())
    header += [f"Paper, {columns[c]}" for c in compared] + list(view.extra.values())

    rows = []
    for first, block in table.groupby(view.rows[0], sort=False):
        for k, (keys, line) in enumerate(block.groupby(view.rows, sort=False)):
            decimals, by_column = int(line["decimals"].iloc[0]), line.set_index("column")
            stub = [label(view.rows[0], first) * (k == 0), *map(label, view.rows[1:], keys[1:])]
            figures = by_column.reindex(list(columns))[["value", "se"]].to_numpy()
            others = [by_column["paper"].get(c, np.nan) for c in compared]
            others += [line[name].max() for name in view.extra]
            rows.append(
                [*map(Cell, stub), *(_figure(value, se, decimals) for value, se in figures)]
                + [Cell(_EMPTY if np.isnan(value) else f"{value:,.10g}") for value in others]
            )
    return Grid(view.title, header, rows, len(view.rows))


def _decimals(rows: pd.DataFrame) -> int:
    """Enough to show the usual standard error to about two digits; below 0, to round off."""
    errors = rows["se"][rows["se"] > 0]
    if errors.empty:
        return 0 if (rows["value"].dropna() % 1 == 0).all() else 4
    return int(min(-np.floor(np.log10(errors.median() / 4)), 4))


def _figure(value: float, se: float, decimals: int) -> Cell:
    if np.isnan(value):
        return Cell(_EMPTY)
    text, error = (f"{round(x, decimals):z,.{max(decimals, 0)}f}" for x in (value, se))
    return Cell(text, "" if np.isnan(se) else error)
