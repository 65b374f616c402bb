"""Stata, SAS and SPSS files. Their own missing values arrive as NaN."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from saga.config import PanelConfig
from saga.errors import SagaError
from saga.panel.table import ColumnAt, Table


def open_statistical(path: Path, config: PanelConfig) -> Table:
    readers: dict[str, Callable[..., Any]] = {
        ".dta": pyreadstat.read_dta,
        ".sav": pyreadstat.read_sav,
        ".zsav": pyreadstat.read_sav,
        ".sas7bdat": pyreadstat.read_sas7bdat,
        # The other formats state their own encoding.
        ".xpt": partial(pyreadstat.read_xport, encoding=config.encoding),
    }

    def read(**options: Any) -> Any:
        try:
            return readers[path.suffix.lower()](path, dates_as_pandas_datetime=True, **options)
        except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
            if "encoding" in str(error) and path.suffix.lower() == ".xpt":
                raise UnicodeError from error
            raise SagaError(f"cannot be read as a {path.suffix} file: {error}") from error

    # A transport file states no row count, but it is made of 80-byte records.
    if path.suffix.lower() == ".xpt" and path.stat().st_size % 80:
        raise SagaError("the file is cut short, or is not a SAS transport file")
    about = read(metadataonly=True)[1]
    names = about.column_names

    def load(positions: list[int]) -> ColumnAt:
        frame = read(usecols=[names[position] for position in positions])[0]

        def column_at(position: int) -> pd.Series:
            column = frame[names[position]]
            # Stata's default type rounds large ids and codes, which only that type reveals.
            single = about.readstat_variable_types[names[position]] == "float"
            return column.astype(np.float32) if single and column.dtype == float else column

        return column_at

    labels = {names.index(name): found for name, found in about.variable_value_labels.items()}
    return Table(names, about.number_rows or 0, load, value_labels=labels)
