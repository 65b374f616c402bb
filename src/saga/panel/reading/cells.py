"""Turning the cells of one column into numbers, years, labels or ids."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import is_datetime64_any_dtype, is_numeric_dtype

from saga.config.panel import Code
from saga.errors import SagaError

FIRST_YEAR, LAST_YEAR = 1800, 2200

_BLANK = ["", ".", "..", "na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "\\n"]
# Stata and SAS export their special missing values as .a to .z.
_MISSING = _BLANK + [f".{letter}" for letter in ascii_lowercase]
_SPACING = "[ \u00a0\u202f'\u2019]"
_CURRENCY = "[$€£¥₩]|kr\\.?|sek|nok|dkk|eur|usd|gbp|chf"
_TRUTH = {"true": "1", "false": "0"}
# Exactly three zeros are left alone: they may follow a thousands separator.
_ZERO_DECIMALS = r"^(-?\d+)[.,](?:00?|0000+)$"
_GROUPED_YEAR = re.compile(rf"^(\d)(?:{_SPACING}|[.,])(\d{{3}})$")
_EXPONENT = re.compile(r"\d+(?:[.,]\d*)?[eE]\+?\d\d?")
_TIME = r"(?: [\d: APM]+)?"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_DATE = re.compile(
    r"(\d{4})(?:[.,]0+)?"
    r"|(\d{4})(?:[-/.]\d\d?){1,2}(?:[ T].*)?"  # 2001-12-31
    r"|(\d{4})(?:0[1-9]|1[0-2])(?:[0-3]\d)?"  # 20011231
    rf"|(?:\w+[-/., ]+){{1,2}}(\d{{4}}){_TIME}"  # 31/12/2001
    r"|\d\d[A-Za-z]{3}(\d{4})"  # 31dec2001
)
# 01-02-03 is left out: with hyphens, the year comes first as often as last.
_SHORT_DATE = re.compile(
    r"['\u2019]?(\d\d?)"
    rf"|{_DAY}[/.]{_DAY}[/.](\d\d){_TIME}"  # 31/12/99
    rf"|{_DAY}-{_DAY}-(00|3[2-9]|[4-9]\d){_TIME}"  # 31-12-99
    r"|(3[2-9]|[4-9]\d)[-/.]\d\d[-/.]\d\d"  # 99-12-31
    rf"|{_DAY}?[-/ ]?[A-Za-z]{{3,9}}(?: {_DAY},)?[-/ ]?(\d\d){_TIME}"  # 31dec99, Dec-99
)


class CellError(ValueError):
    """A fault at one position of a column. The caller adds the column and the person."""

    def __init__(self, faulty: np.ndarray | pd.Series, problem: str) -> None:
        super().__init__(problem)
        self.position = int(np.argmax(faulty))


class ShortYears(CellError):
    """Every year of the column has two digits, and no century was given."""

    def __init__(self, faulty: np.ndarray, years: list[int], dates: bool) -> None:
        super().__init__(faulty, "is not a four-digit year")
        self.years, self.dates = years, dates


def require(valid: np.ndarray | pd.Series, problem: str) -> None:
    if not valid.all():
        raise CellError(~valid, problem)


def parse_columns(
    raw: pd.DataFrame, parse: Callable[[str, pd.Series], np.ndarray]
) -> dict[str, np.ndarray]:
    """For a table without people, where a fault is named by its row."""
    parsed = {}
    for name, column in raw.items():
        try:
            parsed[name] = parse(name, column)
        except CellError as error:
            cell, row = column.iloc[error.position], raw.index[error.position] + 1
            shown = "an empty cell" if pd.isna(cell) else f"'{cell}'"
            raise SagaError(f"column '{name}', data row {row}: {shown} {error}") from None
    return parsed


def to_text(column: pd.Series, missing: Sequence[Code] = (), literal: bool = False) -> pd.Series:
    """Trimmed text, missing where a cell is empty, holds a declared code or spells "missing".

    `literal`: "NA" is text like any other, as in a format that has nulls of its own.
    """
    text = column.astype("str").str.strip()
    # Pandas's own `isin` takes milliseconds to convert the list, which adds up over many columns.
    spellings = pa.array(([""] if literal else _MISSING) + _spelt(missing))
    spelt = np.asarray(pc.is_in(pa.array(text.str.lower()), spellings))
    return text.mask(spelt) if spelt.any() else text


def _spelt(codes: Sequence[Code]) -> list[str]:
    return [str(code).strip().lower() for code in codes]


def is_missing(
    column: pd.Series, missing: Sequence[Code] = (), literal: bool = False
) -> np.ndarray:
    if is_numeric_dtype(column) and not missing:
        return column.isna().to_numpy()
    return to_codes(column, missing, literal)[0] == 0


def is_blank(column: pd.Series, missing: Sequence[Code] = ()) -> np.ndarray:
    """Missing, and not by a code that says why."""
    if is_numeric_dtype(column):
        return column.isna().to_numpy()
    text = column.astype("str").str.strip().str.lower()
    return (text.isna() | (text.isin(_BLANK) & ~text.isin(_spelt(missing)))).to_numpy()


def to_numbers(
    column: pd.Series, decimal_marks: str = ".", missing: Sequence[Code] = ()
) -> np.ndarray:
    """Floats, NaN where missing. Text must read the same under every mark that fits it."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    if column.dtype in (np.float32, np.float64):
        numbers = column.to_numpy()
    elif is_numeric_dtype(column):
        numbers = column.to_numpy(dtype=np.float64, na_value=np.nan)
    elif column.dtype == object:
        # A spreadsheet mixes text with true numbers, which have no decimal mark to doubt.
        typed = np.array([isinstance(cell, int | float | np.number) for cell in column], bool)
        parsed = _parse(to_text(column.mask(typed), missing), decimal_marks)
        numbers = np.where(typed, column.where(typed).to_numpy(float, na_value=np.nan), parsed)
    else:
        numbers = _parse(to_text(column, missing), decimal_marks)
    if missing:
        declared = _as_numbers(missing).astype(numbers.dtype)
        numbers = np.where(np.isin(numbers, declared), np.nan, numbers)
    require(~np.isinf(numbers), "is not a finite number")
    return numbers


