"""A forecaster together with the economy that turns its draws into money."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel

from saga.config import Config
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.forecasters.base import Forecaster, Sampler
from saga.forecasters.level import PATHS, Level
from saga.forecasters.registry import forecaster_class
from saga.forecasters.trials import Trials
from saga.noise import Noise
from saga.panel.data import Panel, TopCode
from saga.panel.economy import Economy
from saga.panel.screening.likeness import SAMPLE, Likeness
from saga.panel.selection import Selection, supported_ages
from saga.progress import log, track

_DRAWS_AT_ONCE = 8_000_000
_PEOPLE_AT_ONCE = 24_000  # with few paths, their records take more memory than their draws
_HORIZON_STEP = 4  # people whose horizons are this close are simulated together
_BAND_PEOPLE = 32  # at least


@dataclass(frozen=True)
class Block:
    """Some people at their origins. `windows` is all that a forecaster gets to see."""

    people: Panel
    windows: Panel  # with the wage level divided out

    @property
    def origin(self) -> np.ndarray:
        return self.windows.end

    @cached_property
    def records(self) -> Panel:
        """Everything known up to the origins."""
        years = int((self.origin - self.people.start).max(initial=0)) + 1
        return self.people.window(self.origin, years)

    def take(self, people: np.ndarray) -> Block:
        return Block(self.people.take(people), self.windows.take(people))

    @property
    def income(self) -> np.ndarray:
        """(N,) mean earnings in the window."""
        return np.nansum(self.windows.earnings, axis=1) / self.windows.observed.sum(axis=1).clip(1)


class _Stored(BaseModel):
    economy: Economy
    oldest_age: int
    people: int
    youngest_age: int = 0  # formats 1 and 2 have none
    likeness: Likeness | None = None  # format 1 has none
    top_codes: dict[int, TopCode] = {}
    level: Level = Level()


@dataclass(frozen=True)
class Predictor:
    sampler: Sampler
    economy: Economy
    oldest_age: int  # that the training panel supports
    config: Config
    people: int = 0  # that it was trained on
    youngest_age: int = 0
    likeness: Likeness | None = None
    top_codes: dict[int, TopCode] = field(default_factory=dict)
    level: Level = field(default_factory=Level)

    @classmethod
    def fit(
        cls, train: Panel, validation: Panel, config: Config, kind: type[Forecaster] | None = None
    ) -> Self:
        """Fit a forecaster of this `kind`, by default the one of `model.name`."""
        log.info("fitting %s on %s people", config.model.name, f"{len(train):,}")
        if (earners := (train.earnings > 0).any(axis=1).sum()) < LEAST_PEOPLE:
            raise SagaError(
                f"{earners} people in the train set have positive earnings, and a model of fewer "
                f"than {LEAST_PEOPLE} would give their values away"
            )
        train = without_rare(train)
        economy = Economy.estimate(train, config)
        reseeded = config.model_copy(update={"seed": config.seed + config.model.replicate})
        forecaster = (kind or forecaster_class(config.model.name)).fit(
            economy.deflate(train, None), economy.deflate(validation, None), reseeded
        )
        if not forecaster.converged:
            log.warning("%s was still improving when its fit ended", config.model.name)
        fitted = cls.around(forecaster, economy, train, config)
        if not config.model.match_level:
            return fitted
        few = config.override({"sampling": {"paths": PATHS}, "economy": {"growth": None}})
        rough = replace(fitted, sampler=forecaster.rough(), config=few)
        return replace(fitted, level=Level.estimate([train, validation], config, rough._tried))

    @classmethod
    def around(cls, sampler: Sampler, economy: Economy, train: Panel, config: Config) -> Self:
        """A finished sampler, for people like those in `train`."""
        sample = economy.deflate(train.thinned(SAMPLE), None)
        youngest, oldest = supported_ages(train)
        return cls(
            sampler,
            economy,
            oldest,
            config,
            len(train),
            youngest,
            Likeness.of(sample, sampler.vocabulary.unknown_shares(sample)),
            {year: code for year, code in train.top_codes.items() if code.people >= LEAST_PEOPLE},
        )

    def save(self, directory: Path) -> None:
        assert isinstance(self.sampler, Forecaster)
        self.sampler.save(directory)
        stored = _Stored.model_validate(self, from_attributes=True)
        (directory / "economy.json").write_text(stored.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, directory: Path, config: Config, kind: type[Forecaster] | None = None) -> Self:
        stored = _Stored.model_validate_json((directory / "economy.json").read_bytes())
        forecaster = (kind or forecaster_class(config.model.name)).load(directory, config)
        return cls(sampler=forecaster, config=config, **dict(stored))

    def check_new_people(self, panel: Panel) -> None:
        """Refuse a panel in another unit, or otherwise unlike the one of the fit."""
        sample = self.economy.deflate(panel.thinned(SAMPLE), self.config.economy.growth)
        if self.likeness is None:
            log.warning("this model cannot tell whether a panel has its unit; a new fit can")
        else:
            new_labels = self.sampler.vocabulary.unknown_shares(sample)
            self.likeness.check(sample, new_labels, self.config.panel)
        self.sampler.warn_of_new_labels(panel)

    def with_config(self, config: Config) -> Self:
        moved = config.compute != self.config.compute
        return replace(
            self, config=config, sampler=self.sampler.on(config) if moved else self.sampler
        )

    @property
    def first_age(self) -> int:
        return self.config.lifetime.ages(self.youngest_age, self.oldest_age)[0]

    @property
    def last_age(self) -> int:
        return self.config.lifetime.ages(self.youngest_age, self.oldest_age)[1]

    @property
    def _together(self) -> int:
        """People are simulated in multiples of this, since a network pads a part-filled block."""
        own = self.sampler.together(self.config.sampling.paths)
        return own * -(-_BAND_PEOPLE // own)

    def blocks(self, selection: Selection, years: int, label: str) -> Iterator[Block]:
        """The selected people, few enough at a time for `years` of paths to fit in memory."""
        size = max(_DRAWS_AT_ONCE // (max(years, 1) * self.config.sampling.paths), 1)
        size = min(size, _PEOPLE_AT_ONCE)
        size = size // self._together * self._together or size
        batches = selection.panel.batches(size)
        for rows, people in track(batches, -(-len(selection.panel) // size), label):
            windows = people.window(selection.origin[rows], self.config.window.years)
            yield Block(people, self.economy.deflate(windows, self.config.economy.growth))

    def paths(self, block: Block, horizon: np.ndarray, years: int = 0) -> np.ndarray:
        """(N, H, M) earnings in at least `years`. Those past a `horizon` (N,) mean nothing."""
        longest = max(int(horizon.max()), years)
        draws = np.zeros((len(horizon), longest, self.config.sampling.paths), np.float32)
        for rows in _bands(horizon, self._together):
            windows, span = block.windows.take(rows), int(horizon[rows].max())
            drawn = self.sampler.sample(windows, span, self.noise(windows))
            draws[rows, :span] = self._checked(drawn, len(rows), span)
        return self.in_money(draws, block, np.arange(1, longest + 1))

    def marginals(self, block: Block, horizons: np.ndarray) -> np.ndarray:
        """(N, len(horizons), M) the same years of `paths`, sorted."""
        draws = self.sampler.marginals(block.windows, horizons, self.noise(block.windows))
        return self.in_money(
            self._checked(draws, len(block.people), len(horizons)), block, horizons
        )

    def _tried(self, trials: Trials) -> np.ndarray:
        years = trials.outcomes.shape[1]
        (block,) = self.blocks(trials.selection, years, "matching the level")
        return self.paths(block, trials.horizon, years)

    def _checked(self, draws: np.ndarray, people: int, years: int) -> np.ndarray:
        """A user's forecaster may err, and NumPy would broadcast some wrong shapes."""
        name, shape = self.config.model.name, (people, years, self.config.sampling.paths)
        if draws.shape != shape:
            raise SagaError(f"{name} drew an array of shape {draws.shape}, not {shape}")
        if (draws < 0).any():
            raise SagaError(f"{name} drew negative earnings")
        return draws.astype(np.float32, copy=False)

    def noise(self, windows: Panel) -> Noise:
        return Noise(windows.ids, self.config.sampling.paths, self.config.seed)

    def in_money(self, draws: np.ndarray, block: Block, horizons: np.ndarray) -> np.ndarray:
        level = self.economy.level(block.origin[:, None] + horizons, self.config.economy.growth)
        draws *= (level * self.level.at(horizons)).astype(np.float32)[..., None]
        finite = np.isfinite(draws).all(axis=(1, 2))
        if not finite.all():
            raise SagaError(f"the forecast for person {block.people.ids[~finite][0]} is not finite")
        return draws


def without_rare(train: Panel) -> Panel:
    """Blank the numbers that so few people have that their statistics would be their values."""
    rare = {
        name: np.full_like(values, np.nan)
        for name, values in train.continuous.items()
        if np.isfinite(values).any(axis=1).sum() < LEAST_PEOPLE
    }
    return replace(train, continuous=train.continuous | rare)


def _bands(horizon: np.ndarray, together: int) -> list[np.ndarray]:
    """The rows with a positive horizon, grouped from the longest to the shortest."""
    order = np.argsort(-horizon, kind="stable")[: np.count_nonzero(horizon > 0)]
    starts = np.flatnonzero(np.diff((horizon.max() - horizon[order]) // _HORIZON_STEP)) + 1
    return [rows for rows in np.split(order, starts + -starts % together) if len(rows)]
