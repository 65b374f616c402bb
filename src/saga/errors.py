"""The exceptions that users are meant to see."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any

_MOST_LISTED = 30


class SagaError(ValueError):
    """Bad input or an impossible request. The message names the cause and, if known, the fix."""


class Doubt(SagaError):
    """Input with several readings. `options` holds, by setting, the values that would settle it."""

    def __init__(self, message: str, options: Mapping[str, list[Any]] | None = None) -> None:
        super().__init__(message)
        self.options = dict(options or {})


def suggest(name: str, known: Iterable[str]) -> str:
    """What to use in place of a `name` that is not among the `known`."""
    names = sorted(known)
    close = difflib.get_close_matches(name, names, n=1)
    listed = f"{names[:_MOST_LISTED]}{' or the rest' * (len(names) > _MOST_LISTED)}"
    return f"did you mean '{close[0]}'?" if close else f"use one of {listed}."
