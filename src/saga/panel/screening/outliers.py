"""Comparing single cells with the rest."""

import numpy as np

from saga.config import PanelConfig
from saga.errors import Doubt
from saga.panel.data import Panel
from saga.panel.screening.overview import Overview

# In multiples of the amount that a tenth of earners exceed.
_HIGH, _EXTREME = 60, (300, 10_000)
_SPIKE = 50  # times the person's own median
_MATTERS = 0.005  # share of all earnings
_HEAVY_WEIGHT = 300  # times the weight that a tenth of people exceed


def check_earnings(panel: Panel, overview: Overview, config: PanelConfig, pooled: bool) -> None:
    positive = overview.earnings[overview.earnings > 0]
    if not len(positive):
        return
    person, column = overview.highest
    amounts, high = panel.earnings[person, column], np.quantile(positive, 0.9, method="lower")
    if not (far := amounts > _HIGH * high).any():
        return
    person, column, amounts = person[far], column[far], amounts[far]
    own = np.sort(np.where(panel.earnings[person] > 0, panel.earnings[person], np.nan))
    spike = amounts > _SPIKE * own[np.arange(len(own)), ((own > 0).sum(axis=1) - 1) // 2]
    # A Pareto tail of index 2 passes this in one panel out of a thousand.
    beyond_tail = amounts > high * np.clip(10 * np.sqrt(overview.rows.sum()), *_EXTREME)
    matters = amounts > _MATTERS * positive.sum() * len(panel) / len(overview.earnings)
    if (doubted := (spike & matters & pooled) | (beyond_tail & (spike | pooled))).any():
        k = (amounts * doubted).argmax()
        raise Doubt(
            f"column '{config.columns.earnings}', person {panel.ids[person[k]]}, year "
            f"{panel.start[person[k]] + column[k]}: the amount is {amounts[k] / high:,.0f} times "
            f"what a tenth of earners exceed ({doubted.sum():,} such cells). Correct it, or give "
            "it under panel.missing or panel.top_code; if it is real, add 'outliers' to "
            "panel.confirmed",
            {"panel.confirmed": [["outliers"]]},
        )


def check_weights(panel: Panel, config: PanelConfig) -> None:
    if panel.weight is None:
        return
    sample = panel.weight[:: len(panel) // 2_000 + 1]
    person, column = np.unravel_index(panel.weight.argmax(), panel.weight.shape)
    if (sample > 0).any():
        ratio = panel.weight[person, column] / np.quantile(sample[sample > 0], 0.9, method="lower")
        if ratio > _HEAVY_WEIGHT:
            raise Doubt(
                f"column '{config.weight}', person {panel.ids[person]}, year "
                f"{panel.start[person] + column}: the weight is {ratio:,.0f} times what a tenth of "
                "people exceed. Correct it or list it under panel.missing; if it is real, add "
                "'outliers' to panel.confirmed",
                {"panel.confirmed": [["outliers"]]},
            )
