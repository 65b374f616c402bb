"""What a full-time year would pay, and how that changes."""

import numpy as np

from saga.synthetic.register import market
from saga.synthetic.register.chance import Curve, Dice, table
from saga.synthetic.register.economy import Times
from saga.synthetic.register.people import People

BASE_PAY = 343_000  # 2022 SEK, at the wage level of 2022
PAY_BY_AGE = Curve({16: -0.52, 19: -0.34, 24: -0.10, 29: 0.0, 47: 0.0, 64: -0.13})
PAY_BY_SEX = table(0.0, -0.035)
PAY_BY_EDUCATION = table(-0.02, 0.0, 0.0, 0.01)
PAY_ON_ABILITY = 0.035

# Growth in log pay from a year of full-time work, and loss from a year without a job.
LEARNING = Curve({18: 0.015, 28: 0.014, 38: 0.011, 46: 0.003, 52: 0.0})
LEARNING_ON_DRIVE = 0.25
SCARRING = 0.03

LUCK_PERSISTENCE, LUCK_SPREAD = 0.94, 0.034

# Overtime, bonuses and unpaid breaks last one year. A new job makes a break more likely.
NOISE = 0.025
BONUS, BONUS_SIZE = 0.05, 0.13
BREAK = Curve({20: 0.16, 28: 0.06, 38: 0.03, 50: 0.02})
BREAK_ON_NEW_JOB, BREAK_SIZE = 0.07, 0.55

# A rent is exponential in logs, so the top of the pay distribution is Pareto.
PARETO_INDEX = 2.5
GAIN_RENT = Curve({24: 0, 32: 0.006, 45: 0.008, 60: 0.004})
RENT_ON_DRIVE, RENT_ON_OCCUPATION_PAY = 0.5, 2.0
LOSE_RENT = 0.07


def develop(
    people: People, worked: np.ndarray, jobless: np.ndarray, now: Times, dice: Dice
) -> None:
    """Move the lasting parts of pay, given the (n,) shares of the year in and out of work."""
    n = len(people)
    speed = market.OCCUPATION_CAREER[people.occupation] + LEARNING_ON_DRIVE * people.drive
    people.experience += LEARNING(now.age) * speed * worked - SCARRING * jobless
    people.luck = LUCK_PERSISTENCE * people.luck + LUCK_SPREAD * dice.normal(n)

    holders = (people.rent > 0).nonzero()[0]
    lost = dice.some(holders, np.where(people.years_jobless[holders] > 0, 1, LOSE_RENT))
    people.rent[lost] = 0
    standing = RENT_ON_OCCUPATION_PAY * market.OCCUPATION_PAY[people.occupation]
    who = dice.strike(GAIN_RENT(now.age) * worked * np.exp(standing + RENT_ON_DRIVE * people.drive))
    people.rent[who] = dice.exponential(len(who)) / PARETO_INDEX


def full_time_pay(people: People, now: Times) -> np.ndarray:
    """(n,) in 2022 SEK."""
    log_pay = people.experience + people.luck + people.match + people.rent
    log_pay += PAY_ON_ABILITY * people.ability + PAY_BY_AGE(now.age)
    log_pay += PAY_BY_SEX[people.woman] + PAY_BY_EDUCATION[people.education]
    log_pay += market.OCCUPATION_PAY[people.occupation] + market.EMPLOYER_PAY[people.employer]
    log_pay += market.COUNTY_PAY[people.county]
    return BASE_PAY * now.wage_level * np.exp(log_pay)


def one_off(people: People, now: Times, dice: Dice) -> np.ndarray:
    """(n,) factors on this year's earnings that leave no trace in the state."""
    n = len(people)
    shock, draw = NOISE * dice.normal(n), dice.uniform(n)
    bonus = (draw > 1 - BONUS).nonzero()[0]
    shock[bonus] += BONUS_SIZE * dice.exponential(len(bonus))
    away = (draw < BREAK(now.age) + np.float32(BREAK_ON_NEW_JOB) * (people.tenure == 0)).nonzero()[
        0
    ]
    shock[away] -= BREAK_SIZE * dice.exponential(len(away))
    return np.exp(shock)
