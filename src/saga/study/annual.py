"""Scores and interval coverage for each held-out person and horizon."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from saga.backtesting.scoring import LOSSES, SCALES, losses_on_all_scales
from saga.calibration.annual import Calibration
from saga.conformal.scores import SCORES
from saga.conformal.thresholds import LEVELS, Cell, Thresholds, quintile, quintile_edges
from saga.forecasters.predictor import Block, Predictor
from saga.panel.data import Panel
from saga.panel.selection import Selection, backtests
from saga.scales import paper_scale
from saga.study.recalibration import recalibrate

_ROUNDING = 1e-6  # an outcome on the edge of an interval is inside it
_VARIANTS = ("raw", "pooled", *SCORES)
_COLUMNS = [
    *("person_id", "origin", "horizon", "birth_year", "weight", "income", "outcome"),
    *(f"{scale}.{loss}" for scale, loss in product(SCALES, LOSSES)),
    *(f"{name}.score_90" for name in SCORES),
    *(
        f"{variant}.{measure}_{level * 100:.0f}"
        for variant, measure, level in product(_VARIANTS, ["covered", "width"], LEVELS)
    ),
]


def pooled(calibration: Calibration) -> Calibration:
    """As in the paper: one threshold for everyone, in place of one for each group and income."""
    thresholds = {
        horizon: Thresholds(**dict(x) | {"labels": None, "cells": [Cell(values=x.pooled)]})
        for horizon, x in calibration.thresholds["paper"].items()
    }
    return Calibration(scope=calibration.scope, thresholds={"paper": thresholds})


@dataclass(frozen=True)
class Scorer:
    predictor: Predictor
    calibration: Calibration
    truth: Panel
    levels: dict[int, np.ndarray]  # of a recalibrated distribution, by horizon

    def score(self, people: Panel) -> pd.DataFrame:
        """One row for each person and horizon with a known outcome.

        Columns are `SCALE.LOSS`, `VARIANT.covered_LEVEL` and `VARIANT.width_LEVEL` (a variant is
        `raw`, a conformal score, or the paper's with one `pooled` threshold; NaN if not
        calibrated), and labels under `group.`.
        """
        usual = float(np.median(people.earnings[people.earnings > 0]))
        rows = [
            frame
            for selection, horizons in self._forecasts(people)
            for block in self.predictor.blocks(selection, int(horizons.max()), "scoring")
            for frame in self._rows(block, horizons, usual)
        ]
        scores = pd.concat(rows, ignore_index=True) if rows else pd.DataFrame()
        scores = scores.reindex(columns=scores.columns.union(_COLUMNS, sort=False))
        income = scores.groupby("horizon")["income"]
        fifth = income.transform(lambda values: quintile(values, quintile_edges(values)))
        scores["group.income quintile"] = fifth.astype(int).astype(str)
        return scores.assign(converged=self.predictor.sampler.converged)

    def _forecasts(self, people: Panel) -> Iterator[tuple[Selection, np.ndarray]]:
        """Everyone at the near horizons, and at most `far_people` at all of them."""
        window, evaluation = self.predictor.config.window, self.predictor.config.evaluation
        window = window.model_copy(update={"origin": evaluation.origin or window.origin})
        for selection, horizons in backtests(people, window, evaluation.horizons, self.truth):
            near, panel = horizons[horizons <= evaluation.focus], selection.panel
            if not evaluation.far_people or len(near) == len(horizons):
                yield selection, horizons
                continue
            yield (far := selection.thinned(evaluation.far_people)), horizons
            if len(near) and (rest := ~panel.ids.isin(far.panel.ids)).any():
                yield Selection(panel.take(rest), selection.origin[rest]), near

    def _rows(self, block: Block, horizons: np.ndarray, usual: float) -> Iterator[pd.DataFrame]:
        draws = self.predictor.marginals(block, horizons)
        outcomes = self.truth.select(block.people.ids).earnings_after(block.origin, horizons)
        measures = dict(self._intervals(block, horizons, draws, np.nan_to_num(outcomes)))
        about = self._describe(block)
        for k, horizon in enumerate(horizons):
            known = ~np.isnan(outcomes[:, k])
            outcome, own = outcomes[known, k], draws[known, k]
            if horizon in self.levels:
                own = recalibrate(own, self.levels[horizon])
            columns = {name: values[known] for name, values in about.items()}
            columns |= {"horizon": horizon, "outcome": outcome}
            for scale, found in losses_on_all_scales(own, outcome, usual).items():
                columns |= {f"{scale}.{name}": values for name, values in found.items()}
            yield pd.DataFrame(columns | {name: x[known, k] for name, x in measures.items()})

    def _describe(self, block: Block) -> dict[str, np.ndarray]:
        config, windows = self.predictor.config, block.windows
        about = {
            "person_id": windows.ids.to_numpy(),
            "origin": block.origin,
            "birth_year": windows.birth_year,
            "weight": windows.latest_weight(),
            "income": block.income,
        }
        for name in config.panel.groups + config.evaluation.subgroups:
            about[f"group.{name}"] = windows.latest_label(name)
        if config.evaluation.employer:
            employer = pd.DataFrame(windows.continuous[config.evaluation.employer]).ffill(axis=1)
            changes = (employer.diff(axis=1).abs() > 0).sum(axis=1)
            labels = np.select([changes < 2, changes < 4], ["0 or 1", "2 or 3"], "4 or more")
            about["group.employer changes"] = np.where(employer.iloc[:, -1].isna(), "", labels)
        return about

    def _intervals(
        self, block: Block, horizons: np.ndarray, draws: np.ndarray, outcomes: np.ndarray
    ) -> Iterator[tuple[str, np.ndarray]]:
        """Named (N, H) measures."""
        for name, score in SCORES.items():
            yield f"{name}.score_90", score(draws).of(outcomes, 0.9)
        variants = {"raw": Calibration().intervals("paper", block, horizons, draws)}
        for name in self.calibration.thresholds:
            variants[name] = self.calibration.intervals(name, block, horizons, draws)
        if "paper" in variants:
            variants["pooled"] = pooled(self.calibration).intervals("paper", block, horizons, draws)
        for variant, found in variants.items():
            blank = np.where(~found.calibrated & (variant != "raw"), np.nan, 0)
            for level, lower, upper in zip(LEVELS, found.lower, found.upper, strict=True):
                inside = (lower * (1 - _ROUNDING) <= outcomes) & (
                    outcomes <= upper * (1 + _ROUNDING)
                )
                width = paper_scale(upper) - paper_scale(lower)
                yield f"{variant}.covered_{level * 100:.0f}", inside + blank
                yield f"{variant}.width_{level * 100:.0f}", width + blank
