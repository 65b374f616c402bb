"""The two designs of a backtest: what the models may learn from, and what they must forecast."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from saga.config import MAX_HORIZON, Config, Window
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.lives.simulation import AGE_MARGIN
from saga.panel.data import Panel
from saga.panel.selection import Selection, Sets, select, supported_ages

HELD_OUT, CUT_OFF = "held_out", "cut_off"
MOST_PEOPLE = {"train": 40_000, "validation": 5_000, "calibration": 5_000, "test": 5_000}

_MOST_DRAWS = 40_000_000  # test people times years times paths, which are held for each model
_USUAL_HORIZON = 10


@dataclass(frozen=True)
class Design:
    """N test people at one origin, with their outcomes in K later waves."""

    config: Config  # of the fits
    train: Panel
    validation: Panel
    calibration: Panel
    test: Selection  # without any year after the origin
    origin: int
    years: np.ndarray  # (K,)
    real: np.ndarray  # (N, K) NaN where unknown or not scored
    oldest_age: int  # that is scored

    @classmethod
    def of(cls, sets: dict[str, Panel], truth: Panel, origin: int, config: Config) -> Self:
        """`sets` hold all that the models see. `truth` has the test people's later years."""
        sets = {name: people.thinned(MOST_PEOPLE[name]) for name, people in sets.items()}
        years = waves(truth)
        years = years[(years > origin) & (years <= origin + MAX_HORIZON)]
        window = config.window.model_copy(update={"origin": origin})
        people = select(sets.pop("test").until(origin), window).panel
        people = people.thinned(max(_MOST_DRAWS // max(len(years) * config.sampling.paths, 1), 1))
        real = truth.select(people.ids).earnings_after(np.full(len(people), origin), years - origin)
        # A forecast stops here too, unless it is told what happens in old age.
        oldest = supported_ages(sets["train"])[1] + AGE_MARGIN
        known = ~np.isnan(real) & (years - people.birth_year[:, None] <= oldest)
        known &= people.latest_weight()[:, None] > 0
        known &= known.sum(axis=0) >= LEAST_PEOPLE
        rows, columns = known.any(axis=1), known.any(axis=0)
        if not rows.any():
            raise SagaError(
                f"fewer than {LEAST_PEOPLE} test people have {window.min_observed} known years in "
                f"{origin - window.years + 1}-{origin} and a later one; choose another origin, "
                "lower window.min_observed, or raise split.test"
            )
        return cls(
            config,
            **sets,
            test=Selection(people.take(rows), np.full(rows.sum(), origin)),
            origin=origin,
            years=years[columns],
            real=np.where(known, real, np.nan)[rows][:, columns],
            oldest_age=oldest,
        )

    @property
    def ages(self) -> np.ndarray:
        """(N, K)"""
        return self.years - self.test.panel.birth_year[:, None]

    @property
    def scored(self) -> np.ndarray:
        """The columns of the waves nearest to `evaluation.horizons`."""
        wanted = self.origin + np.array(self.config.evaluation.horizons)
        gaps = self.years - wanted[:, None]
        return np.unique(np.abs(gaps).argmin(axis=1))


def held_out(sets: Sets, origin: int, config: Config) -> Design:
    """The models learn from all years of other people, and are calibrated from the origin."""
    config = config.override({"window": {"origin": origin}})
    return Design.of({name: sets[name] for name in MOST_PEOPLE}, sets["test"], origin, config)


def cut_off(sets: Sets, early: Panel, origin: int, config: Config) -> Design:
    """What could have been done in the origin's year, with the panel as it was then (`early`)."""
    index = {year: x for year, x in (config.economy.wage_index or {}).items() if year <= origin}
    economy = config.economy.model_copy(update={"growth": None, "wage_index": index or None})
    config = config.override({"window": {"origin": "last"}}).model_copy(update={"economy": economy})
    known = {x: early.select(sets[x].ids).until(origin) for x in MOST_PEOPLE}
    if empty := [name for name, people in known.items() if not len(people)]:
        raise SagaError(f"nobody in the {empty[0]} set is seen by {origin}; choose a later origin")
    return Design.of(known, sets["test"], origin, config)


def waves(panel: Panel) -> np.ndarray:
    """The years in which enough people's earnings are known."""
    years, people = np.unique(panel.years[panel.observed], return_counts=True)
    return years[people >= LEAST_PEOPLE]


def choose_origin(panel: Panel, window: Window) -> int:
    """`window.origin` if it is a year. Else the last wave that leaves a third of the panel's
    years, but at most ten, and has a long enough history before it."""
    years = waves(panel.thinned(MOST_PEOPLE["train"]))
    possible = years[window.min_observed - 1 : -1]
    if not len(possible):
        raise SagaError(
            f"a backtest needs window.min_observed ({window.min_observed}) waves and a later one, "
            f"and the panel has {len(years)}; lower window.min_observed"
        )
    if not isinstance(window.origin, int):
        latest = years[-1] - min((years[-1] - years[0] + 1) // 3, _USUAL_HORIZON)
        return int(possible.max(initial=possible[0], where=possible <= latest))
    if not possible[0] <= window.origin < years[-1]:
        raise SagaError(
            f"the origin is {window.origin}, but this panel can be backtested only from a year "
            f"of {possible[0]}-{years[-1] - 1}"
        )
    return window.origin
