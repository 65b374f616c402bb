"""Judging forecasts against outcomes."""
