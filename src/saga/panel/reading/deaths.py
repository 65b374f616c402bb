"""A column of known deaths, after which a record ends."""

from dataclasses import replace

import numpy as np

from saga.errors import SagaError
from saga.panel.data import LIVING, Panel
from saga.panel.reading.rows import Rows
from saga.panel.reading.timing import least_by_person, years_in


def read_deaths(rows: Rows, name: str, person: np.ndarray, birth_year: np.ndarray) -> np.ndarray:
    """(N,) the year of death, from any of a person's rows; `LIVING` if none has one."""
    died = years_in(rows, name)
    known = died > 0
    rows.check(name, ~known | (died >= birth_year[person]), "is before the person's birth")
    year = least_by_person(person[known], died[known], len(birth_year))
    rows.check(name, ~known | (died == year[person]), "contradicts another row of the person")
    return np.where(year > 0, year, LIVING).astype(np.int64)


def ending_at_death(panel: Panel, died: np.ndarray, name: str) -> Panel:
    """The year of a death stays only if it has earnings. Later ones are no years out of work."""
    paid = panel.earnings > 0
    last_paid = np.where(paid.any(axis=1), panel.end - paid[:, ::-1].argmax(axis=1), 0)
    if (late := last_paid > died + 1).sum() > (died < LIVING).sum() / 2:
        raise SagaError(
            f"column '{name}': most of the dead have earnings years later, as person "
            f"{panel.ids[late][0]} does; list the code for the living under panel.missing"
        )
    unpaid = ~panel.at(paid, died[:, None], False)[:, 0]
    ended = replace(panel.hiding_after((died - unpaid)[:, None]), death_year=died)
    if lost := int(panel.observed.sum() - ended.observed.sum()):
        return replace(ended, notes=(*panel.notes, f"{lost:,} years of the dead were left out"))
    return ended
