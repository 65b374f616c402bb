"""Sick leave, disability and early retirement."""

import numpy as np

from saga.synthetic.register.chance import Curve, Dice, table
from saga.synthetic.register.economy import Times
from saga.synthetic.register.people import People

# Yearly chance of a spell long enough to lose pay, and what multiplies it.
FALL_SICK = Curve({16: 0.0, 20: 0.025, 30: 0.05, 45: 0.055, 60: 0.085})
SICK_BY_SEX = table(0.7, 1.45)
SICK_BY_EDUCATION = table(1.3, 1.1, 0.9, 0.75)
NEW_SPELL, NEW_SPELL_SPREAD = 0.11, 1.15  # median years, and log spread
CONTINUED_SPELL = 0.6  # mean years still to come for those sick at the turn of the year

DISABLED_FROM_YOUTH = 0.011  # at average frailty
DISABLE = Curve({25: 0.12, 45: 0.2, 60: 0.45})  # after a whole year of sick leave
RECOVER = 0.03

RETIRE = Curve({56: 0, 60: 0.015, 62: 0.05, 64: 0.12, 65: 0.5})
RETIRE_IF_JOBLESS = 3.0


def disable_from_youth(people: People, dice: Dice) -> None:
    people.disabled[dice.strike(DISABLED_FROM_YOUTH * people.frailty)] = True


def sick_leave(people: People, now: Times, dice: Dice) -> np.ndarray:
    """(n,) share of the year on sick leave or a disability benefit."""
    share = people.disabled.astype(np.float32)
    odds = people.frailty * SICK_BY_SEX[people.woman] * SICK_BY_EDUCATION[people.education]
    new = dice.strike(FALL_SICK(now.age) * odds * ~(people.sick | people.disabled | people.retired))
    old = people.sick.nonzero()[0]

    left = 1 - dice.uniform(len(new))
    length = NEW_SPELL * dice.lognormal(len(new), NEW_SPELL_SPREAD)
    share[new], people.sick[new] = np.minimum(length, left), length > left
    length = CONTINUED_SPELL * dice.exponential(len(old))
    share[old], people.sick[old] = np.minimum(length, 1), length > 1

    people.disabled[dice.some(people.disabled.nonzero()[0], RECOVER)] = False
    worn_out = dice.some(old[length > 1], DISABLE(now.age))
    people.disabled[worn_out], people.sick[worn_out] = True, False
    return share


def retire(people: People, now: Times, dice: Dice) -> np.ndarray:
    """(n,) share of the year in retirement, from which nobody returns."""
    share = people.retired.astype(np.float32)
    if rate := RETIRE(now.age):
        odds = np.where(people.years_jobless > 0, RETIRE_IF_JOBLESS, 1)
        who = dice.strike(rate * odds * ~people.retired)
        share[who], people.retired[who] = dice.uniform(len(who)), True
    return share
