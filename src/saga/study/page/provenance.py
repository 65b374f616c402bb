"""What a run needs in order to be repeated, without the paths of the machine."""

import platform
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from saga.config import PanelConfig, load_config
from saga.config.yaml_files import yaml_text
from saga.outputs import sha256
from saga.panel.screening import load_panel
from saga.panel.screening.top_codes import describe

_PACKAGES = (
    *("saga-earnings", "snakemake", "torch", "numpy", "scipy", "pandas", "pyarrow"),
    *("lightgbm", "matplotlib"),
)


@dataclass(frozen=True)
class Provenance:
    synthetic: bool
    config: str  # YAML
    reading: list[str]  # what was done to a user's panel
    seeds: dict[str, str]
    versions: dict[str, str]
    hashes: dict[str, str]  # SHA-256 by file name


def provenance(settings: dict[str, Any], data: Path) -> Provenance:
    """`data` is the panel: a file, or a folder of files."""
    config = load_config(settings)
    evaluation, shown = config.evaluation, config.model_dump(mode="json")
    shown["compute"] = config.compute.model_dump(exclude_unset=True)  # the rest decides nothing
    shown["panel"]["path"] = config.panel.path and Path(config.panel.path).name
    shown["evaluation"]["schedules"] = [Path(name).name for name in evaluation.schedules]
    seeds = {"Splits, simulation, sampling and each first fit": str(config.seed)}
    for model, count in evaluation.replicates.items():
        if count > 1 and model in evaluation.models:
            further = range(config.seed + 1, config.seed + count)
            seeds[f"Further fits of {model}"] = ", ".join(map(str, further))
    files = {str(x.relative_to(data.parent)): x for x in [data, *sorted(data.rglob("*"))]}
    files |= {Path(name).name: Path(name) for name in evaluation.schedules}
    return Provenance(
        synthetic=not config.panel.path,
        config=yaml_text(shown),
        reading=_reading(config.panel) if config.panel.path else [],
        seeds=seeds,
        versions={"Python": platform.python_version()} | _versions(),
        hashes={name: sha256(file) for name, file in files.items() if file.is_file()},
    )


def _reading(config: PanelConfig) -> list[str]:
    panel = load_panel(str(config.path), config)
    return [describe(panel.top_codes), *panel.notes]


def _versions() -> dict[str, str]:
    found = {}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found
