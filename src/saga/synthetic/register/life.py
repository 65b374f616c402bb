"""One year of life. The register and the oracle both move people with `advance`."""

from dataclasses import dataclass

import numpy as np

from saga.synthetic.register import family, health, jobs, pay, schooling
from saga.synthetic.register.chance import Dice
from saga.synthetic.register.economy import Times
from saga.synthetic.register.people import People, newcomers


@dataclass(frozen=True)
class Outcome:
    """What happened during a year. Amounts and shares of the year have shape (n,)."""

    earnings: np.ndarray
    full_time_pay: np.ndarray
    worked: np.ndarray  # in full-time years
    # These five shares and the time spent in a regular job sum to one.
    retired: np.ndarray
    sick: np.ndarray
    on_leave: np.ndarray
    studying: np.ndarray
    jobless: np.ndarray
    # Positions; a person who changed jobs twice is listed twice.
    graduates: np.ndarray
    hires: np.ndarray


def begin(n: int, dice: Dice) -> People:
    """A cohort at the end of the year in which it turns 15."""
    people = newcomers(n, dice)
    schooling.start_school(people, dice)
    health.disable_from_youth(people, dice)
    jobs.begin_career(people, np.arange(n), dice)
    return people


def advance(people: People, now: Times, dice: Dice) -> Outcome:
    """Move `people`, in place, to the end of the year `now`."""
    studying, graduates = schooling.study(people, now, dice)
    family.partner(people, now, dice)
    family.have_children(people, now, dice)
    on_leave = family.parental_leave(people, dice)
    sick = health.sick_leave(people, now, dice)
    retired = health.retire(people, now, dice)

    jobs.graduate(people, graduates, now, dice)
    active = (studying < 1) & ~(people.disabled | people.retired)
    jobless, found = jobs.lose_and_find(people, active, now, dice)
    settled = active & (people.years_jobless == 0)
    quitters = jobs.quit_for_better(people, settled, now, dice)
    jobs.promote(people, settled, now, dice)
    jobs.choose_hours(people, now, dice)

    # Each use of time takes its share of what the ones before it leave.
    free = 1 - retired
    sick, free = free * sick, free * (1 - sick)
    on_leave, free = free * on_leave, free * (1 - on_leave)
    studying, free = free * studying, free * (1 - studying)
    jobless, free = free * jobless, free * (1 - jobless)
    worked = free * people.hours + schooling.student_work(people, studying, now, dice)

    pay.develop(people, worked, jobless, now, dice)
    rate = pay.full_time_pay(people, now)
    return Outcome(
        earnings=rate * worked * pay.one_off(people, now, dice),
        full_time_pay=rate,
        worked=worked,
        retired=retired,
        sick=sick,
        on_leave=on_leave,
        studying=studying,
        jobless=jobless,
        graduates=graduates,
        hires=np.concatenate([graduates, found, quitters]),
    )
