"""A world in which the published GKOS process is the truth, so no forecaster should beat it."""

import numpy as np
import pandas as pd

from saga.gkos_process import ADULT_AGE, LAST_PUBLISHED_AGE, published_process, simulate_earnings

_COHORTS = np.arange(1958, 1963)


def simulate(people: int, seed: int) -> pd.DataFrame:
    """A long panel of earnings in dollars at ages 25-60, with no gaps and no year effects."""
    rng = np.random.default_rng(seed)
    ages = np.arange(ADULT_AGE, LAST_PUBLISHED_AGE + 1)
    earnings = simulate_earnings(published_process(), people, ages, rng)
    birth_year = rng.choice(_COHORTS, people)
    return pd.DataFrame(
        {
            "person_id": np.arange(1, people + 1).repeat(len(ages)),
            "year": (birth_year[:, None] + ages).ravel(),
            "birth_year": birth_year.repeat(len(ages)),
            "earnings": earnings.ravel(),
        }
    )
