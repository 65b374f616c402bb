"""Turning the cells of one column into numbers, years, labels or ids."""

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_datetime64_any_dtype, is_numeric_dtype

_MISSING = ["", ".", "na", "n/a", "#n/a", "nan", "null"]
_SPACING = "[ \u00a0\u202f'\u2019]"


class CellError(ValueError):
    """A fault at one position of a column. The caller adds the column and the person."""

    def __init__(self, faulty: np.ndarray | pd.Series, problem: str) -> None:
        super().__init__(problem)
        self.position = int(np.argmax(faulty))


def require(valid: np.ndarray | pd.Series, problem: str) -> None:
    if not valid.all():
        raise CellError(~valid, problem)


def to_text(column: pd.Series) -> pd.Series:
    """Trimmed text, missing where a cell is empty or holds a usual spelling of "missing"."""
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(_MISSING))


def to_numbers(column: pd.Series, decimal_marks: str) -> np.ndarray:
    """Floats, NaN where missing. Text must read the same under every mark that fits it."""
    if is_numeric_dtype(column) or is_bool_dtype(column):
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    else:
        numbers = _parse(to_text(column), decimal_marks)
    require(~np.isinf(numbers), "is not a finite number")
    return numbers


def _parse(text: pd.Series, decimal_marks: str) -> np.ndarray:
    text = text.str.replace("\u2212", "-")
    fits = {mark: text.isna() | text.str.fullmatch(_number_pattern(mark)) for mark in decimal_marks}
    require(max(fits.values(), key=lambda fit: fit.sum()), "is not a number")
    first, *others = (
        text.str.replace(_separator_pattern(mark), "", regex=True)
        .str.replace(",", ".")
        .astype("float64[pyarrow]")
        .to_numpy(dtype=np.float64, na_value=np.nan)
        for mark, fit in fits.items()
        if fit.all()
    )
    for other in others:
        require(
            (first == other) | np.isnan(first),
            "could have a decimal mark or a thousands separator; set panel.decimal to '.' or ','",
        )
    return first


def _separator_pattern(decimal_mark: str) -> str:
    return _SPACING + ("|," if decimal_mark == "." else r"|\.")


def _number_pattern(decimal_mark: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{_separator_pattern(decimal_mark)})\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(?:[eE][+-]?\d+)?"


def to_years(column: pd.Series) -> np.ndarray:
    """Calendar years, from years or from dates in any spelling with a four-digit year."""
    if is_datetime64_any_dtype(column):
        column = column.dt.year
    elif not is_numeric_dtype(column):
        codes, spellings = pd.factorize(column, use_na_sentinel=False)
        text = to_text(pd.Series(spellings))
        year = text.str.extract(r"^(\d{4})(?:[.,]0+|(?:[-/.]\d\d?){1,2}(?:[ T].*)?)?$")[0]
        year = year.fillna(text.str.extract(r"^(?:\w+[-/., ]+){1,2}(\d{4})(?: [\d:]+)?$")[0])
        column = year.astype(float).iloc[codes]
    years = to_numbers(column, ".")
    require((years >= 1800) & (years <= 2200) & (years % 1 == 0), "is not a four-digit year")
    return years.astype(np.int32)


def to_codes(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Codes from 1 (0: missing) into sorted text labels. The number 3.0 has the label "3"."""
    codes, values = pd.factorize(column)
    text = to_text(pd.Series(values)).str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    merged, labels = pd.factorize(text, sort=True)
    return np.append(merged + 1, 0).astype(np.int32)[codes], labels


def to_people(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Positions into the sorted ids. Ids are integers only where that changes none of them."""
    if column.dtype.kind == "f":
        require(~(column.abs() >= 2**53), "is too large to be exact; store ids as text")
    codes, ids = to_codes(column)
    require(codes > 0, "is not an id")
    if not ids.str.fullmatch(r"0|-?[1-9]\d{0,17}").all():
        return codes - 1, ids
    positions, numbers = pd.factorize(ids.astype(np.int64), sort=True)
    return positions[codes - 1], numbers
