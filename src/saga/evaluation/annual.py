"""Scores and interval coverage for each held-out person and horizon."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from saga.conformal.calibration import Calibration, Intervals
from saga.conformal.thresholds import LEVELS, quintile, quintile_edges
from saga.errors import SagaError
from saga.evaluation.scoring import losses_on_all_scales, paper_scale
from saga.forecasters.predictor import Block, Predictor
from saga.panel.data import Panel
from saga.panel.selection import backtests

_ROUNDING = 1e-6  # an outcome on the edge of an interval is inside it


def score_people(
    predictor: Predictor, calibration: Calibration, people: Panel, truth: Panel
) -> pd.DataFrame:
    """One row for each person and horizon with a known outcome in `truth`.

    Columns `SCALE.LOSS`, `VARIANT.covered_LEVEL`, `VARIANT.width_LEVEL` and `group.COLUMN`, where
    a variant is `raw` or the name of a conformal score.
    """
    config = predictor.config
    usual = float(np.median(people.earnings[people.earnings > 0]))
    rows = [
        frame
        for selection, horizons in backtests(
            people, config.window, config.evaluation.horizons, truth
        )
        for block in predictor.blocks(selection, int(horizons.max()), "scoring")
        for frame in _score_block(predictor, calibration, block, horizons, truth, usual)
    ]
    if not rows:
        raise SagaError(
            f"no test person has a full enough window and earnings {config.evaluation.horizons} "
            "years after it; check window.origin and evaluation.horizons"
        )
    scores = pd.concat(rows, ignore_index=True)
    fifths = scores.groupby("horizon")["income"].transform(lambda x: quintile(x, quintile_edges(x)))
    return scores.assign(**{"group.income quintile": fifths.astype(int).astype(str)})


def _score_block(
    predictor: Predictor,
    calibration: Calibration,
    block: Block,
    horizons: np.ndarray,
    truth: Panel,
    usual: float,
) -> Iterator[pd.DataFrame]:
    draws = predictor.marginals(block, horizons)
    outcomes = truth.select(block.people.ids).earnings_after(block.origin, horizons)
    variants = {"raw": Calibration().intervals("paper", block, horizons, draws)}
    for score in calibration.thresholds:
        variants[score] = calibration.intervals(score, block, horizons, draws)
    about = pd.DataFrame(
        {
            "person_id": block.people.ids,
            "weight": block.windows.latest_weight(),
            "income": block.income,
            **{f"group.{g}": block.windows.latest_label(g) for g in predictor.config.panel.groups},
        }
    )
    for k, horizon in enumerate(horizons):
        known = ~np.isnan(outcomes[:, k])
        outcome = outcomes[known, k]
        columns = {"horizon": horizon, "outcome": outcome}
        for scale, found in losses_on_all_scales(draws[known, k], outcome, usual).items():
            columns |= {f"{scale}.{name}": values for name, values in found.items()}
        for variant, intervals in variants.items():
            found = _coverage(intervals, (known, k), outcome, needs_thresholds=variant != "raw")
            columns |= {f"{variant}.{name}": values for name, values in found.items()}
        yield pd.concat([about[known].reset_index(drop=True), pd.DataFrame(columns)], axis=1)


def _coverage(
    intervals: Intervals, cells: tuple[np.ndarray, int], outcome: np.ndarray, needs_thresholds: bool
) -> dict[str, np.ndarray]:
    unusable = (intervals.basis[cells] == "none") & needs_thresholds
    columns = {}
    for level, lower, upper in zip(LEVELS, intervals.lower, intervals.upper, strict=True):
        lower, upper = lower[cells], upper[cells]
        inside = (lower * (1 - _ROUNDING) <= outcome) & (outcome <= upper * (1 + _ROUNDING))
        columns[f"covered_{level * 100:.0f}"] = inside
        columns[f"width_{level * 100:.0f}"] = paper_scale(upper) - paper_scale(lower)
    return {name: np.where(unusable, np.nan, values) for name, values in columns.items()}
