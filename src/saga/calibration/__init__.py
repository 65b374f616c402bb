"""Calibrating a predictor on held-out people, with the thresholds of `saga.conformal`."""