def _as_numbers(codes: Sequence[Code]) -> np.ndarray:
    return pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().to_numpy(float)


def _floats(text: pd.Series) -> np.ndarray:
    return text.astype("float64[pyarrow]").to_numpy(dtype=np.float64, na_value=np.nan)


def _parse(text: pd.Series, decimal_marks: str) -> np.ndarray:
    if decimal_marks == ".":
        with suppress(ValueError):  # plain numbers need none of the slower steps below
            return _floats(text)
    text = _without_currency(text.str.lower().replace(_TRUTH).str.replace("\u2212", "-"))
    for loss in (r"^\((.+)\)$", r"^(.+)-$"):  # as accounting systems write them
        text = text.str.replace(loss, r"-\1", regex=True)
    fits = {mark: text.isna() | text.str.fullmatch(_number_pattern(mark)) for mark in ".,"}
    best = max((fits[mark] for mark in decimal_marks), key=lambda fit: fit.sum())
    other = next((mark for mark in ".," if fits[mark].all()), None)
    require(best, f"needs panel.decimal set to '{other}'" if other else "is not a number")
    first, *others = (
        _floats(text.str.replace(_separator_pattern(mark), "", regex=True).str.replace(",", "."))
        for mark in decimal_marks
        if fits[mark].all()
    )
    for numbers in others:
        require(
            (first == numbers) | np.isnan(first),
            "could have a decimal mark or a thousands separator; set panel.decimal to '.' or ','",
        )
    return first


def _without_currency(text: pd.Series) -> pd.Series:
    marked = text.str.contains(_CURRENCY)
    if not marked.any():
        return text
    unit = text[marked].iloc[:1].str.extract(f"({_CURRENCY})").iloc[0, 0]
    require(
        ~marked | text.str.contains(unit, regex=False),
        "is in another currency than the rest; remove the signs and set panel.currency",
    )
    return text.str.replace(f"{_SPACING}*(?:{_CURRENCY}){_SPACING}*", "", regex=True)


def _separator_pattern(decimal_mark: str) -> str:
    return _SPACING + ("|," if decimal_mark == "." else r"|\.")


def _number_pattern(decimal_mark: str) -> str:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{_separator_pattern(decimal_mark)})\d{{3}})+)"
    return rf"[+-]?(?:{whole}(?:[{decimal_mark}]\d*)?|[{decimal_mark}]\d+)(?:e[+-]?\d+)?"


def full_year(short: int, first: int) -> int:
    """The year with these last two digits, among the hundred from `first`."""
    return first + (short - first) % 100


