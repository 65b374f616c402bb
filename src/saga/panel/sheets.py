"""CSV files and workbooks, whose header may sit below a title."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from saga.config.panel import PanelConfig, plain_name
from saga.errors import SagaError
from saga.panel.layout import split_year
from saga.panel.table import ColumnAt, Table, limit_rows

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 50
_LEAST_COLUMNS = 3  # a person, a birth year and one year's earnings


def open_csv(path: Path, config: PanelConfig) -> Table:
    """Every cell as text, so that no chunk of a large file decides a column's type."""
    with io.TextIOWrapper(pa.input_stream(path), config.encoding) as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, _HEADER_SEARCH_LINES)]
    if not any(line.strip() for line in lines):
        raise SagaError("the file is empty")
    if any("\0" in line for line in lines):
        raise UnicodeError
    row, separator, names = max(
        (
            (
                row,
                separator,
                next(csv.reader([line], delimiter=separator, skipinitialspace=True), []),
            )
            for row, line in enumerate(lines)
            for separator in _SEPARATORS
        ),
        key=lambda found: _header_score(found[2], config),
    )

    def load(positions: list[int]) -> ColumnAt:
        keys = [str(position) for position in range(len(names))]
        wanted = [keys[position] for position in positions]
        table = arrow_csv.read_csv(
            path,
            arrow_csv.ReadOptions(skip_rows=row + 1, column_names=keys, encoding=config.encoding),
            arrow_csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                invalid_row_handler=lambda bad: (
                    "error" if bad.text.strip(f" \t\x1a{separator}") else "skip"
                ),
            ),
            arrow_csv.ConvertOptions(
                include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
            ),
        )
        return lambda position: table[keys[position]].to_pandas()

    marks = "." if separator == "," else ".,"
    height = _lines_below(path, row)
    return Table([name.strip() for name in names], height, load, typed=False, decimal_marks=marks)


def _lines_below(path: Path, header: int) -> int:
    """Counted in a stream, so that a file with too many rows is refused before it fills memory."""
    count = -header - 1
    with pa.input_stream(path) as file:
        while chunk := file.read(2**24):
            count += chunk.count(b"\n")
            limit_rows(count)
    return max(count, 0)


def open_workbook(path: Path, config: PanelConfig) -> Table:
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheet = book.get_sheet_by_name(_choose_sheet(book, config), load_merged_cells=False)
            lines = sheet.to_python(preserve_errors=True, empty_as_none=True)
    except CalamineError as error:
        raise SagaError(f"cannot be read as a workbook: {error}") from error
    if not lines:
        raise SagaError(f"sheet '{sheet.name}' is empty")
    row, names = _header(lines, config)

    def column_at(position: int) -> pd.Series:
        column = (line[position] for line in lines[row + 1 :])
        return pd.Series([cell.value if isinstance(cell, CellError) else cell for cell in column])

    return Table(names, len(lines) - row - 1, lambda _: column_at, typed=False, decimal_marks=".,")


def _choose_sheet(book: CalamineWorkbook, config: PanelConfig) -> str:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if config.sheet is not None:
        by_key = {str(k): name for k, name in enumerate(names, start=1)}
        by_key |= {plain_name(name): name for name in names}
        if plain_name(config.sheet) not in by_key:
            raise SagaError(f"no sheet '{config.sheet}'; set panel.sheet to one of {names}")
        return by_key[plain_name(config.sheet)]
    if len(names) == 1:
        return names[0]
    scores = {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        lines = sheet.to_python(nrows=_HEADER_SEARCH_LINES)
        scores[name] = _header_score(_header(lines, config)[1], config) if lines else (0, 0)
    most = max((expected for expected, _ in scores.values()), default=0)
    fitting = [name for name in names if scores[name] >= (most, _LEAST_COLUMNS)]
    if len(fitting) != 1:
        raise SagaError(f"set panel.sheet to the sheet with the panel, one of {fitting or names}")
    return fitting[0]


def _header(lines: Sequence[Sequence[object]], config: PanelConfig) -> tuple[int, list[str]]:
    texts = (
        ["" if cell is None else str(cell).strip().removesuffix(".0") for cell in line]
        for line in lines[:_HEADER_SEARCH_LINES]
    )
    return max(enumerate(texts), key=lambda found: _header_score(found[1], config))


def _header_score(cells: list[str], config: PanelConfig) -> tuple[int, int]:
    """How many cells are expected names, and how many could be names at all."""
    names = {plain_name(cell) for cell in cells}
    expected = len(names & {plain_name(name) for name in config.needed})
    worded = sum(bool(re.search(r"[^\W\d]", name) or split_year(name)) for name in names)
    return expected if expected > 1 else 0, worded  # a title can hold one name by chance
