"""Telling the row, sheet or data frame that names a panel's columns from titles and notes."""

import re
from collections.abc import Callable, Sequence

from saga.config.panel import PanelConfig, plain_name
from saga.errors import SagaError
from saga.panel.reading.layout import split_year

SEARCH_LINES = 50
_LEAST_COLUMNS = 3  # a person, a birth year and one year's earnings
_LETTER = re.compile(r"[^\W\d]")


def header_score(cells: Sequence[str], config: PanelConfig) -> tuple[int, int]:
    """How many cells are expected names, and how many could be names at all."""
    names = {plain_name(cell) for cell in set(cells)}
    expected = len(names & {plain_name(name) for name in config.needed})
    worded = sum(bool(_LETTER.search(name) or split_year(name)) for name in names)
    return expected if expected > 1 else 0, worded  # a title can hold one name by chance


def column_name(cell: str) -> str:
    """On one line, however the header was wrapped."""
    return re.sub(r"\s*[\r\n]\s*", " ", cell.strip())


def is_needed(name: str, config: PanelConfig) -> bool:
    """Whether the settings name this column, in a long or a wide table."""
    stem = found[0] if (found := split_year(name)) else name
    return any(plain_name(one) in map(plain_name, (name, stem)) for one in config.needed)


def choose_table(
    names: list[str], header_of: Callable[[str], list[str]], config: PanelConfig, kind: str
) -> str:
    """The one that `panel.sheet` names, or else the only one that has the columns."""
    if config.sheet is not None:
        by_key = {str(k): name for k, name in enumerate(names, start=1)}
        by_key |= {plain_name(name): name for name in names}
        if plain_name(config.sheet) not in by_key:
            raise SagaError(f"no {kind} '{config.sheet}'; set panel.sheet to one of {names}")
        return by_key[plain_name(config.sheet)]
    if len(names) == 1:
        return names[0]
    scores = {name: header_score(header_of(name), config) for name in names}
    most = max((expected for expected, _ in scores.values()), default=0)
    fitting = [name for name in names if scores[name] >= (most, _LEAST_COLUMNS)]
    if len(fitting) != 1:
        raise SagaError(f"set panel.sheet to the {kind} with the panel, one of {fitting or names}")
    return fitting[0]
