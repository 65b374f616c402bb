"""How far ahead a setting may look."""

from typing import Annotated

from pydantic import AfterValidator, Field

MAX_HORIZON = 80

Horizon = Annotated[int, Field(ge=1, le=MAX_HORIZON)]
Horizons = Annotated[
    tuple[Horizon, ...], Field(min_length=1), AfterValidator(lambda x: tuple(sorted(set(x))))
]
