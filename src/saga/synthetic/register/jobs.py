"""Losing, finding and changing jobs; promotions, moves and hours."""

import numpy as np

from saga.synthetic.register import market
from saga.synthetic.register.chance import Curve, Dice, Lottery, table
from saga.synthetic.register.economy import Times
from saga.synthetic.register.market import EMPLOYERS_PER_INDUSTRY, GRADES, MANAGER_FAMILIES
from saga.synthetic.register.people import People

# Tables indexed by a count of years keep their last value beyond their end.
LOSE_JOB = Curve({19: 0.24, 25: 0.08, 32: 0.036, 45: 0.022, 60: 0.022})
LOSS_BY_TENURE = table(2.8, 1.6, 1.1, 0.9, 0.7)
LOSS_BY_EDUCATION = table(1.3, 1.0, 0.9, 0.7)
JOBLESS_ON_GRADUATING = 0.2

# Mean years of search, by year ends already spent without a job, and what multiplies it.
SEARCH = table(0.36, 0.6, 1.3, 2.4, 4.5)
SEARCH_BY_AGE = Curve({20: 1.0, 30: 1.0, 50: 1.2, 62: 2.0})
SEARCH_ON_SLACK, SEARCH_ON_RISK = 0.5, 0.3  # elasticities
ODD_JOBS, ODD_JOBS_SHARE = 0.3, 0.3  # chance of casual work in a spell, and its largest share

QUIT = Curve({18: 0.26, 26: 0.20, 35: 0.12, 50: 0.06, 62: 0.03})
MOVE = Curve({18: 0.1, 22: 0.28, 30: 0.18, 40: 0.08, 60: 0.05})  # to a new county, on quitting
CHANGE_OCCUPATION = Curve({20: 0.5, 35: 0.25, 55: 0.15})  # on changing employer
MATCH_KEPT, MATCH_SPREAD = 0.6, 0.07
MATCH_ON_QUITTING, MATCH_AFTER_SEARCH = 0.03, -0.03
LADDER = 0.6  # chance that a quitter keeps the old employer's pay rank if it beats the offer's

PROMOTE = Curve({20: 0.04, 28: 0.10, 38: 0.08, 50: 0.03, 60: 0.01})
PROMOTE_ON_DRIVE = 0.5
MANAGE_BY_EDUCATION = table(0.15, 0.2, 0.4, 0.45)  # on a promotion from the upper grades

REVIEW_HOURS = 0.17  # yearly; parents of one-year-olds always do
PART_TIME = Curve({19: 0.34, 26: 0.16, 35: 0.11, 55: 0.11, 63: 0.22})
PART_TIME_BY_SEX = table(1.15, 1.0)
PART_TIME_IF_PARENT, YOUNG_CHILD = table(0.01, 0.44), 10  # added chance, for (men, women)
PART_TIME_HOURS = table(0.3, 0.5, 0.6, 0.75, 0.8, 0.9)
_HOURS = Lottery([1, 2.5, 1.5, 3, 3, 1.5])


def begin_career(people: People, who: np.ndarray, dice: Dice) -> None:
    """Give new entrants and graduates an occupation that suits their education, and a job."""
    people.occupation[who] = _family(people, who, dice) * GRADES
    people.years_jobless[who] = 0
    _hire(people, who, 0.0, dice)


def graduate(people: People, who: np.ndarray, now: Times, dice: Dice) -> None:
    begin_career(people, who, dice)
    risk = people.job_risk[who] * now.slack[people.woman[who]]
    people.years_jobless[dice.some(who, JOBLESS_ON_GRADUATING * risk)] = 1


