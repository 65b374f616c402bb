"""The GKOS world's own process, filtered on the window that every forecaster sees."""

from saga.config import Config
from saga.forecasters.base import Sampler
from saga.forecasters.gkos import GkosForecaster


def sampler(config: Config) -> Sampler:
    return GkosForecaster.published(config)
