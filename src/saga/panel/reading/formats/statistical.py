"""Stata, SAS and SPSS files. Their own missing values arrive as NaN."""

import codecs
import io
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat
from pandas.api.types import is_numeric_dtype

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.reading.formats.dates import as_displayed
from saga.panel.reading.formats.header import is_needed
from saga.panel.reading.formats.source import Source, limit_size
from saga.panel.reading.table import ColumnAt, Table

READERS: dict[str, Callable[..., Any]] = {
    ".dta": pyreadstat.read_dta,
    ".sas7bdat": pyreadstat.read_sas7bdat,
    ".xpt": pyreadstat.read_xport,
    ".sav": pyreadstat.read_sav,
    ".zsav": pyreadstat.read_sav,
}
# Text is fetched byte for byte and decoded here, since ReadStat cuts off what it cannot decode.
_BYTES = "ISO-8859-1"


def open_statistical(source: Source, config: PanelConfig) -> Table:
    file, suffix = source.whole(), source.suffix
    size = file.getbuffer().nbytes if isinstance(file, io.BytesIO) else file.stat().st_size
    limit_size(size)
    # A transport file states no row count, but it is made of 80-byte records.
    if suffix == ".xpt" and size % 80:
        raise SagaError("the file is cut short, or is not a SAS transport file")

    def read(**options: Any) -> Any:
        if isinstance(file, io.BytesIO):
            file.seek(0)
        try:
            return READERS[suffix](file, disable_datetime_conversion=True, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            raise SagaError(f"cannot be read as a {suffix} file: {error}") from error

    about = read(metadataonly=True, encoding=_BYTES, output_format="dict")[1]
    encodings = _encodings(_stated_encoding(source, read), config.encoding)
    keys = about.column_names
    names = _decoded(keys, encodings, strict=True)

    def load(positions: list[int]) -> ColumnAt:
        frame = read(usecols=[keys[position] for position in positions], encoding=_BYTES)[0]

        def column_at(position: int) -> pd.Series:
            key = keys[position]
            column, kind = frame[key], about.readstat_variable_types[key]
            if kind == "string" and not about.variable_storage_width[key]:
                return column  # Stata's long strings are always taken as UTF-8
            if kind == "string":
                codes, values = pd.factorize(column)
                texts = _decoded(values, encodings, is_needed(names[position], config))
                return pd.Series(pd.array(texts, "str").take(codes, allow_fill=True))
            column = as_displayed(column, about.original_variable_types[key] or "", suffix)
            # Stata's default type rounds large ids and codes, which only that type reveals.
            single = kind == "float" and is_numeric_dtype(column)
            return column.astype(np.float32) if single else column

        return column_at

    labels = {}
    for position, key in enumerate(keys):
        if found := about.variable_value_labels.get(key):
            strict = config.value_labels and is_needed(names[position], config)
            texts = _decoded([*found, *found.values()], encodings, strict)
            labels[position] = dict(zip(texts[: len(found)], texts[len(found) :], strict=True))
    return Table(names, about.number_rows or 0, load, value_labels=labels)


def _stated_encoding(source: Source, read: Callable[..., Any]) -> str:
    if source.suffix == ".dta":
        with source.open() as file:
            unicode = re.search(rb"<release>1(1[89]|2)", file.read(40))  # from Stata 14
        return "utf-8" if unicode else "cp1252"
    with suppress(LookupError, SagaError, UnicodeError):  # a statement that is of no use
        stated = read(metadataonly=True, output_format="dict")[1].file_encoding
        return codecs.lookup(stated or "utf-8").name
    return "utf-8"


def _encodings(stated: str, setting: str) -> list[str]:
    """In the order to try. Files often misstate theirs, but only UTF-8 shows when it is wrong."""
    if not codecs.lookup(setting).name.startswith("utf-8"):
        return [stated, setting] if stated == "utf-8" else [setting]
    return ["utf-8", stated] if stated in ("cp1252", "iso8859-1", "ascii") else [stated]


def _decoded(cells: Iterable[Any], encodings: list[str], strict: bool) -> list[Any]:
    """Bad text is an error only where it is `strict`. Numbers pass."""
    raw = [cell.encode(_BYTES) if isinstance(cell, str) else cell for cell in cells]

    def decode(encoding: str, errors: str) -> list[Any]:
        return [x.decode(encoding, errors) if isinstance(x, bytes) else x for x in raw]

    for encoding in encodings[:-1]:
        with suppress(UnicodeError):
            return decode(encoding, "strict")
    return decode(encodings[-1], "strict" if strict else "replace")
