"""The GKOS world's own process, filtered on the window that every forecaster sees."""

from saga.config import Config
from saga.forecasters.gkos import GkosForecaster
from saga.forecasters.predictor import Predictor
from saga.gkos_process import LAST_PUBLISHED_AGE
from saga.panel.economy import Economy


def predictor(config: Config) -> Predictor:
    flat = config.override({"economy": {"growth": 0}})
    return Predictor(GkosForecaster.published(config), Economy(), LAST_PUBLISHED_AGE, flat)
