"""Workbooks, whose header may sit below a title."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum
lazy import openpyxl

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.reading.formats.header import (
    SEARCH_LINES,
    choose_table,
    column_name,
    header_score,
    is_needed,
)
from saga.panel.reading.formats.source import CHUNK, Source, limit_size
from saga.panel.reading.table import Table

_NO_VALUE = "a formula with no saved value"
# What programs that do not calculate write after a formula: no value, an empty one, or 0.
_DOUBTFUL_FORMULA = re.compile(rb"(?:f>|f [^<>]*/>)\s*<(?:/(?:\w+:)?c>|(?:\w+:)?v ?(?:/>|>0?<))")


def open_workbook(source: Source, config: PanelConfig) -> Table:
    file = source.whole()
    doubtful = is_zipfile(file) and _scan(file)
    try:
        with CalamineWorkbook.from_object(file) as book:
            sheet = book.get_sheet_by_name(_choose_sheet(book, config), load_merged_cells=False)
            lines: list[list[Any]] = sheet.to_python(
                skip_empty_area=False, preserve_errors=True, empty_as_none=True
            )
    except CalamineError as error:
        raise SagaError(f"cannot be read as a workbook: {error}") from error
    if not sheet.start:
        raise SagaError(f"sheet '{sheet.name}' is empty")
    uncalculated = _uncalculated(file, sheet.name, lines) if doubtful else []
    for cell in uncalculated:
        lines += [[] for _ in range(cell.row - len(lines))]
        line = lines[cell.row - 1]
        line += [None] * (cell.column - len(line))
        line[cell.column - 1] = _NO_VALUE
    row, names = _header(lines[sheet.start[0] :], config)
    header = sheet.start[0] + row + 1
    for cell in uncalculated:
        name = names[cell.column - 1] if cell.column <= len(names) else ""
        if cell.row == header or (cell.row > header and is_needed(name, config)):
            raise SagaError(
                f"sheet '{sheet.name}', cell {cell.coordinate} is {_NO_VALUE}; "
                "open the workbook in a spreadsheet program, recalculate it and save it"
            )

    def column_at(position: int) -> pd.Series:
        column = (line[position] if position < len(line) else None for line in lines[header:])
        return pd.Series([cell.value if isinstance(cell, CellError) else cell for cell in column])

    return Table(names, len(lines) - header, lambda _: column_at, typed=False, decimal_marks=".,")


def _scan(file: Path | io.BytesIO) -> bool:
    """Apply the limits on size, and say if a formula may lack its value."""
    doubtful = False
    with ZipFile(file) as archive:
        parts = archive.infolist()
        limit_size(sum(x.file_size for x in parts), sum(x.compress_size for x in parts))
        for part in parts:
            if re.search(r"worksheets/[^/]+\.xml$", part.filename):
                with archive.open(part) as xml:
                    chunk = b""
                    while not doubtful and (more := xml.read(CHUNK)):
                        chunk = chunk[-200:] + more
                        doubtful = bool(_DOUBTFUL_FORMULA.search(chunk))
    if isinstance(file, io.BytesIO):
        file.seek(0)
    return doubtful


def _uncalculated(file: Path | io.BytesIO, name: str, lines: list[list[Any]]) -> list[Any]:
    """Calamine shows no formulas, and openpyxl is too slow to read every workbook with."""
    book = openpyxl.load_workbook(file, read_only=True)
    sheet = book[name]
    sheet.reset_dimensions()  # the stated ones can be too small
    formulas = [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    book.close()

    def value(cell: Any) -> object:
        line = lines[cell.row - 1] if cell.row <= len(lines) else []
        return line[cell.column - 1] if cell.column <= len(line) else None

    # XlsxWriter saves 0 for every formula, and asks the next program to calculate them.
    with ZipFile(file) as archive:
        stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    if stale and not any(map(value, formulas)):
        return formulas
    return [cell for cell in formulas if value(cell) is None]


def _choose_sheet(book: CalamineWorkbook, config: PanelConfig) -> str:
    def header_of(name: str) -> list[str]:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return _header(sheet.to_python(nrows=SEARCH_LINES) or [[]], config)[1]

    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    return choose_table(names, header_of, config, "sheet")


def _header(lines: Sequence[Sequence[object]], config: PanelConfig) -> tuple[int, list[str]]:
    texts = (
        ["" if cell is None else column_name(str(cell)).removesuffix(".0") for cell in line]
        for line in lines[:SEARCH_LINES]
    )
    return max(enumerate(texts), key=lambda found: header_score(found[1], config))
