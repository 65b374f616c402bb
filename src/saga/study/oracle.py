"""The register's own transition from each person's true state: the floor for every score."""

import numpy as np

from saga.config import Config
from saga.forecasters.base import Sampler
from saga.forecasters.predictor import Predictor
from saga.noise import Noise
from saga.panel.data import Panel
from saga.panel.economy import Economy
from saga.synthetic.register.tables import LAST_AGE
from saga.synthetic.worlds import register_of


class Oracle(Sampler):
    def __init__(self, config: Config) -> None:
        self.register = register_of(config)

    def sample(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        return self.register.oracle(windows.ids.to_numpy(), windows.end, horizon, noise.paths)


def predictor(config: Config) -> Predictor:
    """The oracle draws money directly, so no wage level is laid over it."""
    flat = config.override({"economy": {"growth": 0}})
    return Predictor(Oracle(config), Economy(), LAST_AGE, flat)
