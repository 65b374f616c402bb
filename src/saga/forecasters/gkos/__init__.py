"""The GKOS baseline: estimated by GMM and conditioned on a window by a mixture Kalman filter."""

from saga.forecasters.gkos.forecaster import GkosForecaster

__all__ = ["GkosForecaster"]
