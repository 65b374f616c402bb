"""Who is forecast, from which origin, and who serves for training, calibration and testing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from saga.config import Config, Window
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.noise import keyed_uniform, person_keys
from saga.panel.data import Panel
from saga.progress import track

SPLITS = ("train", "validation", "calibration", "test")

_SPLIT_STREAM = 2**40  # far from the streams that paths use
_EXTREME_QUANTILE = 0.9999
_PAPER_LAST_AGE = 64
_SUPPORTING_PEOPLE = 30


@dataclass(frozen=True)
class Selection:
    """The people who can be forecast, and the reason for each one who cannot."""

    panel: Panel
    origin: np.ndarray  # (N,)
    excluded: pd.DataFrame = field(default_factory=pd.DataFrame)  # person_id, reason

    def thinned(self, most: int) -> Self:
        rows = self.panel.evenly_spaced(most)
        return type(self)(self.panel.take(rows), self.origin[rows], self.excluded)

    def require_anyone(self) -> None:
        if not len(self.panel):
            person, reason = self.excluded.iloc[0]
            raise SagaError(f"nobody can be forecast; person {person} has {reason}")


def origins(panel: Panel, window: Window) -> np.ndarray:
    """(N,) the last year that each person's forecast may see."""
    if isinstance(window.origin, int):
        return np.full(len(panel), window.origin)
    origin = panel.last_observed
    if window.origin == "first":
        full = panel.first_observed + window.years - 1
        origin = np.where(
            observed_in_window(panel, full, window) < window.min_observed,
            np.minimum(full, origin),
            full,
        )
    return np.where(panel.observed.any(axis=1), origin, panel.last_present)


def latest_origin(panel: Panel, eligible: np.ndarray) -> np.ndarray:
    """(N,) the last observed year among the (N, T) `eligible`, or else one before the record."""
    backwards = (panel.observed & eligible)[:, ::-1]
    column = backwards.shape[1] - 1 - backwards.argmax(axis=1)
    return panel.start + np.where(backwards.any(axis=1), column, -1)


def observed_in_window(panel: Panel, origin: np.ndarray, window: Window) -> np.ndarray:
    """(N,) years with known earnings in the window that ends at `origin`."""
    years = origin[:, None] - np.arange(window.years)
    return panel.at(panel.observed, years, False).sum(axis=1)


def select(panel: Panel, window: Window) -> Selection:
    origin = origins(panel, window)
    seen = observed_in_window(panel, origin, window)
    kept = seen >= window.min_observed
    reasons = [
        f"{count} observed years in {end - window.years + 1}-{end}; "
        f"window.min_observed is {window.min_observed}"
        for count, end in zip(seen[~kept], origin[~kept], strict=True)
    ]
    excluded = pd.DataFrame({"person_id": panel.ids[~kept], "reason": pd.array(reasons, "str")})
    return Selection(panel if kept.all() else panel.take(kept), origin[kept], excluded)


def backtests(
    people: Panel, window: Window, horizons: Sequence[int], truth: Panel
) -> Iterator[tuple[Selection, np.ndarray]]:
    """Forecasts that can be checked against `truth`, each with the horizons to check.

    Nothing follows a person's `last` year, so for that rule a horizon h starts from the last
    observed year that has another h years later.
    """
    origin, wanted = origins(people, window), np.unique(horizons)
    plans = [(origin, wanted)]
    if window.origin == "last":
        plans = [
            (latest_origin(people, np.pad(people.observed[:, h:], ((0, 0), (0, h)))), h[None])
            for h in wanted[wanted < people.earnings.shape[1]]
        ]
    for origin, wanted in track(plans, len(plans), "horizons"):
        known = ~np.isnan(truth.earnings_after(origin, wanted))
        known &= (observed_in_window(people, origin, window) >= window.min_observed)[:, None]
        if (kept := known.any(axis=1)).any():
            yield Selection(people.take(kept), origin[kept]), wanted[known.any(axis=0)]


def assign_splits(panel: Panel, config: Config, with_test: bool) -> np.ndarray:
    """(N,) each person's name from `SPLITS`, or the reason that they are in none."""
    split = config.split
    names = np.full(len(panel), "train", dtype=object)
    shares = {"calibration": split.calibration, "validation": split.validation}
    if with_test and split.cohorts:
        names[:] = "other cohorts"
        for name, (first, last) in split.cohorts:
            names[(panel.birth_year >= first) & (panel.birth_year <= last)] = name
        del shares["calibration"]
    elif with_test:
        shares = {"test": split.test, **shares}
    if split.rules == "paper":
        names[_fails_paper_rules(panel, config.window)] = "dropped by the paper's rules"

    order = np.argsort(keyed_uniform(person_keys(panel.ids, config.seed), _SPLIT_STREAM))
    for name, share in shares.items():
        pool = order[names[order] == "train"]
        names[pool[: round(share * len(pool))]] = name
    return names


@dataclass(frozen=True)
class Sets:
    """A panel's people by their name in `SPLITS`, without a copy of any."""

    panel: Panel
    split: np.ndarray  # (N,) with each set's rows together
    last_year: int | None = None  # that any set but the test set shows

    @classmethod
    def divide(cls, panel: Panel, config: Config, with_test: bool) -> Self:
        """This overwrites `panel`, which may be too large to hold twice."""
        split = assign_splits(panel, config, with_test)
        order = pd.factorize(split)[0].argsort(kind="stable")
        sets = cls(panel.reorder(order), split[order])
        if config.split.look_ahead or not with_test:
            return sets
        (scored := select(sets["test"], config.window)).require_anyone()
        return cls(sets.panel, sets.split, int(scored.origin.min()))

    def __getitem__(self, name: str) -> Panel:
        rows = np.flatnonzero(self.split == name)
        if not len(rows):
            raise SagaError(
                f"none of the {len(self.panel):,} people is in the {name} set; "
                "use a larger panel or change the settings under 'split'"
            )
        people = self.panel.take(slice(rows[0], rows[-1] + 1))
        return people if self.last_year is None or name == "test" else people.until(self.last_year)


def _fails_paper_rules(panel: Panel, window: Window) -> np.ndarray:
    years = origins(panel, window)[:, None] - np.arange(window.years)
    thin = (panel.at(panel.earnings, years) > 0).sum(axis=1) < window.min_observed
    due = np.minimum(panel.last_observed.max(), panel.birth_year + _PAPER_LAST_AGE)
    extreme = (panel.earnings > np.nanquantile(panel.earnings, _EXTREME_QUANTILE)).any(axis=1)
    return thin | (panel.last_observed < due) | extreme


def age_range(panel: Panel) -> tuple[int, int]:
    """The youngest and oldest age that enough people reach for it to be stored."""
    seen = panel.observed.any(axis=1)
    count = min(LEAST_PEOPLE, seen.sum())
    youngest = np.sort((panel.first_observed - panel.birth_year)[seen])[count - 1]
    oldest = np.sort((panel.last_observed - panel.birth_year)[seen])[-count]
    return int(min(youngest, oldest)), int(max(youngest, oldest))


def supported_ages(panel: Panel) -> tuple[int, int]:
    """Youngest and oldest age with enough people observed to learn from."""
    people = np.bincount(panel.ages[panel.observed])
    ages = np.flatnonzero(people >= min(_SUPPORTING_PEOPLE, people.max() / 2))
    ages = ages.clip(*age_range(panel))
    return int(ages[0]), int(ages[-1])
