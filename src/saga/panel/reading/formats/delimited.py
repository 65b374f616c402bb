"""CSV files and their kin. Every line is accounted for, so that no row can vanish."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice, product
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.reading.formats.header import SEARCH_LINES, column_name, header_score
from saga.panel.reading.formats.source import CHUNK, Source
from saga.panel.reading.table import ColumnAt, Table, limit_rows

_SEPARATORS = ",;\t|"
_BLOCK = 2**22  # characters that are parsed at a time
_BLANK = " \t\n\x00\x1a"  # exports pad with NUL, and DOS ends a file with Ctrl-Z


@dataclass(frozen=True)
class _Shape:
    separator: str
    names: list[str]  # up to the last cell of the header that has one
    above: int  # lines down to the end of the header
    width: int  # cells in a usual row
    spare: int  # of these, the empty ones that trailing separators add


def open_delimited(source: Source, config: PanelConfig) -> Table:
    """Every cell as text, so that no chunk of a large file decides a column's type."""
    lines = _count_lines(source)
    with _text(source, config) as file:
        shape = _shape([line.lstrip("\ufeff") for line in islice(file, 2 * SEARCH_LINES)], config)

    def load(positions: list[int]) -> ColumnAt:
        with _text(source, config) as file:
            table = _read(file, shape, positions)
        return lambda position: table[str(position)].to_pandas()

    marks = "." if shape.separator == "," else ".,"
    return Table(shape.names, max(lines - shape.above, 0), load, typed=False, decimal_marks=marks)


def _count_lines(source: Source) -> int:
    """In a stream, so that a file past the limits is refused before it fills memory."""
    count = 0
    for chunk in source.chunks():
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        if not ends and len(chunk) == CHUNK:
            raise SagaError(f"line {count + 1:,} exceeds the limit of 1 MB; is this a text file?")
        count += ends
        limit_rows(count - 2 * SEARCH_LINES)
    return count


@contextmanager
def _text(source: Source, config: PanelConfig) -> Iterator[TextIO]:
    # Bytes of another encoding pass, and are an error only in a column that is read.
    with source.open() as file:
        yield io.TextIOWrapper(file, config.encoding, errors="surrogateescape")


def _shape(lines: list[str], config: PanelConfig) -> _Shape:
    if not any(line.strip() for line in lines):
        raise SagaError("the file is empty")
    if "\0" in lines[0]:
        raise UnicodeError

    def score(start: tuple[int, str]) -> tuple[int, int]:
        with suppress(csv.Error):
            reader = csv.reader(lines[start[0] :], delimiter=start[1], skipinitialspace=True)
            return header_score(next(reader, []), config)
        return 0, 0

    top, separator = max(product(range(SEARCH_LINES), _SEPARATORS), key=score)
    (above, header), *below = _records(lines[top:], separator, top)
    "".join(header).encode()  # fails on a name in another encoding
    rows = [cells for _, cells in below if any(cells)]
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(header)
    usual = [cells for cells in rows if len(cells) == width]
    if (
        width == len(header) + 1
        and any(cells[-1] for cells in usual)
        and len({cells[0] for cells in usual}) == len(usual) == len(rows)
    ):
        header = ["", *header]  # R writes a row's name first, and gives that column no header
    names = [column_name(cell) for cell in header]
    while len(names) > 1 and not names[-1]:
        names.pop()
    width = max(width, len(names))
    return _Shape(separator, names, above, width, spare=max(width - len(header), 0))


