"""The AR(1) baseline: Gaussian log earnings with fixed effects, and a chain for employment."""

from saga.forecasters.ar1.forecaster import Ar1Forecaster

__all__ = ["Ar1Forecaster"]
