"""The state of a training run, kept on disk so that a killed run can go on."""

import hashlib
import io
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from saga import torchrun
from saga.config import Config
from saga.outputs import atomic
from saga.panel.data import Panel

SECONDS_BETWEEN_SAVES = 60.0

_LAYOUT = 4  # raise it when the state changes shape, so that a fit begun before starts again


class Checkpoint:
    """Named after the settings and the data, so that no other run can pick it up."""

    def __init__(self, config: Config, *panels: Panel) -> None:
        self.file, self._saved_at = None, time.monotonic()
        if config.compute.checkpoints:
            digest = hashlib.sha256(config.model_dump_json(exclude={"compute": {"gpus"}}).encode())
            for panel in panels:
                covariates = (*panel.continuous.values(), *panel.categorical.values())
                for values in (panel.start, panel.birth_year, panel.earnings, *covariates):
                    digest.update(np.ascontiguousarray(values).data)
            self.file = Path(config.compute.checkpoints, f"{digest.hexdigest()[:16]}-{_LAYOUT}.pt")

    def load(self) -> dict[str, Any] | None:
        if not (self.file and self.file.exists()):
            return None
        return torch.load(self.file, map_location="cpu", weights_only=True)

    def save_if_due(self, state: dict[str, Any]) -> None:
        due = time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES
        if self.file and due and torchrun.rank() == 0:
            with atomic(self.file) as staged:
                torch.save(state, buffer := io.BytesIO())  # to a file, it hides a full disk
                staged.write_bytes(buffer.getbuffer())
            self._saved_at = time.monotonic()
