"""Fitting, sampling and storing any of the networks."""

import json
from abc import abstractmethod
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors.torch import load_file, save

from saga.config import Config
from saga.forecasters.base import Forecaster
from saga.forecasters.neural import threads, training
from saga.forecasters.neural.network import Sampled, Trainable
from saga.forecasters.neural.training import History
from saga.noise import Noise
from saga.panel.data import Panel


class NeuralForecaster(Forecaster):
    def __init__(self, network: Sampled, history: History) -> None:
        self.network = network.to(network.hardware.device).eval()
        self.history = history
        self.converged = history.converged
        self.vocabulary = network.statistics.vocabulary

    @staticmethod
    @abstractmethod
    def describe(panel: Panel, config: Config) -> dict[str, Any]:
        """The statistics of the training panel that `build` needs, by name."""

    @staticmethod
    @abstractmethod
    def build(statistics: dict[str, Any], config: Config) -> Sampled:
        """An untrained network."""

    @classmethod
    def _seeded(cls, statistics: dict[str, Any], config: Config) -> Sampled:
        """First weights are drawn on the CPU, so they are the same for every device."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(config.seed)
            return cls.build(statistics, config)

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        network = cls._seeded(cls.describe(train, config), config)
        assert isinstance(network, Trainable)
        network.to(network.hardware.device)
        return cls(network, training.train(network, train, validation, config))

    def on(self, config: Config) -> Self:
        network = self._seeded(self.network.statistics.model_dump(), config)
        network.load_state_dict(self.network.state_dict())
        return type(self)(network, self.history)

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        def draw(rows: np.ndarray) -> np.ndarray:
            return self.network.roll_out(windows.take(rows), horizon, noise.take(rows))

        blocks = threads.each(self.network.hardware, draw, self.blocks(len(windows), noise.paths))
        return np.concat(blocks)[: len(windows)]

    def blocks(self, people: int, paths: int) -> list[np.ndarray]:
        """Rows to simulate together; the last row is repeated to fill the last block.

        Blocks all have one shape, with no part-filled vector, so that a person's arithmetic is
        the same in any company. Paths would otherwise amplify a difference in the last bit.
        """
        size = self._size(paths)
        return [np.arange(k, k + size).clip(max=people - 1) for k in range(0, people, size)]

    def together(self, paths: int) -> int:
        return self._size(paths) * threads.workers(self.network.hardware)

    def _size(self, paths: int) -> int:
        return max(self.network.people_at_once(paths) // 8 * 8, 1)

    def save(self, directory: Path) -> None:
        stored = {
            "statistics": self.network.statistics.model_dump(),
            "history": self.history.model_dump(),
        }
        (directory / "forecaster.json").write_text(json.dumps(stored), encoding="utf-8")
        # save_file would hide a full disk in its own error, and let only the owner read the file.
        (directory / "weights.safetensors").write_bytes(save(self.network.state_dict()))

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        stored = json.loads((directory / "forecaster.json").read_bytes())
        network = cls._seeded(stored["statistics"], config)
        try:
            network.load_state_dict(load_file(directory / "weights.safetensors"))
        except RuntimeError as error:
            raise ValueError("its weights do not fit its settings") from error
        return cls(network, History(**stored["history"]))
