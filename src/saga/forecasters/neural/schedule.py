"""The learning rate, and whether a fit had stopped improving before that rate fell."""

import math

import numpy as np
from pydantic import BaseModel

from saga.config import Training

_DECAY = 0.25  # as long as this share of the steps before it
_OVERTIME = 3
_LEAST_CHECKS = 9  # before an early decay; with fewer, one unlucky check would pass for a plateau
_SETTLED = 0.01  # the most that a converged fit gains over the last third of its steps


class History(BaseModel):
    """Losses at each check of the validation set."""

    steps: list[int] = []
    training: list[float] = []
    validation: list[float] = []
    stopped_early: bool = False
    held: int | None = None  # steps before the rate fell; formats 1 and 2 have none

    def gain(self, step: int) -> float:
        """The share of the best loss that was gained over the last third of `step` steps."""
        best = np.minimum.accumulate(self.validation)
        before, after = np.interp([2 * step / 3, step], self.steps, best, left=np.inf)
        return float((before - after) / max(abs(after), 1))

    @property
    def converged(self) -> bool:
        """Any loss stops moving as the rate nears zero, so only the steps before that count."""
        return self.held is not None and self.gain(self.held) <= _SETTLED


class Schedule:
    """Warm-up, and then the paper's cosine, or the peak rate until a short decay."""

    def __init__(self, settings: Training, steps: int) -> None:
        self.settings, self.steps, self.cosine = settings, steps, settings.decay == "cosine"
        # A cosine counts as held while it is above half of its peak.
        self.hold = math.ceil(steps / (2 if self.cosine else 1 + _DECAY))
        # Steps that nobody asked for are a guess, which a fit may outlast in order to converge.
        self.longest_hold = self.hold * (1 if settings.steps or self.cosine else _OVERTIME)

    def last(self, history: History) -> int:
        """The step at which training ends, as far as is known."""
        held = history.held or self.longest_hold
        return self.steps if self.cosine else held * self.steps // self.hold

    def rate(self, step: int, history: History) -> float:
        """For the steps from 1 to `last`."""
        share = min(1, step / (min(self.settings.warmup_steps, self.steps // 10) + 1))
        if self.cosine:
            share *= (1 + math.cos(math.pi * (step - 1) / self.steps)) / 2
        elif history.held:
            share *= 1 - math.sqrt((step - 1 - history.held) / (self.last(history) - history.held))
        return self.settings.learning_rate * share

    def checks(self, step: int, history: History) -> bool:
        ends = self.hold, history.held or self.longest_hold, self.last(history)
        return step % self.settings.validate_every == 0 or step in ends

    def review(self, history: History) -> None:
        """After a check: has the time come to stop, or to lower the rate?"""
        step = history.steps[-1]
        since_best = len(history.steps) - 1 - int(np.argmin(history.validation))
        history.stopped_early = since_best >= self.settings.patience
        early = self.settings.tolerance * (len(history.steps) >= _LEAST_CHECKS)
        enough = _SETTLED if step >= self.hold else early
        settled = history.gain(step) < enough
        if not history.held and (settled or history.stopped_early or step >= self.longest_hold):
            history.held = step

    def ended(self, history: History) -> bool:
        step = history.steps[-1]
        return history.stopped_early or bool(history.held and step >= self.last(history))
