"""Turning a column of money into levels in constant prices."""

from collections.abc import Callable

import numpy as np

from saga.config.panel import PanelConfig, plain_name
from saga.panel.reading import cells
from saga.panel.reading.doubts import Likely, about_scale
from saga.panel.reading.rows import Rows
from saga.panel.reading.suspects import looks_like_logs, suspect_codes
from saga.progress import log

MAX_EARNINGS = 1e15
_LEVELS: dict[str | None, Callable[[np.ndarray], np.ndarray]] = {
    "log": np.exp,
    "log10": lambda logs: 10**logs,
    "asinh": np.sinh,
}


def read_earnings(rows: Rows, year: np.ndarray) -> np.ndarray:
    """Each row's earnings in levels and constant prices. A loss is negative."""
    name, scale = rows.config.columns.earnings, rows.config.earnings_scale
    values = rows.numbers(name)
    if scale is None and looks_like_logs(values, name):
        raise about_scale(values, name)
    _refuse_codes(rows, name, values)
    earnings = values.astype(np.float64)
    problem = f"exceeds {MAX_EARNINGS:g}"
    if scale in _LEVELS:
        problem = f"is too large for a log, but panel.earnings_scale is '{scale}'"
        with np.errstate(over="ignore"):
            earnings = _LEVELS[scale](earnings)
        if scale != "asinh":
            earnings[values <= 0] = 0
            if negative := int((values < 0).sum()):
                rows.notes.append(f"{negative:,} negative logs count as no earnings")
    earnings = in_constant_prices(rows, name, earnings, year)
    rows.check(name, ~(earnings > MAX_EARNINGS), problem)
    return earnings


def to_real(config: PanelConfig, years: np.ndarray, name: str | None = None) -> np.ndarray:
    """What an amount in these years is multiplied by, from the file's unit to the panel's.

    NaN where a year has no price level. `name` is a covariate, in place of earnings.
    """
    name = name or config.columns.earnings
    factor = np.full(cells.LAST_YEAR + 1, _unit(config, name))
    for first_year, old_units in _currencies(config, name).items():
        factor[:first_year] /= old_units
    if (prices := config.prices) and _among(config, name, prices.columns):
        levels = np.array([prices.index.get(year, np.nan) for year in range(len(factor))])
        factor *= prices.index[prices.base_year] / levels
    return factor[years]


def in_constant_prices(rows: Rows, name: str, values: np.ndarray, year: np.ndarray) -> np.ndarray:
    """`values` in the panel's unit, latest currency and base year's prices."""
    factor = to_real(rows.config, np.arange(cells.LAST_YEAR + 1), name)
    if (factor == 1).all():
        return values
    real = values * factor[year]
    rows.notes += _conversions(rows.config, name, year[~np.isnan(values)])
    if (unpriced := np.isnan(real) & ~np.isnan(values)).any():
        lacking = ", ".join(map(str, np.unique(year[unpriced])))
        problem = f"has no price level; add {lacking} to panel.prices.index"
        raise rows.fault(name, int(unpriced.argmax()), problem)
    return real


def _among(config: PanelConfig, name: str, covariates: tuple[str, ...]) -> bool:
    return plain_name(name) in map(plain_name, (config.columns.earnings, *covariates))


def _unit(config: PanelConfig, name: str) -> float:
    return {plain_name(key): x for key, x in config.multiply.items()}.get(plain_name(name), 1.0)


def _currencies(config: PanelConfig, name: str) -> dict[int, float]:
    currency = config.currency
    return currency.changes if currency and _among(config, name, currency.columns) else {}


def _conversions(config: PanelConfig, name: str, years: np.ndarray) -> list[str]:
    notes = [f"'{name}' was multiplied by {unit:g}"] if (unit := _unit(config, name)) != 1 else []
    return notes + [
        f"{count:,} amounts of '{name}' from before {year} were divided by {old_units:g}"
        for year, old_units in _currencies(config, name).items()
        if (count := int((years < year).sum()))
    ]


def _refuse_codes(rows: Rows, name: str, values: np.ndarray) -> None:
    suspects = suspect_codes(values, rows.config.not_missing)
    advice = "list %s under panel.missing, or under panel.not_missing to read as amounts"
    if clear := [suspect for suspect in suspects if suspect.clear]:
        codes, count = [suspect.code for suspect in clear], sum(s.count for s in clear)
        fault = rows.fault(
            name,
            int((values == values.dtype.type(codes[0])).argmax()),
            f"looks like a missing code ({count:,} such cells); {advice % codes}",
        )
        raise Likely(str(fault), {"panel.missing": [{name: codes}], "panel.not_missing": [codes]})
    if codes := [suspect.code for suspect in suspects]:
        log.warning("'%s' has values that may be missing codes; %s", name, advice % codes)
