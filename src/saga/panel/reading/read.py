"""Reading a panel file of any supported format."""

import lzma
import zlib
from collections.abc import Callable, Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

import pyarrow as pa

from saga.config import PanelConfig
from saga.errors import Doubt, SagaError
from saga.files import reason
from saga.panel.data import Panel
from saga.panel.reading.build import assemble
from saga.panel.reading.formats.delimited import open_delimited
from saga.panel.reading.formats.parquet import FEATHER, PARQUET, open_columnar, open_folder
from saga.panel.reading.formats.rframes import open_r
from saga.panel.reading.formats.sheets import open_workbook
from saga.panel.reading.formats.source import UNPACKERS, Source
from saga.panel.reading.formats.statistical import READERS, open_statistical
from saga.panel.reading.table import Table

_OPENERS: dict[str, Callable[[Source, PanelConfig], Table]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".txt"), open_delimited),
    **dict.fromkeys(PARQUET + FEATHER, open_columnar),
    **dict.fromkeys(READERS, open_statistical),
    **dict.fromkeys((".rds", ".rda", ".rdata"), open_r),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), open_workbook),
}
_PACKED = (*UNPACKERS, ".zip")


def read_panel(path: str | Path, config: PanelConfig) -> Panel:
    """Read a long or wide panel. Every error names the file."""
    with errors_naming(path, config):
        return assemble(open_table(Path(path), config), config).panel


def open_table(path: Path, config: PanelConfig) -> Table:
    if path.is_dir():
        return open_folder(path, config, _holds_data)
    path.open("rb").close()  # not every reader says that a file is absent or locked
    source = Source.of(path, tuple(_OPENERS))
    if source.suffix not in _OPENERS:
        raise SagaError(
            f"unknown file type; use one of {', '.join(_OPENERS)}, "
            f"as it is or packed as {', '.join(_PACKED)}"
        )
    return _OPENERS[source.suffix](source, config)


def _holds_data(file: Path) -> bool:
    """Text files beside the parts of a Parquet folder are notes."""
    return file.suffix.lower() in {*_OPENERS, *_PACKED} - {".txt"}


@contextmanager
def errors_naming(path: str | Path, config: PanelConfig) -> Iterator[None]:
    """Turn whatever goes wrong with this file into one message that starts with its name."""
    try:
        yield
    except Doubt as error:
        raise Doubt(f"{path}: {error}", error.options) from error
    except (EOFError, BadZipFile, lzma.LZMAError, zlib.error, ZstdError) as error:
        raise SagaError(f"{path}: cannot be unpacked, and may be cut short: {error}") from error
    except (SagaError, OSError, MemoryError, UnicodeError, pa.ArrowException) as error:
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
