"""Turning the long rows of a table into a grid of formatted cells."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from saga.report.content import Cell, Column, Grid

# For each key column, what to print for its values. Under "heading", for the columns themselves.
type Labels = Mapping[str, Mapping[Any, str]]

EMPTY = "\u2013"

_NOISE = 1e-9  # an error this small, relative to its value, comes from rounding


def pivot(
    table: pd.DataFrame,
    rows: Sequence[str],
    columns: str | None = None,
    title: str = "",
    labels: Labels | None = None,
    order: Sequence[Any] = (),
) -> Grid:
    """A line for each combination of `rows` and a column for each value of `columns`, as they
    appear or, for the columns, in `order`. A cell shows `value` and `se`, with the digits that the
    errors of its `metric` justify, and `note` as a footnote."""

    def label(key: str, value: Any) -> str:
        return (labels or {}).get(key, {}).get(value, str(value))

    table = table.assign(column=table[columns] if columns else "value")
    digits, shown = decimals(table), order or table["column"].unique()
    headings = [Column(label("heading", key), True) for key in rows]
    headings += [Column(label(columns or "heading", value)) for value in shown]
    found: dict[tuple[Any, ...], dict[Any, Cell]] = {}
    for row in table.to_dict("records"):
        line = found.setdefault(tuple(row[key] for key in rows), {})
        line[row["column"]] = _figure(row, digits[row["metric"]])
    lines: list[list[Cell]] = []
    earlier: tuple[Any, ...] = ()
    for keys, line in found.items():
        # A label is printed only where it, or one to its left, changes.
        stub = [
            Cell("" if keys[: k + 1] == earlier[: k + 1] else label(key, keys[k]))
            for k, key in enumerate(rows)
        ]
        lines.append(stub + [line.get(value, Cell()) for value in shown])
        earlier = keys
    return Grid(title, headings, lines, len(rows))


def decimals(table: pd.DataFrame) -> dict[str, int]:
    """By metric, enough to show the usual standard error to two digits; below 0, to round off."""
    metrics = table.reindex(columns=["metric", "value", "se"]).groupby("metric")
    return {metric: _decimals(rows["value"], rows["se"]) for metric, rows in metrics}


def number(value: float, decimals: int) -> str:
    return f"{round(value, decimals):z,.{max(decimals, 0)}f}"


def _decimals(values: pd.Series, errors: pd.Series) -> int:
    errors, values = errors[errors > _NOISE * values.abs().fillna(0)], values.dropna().abs()
    if len(errors):
        return int(min(-np.floor(np.log10(errors.median() / 4)), 4))
    if (values % 1 == 0).all():
        return 0
    return int(np.clip(2 - np.floor(np.log10(values[values > 0].median())), 0, 4))


def _figure(row: Mapping[str, Any], digits: int) -> Cell:
    note = row["note"] if isinstance(row.get("note"), str) else ""
    if pd.isna(row["value"]):
        return Cell(EMPTY, note=note)
    if row["metric"] == "birth_year":  # a year takes no thousands separator
        return Cell(f"{row['value']:.1f}", note=note)
    se = "" if pd.isna(row.get("se")) else number(row["se"], digits)
    return Cell(number(row["value"], digits), se, note)
