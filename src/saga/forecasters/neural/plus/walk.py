"""Simulating the paths of `saga_plus`, one calendar year at a time."""

from typing import TYPE_CHECKING

import numpy as np
import torch

from saga.forecasters.neural.plus.luck import OFFSETS, Luck
from saga.noise import Noise
from saga.panel.data import Panel

if TYPE_CHECKING:
    from saga.forecasters.neural.plus.network import PlusNetwork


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
        self.summary = summary.branch(noise.paths)
        self.features = batch["summary"][:, -1:].expand(-1, noise.paths, -1)
        self.offsets = np.zeros((OFFSETS, len(windows), 1), np.float32)

    def advance(self) -> np.ndarray:
        """(N, M) earnings in each person's next year."""
        network, statistics = self.network, self.network.statistics
        same_step = (self.wave < self.year) & (self.year > self.end)
        self.year = year = self.year + 1
        wave = np.maximum(self.wave + statistics.waves.stride(self.wave, self.birth_year), year)
        arrived = wave == year
        horizon, age, years = (
            network.tensor(wave - since) for since in (self.end, self.birth_year, self.wave)
        )
        slack = network.tensor(statistics.slack_in(wave))
        context = network.context(self.origin, horizon, age, slack)
        mixture = network.next_year(context, age, years, self.features)

        fresh = np.stack([self.noise.offset() for _ in range(OFFSETS)])
        fresh[:-1, same_step] = self.offsets[:-1, same_step]
        self.offsets, between = fresh, network.tensor(~arrived)[:, None]
        luck = Luck.balanced(mixture, self.summary.standing, network.tensor(fresh), between)
        scores = mixture.score(mixture.outcome(luck.choices), luck.level)
        self.wave = np.where(arrived, year, self.wave)
        if arrived.all():
            self.features = self.summary.update(scores)
        elif arrived.any():
            features = self.summary.update(scores.masked_fill(between, torch.nan))
            self.features = self.features.where(between[..., None], features)
        return statistics.money(scores.cpu().numpy(), year - self.birth_year)
