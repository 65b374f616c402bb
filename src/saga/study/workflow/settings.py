"""Layering the workflow's settings, and finding the files that they name."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from saga.config import Config, load_config, merge, read_yaml
from saga.config.forecasters import FORECASTERS
from saga.config.lifetime import LIFE_TABLES
from saga.errors import SagaError
from saga.files import exists
from saga.tax.loading import built_in, load_schedule


class Settings:
    """From weakest to strongest: a world's defaults, config.yaml, the preset, the user, a run."""

    def __init__(
        self, root: Path, given: Mapping[str, Any], typed_in: Path, files: Sequence[str | Path] = ()
    ) -> None:
        """`given` is from --config, which wins over the `files` of --configfile."""
        given = merge(*map(read_yaml, files), _with_nulls(given))
        defaults = read_yaml(root / "config.yaml")
        self.preset = given.pop("preset", None) or defaults.get("preset") or "default"
        presets = {file.stem: file for file in (root / "workflow" / "presets").glob("*.yaml")}
        if self.preset not in {"default", *presets}:
            raise SagaError(f"unknown preset '{self.preset}'; use one of {['default', *presets]}")
        preset = read_yaml(presets[self.preset]) if self.preset in presets else {}
        self._common = merge(defaults, preset, given)
        self._common.pop("preset", None)
        self._worlds = self._common.pop("worlds", {})
        config = load_config(self._common)
        if config.model.name not in FORECASTERS:
            raise SagaError(f"model.name: the workflow runs only {', '.join(FORECASTERS)}")
        if path := config.panel.path:
            self._find("panel", "path", path, typed_in)
        if isinstance(table := config.lifetime.life_table, str) and table not in LIFE_TABLES:
            self._find("lifetime", "life_table", table, typed_in)
        if named := config.evaluation.schedules:
            schedules = [x if x in built_in() else _locate(x, typed_in) for x in named]
            for schedule in schedules:  # a fault should show now, not after the fits
                load_schedule(schedule).require_memoryless()
            self._common = merge(self._common, {"evaluation": {"schedules": schedules}})

    def _find(self, section: str, key: str, path: str, typed_in: Path) -> None:
        if not exists(Path(located := _locate(path, typed_in))):
            raise SagaError(f"{section}.{key}: {path}: no such file")
        self._common = merge(self._common, {section: {key: located}})

    @cached_property
    def default(self) -> Config:
        return self.resolve({})

    def resolve(self, changes: Mapping[str, Any]) -> Config:
        chosen = merge(self._common, changes)
        config = load_config(chosen)
        if config.panel.path:
            return config
        return load_config(merge(self._worlds.get(config.synthetic.world, {}), chosen))


def _with_nulls(given: Mapping[str, Any]) -> dict[str, Any]:
    """Nested --config values arrive as text. Validation reads numbers from it, but not null."""
    return {
        key: _with_nulls(value)
        if isinstance(value, Mapping)
        else None
        if value == "null"
        else value
        for key, value in given.items()
    }


def _locate(path: str, typed_in: Path) -> str:
    for candidate in (typed_in / Path(path).expanduser(), Path(path)):
        if exists(candidate):
            return str(candidate.resolve())
    return path
