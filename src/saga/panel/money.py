"""Turning a column of money into levels in constant prices."""

import numpy as np

from saga.config.panel import plain_name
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


def in_constant_prices(rows: Rows, name: str, values: np.ndarray, year: np.ndarray) -> np.ndarray:
    """`values` in the base year's prices, if the settings say that this column is nominal."""
    prices, earnings = rows.config.prices, rows.config.columns.earnings
    if not prices or plain_name(name) not in map(plain_name, (earnings, *prices.columns)):
        return values
    levels = np.array([prices.index.get(y, np.nan) for y in range(cells.LAST_YEAR + 1)])
    real = values * (prices.index[prices.base_year] / levels)[year]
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
