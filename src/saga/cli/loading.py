"""The step that every command with a saved model begins with."""

from pathlib import Path
from typing import Any

import saga
lazy from saga.config import read_yaml
lazy from saga.model import Model


def model_and_changes(folder: Path, config: Path | None) -> tuple[Model, dict[str, Any]]:
    """The model, on the device that `--config` names, and all that the file changes."""
    changes = read_yaml(config) if config else {}
    return saga.load(folder, changes.get("compute")), changes
