"""What the register records about a year. Nothing here feeds back into earnings."""

import numpy as np
import pandas as pd

from saga.synthetic.register import market
from saga.synthetic.register.chance import Curve, Dice, table
from saga.synthetic.register.economy import Times
from saga.synthetic.register.life import Outcome
from saga.synthetic.register.people import BIRTH_REGIONS, People
from saga.synthetic.register.tables import EDUCATION, FIELDS, FIRST_AGE, SEXES

MARITAL_STATUS = ("single", "cohabiting", "married", "divorced")
SINGLE, COHABITING, MARRIED, DIVORCED = range(4)
AREAS = ("Stockholm", "Gothenburg", "Malmö", "other urban", "rural")
OTHER_URBAN, RURAL = 3, 4
CHILD_AGES = {"0": 0, "1-3": 1, "4-6": 4, "7-12": 7, "13-17": 13, "18+": 18}  # lower bounds
LEAVES_HOME = 19

LABELS = {
    "occupation": market.OCCUPATIONS,
    "industry": market.INDUSTRIES,
    "county": market.COUNTIES,
    "education": EDUCATION,
    "field_of_study": FIELDS,
    "sex": SEXES,
    "birth_region": tuple(BIRTH_REGIONS),
    "marital_status": MARITAL_STATUS,
    "children": ("0", "1", "2", "3", "4+"),
    "youngest_child": ("no child", *CHILD_AGES),
    "area": AREAS,
}
CATEGORIES = {name: pd.CategoricalDtype(list(labels)) for name, labels in LABELS.items()}

# Amounts are 2022 SEK at the wage level of 2022. Benefits: (share of pay replaced, ceiling on pay).
SICKNESS_BENEFIT = (0.72, 400_000)
PARENTAL_BENEFIT = (0.62, 480_000)
PENSION = (0.60, 600_000)
UNEMPLOYMENT_BENEFIT = (0.65, 330_000)
# Share of time without a job that is registered, by year ends already spent without one.
REGISTERED = table(0.75, 0.75, 0.55, 0.35, 0.2)
INSURED = Curve({18: 0.1, 24: 0.5, 30: 0.85})

MARRY = 0.09
PARTNER_PAY = table(300_000, 400_000)  # median, for the partner of a (man, woman)
PARTNER_PAY_BY_AGE = Curve({18: 0.35, 25: 0.7, 35: 0.95, 45: 1.15, 64: 1.0})
PARTNER_SPREAD, PARTNER_ON_ABILITY, PARTNER_NOISE, PARTNER_IDLE = 0.35, 0.12, 0.2, 0.07

HAS_CAPITAL = Curve({16: 0.25, 30: 0.45, 55: 0.7})
CAPITAL_SHARE = Curve({16: 0.001, 35: 0.004, 60: 0.012})  # median, of full-time pay
WEALTH_SPREAD, CAPITAL_NOISE = 1.3, 0.9

EMPLOYER_MEAN_PAY, EMPLOYER_PAY_NOISE = 390_000, 0.04
WORKFORCE_SORTING = 1.4  # an employer's mean pay exaggerates its premium
EMPLOYER_SIZE_NOISE = 0.08
SECOND_JOB = Curve({18: 0.3, 30: 0.13, 50: 0.08})
STUDENT_HOURS = 0.5  # share of full time in the weeks that a student works
URBAN_SHARE = 0.62  # outside the metropolitan areas
COMMUTE_KM, COMMUTE_SPREAD = table(10, 9, 9, 6, 15), 1.0  # median by area

_METRO_AREA = np.array([AREAS.index(name) if name else -1 for name in market.COUNTY_METRO])
_Columns = tuple[dict[str, np.ndarray], dict[str, np.ndarray]]  # amounts and codes


