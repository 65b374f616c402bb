"""What the Snakefile tells one process to do."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel


class Job(BaseModel):
    settings: dict[str, Any] = {}  # only the part of the config that the step depends on
    inputs: dict[str, str] = {}
    about: dict[str, Any] = {}  # further fields of `Run`
    name: str = ""  # of a table or figure
    runs: list[Job] = []  # behind it
    code: str = ""

    def files(self) -> Iterator[str]:
        yield from self.inputs.values()
        for run in self.runs:
            yield from run.files()

    @property
    def paths(self) -> dict[str, Path]:
        return {name: Path(path) for name, path in self.inputs.items()}

    def to_json(self) -> str:
        """With sorted keys, so that Snakemake sees a change only when there is one."""
        return json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
