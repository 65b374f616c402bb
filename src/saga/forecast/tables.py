"""The rows that a block of people adds to each table of a forecast."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from saga.calibration.annual import Calibration, Intervals
from saga.calibration.sums import SumCalibration
from saga.conformal.draws import quantiles, zero_share
from saga.conformal.thresholds import LEVELS
from saga.forecasters.predictor import Block
from saga.lives.sums import Lifetimes


@dataclass(frozen=True)
class Part:
    """A block of people with their paths."""

    block: Block
    horizon: np.ndarray  # (N,)
    lifetimes: Lifetimes
    draws: np.ndarray  # (N, H, M)

    @property
    def wanted(self) -> np.ndarray:
        """(N, H) true for the years within each person's horizon."""
        return np.arange(self.draws.shape[1]) < self.horizon[:, None]


def annual_table(part: Part, calibration: Calibration, levels: tuple[float, ...]) -> pa.Table:
    draws, wanted = np.sort(part.draws), part.wanted
    person, step = wanted.nonzero()
    (score,) = calibration.thresholds
    intervals = calibration.intervals(score, part.block, np.arange(draws.shape[1]) + 1, draws)
    columns = {
        "person_id": pa.array(part.block.people.ids).take(person),
        "year": part.block.origin[person] + step + 1,
        "horizon": step + 1,
        "p_zero": zero_share(draws)[wanted],
        **{name: values[wanted] for name, values in _moments(draws, levels).items()},
    }
    for level, lower, upper in zip(LEVELS, intervals.lower, intervals.upper, strict=True):
        columns[f"lower_{level * 100:.0f}"] = lower[wanted]
        columns[f"upper_{level * 100:.0f}"] = upper[wanted]
    return pa.table(columns | _marks(intervals, wanted))


def _marks(intervals: Intervals, rows: np.ndarray | slice) -> dict[str, pa.Array]:
    return {
        "calibrated": pa.array(intervals.calibrated[rows]),
        "calibrated_within": pa.array(intervals.basis[rows], pa.string()),
    }


def _moments(draws: np.ndarray, levels: tuple[float, ...]) -> dict[str, np.ndarray]:
    named = zip((f"q{level}" for level in levels), quantiles(draws, levels), strict=True)
    return {"mean": draws.mean(axis=-1, dtype=np.float64), **dict(named)}


def lifetime_table(part: Part, calibration: SumCalibration, levels: tuple[float, ...]) -> pa.Table:
    lifetimes = part.lifetimes
    past, futures = lifetimes.past(), np.sort(lifetimes.future(part.draws))
    interval = calibration.interval(part.block, lifetimes, futures)
    columns = {
        "person_id": pa.array(part.block.people.ids),
        "first_age": lifetimes.first_age,
        "last_age": lifetimes.last_age,
        "filled_share": lifetimes.filled_share,
        **_moments(past[:, None] + futures, levels),
        "lower_90": past + interval.lower,
        "upper_90": past + interval.upper,
        **_marks(interval, slice(None)),
    }
    return pa.table(columns).filter(~lifetimes.empty)


def path_table(part: Part) -> pa.Table:
    person, step = part.wanted.nonzero()
    paths = part.draws.shape[2]
    return pa.table(
        {
            "person_id": pa.array(part.block.people.ids).take(person.repeat(paths)),
            "path": np.tile(np.arange(paths, dtype=np.int32), len(person)),
            "year": (part.block.origin[person] + step + 1).astype(np.int32).repeat(paths),
            "earnings": part.draws[part.wanted].ravel(),
        }
    )
