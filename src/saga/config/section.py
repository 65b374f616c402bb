"""The base of every block of settings."""

import difflib
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, extra="forbid"
    )

    @model_validator(mode="before")
    @classmethod
    def _suggest_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(str(key), cls.model_fields, n=1)
                known = f"did you mean '{close[0]}'?" if close else f"use {list(cls.model_fields)}"
                raise ValueError(f"unknown key '{key}'; {known}")
        return given
