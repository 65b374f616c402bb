"""The fixed labour market: occupations, industries, employers and counties.

It has a seed of its own, so that the calibration holds whichever people are drawn.
"""

import numpy as np
from scipy.special import ndtri

from saga.synthetic.register.chance import Dice, Lottery
from saga.synthetic.register.tables import EDUCATION, FIELDS, read

GRADES = 4  # career grades in a family of occupations
GRADE_PAY = 0.045
EMPLOYERS_PER_INDUSTRY = 200

OWN_FIELD_ODDS = 8.0  # of entering an occupation that matches one's field of study
EDUCATION_MISMATCH = 1.6  # fall in log odds for each level away from the usual education
USUAL_SECTOR_SHARE = 0.85

OCCUPATION_PAY_SPREAD = 0.02
INDUSTRY_PAY_SPREAD = 0.03
EMPLOYER_PAY_SPREAD = 0.06
EMPLOYER_SIZE_SPREAD = 1.5
SIZE_ON_PAY = 0.4  # better payers are larger, in log size per standard deviation of pay
RISK_ON_SIZE = -0.08  # elasticity of job loss to size, within a sector

_dice = Dice(0)
_families, _sectors, _counties = read("occupations"), read("sectors"), read("counties")
_industries = (
    _sectors.assign(code=_sectors["industries"].str.split()).explode("code").sort_values("code")
)

# Occupation = family * GRADES + grade.
OCCUPATIONS = tuple(f"{code}{grade + 1}" for code in _families["code"] for grade in range(GRADES))
MANAGER_FAMILIES = int((_families["size"] == 0).sum())  # listed first; reached by promotion only
OCCUPATION_PAY = (
    np.add.outer(_families["pay"].to_numpy(), GRADE_PAY * np.arange(GRADES)).ravel()
    + OCCUPATION_PAY_SPREAD * _dice.normal(len(OCCUPATIONS))
).astype(np.float32)
OCCUPATION_CAREER = _families["career"].to_numpy(np.float32).repeat(GRADES)
OCCUPATION_PART_TIME = _families["part_time"].to_numpy(np.float32).repeat(GRADES)

INDUSTRIES = tuple(_industries["code"])
INDUSTRY_CYCLICALITY = _industries["cyclicality"].to_numpy(np.float32)

COUNTIES = tuple(_counties["county"])
COUNTY_PAY = _counties["pay"].to_numpy(np.float32)
COUNTY_METRO = tuple(_counties["metro"].fillna(""))
COUNTY_METRO_SHARE = _counties["metro_share"].to_numpy(np.float32)
COUNTY = Lottery(_counties["population"].to_numpy())


def _employers() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Log pay premium, size and risk. Employer = industry * EMPLOYERS_PER_INDUSTRY + pay rank."""
    pay, size, risk = (_industries[[name]].to_numpy() for name in ("pay", "size", "risk"))
    rank = ndtri((np.arange(EMPLOYERS_PER_INDUSTRY) + 0.5) / EMPLOYERS_PER_INDUSTRY)
    pay = pay + INDUSTRY_PAY_SPREAD * _dice.normal(len(pay))[:, None] + EMPLOYER_PAY_SPREAD * rank
    scale = _dice.lognormal(pay.size, EMPLOYER_SIZE_SPREAD).reshape(pay.shape)
    scale = scale * np.exp(SIZE_ON_PAY * rank)
    return (
        pay.ravel().astype(np.float32),
        np.ceil(size * scale).ravel().astype(np.float32),
        (risk * scale**RISK_ON_SIZE).ravel().astype(np.float32),
    )


def _family_weights() -> np.ndarray:
    """(education, field, sex, family) odds of entering each family of occupations."""
    distance = np.abs(np.arange(len(EDUCATION))[:, None] - _families["education"].to_numpy())
    own_field = np.array([_families["field"] == field for field in FIELDS])
    by_sex = np.array([1 - _families["women"], _families["women"]])
    return (
        _families["size"].to_numpy()
        * np.exp(-EDUCATION_MISMATCH * distance)[:, None, None]
        * np.where(own_field, OWN_FIELD_ODDS, 1.0)[:, None]
        * by_sex
    )


def _industry_weights() -> np.ndarray:
    """(family, industry) odds: mostly the family's usual sectors, each equally likely."""
    sector = _industries["sector"]
    usual = np.array([sector.isin(names.split()) for names in _families["sectors"]])
    usual = usual / sector.map(sector.value_counts()).to_numpy()
    usual /= usual.sum(axis=1, keepdims=True)
    return USUAL_SECTOR_SHARE * usual + (1 - USUAL_SECTOR_SHARE) / len(sector)


EMPLOYER_PAY, EMPLOYER_SIZE, EMPLOYER_RISK = _employers()
FAMILY = Lottery(_family_weights())
INDUSTRY = Lottery(_industry_weights())
