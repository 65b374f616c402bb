"""Turning the long rows of a table into grids of formatted cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd

from saga.config import Section
from saga.study.names import variant_name

type Labels = dict[str, dict[str, str]]

UNCONVERGED = "\u2020"

_EMPTY = "\u2013"
_PAPERS_HORIZON = 10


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


@dataclass(frozen=True)
class Cell:
    text: str = ""
    se: str = ""
    mark: str = ""  # of a footnote


@dataclass(frozen=True)
class Column:
    title: str
    is_text: bool = False


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[Column]
    rows: list[list[Cell]]
    stub: int  # leading columns that hold labels


class Footnotes:
    """Gives each distinct note of a table a letter, in order of use."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}

    def mark(self, note: object) -> str:
        if not isinstance(note, str):
            return ""
        repeats, letter = divmod(len(self._marks), len(ascii_lowercase))
        return self._marks.setdefault(note, ascii_lowercase[letter] * (repeats + 1))

    def listed(self) -> list[tuple[str, str]]:
        return [(mark, f"{note[:1].upper()}{note[1:]}.") for note, mark in self._marks.items()]


def focus(table: pd.DataFrame) -> int:
    """The horizon nearest to the paper's, among those with a figure if any has one."""
    known = table.dropna(subset=["value", "horizon"])
    horizons = (known if len(known) else table)["horizon"].dropna().unique()
    return int(min(horizons, key=lambda h: abs(h - _PAPERS_HORIZON), default=_PAPERS_HORIZON))


def lay_out(
    table: pd.DataFrame, view: View, labels: Labels, footnotes: Footnotes
) -> Iterator[Grid]:
    """Nothing if no row of the table belongs to the view."""
    horizon = focus(table) if "horizon" in table else None
    for key, wanted in view.where.items():
        wanted = horizon if wanted == "focus" else wanted
        table = table[table[key].isin(wanted if isinstance(wanted, list) else [wanted])]
    if table.empty:
        return
    for part, rows in table.groupby(view.each, sort=False) if view.each else [("", table)]:
        title = view.title.format(h=horizon, each=_label(labels, view.each or "", part))
        yield _grid(title, rows, view, labels, footnotes)


def _grid(
    title: str, table: pd.DataFrame, view: View, labels: Labels, footnotes: Footnotes
) -> Grid:
    optional = [name for name in ("paper", "note", "converged", *view.extra) if name not in table]
    table = table.assign(
        **dict.fromkeys(optional, np.nan), column=table[view.columns] if view.columns else "value"
    )
    if "title" in table:
        titled = map(variant_name, table["variant"], table["title"], strict=True)
        labels = labels | {"variant": dict(zip(table["variant"], titled, strict=True))}
    decimals = {metric: _decimals(rows) for metric, rows in table.groupby("metric")}
    named = {c: _label(labels, view.columns or "heading", c) for c in table["column"].unique()}
    reported = set(table["column"][table["paper"].notna()])
    compared = [c for c in view.paper if c in reported]
    extra = {name: text for name, text in view.extra.items() if table[name].notna().any()}
    columns = [Column(_label(labels, "heading", key), True) for key in view.rows]
    # The mark goes where the model is named.
    unconverged = set(table["column"][table["converged"].eq(False)])
    in_heading = view.columns == "model"
    columns += [Column(named[c] + UNCONVERGED * (in_heading and c in unconverged)) for c in named]
    columns += [Column(f"Paper, {named[c]}" if view.columns else "Paper") for c in compared]
    columns += [*map(Column, extra.values()), *(Column(x, True) for x in view.text.values())]

    rows: list[list[Cell]] = []
    earlier: tuple[Any, ...] = ()
    for keys, line in _lines(table, view):
        # A label is printed only where it, or one to its left, changes.
        cells = [
            Cell("" if keys[: k + 1] == earlier[: k + 1] else _label(labels, key, keys[k]))
            for k, key in enumerate(view.rows)
        ]
        if not in_heading and line["converged"].eq(False).any():
            cells[-1] = replace(cells[-1], mark=UNCONVERGED)
        found, earlier = {row["column"]: row for row in line.to_dict("records")}, keys
        cells += [_figure(found.get(c), decimals, footnotes) for c in named]
        cells += [_quoted(found[c]["paper"]) if c in found else Cell() for c in compared]
        cells += [_quoted(line[name].max()) for name in extra]
        rows.append(cells + [_text(line.iloc[0], name, decimals) for name in view.text])
    return Grid(title, columns, rows, len(view.rows))


def _lines(table: pd.DataFrame, view: View) -> Iterator[tuple[tuple[Any, ...], pd.DataFrame]]:
    for _, block in table.groupby(view.rows[0], sort=False):
        lines = list(block.groupby(view.rows, sort=False))
        yield from sorted(lines, key=lambda line: line[0][-1] not in view.first)


def _label(labels: Labels, key: str, value: Any) -> str:
    return f"h = {value}" if key == "horizon" else labels.get(key, {}).get(value, str(value))


def _decimals(rows: pd.DataFrame) -> int:
    """Enough to show the usual standard error to about two digits; below 0, to round off."""
    errors, values = rows["se"][rows["se"] > 0], rows["value"].dropna().abs()
    if len(errors):
        return int(min(-np.floor(np.log10(errors.median() / 4)), 4))
    if (values % 1 == 0).all():
        return 0
    return int(np.clip(2 - np.floor(np.log10(values[values > 0].median())), 0, 4))


def _number(value: float, decimals: int) -> str:
    return f"{round(value, decimals):z,.{max(decimals, 0)}f}"


def _figure(row: dict[str, Any] | None, decimals: dict[str, int], footnotes: Footnotes) -> Cell:
    if row is None:
        return Cell()
    mark, digits = footnotes.mark(row["note"]), decimals[row["metric"]]
    if pd.isna(row["value"]):
        return Cell(_EMPTY, mark=mark)
    if row["metric"] == "birth_year":  # a year takes no thousands separator
        return Cell(f"{row['value']:.1f}", mark=mark)
    se = "" if pd.isna(row["se"]) else _number(row["se"], digits)
    return Cell(_number(row["value"], digits), se, mark)


def _quoted(value: float) -> Cell:
    """With the digits that its source gives."""
    return Cell("" if pd.isna(value) else f"{round(value, 4):,.10g}")


def _text(row: pd.Series, name: str, decimals: dict[str, int]) -> Cell:
    if name != "interval":
        return Cell(re.sub(r"-(?=\d)", "\u2212", row[name]))
    ends = row[["low", "high"]].dropna()
    return Cell(
        " to ".join(_number(end, decimals[row["metric"]]) for end in ends).replace("-", "\u2212")
    )
