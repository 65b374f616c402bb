"""Completing the user's settings with guesses about their panel."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from saga.check.roles import Candidate, candidates, guess_roles
from saga.config import Config, PanelConfig, load_config, merge
from saga.config.panel import plain_name
from saga.errors import SagaError
from saga.panel import cells
from saga.panel.build import MAX_CATEGORIES
from saga.panel.data import Panel
from saga.panel.layout import locate
from saga.panel.selection import observed_in_window, origins
from saga.panel.suspects import looks_like_logs, suspect_codes
from saga.panel.table import Table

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
    given = config.model_dump(exclude_unset=True)
    column_at = table.load(list(range(len(table.names))))
    if not table.names or not len(column_at(0)):
        raise SagaError("the panel has no rows")
    columns = candidates(table, column_at, config.panel)
    proposal = Proposal(given, guessing=not given or _leaves_columns_open(table, config))
    if proposal.guessing:
        named = {*config.panel.continuous, *config.panel.categorical}
        roles = guess_roles([c for c in columns if c.name not in named], column_at)
        wide = any(len(c.positions) > 1 for c in columns)
        needed = ["person", *([] if wide else ["year"]), "age" if "age" in roles else "birth_year"]
        guesses: dict[str, Any] = {
            "panel.weight" if role == "weight" else f"panel.columns.{role}": column.name
            for role, column in roles.items()
        }
        if "earnings" in roles:
            guesses |= _about_earnings(roles["earnings"], table, config)
        proposal = replace(
            proposal,
            guesses={
                key: value
                for key, value in guesses.items()
                if key.split(".")[1] not in config.panel.model_fields_set
            },
            unknown=[role for role in (*needed, "earnings") if role not in roles],
        )
    used = {plain_name(name) for name in proposal.config.panel.needed}
    spare = [c for c in columns if plain_name(c.name) not in used and c.distinct > 1]
    return replace(
        proposal,
        continuous=[c.name for c in spare if not _is_category(c)],
        categorical=[c.name for c in spare if _is_category(c) and c.distinct <= MAX_CATEGORIES],
    )


def _leaves_columns_open(table: Table, config: Config) -> bool:
    """Settings that a fit can use as they are get no guesses, so the report describes that fit."""
    if "columns" in config.panel.model_fields_set:
        return False
    try:
        locate(table.names, PanelConfig())
    except SagaError:
        return True
    return False


def _about_earnings(column: Candidate, table: Table, config: Config) -> dict[str, Any]:
    guesses: dict[str, Any] = {}
    with suppress(cells.CellError):  # reading the panel reports it, with the person
        values = cells.to_numbers(
            pd.concat(map(table.load(column.positions), column.positions)),
            config.panel.decimal or table.decimal_marks,
        )
        if looks_like_logs(values, column.name):
            guesses["panel.earnings_scale"] = "log"
        if codes := [s.code for s in suspect_codes(values, config.panel.not_missing) if s.clear]:
            guesses["panel.missing"] = {column.name: codes}
    return guesses


def _is_category(column: Candidate) -> bool:
    coded = column.whole and (column.labelled or column.distinct <= _FEW_VALUES)
    return column.numbers is None or bool(coded)
