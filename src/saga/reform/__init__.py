"""Lifetime revenue and inequality under a tax schedule and its reforms."""

from saga.reform.comparison import FILES, Comparison, compare

__all__ = ["FILES", "Comparison", "compare"]
