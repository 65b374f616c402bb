"""Dates, which statistical programs store as counts that only a display format explains."""

import re

import numpy as np
import pandas as pd

from saga.panel.reading.cells import FIRST_YEAR, LAST_YEAR

_DAY = 86_400
# By format: the first day of the count, and the length of a step in seconds or in months.
type _Counts = dict[str, tuple[str, str, float]]
_STATA: _Counts = {
    r"%-?t[cC].*": ("1960-01-01", "s", 0.001),
    r"%-?t?d.*": ("1960-01-01", "s", _DAY),
    r"%-?tw.*": ("1960-01-01", "M", 12 / 52),
    r"%-?tm.*": ("1960-01-01", "M", 1),
    r"%-?tq.*": ("1960-01-01", "M", 3),
    r"%-?th.*": ("1960-01-01", "M", 6),
}
_SAS: _Counts = {
    r"(?i)(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(E|B|IS)8601(D[NTXZ]|LX)"
    r"|NLDATM[A-Z]*|[A-Z]{3}DFDT)[\d.]*": ("1960-01-01", "s", 1),
    r"(?i)(DATE|DAY|DOWNAME|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYMON|MONYY|MONTH"
    r"|MONNAME|QTRR?|YEAR|JULIAN|JULDAY|(YY)?WEEK[UVW]|WEEKDAY|(WEEK|WORD)DAT[EX]|(E|B|IS)8601DA"
    r"|NLDATE[A-Z]*|[A-Z]{3}DF(D[DEN]|DWN|M[NY]|W[DK]X)|MINGUO|NENGO)[\d.]*": (
        "1960-01-01",
        "s",
        _DAY,
    ),
}
_SPSS: _Counts = {r"([AEJS]?DATE|DATETIME|YMDHMS|MOYR|QYR|WKYR)[\d.]*": ("1582-10-14", "s", 1)}
_FORMATS = {".dta": _STATA, ".sas7bdat": _SAS, ".xpt": _SAS, ".sav": _SPSS, ".zsav": _SPSS}


def as_displayed(column: pd.Series, display: str, suffix: str) -> pd.Series:
    """Dates if the display format is one for dates, and otherwise the same numbers."""
    for pattern, count in _FORMATS[suffix].items():
        if re.fullmatch(pattern, display):
            return to_dates(column, *count)
    return column


def to_dates(counts: pd.Series, start: str, unit: str, step: float) -> pd.Series:
    """A count that is no likely date, such as 99999999, stays: it may be a missing code."""
    origin = np.datetime64(start).astype(f"datetime64[{unit}]")
    # The margin keeps the first of 52 weeks from being rounded into the year before.
    steps = np.floor(counts.to_numpy(float, na_value=np.nan) * step + 1e-6)
    bounds = np.array([str(FIRST_YEAR), str(LAST_YEAR + 1)], origin.dtype)
    low, high = (bounds - origin).astype(np.int64)
    likely = (steps >= low) & (steps < high)
    passed = np.where(likely, steps, 0).astype(np.int64).astype(f"timedelta64[{unit}]")
    dates = pd.Series((origin + passed).astype("datetime64[s]")).where(likely)
    if (likely | np.isnan(steps)).all():
        return dates
    return dates.astype("str").where(likely, counts.astype("str"))
