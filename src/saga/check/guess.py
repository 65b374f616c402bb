"""Completing the user's settings with guesses about their panel."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from saga.check.profile import UNREADABLE, Candidate, load_together
from saga.check.roles import candidates, guess_roles
from saga.config import Config, PanelConfig, load_config, merge
from saga.config.panel import plain_name
from saga.errors import Doubt, SagaError
from saga.panel.data import Panel
from saga.panel.reading.build import MAX_CATEGORIES
from saga.panel.reading.doubts import LEAST_ANNUAL, Likely, annual_factors, names_part_of_year
from saga.panel.reading.layout import locate
from saga.panel.reading.table import Table
from saga.panel.selection import observed_in_window, origins

_MOST_EXAMINED = 50  # unused columns
_FEW_VALUES = 12  # whole numbers with no more values than this are offered as categories


@dataclass(frozen=True)
class Proposal:
    """The given settings, the guesses that complete them, and the columns left over."""

    given: dict[str, Any]
    guessing: bool
    guesses: dict[str, Any] = field(default_factory=dict)  # by dotted key
    unknown: list[str] = field(default_factory=list)  # roles that no column clearly has
    continuous: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    options: dict[str, list[Any]] = field(default_factory=dict)  # that would settle a doubt

    @property
    def settings(self) -> dict[str, Any]:
        layers = []
        for key, value in self.guesses.items():
            for part in reversed(key.split(".")):
                value = {part: value}
            layers.append(value)
        return merge(*layers, self.given)

    @property
    def config(self) -> Config:
        return load_config(self.settings)

    def require_roles(self, names: list[str]) -> None:
        if self.unknown:
            raise SagaError(
                f"cannot tell which column holds {' or '.join(self.unknown)}; "
                f"set that under panel.columns to one of {names[:30]}"
            )

    def require_annual(self, panel: Panel) -> None:
        """A column that was only guessed must not pass for annual if it may be a rate of pay."""
        name, config = self.guesses.get("panel.columns.earnings"), self.config.panel
        if name is None or plain_name(name) in map(plain_name, config.multiply):
            return
        paid = (sample := panel.thinned(10_000).earnings)[sample > 0]
        median = np.median(paid) if len(paid) else np.inf
        small = median < LEAST_ANNUAL and not re.search("earn|inc|annual", name.lower())
        if small or names_part_of_year(name):
            raise Doubt(
                f"column '{name}' may hold hourly, weekly or monthly pay; set "
                "panel.columns.earnings to annual earnings, or give this column the factor that "
                "makes it annual under panel.multiply",
                {"panel.columns.earnings": [name], "panel.multiply": annual_factors(name)},
            )

    def adopting(self, doubt: Likely) -> Self | None:
        """With the likely answer as a guess, unless the user has set that or wants no guesses."""
        key, values = next(iter(doubt.options.items()))
        decided = key in self.guesses or key.split(".")[1] in self.given.get("panel", {})
        if decided or not self.guessing:
            return None
        return replace(self, guesses=self.guesses | {key: values[0]})

    def doubting(self, doubt: Doubt) -> Self:
        guesses = {key: value for key, value in self.guesses.items() if key not in doubt.options}
        return replace(self, guesses=guesses, options=doubt.options)

    def with_unused(self, table: Table) -> Self:
        """Offer the other columns as covariates. Those not examined are offered as numbers."""
        config = self.config.panel
        used = {plain_name(name) for name in (*config.needed, config.columns.birth_year)}
        spare = [c for c in candidates(table, config) if plain_name(c.name) not in used]
        examined, others = spare[:_MOST_EXAMINED], spare[_MOST_EXAMINED:]
        with suppress(*UNREADABLE):  # each column then gets its own try
            load_together(examined)
        varied = [c for c in examined if c.distinct > 1]
        return replace(
            self,
            continuous=[c.name for c in varied if not _is_category(c)] + [c.name for c in others],
            categorical=[
                c.name for c in varied if _is_category(c) and c.distinct <= MAX_CATEGORIES
            ],
        )

    def with_window_for(self, panel: Panel) -> Self:
        """Ask for fewer observed years if the typical history has none to spare for calibration."""
        window = self.config.window
        if not self.guessing or "min_observed" in self.given.get("window", {}):
            return self
        typical = int(np.median(observed_in_window(panel, origins(panel, window), window)))
        if (
            typical >= window.min_observed
            and np.median(panel.observed.sum(1)) > window.min_observed
        ):
            return self
        return replace(self, guesses=self.guesses | {"window.min_observed": max(typical // 2, 1)})


def propose(table: Table, config: Config) -> Proposal:
    """Guess the columns. The other guesses come from what reading them finds `Likely`."""
    given = config.model_dump(exclude_unset=True)
    if not table.names:
        raise SagaError("the panel has no rows")
    if given and not _leaves_columns_open(table, config):
        return Proposal(given, guessing=False)
    named = {*config.panel.continuous, *config.panel.categorical}
    columns = candidates(table, config.panel)
    roles = guess_roles([c for c in columns if c.name not in named])
    yearless = "age" in roles or any(len(c.positions) > 1 for c in columns)
    needed = ["person", *([] if yearless else ["year"]), "age" if "age" in roles else "birth_year"]
    guesses = {
        "panel.weight" if role == "weight" else f"panel.columns.{role}": column.name
        for role, column in roles.items()
    }
    return Proposal(
        given,
        guessing=True,
        guesses={
            key: value
            for key, value in guesses.items()
            if key.split(".")[1] not in config.panel.model_fields_set
        },
        unknown=[role for role in (*needed, "earnings") if role not in roles],
    )


def _leaves_columns_open(table: Table, config: Config) -> bool:
    """Settings that a fit can use as they are get no guesses, so the report describes that fit."""
    if "columns" in config.panel.model_fields_set:
        return False
    try:
        dating = config.panel.model_dump(include={"two_digit_years_from", "age_year"})
        locate(table.names, PanelConfig(**dating))
    except SagaError:
        return True
    return False


def _is_category(column: Candidate) -> bool:
    coded = column.whole and (column.labelled or column.distinct <= _FEW_VALUES)
    return column.numbers is None or bool(coded)
