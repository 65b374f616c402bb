"""The rows that a block of people adds to each table of a forecast."""

import numpy as np
import pyarrow as pa

from saga.calibration.annual import Calibration, Intervals
from saga.calibration.sums import SumCalibration
from saga.conformal.draws import quantiles, zero_share
from saga.conformal.thresholds import LEVELS
from saga.lives import OUTSIDE, SOURCES, Lives
from saga.lives.simulation import Part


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
    moved = columns["year"] >= part.simulation.first_moved
    return pa.table(columns | _marks(intervals, wanted, moved))


def _marks(
    intervals: Intervals, rows: np.ndarray | slice, moved: np.ndarray
) -> dict[str, pa.Array]:
    """No outcome vouches for what a scenario has `moved`."""
    return {
        "calibrated": pa.array(intervals.calibrated[rows] & ~moved),
        "calibrated_within": pa.array(intervals.basis[rows], pa.string()),
    }


def _moments(draws: np.ndarray, levels: tuple[float, ...]) -> dict[str, np.ndarray]:
    named = zip((f"q{level}" for level in levels), quantiles(draws, levels), strict=True)
    return {"mean": draws.mean(axis=-1, dtype=np.float64), **dict(named)}


def lifetime_table(
    part: Part, calibration: SumCalibration, levels: tuple[float, ...], groups: tuple[str, ...]
) -> pa.Table:
    lives = part.lives
    totals = np.sort(lives.present_value())
    interval = calibration.interval(part.living.block, lives, totals)
    moved = lives.birth_year + lives.last_age >= part.simulation.first_moved
    columns = {
        "person_id": pa.array(lives.ids),
        "first_age": np.full(len(lives), lives.first_age),
        "last_age": lives.last_age,
        "filled_share": lives.filled_share,
        **_moments(totals, levels),
        "lower_90": interval.lower,
        "upper_90": interval.upper,
        **_marks(interval, slice(None), moved),
        "birth_year": lives.birth_year,
        "weight": lives.weight,
        "in_population": lives.in_population,
    }
    for name in groups:
        labels = pa.array(lives.labels[name], pa.string(), mask=lives.labels[name] == "")
        columns[f"group_{name}" if name in columns else name] = labels
    return pa.table(columns)


def career_table(lives: Lives) -> pa.Table:
    """Ordered by person, path and age."""
    inside = np.broadcast_to((lives.source != OUTSIDE)[:, None], lives.earnings.mT.shape)
    person, path, column = inside.nonzero()
    return pa.table(
        {
            "person_id": pa.array(lives.ids).take(person),
            "path": path.astype(np.int32),
            "year": lives.years.astype(np.int32)[person, column],
            "age": lives.ages.astype(np.int32)[column],
            "earnings": lives.earnings.mT[inside],
            "source": pa.DictionaryArray.from_arrays(lives.source[person, column], SOURCES),
            "alive": lives.alive.mT[inside],
        }
    )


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