def lose_and_find(
    people: People, active: np.ndarray, now: Times, dice: Dice
) -> tuple[np.ndarray, np.ndarray]:
    """The (n,) share of the year out of work, and the positions of those who find a job."""
    exposure = (now.slack[:, None] ** market.INDUSTRY_CYCLICALITY).ravel()
    industry = people.employer // EMPLOYERS_PER_INDUSTRY
    risk = people.job_risk * exposure[people.woman * len(market.INDUSTRIES) + industry]
    risk *= market.EMPLOYER_RISK[people.employer] * LOSS_BY_EDUCATION[people.education]
    risk *= LOSS_BY_TENURE.take(people.tenure, mode="clip")
    people.tenure += 1
    losing = dice.uniform(len(people)) < LOSE_JOB(now.age) * risk
    who = (active & (losing | (people.years_jobless > 0))).nonzero()[0]

    n, waited = len(who), people.years_jobless[who]
    left = 1 - dice.uniform(n) * (waited == 0)
    search = SEARCH_BY_AGE(now.age) * SEARCH.take(waited, mode="clip") * dice.exponential(n)
    search *= (now.slack**SEARCH_ON_SLACK)[people.woman[who]]
    search *= people.job_risk[who] ** SEARCH_ON_RISK
    odd_jobs = ODD_JOBS_SHARE * dice.uniform(n) * (dice.uniform(n) < ODD_JOBS)
    share = np.zeros(len(people), np.float32)
    share[who] = np.minimum(search, left) * (1 - odd_jobs)

    people.years_jobless[who] = (waited + 1) * (search >= left)
    found = who[search < left]
    _change_occupation(people, found, now, dice)
    _hire(people, found, MATCH_AFTER_SEARCH, dice)
    return share, found


def quit_for_better(people: People, settled: np.ndarray, now: Times, dice: Dice) -> np.ndarray:
    """Positions of those who go straight to another employer, some of them in another county."""
    who = (settled & (dice.uniform(len(people)) < QUIT(now.age))).nonzero()[0]
    old_rank = people.employer[who] % EMPLOYERS_PER_INDUSTRY
    _change_occupation(people, who, now, dice)
    _hire(people, who, MATCH_ON_QUITTING, dice)
    shortfall = np.maximum(old_rank - people.employer[who] % EMPLOYERS_PER_INDUSTRY, 0)
    people.employer[who] += shortfall * (dice.uniform(len(who)) < LADDER)
    movers = dice.some(who, MOVE(now.age))
    people.county[movers] = market.COUNTY.draw(dice, len(movers))
    return who


def promote(people: People, settled: np.ndarray, now: Times, dice: Dice) -> None:
    """Raise some by a grade; from the upper grades, some become managers instead."""
    odds = np.exp(PROMOTE_ON_DRIVE * people.drive) * people.hours
    who = dice.strike(PROMOTE(now.age) * odds * settled)
    family, grade = np.divmod(people.occupation[who], GRADES)
    people.occupation[who] += grade < GRADES - 1
    senior = who[(grade >= GRADES // 2) & (family >= MANAGER_FAMILIES)]
    chosen = dice.some(senior, MANAGE_BY_EDUCATION[people.education[senior]])
    people.occupation[chosen] = dice.below(len(chosen), MANAGER_FAMILIES) * GRADES


def choose_hours(people: People, now: Times, dice: Dice) -> None:
    who = ((dice.uniform(len(people)) < REVIEW_HOURS) | (people.youngest == 1)).nonzero()[0]
    woman = people.woman[who]
    chance = PART_TIME(now.age) * PART_TIME_BY_SEX[woman] * np.sqrt(people.job_risk[who])
    chance *= market.OCCUPATION_PART_TIME[people.occupation[who]]
    chance += PART_TIME_IF_PARENT[woman] * (people.youngest[who] <= YOUNG_CHILD)
    people.hours[who] = 1
    part_time = dice.some(who, chance)
    people.hours[part_time] = PART_TIME_HOURS[_HOURS.draw(dice, len(part_time))]


def _family(people: People, who: np.ndarray, dice: Dice) -> np.ndarray:
    rows = people.education[who], people.field[who], people.woman[who]
    return market.FAMILY.draw(dice, len(who), *rows)


def _change_occupation(people: People, leavers: np.ndarray, now: Times, dice: Dice) -> None:
    who = dice.some(leavers, CHANGE_OCCUPATION(now.age))
    people.occupation[who] = _family(people, who, dice) * GRADES + people.occupation[who] % GRADES


def _hire(people: People, who: np.ndarray, gain: float, dice: Dice) -> None:
    n = len(who)
    industry = market.INDUSTRY.draw(dice, n, people.occupation[who] // GRADES)
    people.employer[who] = industry * EMPLOYERS_PER_INDUSTRY + dice.below(n, EMPLOYERS_PER_INDUSTRY)
    people.match[who] = MATCH_KEPT * people.match[who] + gain + MATCH_SPREAD * dice.normal(n)
    people.tenure[who] = 0
