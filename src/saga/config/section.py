"""The base of every block of settings."""

from collections.abc import Mapping
from typing import Any, get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator, model_validator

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

    @field_validator("*", mode="before")
    @classmethod
    def _no_truth_for_a_number(cls, given: Any, info: ValidationInfo) -> Any:
        """Pydantic reads `true` as 1. Its strict mode would refuse `1e3` and `--config` too."""
        if _takes_numbers(cls.model_fields[str(info.field_name)].annotation) and _has_truth(given):
            raise ValueError("takes a number, not true or false")
        return given


def _takes_numbers(kind: Any) -> bool:
    parts = get_args(kind)
    if int in parts and float in parts and str in parts:  # a code, which may be anything
        return False
    return kind in (int, float) or any(map(_takes_numbers, parts))


def _has_truth(given: Any) -> bool:
    if isinstance(given, Mapping):
        given = list(given.items())
    return isinstance(given, bool) or (
        isinstance(given, list | tuple) and any(map(_has_truth, given))
    )
