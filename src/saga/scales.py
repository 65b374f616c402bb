"""The scale on which the paper models and scores earnings."""

import numpy as np


def paper_scale(earnings: np.ndarray) -> np.ndarray:
    """log(max(y, 1)), so that a year without earnings is 0. NaN stays NaN."""
    return np.log(np.maximum(earnings, 1))