class Recorder:
    """Follows one cohort from its first year, with the state that only the records need."""

    def __init__(self, n: int, dice: Dice) -> None:
        self._dice = dice
        self._marital = np.full(n, SINGLE)
        self._ever_married = np.zeros(n, bool)
        self._partner_pay = np.zeros(n, np.float32)
        self._wealth = dice.lognormal(n, WEALTH_SPREAD)
        self._qualified_at = np.full(n, FIRST_AGE)
        self._field = np.zeros(n, np.intp)
        self._county = np.full(n, -1)
        self._area = np.zeros(n, np.intp)
        self._commute = dice.lognormal(n, COMMUTE_SPREAD)

    def record(self, people: People, outcome: Outcome, now: Times) -> dict[str, np.ndarray]:
        """(n,) columns for the year just ended: amounts, and categories as codes (-1: none)."""
        self._settle(people)
        amounts = {"earnings": outcome.earnings, **self._incomes(people, outcome, now)}
        codes = {"sex": people.woman, "birth_region": people.birth_region}
        for more_amounts, more_codes in (
            self._work(people, outcome, now),
            self._schooling(people, outcome, now),
            self._household(people, now),
        ):
            amounts |= more_amounts
            codes |= more_codes
        codes |= {"county": people.county, "area": self._area}
        return {name: values.astype(np.float32) for name, values in amounts.items()} | {
            name: values.astype(np.int16) for name, values in codes.items()
        }

    def _settle(self, people: People) -> None:
        """Place those who are new to their county in one of its areas."""
        who = (people.county != self._county).nonzero()[0]
        county = self._county[who] = people.county[who]
        area = np.where(self._dice.uniform(len(who)) < URBAN_SHARE, OTHER_URBAN, RURAL)
        in_metro = self._dice.uniform(len(who)) < market.COUNTY_METRO_SHARE[county]
        area[in_metro] = _METRO_AREA[county[in_metro]]
        self._area[who] = area

    def _incomes(self, people: People, outcome: Outcome, now: Times) -> dict[str, np.ndarray]:
        n, dice = len(people), self._dice

        def benefit(share: np.ndarray, rule: tuple[float, float]) -> np.ndarray:
            rate, ceiling = rule
            return share * rate * np.minimum(outcome.full_time_pay, ceiling * now.wage_level)

        unemployed = outcome.jobless * REGISTERED.take(people.years_jobless, mode="clip")
        insured = dice.uniform(n) < INSURED(now.age)
        capital = CAPITAL_SHARE(now.age) * outcome.full_time_pay * self._wealth
        capital *= dice.lognormal(n, CAPITAL_NOISE)
        return {
            "capital_income": np.rint(capital * (dice.uniform(n) < HAS_CAPITAL(now.age))),
            "transfers": np.rint(
                benefit(outcome.sick, SICKNESS_BENEFIT)
                + benefit(outcome.on_leave, PARENTAL_BENEFIT)
                + benefit(outcome.retired, PENSION)
                + benefit(unemployed * insured, UNEMPLOYMENT_BENEFIT)
            ),
            "sickness_days": np.rint(365 * outcome.sick),
            "parental_leave_days": np.rint(365 * outcome.on_leave),
            "unemployment_days": np.rint(365 * unemployed),
        }

    def _work(self, people: People, outcome: Outcome, now: Times) -> _Columns:
        n, dice, working = len(people), self._dice, outcome.earnings > 0
        self._commute[outcome.hires] = dice.lognormal(len(outcome.hires), COMMUTE_SPREAD)
        hours = np.where(outcome.studying > 0.5, STUDENT_HOURS, people.hours)
        employers = 1 + np.bincount(outcome.hires, minlength=n)
        employers += dice.uniform(n) < SECOND_JOB(now.age)
        size = market.EMPLOYER_SIZE[people.employer] * dice.lognormal(n, EMPLOYER_SIZE_NOISE)
        mean_pay = np.exp(WORKFORCE_SORTING * market.EMPLOYER_PAY[people.employer])
        mean_pay *= EMPLOYER_MEAN_PAY * now.wage_level * dice.lognormal(n, EMPLOYER_PAY_NOISE)
        amounts = {
            "weeks_employed": np.ceil(52 * np.minimum(outcome.worked / hours, 1)),
            "full_time_share": hours * working,
            "employers": employers * working,
            "employer_size": np.where(working, np.ceil(size), np.nan),
            "employer_mean_pay": np.where(working, np.rint(mean_pay), np.nan),
            "commute_distance": np.where(working, COMMUTE_KM[self._area] * self._commute, np.nan),
        }
        codes = {
            "occupation": people.occupation,
            "industry": people.employer // market.EMPLOYERS_PER_INDUSTRY,
            "employer_id": people.employer,
        }
        return amounts, {name: np.where(working, code, -1) for name, code in codes.items()}

    def _schooling(self, people: People, outcome: Outcome, now: Times) -> _Columns:
        # The register knows the field of a completed course only.
        self._field[outcome.graduates] = people.field[outcome.graduates]
        self._qualified_at[outcome.graduates] = now.age
        amounts = {"years_since_qualification": now.age - self._qualified_at}
        return amounts, {"education": people.education, "field_of_study": self._field}

    def _household(self, people: People, now: Times) -> _Columns:
        n, dice, partnered = len(people), self._dice, people.partnered
        met = (partnered & np.isin(self._marital, (SINGLE, DIVORCED))).nonzero()[0]
        self._partner_pay[met] = np.exp(PARTNER_ON_ABILITY * people.ability[met])
        self._partner_pay[met] *= dice.lognormal(len(met), PARTNER_SPREAD)
        married = partnered & ((self._marital == MARRIED) | (dice.uniform(n) < MARRY))
        self._ever_married |= married
        self._marital = np.where(
            partnered,
            np.where(married, MARRIED, COHABITING),
            np.where(self._ever_married, DIVORCED, SINGLE),
        )

        partner = PARTNER_PAY[people.woman] * PARTNER_PAY_BY_AGE(now.age) * now.wage_level
        partner *= self._partner_pay * dice.lognormal(n, PARTNER_NOISE)
        partner *= partnered & (dice.uniform(n) >= PARTNER_IDLE)
        child_band = np.searchsorted(list(CHILD_AGES.values()), people.youngest, side="right")
        amounts = {
            "partner_earnings": np.rint(partner),
            "household_size": 1 + partnered + people.children * (people.youngest < LEAVES_HOME),
        }
        return amounts, {
            "marital_status": self._marital,
            "children": np.minimum(people.children, len(LABELS["children"]) - 1),
            "youngest_child": child_band * (people.children > 0),
        }
