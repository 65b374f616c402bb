"""What the two parametric baselines share: the estimates table and the saved file."""

from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from saga.errors import SagaError
from saga.gkos_process import AGES

ByAge = Annotated[list[float], Field(min_length=len(AGES), max_length=len(AGES))]

_FILE = "forecaster.json"


class Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Estimate(Record):
    parameter: str
    value: float
    se: float | None = None
    published: float | None = None
    at_bound: bool = False


def estimates_table(estimates: list[Estimate]) -> pd.DataFrame:
    """Columns parameter, value, se and published, with NaN where there is none."""
    table = pd.DataFrame([estimate.model_dump(exclude={"at_bound"}) for estimate in estimates])
    return table.astype({"se": float, "published": float})


def write_record(record: Record, directory: Path) -> None:
    (directory / _FILE).write_text(record.model_dump_json(indent=1), encoding="utf-8")


def read_record[Saved: Record](kind: type[Saved], directory: Path, name: str) -> Saved:
    path = directory / _FILE
    try:
        return kind.model_validate_json(path.read_bytes())
    except OSError as error:
        raise SagaError(f"Cannot read {path}: {error.strerror}.") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "file"
        raise SagaError(
            f"{path} is not a saved {name} forecaster ({where}: {problem['msg']})."
        ) from error
