"""Reading a panel file of any supported format."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.files import reason
from saga.panel import parquet
from saga.panel.build import assemble
from saga.panel.data import Panel
from saga.panel.sheets import open_csv, open_workbook
from saga.panel.statistical import open_statistical
from saga.panel.table import Table

MAX_BYTES = 50 * 10**9  # of a format that is read in one piece

_OPENERS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt", ".csv.gz"), open_csv),
    **dict.fromkeys(parquet.SUFFIXES, parquet.open_parquet),
    **dict.fromkeys((".dta", ".sas7bdat", ".xpt", ".sav", ".zsav"), open_statistical),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), open_workbook),
}


def read_panel(path: str | Path, config: PanelConfig) -> Panel:
    """Read a long or wide panel. Every error names the file."""
    with errors_naming(path, config):
        return assemble(open_table(Path(path), config), config).panel


def open_table(path: Path, config: PanelConfig) -> Table:
    if path.is_dir():
        return parquet.open_parquet(path, config)
    path.open("rb").close()  # not every reader says that a file is absent or locked
    opener = next((f for end, f in _OPENERS.items() if path.name.lower().endswith(end)), None)
    if opener is None:
        raise SagaError(f"unknown file type; use one of {', '.join(_OPENERS)}")
    if opener is not parquet.open_parquet and path.stat().st_size > MAX_BYTES:
        raise SagaError(f"the file exceeds {MAX_BYTES / 1e9:g} GB; convert it to Parquet")
    return opener(path, config)


@contextmanager
def errors_naming(path: str | Path, config: PanelConfig) -> Iterator[None]:
    """Turn whatever goes wrong with this file into one message that starts with its name."""
    try:
        yield
    except (SagaError, OSError, MemoryError, UnicodeError, csv.Error, pa.ArrowException) as error:
        # Memory can as well run out on the stack of one of Arrow's threads.
        if isinstance(error, MemoryError) or "Failed to launch worker thread" in str(error):
            raise SagaError(
                f"{path}: does not fit in memory; use a sample of the people, or fewer columns"
            ) from error
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            raise SagaError(
                f"{path}: not {config.encoding} text; "
                "set panel.encoding, for example to cp1252 or utf-16"
            ) from error
        raise SagaError(f"{path}: {reason(error)}") from error
