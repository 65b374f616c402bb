"""What stays the same through a life: a birth year, columns, and the term of a loan."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from saga.config import MAX_AGE
from saga.errors import SagaError
from saga.tax.definition import BIRTH_YEAR, LAST_YEAR, Column, Definition
from saga.tax.series import Table
from saga.tax.terms import parts, total, value


class People(dict[str, Any]):
    """By reference, a float or an array (N, 1)."""

    def __init__(
        self,
        definition: Definition,
        tables: Mapping[str, Table],
        birth_year: np.ndarray,
        columns: Mapping[str, np.ndarray],
    ) -> None:
        super().__init__(definition.fixed)
        if (wrong := (birth_year < 0) | (birth_year > LAST_YEAR)).any():
            raise SagaError(f"{birth_year[wrong][0]} is no birth year")
        self.definition, self.tables = definition, tables
        self.birth_year = birth_year.astype(np.intp)[:, None]
        for name, column in definition.columns.items():
            self[name] = self._column(column.column or name, column, columns)

    def __missing__(self, text: str) -> Any:
        name, _, age = parts(text)
        self[text] = self.tables[name].at(self.birth_year, age or 0)
        return self[text]

    def knows(self, text: str) -> bool:
        name, _, age = parts(text)
        table = self.tables.get(name)
        return text in self or age is not None or bool(table and table.by == BIRTH_YEAR)

    def loan_ages(self) -> range:
        """From the first age at which any of them has a loan, to the last."""
        if not (loan := self.definition.loan):
            return range(0)
        terms = (value(term, self) for term in (loan.amount, loan.first_year, loan.years))
        amount, year, years, born = np.broadcast_arrays(*terms, self.birth_year)
        if not (lent := amount > 0).any():
            return range(0)
        year, years, born = year[lent], years[lent], born[lent]
        if (wrong := (years < 1) | (years % 1 != 0)).any():
            raise SagaError(f"loan.years is {years[wrong][0]:g}; give a whole number from 1 up")
        age = year - born
        if (wrong := (age < 0) | (age + years > MAX_AGE + 1) | (year % 1 != 0)).any():
            k, name = wrong.argmax(), ", ".join(loan.first_year.reads) or "loan.first_year"
            raise SagaError(
                f"{name} is {year[k]:g} for a borrower born in {born[k]}; every loan needs the "
                f"calendar year in which repayment starts, and its term must end by age {MAX_AGE}"
            )
        return range(int(age.min()), int((age + years).max()))

    def _column(self, name: str, column: Column, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        if name not in columns and not column.default:
            unit = f" ({column.unit})" if column.unit else ""
            raise SagaError(
                f"the schedule needs the column '{name}'{unit}; add it to the data, or give it "
                "a 'default' or another 'column' under the schedule's columns"
            )
        given = np.asarray(columns.get(name, [np.nan] * len(self.birth_year)), np.float64)[:, None]
        if name in columns and column.empty is not None:
            given = np.where(np.isnan(given), column.empty, given)
        elif column.default:
            given = np.where(np.isnan(given), total(column.default, self), given)
        if np.isnan(given).any():
            raise SagaError(
                f"the column '{name}' is empty for some people; fill it in, or say what that "
                "means with 'empty' under the schedule's columns"
            )
        if (wrong := (given < column.at_least) | (given > column.at_most)).any():
            raise SagaError(
                f"the column '{name}' holds {given[wrong][0]:g}, and the schedule takes "
                f"{column.at_least:g} to {column.at_most:g} {column.unit}".rstrip()
            )
        return given
