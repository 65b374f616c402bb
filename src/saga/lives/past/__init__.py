"""The imputer, which draws the years that a record lacks, given those on both sides."""

from pathlib import Path
from typing import Self

import numpy as np
import torch
from safetensors.torch import load_file, save

from saga import torchrun
from saga.config import Config
from saga.forecasters.neural import threads, training
from saga.lives.past.network import PastNetwork, Statistics
from saga.lives.past.walks import Runs, walk
from saga.panel.data import Panel
from saga.panel.economy import Economy
from saga.progress import log

_WIDTH = 64
_EXAMPLES_A_PERSON, _STEPS = 30, (300, 1_500)
_RUN_IN_PATHS = 4  # the memory that a run's own states take
_MAX_PEOPLE = 100_000


class Imputer:
    """It serves every forecaster. Earnings go in and come out with the wage level divided out."""

    def __init__(self, statistics: Statistics, config: Config) -> None:
        self.config = _own(config)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            network = PastNetwork(statistics, self.config)
        self.network = network.to(network.hardware.device).eval()

    @classmethod
    def fit(cls, train: Panel, validation: Panel, economy: Economy, config: Config) -> Self:
        log.info("fitting the imputer of unseen years")
        torchrun.go_on_alone()
        train, validation = (
            economy.deflate(x.thinned(_MAX_PEOPLE), None) for x in (train, validation)
        )
        imputer = cls(Statistics.learn(train, config), config)
        wanted = len(train) * _EXAMPLES_A_PERSON // imputer.config.training.batch_size
        steps = min(int(np.clip(wanted, *_STEPS)), config.training.steps or _STEPS[1])
        settings = imputer.config.override({"training": {"steps": steps}})
        training.train(imputer.network, train, validation, settings)
        imputer.network.eval()
        return imputer

    def on(self, config: Config) -> Self:
        """This imputer on the device of `config.compute`."""
        moved = type(self)(self.network.statistics, config)
        moved.network.load_state_dict(self.network.state_dict())
        return moved

    def save(self, directory: Path) -> None:
        (directory / "imputer.json").write_text(self.network.statistics.model_dump_json(), "utf-8")
        (directory / "imputer.safetensors").write_bytes(save(self.network.state_dict()))

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        stored = (directory / "imputer.json").read_bytes()
        imputer = cls(Statistics.model_validate_json(stored), config)
        imputer.network.load_state_dict(load_file(directory / "imputer.safetensors"))
        return imputer

    @torch.inference_mode()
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


def _own(config: Config) -> Config:
    """Its size and schedule do not follow the forecaster's."""
    shared = config.model_dump(include={"seed", "panel", "compute"})
    return Config(**shared, model={"width": _WIDTH})
