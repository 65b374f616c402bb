"""The GKOS process as a forecaster."""

from pathlib import Path
from typing import Self

import numpy as np

from saga.config import Config
from saga.forecasters.base import Forecaster
from saga.forecasters.gkos.filter import condition, draw_states
from saga.gkos_process import Process, published_process
from saga.noise import Noise
from saga.panel.data import Panel


class GkosForecaster(Forecaster):
    def __init__(self, process: Process, particles: int) -> None:
        self.process, self.particles, self.converged = process, particles, True

    @classmethod
    def published(cls, config: Config) -> Self:
        """The true model of the GKOS world."""
        return cls(published_process(), config.gkos.particles)

    @classmethod
    def fit(cls, train: Panel, validation: Panel, config: Config) -> Self:
        raise NotImplementedError

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        belief = condition(self.process, windows.earnings, windows.ages, noise, self.particles)
        state = draw_states(belief, noise)
        origin_age = windows.ages[:, -1:]
        paths = np.empty((len(windows), horizon, noise.paths), dtype=np.float32)
        for year in range(horizon):
            uniforms = [noise.uniform() for _ in range(3)]
            state, paths[:, year] = self.process.step(state, origin_age + year + 1, uniforms)
        return paths

    def save(self, directory: Path) -> None:
        raise NotImplementedError

    @classmethod
    def load(cls, directory: Path, config: Config) -> Self:
        raise NotImplementedError
