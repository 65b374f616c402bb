"""What the Snakefile tells one process to do."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from saga.config import Config, load_config, merge
from saga.config.section import Section
from saga.study.placebos import Placebo


class SlicedConfig(Config):
    """A config that lacks every key outside a job's slice. To read one is an AttributeError, so
    a result cannot depend on a setting whose change would not rerun it."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Config:
        kept = {}
        for name, value in load_config(settings):
            if isinstance(value, Section):
                value = value.model_copy()
                for key in vars(value).keys() - settings.get(name, {}).keys():
                    del vars(value)[key]
            kept[name] = value
        return cls.model_construct(**kept)

    def override(self, changes: Mapping[str, Any]) -> Config:
        return self.of(merge(self.model_dump(), changes))


class Job(BaseModel):
    settings: dict[str, Any] = {}  # only the part of the config that the step depends on
    inputs: dict[str, str] = {}
    placebo: Placebo = Placebo()
    about: dict[str, Any] = {}  # further fields of `Run`
    name: str = ""  # of a table or figure
    runs: list[Job] = []  # behind it
    code: str = ""

    def files(self) -> Iterator[str]:
        yield from self.inputs.values()
        for run in self.runs:
            yield from run.files()

    @property
    def config(self) -> Config:
        return SlicedConfig.of(self.settings)

    @property
    def paths(self) -> dict[str, Path]:
        return {name: Path(path) for name, path in self.inputs.items()}

    def to_json(self) -> str:
        """With sorted keys, so that Snakemake sees a change only when there is one."""
        return json.dumps(self.model_dump(exclude_defaults=True), sort_keys=True)
