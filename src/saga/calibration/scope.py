"""The people and forecasts that are like those in calibration."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.disclosure import LEAST_PEOPLE, people_with, shared_quantiles
from saga.forecasters.predictor import Block, Predictor
from saga.panel.data import Panel

_LEAST_PATHS = 100  # with fewer than this, and than in calibration, thresholds do not carry over
# A range reaches as far beyond its outermost people as the outer tenth reaches within.
_INNER_SHARE, _INNER_RANKS = 0.1, (15, 30)
_FAR = 4  # times beyond the range of window earnings
_SHORT_GAP = 2  # years; such gaps are too rare for a small sample to show them


class Scope(BaseModel):
    """The forecasts that thresholds carry over to. Format 1 has no ranges."""

    paths: int = 0
    min_observed: int = 0
    oldest_age: int = 0
    groups: tuple[str, ...] = ()
    origin_ages: tuple[int, int] | None = None
    longest_gap: int | None = None  # years from the last known earnings to the origin
    income: tuple[float, float] | None = None  # mean earnings in the window, where positive
    zero_income: bool = True

    @classmethod
    def of(cls, predictor: Predictor) -> Self:
        """What is known before calibration. `Seen.scope` adds the rest."""
        config = predictor.config
        return cls(
            paths=min(config.sampling.paths, _LEAST_PATHS),
            min_observed=config.window.min_observed,
            oldest_age=predictor.oldest_age,
            groups=config.panel.groups,
        )

    def sampling(self, predictor: Predictor) -> Predictor:
        """With the number of paths that calibration draws."""
        return predictor.with_config(predictor.config.override({"sampling": {"paths": self.paths}}))

    def holds(self, block: Block, horizons: np.ndarray, paths: int) -> np.ndarray:
        """(N, H) true for the forecasts within the scope, at horizons (H,) or (N, H)."""
        age, gap, income = _traits(block)
        like = (block.windows.observed.sum(axis=1) >= self.min_observed) & (paths >= self.paths)
        like &= _within(age, self.origin_ages)
        like &= self.longest_gap is None or gap <= self.longest_gap
        like &= np.where(income > 0, _within(income, self.income), self.zero_income)
        return like[:, None] & (age[:, None] + horizons <= self.oldest_age)


class Seen:
    """Each calibration person's extremes, over all the forecasts that were scored for them."""

    def __init__(self, people: Panel, scope: Scope) -> None:
        self._ids, self._scope, self._zero_income = people.ids, scope, False
        # By person: origin age, target age, gap and log income; the lowest and the highest.
        self._extremes = np.full((len(people), 4, 2), np.nan)

    def weigh(self, block: Block, horizons: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Note these people, and give the (N, H) weights of their `known` scores at `horizons`.

        A score counts only if a new person like that would be looked up.
        """
        within = self._scope.holds(block, horizons, self._scope.paths)
        weights = block.windows.latest_weight()[:, None] * (known & within)
        self._add(block, horizons, weights > 0)
        return weights

    def _add(self, block: Block, horizons: np.ndarray, scored: np.ndarray) -> None:
        age, gap, income = _traits(block)
        logs = np.log(np.where(income > 0, income, np.nan))
        used = scored.any(axis=1)
        traits = np.column_stack([age, age + (scored * horizons).max(axis=1), gap, logs])[used]
        rows = self._ids.get_indexer(block.people.ids[used])
        for side, extreme in enumerate((np.fmin, np.fmax)):
            so_far = self._extremes[rows, :, side]
            self._extremes[rows, :, side] = extreme(so_far, traits)
        self._zero_income |= bool((income[used] == 0).any())

    def scope(self) -> Scope:
        origin, target, gap, logs = self._extremes.transpose(1, 0, 2)
        if people_with(origin) < LEAST_PEOPLE:  # too few for any threshold
            return self._scope
        income = (0.0, 0.0)
        if people_with(logs) >= LEAST_PEOPLE:
            low, high = np.exp(_range(logs)) * [1 / _FAR, _FAR]
            income = float(f"{low:.1g}"), float(f"{high:.1g}")
        ranges = {
            "origin_ages": _whole_range(origin),
            "oldest_age": min(_whole_range(target)[1], self._scope.oldest_age),
            "longest_gap": _whole_range(gap)[1] + _SHORT_GAP,
            "income": income,
            "zero_income": self._zero_income,
        }
        return self._scope.model_copy(update=ranges)


def _traits(block: Block) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(N,) the age at the origin, the years since earnings were last known, and the income."""
    windows = block.windows
    return block.origin - windows.birth_year, block.origin - windows.last_observed, block.income


def _within(values: np.ndarray, limits: tuple[float, float] | None) -> np.ndarray | bool:
    return limits is None or (values >= limits[0]) & (values <= limits[1])


def _range(extremes: np.ndarray) -> tuple[float, float]:
    """From (N, 2) lows and highs. Where people thin out, the next one may lie further out."""
    people = people_with(extremes)
    inner = min(np.clip(_INNER_SHARE * people, *_INNER_RANKS) / people, 1)
    lowest, low = shared_quantiles(extremes[:, 0], [0, inner])
    high, highest = shared_quantiles(extremes[:, 1], [1 - inner, 1])
    return 2 * lowest - low, 2 * highest - high


def _whole_range(extremes: np.ndarray) -> tuple[int, int]:
    low, high = _range(extremes)
    return int(np.floor(low)), int(np.ceil(high))
