"""Parquet files and folders, read one column at a time."""

from contextlib import suppress
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.table import Table
from saga.progress import log

SUFFIXES = (".parquet", ".pq")


def open_parquet(path: Path, config: PanelConfig) -> Table:
    dataset = _folder(path, config) if path.is_dir() else ds.dataset(path, format="parquet")
    names = dataset.schema.names

    def column_at(position: int) -> pd.Series:
        return _to_pandas(dataset.to_table(columns=[names[position]]).column(0))

    return Table(names, dataset.count_rows(), lambda _: column_at)


def _folder(path: Path, config: PanelConfig) -> ds.Dataset:
    listed = ds.dataset(path, format="parquet", schema=pa.schema([])).files
    files = [file for file in listed if file.lower().endswith(SUFFIXES)] or [
        file for file in listed if not Path(file).suffix
    ]
    if not files:
        raise SagaError("the folder holds no Parquet file")
    # Keys such as county=01 are read as text, to keep their leading zeros.
    folders = [part for file in files for part in Path(file).parent.parts[len(path.parts) :]]
    keys = dict.fromkeys(part.split("=")[0] for part in folders if "=" in part)
    schemas = [_plain(ds.dataset(file, format="parquet").schema) for file in files]
    stored = pa.unify_schemas(schemas, promote_options="permissive")
    for name in config.needed:
        if 0 < (absent := sum(name not in schema.names for schema in schemas)) < len(files):
            log.warning(
                "%s: %d files lack '%s', which is missing in their rows", path, absent, name
            )
    partitions = pa.schema([(key, pa.string()) for key in keys if key not in stored.names])
    return ds.dataset(
        files,
        pa.schema([*stored, *partitions]),
        format="parquet",
        partitioning=ds.partitioning(partitions, flavor="hive"),
        partition_base_dir=path.as_posix(),
    )


def _plain(schema: pa.Schema) -> pa.Schema:
    """Without dictionaries, which each file of a folder builds in its own way."""
    return pa.schema(
        (field.name, field.type.value_type if pa.types.is_dictionary(field.type) else field.type)
        for field in schema
    )


def _to_pandas(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        whole, column = not column.type.scale, column.cast(pa.string())
        with suppress(pa.ArrowInvalid):  # ids beyond 64 bits stay text
            column = column.cast(pa.int64() if whole else pa.float64())
    if pa.types.is_integer(column.type) and column.null_count:
        return pd.Series(pd.arrays.ArrowExtensionArray(column))  # floats would round large ids
    return column.to_pandas(date_as_object=False)
