"""The imputer, which draws the years that a record lacks, given those on both sides."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
lazy import torch
lazy from safetensors.torch import load, save

from saga import torchrun
from saga.config import Config
from saga.panel.data import Panel
from saga.panel.economy import Economy
from saga.progress import log
lazy from saga.forecasters.neural import threads, training
lazy from saga.lives.past.network import PastNetwork, Statistics
lazy from saga.lives.past.walks import Runs, walk

_FILES = "imputer.json", "imputer.safetensors"
_WIDTH = 64
_EXAMPLES_A_PERSON, _STEPS = 30, (300, 1_500)
_RUN_IN_PATHS = 4  # the memory that a run's own states take
_MAX_PEOPLE = 100_000


@dataclass(frozen=True)
class Imputer:
    """It serves every forecaster. Earnings go in and come out with the wage level divided out.

    It is held as it is stored, so that PyTorch is loaded only if a year has to be drawn.
    """

    statistics: bytes
    weights: bytes
    config: Config

    @classmethod
    def fit(cls, train: Panel, validation: Panel, economy: Economy, config: Config) -> Self:
        log.info("fitting the imputer of unseen years")
        torchrun.go_on_alone()
        train, validation = (
            economy.deflate(x.thinned(_MAX_PEOPLE), None) for x in (train, validation)
        )
        statistics, own = Statistics.learn(train, config), _own(config)
        wanted = len(train) * _EXAMPLES_A_PERSON // own.training.batch_size
        steps = min(int(np.clip(wanted, *_STEPS)), config.training.steps or _STEPS[1])
        network = _untrained(statistics, own)
        training.train(network, train, validation, own.override({"training": {"steps": steps}}))
        return cls(statistics.model_dump_json().encode(), save(network.state_dict()), own)

    @cached_property
    def network(self) -> PastNetwork:
        network = _untrained(Statistics.model_validate_json(self.statistics), self.config)
        network.load_state_dict(load(self.weights))
        return network.eval()

    def on(self, config: Config) -> Self:
        """This imputer on the device of `config.compute`."""
        return replace(self, config=_own(config))

    def save(self, directory: Path) -> None:
        for name, content in zip(_FILES, (self.statistics, self.weights), strict=True):
            (directory / name).write_bytes(content)

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        statistics, weights = ((directory / name).read_bytes() for name in _FILES)
        return cls(statistics, weights, _own(config))

    def draw(self, records: Panel, lowest: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """(N, ages, M) by age from 0, from the uniforms `luck` (2, N, ages, M).

        Unknown years from the age `lowest` (N,) to each record's end hold earnings; others, NaN.
        """
        network, batch = self.network, self.network.encode(records)
        drawn, uniforms = np.full_like(luck[0], np.nan), network.tensor(luck)
        runs = Runs.of(records, batch, lowest)
        size = max(threads.paths_in_block(network.hardware) // (luck.shape[3] + _RUN_IN_PATHS), 1)
        blocks = [runs.take(slice(k, k + size)) for k in range(0, len(runs.person), size)]
        threads.each(network.hardware, lambda x: walk(network, batch, x, uniforms, drawn), blocks)
        return drawn


def _untrained(statistics: Statistics, config: Config) -> PastNetwork:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(config.seed)
        network = PastNetwork(statistics, config)
    return network.to(network.hardware.device)


def _own(config: Config) -> Config:
    """Its size and schedule do not follow the forecaster's."""
    shared = config.model_dump(include={"seed", "panel", "compute"})
    return Config(**shared, model={"width": _WIDTH})
