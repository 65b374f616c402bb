"""What the Snakefile tells one process to do."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from saga.config import Config, load_config

# Known truths that stand in for a fitted model. Each module has `predictor(config)`.
REFERENCES = {"oracle": "saga.evaluation.oracle", "true_gkos": "saga.evaluation.true_gkos"}


class Job(BaseModel):
    settings: dict[str, Any] = {}  # only the part of the config that the step depends on
    inputs: dict[str, str] = {}
    reference: str | None = None
    table: str = ""
    runs: list["Job"] = []  # behind a table
    label: str = ""  # of a run in a table
    data: str = ""  # says what the run's panel is
    code: str = ""

    @property
    def config(self) -> Config:
        return load_config(self.settings)

    def files(self) -> Iterator[str]:
        yield from self.inputs.values()
        for run in self.runs:
            yield from run.files()

    def to_json(self) -> str:
        """With sorted keys, so that Snakemake sees a change only when there is one."""
        return json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
