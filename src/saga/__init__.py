"""Calibrated forecasts of annual and lifetime earnings from panel histories."""

# Lazy, so that `saga --help` and the Snakefile start at once.
lazy from saga.backtesting.run import Backtest, backtest
lazy from saga.check import check_panel
lazy from saga.config import Config
lazy from saga.errors import SagaError
lazy from saga.forecast import Forecast
lazy from saga.forecasters.base import Forecaster
lazy from saga.model import Model, fit, load
lazy from saga.noise import Noise
lazy from saga.panel.data import Panel
lazy from saga.reform import compare
lazy from saga.summary import Summary, summarize
lazy from saga.tax import load_schedule

__all__ = [
    "Backtest",
    "Config",
    "Forecast",
    "Forecaster",
    "Model",
    "Noise",
    "Panel",
    "SagaError",
    "Summary",
    "backtest",
    "check_panel",
    "compare",
    "fit",
    "load",
    "load_schedule",
    "summarize",
]
