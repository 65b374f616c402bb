"""One model, fitted, calibrated and run on the test people of a design."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from saga.backtesting.designs import Design
from saga.calibration.annual import Calibration
from saga.forecasters.base import Forecaster
from saga.forecasters.predictor import Predictor


@dataclass(frozen=True)
class Trial:
    """For N people, in the design's K waves and its H scored ones."""

    draws: np.ndarray  # (N, K, M)
    lower: np.ndarray  # (N, H, LEVELS)
    upper: np.ndarray
    calibrated: np.ndarray  # (N, H)

    @classmethod
    def run(cls, design: Design, name: str, kind: type[Forecaster] | None = None) -> Self:
        """The steps of `saga.fit` and `Model.forecast`, less those for unseen years."""
        config = design.config.override({"model": {"name": name}})
        score, ahead, scored = config.calibration.score, design.years - design.origin, design.scored
        predictor = Predictor.fit(design.train, design.validation, config, kind)
        calibration = Calibration.fit(
            predictor, design.calibration, [score], ahead[scored].tolist()
        )
        parts = []
        for block in predictor.blocks(design.test, int(ahead[-1]), "forecasting"):
            draws = predictor.paths(block, np.full(len(block.people), ahead[-1]))[:, ahead - 1]
            found = calibration.intervals(score, block, ahead[scored], np.sort(draws[:, scored]))
            lower, upper = (np.moveaxis(x, 0, 2) for x in (found.lower, found.upper))
            parts.append((draws, lower, upper, found.calibrated))
        return cls(*map(np.concat, zip(*parts, strict=True)))

    def take(self, people: np.ndarray) -> Self:
        return type(self)(*(values[people] for values in vars(self).values()))
