"""What taxes, pensions and loans cost and whom they reach, under a schedule and its reforms."""

from saga.reform.comparison import FILES, Comparison, compare

__all__ = ["FILES", "Comparison", "compare"]
