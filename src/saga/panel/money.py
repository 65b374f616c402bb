"""Turning a column of money into levels in constant prices."""

import numpy as np

from saga.config.panel import PanelConfig, plain_name
from saga.errors import SagaError
from saga.panel import cells
from saga.panel.rows import Rows
from saga.panel.suspects import looks_like_logs, suspect_codes
from saga.progress import log

MAX_EARNINGS = 1e15


def read_earnings(rows: Rows, year: np.ndarray) -> tuple[np.ndarray, int]:
    """Each row's earnings, never negative, and the number of losses that became zeros."""
    name, scale = rows.config.columns.earnings, rows.config.earnings_scale
    values = rows.numbers(name)
    if scale is None and looks_like_logs(values, name):
        raise SagaError(
            f"column '{name}' looks like log earnings; set panel.earnings_scale to 'log', "
            "or to 'levels' if these are amounts"
        )
    _refuse_codes(rows, name, values)
    if losses := int((values < 0).sum()):
        log.warning("%d negative values of '%s' count as zero", losses, name)
    earnings = np.maximum(values, 0, dtype=np.float64)
    if scale == "log":
        too_large = earnings > np.log(MAX_EARNINGS)
        rows.check(name, ~too_large, "is too large for a log, but panel.earnings_scale is 'log'")
        np.exp(earnings, out=earnings, where=earnings > 0)
    rows.check(name, ~(earnings > MAX_EARNINGS), f"exceeds {MAX_EARNINGS:g}")
    return in_constant_prices(rows, name, earnings, year), losses


def to_real(config: PanelConfig, years: np.ndarray, name: str | None = None) -> np.ndarray:
    """What an amount in these years is multiplied by, from the file's unit to the panel's.

    NaN where a year has no price level. `name` is a covariate, in place of earnings.
    """
    earnings = config.columns.earnings
    column = plain_name(name or earnings)
    factor = np.ones(cells.LAST_YEAR + 1)
    for listed, times in config.multiply.items():
        if plain_name(listed) == column:
            factor *= times
    if config.currency and column in map(plain_name, (earnings, *config.currency.columns)):
        for first_year, old_units in config.currency.changes.items():
            factor[:first_year] /= old_units
    if (prices := config.prices) and column in map(plain_name, (earnings, *prices.columns)):
        levels = np.array([prices.index.get(year, np.nan) for year in range(len(factor))])
        factor *= prices.index[prices.base_year] / levels
    return factor[years]


def in_constant_prices(rows: Rows, name: str, values: np.ndarray, year: np.ndarray) -> np.ndarray:
    """`values` in the panel's unit, latest currency and base year's prices."""
    factor = to_real(rows.config, np.arange(cells.LAST_YEAR + 1), name)
    if (factor == 1).all():
        return values
    real = values * factor[year]
    if (unpriced := np.isnan(real) & ~np.isnan(values)).any():
        lacking = ", ".join(map(str, np.unique(year[unpriced])))
        problem = f"has no price level; add {lacking} to panel.prices.index"
        raise rows.fault(name, int(unpriced.argmax()), problem)
    return real


def _refuse_codes(rows: Rows, name: str, values: np.ndarray) -> None:
    suspects = suspect_codes(values, rows.config.not_missing)
    advice = "list %s under panel.missing, or under panel.not_missing to read as amounts"
    if clear := [suspect for suspect in suspects if suspect.clear]:
        codes, count = [suspect.code for suspect in clear], sum(s.count for s in clear)
        raise rows.fault(
            name,
            int((values == values.dtype.type(codes[0])).argmax()),
            f"looks like a missing code ({count:,} such cells); {advice % codes}",
        )
    if codes := [suspect.code for suspect in suspects]:
        log.warning("'%s' has values that may be missing codes; %s", name, advice % codes)
