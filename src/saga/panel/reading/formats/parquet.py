"""Parquet and Feather files and Parquet folders, read a few columns at a time."""

import io
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from itertools import batched
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.reading.formats.source import Source
from saga.panel.reading.table import ColumnAt, Table
from saga.progress import log

PARQUET = (".parquet", ".pq", ".parq")
FEATHER = (".feather", ".arrow", ".ipc")
_PASSES = 16  # over a file of many columns; each pass goes through the whole schema
_CELLS_AT_ONCE = 20_000_000


def open_columnar(source: Source, config: PanelConfig) -> Table:
    file = source.whole()
    kind = ds.ParquetFileFormat() if source.suffix in PARQUET else ds.IpcFileFormat()
    if isinstance(file, io.BytesIO):
        fragment = kind.make_fragment(pa.py_buffer(file.getvalue()))
        return _table(ds.FileSystemDataset([fragment], fragment.physical_schema, kind))
    return _table(ds.dataset(file, format=kind))


def open_folder(path: Path, config: PanelConfig, holds_data: Callable[[Path], bool]) -> Table:
    files = _parts(path, holds_data)
    # Keys such as county=01 are read as text, to keep their leading zeros.
    folders = [part for file in files for part in file.relative_to(path).parent.parts]
    keys = dict.fromkeys(part.split("=")[0] for part in folders if "=" in part)
    types: dict[str, list[pa.DataType]] = defaultdict(list)
    for file in files:
        for field in ds.dataset(file, format="parquet").schema:
            # Each file builds its dictionaries in its own way.
            plain = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            types[field.name].append(plain)
    for name in config.needed:
        if name in types and (absent := len(files) - len(types[name])):
            log.warning(
                "%s: %d files lack '%s', which is missing in their rows", path, absent, name
            )
    stored = [(name, shared) for name in types if (shared := _shared(types[name])) is not None]
    partitions = pa.schema([(key, pa.string()) for key in keys if key not in types])
    dataset = ds.dataset(
        [file.as_posix() for file in files],
        pa.schema([*stored, *partitions]),
        format="parquet",
        partitioning=ds.partitioning(partitions, flavor="hive"),
        partition_base_dir=path.as_posix(),
    )
    return _table(dataset)


def _parts(path: Path, holds_data: Callable[[Path], bool]) -> list[Path]:
    """Every Parquet file, whatever its name. Rows in another format are not passed over."""
    files, others = [], []
    for file in sorted(_walk(path)):
        name = file.relative_to(path)
        named = file.suffix.lower() in PARQUET
        # Spark and its kin keep their bookkeeping and unfinished parts under such names.
        if any(part[0] in "._" and "=" not in part for part in name.parts):
            others += [str(name)] * named
        elif named or _starts_as_parquet(file):
            files.append(file)
        elif holds_data(file):
            raise SagaError(
                f"'{name}' is not Parquet; convert it, or move it out if it is no part of the panel"
            )
        else:
            others.append(str(name))
    if not files:
        raise SagaError("the folder holds no Parquet file")
    if others:
        log.warning("%s: %d files are not read, such as %s", path, len(others), others[:5])
    return files


def _walk(path: Path) -> list[Path]:
    def fail(error: OSError) -> None:
        raise error  # a locked subfolder would otherwise be skipped

    walk = path.walk(on_error=fail, follow_symlinks=True)
    return [folder / name for folder, _, names in walk for name in names]


def _starts_as_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def _shared(types: list[pa.DataType]) -> pa.DataType | None:
    """A type that holds a column of every file: text if need be, and none for clashing lists."""
    schemas = [pa.schema([("column", one)]) for one in dict.fromkeys(types)]
    with suppress(pa.ArrowException):
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    return None if any(map(pa.types.is_nested, types)) else pa.large_string()


def _table(dataset: ds.Dataset) -> Table:
    names, height = dataset.schema.names, dataset.count_rows()

    @lru_cache(maxsize=1)
    def read_batch(positions: tuple[int, ...]) -> pa.Table:
        return dataset.to_table(columns=[names[position] for position in positions])

    def load(positions: list[int]) -> ColumnAt:
        size = min(len(positions) // _PASSES, _CELLS_AT_ONCE // max(height, 1))
        if size <= 1:  # nothing is kept, so that a register is never held twice
            return lambda position: _to_pandas(read_batch.__wrapped__((position,)).column(0))
        batches = {k: batch for batch in batched(positions, size, strict=False) for k in batch}
        return lambda k: _to_pandas(read_batch(batches[k]).column(batches[k].index(k)))

    return Table(names, height, load)


def _to_pandas(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        whole, column = not column.type.scale, column.cast(pa.string())
        with suppress(pa.ArrowInvalid):  # ids beyond 64 bits stay text
            column = column.cast(pa.int64() if whole else pa.float64())
    if pa.types.is_integer(column.type) and column.null_count:
        return pd.Series(pd.arrays.ArrowExtensionArray(column))  # floats would round large ids
    return column.to_pandas(date_as_object=False)
