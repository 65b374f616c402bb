"""Generating the mirror: resampled demographics, forecast earnings and imputed covariates."""

from dataclasses import replace

import numpy as np
import pandas as pd

from saga.config import Config, PanelConfig
from saga.disclosure import LEAST_PEOPLE
from saga.errors import SagaError
from saga.forecasters.predictor import Predictor
from saga.mirror.bands import Bands
from saga.mirror.features import EARNINGS_BANDS, Circumstances, Feature
from saga.mirror.population import Population, find_traits
from saga.panel.data import Panel
from saga.panel.reading.table import MAX_ROWS
from saga.panel.selection import Selection

_CORE = ("person_id", "year", "birth_year", "earnings")
_MOST_SOURCE_PEOPLE = 200_000  # fills the tables, and bounds the memory that a register needs
_START_SPREAD = 0.03  # in logs; keeps first earnings off the values that a band stores


def mirror_config(config: Config) -> Config:
    """`config`, changed to read a mirror, which is in levels and constant prices, with no codes."""
    kept = config.panel.model_dump(include={"continuous", "categorical", "groups"})
    return config.model_copy(update={"panel": PanelConfig(**kept, earnings_scale="levels")})


def generate(predictor: Predictor, source: Panel, people: int, seed: int) -> pd.DataFrame:
    """A long panel of `people` new people who resemble the (weighted) `source`."""
    if not 1 <= people <= (most := MAX_ROWS // source.present.shape[1]):
        raise SagaError(f"a mirror of this panel can have 1 to {most:,} people, not {people:,}")
    config, economy, rng = predictor.config, predictor.economy, np.random.default_rng(seed)
    numbers, labels = _covariates(config)
    source = economy.deflate(_usable(source, rng), config.economy.growth)
    traits = find_traits(source, labels)
    population = Population(source, traits)
    starts, kind = population.entrants(people, rng)
    mirror = population.follow(starts, kind, rng)

    pay = Bands.learn(source.earnings, EARNINGS_BANDS, heaps=np.zeros(1))
    known, weight = Circumstances.of(source, traits.kind, pay), source.latest_weight()
    columns = {name: source.continuous[name] for name in numbers}
    columns |= {name: source.categorical[name] for name in labels if name not in traits.codes}
    features = {name: Feature(values, known, weight) for name, values in columns.items()}

    def dressed(panel: Panel, kinds: np.ndarray, states: dict[str, np.ndarray]) -> Panel:
        """`panel` with its covariates, and with money at each year's wage level."""
        values = {name: features[name].values(states[name], rng) for name in features}
        values |= {name: code[kinds, None] * panel.present for name, code in traits.codes.items()}
        values |= _calendar(panel, config)
        level = economy.level(panel.years, config.economy.growth)
        continuous = {name: values[name] for name in config.panel.continuous}
        continuous |= {name: (values[name] * level).astype(np.float32) for name in economy.money}
        return replace(
            panel,
            earnings=panel.earnings * level,
            continuous=continuous,
            categorical={name: values[name] for name in labels},
            levels=source.levels,
        )

    entering = Circumstances.of(starts, kind, pay)
    first = {name: feature.start(entering, rng) for name, feature in features.items()}
    starts = dressed(starts, kind, {name: state[:, None] for name, state in first.items()})
    mirror = _with_earnings(predictor, starts, mirror, rng)
    living = Circumstances.of(mirror, kind, pay)
    states = {name: f.follow(first[name], living, rng) for name, f in features.items()}
    return _long(dressed(mirror, kind, states).take(rng.permutation(people)))


def _covariates(config: Config) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The numbers and the labels to impute. Groups come first, to be preferred as traits."""
    panel, own = config.panel, config.panel.columns
    labels = tuple(dict.fromkeys(panel.groups + panel.categorical))
    for name in (*panel.continuous, *labels):
        if name in _CORE and name not in (own.year, own.birth_year):
            raise SagaError(f"the mirror needs the name '{name}'; rename that covariate")
        if name in labels and name in (*panel.continuous, own.year):
            raise SagaError(f"a mirror cannot hold '{name}' both as a number and as a label")
    return panel.continuous, labels


def _calendar(panel: Panel, config: Config) -> dict[str, np.ndarray]:
    """Numeric covariates that repeat the year, the birth year or the age, and so are exact."""
    own = config.panel.columns
    exact = {own.year: panel.years, own.birth_year: panel.years - panel.ages, own.age: panel.ages}
    return {n: exact[n].astype(np.float32) for n in config.panel.continuous if n in exact}


def _usable(source: Panel, rng: np.random.Generator) -> Panel:
    rows = np.flatnonzero(source.observed.any(axis=1) & (source.latest_weight() > 0))
    if len(rows) < LEAST_PEOPLE:
        raise SagaError(f"a mirror needs {LEAST_PEOPLE} or more people with earnings and a weight")
    if len(rows) > _MOST_SOURCE_PEOPLE:
        rows = rng.choice(rows, _MOST_SOURCE_PEOPLE, replace=False)
    return source if len(rows) == len(source) else source.take(rows)


def _with_earnings(
    predictor: Predictor, starts: Panel, mirror: Panel, rng: np.random.Generator
) -> Panel:
    """`mirror` with earnings net of the wage level."""
    changes = {"seed": int(rng.integers(2**32)), "sampling": {"paths": 1}}
    predictor = predictor.with_config(predictor.config.override(changes))
    years = mirror.present.shape[1]
    horizon = years - 1 - mirror.present[:, ::-1].argmax(axis=1)
    paths = np.zeros((len(starts), years))
    for block in predictor.blocks(Selection(starts, starts.start), years, "mirror"):
        rows = block.people.ids.to_numpy()
        draws = predictor.paths(block, horizon[rows])
        paths[rows, 1 : 1 + draws.shape[1]] = draws[..., 0]
    level = predictor.economy.level(mirror.years, predictor.config.economy.growth)
    earnings = paths / level
    earnings[:, 0] = mirror.earnings[:, 0] * rng.lognormal(0, _START_SPREAD, len(mirror))
    return replace(mirror, earnings=np.where(mirror.present, earnings, np.nan))


def _long(mirror: Panel) -> pd.DataFrame:
    rows = mirror.present
    person = rows.nonzero()[0]
    core = person + 1, mirror.years[rows], mirror.birth_year[person], mirror.earnings[rows]
    columns = dict(zip(_CORE, core, strict=True))
    for name, values in mirror.continuous.items():
        columns.setdefault(name, values[rows])
    for name, codes in mirror.categorical.items():
        labels = pd.Categorical.from_codes(codes[rows] - 1, mirror.levels[name])
        # A file lists its categories, and a suppressed one must not be among them.
        columns.setdefault(name, labels.remove_unused_categories())
    return pd.DataFrame(columns)