def _records(
    lines: Iterable[str], separator: str, above: int, columns: int = 0
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row, with the number of its last line. A cell may span lines, but not
    lines that would be rows without its quotes. `columns` is 0 if the header comes first."""
    taken: list[str] = []

    def take(line: str) -> str:
        taken.append(line)
        return line

    def stray_quote() -> SagaError:
        return SagaError(
            f'line {above + 1:,} opens a quote (") that runs over the rows below it; '
            "close the quote or remove it"
        )

    try:
        for cells in csv.reader(map(take, lines), delimiter=separator, skipinitialspace=True):
            columns = columns or sum(map(bool, cells))
            if len(taken) > 1:
                full = [line for line in taken if line.count(separator) >= columns - 1]
                if any(re.search(r"\d", line) for line in full[1:]):
                    raise stray_quote()
            above += len(taken)
            taken.clear()
            yield above, cells
    except csv.Error as error:
        if len(taken) > 1:
            raise stray_quote() from error
        raise SagaError(f"line {above + 1:,}: {error}") from error


def _read(file: TextIO, shape: _Shape, positions: list[int]) -> pa.Table:
    last = len(shape.names) - 1
    wanted = sorted({0, last, *positions})
    above = len(list(islice(file, shape.above)))
    blocks = [_parse("", shape, wanted)]
    widths: dict[int, int] = {}  # the first line with each number of cells
    while text := file.read(_BLOCK) + file.readline():
        text = text if text.endswith("\n") else text + "\n"
        end = above + text.count("\n")
        block = _parse_regular(text, end - above, shape, wanted)
        if block is None:
            tidy = io.StringIO()
            writer = csv.writer(tidy, delimiter=shape.separator)
            lines = chain(io.StringIO(text), file)  # the last cell may run past the block
            for line, cells in _records(lines, shape.separator, above, len(shape.names)):
                if "".join(cells).strip(_BLANK):
                    widths.setdefault(len(cells), line)
                    writer.writerow(_fitted(cells, line, shape))
                if line >= end:
                    break
            block, end = _parse(tidy.getvalue(), shape, wanted), line
        elif block["0"].null_count < len(block):
            widths.setdefault(shape.width, above + 1)
        blocks.append(block)
        above = end
    table = pa.concat_tables(blocks)
    # Where the last cell can be empty, a separator inside a cell looks like a trailing one.
    if len(widths) > 1 and table.filter(pc.is_valid(table["0"]))[str(last)].null_count:
        width = next(width for width in widths if width != shape.width)
        raise _misfit(width, widths[width], shape)
    return table


def _parse_regular(text: str, lines: int, shape: _Shape, wanted: list[int]) -> pa.Table | None:
    """Arrow is much faster than `_records`, but right only if each line is one usual row."""
    if "\0" in text or (' "' in text and re.search(f'[{shape.separator}\n] +"', "\n" + text)):
        return None
    if shape.spare and text.count(shape.separator * shape.spare + "\n") < lines:
        return None
    with suppress(pa.ArrowInvalid):
        block = _parse(text, shape, wanted)
        if len(block) == lines:
            return block
    return None


def _parse(text: str, shape: _Shape, wanted: list[int]) -> pa.Table:
    """Empty cells are null. A quote that is open at the end costs the result a row."""
    data = (text + shape.separator * (shape.width - 1) + "\n").encode(errors="surrogateescape")
    return arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(column_names=list(map(str, range(shape.width))), block_size=CHUNK),
        arrow_csv.ParseOptions(
            delimiter=shape.separator, newlines_in_values=True, ignore_empty_lines=False
        ),
        arrow_csv.ConvertOptions(
            include_columns=list(map(str, wanted)),
            default_column_type=pa.string(),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )[:-1]


def _fitted(cells: list[str], line: int, shape: _Shape) -> list[str]:
    """A row with as many trailing separators as is usual."""
    cells = [cell.rstrip(_BLANK) for cell in cells]
    filled = shape.width - shape.spare if len(cells) == shape.width else len(shape.names)
    if len(cells) < filled or any(cells[filled:]):
        raise _misfit(len(cells), line, shape)
    return cells[:filled] + [""] * (shape.width - filled)


def _misfit(width: int, line: int, shape: _Shape) -> SagaError:
    expected = len(shape.names) if width == shape.width else shape.width
    return SagaError(
        f"line {line:,} does not fit the table. Expected {expected} columns, got {width}; "
        f"put cells that hold {shape.separator!r} in quotes, close each quote, and remove notes"
    )
