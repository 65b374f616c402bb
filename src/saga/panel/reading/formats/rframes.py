"""Data frames in R's own files. Nothing in them is run."""

import io
import warnings
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd
lazy import rdata

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.reading.formats.dates import to_dates
from saga.panel.reading.formats.header import choose_table, is_needed
from saga.panel.reading.formats.source import UNPACKERS, Source
from saga.panel.reading.table import Table

# R compresses its files without saying so in their names.
_MAGIC = {b"\x1f\x8b": ".gz", b"BZh": ".bz2", b"\xfd7zXZ": ".xz", b"\x28\xb5\x2f\xfd": ".zst"}
_DAY = 86_400


@dataclass(frozen=True)
class _Frame:
    columns: dict[str, Any]


@dataclass(frozen=True)
class _Labelled:
    """A column that the haven package took from Stata or SPSS."""

    codes: pd.Series
    labels: dict[object, str]


def open_r(source: Source, config: PanelConfig) -> Table:
    held = _parse(_unpacked(source), config)
    objects = held if isinstance(held, dict) else {source.path.stem: held}
    frames = {str(name): x.columns for name, x in objects.items() if isinstance(x, _Frame)}
    if not frames:
        raise SagaError("holds no data frame")
    frame = frames[choose_table(list(frames), lambda x: list(frames[x]), config, "data frame")]
    # Lists, matrices and frames within the frame are no columns of a panel.
    plain = {str(name): x for name, x in frame.items() if _is_column(x)}
    names, columns = list(plain), list(plain.values())
    labels = {k: x.labels for k, x in enumerate(columns) if isinstance(x, _Labelled)}

    def column_at(position: int) -> pd.Series:
        column = columns[position]
        return column.codes if isinstance(column, _Labelled) else _series(column)

    for position, name in enumerate(names):
        if is_needed(name, config) and _undecoded(column_at(position)):
            raise UnicodeError
    return Table(names, len(column_at(0)) if names else 0, lambda _: column_at, value_labels=labels)


def _unpacked(source: Source) -> bytes:
    with source.open() as file:
        start = file.read(8)
    packing = next((end for magic, end in _MAGIC.items() if start.startswith(magic)), None)
    if packing:
        outer = source.unpack
        source = replace(source, unpack=lambda file: UNPACKERS[packing](outer(file).__enter__()))
    data = b"".join(source.chunks())
    if data.startswith(tuple(_MAGIC)):  # the parser would unpack it without a limit
        raise SagaError("is compressed twice; unpack it")
    return data


def _parse(data: bytes, config: PanelConfig) -> object:
    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "data.frame": lambda columns, _: _Frame(dict(columns)),
        "Date": lambda days, _: to_dates(_series(days), "1970-01-01", "s", _DAY),
        "POSIXct": _times,
        "integer64": _long_integers,
        "haven_labelled": _labelled,
    }
    try:
        with warnings.catch_warnings(action="ignore"):  # about classes such as tibbles
            parsed = rdata.parser.parse_file(io.BytesIO(data))
            stated = parsed.extra.encoding if config.encoding == "utf-8" else None
            return rdata.conversion.convert(
                parsed, classes, default_encoding=stated or config.encoding
            )
    except MemoryError:
        raise
    except Exception as error:  # the parser has no error class of its own
        raise SagaError(f"cannot be read as an R file: {error}") from error


def _is_column(value: object) -> bool:
    return isinstance(value, _Labelled) or getattr(value, "ndim", 0) == 1


def _series(values: Any) -> pd.Series:
    if np.ma.isMaskedArray(values):
        return pd.Series(values.data).convert_dtypes().mask(np.ma.getmaskarray(values))
    return pd.Series(values if isinstance(values, pd.Series | pd.Categorical) else np.array(values))


def _undecoded(column: pd.Series) -> bool:
    """The parser hands over text that it cannot decode as bytes."""
    return column.dtype.kind in "OS" and any(isinstance(x, bytes) for x in column.unique())


def _times(values: Any, attributes: Any) -> pd.Series:
    """In the zone they were written in, where New Year's midnight is still the new year."""
    seconds, zone = _series(values), str(attributes.get("tzone", [""])[0])
    zone = zone if zone in available_timezones() else ""
    if not zone and not (seconds.dropna() % 1800).any():
        seconds = np.ceil(seconds / _DAY - 0.5) * _DAY  # the midnights of an unstated zone
    times = to_dates(seconds, "1970-01-01", "s", 1)
    if zone and times.dtype.kind == "M":
        return times.dt.tz_localize("UTC").dt.tz_convert(zone).dt.tz_localize(None)
    return times


def _long_integers(values: Any, _: Any) -> pd.Series:
    """The bit64 package keeps them in the bits of doubles, with the smallest for NA."""
    integers = np.asarray(values, np.float64).view(np.int64)
    return pd.Series(pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min))


def _labelled(values: Any, attributes: Any) -> _Labelled:
    codes, named = _series(values), attributes.get("labels")
    codes = codes.mask(codes.isin(np.asarray(attributes.get("na_values", []))))
    if "na_range" in attributes:
        codes = codes.mask(codes.between(*attributes["na_range"]))
    if named is None:
        return _Labelled(codes, {})
    texts = named.coords[named.dims[0]].values.tolist()
    return _Labelled(codes, dict(zip(named.values.tolist(), texts, strict=True)))
