"""What the training loop and the sampler need from a network."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from saga.config import Config
from saga.forecasters.neural.examples import Examples
from saga.forecasters.neural.hardware import Hardware
from saga.noise import Noise
from saga.panel.data import Panel

_MOST_PEOPLE = 256

type Batch = dict[str, Tensor]  # each with people on the first axis


class Module(nn.Module, ABC):
    """Layers, with the statistics that turn a panel into tensors."""

    statistics: Any  # a pydantic model with a `vocabulary`

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.hardware = Hardware(config.compute, config.model.width)
        self.window = config.window.years

    def tensor(self, values: np.ndarray) -> Tensor:
        dtype = torch.float32 if values.dtype.kind == "f" else None
        return torch.as_tensor(values, dtype=dtype, device=self.hardware.device)


class Trainable(Module):
    def examples(self, panel: Panel, config: Config, name: str) -> Examples:
        return Examples(panel, config, name)

    @abstractmethod
    def encode(self, panel: Panel) -> Batch:
        """Tensors for a window and any years after it. Covariates after the window are hidden."""

    @abstractmethod
    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss to minimise, and the one that early stopping watches."""


class Sampled(Module):
    def people_at_once(self, paths: int) -> int:
        return min(self.hardware.paths_at_once // paths, _MOST_PEOPLE)

    @abstractmethod
    def roll_out(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        """(N, horizon, M) earnings."""


class Network(Trainable, Sampled, ABC):
    pass
