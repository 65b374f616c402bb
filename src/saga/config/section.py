"""The base of every block of settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from saga.errors import suggest


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, use_attribute_docstrings=True, extra="forbid"
    )

    @model_validator(mode="before")
    @classmethod
    def _suggest_key(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {suggest(str(key), cls.model_fields)}")
        return given
