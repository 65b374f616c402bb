"""Tables as one Excel workbook."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from saga.report.grids import decimals

_ROWS = 1_000_000  # a sheet holds little more
_WIDTHS = 12, 100  # of a column, in characters: the least and the most


def write_workbook(
    path: Path, tables: Mapping[str, pd.DataFrame], assumptions: Mapping[str, str]
) -> None:
    """A sheet for each long table, and one of assumptions. Cells keep every digit."""
    book = Workbook(write_only=True)
    facts = pd.DataFrame(assumptions.items(), columns=["assumption", "value"])
    for name, table in {**tables, "assumptions": facts}.items():
        for part, start in enumerate(range(0, max(len(table), 1), _ROWS), 1):
            sheet = book.create_sheet(f"{name} {part}" if start else name)
            _fill(sheet, table.iloc[start : start + _ROWS])
    book.save(path)


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    for position, (name, values) in enumerate(table.items(), 1):
        texts = [name, *(x for x in values.unique() if isinstance(x, str))]
        width = min(max(_WIDTHS[0], *map(len, texts)), _WIDTHS[1]) + 3
        sheet.column_dimensions[get_column_letter(position)].width = width
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(table.shape[1])}{len(table) + 1}"
    header = [_cell(sheet, name) for name in table]
    for cell in header:
        cell.font = Font(name="Calibri", size=11, bold=True)
    sheet.append(header)
    digits = decimals(table)
    for row in table.to_dict("records"):
        places = digits.get(row.get("metric"), 2)
        sheet.append(
            [None if pd.isna(x) or x == "" else _cell(sheet, x, places) for x in row.values()]
        )


def _cell(sheet: Any, value: object, places: int = 0) -> Any:
    if isinstance(value, str):
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        cell.data_type, cell.number_format = "s", "@"  # never a formula, even once it is edited
    else:
        cell = WriteOnlyCell(sheet, value)
        if isinstance(value, float):
            cell.number_format = f"#,##0.{'0' * places}".rstrip(".")
    return cell
