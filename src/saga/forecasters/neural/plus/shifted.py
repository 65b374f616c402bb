"""Paths of `saga_plus` that are pushed off their course, with the luck of those that are not."""

import numpy as np
import torch

from saga.forecasters.base import MOST_SHIFT, Proposal, Stepper
from saga.forecasters.neural.mixture import ZERO
from saga.forecasters.neural.plus.walk import Memory, Walk

_LEAST = 2.0**-20  # of a margin


class ShiftedWalk(Stepper):
    """Luck depends on where all of a person's paths stand, so an unshifted `shadow` supplies it.

    A year between two waves is not fed back. The later wave takes over its shifts instead,
    averaged over the years of the step.
    """

    def __init__(self, shadow: Walk, people: int) -> None:
        """The shadow's rows after the first `people` are padding."""
        self._shadow, self._people = shadow, people
        self._memory: Memory | None = None
        self._carried = np.zeros((len(shadow.year), 2), np.float32)

    @torch.inference_mode()
    def advance(self) -> np.ndarray:
        with self._shadow.network.hardware.repeatable():
            return self._shadow.advance()[: self._people]

    @torch.inference_mode()
    def propose(self) -> Proposal:
        shadow, network = self._shadow, self._shadow.network
        with network.hardware.repeatable():
            self._memory = self._memory or shadow.memory.copy()
            year, usual = shadow.step()
            mixture = network.next_year(*year.inputs, self._memory.features)
            choices = year.luck.choices
            earning = choices[0] >= mixture.hazards[0]
            margin = choices[0].logit(1e-9).sub_(mixture.zero_logit)
            # Rounding must not decide otherwise than the shadow, where nothing is shifted.
            margin = margin.clamp(min=0).where(earning, margin.clamp(max=-_LEAST))
            choices[0] = 1
            self._scores = mixture.score(mixture.outcome(choices), year.luck.level)
        self._arrived, self._stride, carried = year.arrived, year.stride, self._carried
        self._pay = shadow.money(self._scores)
        left = margin.cpu().numpy() - carried[:, :1]
        self._margin = left.clip(-MOST_SHIFT, MOST_SHIFT - _LEAST)
        arrays = shadow.money(usual), self._pay * np.exp(carried[:, 1:]), self._margin
        return Proposal(*(x[: self._people] for x in arrays))

    @torch.inference_mode()
    def settle(self, shifts: np.ndarray) -> None:
        assert self._memory
        network, arrived, scores = self._shadow.network, self._arrived, self._scores
        shifts = np.pad(shifts, ((0, len(arrived) - self._people), (0, 0)))
        logs = shifts[:, 1] + self._carried[:, 1]
        if len(rows := np.flatnonzero(arrived & (logs != 0))):
            ages = (self._shadow.year - self._shadow.birth_year)[rows, None]
            moved = network.statistics.scores(self._pay[rows] * np.exp(logs[rows, None]), ages)
            scores[network.tensor(rows)] = network.tensor(moved)
        idle = network.tensor(self._margin < shifts[:, :1])
        with network.hardware.repeatable():
            self._memory.add(scores.masked_fill_(idle, ZERO), arrived)
        yearly = shifts / self._stride[:, None]
        self._carried += yearly
        self._carried[arrived] = 0
