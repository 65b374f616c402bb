"""The state of a training run, kept on disk so that a killed run can go on."""

import hashlib
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from saga.config import Config
from saga.outputs import atomic
from saga.panel.data import Panel

SECONDS_BETWEEN_SAVES = 60.0


class Checkpoint:
    """Named after the settings and the data, so that no other run can pick it up."""

    def __init__(self, config: Config, *panels: Panel) -> None:
        self.file, self._saved_at = None, time.monotonic()
        if config.compute.checkpoints:
            digest = hashlib.sha256(config.model_dump_json().encode())
            for panel in panels:
                covariates = (*panel.continuous.values(), *panel.categorical.values())
                for values in (panel.start, panel.birth_year, panel.earnings, *covariates):
                    digest.update(np.ascontiguousarray(values).data)
            self.file = Path(config.compute.checkpoints, f"{digest.hexdigest()[:16]}.pt")

    def load(self) -> dict[str, Any] | None:
        if not (self.file and self.file.exists()):
            return None
        state = torch.load(self.file, map_location="cpu", weights_only=True)
        torch.set_rng_state(state["cpu_random"])
        torch.cuda.set_rng_state_all(state["cuda_random"])
        return state

    def save_if_due(self, state: dict[str, Any]) -> None:
        if self.file and time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            cuda = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
            with atomic(self.file) as staged:
                torch.save(
                    state | {"cpu_random": torch.get_rng_state(), "cuda_random": cuda}, staged
                )
            self._saved_at = time.monotonic()
