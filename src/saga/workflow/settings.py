"""Layering the workflow's settings, and the part of them that each step depends on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from saga.config import Config, load_config, merge, read_yaml
from saga.errors import SagaError

_SECTIONS_OF_FIT = {"gkos": ["gkos"], "ar1": []}
_NEURAL_SECTIONS = ["model", "training", "compute"]


class Settings:
    """From weakest to strongest: a world's defaults, config.yaml, the preset, the user, a run."""

    def __init__(self, root: Path, given: Mapping[str, Any], typed_in: Path) -> None:
        given = _with_nulls(given)
        defaults = read_yaml(root / "config.yaml")
        self.preset = given.pop("preset", None) or defaults.get("preset") or "default"
        presets = {file.stem: file for file in (root / "workflow" / "presets").glob("*.yaml")}
        if self.preset not in {"default", *presets}:
            raise SagaError(f"unknown preset '{self.preset}'; use one of {['default', *presets]}")
        preset = read_yaml(presets[self.preset]) if self.preset in presets else {}
        self._common = merge(defaults, preset, given)
        self._common.pop("preset", None)
        self._worlds = self._common.pop("worlds", {})
        if path := load_config(self._common).panel.path:
            self._common = merge(self._common, {"panel": {"path": _locate(path, typed_in)}})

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
        if candidate.exists():
            return str(candidate.resolve())
    raise SagaError(f"panel.path: {path}: no such file")


def needed_by(step: str, config: Config) -> dict[str, Any]:
    """The settings that can change the result of `step`. Its job gets no others."""
    keys = ["seed"]
    if not config.panel.path:
        sizes = ["gkos_people"] if config.synthetic.world == "gkos" else _REGISTER_KEYS
        keys += [f"synthetic.{key}" for key in ["world", *sizes]]
    if step != "data":
        keys += ["panel", "split", "window", "model.name", "economy.wage_index"]
        keys += _SECTIONS_OF_FIT.get(config.model.name, _NEURAL_SECTIONS)
    if step in {"calibrate", "score", "lifetime"}:
        keys += ["sampling", "economy"]
        keys += ["lifetime"] if step == "lifetime" else ["evaluation.horizons"]
    dumped = config.model_dump(mode="json")
    needed = merge(*(_pick(dumped, key.split(".")) for key in keys))
    if step == "fit":
        del needed["panel"]["groups"], needed["panel"]["weight"]
        if config.split.rules == "origin":
            del needed["window"]["origin"]
    return needed


_REGISTER_KEYS = ["train", "calibration", "test", "holdout", "growth"]


def _pick(settings: dict[str, Any], keys: list[str]) -> dict[str, Any]:
    head, *rest = keys
    return {head: _pick(settings[head], rest) if rest else settings[head]}
