"""The hidden state: everything about a person that bears on their future earnings."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from saga.synthetic.register import market
from saga.synthetic.register.chance import Dice, Lottery, table

# Share of the population, shift in ability, and log relative risk of being out of work.
BIRTH_REGIONS = {
    "Sweden": (0.82, 0.0, 0.0),
    "other Nordic": (0.02, 0.0, 0.1),
    "western Europe": (0.015, 0.1, 0.15),
    "eastern Europe": (0.04, -0.2, 0.35),
    "Middle East": (0.045, -0.35, 0.7),
    "Africa": (0.02, -0.4, 0.75),
    "rest of Asia": (0.025, -0.2, 0.4),
    "Americas and Oceania": (0.015, -0.1, 0.3),
}
JOB_RISK_SPREAD, JOB_RISK_ON_ABILITY = 0.95, -0.3
FRAILTY_SPREAD, FRAILTY_ON_JOB_RISK = 0.5, 0.4
DRIVE_ON_ABILITY = 0.4  # correlation
NO_CHILD = 99  # `youngest` of the childless

_SHARE, _ABILITY, _JOB_RISK = (table(*row) for row in zip(*BIRTH_REGIONS.values(), strict=True))
_REGION = Lottery(_SHARE)


@dataclass
class People:
    """Members of one birth cohort at the end of a year. Every field has shape (n,)."""

    # Fixed for life.
    woman: np.ndarray  # 0 or 1
    birth_region: np.ndarray
    ability: np.ndarray  # about standard normal; raises pay and schooling
    drive: np.ndarray  # about standard normal; raises pay growth and promotion
    job_risk: np.ndarray  # relative risk of losing a job and of a long search
    frailty: np.ndarray  # relative risk of sickness
    # Schooling.
    education: np.ndarray
    field: np.ndarray
    course: np.ndarray  # level of the course under way
    study_left: np.ndarray  # calendar years to its end; 0 when not enrolled
    # Family.
    partnered: np.ndarray
    children: np.ndarray
    youngest: np.ndarray  # age of the youngest child
    leave_from: np.ndarray  # planned parental leave, in years from now
    leave_to: np.ndarray
    # Health.
    sick: np.ndarray  # on sick leave at the turn of the year
    disabled: np.ndarray
    retired: np.ndarray
    # Job: the last one, for those out of work.
    county: np.ndarray
    occupation: np.ndarray
    employer: np.ndarray
    tenure: np.ndarray
    years_jobless: np.ndarray  # successive year ends without a job
    hours: np.ndarray  # share of full time
    # Parts of log pay.
    experience: np.ndarray
    luck: np.ndarray
    match: np.ndarray
    rent: np.ndarray

    def __len__(self) -> int:
        return len(self.woman)

    def take(self, rows: np.ndarray) -> Self:
        """A copy of the given rows, which may repeat."""
        return type(self)(**{name: values[rows] for name, values in vars(self).items()})


def newcomers(n: int, dice: Dice) -> People:
    """People with their lifelong traits drawn, and as yet no schooling, family or job."""
    region = _REGION.draw(dice, n)
    ability = _ABILITY[region] + dice.normal(n)
    log_risk = _JOB_RISK[region] + JOB_RISK_ON_ABILITY * ability + JOB_RISK_SPREAD * dice.normal(n)
    counts = "education field course study_left children occupation employer tenure years_jobless"
    amounts = "leave_from leave_to experience luck match rent"
    flags = "partnered sick disabled retired"
    return People(
        woman=dice.below(n, 2),
        birth_region=region,
        ability=ability,
        drive=DRIVE_ON_ABILITY * ability + (1 - DRIVE_ON_ABILITY**2) ** 0.5 * dice.normal(n),
        job_risk=np.exp(log_risk),
        frailty=np.exp(FRAILTY_ON_JOB_RISK * log_risk + FRAILTY_SPREAD * dice.normal(n)),
        youngest=np.full(n, NO_CHILD, np.intp),
        county=market.COUNTY.draw(dice, n),
        hours=np.ones(n, np.float32),
        **{name: np.zeros(n, np.intp) for name in counts.split()},
        **{name: np.zeros(n, np.float32) for name in amounts.split()},
        **{name: np.zeros(n, bool) for name in flags.split()},
    )
