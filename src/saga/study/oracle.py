"""The register's own transition from each person's true state: the floor for every score."""

import numpy as np

from saga.config import Config
from saga.forecasters.base import Sampler
from saga.noise import Noise
from saga.panel.data import Panel
from saga.synthetic.worlds import register_of


class Oracle(Sampler):
    def __init__(self, config: Config) -> None:
        self.register = register_of(config)

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        return self.register.oracle(windows.ids.to_numpy(), windows.end, horizon, noise.paths)


def sampler(config: Config) -> Sampler:
    return Oracle(config)
