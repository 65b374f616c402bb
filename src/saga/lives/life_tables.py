"""Reading death probabilities by age and group, from a user's file or a built-in one."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from saga.config import MAX_AGE, Config
from saga.config.lifetime import LIFE_TABLES, Deaths, LifeTable, LifetimeConfig
from saga.config.panel import Columns, PanelConfig, plain_name
from saga.errors import SagaError, suggest
from saga.files import exists, input_paths
from saga.panel.reading import cells
from saga.panel.reading.read import errors_naming, open_table
from saga.panel.reading.table import Table

MAX_ROWS = 1_000_000

_PROBABILITY = ("qx", "q", "q(x)", "death_probability", "probability")
# A published table's other functions, and the row numbers that pandas saves.
_NO_GROUP = re.compile(r"|[madltep]\(?x\)?|unnamed:.*|__index_level_.*")


def life_table(config: Config) -> LifeTable | None:
    given = config.lifetime.life_table
    if not isinstance(given, str):
        return given
    path = Path(__file__).with_name("data") / f"{given}.csv" if is_built_in(given) else Path(given)
    if not exists(path):
        raise SagaError(
            f"lifetime.life_table: '{given}' is no file and no built-in table; "
            + suggest(given, LIFE_TABLES)
        )
    # The readers find the header by the names that they expect.
    reading = PanelConfig(
        columns=Columns(person="age", year="age", birth_year="age", earnings="qx"),
        groups=_PROBABILITY,
        encoding="utf-8" if is_built_in(given) else config.panel.encoding,
    )
    with errors_naming(path, reading):
        frame = _tidy(open_table(path, reading))
        columns = list(frame.columns.drop(["age", "qx"]))
        groups = frame.groupby(columns) if columns else [((), frame)]
        return LifeTable(
            name=given if is_built_in(given) else path.name,
            columns=columns,
            groups=[_deaths(labels, rows.sort_values("age")) for labels, rows in groups],
        )


def is_built_in(table: object) -> bool:
    return table in LIFE_TABLES


def table_files(config: LifetimeConfig) -> tuple[Path, ...]:
    """The user's file, if any, which outputs must not harm."""
    return () if is_built_in(config.life_table) else input_paths(config.life_table)


def with_table_inside(config: Config) -> Config:
    """Settings that hold a file's numbers, so that a saved model needs no other file."""
    if not table_files(config.lifetime):
        return config
    return config.override({"lifetime": {"life_table": life_table(config)}})


def _tidy(table: Table) -> pd.DataFrame:
    """`age`, `qx` and each group's labels in lower case, without empty rows."""
    names = [plain_name(name) for name in table.names]
    names = ["qx" if name in _PROBABILITY else name for name in names]
    used = [k for k, name in enumerate(names) if not _NO_GROUP.fullmatch(name)]
    if not {"age", "qx"} <= {*names} or len({names[k] for k in used}) < len(used):
        raise SagaError(
            "a life table needs one column 'age', one 'qx' with the probability of dying within "
            f"a year, and one for each group, but this has {table.names[:30]}"
        )
    if table.height > MAX_ROWS:
        raise SagaError(f"a life table may have {MAX_ROWS:,} rows, and this has {table.height:,}")
    column_at = table.load(used)
    raw = pd.DataFrame({names[k]: column_at(k) for k in used})
    raw = raw[~(cells.is_missing(raw["age"]) & cells.is_missing(raw["qx"]))]
    if raw.empty:
        raise SagaError("the life table has no rows")
    frame = pd.DataFrame(cells.parse_columns(raw, partial(_parsed, table=table)))
    if "year" in frame and frame.pop("year").nunique() > 1:
        raise SagaError("the life table has several years; keep one, or give it by birth_year")
    return frame


def _parsed(name: str, column: pd.Series, table: Table) -> np.ndarray:
    if name == "age":
        age = cells.to_numbers(column.astype("str").str.rstrip("+ "), table.decimal_marks)
        cells.require(np.isin(age, range(MAX_AGE + 1)), f"is not an age from 0 to {MAX_AGE}")
        return age.astype(int)
    if name == "qx":
        qx = cells.to_numbers(column, table.decimal_marks)
        cells.require((qx >= 0) & (qx <= 1), "is not a probability from 0 to 1")
        return qx
    codes, labels = cells.to_codes(column, literal=table.typed)
    cells.require(codes > 0, "is no label; every row needs its group")
    return labels.str.casefold().to_numpy()[codes - 1]


def _deaths(labels: tuple[str, ...], rows: pd.DataFrame) -> Deaths:
    ages = rows["age"].to_numpy()
    if (odd := np.diff(ages) != 1).any():
        age, group = ages[odd.argmax()], f" for {', '.join(labels)}" * bool(labels)
        fault = f"has age {age} twice" if age == ages[odd.argmax() + 1] else f"lacks age {age + 1}"
        raise SagaError(f"the life table {fault}{group}; it needs one row for each single age")
    return Deaths(labels=labels, first_age=int(ages[0]), qx=rows["qx"].tolist())
