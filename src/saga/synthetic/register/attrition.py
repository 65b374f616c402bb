"""Deaths, emigration, gaps and missing values.

All have a stream of their own and see only age, sex and birth region, so that staying in the
register says nothing about a person's earnings shocks.
"""

import numpy as np

from saga.synthetic.register.chance import Curve, Dice, table
from saga.synthetic.register.people import People
from saga.synthetic.register.tables import FIRST_AGE, LAST_AGE

DIE = Curve({16: 0.0003, 35: 0.0006, 45: 0.0012, 55: 0.0032, 64: 0.008})
DIE_BY_SEX = table(1.25, 0.75)
EMIGRATE = Curve({16: 0.0005, 26: 0.003, 40: 0.0012, 60: 0.0006})
START_GAP = Curve({16: 0.003, 23: 0.014, 35: 0.005, 50: 0.003})
EXTEND_GAP = 0.4
MOBILITY_IF_BORN_ABROAD = 3.0  # multiplies emigration and gaps

# Chance that a value is missing in a row that exists.
MISSING = {
    "earnings": 0.001,
    "occupation": 0.08,
    "industry": 0.015,
    "education": 0.015,
    "field_of_study": 0.03,
    "years_since_qualification": 0.05,
    "full_time_share": 0.10,
    "weeks_employed": 0.02,
    "employer_size": 0.03,
    "employer_mean_pay": 0.03,
    "partner_earnings": 0.02,
    "commute_distance": 0.06,
    "capital_income": 0.005,
}


def presence(people: People, dice: Dice) -> tuple[np.ndarray, np.ndarray]:
    """Two (n, ages) masks: alive and resident; and that, outside any gap."""
    n, ages = len(people), range(FIRST_AGE, LAST_AGE + 1)
    mobility = np.where(people.birth_region > 0, MOBILITY_IF_BORN_ABROAD, 1.0)
    mortality = DIE_BY_SEX[people.woman]
    resident, recorded = np.empty((2, n, len(ages)), bool)
    here, in_gap = np.ones(n, bool), np.zeros(n, bool)
    for column, age in enumerate(ages):
        in_gap = dice.uniform(n) < np.where(in_gap, EXTEND_GAP, START_GAP(age) * mobility)
        resident[:, column], recorded[:, column] = here, here & ~in_gap
        here &= dice.uniform(n) >= DIE(age) * mortality + EMIGRATE(age) * mobility
    return resident, recorded


def blank(columns: dict[str, np.ndarray], dice: Dice) -> None:
    """Make values missing, in place: NaN in an amount, -1 in a category's code."""
    for name, chance in MISSING.items():
        values = columns[name]
        values[dice.uniform(len(values)) < chance] = np.nan if values.dtype.kind == "f" else -1
