"""Simulating the paths of `saga_plus`, one calendar year at a time."""

import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from saga.forecasters.neural.plus.luck import OFFSETS, Luck
from saga.forecasters.neural.tokens import Summary
from saga.noise import Noise
from saga.panel.data import Panel

if TYPE_CHECKING:
    from saga.forecasters.neural.plus.network import PlusNetwork


@dataclass(frozen=True)
class Year:
    """What N people meet in their next year, wherever their paths stand."""

    inputs: tuple[Tensor, Tensor, Tensor]  # of `PlusNetwork.next_year`
    luck: Luck
    arrived: np.ndarray  # (N,) at a wave
    stride: np.ndarray  # (N,) years from the last wave to the next


@dataclass
class Memory:
    """All that paths keep of their past."""

    summary: Summary
    features: Tensor

    def add(self, scores: Tensor, arrived: np.ndarray) -> None:
        if arrived.all():
            self.features = self.summary.update(scores)
        elif arrived.any():
            between = torch.as_tensor(~arrived, device=scores.device)[:, None]
            features = self.summary.update(scores.masked_fill(between, torch.nan))
            self.features = self.features.where(between[..., None], features)

    def copy(self) -> Memory:
        return Memory(copy.deepcopy(self.summary), self.features)


class Walk:
    """M paths of N people, from the end of their windows.

    The network knows only the panel's own rhythm, so a path steps from wave to wave. A year
    between two waves is drawn from the later one's distribution, with related luck, and is not
    fed back.
    """

    def __init__(self, network: PlusNetwork, windows: Panel, noise: Noise) -> None:
        batch, summary = network.encoded(windows)
        self.network, self.noise, self.birth_year = network, noise, windows.birth_year
        self.origin, self.end = network.origin(batch), windows.end
        self.year, self.wave = windows.end, windows.last_observed  # the latest of each
        self.memory = Memory(
            summary.branch(noise.paths), batch["summary"][:, -1:].expand(-1, noise.paths, -1)
        )
        self.offsets = np.zeros((OFFSETS, len(windows), 1), np.float32)

    def advance(self) -> np.ndarray:
        """(N, M) earnings in each person's next year."""
        return self.money(self.step()[1])

    def step(self) -> tuple[Year, Tensor]:
        """The next year, and its (N, M) scores."""
        network, statistics, memory = self.network, self.network.statistics, self.memory
        same_step = (self.wave < self.year) & (self.year > self.end)
        self.year = year = self.year + 1
        wave = np.maximum(self.wave + statistics.waves.stride(self.wave, self.birth_year), year)
        arrived, stride = wave == year, wave - self.wave
        horizon, age, years = (
            network.tensor(wave - since) for since in (self.end, self.birth_year, self.wave)
        )
        slack = network.tensor(statistics.slack_in(wave))
        context = network.context(self.origin, horizon, age, slack)
        mixture = network.next_year(context, age, years, memory.features)

        fresh = self.noise.offsets(OFFSETS)
        fresh[:-1, same_step] = self.offsets[:-1, same_step]
        self.offsets, between = fresh, network.tensor(~arrived)[:, None]
        luck = Luck.balanced(mixture, memory.summary.standing, network.tensor(fresh), between)
        scores = mixture.score(mixture.outcome(luck.choices), luck.level)
        self.wave = np.where(arrived, year, self.wave)
        memory.add(scores, arrived)
        return Year((context, age, years), luck, arrived, stride), scores

    def money(self, scores: Tensor) -> np.ndarray:
        """(N, M) earnings, from scores in the latest year."""
        return self.network.statistics.money(scores.cpu().numpy(), self.year - self.birth_year)
