"""Reading a panel file into a frame."""

import csv
from itertools import islice
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
from pyarrow import csv as arrow_csv

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.build import build_panel, needed_columns, plain_name
from saga.panel.data import Panel

_SEPARATORS = ",;\t|"
_HEADER_SEARCH_LINES = 50


def read_panel(path: str | Path, config: PanelConfig) -> Panel:
    """Read a long CSV or Parquet panel. Every error names the file."""
    path = Path(path)
    if not path.exists():
        raise SagaError(f"{path}: no such file")
    try:
        if path.is_dir() or path.suffix.lower() in {".parquet", ".pq"}:
            return build_panel(_read_parquet(path, config), config)
        if path.suffix.lower() not in {".csv", ".tsv", ".txt"}:
            raise SagaError("unknown file type; use .csv, .tsv, .txt or .parquet")
        frame, separator = _read_csv(path, config)
        return build_panel(frame, config, comma_may_be_decimal=separator != ",")
    except (UnicodeError, LookupError) as error:
        raise SagaError(_encoding_message(path, config)) from error
    except (SagaError, OSError, csv.Error, pa.ArrowException) as error:
        if "invalid UTF8" in str(error):
            raise SagaError(_encoding_message(path, config)) from error
        raise SagaError(f"{path}: {error}") from error


def _encoding_message(path: Path, config: PanelConfig) -> str:
    return (
        f"{path}: not {config.encoding} text; set panel.encoding, for example to cp1252 or utf-16"
    )


def _wanted(names: list[str], config: PanelConfig) -> list[str]:
    """The columns worth loading; all of them if one is absent, so that the error can list them."""
    needed = {plain_name(name) for name in needed_columns(config)}
    found = [name for name in names if plain_name(name) in needed]
    return found if needed <= {plain_name(name) for name in found} else names


def _read_parquet(path: Path, config: PanelConfig) -> pd.DataFrame:
    dataset = ds.dataset(path, format="parquet", partitioning="hive")
    table = dataset.to_table(columns=_wanted(dataset.schema.names, config))
    return table.to_pandas(
        ignore_metadata=True,
        self_destruct=True,
        split_blocks=True,
        integer_object_nulls=True,  # as floats, large ids would lose digits
    )


def _read_csv(path: Path, config: PanelConfig) -> tuple[pd.DataFrame, str]:
    """All cells as text, below the line that holds the most of the expected column names."""
    with path.open(encoding=config.encoding) as file:
        lines = [line.lstrip("\ufeff") for line in islice(file, _HEADER_SEARCH_LINES)]
    if not any(line.strip() for line in lines):
        raise SagaError("the file is empty")
    needed = {plain_name(name) for name in needed_columns(config)}
    row, separator, names = max(
        (
            (row, separator, next(csv.reader([line], delimiter=separator), []))
            for row, line in enumerate(lines)
            for separator in _SEPARATORS
        ),
        key=lambda found: (len(needed & set(map(plain_name, found[2]))), len(found[2])),
    )
    wanted = _wanted(names, config)
    table = arrow_csv.read_csv(
        path,
        arrow_csv.ReadOptions(skip_rows=row + 1, column_names=names, encoding=config.encoding),
        arrow_csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "error" if row.text.strip(f" {separator}") else "skip",
        ),
        arrow_csv.ConvertOptions(
            include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
        ),
    )
    return table.to_pandas(), separator
