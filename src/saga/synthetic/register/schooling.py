"""Upper secondary school, university at any age, and work while studying."""

import numpy as np

from saga.synthetic.register.chance import Curve, Dice, Lottery, table
from saga.synthetic.register.economy import Times
from saga.synthetic.register.people import People
from saga.synthetic.register.tables import (
    COMPULSORY,
    LONG_TERTIARY,
    SHORT_TERTIARY,
    UPPER_SECONDARY,
)

# Pairs are (men, women). Field weights follow the order of `tables.FIELDS`.
SCHOOL_YEARS = 4  # calendar years from the one in which pupils turn 16
DROP_OUT, DROP_OUT_ON_ABILITY = table(0.105, 0.078), -0.6
SCHOOL_FIELD = Lottery([(22, 1, 4, 10, 5, 46, 4, 8), (24, 4, 8, 18, 3, 5, 25, 13)])

ENROL = Curve({18: 0, 19: 0.06, 21: 0.085, 25: 0.035, 30: 0.014, 40: 0.007, 50: 0})
ENROL_BY_SEX = table(0.89, 1.38)
ENROL_BY_COHORT = Curve({1960: 0.72, 1980: 1.12, 1990: 1.15})
ENROL_BY_EDUCATION = table(0.15, 1.0, 0.35, 0.1)
ENROL_ON_ABILITY = 0.6
UNIVERSITY_FIELD = Lottery([(0, 9, 8, 23, 14, 34, 8, 4), (0, 23, 10, 24, 7, 9, 25, 2)])
LONG_COURSE = table(0.53, 0.60)
SHORT_YEARS, LONG_YEARS, EXTRA_YEARS = 2, 4, 2  # calendar years; each may add 0 or 1 more

# Share of the calendar year taken by the first and the last term.
FIRST_TERM, LAST_TERM = 0.37, 0.5

STUDENT_WORK = Curve({16: 0.035, 18: 0.10, 20: 0.17, 30: 0.24})  # median share of full time
STUDENT_WORK_SPREAD = 0.65
NO_STUDENT_JOB = Curve({16: 0.24, 18: 0.13, 20: 0.10})  # at average job risk and unemployment


def start_school(people: People, dice: Dice) -> None:
    """Enrol everybody; some will leave a year early without a diploma."""
    people.field[:] = SCHOOL_FIELD.draw(dice, len(people), people.woman)
    people.course[:] = UPPER_SECONDARY
    people.study_left[:] = SCHOOL_YEARS
    leavers = dice.strike(DROP_OUT[people.woman] * np.exp(DROP_OUT_ON_ABILITY * people.ability))
    people.course[leavers] = COMPULSORY
    people.study_left[leavers] -= 1
    people.field[leavers] = 0


def study(people: People, now: Times, dice: Dice) -> tuple[np.ndarray, np.ndarray]:
    """The (n,) share of the year spent studying, and the positions of those who finish."""
    enrolled = people.study_left > 0
    share = enrolled.astype(np.float32)
    finishing = (people.study_left == 1).nonzero()[0]
    people.study_left -= enrolled
    share[finishing] = LAST_TERM
    reached = np.maximum(people.education[finishing], people.course[finishing])
    people.education[finishing] = reached

    rate = ENROL(now.age) * ENROL_BY_COHORT(now.birth_year)
    if rate > 0:
        odds = ENROL_BY_SEX[people.woman] * ENROL_BY_EDUCATION[people.education]
        odds *= np.exp(ENROL_ON_ABILITY * people.ability)
        starting = dice.strike(rate * odds * ((people.study_left == 0) & ~people.disabled))
        _start_university(people, starting, dice)
        share[starting] += FIRST_TERM
    return share, finishing


def _start_university(people: People, who: np.ndarray, dice: Dice) -> None:
    n, woman = len(who), people.woman[who]
    long = (dice.uniform(n) < LONG_COURSE[woman]) | (people.education[who] == SHORT_TERTIARY)
    people.course[who] = np.where(long, LONG_TERTIARY, SHORT_TERTIARY)
    years = np.where(long, LONG_YEARS, SHORT_YEARS) + dice.below(n, EXTRA_YEARS)
    people.study_left[who] = years - 1
    people.field[who] = UNIVERSITY_FIELD.draw(dice, n, woman)


def student_work(people: People, studying: np.ndarray, now: Times, dice: Dice) -> np.ndarray:
    """(n,) share of a full-time year worked during terms and summer holidays."""
    work = np.zeros(len(people), np.float32)
    students = (studying > 0).nonzero()[0]
    own, woman = people.job_risk[students], people.woman[students]
    slack = now.slack[woman]
    risk = np.sqrt(own * slack)
    hired = dice.some(students, 1 - NO_STUDENT_JOB(now.age) * risk)
    share = STUDENT_WORK(now.age) * dice.lognormal(len(hired), STUDENT_WORK_SPREAD)
    work[hired] = studying[hired] * np.minimum(share, 1)
    return work
