"""Drawing how long each person lives on each path. An age counts if its birthday is reached."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from saga.config import MAX_AGE, Config
from saga.config.lifetime import Deaths, LifeTable, Sex
from saga.config.panel import plain_name
from saga.errors import SagaError
from saga.lives.gradient import graded
from saga.lives.life_tables import is_built_in, life_table
from saga.noise import Noise
from saga.panel.data import Panel
from saga.panel.reading.cells import to_codes
from saga.progress import log

_SEED = 0x2545F491  # keeps these draws independent of earnings
_COMPLETE = 99  # a table that reaches this age is closed: nobody outlives it by over a year
_SEX_COLUMNS = ("sex", "gender", "kön", "kon", "female", "male")
_SEX_WORDS = {
    "men": ("men", "man", "male", "males", "m", "män"),
    "women": ("women", "woman", "female", "females", "f", "w", "kvinna", "kvinnor", "k"),
}


def columns_wanted(config: Config) -> tuple[str, ...]:
    """The columns that survival goes by, if the panel has them."""
    sex = config.lifetime.sex
    if is_built_in(config.lifetime.life_table):
        return (sex.column,) if isinstance(sex, Sex) else _SEX_COLUMNS * (sex == "auto")
    return table.columns if (table := life_table(config)) else ()


class Survival:
    """A life table, matched to the labels of a panel."""

    def __init__(self, table: LifeTable, config: Config, panel: Panel, ages: tuple[int, int]):
        self._table, self._config, self._gradient = table, config, config.lifetime.income_gradient
        self._check_ages(*ages)
        self._labels = np.array([group.labels for group in table.groups], object)
        self._survivors = np.array([_survivors(group) for group in table.groups])
        self._curves: dict[tuple[str, ...], np.ndarray] = {}
        # For each column of the table, the panel's; and the table's word for a label.
        self._columns: list[str | None]
        self._words: dict[str, str] = {}
        found = {plain_name(name): name for name in panel.categorical}
        if is_built_in(config.lifetime.life_table):
            self._match_sex(found)
        else:
            self._match_groups(found)
        self._unlabelled = 0
        for labels, rows in self._groups(panel):
            self._curves_of(labels)  # refuses before any work
            self._unlabelled += len(rows) * any(
                column and not label for column, label in zip(self._columns, labels, strict=True)
            )

    @property
    def assumptions(self) -> dict[str, Any]:
        return {
            "life_table": self._table.name,
            "by": [column for column in self._columns if column],
            "people_without_a_label": self._unlabelled,
            "income_gradient": self._gradient and self._gradient.model_dump(),
        }

    def group_numbers(self, people: Panel) -> np.ndarray:
        """(N,) equal for people who have the same labels."""
        numbers = np.zeros(len(people), int)
        for number, (_, rows) in enumerate(self._groups(people)):
            numbers[rows] = number
        return numbers

    def last_ages(
        self, records: Panel, year: np.ndarray, ranks: np.ndarray, paths: int
    ) -> np.ndarray:
        """(N, M) for people who are alive in `year` (N,), with (N, 2) spans of rank."""
        noise = Noise(records.ids, paths, self._config.seed ^ _SEED)
        luck, rank = noise.uniform(), ranks[:, :1] + np.diff(ranks) * noise.uniform()
        age = (year - records.birth_year).clip(0, MAX_AGE)
        last = np.empty(luck.shape, np.int16)
        for labels, rows in self._groups(records):
            curves = self._curves_of(labels)
            below = curves[:-1].cumsum(axis=0) / curves.sum(axis=0).clip(1e-300)
            for now in np.unique(age[rows]):
                who = rows[age[rows] == now]
                ahead = curves[:, now:][below[:, now].searchsorted(rank[who])]
                last[who] = now + (ahead[..., 1:] > ahead[..., :1] * luck[who, :, None]).sum(axis=2)
        return last

    def _groups(self, people: Panel) -> Iterator[tuple[tuple[str, ...], np.ndarray]]:
        """Each combination of the panel's labels, with its rows. "" is unknown."""
        unknown = np.full(len(people), "", object)
        labels = [people.latest_label(name) if name else unknown for name in self._columns]
        numbers = pd.Series(unknown).groupby([unknown, *labels])
        for rows in numbers.indices.values():
            yield tuple(column[rows[0]] for column in labels), rows

    def _curves_of(self, labels: tuple[str, ...]) -> np.ndarray:
        """(classes, ages) survivors. An unknown label mixes its groups evenly at birth."""
        if labels not in self._curves:
            own = np.array([self._words.get(x.casefold(), x.casefold()) for x in labels], object)
            fitting = ((self._labels == own) | (own == "")).all(axis=1)
            if not fitting.any():
                raise self._unmatched(labels)
            survivors = self._survivors[fitting].mean(axis=0)
            gradient = self._gradient
            self._curves[labels] = graded(survivors, gradient) if gradient else survivors[None]
        return self._curves[labels]

    def _unmatched(self, labels: tuple[str, ...]) -> SagaError:
        if is_built_in(self._config.lifetime.life_table):
            return SagaError(
                f"is '{labels[0]}' in column '{self._columns[0]}' a man or a woman? Give both "
                f"labels, as in lifetime.sex: {{column: {self._columns[0]}, men: ..., "
                "women: ...}, and any others under panel.missing; or set lifetime.sex to none for "
                "a unisex table"
            )
        named = [f"{name} '{x}'" for name, x in zip(self._columns, labels, strict=True) if x]
        return SagaError(
            f"{self._table.name} has no rows for {' and '.join(named)}; "
            "add them, with the labels that the panel has"
        )

    def _match_sex(self, found: dict[str, str]) -> None:
        given = self._config.lifetime.sex
        names = map(plain_name, columns_wanted(self._config))
        self._columns = [next((found[name] for name in names if name in found), None)]
        if isinstance(given, Sex) and not self._columns[0]:
            raise SagaError(f"the panel has no column '{given.column}', which lifetime.sex names")
        if given == "auto" and not self._columns[0]:
            log.warning("the life table is unisex; lifetime.sex can name a column of sex")
        self._words = {word: sex for sex, words in _SEX_WORDS.items() for word in words}
        for sex in _SEX_WORDS:
            if (code := getattr(given, sex, None)) is not None:
                for label in to_codes(pd.Series([code]), literal=True)[1]:
                    self._words[label.casefold()] = sex

    def _match_groups(self, found: dict[str, str]) -> None:
        self._columns = [found.get(name) for name in self._table.columns]
        for name, labels in zip(self._table.columns, self._labels.T, strict=True):
            if name not in found and len(set(labels)) > 1:
                raise SagaError(
                    f"{self._table.name} is by '{name}', but the panel has no such column; "
                    "rename it, or take it out of the life table"
                )

    def _check_ages(self, first: int, last: int) -> None:
        if self._gradient:  # its gap is one of whole lives
            first, last = min(first, self._gradient.age), MAX_AGE
        for group in self._table.groups:
            end, needed = group.first_age + len(group.qx) - 1, min(last - 1, _COMPLETE)
            if group.first_age > first or (end < needed and group.qx[-1] < 1):
                raise SagaError(
                    f"{self._table.name} covers ages {group.first_age} to {end}, "
                    f"but these lives need {first} to {needed}; extend the life table"
                )


def _survivors(group: Deaths) -> np.ndarray:
    """The share who reach each age from 0. Nobody dies before the table, and everyone after it."""
    qx = np.ones(MAX_AGE + 1)
    qx[: group.first_age + len(group.qx)] = [0] * group.first_age + [*group.qx]
    return np.append(1, np.cumprod(1 - qx))
