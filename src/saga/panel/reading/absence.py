"""Reading blank cells and years without a row as years without earnings."""

import numpy as np

from saga.config import MAX_AGE
from saga.panel.reading import cells
from saga.panel.reading.rows import Rows
from saga.panel.reading.timing import least_by_person

_FEW_PEOPLE = 30  # too few to tell a year without a wave from one in which nobody was paid
_STRAY = 0.01  # of the people of an age; so that one odd row gives nobody else zeros


def zero_years(
    rows: Rows, person: np.ndarray, year: np.ndarray, birth_year: np.ndarray, earnings: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Set the blanks among `earnings` to zero. Returns the people and years of further zeros."""
    config, wide = rows.config, bool(rows.layout.yearly)
    few = len(birth_year) < _FEW_PEOPLE
    waves = _every_year(rows, year) if few else np.unique(year[~np.isnan(earnings)])
    blank = rows.blank(config.columns.earnings)
    zeros = blank & np.isin(year, waves) & (not wide)
    earnings[zeros] = 0
    if zeros.any():
        rows.notes.append(f"{zeros.sum():,} blank earnings count as zero")
    if not len(waves) or not (wide or config.absent == "zero"):
        return person[:0], year[:0]

    # In a wide table, a blank cell is what an absent row is in a long one.
    person, year = (person[~blank], year[~blank]) if wide else (person, year)
    ages = (0, MAX_AGE) if wide and few else _covered_ages(birth_year, person, year, waves)
    first = least_by_person(person, year, len(birth_year))
    last = np.zeros_like(first)
    np.maximum.at(last, person, year)
    found = []
    for wave in waves:
        age = wave - birth_year
        absent = ((first <= wave) & (wave <= last)) | ((ages[0] <= age) & (age <= ages[1]))
        absent[person[year == wave]] = False
        found.append(np.flatnonzero(absent).astype(person.dtype))
    counts = [len(people) for people in found]
    if sum(counts):
        kind = "blank earnings" if wide else "years without a row"
        rows.notes.append(f"{sum(counts):,} {kind} count as zero")
    return np.concatenate(found), np.repeat(waves, counts).astype(year.dtype)


def _every_year(rows: Rows, year: np.ndarray) -> np.ndarray:
    config = rows.config
    listed = np.array([*rows.layout.yearly.get(config.columns.earnings, np.unique(year))])
    if config.absent == "zero":
        listed = np.arange(listed.min(), listed.max() + 1)
    return np.setdiff1d(listed, config.skip_years).astype(year.dtype)


def _covered_ages(
    birth_year: np.ndarray, person: np.ndarray, year: np.ndarray, waves: np.ndarray
) -> tuple[int, int]:
    """The youngest and oldest age at which more than a stray few have a row."""
    age = year - birth_year[person]
    seen = np.bincount(age, minlength=MAX_AGE + 1)
    cohorts = np.bincount(birth_year, minlength=cells.LAST_YEAR + 1)
    reached = cohorts[waves[:, None] - np.arange(MAX_AGE + 1)].sum(axis=0)
    covered = np.flatnonzero(seen > _STRAY * reached)
    return (int(covered[0]), int(covered[-1])) if len(covered) else (0, -1)
