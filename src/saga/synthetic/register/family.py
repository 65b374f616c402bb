"""Partners, births and parental leave."""

import numpy as np

from saga.synthetic.register.chance import Curve, Dice, table
from saga.synthetic.register.economy import Times
from saga.synthetic.register.people import People

PARTNER = Curve({17: 0, 21: 0.08, 27: 0.16, 35: 0.13, 50: 0.06})
SEPARATE = Curve({20: 0.12, 30: 0.04, 45: 0.025, 60: 0.012})

# Yearly chance of a birth for a partnered, childless woman, and what multiplies it.
BIRTH = Curve({17: 0, 20: 0.10, 25: 0.15, 31: 0.23, 35: 0.18, 40: 0.06, 45: 0})
FATHERS_OLDER_BY = 2
BIRTH_BY_CHILDREN = table(1.0, 1.7, 0.36, 0.22, 0.2, 0.0)
BIRTH_BY_YOUNGEST = table(0.0, 0.35, 1.2, 1.3, 1.0)  # by age this year; the last holds beyond
BIRTH_IF_SINGLE, BIRTH_IF_STUDENT = 0.07, 0.35

# Median years of leave for each child. A father's leave starts when the mother's would end.
MOTHER_LEAVE, MOTHER_LEAVE_SPREAD = 1.05, 0.28
FATHER_LEAVE, FATHER_LEAVE_SPREAD = Curve({1990: 0.07, 2005: 0.17, 2015: 0.23}), 0.75
LEAVE_BEFORE_BIRTH = 0.05

# Mean share of the year at home with small children after the main leave, for (men, women).
HOME_WITH_CHILDREN, SMALL_CHILD = table(0.012, 0.075), 8


def partner(people: People, now: Times, dice: Dice) -> None:
    draw = dice.uniform(len(people))
    single = ~people.partnered
    people.partnered ^= (single & (draw < PARTNER(now.age))) | (
        people.partnered & (draw < SEPARATE(now.age))
    )


def have_children(people: People, now: Times, dice: Dice) -> None:
    """Age the children by a year, add this year's births and plan the leave for them."""
    people.youngest += 1
    rate = table(BIRTH(now.age - FATHERS_OLDER_BY), BIRTH(now.age))
    if not rate.any():
        return
    chance = rate[people.woman] * BIRTH_BY_CHILDREN[people.children]
    chance *= BIRTH_BY_YOUNGEST.take(people.youngest, mode="clip")
    # Thinning: the factors below one are applied to the few candidates only.
    who = dice.strike(chance)
    who = dice.some(
        who,
        np.where(people.partnered[who], 1, BIRTH_IF_SINGLE)
        * np.where(people.study_left[who] > 0, BIRTH_IF_STUDENT, 1),
    )
    people.children[who] += 1
    people.youngest[who] = 0

    n, mother = len(who), people.woman[who] == 1
    born = dice.uniform(n)
    handover = born + MOTHER_LEAVE * dice.lognormal(n, MOTHER_LEAVE_SPREAD)
    fathers_end = handover + FATHER_LEAVE(now.year) * dice.lognormal(n, FATHER_LEAVE_SPREAD)
    people.leave_from[who] = np.where(mother, born - LEAVE_BEFORE_BIRTH, handover)
    people.leave_to[who] = np.where(mother, handover, fathers_end)


def parental_leave(people: People, dice: Dice) -> np.ndarray:
    """(n,) share of the year on leave."""
    share = people.leave_to.clip(0, 1) - people.leave_from.clip(0, 1)
    people.leave_from -= 1
    people.leave_to -= 1
    parents = (people.youngest <= SMALL_CHILD).nonzero()[0]
    odd_days = HOME_WITH_CHILDREN[people.woman[parents]] * dice.exponential(len(parents))
    share[parents] = np.minimum(share[parents] + odd_days, 1)
    return share
