"""Comparing new people with those that a model was fitted on. Panels here are deflated."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from saga.config import MAX_AGE, PanelConfig
from saga.config.panel import plain_name
from saga.disclosure import LEAST_PEOPLE
from saga.errors import Doubt
from saga.panel.data import Panel
from saga.panel.selection import age_range

SAMPLE = 5_000  # people are enough for any comparison here

_EARNINGS_RATIO, _COVARIATE_RATIO = 3, 5  # a real subgroup can differ this much
_AGE_BAND, _AGE_MARGIN = 5, 3
_LEAST_FOR_AGES = 100  # people; among fewer, the range that may be stored is too narrow
_LEAST_FOR_COVARIATES = 3  # people; one alone can truly be near zero
_NEW_LABELS = 0.9
_CHANCE = 1e-3


class Size(BaseModel):
    """How large a variable's values other than zero usually are, in rounded logs."""

    by_band: dict[int, float]  # of ages
    spread: float  # between people

    @classmethod
    def of(cls, values: np.ndarray, ages: np.ndarray) -> Self | None:
        person, band, logs = _logs(values, ages)
        own = pd.Series(logs).groupby([band, person]).mean().groupby(level=0)
        typical = own.median()[own.size() >= LEAST_PEOPLE].round(1)
        if typical.empty:
            return None
        size = cls(by_band=typical.to_dict(), spread=0)
        return size.model_copy(update={"spread": round(size.excess(values, ages).std(), 1)})

    def excess(self, values: np.ndarray, ages: np.ndarray) -> np.ndarray:
        """Each person's mean log size above the usual, for those who have any."""
        person, band, logs = _logs(values, ages)
        logs -= np.interp(band, list(self.by_band), list(self.by_band.values()))
        counts = np.bincount(person)
        return np.bincount(person, logs)[counts > 0] / counts[counts > 0]

    def ratio_beyond(self, limit: float, values: np.ndarray, ages: np.ndarray) -> float | None:
        """These people's size over the usual, if that passes `limit` by more than chance."""
        if not len(excess := self.excess(values, ages)):
            return None
        typical, chance = np.median(excess), 3 * max(self.spread, 1) / np.sqrt(len(excess))
        return float(np.exp(typical)) if abs(typical) > np.log(limit) + chance else None


def _logs(values: np.ndarray, ages: np.ndarray) -> tuple[np.ndarray, ...]:
    known = np.abs(values) > 0
    return known.nonzero()[0], ages[known] // _AGE_BAND, np.log(np.abs(values[known]), dtype=float)


class Likeness(BaseModel):
    """What the training people were like, too roughly to tell anything about one of them."""

    ages: tuple[int, int]
    earnings: Size | None
    covariates: dict[str, Size | None]
    lacking: dict[str, float]  # share of people with no usable value, by covariate

    @classmethod
    def of(cls, panel: Panel, new_labels: Mapping[str, float]) -> Self:
        """`new_labels` holds, by column, the share of labels that the model reads as missing."""
        lacking = {name: (~known).mean() for name, known in _known(panel).items()}
        return cls(
            ages=age_range(panel) if len(panel) >= _LEAST_FOR_AGES else (0, MAX_AGE),
            earnings=Size.of(panel.earnings, panel.ages),
            covariates={name: Size.of(x, panel.ages) for name, x in panel.continuous.items()},
            lacking={n: round(max(x, new_labels.get(n, 0)), 1) for n, x in lacking.items()},
        )

    def check(self, panel: Panel, new_labels: Mapping[str, float], config: PanelConfig) -> None:
        confirmed = {plain_name(name) for name in config.confirmed}
        if "ages" not in confirmed:
            self._check_ages(panel)
        if "unit" not in confirmed and self.earnings:
            ratio = self.earnings.ratio_beyond(_EARNINGS_RATIO, panel.earnings, panel.ages)
            _refuse_ratio(ratio, config.columns.earnings, "unit")
        for name, known in _known(panel).items():
            if name not in self.lacking or plain_name(name) in confirmed:
                continue
            unusable = not known.any() or new_labels.get(name, 0) > _NEW_LABELS
            if unusable and max(self.lacking[name], 0.5) ** len(panel) < _CHANCE:
                fault = "holds labels that the model has never seen" if known.any() else "is empty"
                raise Doubt(
                    f"column '{name}' {fault}, unlike in the fit. Give it as it was then, or add "
                    f"'{name}' to panel.confirmed to forecast without it",
                    {"panel.confirmed": [[name]]},
                )
            if (size := self.covariates.get(name)) and known.sum() >= _LEAST_FOR_COVARIATES:
                ratio = size.ratio_beyond(_COVARIATE_RATIO, panel.continuous[name], panel.ages)
                _refuse_ratio(ratio, name, name)

    def _check_ages(self, panel: Panel) -> None:
        (youngest, oldest), ages = self.ages, panel.ages[panel.observed]
        outside = (ages < youngest - _AGE_MARGIN) | (ages > oldest + _AGE_MARGIN)
        if len(panel) >= LEAST_PEOPLE and outside.mean() > 0.5:
            raise Doubt(
                f"these people are typically {np.median(ages):.0f} years old, but the model was "
                f"fitted on ages {youngest}-{oldest}. Check panel.columns, or add 'ages' to "
                "panel.confirmed for forecasts that are not calibrated",
                {"panel.confirmed": [["ages"]]},
            )


def _known(panel: Panel) -> dict[str, np.ndarray]:
    """By covariate, (N,) true for the people who have it in any year."""
    numbers = {name: ~np.isnan(values).all(axis=1) for name, values in panel.continuous.items()}
    return {name: codes.any(axis=1) for name, codes in panel.categorical.items()} | numbers


def _refuse_ratio(ratio: float | None, column: str, confirmation: str) -> None:
    if ratio is not None:
        raise Doubt(
            f"column '{column}' is typically {ratio:.2g} times what it was in the fit, at the same "
            f"ages. If its unit differs, give a factor under panel.multiply; if these people "
            f"really differ that much, add '{confirmation}' to panel.confirmed",
            {"panel.confirmed": [[confirmation]]},
        )
