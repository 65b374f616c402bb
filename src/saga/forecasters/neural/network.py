"""What the training loop and the sampler need from a network."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor, nn

from saga.config import Config
from saga.forecasters.neural.hardware import Hardware
from saga.noise import Noise
from saga.panel.data import Panel

Batch = dict[str, Tensor]  # each with people on the first axis


class Vocabulary(BaseModel):
    """The categories that training saw often enough. All others read as missing."""

    min_people: ClassVar[int] = 10

    labels: dict[str, list[str]]

    @classmethod
    def learn(cls, panel: Panel, names: tuple[str, ...]) -> "Vocabulary":
        labels = {}
        for name in names:
            codes = np.sort(panel.categorical[name], axis=1)
            distinct = codes[np.diff(codes, axis=1, prepend=0) > 0]
            common = np.flatnonzero(np.bincount(distinct) >= cls.min_people)
            labels[name] = [panel.levels[name][code - 1] for code in common]
        return cls(labels=labels)

    @property
    def sizes(self) -> list[int]:
        return [len(labels) + 1 for labels in self.labels.values()]

    def encode(self, panel: Panel) -> np.ndarray:
        """(N, T, columns) codes in this vocabulary."""
        codes = np.zeros((*panel.earnings.shape, len(self.labels)), np.int64)
        for column, (name, labels) in enumerate(self.labels.items()):
            known = {label: code for code, label in enumerate(labels, start=1)}
            recode = np.array([0, *(known.get(label, 0) for label in panel.levels[name])])
            codes[..., column] = recode[panel.categorical[name]]
        return codes


class Network(nn.Module, ABC):
    """Tokens, a backbone and heads, with the statistics that turn a panel into tensors."""

    statistics: BaseModel

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.hardware = Hardware(config.compute)
        self.window = config.window.years

    def tensor(self, values: np.ndarray) -> Tensor:
        dtype = torch.float32 if values.dtype.kind == "f" else None
        return torch.as_tensor(values, dtype=dtype, device=self.hardware.device)

    def lengths(self, panel: Panel) -> Tensor:
        """(N,) tokens in each example: the window, and later years that still have a successor."""
        return self.tensor(np.maximum(panel.last_observed - panel.start, self.window))

    @abstractmethod
    def encode(self, panel: Panel) -> Batch:
        """Tensors for a window and any years after it. Covariates after the window are hidden."""

    @abstractmethod
    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The loss to minimise, and the one that early stopping watches."""

    @abstractmethod
    def roll_out(self, windows: Panel, horizon: int, noise: Noise) -> np.ndarray:
        """(N, horizon, M) earnings."""