def to_years(
    column: pd.Series, missing: Sequence[Code] = (), short_from: int | None = None
) -> np.ndarray:
    """Calendar years (0: missing), from years or dates. Two digits need a `short_from`."""
    if is_datetime64_any_dtype(column):
        column = column.dt.year
    codes, spellings = pd.factorize(column, use_na_sentinel=False)
    label, labels = to_codes(pd.Series(spellings), missing)
    found = [year_in(text) for text in labels.tolist()]
    years = np.array([0, *(_in_full(year, short_from) for year in found)], np.int16)[label][codes]
    if (faulty := years < 0).any():
        short = [year for year in found if year is not None and year < 100]
        if len(short) == len(found) and not short_from:
            raise ShortYears(faulty, short, dates=bool(labels.str.len().min() > 2))
        year = found[label[codes[faulty.argmax()]] - 1]
        advice = "; two digits need panel.two_digit_years_from" * (year in short)
        raise CellError(faulty, f"is not a four-digit year{advice}")
    return years


def year_in(text: str) -> int | None:
    """The year in a cell as it is written, with four digits or with two."""
    if _EXPONENT.fullmatch(text):
        text = str(float(text.replace(",", ".")))
    if date := _DATE.fullmatch(_GROUPED_YEAR.sub(r"\1\2", text)):
        year = int(date[date.lastindex or 0])
        return year if FIRST_YEAR <= year <= LAST_YEAR else None
    date = _SHORT_DATE.fullmatch(text)
    return int(date[date.lastindex or 0]) if date else None


def _in_full(year: int | None, short_from: int | None) -> int:
    if year is not None and year < 100 and short_from:
        year = full_year(year, short_from)
    return year if year is not None and FIRST_YEAR <= year <= LAST_YEAR else -1


def to_codes(
    column: pd.Series, missing: Sequence[Code] = (), literal: bool = False
) -> tuple[np.ndarray, pd.Index]:
    """Codes from 1 (0: missing) into sorted text labels, which do not depend on the storage:
    the number 3.0 has the label "3", and true has the label "1"."""
    codes, values = pd.factorize(column)
    text = to_text(pd.Series(values), missing, literal)
    text = text.str.replace(_ZERO_DECIMALS, r"\1", regex=True)
    text = text.str.lower().map(_TRUTH).fillna(text).astype("str").str.normalize("NFC")
    text = text.str.replace("[\u00a0\u202f]", " ", regex=True)
    if not is_numeric_dtype(values):  # among text, a code such as 0114 means only itself
        missing = [code for code in missing if not re.fullmatch(r"0\d+", str(code))]
    if missing:
        text = text.mask(pd.to_numeric(text, errors="coerce").isin(_as_numbers(missing)))
    merged, labels = pd.factorize(text, sort=True)
    return np.append(merged + 1, 0).astype(np.int32)[codes], labels


def to_people(column: pd.Series, typed: bool) -> tuple[np.ndarray, pd.Index]:
    """Positions into the sorted ids.

    Text stays text, unless the source has no types and integers would change none of the ids.
    """
    codes, values = pd.factorize(column)
    require(codes >= 0, "is not an id")
    ids = pd.Series(np.asarray(values) if is_numeric_dtype(values) else values)
    if isinstance(ids.dtype, pd.CategoricalDtype):
        ids = ids.astype(ids.dtype.categories.dtype)
    ids = ids.infer_objects()
    if ids.dtype.kind == "f":
        exact = ids.abs() < 2.0 ** (np.finfo(ids.dtype).nmant + 1)
        require(exact.to_numpy()[codes], "is too large to be exact; store ids as text")
        if (ids % 1 == 0).all():
            ids = ids.astype(np.int64)
    if ids.dtype.kind not in "iu":
        ids = to_text(ids, literal=typed)
        require(ids.notna().to_numpy()[codes], "is not an id")
        rounded = ids.str.fullmatch(r"\d(?:[.,]\d+)?E\+\d\d").to_numpy()
        require(~rounded[codes], "was rounded by a spreadsheet; store ids as text")
        ids = ids if typed else _integers_if_unchanged(ids)
    elif ids.max() < 2**63:
        ids = ids.astype(np.int64)
    positions, ordered = pd.factorize(ids, sort=True)
    return positions.astype(np.int32)[codes], ordered


def _integers_if_unchanged(ids: pd.Series) -> pd.Series:
    whole = ids.str.replace(_ZERO_DECIMALS, r"\1", regex=True)
    if whole.str.fullmatch(r"0|-?[1-9]\d*").all():
        for dtype in ("int64", "uint64"):
            with suppress(ValueError):
                return whole.astype(f"{dtype}[pyarrow]").astype(dtype)
    return ids
